// The debugger's answers, and the moments of a frame that the address names as `event=90.12.3`.

/**
 * @typedef {{frame: number, step: number, item: number | null}} At
 * @typedef {{id: number, type: string, label: string | null}} Name
 *
 * @typedef {object} Heading
 * @property {At} at
 * @property {number} index
 * @property {string} command
 * @property {string | null} pass Its label.
 *
 * @typedef {object} Described
 * @property {string} kind
 * @property {number} depth
 * @property {string} text
 * @property {string | null} [label]
 * @property {Name[]} [targets]
 * @property {number} [items] How many moments a pass has, counting its start.
 * @property {Name} [pipeline]
 * @property {number} [refused_at] The call that was to finish or submit it, if wgpu refused.
 *
 * @typedef {Heading & Described} Entry
 * @typedef {{texture: Name, mip: number, layer: number}} Slice One image of a texture.
 * @typedef {Slice & {format: string, size: number[], mips: number, samples: number}} Image
 *
 * @typedef {object} Measured
 * @property {number} width
 * @property {number} height
 * @property {number} step Only every so many texels were read.
 * @property {[number, number] | null} range
 * @property {number} not_finite
 *
 * @typedef {Image & Measured} Picture
 *
 * @typedef {object} Binding
 * @property {number} group
 * @property {number} binding
 * @property {string | null} name
 * @property {boolean} is_used
 * @property {Name} bind_group
 * @property {any} value
 * @property {unknown} [after]
 * @property {Name | Name[]} [buffer]
 * @property {number | number[]} [offset]
 * @property {boolean} [is_cut]
 *
 * @typedef {{stage: string, module: Name, entry_point: string, constants: object}} Stage
 *
 * @typedef {object} Bound
 * @property {{object: Name, stages: Stage[], topology?: string}} pipeline
 * @property {(Image & {slot: number | string, resolve?: Image | null})[]} [attachments]
 * @property {Binding[]} bindings
 * @property {{name: string, value: unknown}} [immediates]
 * @property {{width: number, height: number}} [viewport]
 * @property {number[]} [unset_groups]
 * @property {string} [warning]
 *
 * @typedef {Heading & Bound & Record<string, unknown>} State
 */

const eventKey = (/** @type {At} */ { frame, step, item }) =>
  [frame, step, item].filter((part) => part !== null).join(".");

/** @returns {At | null} */
function chosenEvent() {
  const parts = /^(\d{1,15})\.(\d{1,9})(?:\.(\d{1,9}))?$/.exec(address.get("event") ?? "");
  if (!parts) return null;
  const [frame, step, item] = parts.slice(1).map(Number);
  return { frame, step, item: Number.isNaN(item) ? null : item };
}

/** How the user likes to look at a draw, which stays from one to the next. */
const HABITS = ["view", "channels", "zoom", "plain", "unmarked"];

/** @type {(at: At, more?: Changes) => Changes} */
function toEvent(at, more) {
  const isSameList = chosenList() === "passes" && chosenFrame() === at.frame;
  return only([...HABITS, ...(isSameList ? LIST_PARTS : [])], { event: eventKey(at), ...more });
}

/** @type {(at: At, slice: Slice) => Changes} */
const toImage = (at, { texture, mip, layer }) =>
  toEvent(at, { view: null, texture: texture.id, mip: mip || null, layer: layer || null });

/** @type {(frame: number, signal: AbortSignal) => Promise<Entry[]>} */
const outlineOf = async (frame, signal) => (await ask({ ask: "outline", frame }, signal)).json;

/** @type {(at: At, signal: AbortSignal) => Promise<State>} */
const stateOf = async (at, signal) =>
  (await ask({ ask: "inspect", at, limit: numberIn("limit") || 16 }, signal)).json;

/** @type {(frame: number, signal: AbortSignal) => Promise<Map<number, number>>} By step. */
async function timesOf(frame, signal) {
  /** @type {{at: At, gpu_ns: number}[]} */
  const times = (await ask({ ask: "times", frame }, signal, false)).json;
  return new Map(times.map(({ at, gpu_ns }) => [at.step, gpu_ns / 1e6]));
}

/** @type {(at: At, slice?: Slice) => Query} With no slice, it asks for the first target. */
function pictureQuery(at, slice) {
  const image = slice && { mip: slice.mip, layer: slice.layer };
  return { ask: "picture", at, object: slice?.texture.id, image };
}

/** The longer side that a picture of this shape is first asked at: all that the details hold. */
function viewFit(/** @type {number[]} */ [width, height] = [2, 1]) {
  const { clientWidth, clientHeight } = byId("details");
  const scale = Math.min(clientWidth / width, clientHeight / height);
  return Math.max(256, Math.floor(Math.max(width, height) * scale));
}

const hasTargets = (/** @type {Entry} */ entry) => !!entry.targets?.length;

const nameOf = (/** @type {Name} */ { id, type, label }) => `${label ?? type}#${id}`;

const nameLink = (/** @type {Name} */ name) => objectLink(name.id, nameOf(name));

/** @type {(heading: Heading) => string} A pass ends by being dropped. */
const methodOf = ({ command }) =>
  command.slice(command.indexOf(".") + 1).replace(/^drop$/, "end of pass");

/** @type {(entry: Entry) => string} */
const titleOf = (entry) => entry.label ?? methodOf(entry);

/** @type {(heading: Heading, more?: Changes) => HTMLElement} */
const eventLink = (heading, more) =>
  link(() => toEvent(heading.at, more), `${heading.index} ${methodOf(heading)}`);

/** A value of an answer, in which a number that is not finite stands out. */
function numberText(/** @type {unknown} */ value) {
  const isOdd = value === "NaN" || value === "inf" || value === "-inf";
  return span(isOdd ? "odd" : typeof value === "number" ? "number" : "", String(value));
}

/** @type {(values: unknown[]) => Child} */
const numberList = (values) => values.map((value, at) => [at > 0 && ", ", numberText(value)]);
