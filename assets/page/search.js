// Finds a file, a function or a test by parts of its name.

import { files, load } from "./data.js";
import { button, make } from "./dom.js";
import { depths, keyOf, names, packageOf } from "./entries.js";
import { List } from "./list.js";
import { open } from "./route.js";

/** @import {Changes} from "./route.js" */
/** @typedef {{kind: string, name: string, lower: string, note: string, route: () => Changes}} Findable */

export class Search {
  /** @type {Findable[]} */
  #all = [];
  /** @type {Findable[]} */
  #found = [];
  #field = make("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "A file, function or test, or FILE:LINE",
  });
  #none = make("p", "muted", "Nothing fits.");
  #list = new List("Matches", {
    draw: (row) => {
      const { kind, name, note } = this.#found[row];
      return [make("span", "badge", kind), make("span", "name", name), make("span", "note roomy", note)];
    },
    open: (row) => this.#choose(row),
  });
  element = make(
    "dialog",
    { class: "search", "aria-label": "Search", closedby: "any" },
    make(
      "div",
      "controls",
      this.#field,
      button("Close", () => this.element.close()),
    ),
    this.#none,
    this.#list.element,
  );

  #afterChoice;

  /** @param {() => void} afterChoice */
  constructor(afterChoice) {
    this.#afterChoice = afterChoice;
    this.#field.addEventListener("input", () => this.#update());
    this.#field.addEventListener("keydown", (event) => {
      if (event.key === "ArrowDown") this.#list.moveTo(this.#list.cursor + 1);
      else if (event.key === "ArrowUp") this.#list.moveTo(this.#list.cursor - 1);
      else if (event.key === "Enter") this.#choose(this.#list.cursor);
      else if (event.key === "Escape") this.element.close();
      else return;
      event.preventDefault();
    });
  }

  async open() {
    this.element.showModal();
    this.#field.select();
    if (this.#all.length === 0) this.#all = await findables();
    this.#update();
  }

  #update() {
    const [, query, line] = this.#field.value.trim().match(/^(.*?)(?::([1-9]\d*))?$/) ?? ["", "", ""];
    const parts = query
      .toLowerCase()
      .split(" ")
      .filter((part) => part !== "");
    this.#found = this.#all.filter(({ lower }) => parts.every((part) => lower.includes(part)));
    if (line) {
      const found = this.#found.filter(({ kind }) => kind === "file");
      this.#found = found.map((file) => ({
        ...file,
        kind: "line",
        name: `${file.name}:${line}`,
        route: () => ({ file: file.name, line }),
      }));
    }
    // The shorter a name, the more of it was typed.
    if (parts.length > 0) this.#found.sort((a, b) => a.name.length - b.name.length);
    this.#none.hidden = this.#found.length > 0;
    this.#list.reset(this.#found.length, 0);
  }

  /** @param {number} row */
  #choose(row) {
    if (row >= this.#found.length) return;
    this.element.close();
    open({ view: "source", ...this.#found[row].route() });
    this.#afterChoice();
  }
}

async function findables() {
  /** @type {(kind: string, name: string, note: string, route: () => Changes) => Findable} */
  const findable = (kind, name, note, route) => ({ kind, name, lower: name.toLowerCase(), note, route });
  const functions = await load("functions");
  return [
    ...files.map(({ path, percent }) => findable("file", path, percent, () => ({ file: path }))),
    ...functions.map(([name, file, line]) =>
      findable("function", name, files[file].path, () => ({ file: files[file].path, line })),
    ),
    ...names.map((name, entry) =>
      findable(depths[entry] > 0 ? "test" : "package", name, packageOf(entry), () => ({ test: keyOf(entry) })),
    ),
  ];
}
