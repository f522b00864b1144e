//! Whether the code after a statement runs.

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Flow {
    #[default]
    Continues,
    MayLeave(ExitScope),
    Leaves(ExitScope),
}

/// What `continue`, `break` and `return` leave: the iteration, the loop or the function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ExitScope {
    Iteration,
    Loop,
    Function,
}

impl Flow {
    fn reach(self) -> Option<ExitScope> {
        match self {
            Self::Continues => None,
            Self::MayLeave(reach) | Self::Leaves(reach) => Some(reach),
        }
    }

    /// The flow of this and the next statement together.
    pub fn then(self, next: Self) -> Self {
        match self {
            Self::Continues => next,
            Self::Leaves(_) => self,
            Self::MayLeave(reach) => {
                Self::MayLeave(next.reach().map_or(reach, |other| other.max(reach)))
            }
        }
    }

    /// This flow, for a branch that may not be taken.
    pub fn perhaps(self) -> Self {
        self.reach().map_or(Self::Continues, Self::MayLeave)
    }

    pub fn may_end_loop(self) -> bool {
        self.reach() >= Some(ExitScope::Loop)
    }

    /// The flow of the loop whose body has this flow.
    pub fn after_loop(self) -> Self {
        match self.reach() {
            Some(ExitScope::Function) => Self::MayLeave(ExitScope::Function),
            _ => Self::Continues,
        }
    }
}
