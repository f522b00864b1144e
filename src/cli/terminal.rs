//! Whether escape sequences may be written.

use std::io::IsTerminal;

/// Whether `TERM` names a terminal that shows only plain text, as in Emacs and acme.
pub fn is_dumb() -> bool {
    std::env::var("TERM").is_ok_and(|name| name == "dumb" || name.starts_with("dumb-"))
}

pub fn takes_escapes(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && !is_dumb()
}
