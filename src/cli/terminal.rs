//! Whether escape sequences may be written.

use std::io::IsTerminal;

/// Editors such as Emacs and acme give a terminal that shows only plain text.
pub fn is_dumb() -> bool {
    std::env::var("TERM").is_ok_and(|name| name == "dumb" || name.starts_with("dumb-"))
}

pub fn takes_escapes(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && !is_dumb()
}
