// Packages, tests and subtests. An entry is any of them, and stands for the tests below it.

import { endsOf, failures, index } from "./data.js";
import { make } from "./dom.js";
import { link } from "./route.js";

export const { names, depths, counts } = index.tree;
export const entryEnds = endsOf(depths);
export const testCount = index.testVerdicts.length;

/** The first test below each entry. */
export const firstTests = new Int32Array(names.length);
const packages = new Int32Array(names.length);
export const entryOfTest = new Int32Array(testCount);
for (let entry = 0, test = 0; entry < names.length; entry++) {
  firstTests[entry] = test;
  packages[entry] = depths[entry] === 0 ? entry : packages[entry - 1];
  if (isTest(entry)) entryOfTest[test++] = entry;
}

const failed = new Set(failures.map(([entry]) => entry));

/** @param {number} entry */
export function isTest(entry) {
  return depths[entry] > 0 && entryEnds[entry] === entry + 1;
}

/**
 * An entry's name in an address, which holds in a later page too.
 * @param {number} entry
 */
export function keyOf(entry) {
  return depths[entry] === 0 ? names[entry] : `${names[packages[entry]]} ${names[entry]}`;
}

/**
 * @param {string} key
 * @returns {number} -1 if there is none.
 */
export function entryOf(key) {
  for (let top = 0; top < names.length; top = entryEnds[top]) {
    if (key === names[top]) return top;
    if (!key.startsWith(`${names[top]} `)) continue;
    const entry = names.indexOf(key.slice(names[top].length + 1), top + 1);
    if (entry > top && entry < entryEnds[top]) return entry;
  }
  return -1;
}

/** @param {number} test */
export function keyOfTest(test) {
  return keyOf(entryOfTest[test]);
}

/**
 * Without the module's name.
 * @param {number} entry
 */
export function packageOf(entry) {
  const name = names[packages[entry]];
  if (name === index.title) return name.slice(name.lastIndexOf("/") + 1);
  return name.startsWith(`${index.title}/`) ? name.slice(index.title.length + 1) : name;
}

/** @param {number} entry */
export function glyphOf(entry) {
  if (failed.has(entry)) return make("span", { class: "glyph uncovered", title: "failed" }, "F");
  if (!isTest(entry)) return null;
  const { name, glyph } = index.verdicts[index.testVerdicts[firstTests[entry]]];
  return make("span", { class: `glyph ${name}`, title: name }, glyph);
}

/**
 * A test's glyph and name, for a row.
 * @param {number} test
 */
export function labelOf(test) {
  const entry = entryOfTest[test];
  return [glyphOf(entry), make("span", { class: "name", title: keyOf(entry) }, names[entry])];
}

/**
 * As `labelOf`, but what the name shares with those beside it is cut first.
 * @param {number} test
 * @param {number[]} beside Tests.
 */
export function labelApart(test, beside) {
  const entry = entryOfTest[test];
  const name = names[entry];
  let shared = 0;
  for (const other of beside.map((test) => names[entryOfTest[test]]).filter((other) => other !== name)) {
    let length = 0;
    while (length < name.length && name[length] === other[length]) length++;
    shared = Math.max(shared, length);
  }
  const wordStart = Math.max(0, name.slice(0, shared + 1).search(/[A-Z/_][^A-Z/_]*$/));
  const parts = [make("span", "head", name.slice(0, wordStart)), make("span", "tail", name.slice(wordStart))];
  return [glyphOf(entry), make("span", { class: "name apart", title: keyOf(entry) }, ...parts)];
}

/** @param {number} entry */
export function entryLink(entry) {
  return link({ view: "source", test: keyOf(entry) }, names[entry]);
}

/**
 * @param {number} first
 * @param {number} second
 */
export function comparisonOf(first, second) {
  return { view: "source", test: keyOfTest(first), versus: keyOfTest(second) };
}
