// The Mutants view: the changes that no test notices.

import { files, load } from "./data.js";
import { count, fill, make, panel, paragraphs, prose, scroller } from "./dom.js";
import { entryLink } from "./entries.js";
import { nameOf } from "./folders.js";
import { coloured } from "./highlight.js";
import { List } from "./list.js";
import { foundOrFirst, go, link, step } from "./route.js";

/** @import {Survivor} from "./types.js" */

export class Survivors {
  /** @type {Survivor[]} */
  #survivors = [];
  #heading = make("h2");
  #notes = make("div", "muted");
  #about = scroller("about", "The survivor");
  #list = new List("Survivors", {
    draw: (row) => {
      const { needs, file, line, change } = this.#survivors[row];
      return [
        make("span", `badge ${needs === "check" ? "redundant" : "shared"}`, needs),
        make("span", "name", make("span", "muted", `${nameOf(files[file])}:${line} `), ...prose(change)),
      ];
    },
    open: (row) => go({ id: this.#survivors[row].id }),
    moved: (row) => step({ id: this.#survivors[row].id }),
  });
  #detail = panel("", "Survivor", this.#about);
  start = this.#list.element;
  element = make("div", "split", panel("", this.#heading, this.#notes, this.#list.element), this.#detail);

  /** @param {URLSearchParams} route */
  async show(route) {
    const { survivors, notes } = await load("survivors");
    this.#survivors = survivors;
    this.#heading.textContent = `Changes that no test notices${survivors.length > 0 ? `, on ${count(survivors.length, "line")}` : ""}`;
    fill(this.#notes, ...paragraphs(notes));
    const wanted = survivors.findIndex(({ id }) => id === route.get("id"));
    const row = foundOrFirst(wanted, route, "id", "survivor");
    this.#list.reset(survivors.length, row);
    this.#detail.hidden = survivors.length === 0;
    if (survivors.length > 0) fill(this.#about, ...describeSurvivor(survivors[row]));
  }
}

/** @param {Survivor} survivor */
function describeSurvivor(survivor) {
  const { path } = files[survivor.file];
  return [
    make(
      "p",
      "title",
      link({ view: "source", file: path, line: survivor.line }, `${path}:${survivor.line}`),
      ` in ${survivor.function}`,
    ),
    make("pre", "tint uncovered", "- ", ...coloured(survivor.before)),
    survivor.after !== "" && make("pre", "tint shared", "+ ", ...coloured(survivor.after)),
    make("p", "", ...prose(survivor.reason)),
    survivor.extend === null
      ? make("p", "", "Write a new test.")
      : make("p", "", "Extend ", entryLink(survivor.extend), "."),
    make("p", "muted", ...prose(`\`noren mutate --id ${survivor.id}\` tries it again.`)),
  ];
}
