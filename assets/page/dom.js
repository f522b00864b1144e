// Makes elements. A string only ever becomes a text node, so nothing in the data can be markup.

/** @typedef {Node | string | null | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes Or just the classes.
 * @param {Child[]} children
 */
export function make(tag, attributes = "", ...children) {
  const element = document.createElement(tag);
  if (typeof attributes !== "string") {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  } else if (attributes) {
    element.className = attributes;
  }
  return fill(element, ...children);
}

/**
 * @template {HTMLElement} Parent
 * @param {Parent} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== null && child !== false));
  return element;
}

/**
 * @param {string} kind
 * @param {string | HTMLElement} heading
 * @param {Child[]} children
 */
export function panel(kind, heading, ...children) {
  const title = typeof heading === "string" ? make("h2", "", heading) : heading;
  return make("section", `panel ${kind}`, title, ...children);
}

/**
 * @param {string} label
 * @param {() => void} act
 */
export function button(label, act) {
  const element = make("button", { type: "button" }, label);
  element.addEventListener("click", act);
  return element;
}

/**
 * Words with their code between backticks.
 * @param {string} words
 */
export function prose(words) {
  const parts = words.split("`");
  if (parts.length % 2 === 0) return [words];
  return parts.map((part, place) => (place % 2 ? make("code", "", part) : part));
}

/** @param {string[]} notes */
export function paragraphs(notes) {
  return notes.map((note) => make("p", "", ...prose(note)));
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  return seconds < 1 ? `${(seconds * 1000).toFixed(seconds < 0.01 ? 2 : 0)} ms` : `${seconds.toFixed(1)} s`;
}

/**
 * A scrolling box must take the focus, or the keyboard cannot scroll it.
 * @param {string} kind
 * @param {string} label
 */
export function scroller(kind, label) {
  return make("div", { class: kind, tabindex: "0", role: "group", "aria-label": label });
}

export const notice = make("div", { id: "notice", role: "status" });

/** @param {string} words */
export function say(words) {
  notice.textContent = words;
}
