// The keys that work anywhere, and the help that lists them. They are the explorer's.

import { clearSelection, compareMarked } from "./details.js";
import { button, make, say } from "./dom.js";
import { currentRoute } from "./route.js";

/** @import {Explore} from "./explore.js" */
/** @typedef {{keys: string[], help: string, act?: (place: number) => void}} Binding */

/**
 * @param {object} page
 * @param {() => Promise<Explore>} page.explore Goes to the source first.
 * @param {() => void} page.search
 * @param {(place: number) => void} page.openTab
 * @param {string[]} page.views
 */
export function listenToKeys({ explore, search, openTab, views }) {
  const directions = /** @type {const} */ ([1, -1]);
  const jumpTo = (/** @type {string} */ kind) => async (/** @type {number} */ place) =>
    (await explore()).jump([kind], directions[place]);
  /** Those with no `act` belong to whatever has the focus. */
  const bindings = /** @type {Binding[]} */ ([
    { keys: ["j", "k"], help: "Move down, up. The arrows do too" },
    { keys: ["g", "G"], help: "Go to the top, the bottom" },
    { keys: ["h", "l"], help: "Fold, unfold" },
    { keys: ["Tab"], help: "Go to the next pane" },
    { keys: ["Enter"], help: "Follow: a test to its lines, a line to its tests" },
    { keys: ["Space"], help: "Add a test to the selection" },
    {
      keys: ["c"],
      help: "Compare two selected tests",
      act: () => compareMarked() || say("Select two tests with Space first"),
    },
    {
      keys: ["Escape"],
      help: "Clear the selection",
      act: () => currentRoute().get("view") === "source" && clearSelection(),
    },
    { keys: ["Backspace"], help: "Go back", act: () => history.back() },
    { keys: ["/", "f"], help: "Find a file, function or test", act: search },
    { keys: ["x", "X"], help: "Next, previous code that never ran", act: jumpTo("uncovered") },
    { keys: ["u", "U"], help: "Next, previous code that one test runs", act: jumpTo("unique") },
    { keys: ["o", "O"], help: "Next, previous code that only redundant tests run", act: jumpTo("redundant") },
    { keys: ["m", "M"], help: "Next, previous changed line or survivor", act: jumpTo("marked") },
    {
      keys: ["n", "N"],
      help: "Next, previous difference, or code worth a look",
      act: async (place) => {
        const view = await explore();
        await view.jump(view.kindsWorthALook, directions[place]);
      },
    },
    {
      keys: ["]", "["],
      help: "Next, previous file",
      act: async (place) => (await explore()).nextFile(directions[place]),
    },
    {
      keys: views.map((_, place) => String(place + 1)),
      help: "Go to a view",
      act: openTab,
    },
    { keys: ["?"], help: "Show these keys", act: () => help.showModal() },
  ]);
  const rows = bindings.flatMap(({ keys, help }) => [
    make("dt", "", ...keys.map((key) => make("kbd", "", key))),
    make("dd", "", help),
  ]);
  /** @type {HTMLDialogElement} */
  const help = make(
    "dialog",
    { "aria-label": "Keys", closedby: "any" },
    make(
      "h2",
      "",
      make("span", "name", "Keys"),
      button("Close", () => help.close()),
    ),
    make("dl", "", ...rows),
  );

  addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof HTMLElement && event.target.closest("input, select, dialog");
    if (isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const binding = bindings.find(({ keys }) => keys.includes(event.key));
    if (!binding?.act) return;
    event.preventDefault();
    binding.act(binding.keys.indexOf(event.key));
  });
  return help;
}
