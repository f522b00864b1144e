// The own code of the selected test.

import { loadDetail } from "./data.js";
import { fill, make, panel, scroller } from "./dom.js";
import { firstTests, isTest, names } from "./entries.js";
import { coloured } from "./highlight.js";

/** @import {Selection} from "./selection.js" */

export class TestCodePane {
  #key = "";
  #heading = make("h2");
  #code = scroller("about", "The test's code");
  element = panel("test-code", this.#heading, this.#code);

  /** @param {Selection} selection */
  async show({ key, entries, versus }) {
    if (key === this.#key) return;
    this.#key = key;
    const [entry] = entries;
    this.element.hidden = entries.length !== 1 || versus.length > 0 || !isTest(entry);
    if (this.element.hidden) return;
    const { code, place } = await loadDetail(firstTests[entry]);
    if (key !== this.#key) return;
    fill(this.#heading, make("span", "name", names[entry]), make("span", "note roomy", place));
    fill(
      this.#code,
      code === null ? make("p", "muted", "Its source was not at hand.") : make("pre", "", ...coloured(code)),
    );
    this.#code.scrollTo(0, 0);
  }
}
