//! What kind of value a package-level variable holds, as far as that tells who can change it.

use super::mention::Usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Of Go's library, and the same after any call of its methods: an error, a pattern, a lock.
    Sealed,
    /// A copy of it shares nothing with it.
    Flat,
    /// A slice, array or map of flat or sealed values.
    Table,
    /// A `sync.Once` or an atomic number, which only its own methods change.
    Guarded,
    Pool,
    Channel,
    /// Another name for something that is declared elsewhere.
    Alias,
    /// Whoever gets hold of it can change it.
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// All that it can do to the variable happens in that statement.
    Write,
    /// Any later code may change the variable through what this gives out.
    Escape,
}

impl Shape {
    pub fn access(self, usage: Usage) -> Access {
        match (self, usage) {
            (_, Usage::Inspected) => Access::Read,
            (Self::Pool, _) => Access::Write,
            (_, Usage::Addressed) => Access::Escape,
            (Self::Guarded, _) | (Self::Sealed | Self::Flat | Self::Table, Usage::Assigned) => {
                Access::Write
            }
            (Self::Sealed, _)
            | (Self::Flat, Usage::Whole)
            | (Self::Flat | Self::Table, Usage::Part | Usage::Called)
            | (Self::Alias, Usage::Called) => Access::Read,
            _ => Access::Escape,
        }
    }

    /// Whether a use may give other code a way to get at the variable.
    pub fn is_handed_on(self, usage: Usage) -> bool {
        match usage {
            Usage::Inspected | Usage::Called | Usage::Exchanged => false,
            // That is a loop over what it receives.
            Usage::Part => self != Self::Channel,
            _ => true,
        }
    }

    pub(super) fn is_flat(self) -> bool {
        matches!(self, Self::Flat | Self::Sealed)
    }

    /// For a type or function of Go's library, such as `sync.Mutex`.
    pub(super) fn of_library(name: &str) -> Option<Self> {
        const SEALED: [&str; 14] = [
            "errors.New",
            "fmt.Errorf",
            "log.",
            "slog.",
            "reflect.Type",
            "regexp.",
            "strings.NewReplacer",
            "strings.Replacer",
            "sync.Mutex",
            "sync.RWMutex",
            "time.Date",
            "time.Duration",
            "time.Location",
            "time.Time",
        ];
        const GUARDED: [&str; 4] = ["sync.Once", "atomic.Bool", "atomic.Int", "atomic.Uint"];
        let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        if is_among(&SEALED) && !name.starts_with("time.Timer") {
            Some(Self::Sealed)
        } else if is_among(&GUARDED) {
            Some(Self::Guarded)
        } else {
            (name == "sync.Pool").then_some(Self::Pool)
        }
    }

    pub(super) fn behind_pointer(self) -> Self {
        match self {
            Self::Sealed | Self::Guarded | Self::Pool => self,
            _ => Self::Open,
        }
    }
}
