//! TOML, for themes and settings, with errors of one line and in a user's words.

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

use crate::base::text;

const QUOTED_CELLS: usize = 60;

/// How serde begins to name a type, and what a user would write for it.
const TYPES: [(&str, &str); 10] = [
    ("u32", "a whole number, without quotes"),
    ("usize", "a whole number from 0 up, without quotes"),
    ("f64", "a number, without quotes"),
    ("a boolean", "true or false, without quotes"),
    ("a string", "a text in quotes"),
    ("a sequence", "a list, such as [\"a\", \"b\"]"),
    (
        "a map",
        "a section, with its name in [brackets] on a line of its own",
    ),
    (
        "struct ",
        "a section, with its name in [brackets] on a line of its own",
    ),
    ("a spanned value", "a text in quotes"),
    ("enum ", "a text in quotes"),
];

/// How the parser begins to describe a mistake, and what to do about it.
const MISTAKES: [(&str, &str); 9] = [
    ("string values must be quoted", "put the text in quotes"),
    ("invalid basic string", "close the quotes"),
    ("invalid literal string", "close the quotes"),
    (
        "missing escaped value",
        "write a backslash as \\\\, or use 'single quotes'",
    ),
    (
        "too few unicode value digits",
        "write a backslash as \\\\, or use 'single quotes'",
    ),
    ("key with no value", "write it as name = value"),
    ("duplicate key", "this is set twice; remove one"),
    ("wanted ", "write a text in quotes"),
    ("invalid float", "write a number, or put the text in quotes"),
];

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    let text = text.trim_start_matches('\u{feff}');
    toml::from_str(text).map_err(|error| {
        let number = line_at(text, error.span().map_or(0, |span| span.start));
        let line = text.lines().nth(number - 1).unwrap_or_default();
        let line = text::truncate(line.trim(), QUOTED_CELLS);
        anyhow!(
            "line {number}: {} (in `{line}`)",
            in_plain_words(error.message().trim())
        )
    })
}

/// The line, from 1, that a byte is on.
pub fn line_at(text: &str, offset: usize) -> usize {
    let before = text.bytes().take(offset);
    1 + before.filter(|&byte| byte == b'\n').count()
}

fn in_plain_words(message: &str) -> String {
    let look_up = |table: &[(&str, &'static str)], words: &str| {
        let found = table.iter().find(|(start, _)| words.starts_with(start));
        found.map(|&(_, plain)| plain)
    };
    if let Some(advice) = look_up(&MISTAKES, message) {
        return advice.to_owned();
    }
    let Some((found, expected)) = message.rsplit_once(", expected ") else {
        return message.to_owned();
    };
    if let Some(name) = found.strip_prefix("unknown field ") {
        format!("there is no setting {name} here; use {expected}")
    } else if let Some(name) = found.strip_prefix("unknown variant ") {
        format!("{name} is not known; use {expected}")
    } else if let Some(plain) = look_up(&TYPES, expected) {
        format!("write {plain}")
    } else {
        message.to_owned()
    }
}
