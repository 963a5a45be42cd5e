// The list of a frame's passes, draws and copies, in the order in which they ran.

const [PASS_HEIGHT, COMPUTE_HEIGHT] = [50, 34];

/** This many uploads and copies in a row are folded into one line. */
const LEAST_TRANSFERS = 4;

/** @typedef {Item & {entry?: Entry}} EntryItem */

const isTransfer = (/** @type {Entry | undefined} */ entry) =>
  ["upload", "copy", "clear"].includes(entry?.kind ?? "");

const inset = (/** @type {number} */ depth) => "\u2003".repeat(Math.min(depth, 12));

/** @type {(ms: number, longest: number) => HTMLElement} */
function timeBar(ms, longest) {
  const bar = box("bar");
  bar.style.width = `${(100 * ms) / (longest || 1)}%`;
  return bar;
}

/** @type {(entry: Entry, depth: number, signal: AbortSignal) => Child} */
function passRow(entry, depth, signal) {
  const time = box("time");
  timesOf(entry.at.frame, signal).then(
    (times) => {
      const [ms, longest] = [times.get(entry.at.step), Math.max(...times.values())];
      fill(time, ms !== undefined && [milliseconds(ms), timeBar(ms, longest)]);
    },
    // The frame's details say why there are no times.
    () => {},
  );
  const hasRun = entry.refused_at === undefined;
  const picture =
    hasRun && hasTargets(entry)
      ? smallPicture(pictureQuery(entry.at), signal)
      : box("frame none", hasRun ? "compute" : "not run");
  const about = hasRun ? entry.text : "wgpu refused to run it";
  // A long name takes a second line, which may start after any underscore.
  const name = titleOf(entry)
    .split(/(?<=_)/)
    .map((word) => [word, element("wbr", {})]);
  const words = box("words", element("b", {}, name), element("small", {}, about));
  words.title = `${titleOf(entry)} ${about}`;
  return [inset(depth), foldMark(), picture, words, time];
}

/** @type {(entry: Entry, depth: number) => EntryItem} */
function entryItem(entry, depth) {
  const isTroubled = entry.refused_at !== undefined || problemsAt(entry.index).length > 0;
  const isPass = entry.kind === "pass";
  const title = () => span(typeof entry.label === "string" ? "string" : "command", titleOf(entry));
  return {
    entry,
    key: eventKey(entry.at),
    className: `${isPass ? "pass" : "step"} ${isTroubled ? "problem" : ""}`,
    height: isPass ? (hasTargets(entry) || isTroubled ? PASS_HEIGHT : COMPUTE_HEIGHT) : undefined,
    choose: () => toEvent(entry.at),
    render: (signal) =>
      isPass
        ? passRow(entry, depth, signal)
        : [inset(depth), foldMark(), span("margin", `${entry.index} `), title(), " ", entry.text],
  };
}

/** @type {(entries: Entry[]) => EntryItem[]} */
function nestedItems(entries) {
  /** @type {EntryItem[]} */
  const items = [];
  /** @type {{item: EntryItem, depth: number}[]} */
  const open = [];
  /** @type {(item: EntryItem, depth: number) => void} */
  const add = (item, depth) => {
    while ((open.at(-1)?.depth ?? -1) >= depth) open.pop();
    const holder = open.at(-1)?.item;
    if (holder) [holder.holds, item.parent] = [true, holder.key];
    open.push({ item, depth });
    items.push(item);
  };
  let runEnd = 0;
  entries.forEach((entry, at) => {
    let end = at;
    while (at >= runEnd && isTransfer(entries[end]) && entries[end].depth === entry.depth) end++;
    if (end - at >= LEAST_TRANSFERS) {
      runEnd = end;
      const run = entries.slice(at, end);
      const isTroubled = run.some((it) => problemsAt(it.index).length > 0);
      const text = span("margin", `${run.length} uploads and copies`);
      const [key, render] = [
        `r${eventKey(entry.at)}`,
        () => [inset(entry.depth), foldMark(), text],
      ];
      const choose = () => toEvent(entry.at, { run: 1 });
      add({ key, render, choose, startsFolded: !isTroubled }, entry.depth);
    }
    const depth = entry.depth + (at < runEnd ? 1 : 0);
    add(entryItem(entry, depth), depth);
  });
  return items;
}

addList("passes", {
  title: "Passes",
  followsFrames: true,
  batch: () => [chosenFrame(), data.kept, data.overview.problems],
  async load(words, signal) {
    const entries = await outlineOf(chosenFrame(), signal);
    if (words.length === 0) return plainList(nestedItems(entries), words, "Nothing ran.");
    const text = (/** @type {Entry} */ it) =>
      [it.index, it.command, it.label, it.pass, it.text].join(" ");
    const found = entries.filter((entry) => hasWords(text(entry), words));
    return plainList(
      found.map((entry) => entryItem(entry, 0)),
      words,
      "",
    );
  },
  chosen(/** @type {EntryItem[]} */ items) {
    const event = address.get("event");
    if (event && address.has("run")) return `r${event}`;
    if (event)
      return items.some(({ key }) => key === event) ? event : event.split(".", 2).join(".");
    return items.find((item) => item.entry?.index === numberIn("call"))?.key;
  },
});
