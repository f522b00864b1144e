// The code as a map. A tile's area is its statements, and its red part never ran.

import { classNumber, index, statementsOf } from "./data.js";
import { count, fill, make } from "./dom.js";
import { nameOf, placeEnds } from "./folders.js";

/** @import {Place} from "./types.js" */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/** In pixels: a folder's heading, and the least that a name or a folder's content needs. */
const TILE_HEADING = 18;
const NAMED_WIDTH = 44;
const OPENED_SIDE = 56;

export class Treemap {
  #folder = 0;
  // The tree of files has the same for the keyboard and for a screen reader.
  element = make("div", { class: "treemap", role: "img", "aria-label": "Map of the code, by statements and coverage" });

  /** @param {(place: Place) => void} open */
  constructor(open) {
    new ResizeObserver(() => this.#draw()).observe(this.element);
    this.element.addEventListener("click", (event) => {
      const tile = /** @type {HTMLElement} */ (event.target).closest(".tile");
      if (tile instanceof HTMLElement) open(index.places[Number(tile.dataset.place)]);
    });
  }

  /** @param {number} folder */
  show(folder) {
    this.#folder = folder;
    this.#draw();
  }

  #draw() {
    fill(
      this.element,
      ...tilesOf(this.#folder, { x: 0, y: 0, width: this.element.clientWidth, height: this.element.clientHeight }),
    );
  }
}

/**
 * @param {number} folder
 * @param {Box} box
 * @returns {HTMLElement[]}
 */
function tilesOf(folder, box) {
  const children = [];
  for (let item = folder + 1; item < placeEnds[folder]; item = placeEnds[item]) {
    const size = statementsOf(index.places[item]);
    if (size > 0) children.push({ item, size });
  }
  children.sort((a, b) => b.size - a.size);
  const boxes = squarify(
    children.map((child) => child.size),
    box,
  );
  return children.map(({ item, size }, at) => {
    const place = index.places[item];
    const { x, y, width, height } = boxes[at];
    const title = `${place.path}: ${place.percent} of ${count(size, "statement")}`;
    const tile = make("div", { class: "tile", title, "data-place": String(item) });
    Object.assign(tile.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    if (width >= NAMED_WIDTH && height >= TILE_HEADING) {
      tile.append(
        make("span", "", `${nameOf(place)}${place.file === null ? "/" : ""} `, make("small", "", place.percent)),
      );
    }
    if (place.file === null && Math.min(width, height) >= OPENED_SIDE) {
      tile.classList.add("folder");
      tile.append(...tilesOf(item, { x: 2, y: TILE_HEADING, width: width - 6, height: height - TILE_HEADING - 4 }));
    } else {
      tile.style.setProperty("--uncovered-share", `${(100 * place.tally[classNumber("uncovered")]) / size}%`);
    }
    return tile;
  });
}

/**
 * Lays strips along the shorter side. A strip takes tiles for as long as that makes them squarer.
 * @param {number[]} sizes The largest first.
 * @param {Box} whole
 */
function squarify(sizes, whole) {
  const rest = { ...whole };
  const scale = (whole.width * whole.height) / sizes.reduce((sum, size) => sum + size, 0);
  const areas = sizes.map((size) => size * scale);
  /** @type {Box[]} */
  const boxes = [];
  while (boxes.length < areas.length) {
    const first = boxes.length;
    const side = Math.min(rest.width, rest.height);
    const worstRatio = (/** @type {number} */ total, /** @type {number} */ last) =>
      Math.max((side * side * areas[first]) / (total * total), (total * total) / (side * side * areas[last]));
    let total = areas[first];
    let end = first + 1;
    while (end < areas.length && worstRatio(total + areas[end], end) <= worstRatio(total, end - 1))
      total += areas[end++];

    const thickness = total / side;
    const isColumn = rest.width >= rest.height;
    let along = 0;
    for (const area of areas.slice(first, end)) {
      const length = area / thickness;
      if (isColumn) boxes.push({ x: rest.x, y: rest.y + along, width: thickness, height: length });
      else boxes.push({ x: rest.x + along, y: rest.y, width: length, height: thickness });
      along += length;
    }
    rest[isColumn ? "x" : "y"] += thickness;
    rest[isColumn ? "width" : "height"] -= thickness;
  }
  return boxes;
}
