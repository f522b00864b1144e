// The tests that an address selects, and what they do in a file.

import { fileOrder, index, loadDetail } from "./data.js";
import { counts, entryOf, firstTests, testCount } from "./entries.js";

/** @import {SourceFile, Table} from "./types.js" */

/** Past this many tests, looking into every file is quicker than asking each test. */
const MOST_TESTS_ASKED = 2000;

const sound = new Uint8Array(testCount).fill(1);
for (const test of index.unsound) sound[test] = 0;

/**
 * How a block or a line looks, in the order in which they win a line's glyph.
 * @typedef {{name: string, glyph: string, words: string}} Look
 */

/** @type {Record<string, string>} */
const CLASS_WORDS = {
  uncovered: "never ran",
  unique: "one test",
  redundant: "only redundant tests",
  shared: "several tests",
  outside: "outside any test",
};
/** @type {Look[]} */
export const CLASS_LOOKS = index.classes.map((term) => ({ ...term, words: CLASS_WORDS[term.name] }));
const MISSED = { name: "uncovered", glyph: "◇", words: "could reach, and did not" };
const ONLY = { name: "unique", glyph: "◆", words: "only the selection" };
const RAN = { name: "shared", glyph: "│", words: "others too" };
const FIRST = { name: "unique", glyph: "A", words: "only A" };
const SECOND = { name: "redundant", glyph: "B", words: "only B" };
const BOTH = { name: "shared", glyph: "=", words: "both" };

export class Selection {
  /** @param {URLSearchParams} route */
  constructor(route) {
    const keys = route.getAll("test");
    const others = route.getAll("versus");
    this.key = JSON.stringify([keys, others]);
    this.unknown = [...keys, ...others].filter((key) => entryOf(key) < 0);
    this.entries = keys.map(entryOf).filter((entry) => entry >= 0);
    this.versus = others.map(entryOf).filter((entry) => entry >= 0);
    this.tests = testsBelow(this.entries);
    this.others = testsBelow(this.versus);
    this.looks = CLASS_LOOKS;
    if (this.versus.length > 0) this.looks = [FIRST, SECOND, BOTH];
    else if (this.entries.length > 0) this.looks = [MISSED, ONLY, RAN];
  }

  get isEmpty() {
    return this.looks === CLASS_LOOKS;
  }

  /** The files that the tests may run or reach, in the order of the tree. */
  async files() {
    const tests = [];
    for (let test = 0; test < testCount; test++) {
      if (this.tests[test] || this.others[test]) tests.push(test);
    }
    if (this.isEmpty || tests.length > MOST_TESTS_ASKED) return fileOrder;
    const details = await Promise.all(tests.map(loadDetail));
    const run = new Set(details.flatMap((detail) => detail.files));
    return fileOrder.filter((file) => run.has(file));
  }

  /**
   * @param {SourceFile} file
   * @returns {(Look | null)[]} For each block.
   */
  paint(file) {
    if (this.isEmpty) return file.classes.map((number) => CLASS_LOOKS[number]);
    const ran = blocksRun(file, (test) => this.tests[test] === 1);
    if (this.versus.length > 0) {
      const theirs = blocksRun(file, (test) => this.others[test] === 1);
      return file.classes.map((_, block) => [null, FIRST, SECOND, BOTH][ran[block] + 2 * theirs[block]]);
    }
    const byOthers = blocksRun(file, (test) => sound[test] > this.tests[test]);
    const reached = new Uint8Array(file.classes.length);
    for (const pattern of patternsOf(file.reached, (test) => this.tests[test] === 1)) {
      for (let at = 0; at < pattern.length; at += 2) reached.fill(1, pattern[at], pattern[at + 1]);
    }
    return file.classes.map((_, block) => {
      if (ran[block]) return byOthers[block] ? RAN : ONLY;
      return reached[block] ? MISSED : null;
    });
  }

  /**
   * @param {SourceFile} file
   * @param {(Look | null)[]} painted
   * @param {number} row
   */
  lookOfRow(file, painted, row) {
    const isOnRow = (/** @type {Look} */ look) =>
      file.spans[row].some(([block, , , isTelling]) => isTelling && painted[block] === look);
    return this.looks.find(isOnRow) ?? null;
  }
}

/** @param {number[]} entries */
function testsBelow(entries) {
  const tests = new Uint8Array(testCount);
  for (const entry of entries) tests.fill(1, firstTests[entry], firstTests[entry] + counts[entry]);
  return tests;
}

/**
 * @param {Table} table
 * @param {(first: number, end: number, pattern: number) => void} visit
 */
function eachRun({ runs }, visit) {
  let end = 0;
  for (let at = 0; at < runs.length; at += 3) {
    const first = end + runs[at];
    end = first + runs[at + 1];
    visit(first, end, runs[at + 2]);
  }
}

/**
 * @param {Table} table
 * @param {(test: number) => boolean} isWanted
 */
function patternsOf(table, isWanted) {
  const wanted = new Uint8Array(table.patterns.length);
  eachRun(table, (first, end, pattern) => {
    for (let test = first; test < end && !wanted[pattern]; test++) {
      if (isWanted(test)) wanted[pattern] = 1;
    }
  });
  return table.patterns.filter((_, pattern) => wanted[pattern]);
}

/**
 * @param {SourceFile} file
 * @param {(test: number) => boolean} isWanted
 */
function blocksRun(file, isWanted) {
  const ran = new Uint8Array(file.classes.length);
  for (const pattern of patternsOf(file.ran, isWanted)) {
    for (let at = 0, block = 0; at < pattern.length; at += 2) {
      block += pattern[at];
      ran[block] = 1;
    }
  }
  return ran;
}

/** @typedef {{test: number, hits: number, isInferred: boolean}} Runner */

/**
 * The tests that run a row, each with the hits of its busiest block there.
 * @param {SourceFile} file
 * @param {number} row
 */
export function runnersOf(file, row) {
  const blocks = file.spans[row].map(([block]) => block);
  const onRow = file.ran.patterns.map((pattern) => {
    const found = { blocks: /** @type {number[]} */ ([]), hits: 0 };
    for (let at = 0, block = 0; at < pattern.length; at += 2) {
      block += pattern[at];
      if (!blocks.includes(block)) continue;
      found.blocks.push(block);
      found.hits = Math.max(found.hits, pattern[at + 1]);
    }
    return found;
  });
  /** @type {Map<number, number[]>} */
  const inferred = new Map();
  eachRun(file.inferred, (first, end, pattern) => {
    for (let test = first; test < end; test++) inferred.set(test, file.inferred.patterns[pattern]);
  });

  /** @type {Runner[]} */
  const runners = [];
  eachRun(file.ran, (first, end, pattern) => {
    const { blocks: own, hits } = onRow[pattern];
    for (let test = first; test < end && hits > 0; test++) {
      const bounds = inferred.get(test);
      // A block is in a stretch if an odd number of bounds lie at or before it.
      const isInferred = !!bounds && own.every((block) => bounds.filter((bound) => bound <= block).length % 2);
      runners.push({ test, hits, isInferred });
    }
  });
  return runners;
}
