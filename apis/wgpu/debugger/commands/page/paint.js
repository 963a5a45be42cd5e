// Turns a texture's values into a picture.

/**
 * @typedef {object} Look
 * @property {string} channels Some of `rgba`. One alone is grey.
 * @property {[number, number]} range The values that are black and white.
 * @property {boolean} hasMarks Whether values that are not finite are magenta.
 * @property {number} [thickness] How many texels a mark spreads by, so that it shows when small.
 * @property {Texels} [coverage] What lies outside it is dimmed.
 */

const MARK = [255, 0, 255, 255];
const OUTLINE = [255, 214, 0, 255];
const DIMMED = 0.4;

/** The sRGB byte for each of many linear steps from 0 to 1. */
const SRGB = Uint8Array.from({ length: 16384 }, (_, at) => {
  const value = at / 16383;
  return 0.5 + 255 * (value <= 0.0031308 ? value * 12.92 : 1.055 * value ** (1 / 2.4) - 0.055);
});

/** @type {(picture: Picture, texels: Texels) => Look} */
function usualLook({ range }, { meaning, number }) {
  const isStretched = meaning === "Level" && range !== null && range[0] < range[1];
  const whole = number === "Float" ? 1 : 255;
  return { channels: "rgb", range: isStretched ? range : [0, whole], hasMarks: true };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Texels} texels
 * @param {Look} look
 * @param {number} step Only every so many texels are painted.
 */
function paint(canvas, texels, look, step = 1) {
  const { values, channels } = texels;
  const [width, height] = [Math.ceil(texels.width / step), Math.ceil(texels.height / step)];
  const image = new ImageData(width, height);
  const pixels = image.data;
  const [black, scale] = [look.range[0], 1 / (look.range[1] - look.range[0])];
  const shown = [0, 1, 2, 3].filter((at) => at < channels && look.channels.includes("rgba"[at]));
  const sources = [0, 1, 2].map((at) =>
    shown.length === 1 ? shown[0] : shown.includes(at) ? at : -1,
  );
  const hasAlpha = shown.length > 1 && shown.includes(3);
  const opaque = texels.number === "Float" ? 1 : 255;
  const isSrgb = texels.meaning === "Srgb" && shown[0] !== 3;
  /** @type {number[]} */
  const marked = [];
  for (let y = 0, out = 0; y < height; y++) {
    for (let x = 0; x < width; x++, out += 4) {
      const start = (y * texels.width + x) * step * channels;
      for (let at = 0; at < 3; at++) {
        const level = sources[at] < 0 ? 0 : (values[start + sources[at]] - black) * scale;
        pixels[out + at] =
          isSrgb && level > 0 && level < 1 ? SRGB[(level * 16383) | 0] : level * 255;
      }
      pixels[out + 3] = hasAlpha ? (values[start + 3] / opaque) * 255 : 255;
      for (let at = 0; look.hasMarks && at < channels; at++) {
        if (!Number.isFinite(values[start + at])) marked.push(out / 4);
      }
    }
  }
  if (look.coverage?.width === width && look.coverage.height === height) {
    spread(image, dimOutside(pixels, look.coverage), OUTLINE, look.thickness);
  }
  spread(image, marked, MARK, look.thickness);
  Object.assign(canvas, { width, height });
  contextOf(canvas).putImageData(image, 0, 0);
}

/** @type {(image: ImageData, places: number[], colour: number[], thickness?: number) => void} */
function spread({ data, width, height }, places, colour, thickness = 0) {
  // So many show by themselves.
  const reach = places.length * thickness ** 2 > width * height ? 0 : thickness;
  for (const place of places) {
    const [x, y] = [place % width, Math.floor(place / width)];
    for (let row = Math.max(0, y - reach); row <= Math.min(height - 1, y + reach); row++) {
      for (let at = Math.max(0, x - reach); at <= Math.min(width - 1, x + reach); at++) {
        data.set(colour, (row * width + at) * 4);
      }
    }
  }
}

/**
 * Dims what is not drawn, and gives the places that lie beside what is.
 * @type {(pixels: Uint8ClampedArray, coverage: Texels) => number[]}
 */
function dimOutside(pixels, { values, width }) {
  const outline = [];
  for (let at = 0; at < values.length; at++) {
    if (values[at]) continue;
    const x = at % width;
    const isBeside = (x > 0 && values[at - 1]) || (x < width - 1 && values[at + 1]);
    if (isBeside || (at >= width && values[at - width]) || values[at + width]) {
      outline.push(at);
    } else {
      for (let channel = 0; channel < 3; channel++) pixels[at * 4 + channel] *= DIMMED;
    }
  }
  return outline;
}

/** The shortest text that gives the very same value. */
function exactText(/** @type {number} */ value, /** @type {Texels} */ { number }) {
  if (number !== "Float" || Number.isNaN(value)) return String(value);
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  let digits = 1;
  while (digits < 9 && Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return String(Number(value.toPrecision(digits)));
}

/**
 * A small picture, which is painted when the debugger has nothing more urgent to do.
 * @param {Query} query
 * @param {AbortSignal} signal
 * @param {number} fit
 */
function smallPicture(query, signal, fit = 128) {
  const canvas = element("canvas", { className: "small", width: 0, height: 0 });
  const frame = box("frame", canvas);
  const put = (/** @type {Answer} */ { json, texels }) => {
    if (!texels) return;
    const step = Math.ceil(Math.max(texels.width, texels.height) / fit);
    paint(canvas, texels, usualLook(json, texels), step);
    frame.classList.toggle("marked", json.not_finite > 0);
    if (json.not_finite > 0) frame.title = "It has values that are not finite";
  };
  ask({ ...query, fit }, signal, false).then(put, (error) => {
    frame.title = error instanceof NeedsView ? `It needs ${data.tool} view` : error.message;
    frame.classList.add("lacking");
  });
  return frame;
}
