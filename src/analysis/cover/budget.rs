//! How much work a stage of the solver may still do.

/// In visits to a cell of the matrix.
pub struct Budget {
    left: usize,
}

impl Budget {
    pub fn new(work: usize) -> Self {
        Self { left: work }
    }

    pub fn left(&self) -> usize {
        self.left
    }

    /// Says whether there was enough.
    pub fn spend(&mut self, work: usize) -> bool {
        self.left = self.left.saturating_sub(work);
        self.left > 0
    }
}
