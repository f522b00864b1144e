// A list of any length. Only the rows in sight are elements.

import { fill, make } from "./dom.js";

/** @import {Child} from "./dom.js" */

/** `page.css` has the same. */
const ROW_HEIGHT = 26;
const SPARE_ROWS = 6;
const ROWS_IN_A_PAGE = 12;

let lists = 0;

/**
 * @param {KeyboardEvent} event
 * @returns {number | undefined} How far the key moves a cursor.
 */
export function distanceOf(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return undefined;
  /** @type {Record<string, number>} */
  const distances = {
    j: 1,
    ArrowDown: 1,
    k: -1,
    ArrowUp: -1,
    PageDown: ROWS_IN_A_PAGE,
    PageUp: -ROWS_IN_A_PAGE,
    G: Infinity,
    End: Infinity,
    g: -Infinity,
    Home: -Infinity,
  };
  return distances[event.key];
}

/**
 * @typedef {object} Behaviour
 * @property {(row: number, element: HTMLElement) => Child[]} draw
 * @property {(row: number) => void} open For Enter, or a click.
 * @property {(row: number) => void} [moved] For a key that moves the cursor.
 * @property {(row: number, key: string) => boolean} [key] Says whether it took the key. A click on an element with `data-key` counts as that key.
 * @property {boolean} [isTree]
 */

export class List {
  length = 0;
  cursor = 0;
  #id = `list-${lists++}`;
  #rows = make("div", { class: "rows", role: "presentation" });
  #behaviour;

  /**
   * @param {string} label
   * @param {Behaviour} behaviour
   */
  constructor(label, behaviour) {
    this.#behaviour = behaviour;
    const role = behaviour.isTree ? "tree" : "listbox";
    this.element = make("div", { class: "list", role, tabindex: "0", "aria-label": label }, this.#rows);
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => this.#press(event));
    this.element.addEventListener("click", (event) => this.#click(event));
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** @param {number} length */
  reset(length, cursor = this.cursor) {
    this.length = length;
    this.element.hidden = length === 0;
    this.#rows.style.height = `${length * ROW_HEIGHT}px`;
    this.moveTo(cursor);
  }

  /** @param {number} row */
  moveTo(row) {
    this.cursor = Math.max(0, Math.min(row, this.length - 1));
    const top = this.cursor * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.element;
    this.element.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - clientHeight));
    this.draw();
  }

  draw() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(this.length, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
    const rows = [];
    for (let row = first; row < end; row++) rows.push(this.#row(row));
    // A screen reader follows the cursor's element, wherever that is.
    if (this.length > 0 && (this.cursor < first || this.cursor >= end)) rows.push(this.#row(this.cursor));
    fill(this.#rows, ...rows);
    if (this.length > 0) this.element.setAttribute("aria-activedescendant", `${this.#id}-${this.cursor}`);
  }

  /** @param {number} row */
  #row(row) {
    const element = make("div", {
      class: row === this.cursor ? "row cursor" : "row",
      id: `${this.#id}-${row}`,
      role: this.#behaviour.isTree ? "treeitem" : "option",
      "aria-selected": String(row === this.cursor),
      "aria-posinset": String(row + 1),
      "aria-setsize": String(this.length),
    });
    element.style.top = `${row * ROW_HEIGHT}px`;
    return fill(element, ...this.#behaviour.draw(row, element));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const distance = distanceOf(event);
    if (distance !== undefined) {
      this.moveTo(this.cursor + distance);
      this.#behaviour.moved?.(this.cursor);
    } else if (event.key === "Enter") {
      this.#behaviour.open(this.cursor);
    } else if (event.ctrlKey || event.metaKey || event.altKey || !this.#behaviour.key?.(this.cursor, event.key)) {
      return;
    }
    event.preventDefault();
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    const place = target.closest(".row")?.getAttribute("aria-posinset");
    if (!place) return;
    this.moveTo(Number(place) - 1);
    if (target.dataset.key) this.#behaviour.key?.(this.cursor, target.dataset.key);
    else this.#behaviour.open(this.cursor);
  }
}

/** Which items of a list in pre-order are in sight. */
export class Folding {
  /** @type {number[]} */
  shown = [];
  /** @type {Set<number>} */
  unfolded = new Set();

  /** @param {Int32Array} ends */
  constructor(ends) {
    this.ends = ends;
  }

  update(first = 0) {
    this.shown = [];
    for (let item = first; item < this.ends.length; item = this.unfolded.has(item) ? item + 1 : this.ends[item]) {
      this.shown.push(item);
    }
  }

  /** @param {number} wanted */
  unfoldTo(wanted) {
    for (let item = 0; item < wanted; item = this.ends[item] > wanted ? item + 1 : this.ends[item]) {
      if (this.ends[item] > wanted) this.unfolded.add(item);
    }
  }

  /**
   * Says whether the key is one that folds or unfolds.
   * @param {number} item
   * @param {string} key
   */
  press(item, key) {
    if (key === "h" || key === "ArrowLeft") this.unfolded.delete(item);
    else if (key === "l" || key === "ArrowRight") this.unfolded.add(item);
    else return false;
    return true;
  }

  /**
   * The triangle before an item. It also tells a screen reader of the item's place.
   * @param {number} item
   * @param {number} level From 1.
   * @param {HTMLElement} row
   */
  handle(item, level, row) {
    row.setAttribute("aria-level", String(level));
    const handle = make("span", { class: "handle", "aria-hidden": "true" });
    handle.style.marginLeft = `${(level - 1) * 0.8}em`;
    if (this.ends[item] > item + 1) {
      const isUnfolded = this.unfolded.has(item);
      row.setAttribute("aria-expanded", String(isUnfolded));
      handle.dataset.key = isUnfolded ? "h" : "l";
      handle.textContent = isUnfolded ? "▾" : "▸";
    }
    return handle;
  }
}
