//! Finds the deleted tests that made a proof fail, by proving parts of the deletion.

use anyhow::Result;

use crate::base::text::{count, some_of};
use crate::model::{TestId, TestSet};
use crate::query::deletion::Deletion;

/// Each culprit costs a few runs of the tests.
const MOST_CULPRITS: usize = 3;

#[derive(Debug, Default, PartialEq)]
pub struct Culprits {
    pub tests: TestSet,
    /// Whether the proof holds for all the other tests.
    pub rest_holds: bool,
    /// Whether the proof fails even with no test deleted.
    pub fails_anyway: bool,
}

impl Culprits {
    /// A sentence that names them, and says what was shown of the rest of a deletion.
    pub fn describe(&self, deletion: &Deletion) -> String {
        let suite = deletion.session.suite();
        let names = some_of(
            self.tests.iter().map(|test| suite.label(test)),
            MOST_CULPRITS,
        );
        let cause = format!("The cause is the deletion of {names}");
        match deletion.removed.len() - self.tests.len() {
            0 => format!("{cause}."),
            _ if !self.rest_holds => format!("{cause}, and perhaps of more."),
            rest => format!(
                "{cause}. The proof holds for the other {}.",
                count(rest, "test")
            ),
        }
    }
}

/// `holds` proves the deletion of some of `tests`, and failed for all of them. An error ends the
/// search with what it has found.
pub(super) fn find(tests: &[TestId], holds: impl FnMut(&[TestId]) -> Result<bool>) -> Culprits {
    let mut culprits = Culprits::default();
    culprits.rest_holds = search(tests, holds, &mut culprits).unwrap_or(false);
    culprits
}

fn search(
    tests: &[TestId],
    mut holds: impl FnMut(&[TestId]) -> Result<bool>,
    culprits: &mut Culprits,
) -> Result<bool> {
    let mut rest = tests.to_vec();
    let mut proven = 0;
    while culprits.tests.len() < MOST_CULPRITS {
        let mut refuted = rest.len();
        while refuted - proven > 1 {
            let middle = proven.midpoint(refuted);
            if holds(&rest[..middle])? {
                proven = middle;
            } else {
                refuted = middle;
            }
        }
        // A test that fails whatever is deleted would blame the first.
        if proven == 0 && culprits.tests.is_empty() && !holds(&[])? {
            culprits.fails_anyway = true;
            return Ok(false);
        }
        culprits.tests.extend([rest.remove(proven)]);
        if proven == rest.len() || holds(&rest)? {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn culprits_where(fails: impl Fn(&[usize]) -> bool) -> (Vec<usize>, bool) {
        let tests = Vec::from_iter((0..9).map(TestId::new));
        let found = find(&tests, |part| {
            Ok(!fails(&Vec::from_iter(
                part.iter().map(|test| test.index()),
            )))
        });
        let numbers = found.tests.iter().map(TestId::index);
        (numbers.collect(), found.rest_holds)
    }

    #[test]
    fn each_test_that_fails_the_proof_is_named_and_no_other() {
        for culprit in 0..9 {
            let found = culprits_where(|part| part.contains(&culprit));
            assert_eq!(found, (vec![culprit], true));
        }
        let either = culprits_where(|part| part.contains(&2) || part.contains(&7));
        assert_eq!(either, (vec![2, 7], true));
        let both = culprits_where(|part| part.contains(&2) && part.contains(&7));
        assert_eq!(both, (vec![7], true));
        assert_eq!(
            culprits_where(|part| part.len() > 1),
            (vec![1, 2, 3], false)
        );
        assert_eq!(culprits_where(|_| true), (vec![], false));
        assert!(find(&[TestId::new(0)], |_| Ok(false)).fails_anyway);
        assert!(!find(&[TestId::new(0)], |part| Ok(part.is_empty())).fails_anyway);
    }
}
