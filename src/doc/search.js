// Searches NAMES, whose entries are [name, kind, address, summary]. The query lives in `?q=`.
"use strict";

const MAX_RESULTS = 200;
const [input, results, content] = ["search", "results", "content"].map(id => document.getElementById(id));

// Lower is better, and -1 is no match.
function rank([name, , , summary], words) {
  const whole = name.toLowerCase(), last = whole.slice(whole.lastIndexOf(".") + 1), query = words.join("");
  const plain = text => text.replaceAll("_", "");
  return [
    whole === query,
    last === query,
    last.startsWith(query),
    words.every(word => plain(whole).includes(plain(word))),
    words.every(word => `${whole} ${summary.toLowerCase()}`.includes(word)),
  ].indexOf(true);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function search() {
  const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
  content.hidden = words.length > 0;
  results.hidden = !content.hidden;
  if (results.hidden) return;
  const found = NAMES.map(entry => [rank(entry, words), entry]).filter(([rank]) => rank >= 0);
  found.sort(([a, one], [b, other]) => a - b || one[0].length - other[0].length);
  const rows = found.slice(0, MAX_RESULTS).map(([, [name, kind, href, summary]]) =>
    element("div", {}, element("dt", {}, element("a", { href }, name)), element("dd", {}, element("small", {}, kind), summary)));
  const count = rows.length < found.length ? `The first ${rows.length} of ${found.length}` : found.length;
  const title = `${count} result${found.length === 1 ? "" : "s"}`;
  results.replaceChildren(element("h1", {}, title), element("p", {}), element("dl", { className: "listing" }, ...rows));
}

function setQuery(query) {
  input.value = query;
  search();
  history.replaceState(null, "", query ? `?q=${encodeURIComponent(query)}` : location.pathname);
}

input.addEventListener("input", () => setQuery(input.value));

document.addEventListener("keydown", event => {
  const stops = [input, ...(results.hidden ? [] : results.querySelectorAll("a"))];
  const at = stops.indexOf(document.activeElement);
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
