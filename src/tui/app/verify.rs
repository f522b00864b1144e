//! Checking the plan with mutants, in the background.

use super::{App, View};
use crate::analysis::Trial;
use crate::base::text::{count, some_of};
use crate::model::FileId;
use crate::query::Conclusion;
use crate::task::verify::{VerifyRequest, verify};

impl App {
    pub(super) fn verify_plan(&mut self) {
        let mut request = VerifyRequest::default();
        request.plan.by = self.redundancy.by;
        request.plan.weigh = self.redundancy.weigh;
        self.show_view(View::Redundancy);
        self.start_task(
            move |session, observer| {
                let verified = verify(session, &request, observer)?;
                Ok(match (verified.conclusion, verified.findings) {
                    (Conclusion::Undecided(doubts), _) => format!("Could not tell: {}", doubts[0]),
                    (_, None) => String::new(),
                    (conclusion, Some(found)) => {
                        let mutants = count(found.mutants.with_a_result(), "mutant");
                        let outcome = format!(
                            "no difference in {mutants}, {} unresolved",
                            found.mutants.unresolved
                        );
                        let rescued = found
                            .rescued
                            .iter()
                            .map(|rescue| session.suite().name(rescue.test));
                        match conclusion {
                            Conclusion::Fails => {
                                format!("Rescued {}; now {outcome}", some_of(rescued, 2))
                            }
                            _ => format!("The plan stands: {outcome}"),
                        }
                    }
                })
            },
            |app, conclusion| {
                app.say(conclusion);
                app.evidence_is_stale = true;
                app.judge();
            },
        );
    }

    pub fn survivors(
        &self,
        file: FileId,
        lines: std::ops::RangeInclusive<u32>,
    ) -> impl Iterator<Item = &Trial> {
        self.evidence.survivors(&self.base.suite, file, lines)
    }
}
