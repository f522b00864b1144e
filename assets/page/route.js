// All that a view shows is in the address, so it can be pasted, and Back works.

import { make, say } from "./dom.js";

/** @import {Child} from "./dom.js" */
/** @typedef {Record<string, string | number | string[] | null>} Changes */

export function currentRoute() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * @param {Changes} changes Null takes a value away.
 * @param {URLSearchParams} route
 */
export function address(changes, route = new URLSearchParams()) {
  for (const [name, value] of Object.entries(changes)) {
    route.delete(name);
    for (const one of [value ?? []].flat()) route.append(name, String(one));
  }
  return `#${route.toString().replaceAll("%2F", "/")}`;
}

/**
 * Back returns to where this was called.
 * @param {Changes} changes
 * @param {URLSearchParams} route What to change, if not the present one.
 */
export function go(changes, route = currentRoute()) {
  const next = address(changes, route);
  if (next !== location.hash) history.pushState(null, "", next);
  dispatchEvent(new Event("popstate"));
}

/**
 * For a cursor's steps, which Back should not retrace.
 * @param {Changes} changes
 */
export function step(changes) {
  history.replaceState(null, "", address(changes, currentRoute()));
  dispatchEvent(new Event("popstate"));
}

/**
 * A place in a list, or else the first. It says so if the address names one that is not there.
 * @param {number} found -1 for none.
 * @param {URLSearchParams} route
 * @param {string} name In the address.
 */
export function foundOrFirst(found, route, name, noun = name) {
  if (found < 0 && route.has(name)) say(`This page has no ${noun} ${route.get(name)}`);
  return Math.max(0, found);
}

/** @param {Changes} route */
export function open(route) {
  go(route, new URLSearchParams());
}

/**
 * @param {Changes} route
 * @param {Child[]} children
 */
export function link(route, ...children) {
  return make("a", { href: address(route) }, ...children);
}
