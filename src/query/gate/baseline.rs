//! The gate's findings against `--baseline`: lines that no longer run, and tests that are gone.

use anyhow::Result;

use super::{Accepted, Finding, GateRun, Problem};
use crate::analysis::{BlockChange, Delta};
use crate::base::text::count;
use crate::model::BlockId;
use crate::query::Doubt;
use crate::query::gone::{self, GoneStatus};
use crate::query::lines::LineRange;
use crate::query::new_tests::WhyAccepted;
use crate::session::Session;

impl GateRun<'_> {
    pub(super) fn find_losses(&mut self, baseline: &Session) {
        let coverage = &self.session.loaded().coverage;
        let delta = Delta::between(baseline.analysis(), self.session.analysis());
        let is_lost = |block: &BlockId| delta.blocks.get(block) == Some(&BlockChange::Lost);
        for range in LineRange::of_blocks(coverage, coverage.blocks.indices().filter(is_lost)) {
            self.add_on_lines(Problem::CoverageLost, range);
        }
    }

    /// Adds the findings for the baseline's tests that are gone. Gives the doubts about those that
    /// might be allowed to be.
    pub(super) fn find_gone_tests(&mut self, baseline: &Session) -> Result<Vec<Doubt>> {
        let gone_tests = gone::gone_tests(baseline, self.session)?;
        let is_allowed = self.thresholds.allows_pruned;
        let mut doubts = Vec::new();
        let mut could_be_allowed = 0;
        for gone in gone_tests {
            match gone.status {
                GoneStatus::Pruned { .. } if is_allowed => self.accepted.push(Accepted {
                    test: gone.test,
                    place: None,
                    why_accepted: WhyAccepted::Pruned(gone.status),
                }),
                GoneStatus::Unread { .. } if is_allowed => doubts.push(Doubt::UnreadGoneTest {
                    name: gone.test.name,
                }),
                _ => {
                    could_be_allowed += usize::from(gone.status.grade().is_some());
                    self.findings.push(Finding {
                        test: Some(gone.test.clone()),
                        problem: Problem::TestGone(gone),
                        place: None,
                    });
                }
            }
        }
        if could_be_allowed > 0 {
            let tests = count(could_be_allowed, "test");
            self.notes.push(format!(
                "--allow-pruned accepts the {tests} whose stand-in is named."
            ));
        }
        Ok(doubts)
    }
}
