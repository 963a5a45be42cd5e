// The details of a call, a frame, an object, a shader or an error.

/**
 * @typedef {object} Place A kind of thing that the address can choose.
 * @property {string} part
 * @property {() => string} list The list that goes with it, unless the address names one.
 * @property {(signal: AbortSignal) => Promise<Child>} details Nothing if there is no such thing.
 */

/** How many of an object's calls its details list at a time. */
const USES_AT_A_TIME = 300;

/** What an API's script adds to the details. */
const extras = {
  /** @type {(call: Call, signal: AbortSignal) => Child} */
  call: () => null,
  /** @type {(frame: Frame, signal: AbortSignal) => Child} */
  frame: () => null,
  /** @type {(object: TraceObject, maker: Call | undefined, signal: AbortSignal) => Child} */
  object: () => null,
  /** @type {(source: Source, signal: AbortSignal) => Child} */
  source: (source) => numbered(source.text),
  /** @type {(source: Source) => string} A few words that tell it from other shaders. */
  gist: () => "",
  /** @type {() => Child} Always in view. */
  badges: () => null,
  /** The list that goes with a frame. */
  frameList: () => "calls",
};

/** What the user sees in place of an answer. */
function explain(/** @type {unknown} */ error) {
  if (error instanceof NeedsView) {
    return box("needs", "This report does not hold that. ", needsView("It"));
  }
  const call = error instanceof Failure ? error.call : null;
  const message = error instanceof Error ? error.message : String(error);
  if (call === null) return problemBox("This cannot be shown", message);
  return problemBox("The replay ended", message, "\n", callLink(call, `Go to call ${call}`));
}

const needsView = (/** @type {string} */ what) =>
  span("", `${what} needs `, element("code", {}, `${data.tool} view`), ".");

/** An element that is filled when `work` is done. */
function later(/** @type {() => Promise<Child>} */ work) {
  const place = box("later");
  place.ariaBusy = "true";
  work()
    .catch(explain)
    .then((child) => {
      place.ariaBusy = null;
      fill(place, child);
    });
  return place;
}

/** @param {Png} thumbnail */
function thumbnailImage({ png, frame }) {
  return element("img", { src: `data:image/png;base64,${png}`, alt: `Frame ${frame}` });
}

/** @param {Call} call */
function callBody(call) {
  const sources = data.sources.filter((source) => source.calls.includes(call.index));
  const problems = problemsAt(call.index);
  const causes = problems.flatMap(({ cause }) => cause ?? []);
  const caused = data.overview.problems.filter((problem) => problem.cause === call.index);
  return [
    problems.map(({ kind, message }) => problemBox(kind, message)),
    caused.map((it) =>
      problemBox("It causes an error", "At ", callLink(it.call), ": ", it.message),
    ),
    manyLines(call.text),
    causes.length > 0 &&
      later(async () => section("Caused by", callLines(await Promise.all(causes.map(getCall))))),
    section("Called from", call.stack && element("pre", {}, call.stack)),
    sources.map((source) => {
      const open = () => beside({ source: data.sources.indexOf(source) });
      return section(link(open, "Source"), numbered(source.text));
    }),
  ];
}

/** @type {(calls: (Call | undefined)[]) => Child} */
function callLines(calls) {
  const lines = calls.flatMap((call) =>
    call
      ? element("li", {}, callLink(call.index, [margin(call.index), oneLine(call.text, false)]))
      : [],
  );
  return lines.length > 0 && element("ul", { className: "calls" }, lines);
}

/** @param {Call} call */
async function makers(call) {
  const objects = await Promise.all([...new Set(call.objects)].slice(0, 64).map(getObject));
  const indices = new Set(objects.map((object) => object?.call ?? call.index));
  indices.delete(call.index);
  return Promise.all([...indices].map(getCall));
}

/** @type {Place["details"]} */
async function callDetails(signal) {
  const call = await getCall(numberIn("call") ?? data.callCount);
  if (!call) return null;
  const thread = call.thread ? `, on thread ${call.thread}` : "";
  return [
    heading(`Call ${call.index}`, "In ", frameLink(call.frame), thread, extras.call(call, signal)),
    data.thumbnails.filter((it) => it.call === call.index).map(thumbnailImage),
    callBody(call),
    later(async () => section("Where its objects come from", callLines(await makers(call)))),
  ];
}

/** @type {Place["details"]} */
async function frameDetails(signal) {
  const frame = framesByNumber.get(numberIn("frame") ?? -1);
  if (!frame) return null;
  const { start, end } = frame.calls;
  const thumbnail = data.thumbnails.find((it) => it.frame === frame.number);
  const calls = new Set(data.overview.problems.map((problem) => problem.call));
  const troubled = [...calls].filter((call) => start <= call && call < end);
  const time = frame.ms !== undefined && `, which took the program ${milliseconds(frame.ms)}`;
  const held = data.file?.calls.filter((call) => call.frame === frame.number) ?? [];
  const parents = new Set(held.map((call) => call.parent));
  return [
    heading(`Frame ${frame.number}`, callLink(start, counted(end - start, "call")), time),
    section("Errors", callLines(await Promise.all(troubled.map(getCall)))),
    extras.frame(frame, signal) ?? [
      thumbnail && [thumbnailImage(thumbnail), remark(`${thumbnail.size.join(" × ")} pixels`)],
      section("Passes and groups", callLines(held.filter((call) => parents.has(call.index)))),
    ],
  ];
}

/** @type {(object: TraceObject, signal: AbortSignal) => Promise<Child>} */
async function uses({ id, call }, signal) {
  const from = numberIn("from") ?? call + 1;
  const { items, next } = await findCalls({ from, count: USES_AT_A_TIME, object: id }, signal);
  const pages = [
    address.has("from") && link(() => ({ from: null }), "First uses"),
    next !== null && link(() => ({ from: next }), `Later uses, from call ${next}`),
  ];
  const title = data.file ? "Calls in this report that use it" : "Calls that use it";
  return section(title, box("pages", pages), callLines(items) || remark("None."));
}

/** @type {Place["details"]} */
async function objectDetails(signal) {
  const object = await getObject(numberIn("object") ?? 0);
  if (!object) return null;
  const maker = await getCall(object.call);
  return [
    heading(object.name, `${object.type}, made by `, callLink(object.call)),
    !address.has("from") && [maker && callBody(maker), extras.object(object, maker, signal)],
    later(() => uses(object, signal)),
  ];
}

/** @type {Place["details"]} */
async function sourceDetails(signal) {
  const source = data.sources[numberIn("source") ?? -1];
  if (!source) return null;
  const others = source.calls.length > 1 && ` and ${counted(source.calls.length - 1, "other")}`;
  return [
    heading(await sourceName(source), "Passed to ", callLink(source.calls[0]), others),
    extras.source(source, signal),
  ];
}

/** @type {Place["details"]} */
async function problemDetails() {
  const [{ problems }, at] = [data.overview, numberIn("problem") ?? -1];
  const call = problems[at] && (await getCall(problems[at].call));
  if (!call) return null;
  const title = `Error ${at + 1} of ${problems.length}`;
  return [
    heading(title, "At ", callLink(call.index), ", in ", frameLink(call.frame)),
    callBody(call),
  ];
}

/** @type {Place[]} The details are those of the first that the address has. */
const PLACES = [
  { part: "object", list: () => "objects", details: objectDetails },
  { part: "source", list: () => "sources", details: sourceDetails },
  { part: "problem", list: () => "problems", details: problemDetails },
  { part: "call", list: () => "calls", details: callDetails },
  { part: "frame", list: () => extras.frameList(), details: frameDetails },
];
