// The tests that run the line under the cursor.

import { count, fill, make, panel, paragraphs } from "./dom.js";
import { entryOfTest, keyOfTest, labelApart, names, packageOf } from "./entries.js";
import { List } from "./list.js";
import { go } from "./route.js";
import { runnersOf } from "./selection.js";

/** @import {Runner} from "./selection.js" */
/** @import {SourceFile} from "./types.js" */

export class LinePane {
  /** @type {Runner[]} */
  runners = [];
  /** @type {{file: SourceFile | null, row: number}} */
  #shown = { file: null, row: 0 };
  /** @type {Set<number>} */
  #checking = new Set();
  /** @type {Set<string>} The names that tests of several packages have. */
  #repeated = new Set();
  #heading = make("h2", { "aria-live": "polite" });
  #survivors = make("div", "warning");

  /** @param {() => {file: string | null, line: number | null}} place Where the cursor is, which is to stay. */
  constructor(place) {
    this.list = new List("Tests that run the line", {
      draw: (row) => {
        const { test, hits, isInferred } = this.runners[row];
        const notes = [count(hits, "time")];
        if (isInferred) notes.unshift("inferred");
        if (this.#checking.has(test)) notes.unshift("✓ checks");
        if (this.#repeated.has(names[entryOfTest[test]])) notes.push(packageOf(entryOfTest[test]));
        const beside = this.runners.slice(Math.max(0, row - 1), row + 2).map((runner) => runner.test);
        return [...labelApart(test, beside), make("span", "note", notes.join(", "))];
      },
      open: (row) => go({ ...place(), test: keyOfTest(this.runners[row].test), versus: null }),
    });
    this.element = panel("line-tests", this.#heading, this.#survivors, this.list.element);
  }

  /**
   * @param {SourceFile} file
   * @param {number} row
   */
  show(file, row) {
    if (row >= file.text.length || (file === this.#shown.file && row === this.#shown.row)) return;
    this.#shown = { file, row };
    this.#heading.textContent = `Line ${file.numbers[row]} ${file.words[row]}`;
    const changes = file.unnoticed.filter(([own]) => own === row);
    const warnings = changes.map(([, change]) => `No test notices ${change}`);
    if (file.hollow.includes(row)) warnings.unshift("Only tests that check nothing run it");
    fill(this.#survivors, ...paragraphs(warnings));
    this.#checking = new Set(file.checking.find(([own]) => own === row)?.[1]);
    const rank = (/** @type {Runner} */ runner) => (this.#checking.has(runner.test) ? 0 : 1);
    this.runners = runnersOf(file, row).sort((a, b) => rank(a) - rank(b));
    const sorted = this.runners.map(({ test }) => names[entryOfTest[test]]).sort();
    this.#repeated = new Set(sorted.filter((name, at) => name === sorted[at - 1]));
    this.list.reset(this.runners.length, 0);
  }
}
