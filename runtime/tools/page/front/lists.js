// The lists of calls, objects, shaders and errors.

/**
 * @typedef {{items: Item[], found?: string}} Listed
 *
 * @typedef {object} ListKind
 * @property {string} title
 * @property {() => number} [count]
 * @property {boolean} [followsFrames]
 * @property {() => unknown} batch The items are made again when this or the search changes.
 * @property {(words: string[], signal: AbortSignal) => Promise<Listed>} load
 * @property {(items: Item[]) => string | undefined} chosen The key of the chosen item.
 */

/** A served list has the calls or objects in the chosen one's stretch and in those beside it. */
const STRETCH = 2000;

/** @type {(middle: number) => {from: number, count: number}} */
function around(middle) {
  if (data.file) return { from: 0, count: Infinity };
  return { from: Math.max(0, Math.floor(middle / STRETCH) - 1) * STRETCH, count: 3 * STRETCH };
}

const searched = () => ({ from: numberIn("skip") ?? 0, count: data.file ? Infinity : STRETCH });

const chosenCall = () => numberIn("call") ?? framesByNumber.get(chosenFrame())?.calls.start ?? 0;

/** @type {(text: string, choose?: () => Changes) => Item} */
const gapItem = (text, choose) => ({ className: "gap", render: () => text, choose });

/** @type {(batch: Batch<unknown>, items: Item[]) => Listed} */
function results({ items: { length }, next }, items) {
  const isLater = address.has("skip");
  if (isLater) items.unshift(gapItem("Back to the first results", () => ({ skip: null })));
  if (next !== null) items.push(gapItem("More results", () => ({ skip: next })));
  return { items, found: `${length}${next === null ? "" : "+"}${isLater ? " more" : ""} found` };
}

/** @type {(calls: Call[], isSearch: boolean) => Item[]} */
function callItems(calls, isSearch) {
  const parents = new Set(calls.map((call) => call.parent));
  const troubled = new Set(data.overview.problems.map((problem) => problem.call));
  const listed = new Set(calls.map((call) => call.index));
  /** @type {Item[]} */
  const items = [];
  /** @type {(start: number, end: number) => void} */
  const gap = (start, end) => {
    if (isSearch || start >= end) return;
    const [count, call] = [end - start, start === 0 ? end - 1 : start];
    const text = counted(count, start === 0 ? "earlier call" : "later call");
    if (data.file) items.push(gapItem(`${counted(count, "call")} left out`));
    else items.push(gapItem(text, () => along({ call })));
  };
  calls.forEach(({ index, frame, parent, depth, text }, at) => {
    gap(at === 0 ? 0 : calls[at - 1].index + 1, index);
    if (frame !== calls[at - 1]?.frame) {
      const render = () => [foldMark(), `Frame ${frame}`];
      const choose = isSearch ? undefined : () => along({ frame });
      items.push({ key: `f${frame}`, className: "title", holds: !isSearch, render, choose });
    }
    items.push({
      key: `c${index}`,
      className: troubled.has(index) ? "problem" : "",
      parent: isSearch ? undefined : listed.has(parent ?? -1) ? `c${parent}` : `f${frame}`,
      holds: !isSearch && parents.has(index),
      choose: () => along({ call: index }),
      render: () => [margin(index), "  ".repeat(isSearch ? 0 : depth), foldMark(), oneLine(text)],
    });
  });
  gap((calls.at(-1)?.index ?? -1) + 1, data.callCount);
  return items;
}

/** @type {(batch: Batch<TraceObject>) => Item[]} */
const objectItems = ({ items }) =>
  items.map(({ id, type, name }) => ({
    key: `o${id}`,
    choose: () => beside({ object: id }),
    render: () => [span("margin", `${type.padEnd(20)} `), name],
  }));

/** @param {Source} source */
async function sourceName(source) {
  return (await getObject(source.objects[0] ?? 0))?.name ?? `call ${source.calls[0]}`;
}

