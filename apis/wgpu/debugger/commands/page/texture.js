// The texture viewer. Its settings are in the address.

/** @typedef {{picture: Picture, texels: Texels, coverage?: Texels}} Sight */

const ZOOMS = [0.125, 0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64];

for (const part of ["channels", "range", "zoom", "pixel", "plain", "unmarked"])
  SOFT_PARTS.add(part);

/** @type {(name: string) => [number, number] | null} */
function pairIn(name) {
  const pair = address.get(name)?.split(",").map(Number) ?? [];
  return pair.length === 2 && pair.every(Number.isFinite) ? [pair[0], pair[1]] : null;
}

/** @type {(id: string, title: string, onclick: () => void, ...children: Child[]) => HTMLElement} */
const button = (id, title, onclick, ...children) =>
  element("button", { id, title, onclick }, children);

/** The choices of mip level, layer and aspect, for a texture that has several. */
function imageChoices(/** @type {At} */ at, /** @type {Picture} */ picture) {
  const choose = (/** @type {Changes} */ changes) =>
    go({ ...toImage(at, picture), aspect: address.get("aspect"), ...changes });
  /** @type {(part: "mip" | "layer", title: string, count: number) => Child} */
  const counter = (part, title, count) => {
    const [max, value] = [String(count - 1), String(picture[part])];
    const input = element("input", { id: part, type: "number", min: "0", max, value });
    input.onchange = () => input.reportValidity() && choose({ [part]: input.value });
    return count > 1 && element("label", { className: "group" }, title, input, `of ${count}`);
  };
  const aspects = ["depth", "stencil"].map((value) =>
    element("option", { selected: value === address.get("aspect") }, value),
  );
  const select = element("select", { id: "aspect", ariaLabel: "Aspect" }, aspects);
  select.onchange = () => choose({ aspect: select.value });
  return [
    counter("mip", "Mip", picture.mips),
    counter("layer", "Layer", picture.size[2]),
    /Depth.*Stencil/.test(picture.format) && select,
  ];
}

/** @type {{clientX: number, clientY: number} | null} A picture can move or change under it. */
let pointer = null;
const notePointer = (/** @type {PointerEvent} */ event) => {
  pointer = event;
};
addEventListener("pointermove", notePointer, { capture: true });

/** Where the last picture of this size and zoom was scrolled to, which the next draw keeps. */
let lastScroll = { key: "", left: 0, top: 0 };

class TextureViewer {
  canvas = element("canvas", { className: "checked" });
  cursor = box("cursor");
  sheet = box("sheet", this.canvas, this.cursor);
  stage = box("stage", this.sheet);
  tools = box("tools");
  readout = element("output", { id: "readout" });
  facts = span("facts");
  /** What the canvas and the tools were last made from. */
  painted = "";
  scale = 1;
  isPlaced = false;

  /**
   * @param {At} at
   * @param {Sight} sight
   * @param {AbortSignal} signal
   */
  constructor(at, { picture, texels, coverage }, signal) {
    this.at = at;
    this.picture = picture;
    this.texels = texels;
    this.coverage = coverage;
    // These take their room before the picture is fitted to what is left.
    fill(this.tools, this.controls(this.look()));
    this.describe();
    this.read();
    Object.assign(this.stage, { id: "stage", tabIndex: 0, role: "application" });
    this.stage.ariaLabel = "Texture. The arrow keys choose a pixel, and + and - zoom.";
    addEventListener("pointermove", () => this.read(), { signal });
    this.stage.onscroll = () => {
      const { scrollLeft: left, scrollTop: top } = this.stage;
      lastScroll = { key: this.scrollKey(), left, top };
      this.read();
    };
    // A pixel that was just chosen is the one to read, until the pointer moves again.
    if (this.chosenPixel()) pointer = null;
    this.canvas.onclick = (event) => {
      pointer = null;
      go({ pixel: this.pixelUnder(event).join() });
    };
    this.stage.onkeydown = (event) => this.takeKey(event);
    this.stage.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(-Math.sign(event.deltaY), event);
    };
    addEventListener("address", () => this.update(), { signal });
    const observer = new ResizeObserver(() => this.update());
    observer.observe(this.stage);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** Puts every texel in the place of some. */
  show(/** @type {Sight} */ sight) {
    Object.assign(this, sight, { painted: "" });
    this.describe();
    this.update();
  }

