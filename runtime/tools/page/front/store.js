// Calls, objects and the debugger's answers, from the server or from what a report holds.

/**
 * @typedef {{from: number, count: number, words?: string[], object?: number}} Wanted
 * @typedef {Shape & {values: Float32Array | Uint32Array | Int32Array}} Texels
 * @typedef {{json: any, texels?: Texels}} Answer
 * @typedef {{query: Query, signal: AbortSignal, isUrgent: boolean, run: () => Promise<void>}} Turn
 */
/**
 * @template T
 * @typedef {{items: T[], next: number | null}} Batch
 */

/** How many bytes of the debugger's answers are remembered. */
const MAX_REMEMBERED = 256 << 20;

/** Something that the user is told in place of an answer. */
class Failure extends Error {
  /** @param {Fault} fault */
  constructor({ message, call }) {
    super(message);
    this.call = call;
  }
}

/** A report lacks the answer. */
class NeedsView extends Error {}

/** @type {(shape: Shape, buffer: ArrayBuffer, offset: number) => Texels} */
function texelsOf(shape, buffer, offset) {
  const Values = { Float: Float32Array, Uint: Uint32Array, Sint: Int32Array }[shape.number];
  return { ...shape, values: new Values(buffer, offset) };
}

/** @type {(body: object) => Promise<Answer>} */
async function request(body) {
  const response = await fetch("ask", { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Error(`The server has stopped. Run \`${data.tool} view\` again.`);
  });
  if (!response.ok) throw new Error(await response.text());
  const buffer = await response.arrayBuffer();
  const size = new DataView(buffer).getUint32(0, true);
  const head = new TextDecoder().decode(new Uint8Array(buffer, 4, size));
  const { json, shape, failure } = JSON.parse(head);
  if (failure) throw new Failure(failure);
  return { json, texels: shape ? texelsOf(shape, buffer, 4 + size) : undefined };
}

/** @type {(text: string, words?: string[]) => boolean} */
function hasWords(text, words = []) {
  const lower = words.length > 0 ? text.toLowerCase() : "";
  return words.every((word) => lower.includes(word));
}

/**
 * @template T
 * @param {T[]} all
 * @param {Wanted} wanted
 * @param {(item: T) => number} numberOf
 * @param {(item: T) => boolean} matches
 * @returns {Batch<T>}
 */
function batchOf(all, { from, count }, numberOf, matches) {
  const items = [];
  for (let at = lastEarly(all, (it) => numberOf(it) <= from); at < all.length; at++) {
    if (numberOf(all[at]) < from || !matches(all[at])) continue;
    if (items.length === count) return { items, next: numberOf(all[at]) };
    items.push(all[at]);
  }
  return { items, next: null };
}

/** @type {(wanted: Wanted, signal?: AbortSignal) => Promise<Batch<Call>>} */
async function findCalls(wanted, signal) {
  const { words, object, count } = wanted;
  if (data.file) {
    const matches = (/** @type {Call} */ it) =>
      (object === undefined || it.objects.includes(object)) &&
      hasWords(`${it.index} ${it.text}`, words);
    return batchOf(data.file.calls, wanted, (call) => call.index, matches);
  }
  /** @type {Batch<Call>} */
  let found = { items: [], next: wanted.from };
  try {
    while (found.next !== null && found.items.length < count) {
      signal?.throwIfAborted();
      if (found.next > wanted.from) setProgress("Searching", found.next / data.callCount);
      const rest = { ...wanted, from: found.next, count: count - found.items.length };
      const { json } = await request({ calls: rest });
      found = { items: found.items.concat(json.items), next: json.next };
    }
  } finally {
    setProgress("Searching", null);
  }
  return found;
}

/** @type {(wanted: Wanted) => Promise<Batch<TraceObject>>} */
async function findObjects(wanted) {
  if (!data.file) return (await request({ objects: wanted })).json;
  const matches = (/** @type {TraceObject} */ it) =>
    hasWords(`${it.type} ${it.name}`, wanted.words);
  return batchOf(data.file.objects, wanted, (object) => object.id, matches);
}

const getCall = async (/** @type {number} */ index) =>
  (await findCalls({ from: index, count: 1 })).items.find((call) => call.index === index);

const getObject = async (/** @type {number} */ id) =>
  (await findObjects({ from: id, count: 1 })).items.find((object) => object.id === id);

