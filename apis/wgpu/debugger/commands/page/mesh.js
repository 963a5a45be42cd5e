// A draw's mesh, before and after the vertex shader.

/**
 * @typedef {{instance: number, vertex: number, inputs: Record<string, unknown>}} Inputs
 * @typedef {Inputs & {position: unknown[] | null}} Vertex Null if it was not examined.
 * @typedef {{vertices: number, outside_view: number, not_finite: number}} VertexCounts
 * @typedef {{past_buffer?: number, too_far?: number}} Unexamined
 * @typedef {VertexCounts & Unexamined & {triangles: number, zero_area: number}} Counts
 * @typedef {{counts: Counts, vertices: Vertex[]}} Mesh
 */

const MAX_VERTICES = 6000;
const VERTICES_AT_A_TIME = 100;
const WIRE_SIZE = [720, 400];

/** @type {(count: number, topology: string) => number[][]} Each primitive's vertices. */
function primitives(count, topology) {
  const size = topology.startsWith("Triangle") ? 3 : topology.startsWith("Line") ? 2 : 1;
  const stride = topology.endsWith("Strip") ? 1 : size;
  const length = Math.max(0, Math.floor((count - size) / stride) + 1);
  return Array.from({ length }, (_, at) => [0, 1, 2].slice(0, size).map((it) => at * stride + it));
}

/**
 * Draws points, of which -1 to 1 fills most of the canvas, as primitives.
 * @param {HTMLCanvasElement} canvas
 * @param {number[][]} points
 * @param {number[][]} shapes
 * @param {number} [aspect] A viewport's width over its height. That range is then framed as it.
 */
function drawWires(canvas, points, shapes, aspect) {
  const [context, { width, height }] = [contextOf(canvas), canvas];
  const down = Math.min(height, width / (aspect ?? 1)) * 0.42;
  const across = down * (aspect ?? 1);
  context.clearRect(0, 0, width, height);
  context.lineWidth = 1.5;
  context.strokeStyle = themeColour("faint");
  if (aspect) context.strokeRect(width / 2 - across, height / 2 - down, 2 * across, 2 * down);
  context.fillStyle = context.strokeStyle = themeColour("link");
  const placed = points.map(([x, y]) => [width / 2 + x * across, height / 2 - y * down]);
  context.beginPath();
  for (const corners of shapes.map((shape) => shape.map((at) => placed[at]))) {
    if (!corners.flat().every(Number.isFinite)) continue;
    context.moveTo(corners[0][0], corners[0][1]);
    for (const [x, y] of corners) context.lineTo(x, y);
    context.closePath();
  }
  context.stroke();
  // A mesh with no area would otherwise not show at all.
  const size = placed.length > 500 ? 2 : 6;
  for (const [x, y] of placed) context.fillRect(x - size / 2, y - size / 2, size, size);
}

/** @type {(title: Child, canvas: HTMLCanvasElement) => HTMLElement} */
const figure = (title, canvas) => element("figure", {}, canvas, element("figcaption", {}, title));

const wireCanvas = () => element("canvas", { width: WIRE_SIZE[0], height: WIRE_SIZE[1] });

const someInputs = (/** @type {Vertex[]} */ vertices) =>
  vertices.find((it) => it.position)?.inputs ?? {};

/** @type {(vertices: Vertex[], topology: string) => Child} */
function inputFigure(vertices, topology) {
  const first = vertices.filter((it) => it.instance === vertices[0].instance);
  const inputs = someInputs(first);
  const names = Object.keys(inputs).filter((name) => Array.isArray(inputs[name]));
  const name = names.find((it) => /pos/i.test(it)) ?? names[0];
  const canvas = wireCanvas();
  if (!name) return figure("Before: no vertex buffer has a position", canvas);
  const points = first.map((it) => [...[it.inputs[name]].flat(), 0].slice(0, 3).map(Number));
  const ends = [0, 1, 2].map((axis) => {
    const values = points.map((point) => point[axis]).filter(Number.isFinite);
    return [Math.min(...values), Math.max(...values)];
  });
  const radius = Math.hypot(...ends.map(([least, most]) => most - least)) / 2 || 1;
  const centred = points.map((it) => ends.map(([a, b], axis) => (it[axis] - (a + b) / 2) / radius));
  let [yaw, pitch] = ends[2][0] === ends[2][1] ? [0, 0] : [0.6, 0.4];
  /** @type {(right: number, down: number) => void} */
  const turn = (right, down) => {
    [yaw, pitch] = [yaw + right, pitch + down];
    const turned = centred.map(([x, y, z]) => {
      const depth = z * Math.cos(yaw) - x * Math.sin(yaw);
      return [x * Math.cos(yaw) + z * Math.sin(yaw), y * Math.cos(pitch) - depth * Math.sin(pitch)];
    });
    drawWires(canvas, turned, primitives(first.length, topology));
  };
  canvas.tabIndex = 0;
  canvas.onpointermove = (it) => it.buttons && turn(it.movementX / 100, it.movementY / 100);
  canvas.onkeydown = (event) => {
    const by = (/** @type {string} */ way) => (event.key === `Arrow${way}` ? 0.15 : 0);
    if (event.key.startsWith("Arrow")) event.preventDefault();
    turn(by("Right") - by("Left"), by("Down") - by("Up"));
  };
  turn(0, 0);
  return figure(["Before: ", element("code", {}, name), ". Drag to turn it"], canvas);
}

