// One file's text, tinted block by block.

import { files } from "./data.js";
import { fill, make, panel, scroller } from "./dom.js";
import { coloured, tokenKinds } from "./highlight.js";
import { distanceOf } from "./list.js";
import { go, step } from "./route.js";

/** @import {Selection} from "./selection.js" */
/** @import {SourceFile} from "./types.js" */

/** The browser lays out only the groups that are in sight. */
const LINES_IN_A_GROUP = 100;
/** `page.css` has the same. */
const LINE_HEIGHT = 20;

/** @typedef {{element: HTMLElement, glyph: HTMLElement, pieces: [block: number, element: HTMLElement][]}} Line */

export class SourcePane {
  /** @type {SourceFile | null} */
  file = null;
  number = -1;
  row = 0;
  /** @type {Line[]} */
  #lines = [];
  #paintedFor = "";
  #heading = make("h2");
  #caveat = make("p", "warning");
  #legend = make("p", "legend");
  code = scroller("code", "Source");
  steps = make("div", "controls steps");
  element = panel("source", this.#heading, this.steps, this.#caveat, this.code, this.#legend);

  constructor() {
    this.code.addEventListener("click", (event) => {
      const line = /** @type {HTMLElement} */ (event.target).closest(".line");
      if (line instanceof HTMLElement) go(this.placeOf(Number(line.dataset.row)));
    });
    this.code.addEventListener("keydown", (event) => {
      const distance = distanceOf(event);
      if (distance === undefined || this.#lines.length === 0) return;
      event.preventDefault();
      step(this.placeOf(Math.max(0, Math.min(this.row + distance, this.#lines.length - 1))));
    });
  }

  /** @param {number} row */
  placeOf(row) {
    return { file: files[this.number]?.path ?? null, line: this.file?.numbers[row] ?? null };
  }

  /**
   * @param {number} number
   * @param {SourceFile} file
   * @param {Selection} selection
   * @param {number} row
   */
  show(number, file, selection, row) {
    if (number !== this.number) this.#build(number, file);
    if (selection.key !== this.#paintedFor) this.#paint(file, selection);
    this.#lines[this.row]?.element.classList.remove("cursor");
    this.#lines[row]?.element.classList.add("cursor");
    this.row = row;
    const top = row * LINE_HEIGHT;
    const { scrollTop, clientHeight } = this.code;
    if (top < scrollTop || top + LINE_HEIGHT > scrollTop + clientHeight) this.code.scrollTop = top - clientHeight / 3;
  }

  /**
   * @param {number} number
   * @param {SourceFile} file
   */
  #build(number, file) {
    this.number = number;
    this.file = file;
    this.#paintedFor = "";
    fill(
      this.#heading,
      make("span", "name", files[number].path),
      make("span", "note", `${files[number].percent} covered`),
    );
    this.#caveat.textContent = file.caveat;
    /** @type {Map<number, [glyph: string, words: string]>} */
    const marks = new Map();
    for (const row of file.changed) marks.set(row, ["+", "changed"]);
    for (const row of file.hollow) marks.set(row, ["!", "only weak tests run it"]);
    for (const [row] of file.unnoticed) marks.set(row, ["!", "has a survivor"]);
    for (const row of file.edited) marks.set(row, ["~", "edited since the recording"]);

    const kinds = tokenKinds(file.text.join("\n"));
    let start = 0;
    this.#lines = file.text.map((text, row) => {
      const line = makeLine(file, row, kinds.subarray(start, start + text.length), marks.get(row));
      start += text.length + 1;
      return line;
    });
    const groups = [];
    for (let row = 0; row < this.#lines.length; row += LINES_IN_A_GROUP) {
      const lines = this.#lines.slice(row, row + LINES_IN_A_GROUP);
      const group = make("div", "group", ...lines.map((line) => line.element));
      group.style.containIntrinsicHeight = `${lines.length * LINE_HEIGHT}px`;
      groups.push(group);
    }
    fill(this.code, ...groups);
    this.code.scrollTo(0, 0);
  }

  /**
   * @param {SourceFile} file
   * @param {Selection} selection
   */
  #paint(file, selection) {
    this.#paintedFor = selection.key;
    const painted = selection.paint(file);
    for (const [row, { glyph, pieces }] of this.#lines.entries()) {
      if (file.spans[row].length === 0) continue;
      const look = selection.lookOfRow(file, painted, row);
      glyph.className = `glyph ${look?.name ?? ""}`;
      glyph.textContent = look?.glyph ?? "";
      for (const [block, element] of pieces) element.className = painted[block] ? `tint ${painted[block].name}` : "";
    }
    const keys = selection.looks.map((look) =>
      make("span", "", make("span", `glyph ${look.name}`, look.glyph), look.words),
    );
    if (file.changed.length > 0) keys.push(make("span", "", make("span", "glyph mark", "+"), "changed"));
    if (file.unnoticed.length + file.hollow.length > 0) {
      keys.push(make("span", "", make("span", "glyph mark", "!"), "not checked"));
    }
    fill(this.#legend, ...keys);
  }
}

/**
 * @param {SourceFile} file
 * @param {number} row
 * @param {Uint8Array} kinds
 * @param {[glyph: string, words: string] | undefined} mark
 * @returns {Line}
 */
function makeLine(file, row, kinds, mark) {
  const text = file.text[row];
  const owners = new Int32Array(text.length).fill(-1);
  const indent = text.length - text.trimStart().length;
  for (const [block, from, to] of file.spans[row]) owners.fill(block, Math.max(from, indent), to);

  const code = make("code");
  /** @type {Line["pieces"]} */
  const pieces = [];
  for (let from = 0, to = 1; from < text.length; to++) {
    if (to < text.length && owners[to] === owners[from]) continue;
    const words = text.slice(from, to);
    const piece = make("span", "", ...(file.isSource ? coloured(words, kinds.subarray(from, to)) : [words]));
    if (owners[from] >= 0) pieces.push([owners[from], piece]);
    code.append(piece);
    from = to;
  }
  const glyph = make("span", "glyph");
  const hasCode = file.spans[row].some(([, , , isTelling]) => isTelling);
  const element = make(
    "div",
    { class: "line", "data-row": String(row) },
    make("span", { class: "glyph mark", title: mark?.[1] ?? "" }, mark?.[0] ?? ""),
    make("span", "number", String(file.numbers[row])),
    make("span", "tests", hasCode && file.tests[row] > 0 ? String(file.tests[row]) : ""),
    glyph,
    code,
  );
  return { element, glyph, pieces };
}
