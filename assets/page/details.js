// What is known of the selected tests, and the files that they run.

import { failures, files, index, load, loadDetail, loadFile } from "./data.js";
import { button, count, duration, fill, make, panel, prose, scroller } from "./dom.js";
import {
  comparisonOf,
  counts,
  entryEnds,
  entryLink,
  entryOfTest,
  firstTests,
  glyphOf,
  isTest,
  names,
  packageOf,
} from "./entries.js";
import { List } from "./list.js";
import { currentRoute, go, link } from "./route.js";

/** @import {Selection} from "./selection.js" */

const MOST_NAMES = 5;

export class DetailsPane {
  #key = "";
  /** @type {{file: number, statements: number[]}[]} */
  #rows = [];
  /** @type {Selection["looks"]} */
  #looks = [];
  #heading = make("h2");
  #about = scroller("about", "About the selection");
  #totals = make("h3");
  #files = new List("Files that the selection runs", {
    draw: (row) => [
      make("span", { class: "name", title: files[this.#rows[row].file].path }, files[this.#rows[row].file].path),
      make("span", "note", ...this.#figures(this.#rows[row].statements)),
    ],
    open: (row) => go({ file: files[this.#rows[row].file].path, line: null }),
  });
  element = panel("details", this.#heading, this.#about, this.#totals, this.#files.element);

  /** @param {Selection} selection */
  async show(selection) {
    if (selection.key === this.#key) return;
    this.#key = selection.key;
    this.element.hidden = selection.isEmpty;
    if (selection.isEmpty) return;
    const about = await describe(selection);
    if (selection.key !== this.#key) return;
    const title = selection.versus.length > 0 ? "Comparison" : "Selection";
    fill(this.#heading, make("span", "name", title), button("Clear", clearSelection));
    fill(this.#about, ...about);
    this.#totals.textContent = "Counting…";
    this.#files.reset(0);
    // The source need not wait for every file to be looked into.
    setTimeout(() => this.#count(selection));
  }

  /** @param {Selection} selection */
  async #count(selection) {
    const rows = [];
    const totals = selection.looks.map(() => 0);
    for (const number of await selection.files()) {
      const file = await loadFile(number);
      if (selection.key !== this.#key) return;
      const statements = selection.looks.map(() => 0);
      for (const [block, look] of selection.paint(file).entries()) {
        if (!look) continue;
        statements[selection.looks.indexOf(look)] += file.statements[block];
        totals[selection.looks.indexOf(look)] += file.statements[block];
      }
      if (statements.some((some) => some > 0)) rows.push({ file: number, statements });
    }
    this.#rows = rows;
    this.#looks = selection.looks;
    fill(
      this.#totals,
      make("span", "name", `Statements in ${count(rows.length, "file")}`),
      make("span", "note", ...this.#figures(totals)),
    );
    this.#files.reset(rows.length, 0);
  }

  /** @param {number[]} statements */
  #figures(statements) {
    return this.#looks.flatMap((look, place) =>
      statements[place] === 0
        ? []
        : [make("span", { class: `glyph ${look.name}`, title: look.words }, look.glyph), `${statements[place]} `],
    );
  }
}

export function clearSelection() {
  go({ test: null, versus: null });
}

/** Of two marked entries, the first becomes A and the second B. */
export function compareMarked() {
  const keys = currentRoute().getAll("test");
  if (keys.length === 2) go({ test: keys[0], versus: keys[1] });
  return keys.length === 2;
}

/** @param {Selection} selection */
async function describe({ entries, versus, tests }) {
  const named = (/** @type {number} */ entry) => make("p", "title", glyphOf(entry), names[entry]);
  if (versus.length > 0) {
    return [
      ...entries.map((entry) => make("p", "title", make("span", "glyph unique", "A"), entryLink(entry))),
      ...versus.map((entry) => make("p", "title", make("span", "glyph redundant", "B"), entryLink(entry))),
      make("p", "muted", ...prose("`n` and `N` go to the next and the previous difference.")),
    ];
  }
  const about = entries.slice(0, MOST_NAMES).map(named);
  if (entries.length > MOST_NAMES) about.push(make("p", "muted", `and ${entries.length - MOST_NAMES} more`));
  const [entry] = entries;
  if (entries.length === 1 && isTest(entry)) {
    about.push(...(await describeTest(firstTests[entry])));
  } else {
    const selected = entries.length === 1 ? counts[entry] : tests.reduce((sum, one) => sum + one, 0);
    about.push(
      make("p", "", `${count(selected, "test")} `, entries.length === 2 && button("Compare the two", compareMarked)),
    );
  }
  const own = failures.filter(([failed]) => entries.some((one) => one <= failed && failed < entryEnds[one]));
  return [
    ...about,
    ...own
      .slice(0, MOST_NAMES)
      .flatMap(([failed, output]) => [
        make("p", "failure", `${names[failed]} did not pass`),
        output !== "" && make("pre", "output", output),
      ]),
  ];
}

/** @param {number} test */
async function describeTest(test) {
  const [detail, figures] = await Promise.all([loadDetail(test), load("figures")]);
  const seconds = figures.seconds[test];
  const scoped = figures.scoped[test];
  const where = [detail.place ?? packageOf(entryOfTest[test]), seconds === null ? null : duration(seconds)];
  const reach = scoped === null ? "" : `, ${scoped} of those that it could reach`;
  const lines = [
    make("p", "muted", where.filter((part) => part !== null).join(" · ")),
    make("p", "", make("strong", "", index.verdicts[index.testVerdicts[test]].name), `: ${detail.reason}`),
    make("p", "", `It runs ${count(figures.ran[test], "statement")}${reach}.`),
  ];
  if (detail.advice) lines.push(make("p", "", ...prose(detail.advice)));
  for (const other of detail.standIns) {
    lines.push(
      make("p", "", "Stand-in: ", entryLink(entryOfTest[other]), " · ", link(comparisonOf(test, other), "compare")),
    );
  }
  return lines;
}