/** The same text for equal queries. A report has one answer whatever the size that is asked for. */
function keyOf(/** @type {Query} */ query) {
  return JSON.stringify(query, (name, value) => {
    if (value === null || (data.file && (name === "limit" || name === "fit"))) return undefined;
    if (typeof value !== "object" || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b)));
  });
}

const heldAnswers = new Map(data.file?.answers.toReversed().map((it) => [keyOf(it.query), it]));

/** @type {(query: Query, file: Held) => Promise<Answer>} */
async function heldAnswer(query, file) {
  const { json, shape, failure } = heldAnswers.get(keyOf(query)) ?? {};
  if (failure) throw new Failure(failure);
  if (json === undefined) throw new NeedsView();
  if (!shape) return { json };
  const chain = [file.images[shape.image]];
  while (chain[0].base !== null) chain.unshift(file.images[chain[0].base]);
  const patches = await Promise.all(chain.map((patch) => inflate(patch.bytes)));
  const pitch = shape.width * shape.channels * 4;
  const image = new Uint8Array(pitch * shape.height);
  chain.forEach(({ rows, columns }, at) => {
    const width = columns.end - columns.start;
    for (let y = rows.start, from = 0; y < rows.end; y++, from += width) {
      image.set(patches[at].subarray(from, from + width), y * pitch + columns.start);
    }
  });
  return { json, texels: texelsOf(shape, image.buffer, 0) };
}

async function inflate(/** @type {string} */ base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @type {Map<string, Answer>} The most recently used is last. */
const remembered = new Map();

/** @type {Turn[]} The debugger answers one query at a time. */
let waiting = [];

/** @type {string | null} The id of the query that it has. */
let asked = null;

/**
 * Asks the debugger. Once `signal` is aborted, the query is given up.
 * @param {Query} query
 * @param {AbortSignal} signal
 * @param {boolean} isUrgent Whether it goes before those that are not.
 * @returns {Promise<Answer>}
 */
function ask(query, signal, isUrgent = true) {
  if (remembered.has(keyOf(query))) return answer(query);
  return new Promise((resolve, reject) => {
    const run = async () => {
      if (signal.aborted) return reject(signal.reason);
      const id = crypto.randomUUID();
      // If the next view asks the same, the replay goes on from where it was left.
      const leave = () => data.file || request({ leave: { id, kill: false } }).catch(() => {});
      signal.addEventListener("abort", leave);
      asked = id;
      watchStatus();
      await answer(query, id).then(resolve, (error) => {
        if (!signal.aborted) failed.set(keyOf(query), error);
        reject(error);
      });
      signal.removeEventListener("abort", leave);
      asked = null;
      takeTurn();
    };
    waiting.push({ query, signal, isUrgent, run });
    takeTurn();
  });
}

function takeTurn() {
  while (asked === null && waiting.length > 0) {
    const turn = waiting.find((it) => it.isUrgent) ?? waiting[0];
    waiting = waiting.filter((it) => it !== turn);
    turn.run();
  }
}

/** @type {Map<string, unknown>} What has failed is not tried again until the user moves on. */
const failed = new Map();

/** @type {(query: Query, id?: string) => Promise<Answer>} */
async function answer(query, id) {
  const key = keyOf(query);
  if (failed.has(key)) throw failed.get(key);
  const found =
    remembered.get(key) ??
    (await (data.file ? heldAnswer(query, data.file) : request({ ask: { id, query } })));
  remembered.delete(key);
  remembered.set(key, found);
  let room = MAX_REMEMBERED;
  for (const [old, { texels }] of [...remembered].reverse()) {
    if (room < 0) remembered.delete(old);
    room -= texels?.values.byteLength ?? 1 << 18;
  }
  return found;
}

/** Ends the query under way even if the driver hangs, and drops those that wait. */
function stopAsking() {
  const error = new Failure({ message: "stopped at your request", call: null });
  for (const turn of waiting) failed.set(keyOf(turn.query), error);
  request({ leave: { id: asked ?? "", kill: true } }).catch(() => {});
}

/**
 * Asks a query that changes later answers, if it `succeeds`. Whenever the debugger starts anew,
 * the server then asks the `lasting` one, in place of any earlier one of that name.
 * @param {string} name
 * @param {Query} query
 * @param {{succeeds: (json: any) => boolean, lasting: Query | null}} how
 */
async function change(name, query, { succeeds, lasting }) {
  remembered.delete(keyOf(query));
  failed.clear();
  const { json } = await ask(query, new AbortController().signal);
  if (!succeeds(json)) return json;
  remembered.clear();
  await request({ keep: { name, query: lasting } });
  await fetchStatus();
  return json;
}
