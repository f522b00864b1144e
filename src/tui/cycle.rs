//! Stepping through a list that wraps around at its ends.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    /// The position `steps` away from `from`, in a ring of `length`.
    pub fn wrap(self, from: usize, steps: usize, length: usize) -> usize {
        match self {
            Self::Forward => (from + steps) % length,
            Self::Backward => (from + length - steps % length) % length,
        }
    }

    pub fn sign(self) -> isize {
        match self {
            Self::Forward => 1,
            Self::Backward => -1,
        }
    }
}

/// The value after `current` in a cycle, or the first if `current` is not in it.
pub fn next_of<T: Copy + PartialEq>(cycle: &[T], current: T) -> T {
    let here = cycle.iter().position(|&value| value == current);
    cycle[here.map_or(0, |here| (here + 1) % cycle.len())]
}
