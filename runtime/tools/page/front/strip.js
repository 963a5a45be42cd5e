// The strip of frames, the chart of their times, and the progress of long work.

/** The strip has this many frames on each side of the chosen one. */
const STRIP_REACH = 40;

const frameInput = /** @type {HTMLInputElement} */ (byId("frame"));
const chart = /** @type {HTMLCanvasElement} */ (byId("times"));

/** @type {Map<number, Png>} For frames that present no picture. */
const standIns = new Map();

/** @type {(frame: number, picture: HTMLCanvasElement) => void} */
function addStandIn(frame, picture) {
  const height = Math.max(1, Math.min(168, (168 * picture.height) / picture.width));
  const small = element("canvas", {
    width: (height * picture.width) / picture.height || 1,
    height,
  });
  contextOf(small).drawImage(picture, 0, 0, small.width, small.height);
  standIns.set(frame, { frame, png: small.toDataURL().split(",")[1] });
  showFrames();
}

/** What the strip was last made from. */
let stripKey = "";

const framePosition = () => lastEarly(data.frames, (frame) => frame.number <= chosenFrame());

/** The chart's scale leaves out the slowest few, which would flatten the others. */
const chartTop = (() => {
  const times = data.frames.map((frame) => frame.ms ?? 0).sort((a, b) => a - b);
  return Math.min(times.at(-1) ?? 0, 2 * times[Math.floor(times.length * 0.9)]) || 1;
})();

function showFrames() {
  const [at, chosen] = [framePosition(), chosenFrame()];
  const troubled = new Set(data.overview.problems.map((problem) => frameOfCall(problem.call)));
  const thumbnails = new Map(
    [...standIns.values(), ...data.thumbnails].map((it) => [it.frame, it]),
  );
  const middle = Math.round(at / STRIP_REACH) * STRIP_REACH;
  const key = `${middle} ${thumbnails.size} ${[...troubled]}`;
  if (key !== stripKey) {
    stripKey = key;
    const shown = data.frames.filter(
      ({ number }, other) =>
        Math.abs(other - middle) <= STRIP_REACH || thumbnails.has(number) || troubled.has(number),
    );
    fill(
      byId("frames"),
      shown.map((it) => frameCard(it, thumbnails.get(it.number), troubled)),
    );
  }
  for (const card of byId("frames").querySelectorAll("a")) {
    const isChosen = card.dataset.frame === String(chosen);
    if (!isChosen && card.tabIndex < 0) continue;
    const { left, right } = card.getBoundingClientRect();
    const isInView = left >= byId("frames").offsetLeft && right <= innerWidth;
    if (isChosen && card.tabIndex < 0 && !isInView) card.scrollIntoView({ inline: "center" });
    card.classList.toggle("chosen", isChosen);
    card.tabIndex = isChosen ? 0 : -1;
  }
  if (document.activeElement !== frameInput) frameInput.value = String(chosen);
  chart.hidden = data.frames.every((frame) => frame.ms === undefined);
  drawChart(at, troubled);
}

/** @type {(frame: Frame, thumbnail: Png | undefined, troubled: Set<number>) => Child} */
function frameCard({ number, ms }, thumbnail, troubled) {
  const time = ms !== undefined && element("small", {}, milliseconds(ms));
  const image = thumbnail ? thumbnailImage(thumbnail) : box("blank");
  const card = link(() => toFrame(number), image, element("b", {}, `${number}`), time);
  card.classList.toggle("problem", troubled.has(number));
  card.dataset.frame = String(number);
  card.tabIndex = -1;
  return card;
}

/** @type {(chosen: number, troubled: Set<number>) => void} */
function drawChart(chosen, troubled) {
  const [context, { width, height }] = [contextOf(chart), chart];
  const step = width / data.frames.length;
  const thickness = Math.max(2, step > 6 ? step - 2 : step);
  context.clearRect(0, 0, width, height);
  context.fillStyle = themeColour("faint");
  data.frames.forEach(({ ms = 0 }, at) => {
    context.fillRect(at * step, height, thickness, -Math.max(2, (ms / chartTop) * height));
  });
  context.fillStyle = themeColour("problem");
  data.frames.forEach(({ number }, at) => {
    if (troubled.has(number)) context.fillRect(at * step, 0, Math.max(4, thickness), 8);
  });
  context.fillStyle = `${themeColour("link")}99`;
  context.fillRect(Math.min(chosen * step, width - 4), 0, Math.max(4, thickness), height);
}

const contextOf = (/** @type {HTMLCanvasElement} */ canvas) =>
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

const themeColour = (/** @type {string} */ name) =>
  getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

/** Goes to the frame at this position, or to the nearest. */
function goToFrame(/** @type {number} */ at) {
  const frame = data.frames[Math.max(0, Math.min(data.frames.length - 1, at))];
  if (frame) go(toFrame(frame.number));
}

matchMedia("(prefers-color-scheme: dark)").onchange = showFrames;
chart.onclick = ({ offsetX }) =>
  goToFrame(Math.floor((offsetX / chart.clientWidth) * data.frames.length));
frameInput.onchange = () => {
  goToFrame(lastEarly(data.frames, (frame) => frame.number <= frameInput.valueAsNumber));
  frameInput.value = String(chosenFrame());
};

/** @type {Map<string, HTMLElement>} */
const progressBars = new Map();

/**
 * @param {string} what
 * @param {number | null} part From 0 to 1, NaN if it is unknown, and null once the work is done.
 * @param {() => void} [stop]
 */
function setProgress(what, part, stop) {
  if (part === null) {
    progressBars.get(what)?.remove();
    progressBars.delete(what);
    return;
  }
  const button = stop && element("button", { onclick: stop }, "Stop");
  const shown = progressBars.get(what) ?? span("", what, element("progress", {}), button);
  if (!progressBars.has(what)) byId("progress").append(shown);
  progressBars.set(what, shown);
  if (Number.isNaN(part)) shown.querySelector("progress")?.removeAttribute("value");
  else shown.querySelector("progress")?.setAttribute("value", String(part));
}

let isWatching = false;

/** Follows the server for as long as a replay is under way. */
async function watchStatus() {
  if (isWatching || data.file) return;
  isWatching = true;
  try {
    while (asked !== null || typeof data.surveyed === "number") {
      const before = asked;
      await new Promise((resolve) => setTimeout(resolve, 250));
      await fetchStatus();
      const end = framesByNumber.get(chosenFrame())?.calls.end ?? data.callCount;
      const part = (data.reached ?? NaN) / end;
      setProgress("Replaying", asked !== null && asked === before ? part : null, stopAsking);
      const surveyed = typeof data.surveyed === "number" ? data.surveyed / data.callCount : null;
      setProgress("Checking all frames", surveyed);
    }
  } catch (error) {
    fill(byId("notices"), element("li", {}, /** @type {Error} */ (error).message));
  }
  setProgress("Replaying", null);
  setProgress("Checking all frames", null);
  isWatching = false;
}

async function fetchStatus() {
  const count = data.thumbnails.length;
  /** @type {Status} */
  const status = (await request({ status: { thumbnails: count } })).json;
  const summary = (/** @type {Status} */ it) => JSON.stringify([it.overview, it.kept]);
  const hasChanged = summary(status) !== summary(data);
  const thumbnails = data.thumbnails.slice(0, count).concat(status.thumbnails);
  Object.assign(data, status, { thumbnails });
  if (hasChanged) showOverview();
  if (hasChanged) show();
  else showFrames();
}
