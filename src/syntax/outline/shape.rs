//! What kind of value a package-level variable holds, as far as that tells who can change it.

use super::mention::Usage;
use crate::syntax::stdlib::{self, Behaviour};
use crate::syntax::tree::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mutability {
    /// A value of Go's library that is the same after any call of its methods: an error, a pattern,
    /// a lock.
    Sealed,
    /// A value that shares nothing with its copies.
    Flat,
    /// A slice, array or map of flat or sealed values.
    Table,
    /// A `sync.Once` or an atomic number, which only its own methods change.
    Guarded,
    Pool,
    Channel,
    /// Another name for something that is declared elsewhere.
    Alias,
    /// A value that any code which gets hold of it can change.
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    /// The use gives out a way to change the variable, which later code may take or not.
    Escape,
    /// The use may change the variable, but only within its statement.
    Write,
}

impl Mutability {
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

    pub(super) fn is_flat(self) -> bool {
        matches!(self, Self::Flat | Self::Sealed)
    }

    /// The shape of a type of Go's library, or of what one of its functions makes.
    pub(super) fn of_library(name: Node<'_>) -> Option<Self> {
        let shapes = [
            (Behaviour::StatelessValue, Self::Sealed),
            (Behaviour::SynchronizedValue, Self::Guarded),
            (Behaviour::Pool, Self::Pool),
        ];
        let found = shapes
            .into_iter()
            .find(|&(behaviour, _)| stdlib::first_in_chain_has(name, behaviour));
        found.map(|(_, shape)| shape)
    }

    pub(super) fn behind_pointer(self) -> Self {
        match self {
            Self::Sealed | Self::Guarded | Self::Pool => self,
            _ => Self::Open,
        }
    }
}
