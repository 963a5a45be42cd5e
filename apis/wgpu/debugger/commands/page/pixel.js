// The history of the chosen pixel.

/** @typedef {Heading & {outcome: string, value: unknown[], depth?: number | number[], why?: string}} PixelEvent */

/** @type {Record<string, string>} The outcomes of a draw that left the pixel as it was. */
const REJECTIONS = {
  clipped: "clipped by the near or the far plane",
  maybe_clipped: "not drawn here, and clipped draws could not be looked for",
  culling: "culled",
  scissor: "outside the scissor",
  depth: "failed the depth test",
  stencil: "failed the stencil test",
  discard: "discarded",
};

/** @type {(value: unknown[], viewer: TextureViewer) => HTMLElement} */
function swatch(value, viewer) {
  const canvas = element("canvas", { className: "swatch" });
  const values = Float32Array.from(value, Number);
  const texels = { ...viewer.texels, width: 1, height: 1, channels: value.length, values };
  paint(canvas, texels, { ...viewer.look(), coverage: undefined });
  return canvas;
}

/** What follows an outcome's name. */
function reason(/** @type {PixelEvent} */ { depth, why }) {
  if (why) return `, as ${why}`;
  if (Array.isArray(depth)) return `; the pixel's samples have the depths ${depth.join(", ")}`;
  return depth === undefined ? "" : ` against ${depth}`;
}

/** @type {(a: At, b: At) => boolean} The end of a pass comes after all its items. */
const isAfter = (a, b) =>
  a.step === b.step ? (a.item ?? Infinity) > (b.item ?? Infinity) : a.step > b.step;

/** @type {(viewer: TextureViewer, pixel: number[], signal: AbortSignal) => Promise<Child>} */
async function pixelHistory(viewer, pixel, signal) {
  if (data.file) return box("needs", needsView("A pixel's history"));
  const { texture, mip, layer } = viewer.picture;
  const last = (await outlineOf(viewer.at.frame, signal)).at(-1)?.at ?? viewer.at;
  const [at, image] = [
    { ...last, item: null },
    { mip, layer, aspect: address.get("aspect") },
  ];
  /** @type {PixelEvent[]} */
  const events = (await ask({ ask: "pixel", at, object: texture.id, image, pixel }, signal)).json;
  if (events.length === 0) return remark("Nothing reached it in this frame.");
  const current = events.findLast((event) => !isAfter(event.at, viewer.at));
  const rows = events.map((event) => {
    const row = tableRow(
      eventLink(event, {
        texture: texture.id,
        ...image,
        pixel: pixel.join(),
        range: address.get("range"),
      }),
      event.pass,
      span(
        event.outcome in REJECTIONS ? "rejected" : "",
        REJECTIONS[event.outcome] ?? event.outcome,
      ),
      [swatch(event.value, viewer), numberList(event.value)],
    );
    row.cells[2].append(reason(event));
    row.classList.toggle("chosen", event === current);
    return row;
  });
  return table(["Call", "Pass", "Outcome", "Value after it"], rows);
}

/** A panel that follows the address, and is hidden while no pixel is chosen. */
function historyPanel(/** @type {TextureViewer} */ viewer, /** @type {AbortSignal} */ signal) {
  const panel = element("div", { id: "history" });
  const pane = new Pane(panel);
  const update = () => {
    const pixel = viewer.chosenPixel();
    const title = element("h3", {}, `History of pixel ${pixel?.join(", ")} in this frame`);
    panel.hidden = !pixel;
    pane.update(
      pixel,
      async (own) =>
        pixel && pixelHistory(viewer, pixel, AbortSignal.any([signal, own])).catch(explain),
      (child) =>
        fill(
          panel,
          box(
            "heading",
            title,
            link(() => ({ pixel: null }), "Close"),
          ),
          child ?? remark("Working…"),
        ),
    );
  };
  addEventListener("address", update, { signal });
  update();
  return panel;
}