/** @type {(vertices: Vertex[], topology: string, aspect: number) => Child} */
function outputFigure(vertices, topology, aspect) {
  const canvas = wireCanvas();
  const instances = [...Map.groupBy(vertices, (vertex) => vertex.instance).values()];
  let start = 0;
  const shapes = instances.flatMap(({ length }) => {
    start += length;
    return primitives(length, topology).map((shape) => shape.map((at) => at + start - length));
  });
  const points = vertices.map(({ position }) => {
    const [x, y, , w] = (position ?? []).map(Number);
    return w > 0 ? [x / w, y / w] : [NaN, NaN];
  });
  drawWires(canvas, points, shapes, aspect);
  return figure("After: the box is the edge of the viewport", canvas);
}

/** @param {Counts} counts */
function meshSummary(counts) {
  const { vertices, outside_view, not_finite, triangles, zero_area, past_buffer, too_far } = counts;
  /** @type {(count: number, what: string, isOdd: boolean) => Child} */
  const part = (count, what, isOdd) => span(isOdd && count > 0 ? "odd" : "", `${count} ${what}`);
  return remark(
    `${counted(vertices, "vertex", "vertices")}: `,
    part(outside_view, "outside the view", outside_view === vertices),
    ", ",
    part(not_finite, "not finite", true),
    !!past_buffer && [", ", part(past_buffer, "past the end of a vertex buffer", true)],
    !!too_far && [", ", part(too_far, "with an index too far from the others", true)],
    `. ${counted(triangles, "triangle")}: `,
    part(zero_area, "with no area", zero_area === triangles),
    ".",
  );
}

/** @type {(state: State, signal: AbortSignal) => Promise<Child>} */
async function meshView({ at, pipeline: { topology = "" }, viewport }, signal) {
  /** @type {Mesh[]} */
  const meshes = (await ask({ ask: "vertices", at, limit: MAX_VERTICES }, signal)).json;
  const part = Math.min(numberIn("part") ?? 0, meshes.length - 1);
  if (part < 0) return remark("It makes no draw.");
  const [{ counts, vertices }, from] = [meshes[part], numberIn("from") ?? 0];
  const names = Object.keys(someInputs(vertices));
  const aspect = (viewport?.height && viewport.width / viewport.height) || 1;
  const rows = vertices.slice(from, from + VERTICES_AT_A_TIME).map((it) => {
    const values = [...names.map((name) => it.inputs[name]), it.position];
    return tableRow(
      `${it.instance}`,
      `${it.vertex}`,
      ...values.map((value) => (it.position ? numberList([value].flat()) : span("margin", "none"))),
    );
  });
  const [earlier, next] = [Math.max(0, from - VERTICES_AT_A_TIME), from + VERTICES_AT_A_TIME];
  const pages = [
    part > 0 && link(() => ({ part: part - 1, from: null }), "Previous draw"),
    meshes.length > 1 && `Draw ${part + 1} of ${meshes.length}`,
    part + 1 < meshes.length && link(() => ({ part: part + 1, from: null }), "Next draw"),
    from > 0 && link(() => ({ from: earlier }), "Earlier vertices"),
    next < vertices.length && link(() => ({ from: next }), "Later vertices"),
    vertices.length < counts.vertices && span("margin", `The first ${vertices.length} are shown.`),
  ];
  return [
    meshSummary(counts),
    rows.length > 0 &&
      box("figures", inputFigure(vertices, topology), outputFigure(vertices, topology, aspect)),
    box("pages", pages),
    box("vertices", table(["Instance", "Vertex", ...names, "Position after the shader"], rows)),
  ];
}
