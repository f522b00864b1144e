// Syntax colours for Go.

import { make } from "./dom.js";

const KEYWORDS =
  "break|case|chan|const|continue|default|defer|else|fallthrough|for|func|go|goto|if|import|interface|map|package|range|return|select|struct|switch|type|var";
const TYPES =
  "any|bool|byte|comparable|complex(?:64|128)|error|float(?:32|64)|u?int(?:8|16|32|64)?|rune|string|uintptr";
const LETTER = String.raw`[\p{L}\p{N}_]`;

/** The first that fits wins. A plain name has no colour, and is there so that no part of it matches. */
const TOKENS = {
  comment: String.raw`//.*|/\*[^]*?\*/`,
  string: String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\x60[^\x60]*\x60`,
  keyword: `(?:${KEYWORDS})(?!${LETTER})`,
  type: `(?:${TYPES})(?!${LETTER})`,
  constant: String.raw`(?:true|false|nil|iota)(?!${LETTER})|\d[\w.]*`,
  function: String.raw`${LETTER}+(?=\()`,
  plain: `${LETTER}+`,
};
const TOKEN_KINDS = Object.keys(TOKENS);
const PLAIN = TOKEN_KINDS.length - 1;
const TOKEN = new RegExp(`(${Object.values(TOKENS).join(")|(")})`, "gu");

/**
 * The kind of each character.
 * @param {string} code
 */
export function tokenKinds(code) {
  const kinds = new Uint8Array(code.length).fill(PLAIN);
  for (const match of code.matchAll(TOKEN)) {
    kinds.fill(match.indexOf(match[0], 1) - 1, match.index, match.index + match[0].length);
  }
  return kinds;
}

/**
 * @param {string} code
 * @param {Uint8Array} kinds
 */
export function coloured(code, kinds = tokenKinds(code)) {
  const pieces = [];
  for (let from = 0, to = 1; from < code.length; to++) {
    if (to < code.length && kinds[to] === kinds[from]) continue;
    const text = code.slice(from, to);
    pieces.push(kinds[from] === PLAIN ? text : make("span", TOKEN_KINDS[kinds[from]], text));
    from = to;
  }
  return pieces;
}
