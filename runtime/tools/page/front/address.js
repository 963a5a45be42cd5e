// The address says all that the page shows, as in `#call=12&search=draw`.

/** @typedef {Record<string, string | number | null | undefined>} Changes Null removes a part. */

/** The parts that choose what the list shows. They leave the details alone. */
const LIST_PARTS = ["list", "search", "skip", "folded"];

/** The parts that details follow by themselves, at the event `address`. */
const SOFT_PARTS = new Set(LIST_PARTS);

// biome-ignore lint/style/useConst: `show` assigns it, in another file.
let address = new URLSearchParams();

/** @type {WeakMap<Element, () => Changes>} What each link does to the address. */
const changesOf = new WeakMap();

/** A whole number, or null if the part is missing or anything else. */
function numberIn(/** @type {string} */ name) {
  const text = address.get(name) ?? "";
  return /^\d{1,15}$/.test(text) ? Number(text) : null;
}

function changed(/** @type {Changes} */ changes) {
  const next = new URLSearchParams(address);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null || value === undefined || value === "") next.delete(name);
    else next.set(name, String(value));
  }
  return `#${next.toString().replaceAll("%2C", ",")}`;
}

/** Changes that remove every part but those that are `kept`, and then make `changes`. */
function only(/** @type {string[]} */ kept, /** @type {Changes} */ changes) {
  const others = [...address.keys()].filter((name) => !kept.includes(name));
  return { ...Object.fromEntries(others.map((name) => [name, null])), ...changes };
}

/** The parts that say where in the trace the user is. Looking at an object keeps them. */
const POSITION_PARTS = ["frame", "call"];

/** Changes that show something beside the list, which stays as it is. */
const beside = (/** @type {Changes} */ changes) =>
  only([...LIST_PARTS, ...POSITION_PARTS], { list: chosenList(), ...changes });

/** Changes that move to another position in the list. */
const along = (/** @type {Changes} */ changes) =>
  only(LIST_PARTS, { list: chosenList(), ...changes });

/** Makes a step that Back undoes. */
function go(/** @type {Changes} */ changes) {
  if (changed(changes) !== changed({})) history.pushState(null, "", changed(changes));
  show();
}

/** Changes the current step, for what the user does many times in a row. */
function adjust(/** @type {Changes} */ changes) {
  history.replaceState(null, "", changed(changes));
  show();
}

/** @type {(changes: () => Changes, ...children: Child[]) => HTMLAnchorElement} */
function link(changes, ...children) {
  const made = element("a", { href: changed(changes()) }, children);
  changesOf.set(made, changes);
  return made;
}

/** Links keep parts of the address, so they must follow it. */
function refreshLinks() {
  for (const made of document.links) {
    const changes = changesOf.get(made);
    if (changes) made.href = changed(changes());
  }
}

/** @type {(index: number, text?: Child) => HTMLAnchorElement} */
const callLink = (index, text = `call ${index}`) => link(() => only([], { call: index }), text);

/** @type {(id: number, text: Child) => HTMLAnchorElement} */
const objectLink = (id, text) => link(() => beside({ object: id }), text);

/** Changes that go to a frame, in the same list if that follows frames. */
const toFrame = (/** @type {number} */ frame) =>
  only([], { frame, list: LISTS.get(chosenList())?.followsFrames ? chosenList() : null });

const frameLink = (/** @type {number} */ frame) => link(() => toFrame(frame), `frame ${frame}`);

/** @type {(() => number | null)[]} The ways in which the address can imply a frame. */
const FRAME_FINDERS = [
  () => numberIn("frame"),
  () => {
    const call = numberIn("call") ?? data.overview.problems[numberIn("problem") ?? -1]?.call;
    return call === undefined ? null : frameOfCall(call);
  },
];

function chosenFrame() {
  const found = FRAME_FINDERS.map((find) => find());
  return found.find((it) => it !== null && framesByNumber.has(it)) ?? data.frames[0]?.number ?? 0;
}
