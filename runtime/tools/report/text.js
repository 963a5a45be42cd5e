"use strict";
// Turns the text of calls into elements. Whatever comes from the trace only ever becomes a text node.

const data = JSON.parse(document.getElementById("data").textContent);

/** A bracket that holds more than this many characters gets a line for each item. */
const NARROW = 44;

const TOKENS = /(?:"(?:[^"\\]|\\.)*"|[\p{Alphabetic}\p{N}_.]+)(?:#\d+)?|<[^>]*>|, |[^]/gu;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  children.flat().forEach((child) => made.append(child));
  return made;
}

const span = (className, text) => element("span", { className }, text);
const link = (place, ...children) => element("a", { href: `#${place}` }, ...children);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function highlight(token, at, tokens) {
  const id = /#(\d+)$/.exec(token)?.[1];
  if (id in data.objects) return link(`object=${id}`, token);
  if (token[0] === '"') return span("string", token);
  if (/^[\d<]/.test(token)) return span("number", token);
  return tokens.indexOf("(") === at + 1 ? span("command", token) : token;
}

/** A call on one line, as far as any window shows it. */
function oneLine(text) {
  return text.slice(0, 400).match(TOKENS).map(highlight);
}

/** A call with its long brackets broken into lines. */
function manyLines(text) {
  const tokens = text.match(TOKENS);
  const isBroken = [];
  const opened = [];
  let column = 0;
  tokens.forEach((token, at) => {
    column += token.length;
    if ("([{".includes(token)) opened.push({ at, column });
    const start = ")]}".includes(token) && opened.pop();
    if (!start) return;
    // A bracket around nothing but another one shares that one's lines.
    const hugs = isBroken[start.at + 1] === at - 1;
    if (!hugs && column - start.column > NARROW) [isBroken[start.at], isBroken[at]] = [at, start.at];
  });

  const nodes = [];
  const levels = [];
  const breakLine = () => `\n${"  ".repeat(levels.filter(Boolean).length)}`;
  tokens.forEach((token, at) => {
    if (")]}".includes(token) && levels.pop()) nodes.push(breakLine());
    nodes.push(token === ", " && levels.at(-1) ? `,${breakLine()}` : highlight(token, at, tokens));
    if ("([{".includes(token) && levels.push(at in isBroken) && at in isBroken) nodes.push(breakLine());
  });
  return element("pre", {}, nodes);
}

function numbered(text) {
  const numbers = text.trimEnd().split("\n").map((_, at) => at + 1);
  return element("pre", { className: "source" }, span("margin", numbers.join("\n")), span("", text));
}
