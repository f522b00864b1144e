//! Where the lines of a text went when it was edited.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::text::SourceText;

#[derive(Debug)]
pub struct LineMoves {
    /// The old and the new number of each line that is unchanged, ascending in both.
    kept: Vec<(u32, u32)>,
}

impl LineMoves {
    /// Matches the lines of two texts. Lines that take too long to match count as edited.
    pub fn between(old: &SourceText, new: &SourceText) -> Self {
        let before: Vec<&[u8]> = old.lines().collect();
        let after: Vec<&[u8]> = new.lines().collect();
        let deadline = Some(Instant::now() + Duration::from_secs(1));
        let changes =
            similar::capture_diff_slices_deadline(Algorithm::Patience, &before, &after, deadline);
        let equal = changes
            .iter()
            .filter(|change| change.tag() == DiffTag::Equal);
        let rows = equal.flat_map(|change| change.old_range().zip(change.new_range()));
        Self {
            kept: rows
                .map(|(old, new)| (old as u32 + 1, new as u32 + 1))
                .collect(),
        }
    }

    pub fn new_line(&self, old: u32) -> Option<u32> {
        let found = self.kept.binary_search_by_key(&old, |&(old, _)| old);
        found.ok().map(|index| self.kept[index].1)
    }

    pub fn old_line(&self, new: u32) -> Option<u32> {
        let found = self.kept.binary_search_by_key(&new, |&(_, new)| new);
        found.ok().map(|index| self.kept[index].0)
    }

    /// The new number of an old line. For a line that was edited or deleted, the start of what is
    /// in its place.
    pub fn nearest_new_line(&self, old: u32) -> u32 {
        let earlier = self.kept.partition_point(|&(kept, _)| kept <= old);
        match self.kept[..earlier].last() {
            Some(&(kept, new)) if kept == old => new,
            Some(&(_, new)) => new + 1,
            None => 1,
        }
    }

    /// The first line of the new text that does not go on as the old one did.
    pub fn first_difference(&self) -> u32 {
        let in_place = (1..).zip(&self.kept);
        in_place
            .take_while(|&(line, &kept)| kept == (line, line))
            .count() as u32
            + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unchanged_line_is_followed_and_an_edited_one_is_not() {
        let text = |lines: &str| SourceText::new(lines.into());
        let moves = LineMoves::between(&text("a\nb\nc\nd\n"), &text("a\r\nx\r\nb\r\ny\r\nd\r\n"));
        assert_eq!(
            [1, 2, 3, 4].map(|old| moves.new_line(old)),
            [Some(1), Some(3), None, Some(5)]
        );
        assert_eq!([2, 3].map(|new| moves.old_line(new)), [None, Some(2)]);
        assert_eq!(moves.nearest_new_line(3), 4);
        assert_eq!(moves.first_difference(), 2);
    }
}