  /** @returns {Look} */
  look() {
    const usual = usualLook(this.picture, this.texels);
    return {
      channels: address.get("channels") ?? usual.channels,
      range: pairIn("range") ?? usual.range,
      hasMarks: !address.has("unmarked"),
      thickness: Math.floor(1 / (this.scale * this.picture.step)),
      coverage: address.has("plain") ? undefined : this.coverage,
    };
  }

  chosenPixel() {
    const [pixel, { width, height }] = [pairIn("pixel"), this.picture];
    const isInside = pixel?.every(
      (it, axis) => Number.isInteger(it) && it >= 0 && it < [width, height][axis],
    );
    return isInside ? pixel : null;
  }

  /** @type {(point: {clientX: number, clientY: number}) => [number, number]} */
  pixelUnder({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return this.inside([(clientX - left) / this.scale, (clientY - top) / this.scale]);
  }

  /** @type {(pixel: number[]) => [number, number]} */
  inside([x, y]) {
    const within = (/** @type {number} */ it, /** @type {number} */ size) =>
      Math.max(0, Math.min(size - 1, Math.floor(it)));
    return [within(x, this.picture.width), within(y, this.picture.height)];
  }

  update() {
    const { width, height } = this.picture;
    const [pixel, zoom] = [this.chosenPixel(), Number(address.get("zoom"))];
    const room = [this.stage.offsetWidth - 4, this.stage.offsetHeight - 4];
    const fit = Math.max(Math.min(room[0] / width, room[1] / height), 0.01);
    this.scale = zoom >= ZOOMS[0] && zoom <= 64 ? zoom : fit;
    const look = this.look();
    const key = JSON.stringify({ ...look, coverage: !!look.coverage });
    if (key !== this.painted) paint(this.canvas, this.texels, look);
    this.painted = key;
    keepingFocus(() => fill(this.tools, this.controls(look)));
    const px = (/** @type {number} */ texels) => `${texels * this.scale}px`;
    Object.assign(this.sheet.style, { width: px(width), height: px(height) });
    this.canvas.style.imageRendering = this.scale < 1 ? "auto" : "pixelated";
    if (!this.isPlaced && this.stage.isConnected) {
      if (lastScroll.key === this.scrollKey()) this.stage.scrollTo(lastScroll.left, lastScroll.top);
      this.isPlaced = true;
    }
    this.cursor.hidden = !pixel;
    if (pixel) {
      const [left, top] = pixel.map(px);
      Object.assign(this.cursor.style, { left, top, width: px(1), height: px(1) });
      this.cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
    this.read();
  }

  scrollKey() {
    return [this.picture.width, this.picture.height, this.scale].join();
  }

  /** Shows the exact value of the pixel under the pointer, or else of the chosen one. */
  read() {
    const under = pointer && document.elementFromPoint(pointer.clientX, pointer.clientY);
    const isOver = under === this.canvas || under === this.cursor;
    const pixel = pointer && isOver ? this.pixelUnder(pointer) : this.chosenPixel();
    if (!pixel) return fill(this.readout, span("margin", "Click a pixel for its history"));
    const { width, channels, values } = this.texels;
    const [x, y] = pixel.map((it) => Math.floor(it / this.picture.step));
    const texel = [...values.subarray((y * width + x) * channels, (y * width + x + 1) * channels)];
    const near = this.picture.step > 1 && !texel.every(Number.isFinite) ? "near " : "";
    const place = `${near}${x * this.picture.step}, ${y * this.picture.step}: `;
    fill(
      this.readout,
      span("margin", place),
      numberList(texel.map((it) => exactText(it, this.texels))),
    );
  }

  /**
   * Steps the zoom, around what is at `point` or else around the chosen pixel.
   * @param {number} by
   * @param {{clientX: number, clientY: number}} [point]
   */
  zoom(by, point) {
    const stage = this.stage.getBoundingClientRect();
    const middle = { clientX: stage.left + stage.width / 2, clientY: stage.top + stage.height / 2 };
    const [x, y] = (!point && this.chosenPixel()) || this.pixelUnder(point ?? middle);
    const { clientX, clientY } = point ?? middle;
    const larger = ZOOMS.find((it) => it > this.scale);
    adjust({ zoom: (by > 0 ? larger : ZOOMS.findLast((it) => it < this.scale)) ?? this.scale });
    const [left, top] = [(x + 0.5) * this.scale, (y + 0.5) * this.scale];
    this.stage.scrollTo(left - (clientX - stage.left), top - (clientY - stage.top));
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
    const way = new Map(Object.entries(arrows)).get(event.key);
    const from = this.chosenPixel() ?? [this.picture.width / 2, this.picture.height / 2];
    const stride = event.shiftKey ? 10 : 1;
    if (way) pointer = null;
    if (way) adjust({ pixel: this.inside(from.map((it, axis) => it + way[axis] * stride)).join() });
    else if (["+", "=", "-"].includes(event.key)) this.zoom(event.key === "-" ? -1 : 1);
    else return;
    event.preventDefault();
  }

  /** @param {Look} look */
  controls(look) {
    const { picture, texels } = this;
    /** @type {(id: string, title: string, isOn: boolean, changes: Changes) => HTMLElement} */
    const toggle = (id, title, isOn, changes) =>
      Object.assign(
        button(id, title, () => adjust(changes), id),
        { ariaPressed: String(isOn) },
      );
    const channels = [..."rgba"].slice(0, texels.channels).map((name) => {
      const isOn = look.channels.includes(name);
      const others = look.channels.replace(name, "");
      const changes = { channels: isOn ? others || "-" : `${others.replace("-", "")}${name}` };
      return toggle(name.toUpperCase(), "Show this channel. One alone is grey", isOn, changes);
    });
    const ends = look.range.map((end, at) => {
      const title = `The value that is ${at === 0 ? "black" : "white"}`;
      const input = element("input", { id: `range-${at}`, title, value: String(end) });
      input.style.width = `calc(${Math.max(4, input.value.length)}ch + 20px)`;
      input.onchange = () => {
        const range = look.range.with(at, Number(input.value));
        if (range.every(Number.isFinite)) adjust({ range: range.join() });
        else input.value = String(end);
      };
      return input;
    });
    const stretch = () => adjust({ range: address.has("range") ? null : picture.range?.join() });
    const label = address.has("range") ? "Reset" : "Auto";
    const auto = button("stretch", "From the least value to the greatest", stretch, label);
    // A reduced picture may lack those values.
    auto.toggleAttribute("disabled", label === "Auto" && picture.step > 1 && !data.file);
    const flag = (/** @type {string} */ part) => ({ [part]: address.has(part) ? null : 1 });
    return [
      span(
        "group",
        button("zoom-out", "Zoom out (Ctrl and the wheel)", () => this.zoom(-1), "−"),
        button("zoom-in", "Zoom in (Ctrl and the wheel)", () => this.zoom(1), "+"),
        toggle("Fit", "Show it all", !address.has("zoom"), {
          zoom: address.has("zoom") ? null : 1,
        }),
        span("percent", `${Math.round(this.scale * 100)}%`),
      ),
      texels.channels > 1 && span("group", channels),
      span("group", "Range", ends, auto),
      span(
        "group",
        toggle(
          "NaN",
          "Mark values that are not finite in magenta",
          look.hasMarks,
          flag("unmarked"),
        ),
        this.coverage && toggle("Highlight", "Outline the draw", !!look.coverage, flag("plain")),
      ),
      imageChoices(this.at, picture),
    ];
  }

  /** The texture's name and measures, and a way to the first value that is not finite. */
  describe() {
    const { texture, format, width, height, samples, not_finite, step } = this.picture;
    const { values, channels } = this.texels;
    const first = not_finite > 0 ? values.findIndex((it) => !Number.isFinite(it)) : 0;
    const at = Math.floor(first / channels);
    const pixel = [at % width, Math.floor(at / width)];
    const count = span("odd", `${not_finite}${step > 1 ? " or more" : ""} not finite`);
    const marked = step > 1 ? count : link(() => ({ pixel: pixel.join() }), count);
    const which = this.texels.number === "Float" ? "mean" : "first";
    const size = `${width} × ${height}${samples > 1 ? `, ${which} of ${samples} samples` : ""}`;
    const reduced = step > 1 && (data.file ? needsView(" Its full size") : ", reduced…");
    fill(
      this.facts,
      not_finite > 0 && [marked, " "],
      nameLink(texture),
      ` ${format} ${size}`,
      reduced,
    );
  }
}
