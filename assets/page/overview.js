// The first view: what failed, what changed, the totals, and the code as a map and as a tree.

import { failures, files, index, statementsOf } from "./data.js";
import { count, fill, make, panel, paragraphs } from "./dom.js";
import { glyphOf, keyOf, names, testCount } from "./entries.js";
import { bar, FolderTree } from "./folders.js";
import { List } from "./list.js";
import { foundOrFirst, link, open } from "./route.js";
import { CLASS_LOOKS } from "./selection.js";
import { Treemap } from "./treemap.js";

/** @import {Child} from "./dom.js" */
/** @import {Changes} from "./route.js" */
/** @import {Diff, Place} from "./types.js" */

export class Overview {
  #treemap = new Treemap(openPlace);
  #folders = new FolderTree(openPlace);
  #trail = make("h2");
  start = this.#folders.list.element;
  element = make(
    "div",
    "overview",
    index.warnings.length > 0 && panel("warning", "Warnings", ...paragraphs(index.warnings)),
    failures.length > 0 &&
      entriesPanel(
        `${count(failures.length, "test")} did not pass`,
        failures.map(([entry]) => entry),
      ),
    index.diff && changesPanel(index.diff),
    index.diff !== null &&
      index.diff.tests.length > 0 &&
      entriesPanel(count(index.diff.tests.length, "new test"), index.diff.tests),
    totals(),
    make(
      "div",
      "places",
      panel(
        "map",
        this.#trail,
        this.#treemap.element,
        make("p", "legend", "Area is statements. The hatched part never ran."),
      ),
      this.#folders.element,
    ),
  );

  /** @param {URLSearchParams} route */
  async show(route) {
    const wanted = index.places.findIndex((place) => place.file === null && place.path === route.get("folder"));
    const folder = foundOrFirst(wanted, route, "folder");
    const steps = index.places[folder].path.split("/").filter((name) => name !== "");
    const trail = steps.flatMap((name, at) => [
      " / ",
      link({ view: "overview", folder: steps.slice(0, at + 1).join("/") }, name),
    ]);
    fill(this.#trail, make("span", "name", steps.length > 0 ? link({ view: "overview" }, "Map") : "Map", ...trail));
    this.#treemap.show(folder);
    this.#folders.show();
  }
}

/** @param {Place} place */
function openPlace(place) {
  open(place.file === null ? { view: "overview", folder: place.path } : { view: "source", file: place.path });
}

function totals() {
  const [whole] = index.places;
  const term = (
    /** @type {{name: string, glyph: string}} */ look,
    /** @type {number} */ total,
    /** @type {Child} */ words,
  ) =>
    total > 0 &&
    make(
      "li",
      "",
      make("span", `glyph ${look.name}`, look.glyph),
      make("b", "", total.toLocaleString("en")),
      " ",
      words,
    );
  const card = (/** @type {string} */ figure, /** @type {string} */ words, /** @type {Child[]} */ ...rest) =>
    panel("card", make("h2", "", make("b", "", figure), words), ...rest);
  return make(
    "div",
    "cards",
    card(
      whole.percent,
      `of ${count(statementsOf(whole), "statement")} ran`,
      bar(whole.tally),
      make("ul", "", ...CLASS_LOOKS.map((look, at) => term(look, whole.tally[at], look.words))),
    ),
    card(
      testCount.toLocaleString("en"),
      `${testCount === 1 ? "test" : "tests"}, ${index.redundant.toLocaleString("en")} redundant`,
      make(
        "ul",
        "",
        ...index.verdicts.map((verdict) =>
          term(verdict, verdict.total, link({ view: "tests", verdict: verdict.name }, verdict.name)),
        ),
      ),
    ),
    card(
      index.candidates?.toLocaleString("en") ?? "?",
      index.candidates === 1 ? "test can go" : "tests can go",
      make(
        "p",
        "",
        link(
          { view: "advice" },
          index.candidates === null ? "See why noren could not tell" : "See which, and what spares the others",
        ),
      ),
    ),
    card(
      `${index.survivors?.toLocaleString("en") ?? "?"}${index.hasUntriedMutants ? "+" : ""}`,
      index.survivors === 1 ? "survivor" : "survivors",
      make(
        "p",
        "",
        index.survivors === null
          ? "No mutant was tried."
          : link({ view: "mutants" }, "See the changes that no test notices"),
      ),
    ),
  );
}

/** @param {Diff} diff */
function changesPanel({ reference, lines, covered, stretches }) {
  const verdict =
    covered === null ? "could not tell; see the warnings" : `${covered} of ${count(lines, "changed line")} ran`;
  return shortList(`Since ${reference}: ${verdict}`, stretches.length, (row) => {
    const [file, first, last, hasRun] = stretches[row];
    const { path } = files[file];
    return {
      cells: [
        make("span", `glyph ${hasRun ? "shared" : "uncovered"}`, hasRun ? "│" : "✗"),
        make("span", "name", `${path}:${first}${last > first ? `-${last}` : ""}`),
        make("span", "note", hasRun ? "ran" : "never ran"),
      ],
      route: { view: "source", file: path, line: first },
    };
  });
}

/**
 * @param {string} title
 * @param {number[]} entries
 */
function entriesPanel(title, entries) {
  return shortList(title, entries.length, (row) => ({
    cells: [glyphOf(entries[row]), make("span", "name", names[entries[row]])],
    route: { view: "source", test: keyOf(entries[row]) },
  }));
}

/**
 * @param {string} title
 * @param {number} length
 * @param {(row: number) => {cells: Child[], route: Changes}} rowAt
 */
function shortList(title, length, rowAt) {
  const list = new List(title, { draw: (row) => rowAt(row).cells, open: (row) => open(rowAt(row).route) });
  list.reset(length);
  return panel("short", title, list.element);
}
