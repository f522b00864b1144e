// The tree of tests. Moving in it selects, and Space adds to the selection.

import { count, make, panel } from "./dom.js";
import { counts, depths, entryEnds, glyphOf, isTest, keyOf, names, packageOf, testCount } from "./entries.js";
import { Folding, List } from "./list.js";
import { go, step } from "./route.js";

/** With more packages than this, they start folded. */
const FEW_PACKAGES = 8;

export class TestTree {
  #folding = new Folding(entryEnds);
  /** @type {number[]} */
  #selected = [];
  /** Moving then leaves the selection alone. */
  #isMarking = false;

  list = new List("Tests", {
    isTree: true,
    draw: (row, element) => this.#draw(this.#folding.shown[row], element),
    open: (row) => {
      this.#isMarking = false;
      this.#folding.unfolded.add(this.#folding.shown[row]);
      go(this.#selecting(row));
    },
    moved: (row) => {
      if (!this.#isMarking) step(this.#selecting(row));
    },
    key: (row, key) => this.#press(this.#folding.shown[row], key),
  });
  element = panel(
    "test-tree",
    make("h2", "", make("span", "name", "Tests"), make("span", "note", testCount.toLocaleString("en"))),
    testCount === 0 && make("p", "muted", "This recording names no test."),
    this.list.element,
  );

  constructor() {
    const packages = [...depths.keys()].filter((entry) => depths[entry] === 0);
    if (packages.length <= FEW_PACKAGES) this.#folding.unfolded = new Set(packages);
  }

  /** @param {number[]} selected */
  show(selected) {
    const isNew = selected.join() !== this.#selected.join();
    this.#selected = selected;
    this.#isMarking = selected.length > 1 || (selected.length === 1 && this.#isMarking);
    const wanted = isNew && !this.#isMarking ? selected[0] : undefined;
    if (wanted !== undefined) this.#folding.unfoldTo(wanted);
    this.#folding.update();
    const { shown } = this.#folding;
    this.list.reset(shown.length, wanted === undefined ? this.list.cursor : shown.indexOf(wanted));
  }

  /** @param {number} row */
  #selecting(row) {
    return { test: keyOf(this.#folding.shown[row]), versus: null, file: null, line: null };
  }

  /**
   * @param {number} entry
   * @param {string} key
   */
  #press(entry, key) {
    if (key === " ") {
      const others = this.#selected.filter((other) => other !== entry);
      const isMarked = this.#isMarking && others.length < this.#selected.length;
      this.#isMarking = true;
      go({ test: (isMarked ? others : [...others, entry]).map(keyOf), versus: null });
      return true;
    }
    if (!this.#folding.press(entry, key)) return false;
    this.show(this.#selected);
    return true;
  }

  /**
   * @param {number} entry
   * @param {HTMLElement} row
   */
  #draw(entry, row) {
    const isSelected = this.#selected.includes(entry);
    const handle = this.#folding.handle(entry, depths[entry] + 1, row);
    // A test's glyph stands where a table has its triangle.
    if (isTest(entry)) handle.style.width = "0";
    row.setAttribute("aria-selected", String(isSelected));
    return [
      make("span", { class: "box", "data-key": " ", "aria-hidden": "true" }, isSelected ? "☑" : "☐"),
      handle,
      glyphOf(entry),
      make("span", { class: "name", title: names[entry] }, shortName(entry)),
      !isTest(entry) && make("span", "note", count(counts[entry], "test")),
    ];
  }
}

/**
 * Without what the row above it says.
 * @param {number} entry
 */
function shortName(entry) {
  if (depths[entry] === 0) return packageOf(entry);
  if (depths[entry] === 1) return names[entry];
  let parent = entry;
  while (depths[parent] >= depths[entry]) parent--;
  return names[entry].startsWith(`${names[parent]}/`) ? names[entry].slice(names[parent].length + 1) : names[entry];
}
