//! Everything that starts `go`, or spells a command for it. Knows nothing of terminals.

pub mod selector;
