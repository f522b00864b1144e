//! Whether the code after a statement runs.

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Flow {
    #[default]
    Continues,
    MayLeave(Reach),
    Leaves(Reach),
}

/// What `continue`, `break` and `return` leave: the iteration, the loop or the function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Round,
    Loop,
    Function,
}

impl Flow {
    fn reach(self) -> Option<Reach> {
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
        self.reach() >= Some(Reach::Loop)
    }

    /// The flow of the loop whose body has this flow.
    pub fn after_loop(self) -> Self {
        match self.reach() {
            Some(Reach::Function) => Self::MayLeave(Reach::Function),
            _ => Self::Continues,
        }
    }
}
