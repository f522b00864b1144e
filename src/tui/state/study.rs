//! A result that a worker computes when its view is first looked at.

pub struct Study<T> {
    /// It may be for earlier settings, but never for other ids.
    pub value: Option<T>,
    /// Counts the changes, so that an answer to an older question can be told.
    question: u64,
    asked: Option<u64>,
    answered: Option<u64>,
}

impl<T> Default for Study<T> {
    fn default() -> Self {
        Self {
            value: None,
            question: 0,
            asked: None,
            answered: None,
        }
    }
}

impl<T> Study<T> {
    /// The value stays on screen until a new one is ready.
    pub fn outdate(&mut self) {
        self.question += 1;
    }

    pub fn forget(&mut self) {
        self.outdate();
        self.value = None;
    }

    pub fn is_current(&self) -> bool {
        self.answered == Some(self.question)
    }

    /// The question to put to a worker, unless that has been done.
    pub fn ask(&mut self) -> Option<u64> {
        (self.asked.replace(self.question) != self.asked).then_some(self.question)
    }

    /// Says whether the answer was still wanted.
    pub fn answer(&mut self, question: u64, value: T) -> bool {
        if question == self.question {
            (self.value, self.answered) = (Some(value), Some(question));
        }
        question == self.question
    }
}
