//! What a terminal without UTF-8, or with only 16 colours, gets instead.

use std::sync::LazyLock;

use ratatui::buffer::Buffer;
use regex::bytes::{Captures, Regex};

/// noren's own glyphs, each with the character that stands for it.
const ASCII: [(&str, char); 27] = [
    ("◆", '#'),
    ("◇", 'o'),
    ("≈", '%'),
    ("✗", 'x'),
    ("✓", 'v'),
    ("○", '_'),
    ("⊂", '<'),
    ("⊘", '/'),
    ("⚑", 'P'),
    ("★", 'V'),
    ("½", 'h'),
    ("≠", '^'),
    ("●", '*'),
    ("◦◌·", '.'),
    ("…", '~'),
    ("⋮", ':'),
    ("│▏", '|'),
    ("┃▌", 'I'),
    ("─┄–", '-'),
    ("━▄▅▆▇█", '='),
    ("▁▂▃", '_'),
    ("╭╮╰╯", '+'),
    ("›→▸", '>'),
    ("‹", '<'),
    ("▾↓", 'v'),
    ("↑", '^'),
    ("µ", 'u'),
];

/// Whether the locale says that the terminal reads UTF-8. No locale at all means C, which does not.
pub fn reads_utf8() -> bool {
    let values = ["LC_ALL", "LC_CTYPE", "LANG"].map(|name| std::env::var(name).unwrap_or_default());
    let locale = values.iter().find(|value| !value.is_empty());
    cfg!(windows) || locale.is_some_and(|it| it.to_lowercase().replace('-', "").contains("utf8"))
}

pub fn use_ascii(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        let symbol = cell.symbol();
        if !symbol.is_ascii()
            && let Some(&(_, plain)) = ASCII.iter().find(|(glyphs, _)| glyphs.contains(symbol))
        {
            cell.set_char(plain);
        }
    }
}

/// Rewrites the first 16 colours of the palette as the codes that any colour terminal knows.
/// crossterm writes even those in the form for 256.
pub fn with_basic_colours(output: &[u8]) -> Vec<u8> {
    static STYLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("a valid pattern"));
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b([34])8;5;(1[0-5]|[0-9])([;m])").expect("a valid pattern"));
    let basic = |colour: &Captures<'_>| {
        let index: u8 = String::from_utf8_lossy(&colour[2]).parse().unwrap_or(0);
        let first = if &colour[1] == b"3" { 30 } else { 40 };
        let brightness = if index < 8 { 0 } else { 60 };
        let end = String::from_utf8_lossy(&colour[3]);
        format!("{}{end}", first + brightness + index % 8)
    };
    let restyle = |style: &Captures<'_>| COLOUR.replace_all(&style[0], basic).into_owned();
    STYLE.replace_all(output, restyle).into_owned()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::tui::popups::legend::glyphs;

    #[test]
    fn the_glyphs_of_one_place_stay_apart_in_ascii() {
        for of_place in glyphs().chunk_by(|a, b| a.place == b.place) {
            let signs = of_place.iter().map(|glyph| glyph.sign).unique();
            let mut buffer = Buffer::with_lines([signs.filter(|&it| it != "12").join("")]);
            use_ascii(&mut buffer);
            let plain = Vec::from_iter(buffer.content.iter().map(|cell| cell.symbol()));
            assert!(plain.iter().all(|sign| sign.is_ascii()), "{plain:?}");
            assert!(plain.iter().all_unique(), "{plain:?}");
        }
    }

    #[test]
    fn only_the_colours_in_styles_are_rewritten() {
        let output = b"\x1b[38;5;1;48;5;12m38;5;1\x1b[38;5;120m";
        assert_eq!(
            with_basic_colours(output),
            b"\x1b[31;104m38;5;1\x1b[38;5;120m"
        );
    }
}
