// The Source view: tests and files, a file's text, and the tests of one line.

import { fileOrder, files, index, loadDetail, loadFile } from "./data.js";
import { DetailsPane } from "./details.js";
import { button, fill, make, say } from "./dom.js";
import { counts, firstTests } from "./entries.js";
import { FolderTree } from "./folders.js";
import { nextStretch, stretchStarts } from "./jump.js";
import { LinePane } from "./line.js";
import { address, go } from "./route.js";
import { Selection } from "./selection.js";
import { SourcePane } from "./source.js";
import { TestCodePane } from "./test-code.js";
import { TestTree } from "./test-tree.js";

/** @import {Kinds} from "./jump.js" */

export class Explore {
  #selection = new Selection(new URLSearchParams());
  /** Counts the calls of `show`, so that an earlier one gives way. */
  #turn = 0;
  /** Whether the page chose the line, and not the reader. The first step then starts at the top. */
  #isLineChosen = false;
  #tests = new TestTree();
  #gaps = this.#stepper("gap", ["uncovered"]);
  #differences = this.#stepper("difference", ["unique", "redundant"]);
  #changes = this.#stepper(index.diff ? "change" : "mark", ["marked"]);
  #folders = new FolderTree((place) => place.file !== null && go({ file: place.path, line: null }));
  #source = new SourcePane();
  #line = new LinePane(() => this.#source.placeOf(this.#source.row));
  #details = new DetailsPane();
  #testCode = new TestCodePane();
  start = this.#source.code;
  element = make(
    "div",
    "explore",
    make("div", "side trees", this.#tests.element, this.#folders.element),
    make("div", "side texts", this.#source.element, this.#testCode.element),
    make("div", "side facts", this.#line.element, this.#details.element),
  );

  constructor() {
    fill(this.#source.steps, this.#gaps, this.#differences, this.#changes);
    this.#changes.hidden = !files.some((file) => file.marked);
    this.#source.code.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.#line.list.element.focus();
    });
  }

  /** @param {URLSearchParams} route */
  async show(route) {
    const turn = ++this.#turn;
    const selection = new Selection(route);
    this.#selection = selection;
    if (selection.unknown.length > 0) say(`This page has no test ${selection.unknown[0]}`);
    this.#tests.show(selection.entries);
    const [place] = await Promise.all([
      this.#placeFor(route, selection),
      this.#details.show(selection),
      this.#testCode.show(selection),
    ]);
    if (turn !== this.#turn || !place) return;
    const { number, file, row } = place;
    if (number !== this.#source.number) this.#folders.show(number);
    const hasMoved = number !== this.#source.number || row !== this.#source.row;
    if (hasMoved) this.#isLineChosen = !route.has("line");
    this.#gaps.hidden = selection.versus.length > 0;
    this.#differences.hidden = selection.versus.length === 0;
    this.#source.show(number, file, selection, row);
    // On a phone the page scrolls, and the lists are below the source.
    if (hasMoved) this.#source.element.scrollIntoView({ block: "nearest" });
    this.#line.show(file, row);
    // The address then says where this is, and a change of the selection stays here.
    if (!route.has("line") && route.get("view") === new URLSearchParams(location.hash.slice(1)).get("view")) {
      history.replaceState(null, "", address(this.#source.placeOf(row), route));
    }
  }

  /**
   * Where the address leaves it open, the place that says most about the selection.
   * @param {URLSearchParams} route
   * @param {Selection} selection
   */
  async #placeFor(route, selection) {
    let number = files.findIndex((place) => place.path === route.get("file"));
    if (number < 0 && route.has("file")) say(`This page has no file ${route.get("file")}`);
    const line = number < 0 ? 0 : Number(route.get("line"));
    const [entry] = selection.entries;
    let block = -1;
    if (number < 0 && counts[entry] > 0) {
      [number, block] = (await loadDetail(firstTests[entry])).home ?? [-1, -1];
    }
    if (number < 0) number = this.#source.number;
    if (number < 0) number = index.diff?.stretches[0]?.[0] ?? fileOrder[0] ?? -1;
    if (number < 0) return null;

    if (selection.versus.length > 0 && !route.has("file")) {
      const difference = await nextStretch({ file: number, row: -1 }, selection, ["unique", "redundant"], 1);
      if (difference)
        return this.#placeAt(
          files.findIndex((place) => place.path === difference.file),
          difference.line,
        );
    }
    if (line > 0) return this.#placeAt(number, line);
    const file = await loadFile(number);
    let row = file.spans.findIndex((spans) => spans.some(([own, , , isTelling]) => own === block && isTelling));
    for (const kinds of [["marked"], ["unique"], selection.looks.map((look) => look.name)]) {
      if (row < 0) row = stretchStarts(file, selection, kinds)[0] ?? -1;
    }
    return { number, file, row: Math.max(0, row) };
  }

  /**
   * @param {number} number
   * @param {number} line
   */
  async #placeAt(number, line) {
    const file = await loadFile(number);
    if (line > (file.numbers.at(-1) ?? 0)) say(`${files[number].path} has no line ${line}`);
    return {
      number,
      file,
      row: Math.max(
        0,
        file.numbers.findLastIndex((own) => own <= line),
      ),
    };
  }

  /**
   * @param {Kinds} kinds
   * @param {1 | -1} direction
   */
  async jump(kinds, direction) {
    const { number, row } = this.#source;
    const from = { file: number, row: this.#isLineChosen && direction === 1 ? -1 : row };
    this.#isLineChosen = false;
    const place = await nextStretch(from, this.#selection, kinds, direction);
    if (place) go(place);
    else say("There is no such line");
    this.showCode();
  }

  showCode() {
    this.#source.code.focus({ preventScroll: true });
    this.#source.element.scrollIntoView({ block: "nearest" });
  }

  /**
   * The buttons for the previous and the next stretch of some kinds.
   * @param {string} noun
   * @param {Kinds} kinds
   */
  #stepper(noun, kinds) {
    const previous = button("‹", () => this.jump(kinds, -1));
    previous.ariaLabel = `Previous ${noun}`;
    return make(
      "span",
      "stepper",
      previous,
      button(`Next ${noun}`, () => this.jump(kinds, 1)),
    );
  }

  /** @param {1 | -1} direction */
  nextFile(direction) {
    const number = fileOrder.at((fileOrder.indexOf(this.#source.number) + direction) % fileOrder.length);
    if (number !== undefined) go({ file: files[number].path, line: null });
  }

  /** What `n` goes to. */
  get kindsWorthALook() {
    return this.#selection.versus.length > 0 ? ["unique", "redundant"] : ["uncovered", "unique", "redundant"];
  }
}
