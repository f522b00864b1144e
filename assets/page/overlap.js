// The Overlap view: each test with the one most like it.

import { load } from "./data.js";
import { count, make, panel } from "./dom.js";
import { comparisonOf, labelOf } from "./entries.js";
import { List } from "./list.js";
import { open } from "./route.js";

/** @import {Chunks} from "./types.js" */

export class Overlap {
  /** @type {Chunks["overlap"]} */
  #pairs = [];
  #heading = make("h2");
  #list = new List("Pairs of tests", {
    draw: (row) => {
      const [first, second, alike, ...blocks] = this.#pairs[row];
      return [
        make("span", "note percent", alike),
        make("span", "pair", make("span", "", ...labelOf(first)), make("span", "", ...labelOf(second))),
        ...blocks.map((number) => make("span", "note column roomy", String(number))),
      ];
    },
    open: (row) => open(comparisonOf(this.#pairs[row][0], this.#pairs[row][1])),
  });
  start = this.#list.element;
  element = panel(
    "overlap",
    this.#heading,
    make("p", "muted", "Each test is beside the one most like it. Choose a pair to compare the two on the source."),
    make(
      "div",
      "row heads",
      make("span", "note percent", "Alike"),
      make("span", "pair", make("span", "", "Test A"), make("span", "", "Test B")),
      ...["Blocks: only A", "both", "only B"].map((name) => make("span", "note column roomy", name)),
    ),
    this.#list.element,
  );

  async show() {
    this.#pairs = await load("overlap");
    this.#heading.textContent = `${count(this.#pairs.length, "pair")} at least 50% alike`;
    this.#list.reset(this.#pairs.length);
  }
}
