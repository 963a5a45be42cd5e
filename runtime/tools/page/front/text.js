// Turns text into elements. Whatever comes from the trace only ever becomes a text node.

/** @typedef {Node | string | null | undefined | false} Leaf */
/** @typedef {Leaf | Children} Child */
/** @typedef {{length: number, [at: number]: Child, flat: unknown}} Children An array. */

/** A bracket that holds more than this many characters gets a line for each item. */
const NARROW = 44;

const TOKENS = /(?:"(?:[^"\\]|\\.)*"|[\p{Alphabetic}\p{N}_.]+)(?:#\d+)?|<[^>]*>|, |./gsu;

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  return child ? [/** @type {Node | string} */ (child)] : [];
}

/**
 * @param {Element} parent
 * @param {...Child} children
 */
function fill(parent, ...children) {
  parent.replaceChildren();
  for (const node of nodesOf(children)) parent.append(node);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  fill(made, children);
  return Object.assign(made, properties);
}

/** @type {(className: string, ...children: Child[]) => HTMLElement} */
const span = (className, ...children) => element("span", { className }, children);

/** @type {(className: string, ...children: Child[]) => HTMLElement} */
const box = (className, ...children) => element("div", { className }, children);

/** @type {(...children: Child[]) => HTMLElement} */
const remark = (...children) => element("p", {}, children);

/** @type {(title: Child, ...about: Child[]) => HTMLElement} */
const heading = (title, ...about) => box("heading", element("h2", {}, title), remark(about));

/** @type {(title: Child, ...children: Child[]) => Child} */
const section = (title, ...children) =>
  nodesOf(children).length > 0 && [element("h3", {}, title), children];

/** @type {(count: number, noun: string, plural?: string) => string} */
const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

const milliseconds = (/** @type {number} */ ms) =>
  `${ms.toFixed(ms < 1 ? 3 : ms < 10 ? 2 : ms < 100 ? 1 : 0)} ms`;

/** @type {(titles: string[], rows: HTMLElement[]) => HTMLElement} */
const table = (titles, rows) =>
  element(
    "table",
    {},
    element(
      "thead",
      {},
      element(
        "tr",
        {},
        titles.map((title) => element("th", {}, title)),
      ),
    ),
    element("tbody", {}, rows),
  );

/** A row of a table. If it has a link, a click anywhere on it follows the first. */
function tableRow(/** @type {Child[]} */ ...cells) {
  const row = element(
    "tr",
    {},
    cells.map((cell) => element("td", {}, cell)),
  );
  const first = row.querySelector("a");
  row.classList.toggle("leads", first !== null);
  row.onclick = ({ target }) => {
    if (target instanceof Element && !target.closest("a")) first?.click();
  };
  return row;
}

/** @type {(tokens: string[], at: number, hasLinks: boolean) => Node | string} */
function highlight(tokens, at, hasLinks) {
  const token = tokens[at];
  const id = /#(\d+)$/.exec(token)?.[1];
  if (id) return hasLinks ? objectLink(Number(id), token) : token;
  if (token[0] === '"') return span("string", token);
  if (/^[\d<]/.test(token)) return span("number", token);
  return tokens.indexOf("(") === at + 1 ? span("command", token) : token;
}

/** A call on one line, as far as any window shows it. */
function oneLine(/** @type {string} */ text, hasLinks = true) {
  const tokens = text.slice(0, 400).match(TOKENS) ?? [];
  return tokens.map((_, at) => highlight(tokens, at, hasLinks));
}

/** A call with its long brackets broken into lines. */
function manyLines(/** @type {string} */ text) {
  const tokens = text.match(TOKENS) ?? [];
  /** @type {Map<number, number>} Each broken bracket's partner. */
  const broken = new Map();
  /** @type {{at: number, column: number}[]} */
  const opened = [];
  let column = 0;
  tokens.forEach((token, at) => {
    column += token.length;
    if ("([{".includes(token)) opened.push({ at, column });
    const start = ")]}".includes(token) && opened.pop();
    if (!start) return;
    // A bracket around nothing but another one shares that one's lines.
    const hugs = broken.get(start.at + 1) === at - 1;
    if (!hugs && column - start.column > NARROW) broken.set(start.at, at);
  });

  /** @type {Child[]} */
  const nodes = [];
  /** @type {boolean[]} */
  const levels = [];
  const breakLine = () => `\n${"  ".repeat(levels.filter(Boolean).length)}`;
  tokens.forEach((token, at) => {
    if (")]}".includes(token) && levels.pop()) nodes.push(breakLine());
    nodes.push(token === ", " && levels.at(-1) ? `,${breakLine()}` : highlight(tokens, at, true));
    if ("([{".includes(token)) levels.push(broken.has(at));
    if (broken.has(at)) nodes.push(breakLine());
  });
  return element("pre", {}, nodes);
}

function numbered(/** @type {string} */ text) {
  const numbers = text
    .trimEnd()
    .split("\n")
    .map((_, at) => at + 1);
  return element(
    "pre",
    { className: "source" },
    span("margin", numbers.join("\n")),
    span("", text),
  );
}

const margin = (/** @type {number} */ index) =>
  span("margin", `${String(index).padStart(String(data.callCount).length)} `);

/** @type {(title: string, ...message: Child[]) => HTMLElement} */
const problemBox = (title, ...message) =>
  element("pre", { className: "problem" }, element("b", {}, title), message);
