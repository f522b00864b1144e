// Unpacks the page's data, a chunk at a time.

/** @import {Chunks, Detail, Place, SourceFile} from "./types.js" */

const TESTS_IN_A_CHUNK = 256;
const CHUNKS_KEPT = 400;

/** @type {Map<string, Promise<any>>} */
const unpacked = new Map();

/** @param {string} name */
function unpack(name) {
  let value = unpacked.get(name);
  if (!value) {
    const letters = atob(document.getElementById(`chunk-${name}`)?.textContent ?? "");
    const bytes = new Uint8Array(letters.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
    const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"));
    value = new Response(stream).json();
  }
  // A map keeps its order, so the first is the one that was used least lately.
  unpacked.delete(name);
  unpacked.set(name, value);
  if (unpacked.size > CHUNKS_KEPT) unpacked.delete(unpacked.keys().next().value ?? "");
  return value;
}

/**
 * @template {keyof Chunks} Name
 * @param {Name} name
 * @returns {Promise<Chunks[Name]>}
 */
export function load(name) {
  return unpack(name);
}

/**
 * @param {number} file
 * @returns {Promise<SourceFile>}
 */
export function loadFile(file) {
  return unpack(`file-${file}`);
}

/**
 * @param {number} test
 * @returns {Promise<Detail>}
 */
export async function loadDetail(test) {
  return (await unpack(`tests-${Math.floor(test / TESTS_IN_A_CHUNK)}`))[test % TESTS_IN_A_CHUNK];
}

export const [index, failures] = await Promise.all([load("index"), load("failures")]);

/**
 * The files, by their numbers.
 * @type {Place[]}
 */
export const files = [];
/** Their numbers, in the order of the tree. */
export const fileOrder = index.places.flatMap((place) => place.file ?? []);
for (const place of index.places) {
  if (place.file !== null) files[place.file] = place;
}

/** @param {Place} place */
export function statementsOf(place) {
  return place.tally.reduce((sum, statements) => sum + statements, 0);
}

/** @param {string} name */
export function classNumber(name) {
  return index.classes.findIndex((term) => term.name === name);
}

/**
 * For each item of a list in pre-order, the place after its last descendant.
 * @param {number[]} depths
 */
export function endsOf(depths) {
  const ends = new Int32Array(depths.length).fill(depths.length);
  /** @type {number[]} */
  const open = [];
  for (const [place, depth] of depths.entries()) {
    while (open.length && depths[open[open.length - 1]] >= depth) ends[open.pop() ?? 0] = place;
    open.push(place);
  }
  return ends;
}
