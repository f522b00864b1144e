//! The most similar pairs, and the neighbours of one test.

use super::{Cursor, Study};
use crate::analysis::{Overlap, Pair};
use crate::model::TestId;

/// The most tests that a heat map has room for.
const GROUP: usize = 24;

pub struct Likeness {
    pub pairs: Study<(Overlap, Vec<Pair>)>,
    /// In percent.
    pub threshold: u8,
    pub cursor: Cursor,
    /// The test whose neighbours show, where that is not the first of the pair under the cursor.
    pub chosen: Option<TestId>,
    pub subject: Option<TestId>,
    pub neighbours: Vec<Pair>,
    pub neighbour_cursor: Cursor,
}

impl Default for Likeness {
    fn default() -> Self {
        let (pairs, cursor, chosen, subject, neighbours) = Default::default();
        Self {
            pairs,
            threshold: 50,
            cursor,
            chosen,
            subject,
            neighbours,
            neighbour_cursor: cursor,
        }
    }
}

impl Likeness {
    pub fn rows(&self) -> &[Pair] {
        self.pairs.value.as_ref().map_or(&[], |value| &value.1)
    }

    pub fn show_neighbours(&mut self) {
        let Some((overlap, pairs)) = &self.pairs.value else {
            return (self.subject, self.neighbours) = Default::default();
        };
        let subject = self
            .chosen
            .or(pairs.get(self.cursor.row).map(|pair| pair.first));
        if std::mem::replace(&mut self.subject, subject) != subject || subject.is_none() {
            self.neighbours = subject
                .map(|test| overlap.neighbours(test, 0.0))
                .unwrap_or_default();
            self.neighbour_cursor = Cursor::default();
        }
    }

    /// The marked tests if there are several, else the subject and its nearest.
    pub fn group(&self, marked: &[TestId]) -> Vec<TestId> {
        match marked {
            [_, _, ..] => marked.iter().copied().take(GROUP).collect(),
            _ => self
                .subject
                .into_iter()
                .chain(self.neighbours.iter().map(|pair| pair.second))
                .take(GROUP)
                .collect(),
        }
    }
}