/** @type {(items: Item[], words: string[], none: string) => Listed} */
function plainList(items, words, none) {
  if (words.length > 0) return { items, found: `${items.length} found` };
  return { items: items.length > 0 ? items : [gapItem(none)] };
}

/** @type {ListKind} */
const CALLS = {
  title: "Calls",
  count: () => data.file?.calls.length ?? data.callCount,
  followsFrames: true,
  batch: () => [address.has("search") || around(chosenCall()), data.overview.problems],
  async load(words, signal) {
    const wanted = words.length > 0 ? { ...searched(), words } : around(chosenCall());
    const batch = await findCalls(wanted, signal);
    const items = callItems(batch.items, words.length > 0);
    return words.length > 0 ? results(batch, items) : { items };
  },
  chosen: () => (address.has("call") ? `c${numberIn("call")}` : `f${chosenFrame()}`),
};

/** @type {ListKind} */
const OBJECTS = {
  title: "Objects",
  count: () => data.objectCount,
  batch: () => address.has("search") || around(numberIn("object") ?? 0),
  async load(words) {
    const wanted = words.length > 0 ? { ...searched(), words } : around(numberIn("object") ?? 0);
    const batch = await findObjects(wanted);
    const [items, { next }] = [objectItems(batch), batch];
    if (words.length > 0) return results(batch, items);
    if (wanted.from > 0) items.unshift(gapItem("Earlier objects", items[0]?.choose));
    if (next !== null) items.push(gapItem("Later objects", () => beside({ object: next })));
    return { items };
  },
  chosen: () => `o${numberIn("object")}`,
};

/** @type {ListKind} */
const SOURCES = {
  title: "Shaders",
  count: () => data.sources.length,
  batch: () => null,
  async load(words) {
    /** @type {Item[]} */
    const items = [];
    for (const [at, source] of data.sources.entries()) {
      const name = await sourceName(source);
      const lines = counted(source.text.trimEnd().split("\n").length, "line");
      const gist = extras.gist(source);
      const render = () => [name, span("margin", `  ${lines}`), gist && box("gist", gist)];
      const height = gist ? 2 * ROW_HEIGHT - 4 : undefined;
      if (!hasWords(`${name} ${source.text.replaceAll("::", ".")}`, words)) continue;
      items.push({ key: `s${at}`, choose: () => beside({ source: at }), render, height });
    }
    return plainList(items, words, "No shader has a source.");
  },
  chosen: () => `s${numberIn("source")}`,
};

/** @type {ListKind} */
const PROBLEMS = {
  title: "Errors",
  count: () => data.overview.problems.length,
  batch: () => data.overview.problems,
  async load(words) {
    const items = data.overview.problems.flatMap(({ call, kind, message }, at) => {
      if (!hasWords(`${kind} ${message.replaceAll("::", ".")}`, words)) return [];
      const render = () => [margin(call), message.replace(/\s+/g, " ")];
      return { key: `p${at}`, choose: () => along({ problem: at, call }), render };
    });
    return plainList(items, words, "No errors.");
  },
  chosen: () => `p${numberIn("problem")}`,
};

/** In the order of their tabs. */
let LISTS = new Map([
  ["calls", CALLS],
  ["objects", OBJECTS],
  ["sources", SOURCES],
  ["problems", PROBLEMS],
]);

/** Puts a list before the others. */
function addList(/** @type {string} */ name, /** @type {ListKind} */ kind) {
  LISTS = new Map([[name, kind], ...LISTS]);
}

/** @returns {string} */
function chosenList() {
  const name = address.get("list") ?? "";
  if (LISTS.has(name)) return name;
  return PLACES.find((place) => address.has(place.part))?.list() ?? "calls";
}

/** Rust's `Buffer::destroy` is `Buffer.destroy` in a trace. */
function searchWords() {
  const text = (address.get("search") ?? "").toLowerCase().replaceAll("::", ".");
  return text.split(/\s+/).filter(Boolean);
}
