// What the page knows from the start.

/**
 * @typedef {object} Call
 * @property {number} index
 * @property {number} frame
 * @property {string} text
 * @property {number} depth
 * @property {number} [parent] The call that began its pass or debug group.
 * @property {number} [thread]
 * @property {string} [stack]
 * @property {number[]} objects
 *
 * @typedef {{id: number, name: string, type: string, call: number}} TraceObject
 * @typedef {{text: string, calls: number[], objects: number[]}} Source
 * @typedef {{call: number, kind: string, message: string, cause: number | null}} Problem
 * @typedef {{number: number, calls: {start: number, end: number}, ms?: number}} Frame
 * @typedef {{frame: number, png: string}} Png
 * @typedef {Png & {call: number, size: [number, number]}} Thumbnail
 * @typedef {{title: string, facts: string[], notices: string[], problems: Problem[]}} Overview
 * @typedef {{ask: string, [name: string]: unknown}} Query
 * @typedef {{message: string, call: number | null}} Fault
 *
 * @typedef {object} Shape
 * @property {number} width
 * @property {number} height
 * @property {number} channels
 * @property {"Float" | "Uint" | "Sint"} number
 * @property {"Colour" | "Srgb" | "Level"} meaning
 *
 * @typedef {object} Patch The rectangle in which an image differs from an earlier one.
 * @property {number | null} base That one's number, or null for an image of zeros.
 * @property {{start: number, end: number}} rows
 * @property {{start: number, end: number}} columns Counted in bytes.
 * @property {string} bytes Compressed, and in base 64.
 *
 * @typedef {object} Held All that a report has, in place of a server.
 * @property {{start: number, end: number}} frames The first and last that were chosen.
 * @property {Call[]} calls
 * @property {TraceObject[]} objects
 * @property {{query: Query, json: any, shape?: Shape & {image: number}, failure?: Fault}[]} answers
 * @property {Patch[]} images
 *
 * @typedef {object} Status
 * @property {Overview} overview
 * @property {Thumbnail[]} thumbnails
 * @property {number | null} [surveyed] The call that the replay for thumbnails has reached.
 * @property {number | null} [reached] The call that the debugger's replay has reached.
 * @property {Record<string, Query>} [kept] The queries that have changed the debugger.
 *
 * @typedef {object} Contents
 * @property {string} tool
 * @property {number} callCount
 * @property {number} objectCount
 * @property {Frame[]} frames
 * @property {Source[]} sources
 * @property {Held} [file]
 */

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Status & Contents} */
const data = JSON.parse(byId("data").textContent);

const framesByNumber = new Map(data.frames.map((frame) => [frame.number, frame]));

/**
 * The position of the last item for which `isEarly` holds, or 0. Those items come first.
 * @template T
 * @param {ArrayLike<T>} items
 * @param {(item: T) => boolean} isEarly
 */
function lastEarly(items, isEarly) {
  let [low, high] = [0, items.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (isEarly(items[middle])) low = middle;
    else high = middle;
  }
  return low;
}

/** @param {number} call */
function frameOfCall(call) {
  return data.frames[lastEarly(data.frames, (it) => it.calls.start <= call)]?.number ?? 0;
}

const problemsAt = (/** @type {number} */ call) =>
  data.overview.problems.filter((problem) => problem.call === call);
