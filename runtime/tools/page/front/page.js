// Shows what the address says, and takes the keys.

/** The old list or details stay for this many milliseconds, so that quick steps do not flash. */
const PATIENCE = 200;

const list = new List(byId("list"));
const searchInput = /** @type {HTMLInputElement} */ (byId("search"));

/** A part of the page that is made again whenever what it depends on changes. */
class Pane {
  key = "";
  shown = new AbortController();

  /** @param {HTMLElement} place */
  constructor(place) {
    this.place = place;
  }

  /**
   * @template T
   * @param {unknown} inputs
   * @param {(signal: AbortSignal) => Promise<T>} load
   * @param {(loaded: T | null) => void} put Gets null if loading takes long.
   */
  async update(inputs, load, put) {
    if (JSON.stringify(inputs) === this.key) return;
    this.key = JSON.stringify(inputs);
    this.shown.abort();
    this.shown = new AbortController();
    const { signal } = this.shown;
    this.place.ariaBusy = "true";
    const timer = setTimeout(() => signal.aborted || put(null), PATIENCE);
    const loaded = await load(signal);
    clearTimeout(timer);
    if (signal.aborted) return;
    this.place.ariaBusy = null;
    put(loaded);
  }
}

const listPane = new Pane(byId("list"));
const detailsPane = new Pane(byId("details"));

/** Makes a change to the page, after which an element with the same id has the focus. */
function keepingFocus(/** @type {() => void} */ rebuild) {
  const id = document.activeElement?.id;
  rebuild();
  if (id && document.activeElement === document.body) document.getElementById(id)?.focus();
}

function showOverview() {
  const { title, facts, notices } = data.overview;
  document.title = title;
  fill(byId("title"), title);
  fill(
    byId("facts"),
    facts.map((fact) => element("li", { title: fact }, fact)),
  );
  fill(
    byId("notices"),
    notices.map((notice) => element("li", {}, notice)),
  );
  fill(byId("badges"), extras.badges());
}

function showTabs() {
  const tabs = [...LISTS].map(([name, { title, count }], at) => {
    const number =
      count && element("small", {}, count().toLocaleString("en", { notation: "compact" }));
    const tab = link(() => toList(name), title, number);
    tab.classList.toggle("chosen", name === chosenList());
    tab.classList.toggle("problem", name === "problems" && !!count?.());
    return Object.assign(tab, { id: `tab-${name}`, title: `Press ${at + 1}` });
  });
  keepingFocus(() => fill(byId("tabs"), tabs));
}

const toList = (/** @type {string} */ name) => ({ list: name, search: null, skip: null });

function showList() {
  const [name, words] = [chosenList(), searchWords()];
  const kind = LISTS.get(name) ?? CALLS;
  document.body.dataset.list = name;
  /** @type {(error: Error) => Listed} */
  const lack = (error) => {
    return { items: [{ className: "note", height: 200, render: () => explain(error) }] };
  };
  listPane.update(
    [name, words, address.get("skip"), kind.batch()],
    (signal) => kind.load(words, signal).catch(lack),
    (listed) => {
      fill(byId("found"), listed?.found);
      const items = listed?.items ?? [gapItem("Working…")];
      list.show(items, kind.chosen(items));
    },
  );
  if (!byId("list").ariaBusy) list.show(list.all, kind.chosen(list.all));
}

function showDetails() {
  const place = PLACES.find(({ part }) => address.has(part));
  if (!place) return;
  const parts = [...address].filter(([name]) => !SOFT_PARTS.has(name));
  const isTroubled = ["call", "problem", "frame"].includes(place.part);
  const where = data.file ? "this report" : "this trace";
  const absent = heading("Not found", `There is no such ${place.part} in ${where}.`);
  detailsPane.update(
    [parts.sort(), isTroubled && data.overview.problems],
    async (signal) => (await place.details(signal).catch(explain)) || absent,
    (child) => {
      keepingFocus(() => fill(byId("details"), child ?? remark("Working…")));
      byId("details").scrollTop = 0;
    },
  );
}

/** An address that chooses nothing shows the first error, or else the first frame. */
function show() {
  const before = address.toString();
  address = new URLSearchParams(location.hash.slice(1));
  const { start, end } = data.file?.frames ?? { start: 0, end: Infinity };
  const problem = data.overview.problems.find(
    ({ call }) => start <= frameOfCall(call) && frameOfCall(call) <= end,
  );
  if (!PLACES.some(({ part }) => address.has(part))) {
    if (address.has("search") && !address.has("list")) address.set("list", "calls");
    if (problem) address.set("call", String(problem.call));
    else address.set("frame", String(start));
  }
  if (address.toString() !== before) failed.clear();
  searchInput.value = address.get("search") ?? "";
  showTabs();
  showFrames();
  showList();
  showDetails();
  dispatchEvent(new Event("address"));
  refreshLinks();
}

/** @type {Record<string, () => void>} These work in the search box too. */
const LIST_KEYS = {
  ArrowDown: () => list.step(1),
  ArrowUp: () => list.step(-1),
  PageDown: () => list.step(20),
  PageUp: () => list.step(-20),
};

/** @type {Record<string, () => void>} */
const KEYS = {
  ...LIST_KEYS,
  ArrowLeft: () => list.setFolded(true),
  ArrowRight: () => list.setFolded(false),
  Home: () => list.step(-Infinity),
  End: () => list.step(Infinity),
  "[": () => goToFrame(framePosition() - 1),
  "]": () => goToFrame(framePosition() + 1),
  "/": () => searchInput.select(),
  g: () => frameInput.select(),
};

/** @param {KeyboardEvent} event */
function actionOf({ key, target, ctrlKey, metaKey, altKey, defaultPrevented }) {
  if (ctrlKey || metaKey || altKey || defaultPrevented || !(target instanceof Element)) return;
  if (key === "Escape" || (key === "Enter" && target === frameInput)) {
    return () => byId("list").focus();
  }
  if (target === searchInput) return key === "Enter" ? LIST_KEYS.ArrowDown : LIST_KEYS[key];
  if (target.matches("input:not([type=checkbox]), textarea, select")) return;
  if (key === "Enter" && target === byId("list")) return () => byId("details").focus();
  // With the focus on the details, those keys scroll them.
  if (target === byId("details") && key.length > 1) return;
  const name = /^\d$/.test(key) && [...LISTS.keys()][Number(key) - 1];
  return name ? () => go(toList(name)) : KEYS[key];
}

addEventListener("keydown", (event) => {
  const action = actionOf(event);
  if (action) event.preventDefault();
  action?.();
});

searchInput.oninput = () => {
  const step = address.has("search") ? adjust : go;
  step({ list: chosenList(), search: searchInput.value, skip: null });
};
addEventListener("popstate", show);
addEventListener("DOMContentLoaded", () => {
  showOverview();
  show();
  watchStatus();
});
