// Builds the frame, and shows the view that the address names.

import { Advice } from "./advice.js";
import { failures, index } from "./data.js";
import { button, count, fill, make, notice, say } from "./dom.js";
import { testCount } from "./entries.js";
import { Explore } from "./explore.js";
import { listenToKeys } from "./keys.js";
import { Overlap } from "./overlap.js";
import { Overview } from "./overview.js";
import { Ranking } from "./ranking.js";
import { currentRoute, foundOrFirst, go, link } from "./route.js";
import { Search } from "./search.js";
import { Survivors } from "./survivors.js";

/** @import {View} from "./types.js" */

/** @type {Record<string, {title: string, make: () => View}>} */
const VIEWS = {
  overview: { title: "Summary", make: () => new Overview() },
  source: { title: "Source", make: () => new Explore() },
  tests: { title: "Tests", make: () => new Ranking() },
  overlap: { title: "Overlap", make: () => new Overlap() },
  advice: { title: "Prune", make: () => new Advice() },
  mutants: { title: "Mutants", make: () => new Survivors() },
};

/** @type {Map<string, View>} */
const views = new Map();
const tabs = Object.entries(VIEWS).map(([view, { title }]) => ({ view, element: link({ view }, title) }));
const main = make("main");
const search = new Search(async () => (await explore()).showCode());
let showing = Promise.resolve();

async function showRoute() {
  const route = currentRoute();
  say("");
  const known = Object.keys(VIEWS);
  const name = known[foundOrFirst(known.indexOf(route.get("view") ?? ""), route, "view")];
  const view = views.get(name) ?? VIEWS[name].make();
  views.set(name, view);
  const isEntered = view.element.parentNode !== main;
  if (isEntered) fill(main, view.element);
  for (const tab of tabs) tab.element.ariaCurrent = tab.view === name ? "page" : null;
  document.title = `${VIEWS[name].title} · ${index.title}`;
  main.ariaBusy = "true";
  await view.show(route);
  main.ariaBusy = null;
  // A tab leads back to where its view was left.
  if (currentRoute().get("view") === name) tabs[known.indexOf(name)].element.href = location.hash;
  if (isEntered || document.activeElement === document.body) view.start.focus({ preventScroll: true });
}

/** @param {number} place */
function openTab(place) {
  go({}, new URLSearchParams(tabs[place].element.hash.slice(1)));
}

async function explore() {
  if (currentRoute().get("view") !== "source") openTab(Object.keys(VIEWS).indexOf("source"));
  await showing;
  return /** @type {Explore} */ (views.get("source"));
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const help = listenToKeys({ explore, search: () => search.open(), openTab, views: Object.keys(VIEWS) });
const recorded =
  index.recordedAt === null
    ? ""
    : ` · recorded ${new Date(index.recordedAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`;
document.body.prepend(
  make(
    "header",
    "",
    make("h1", "", index.title),
    make(
      "p",
      "muted",
      failures.length > 0 && link({ view: "overview" }, make("span", "failure", `${failures.length} failed`)),
      ` ${index.places[0].percent} covered · ${count(testCount, "test")}`,
      make("span", "roomy", recorded),
    ),
    make("nav", { "aria-label": "Views" }, ...tabs.map((tab) => tab.element)),
    make(
      "div",
      "controls",
      button("Search /", () => search.open()),
      button("Theme", switchTheme),
      make(
        "span",
        "roomy",
        button("Keys ?", () => help.showModal()),
      ),
    ),
  ),
  main,
  make("footer", "", notice),
  search.element,
  help,
);
addEventListener("popstate", () => {
  showing = showRoute();
});
showing = showRoute();
