// The Prune view: the tests that can go with the evidence, and those that are spared.

import { index, load } from "./data.js";
import { count, fill, make, panel, paragraphs, prose, scroller } from "./dom.js";
import { comparisonOf, entryLink, entryOfTest, keyOfTest, labelOf, names } from "./entries.js";
import { coloured } from "./highlight.js";
import { List } from "./list.js";
import { foundOrFirst, go, link, step } from "./route.js";

/** @import {Candidate, Chunks} from "./types.js" */

export class Advice {
  /** @type {Chunks["advice"]} */
  #advice = { candidates: [], spared: [], notes: [] };
  /** The candidates, and then the spared. */
  #tests = /** @type {number[]} */ ([]);
  #heading = make("h2");
  #notes = make("div", "muted");
  #evidence = scroller("about", "Evidence");
  #list = new List("Redundant tests", {
    draw: (row) => {
      const grade = this.#advice.candidates[row]?.grade;
      return [make("span", `badge ${grade ? "redundant" : "unique"}`, grade ?? "spared"), labelOf(this.#tests[row])[1]];
    },
    open: (row) => go({ test: keyOfTest(this.#tests[row]) }),
    moved: (row) => step({ test: keyOfTest(this.#tests[row]) }),
  });
  start = this.#list.element;
  element = make(
    "div",
    "split",
    panel("", this.#heading, this.#notes, this.#list.element),
    panel("", "Evidence", this.#evidence),
  );

  /** @param {URLSearchParams} route */
  async show(route) {
    this.#advice = await load("advice");
    const { candidates, spared, notes } = this.#advice;
    this.#tests = [...candidates.map(({ test }) => test), ...spared.map(([test]) => test)];
    const totals = `${count(candidates.length, "test")} can go, and ${spared.length.toLocaleString("en")} redundant ones are spared`;
    this.#heading.textContent = index.candidates === null ? "noren could not tell of every test" : totals;
    fill(this.#notes, ...paragraphs(notes));
    const key = route.get("test");
    const wanted = this.#tests.findIndex((test) => keyOfTest(test) === key);
    const row = foundOrFirst(wanted, route, "test", "advice on");
    this.#list.reset(this.#tests.length, row);
    if (row < candidates.length) {
      fill(this.#evidence, ...evidenceFor(candidates[row]));
    } else if (row < this.#tests.length) {
      const [test, reason] = spared[row - candidates.length];
      fill(
        this.#evidence,
        make("p", "title", entryLink(entryOfTest[test])),
        make("p", "", ...prose(`Coverage calls it redundant, but it stays: ${reason}.`)),
      );
    }
  }
}

/** @param {Candidate} candidate */
function evidenceFor({ test, standIn, relation, evidence, code }) {
  const excerpts = [test, standIn].flatMap((one, at) => {
    const excerpt = code[at];
    if (!excerpt) return [];
    const heading = make("h3", "", make("span", "name", names[entryOfTest[one]]), make("span", "note", excerpt.place));
    return [heading, make("pre", "", ...coloured(excerpt.text))];
  });
  return [
    make("p", "title", entryLink(entryOfTest[test]), `: ${relation} `, entryLink(entryOfTest[standIn])),
    ...paragraphs(evidence),
    make("p", "", link(comparisonOf(test, standIn), "Compare the two on the source")),
    ...excerpts,
  ];
}
