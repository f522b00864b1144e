// The tree of folders and files, with their totals.

import { classNumber, endsOf, files, index, statementsOf } from "./data.js";
import { button, count, make, panel } from "./dom.js";
import { Folding, List } from "./list.js";

/** @import {Place} from "./types.js" */

/** With more folders and files than this, the folders start folded. */
const FEW_PLACES = 60;
/** What ran comes first in a bar. */
const BAR_ORDER = ["unique", "shared", "redundant", "outside", "uncovered"];

export const placeEnds = endsOf(index.places.map((place) => place.depth));

/** @param {Place} place */
export function nameOf(place) {
  return place.path.slice(place.path.lastIndexOf("/") + 1);
}

/** @param {number[]} tally */
export function bar(tally) {
  const parts = BAR_ORDER.map((name) => {
    const part = make("span", name);
    part.style.flexGrow = String(tally[index.classes.findIndex((term) => term.name === name)]);
    return part;
  });
  return make("span", { class: "bar", "aria-hidden": "true" }, ...parts);
}

/** @param {Place} place */
function uncoveredShare(place) {
  return place.tally[classNumber("uncovered")] / Math.max(1, statementsOf(place));
}

export class FolderTree {
  #folding = new Folding(placeEnds);
  #isByCoverage = false;
  #order = button("Least covered first", () => this.#switchOrder());

  /** @param {(place: Place) => void} open For a file, and for a folder after it has unfolded. */
  constructor(open) {
    if (index.places.length <= FEW_PLACES) this.#folding.unfolded = new Set(index.places.keys());
    this.list = new List("Files", {
      isTree: true,
      draw: (row, element) => this.#draw(this.#folding.shown[row], element),
      open: (row) => {
        const item = this.#folding.shown[row];
        this.#press(item, "l");
        open(index.places[item]);
      },
      key: (row, key) => this.#press(this.#folding.shown[row], key),
    });
    this.element = panel("folders", make("h2", "", make("span", "name", "Files"), this.#order), this.list.element);
  }

  #switchOrder() {
    this.#isByCoverage = !this.#isByCoverage;
    this.#order.textContent = this.#isByCoverage ? "By name" : "Least covered first";
    this.show();
    this.list.moveTo(0);
  }

  /**
   * The items in sight below a folder, the least covered of each folder first.
   * @param {number} folder
   * @returns {number[]}
   */
  #byCoverage(folder) {
    const children = [];
    for (let item = folder + 1; item < placeEnds[folder]; item = placeEnds[item]) children.push(item);
    children.sort((a, b) => uncoveredShare(index.places[b]) - uncoveredShare(index.places[a]));
    return children.flatMap((item) => [item, ...(this.#folding.unfolded.has(item) ? this.#byCoverage(item) : [])]);
  }

  /** @param {number} [file] One to bring into sight. */
  show(file) {
    const wanted = file === undefined ? -1 : index.places.indexOf(files[file]);
    this.#folding.unfoldTo(wanted);
    this.#folding.update(1);
    if (this.#isByCoverage) this.#folding.shown = this.#byCoverage(0);
    const { shown } = this.#folding;
    this.list.reset(shown.length, wanted < 0 ? this.list.cursor : shown.indexOf(wanted));
  }

  /**
   * @param {number} item
   * @param {string} key
   */
  #press(item, key) {
    if (!this.#folding.press(item, key)) return false;
    this.show();
    return true;
  }

  /**
   * @param {number} item
   * @param {HTMLElement} row
   */
  #draw(item, row) {
    const place = index.places[item];
    return [
      this.#folding.handle(item, place.depth, row),
      make("span", { class: "name", title: place.path }, nameOf(place) + (place.file === null ? "/" : "")),
      make("span", "note roomy", count(statementsOf(place), "statement")),
      bar(place.tally),
      make("span", "note percent", place.percent),
    ];
  }
}
