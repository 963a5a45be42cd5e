// Searches NAMES, whose entries are [name, kind, address, summary]. The query lives in `?q=`.

const MAX_RESULTS = 200;
const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const [results, content] = [byId("results"), byId("content")];
const input = /** @type {HTMLInputElement} */ (byId("search"));

/**
 * Lower is better, and -1 is no match.
 * @param {string[]} entry
 * @param {string[]} words
 */
function rank([name, , , summary], words) {
  const whole = name.toLowerCase(),
    last = whole.slice(whole.lastIndexOf(".") + 1),
    query = words.join("");
  const plain = (/** @type {string} */ text) => text.replaceAll("_", "");
  return [
    whole === query,
    last === query,
    last.startsWith(query),
    words.every((word) => plain(whole).includes(plain(word))),
    words.every((word) => `${whole} ${summary.toLowerCase()}`.includes(word)),
  ].indexOf(true);
}

/** @type {(tag: string, properties: object, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function search() {
  // Rust's `Device::create_buffer` is `Device.create_buffer` here.
  const words = input.value.toLowerCase().replaceAll("::", ".").split(/\s+/).filter(Boolean);
  content.hidden = words.length > 0;
  results.hidden = !content.hidden;
  if (results.hidden) return;
  const found = NAMES.map((entry) => ({ rank: rank(entry, words), entry })).filter(
    (it) => it.rank >= 0,
  );
  found.sort((a, b) => a.rank - b.rank || a.entry[0].length - b.entry[0].length);
  const rows = found
    .slice(0, MAX_RESULTS)
    .map(({ entry: [name, kind, href, summary] }) =>
      element(
        "div",
        {},
        element("dt", {}, element("a", { href }, name)),
        element("dd", {}, element("small", {}, kind), summary),
      ),
    );
  const count =
    rows.length < found.length ? `The first ${rows.length} of ${found.length}` : found.length;
  const title = `${count} result${found.length === 1 ? "" : "s"}`;
  results.replaceChildren(
    element("h1", {}, title),
    element("p", {}),
    element("dl", { className: "listing" }, ...rows),
  );
}

/** @param {string} query */
function setQuery(query) {
  input.value = query;
  search();
  scrollTo(0, 0);
  history.replaceState(null, "", query ? `?q=${encodeURIComponent(query)}` : location.pathname);
}

input.addEventListener("input", () => setQuery(input.value));

document.addEventListener("keydown", (event) => {
  const stops = [input, ...(results.hidden ? [] : results.querySelectorAll("a"))];
  const at = stops.indexOf(/** @type {HTMLInputElement} */ (document.activeElement));
  if (event.key === "/" && at !== 0) input.select();
  else if (event.key === "Escape" && input.value) setQuery("");
  else if (event.key === "Enter" && at === 0) stops[1]?.click();
  else if (event.key === "ArrowDown" && at >= 0) stops[at + 1]?.focus();
  else if (event.key === "ArrowUp" && at > 0) stops[at - 1].focus();
  else return;
  event.preventDefault();
});

input.value = new URLSearchParams(location.search).get("q") ?? "";
search();
