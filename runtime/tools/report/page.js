
// The lists and details. The address says what is chosen, as in `#call=12` or `#search=draw`.

/** How many of an object's calls its details list. */
const MAX_USES = 300;

const byId = (id) => document.getElementById(id);
const list = new List(byId("list"));
const calls = new Map(data.calls.map((call) => [call.index, call]));
const problemsAt = Map.groupBy(data.problems, (problem) => problem.call);
const troubledFrames = new Set(data.problems.map((problem) => calls.get(problem.call)?.frame));
const parents = new Set(data.calls.map((call) => call.parent));
const indexWidth = String(data.callCount).length;
/** The places of the frames and groups that are folded up. */
const folded = new Set();
let tab = "calls";
let place = "";

for (const call of data.calls) call.depth = Math.min((calls.get(call.parent)?.depth ?? -1) + 1, 16);

/** The places of the groups and the frame that hold a call. */
function holders(call) {
  const places = [`frame=${call.frame}`];
  for (let at = call; at?.depth > 0 && places.length <= 16; at = calls.get(at.parent)) {
    places.push(`call=${at.parent}`);
  }
  return places;
}

function foldButton(holder) {
  const isFolded = folded.has(holder);
  const onclick = () => {
    if (!folded.delete(holder)) folded.add(holder);
    list.items = LISTS[tab].items(searcher());
    list.show(list.items, list.items.some((item) => item.place === holder) ? holder : place);
  };
  const ariaLabel = isFolded ? "Unfold" : "Fold";
  return element("span", { className: "fold", role: "button", ariaLabel, onclick }, isFolded ? "▸" : "▾");
}

const margin = (index) => span("margin", `${String(index).padStart(indexWidth)} `);

function callItems(matches) {
  const items = [];
  let [next, frame] = [0, null];
  const gapUntil = (index, count = index - next) => {
    if (count > 0 && !matches) items.push({ className: "gap", render: () => `${counted(count, "call")} left out` });
  };
  for (const call of data.calls) {
    gapUntil(call.index);
    next = call.index + 1;
    if (matches && !matches(`${call.index} ${call.text}`)) continue;
    if (call.frame !== frame) {
      const place = `frame=${(frame = call.frame)}`;
      const render = () => [matches ? span("fold", "") : foldButton(place), `Frame ${call.frame}`];
      items.push({ place, className: "heading", render });
    }
    if (!matches && folded.size > 0 && holders(call).some((holder) => folded.has(holder))) continue;
    const place = `call=${call.index}`;
    const render = () => {
      const fold = parents.has(call.index) && !matches ? foldButton(place) : span("fold", "");
      return [margin(call.index), "  ".repeat(call.depth), fold, ...oneLine(call.text)];
    };
    items.push({ place, className: problemsAt.has(call.index) ? "problem" : "", render });
  }
  gapUntil(data.callCount);
  return items;
}

const madeBy = (index) => calls.get(index).objects.map((id) => data.objects[id]).find((it) => it?.call === index);
const sourceName = (source) => madeBy(source.calls[0])?.name ?? `call ${source.calls[0]}`;

/** Makes the items of a plain list from each entry's number, searchable text and row. */
const plain = (kind, entries, text, render) => (matches) =>
  Object.entries(entries)
    .filter(([, entry]) => !matches || matches(text(entry)))
    .map(([number, entry]) => ({ place: `${kind}=${number}`, render: () => render(entry) }));

const LISTS = {
  calls: { title: "Calls", count: data.calls.length, items: callItems },
  objects: {
    title: "Objects",
    count: Object.keys(data.objects).length,
    items: plain("object", data.objects, (it) => `${it.type} ${it.name}`, (it) => [
      span("margin", `${it.type.padEnd(22)} `),
      it.name,
    ]),
  },
  sources: {
    title: "Shaders",
    count: data.sources.length,
    items: plain("source", data.sources, (it) => `${sourceName(it)} ${it.text}`, (it) => [
      sourceName(it),
      span("margin", `  ${counted(it.text.trimEnd().split("\n").length, "line")}`),
    ]),
  },
  problems: {
    title: "Errors",
    count: data.problems.length,
    items: plain("problem", data.problems, (it) => `${it.kind} ${it.message}`, (it) => [
      margin(it.call),
      it.message.replace(/\s+/g, " "),
    ]),
  },
};

const heading = (title, ...about) => [element("h2", {}, title), element("p", {}, ...about)];
const callLink = (index) => link(`call=${index}`, `call ${index}`);
const picture = (thumbnail) =>
  element("img", { src: `data:image/png;base64,${thumbnail.png}`, alt: `Frame ${thumbnail.frame}` });

function callBody(call) {
  const sources = data.sources.filter((source) => source.calls.includes(call.index));
  const problems = (problemsAt.get(call.index) ?? []).map((problem) =>
    element("pre", { className: "problem" }, element("b", {}, problem.kind), problem.message));
  return [...problems, manyLines(call.text), ...sources.map((source) => numbered(source.text))];
}

function makers(call) {
  const indices = new Set(call.objects.map((id) => data.objects[id]?.call ?? call.index));
  return [...indices].filter((index) => index !== call.index).map((index) => calls.get(index));
}

function callList(title, listed) {
  if (listed.length === 0) return [];
  const item = (call) => element("li", {}, link(`call=${call.index}`, margin(call.index)), oneLine(call.text));
  const more = listed.length > MAX_USES ? `: the first ${MAX_USES} of ${counted(listed.length, "call")}` : "";
  const items = element("ul", {}, listed.slice(0, MAX_USES).map(item));
  return [element("h3", {}, title + more), items];
}

