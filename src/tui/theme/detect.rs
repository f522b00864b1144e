//! What this terminal can show, and on what background.

use std::time::Duration;

use terminal_colorsaurus::{QueryOptions, ThemeMode};

use super::color::Depth;

/// How long to wait for the terminal to tell its background. The first frame waits for that, and a
/// few terminals never answer.
const QUERY_TIMEOUT: Duration = Duration::from_millis(100);

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

pub fn depth() -> Depth {
    let term = variable("TERM");
    let says_so = matches!(variable("COLORTERM").as_str(), "truecolor" | "24bit");
    if says_so || cfg!(windows) || term.ends_with("direct") {
        Depth::Full
    } else if term.contains("256") {
        Depth::Palette
    } else {
        Depth::Sixteen
    }
}

pub fn suitable_theme() -> &'static str {
    if !variable("NO_COLOR").is_empty() {
        return "mono";
    }
    let mut options = QueryOptions::default();
    options.timeout = QUERY_TIMEOUT;
    let is_light = terminal_colorsaurus::theme_mode(options).map_or_else(
        |_| matches!(variable("COLORFGBG").rsplit(';').next(), Some("7" | "15")),
        |mode| mode == ThemeMode::Light,
    );
    if is_light { "light" } else { "dark" }
}
