//! How much work a stage of the solver may still do.

/// An allowance of work, counted in visits to a cell of the matrix.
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

    /// Takes `work` from the budget, and says whether any is left.
    pub fn spend(&mut self, work: usize) -> bool {
        self.left = self.left.saturating_sub(work);
        self.left > 0
    }
}