/** For each kind of place, its list and its details. Those are missing if the page lacks it. */
const PLACES = {
  call: ["calls", (index, call = calls.get(index)) => call && [
    ...heading(`Call ${index}`, link(`frame=${call.frame}`, `Frame ${call.frame}`), call.thread ? `, thread ${call.thread}` : ""),
    ...data.thumbnails.filter((it) => it.call === index).map(picture),
    ...callBody(call),
    ...callList("Where its objects come from", makers(call)),
  ]],
  frame: ["calls", (frame) => {
    const listed = data.calls.filter((call) => call.frame === frame);
    const thumbnail = data.thumbnails.find((it) => it.frame === frame);
    const about = thumbnail ? `${thumbnail.size.join(" × ")} pixels, as replayed. ` : "";
    const troubled = listed.filter((call) => problemsAt.has(call.index));
    const groups = listed.filter((call) => parents.has(call.index));
    return [
      ...heading(`Frame ${frame}`, `${about}This page has ${listed.length.toLocaleString("en")} of its calls.`),
      ...(thumbnail ? [picture(thumbnail)] : []),
      ...callList("Errors", troubled),
      ...callList("Passes and groups", groups),
    ];
  }],
  object: ["objects", (id, object = data.objects[id]) => object && [
    ...heading(object.name, `${object.type}, made by `, callLink(object.call)),
    ...callBody(calls.get(object.call)),
    ...callList("Used on this page", data.calls.filter((it) => it.index !== object.call && it.objects.includes(id))),
  ]],
  source: ["sources", (at, source = data.sources[at]) => source && [
    ...heading(sourceName(source), "Passed to ", callLink(source.calls[0])),
    numbered(source.text),
  ]],
  problem: ["problems", (at, call = calls.get(data.problems[at]?.call)) => call && [
    ...heading(`Error ${at + 1} of ${data.problems.length}`, "At ", callLink(call.index), `, in frame ${call.frame}`),
    ...callBody(call),
  ]],
};

/** A test for text that holds every word in the search box, or null if that is empty. */
function searcher() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  return words.length === 0 ? null : (text, lower = text.toLowerCase()) => words.every((it) => lower.includes(it));
}

function showList() {
  const matches = searcher();
  const items = LISTS[tab].items(matches);
  byId("found").value = matches ? `${items.filter((it) => it.className !== "heading").length} found` : "";
  byId("tabs").replaceChildren(...Object.entries(LISTS).map(([name, { title, count }]) => {
    const button = link(`list=${name}`, title, element("small", {}, count.toLocaleString("en")));
    button.classList.toggle("chosen", name === tab);
    button.classList.toggle("problem", name === "problems" && count > 0);
    return button;
  }));
  document.querySelector("main").classList.toggle("reading", tab === "sources");
  list.show(items, place);
}

function go(address) {
  const [kind, value] = [...new URLSearchParams(address)][0] ?? [];
  const before = tab;
  if (kind === "search") byId("search").value = value;
  if (kind === "list" && Object.hasOwn(LISTS, value)) tab = value;
  if (Object.hasOwn(PLACES, kind)) {
    const [home, details] = PLACES[kind];
    const number = Number(value);
    const call = kind === "call" && calls.get(number);
    // An object that was reached from a call is shown beside the calls.
    [tab, place] = [kind === "object" && tab === "calls" ? tab : home, address];
    if (call) holders(call).forEach((holder) => folded.delete(holder));
    if (call && searcher()?.(`${number} ${call.text}`) === false) byId("search").value = "";
    byId("details").replaceChildren(...(details(number) || heading("Not on this page", "")));
    byId("details").scrollTop = 0;
    const frame = kind === "frame" ? number : call?.frame;
    const strip = [...byId("frames").children];
    strip.forEach((it, at) => it.classList.toggle("chosen", data.thumbnails[at].frame === frame));
    strip[data.thumbnails.findLastIndex((it) => it.frame <= frame)]?.scrollIntoView({ block: "nearest" });
  }
  if (tab !== before) [byId("search").value, list.scroller.scrollTop] = ["", 0];
  showList();
}

document.title = byId("title").textContent = data.title;
for (const name of ["facts", "notices"]) byId(name).append(...data[name].map((it) => element("li", {}, it)));
for (const thumbnail of data.thumbnails) {
  const [width, height] = thumbnail.size;
  const button = link(`frame=${thumbnail.frame}`, Object.assign(picture(thumbnail), { width, height }), `${thumbnail.frame}`);
  button.firstChild.style.aspectRatio = `${width} / ${height}`;
  button.classList.toggle("problem", troubledFrames.has(thumbnail.frame));
  byId("frames").append(button);
}

byId("search").addEventListener("input", () => {
  list.scroller.scrollTop = 0;
  showList();
});
addEventListener("keydown", (event) => {
  const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const next = by && list.step(by);
  if (next) location.replace(`#${next}`);
  else if (event.key === "/" && event.target !== byId("search")) byId("search").focus();
  else return;
  event.preventDefault();
});
addEventListener("hashchange", () => go(location.hash.slice(1)));

go(data.problems.length > 0 ? `call=${data.problems[0].call}` : `frame=${data.calls[0]?.frame ?? 0}`);
if (location.hash) go(location.hash.slice(1));
