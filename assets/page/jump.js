// Finds the next stretch of lines of some kind, in this file or in a later one.

import { classNumber, fileOrder, files, loadFile } from "./data.js";

/** @import {Selection} from "./selection.js" */
/** @import {SourceFile} from "./types.js" */

/**
 * The names of looks, or "marked" for a mark in the margin.
 * @typedef {string[]} Kinds
 */

/**
 * The rows that start a stretch of those kinds.
 * @param {SourceFile} file
 * @param {Selection} selection
 * @param {Kinds} kinds
 */
export function stretchStarts(file, selection, kinds) {
  const painted = selection.paint(file);
  const marked = new Set(
    kinds.includes("marked") ? [...file.changed, ...file.hollow, ...file.unnoticed.map(([row]) => row)] : [],
  );
  const starts = [];
  let isInside = false;
  for (let row = 0; row < file.text.length; row++) {
    const look = selection.lookOfRow(file, painted, row);
    const isWanted = marked.has(row) || (look !== null && kinds.includes(look.name));
    if (isWanted && !isInside) starts.push(row);
    // A comment or a brace does not end a stretch, but the end of a function does.
    if (isWanted || look !== null || file.text[row].startsWith("}")) isInside = isWanted;
  }
  return starts;
}

/**
 * It goes round, from the last file to the first.
 * @param {{file: number, row: number}} from
 * @param {Selection} selection
 * @param {Kinds} kinds
 * @param {1 | -1} direction
 */
export async function nextStretch(from, selection, kinds, direction) {
  const run = new Set(await selection.files());
  const mayHave = (/** @type {number} */ file) => {
    if (kinds.includes("marked")) return files[file].marked;
    return selection.isEmpty ? kinds.some((kind) => files[file].tally[classNumber(kind)] > 0) : run.has(file);
  };
  const here = fileOrder.indexOf(from.file);
  for (let steps = 0; steps <= fileOrder.length; steps++) {
    const number = fileOrder.at((here + steps * direction) % fileOrder.length);
    if (number === undefined || (steps > 0 && !mayHave(number))) continue;
    const file = await loadFile(number);
    const starts = stretchStarts(file, selection, kinds);
    const row = (direction === 1 ? starts : starts.reverse()).find(
      (start) => steps > 0 || (start - from.row) * direction > 0,
    );
    if (row !== undefined) return { file: files[number].path, line: file.numbers[row] };
  }
  return null;
}
