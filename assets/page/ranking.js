// The Tests view: every test with its figures, in any order.

import { index, load } from "./data.js";
import { count, duration, fill, make, panel, paragraphs } from "./dom.js";
import { entryOfTest, keyOfTest, labelOf, names, packageOf, testCount } from "./entries.js";
import { List } from "./list.js";
import { foundOrFirst, go, open, step } from "./route.js";

/** @import {Figures} from "./types.js" */

/** @type {Record<string, {label: string, rank: (figures: Figures, test: number) => number}>} */
const ORDERS = {
  scoped: { label: "least scoped coverage", rank: (figures, test) => figures.share[test] ?? 2 },
  statements: { label: "most statements", rank: (figures, test) => -figures.ran[test] },
  unique: { label: "most unique statements", rank: (figures, test) => -figures.unique[test] },
  time: { label: "slowest", rank: (figures, test) => -(figures.seconds[test] ?? 0) },
  name: { label: "name", rank: (_, test) => test },
};

export class Ranking {
  /** @type {number[]} */
  #tests = [];
  /** @type {Figures | null} */
  #figures = null;
  /** The filters and the order of the list. Another starts at the top. */
  #arrangement = "";
  #heading = make("h2");
  #filter = make("input", { type: "search", placeholder: "part of a name" });
  #verdict = choice("verdict", [["", "any"], ...index.verdicts.map(({ name }) => [name, name])]);
  #order = choice(
    "order",
    Object.entries(ORDERS).map(([name, { label }]) => [name, label]),
  );
  #list = new List("Tests", {
    draw: (row) => this.#cells(this.#tests[row]),
    open: (row) => open({ view: "source", test: keyOfTest(this.#tests[row]) }),
  });
  start = this.#list.element;
  element = panel(
    "ranking",
    this.#heading,
    make(
      "div",
      "controls",
      make("label", "", "Name ", this.#filter),
      make("label", "", "Verdict ", this.#verdict),
      make("label", "", "Order ", this.#order),
    ),
    make(
      "div",
      "muted",
      ...paragraphs([
        "Scoped coverage is the share that a test ran of the statements that it could reach.",
        ...(index.scopeNote ? [`With ~, only the functions that it entered count: ${index.scopeNote}.`] : []),
      ]),
    ),
    make(
      "div",
      "row heads",
      make("span", "name", "Test"),
      ...["Package", "Statements", "Of them unique", "Time"].map((name) => make("span", "note column roomy", name)),
      make("span", "note column", "Scoped"),
    ),
    this.#list.element,
  );

  constructor() {
    this.#filter.addEventListener("input", () => step({ name: this.#filter.value || null }));
  }

  /** @param {URLSearchParams} route */
  async show(route) {
    const figures = await load("figures");
    this.#figures = figures;
    const part = route.get("name") ?? "";
    if (this.#filter.value !== part) this.#filter.value = part;
    this.#verdict.value = route.get("verdict") ?? "";
    this.#order.value = route.get("order") ?? "scoped";
    const verdict = index.verdicts.findIndex(({ name }) => name === this.#verdict.value);
    foundOrFirst(verdict, route, "verdict");
    const { rank } = ORDERS[this.#order.value || "scoped"];
    foundOrFirst(this.#order.selectedIndex, route, "order");
    this.#tests = [...index.testVerdicts.keys()]
      .filter((test) => verdict < 0 || index.testVerdicts[test] === verdict)
      .filter((test) => names[entryOfTest[test]].toLowerCase().includes(part.toLowerCase()))
      .sort((a, b) => rank(figures, a) - rank(figures, b));
    const shown = this.#tests.length < testCount ? `${this.#tests.length.toLocaleString("en")} of ` : "";
    fill(this.#heading, shown + count(testCount, "test"));
    const arrangement = JSON.stringify([part, verdict, this.#order.value]);
    this.#list.reset(this.#tests.length, arrangement === this.#arrangement ? this.#list.cursor : 0);
    this.#arrangement = arrangement;
  }

  /** @param {number} test */
  #cells(test) {
    const figures = this.#figures;
    if (!figures) return [];
    const seconds = figures.seconds[test];
    const others = [
      packageOf(entryOfTest[test]),
      figures.ran[test],
      figures.unique[test],
      seconds === null ? "–" : duration(seconds),
    ];
    return [
      ...labelOf(test),
      ...others.map((value) => make("span", "note column roomy", String(value))),
      make("span", "note column", figures.scoped[test] ?? "–"),
    ];
  }
}

/**
 * @param {string} name In the address.
 * @param {string[][]} options Each a value and its label.
 */
function choice(name, options) {
  const select = make("select", "", ...options.map(([value, label]) => make("option", { value }, label)));
  select.addEventListener("change", () => go({ [name]: select.value || null }));
  return select;
}
