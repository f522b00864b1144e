//! What a test process noted of its scopes, and how it can be told from other processes.

use super::words::Words;

// The fields of a note.
const KIND: usize = 1;
const SCOPE: usize = 2;
const PROCESS: usize = 3;
const TIME: usize = 4;
const TEXT: usize = 5;

#[derive(Debug)]
pub struct ScopeNote {
    pub scope: usize,
    pub about: NoteKind,
}

#[derive(Debug)]
pub enum NoteKind {
    Start(ChildStart),
    Framework(String),
    Ordered,
    /// The absolute path of a file that was opened or looked up.
    Opened(String),
    /// No more files are noted.
    TooManyOpened,
    /// The import path of a linked package that did not compile with counters.
    Uncounted(String),
    /// The package variable with this name has another value than before the scope.
    ChangedVariable(String),
    UnseenVariable(String),
    VariableWithPool(String),
    /// The name of a variable, a space, and that of a struct type that it refers to.
    VariableHolds(String),
}

impl NoteKind {
    pub fn is_about_variable(&self) -> bool {
        matches!(
            self,
            Self::ChangedVariable(_)
                | Self::UnseenVariable(_)
                | Self::VariableWithPool(_)
                | Self::VariableHolds(_)
        )
    }
}

/// The start of a child process, as its parent noted it.
#[derive(Debug)]
pub struct ChildStart {
    /// The program's name, and for `go` also its command.
    pub program: String,
    pub process: u32,
    /// The time just before the start, on the clock of [`ProcessIdentity::time`].
    pub time: u32,
}

/// A process's id, its parent's, and when it started. The time tells apart processes to which the
/// system gave the same id.
#[derive(Clone, Copy, Debug, Default)]
pub struct ProcessIdentity {
    pub process: u32,
    pub parent: u32,
    /// When the process started, in milliseconds on a clock that wraps around.
    pub time: u32,
}

impl ProcessIdentity {
    pub(super) fn at(words: Words<'_>, place: usize) -> Self {
        Self {
            process: words.at(place) as u32,
            parent: words.at(place + 1) as u32,
            time: words.at(place + 2) as u32,
        }
    }

    /// How many milliseconds after `start` this process started, or `None` if it started earlier.
    pub fn time_since(self, start: &ChildStart) -> Option<u32> {
        u32::try_from(self.time.wrapping_sub(start.time).cast_signed()).ok()
    }
}

pub(super) fn list(words: Words<'_>, head: usize) -> Vec<ScopeNote> {
    let note = |item: usize| {
        let about = match words.at(item + KIND) {
            1 => NoteKind::Start(ChildStart {
                program: words.text(item + TEXT),
                process: words.at(item + PROCESS) as u32,
                time: words.at(item + TIME) as u32,
            }),
            2 => NoteKind::Framework(words.text(item + TEXT)),
            3 => NoteKind::Ordered,
            4 => NoteKind::Opened(words.text(item + TEXT)),
            5 => NoteKind::TooManyOpened,
            6 => NoteKind::Uncounted(words.text(item + TEXT)),
            7 => NoteKind::ChangedVariable(words.text(item + TEXT)),
            8 => NoteKind::UnseenVariable(words.text(item + TEXT)),
            9 => NoteKind::VariableWithPool(words.text(item + TEXT)),
            10 => NoteKind::VariableHolds(words.text(item + TEXT)),
            _ => return None,
        };
        let scope = words.at(item + SCOPE);
        Some(ScopeNote { scope, about })
    };
    words.list(head).into_iter().filter_map(note).collect()
}
