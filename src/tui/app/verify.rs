//! Checking the plan with mutants, in the background.

use super::{App, View};
use crate::analysis::{Fate, Trial};
use crate::base::text::{count, some_of};
use crate::model::FileId;
use crate::mutation;
use crate::mutation::{Settings, Verification};

impl App {
    pub(super) fn verify_plan(&mut self) {
        let (loaded, suite, goal) = (self.loaded.clone(), self.base.suite.clone(), self.goal());
        let settings = Settings {
            arguments: loaded.as_recorded(self.settings.rerun.arguments.clone()),
            ..Settings::default()
        };
        self.show_view(View::Redundancy);
        self.start_task(
            move |toolchain, observer| {
                let found = mutation::verify(
                    toolchain,
                    &suite,
                    &loaded.mutable_files(&suite)?,
                    &goal(),
                    &settings,
                    observer,
                )?;
                let Verification {
                    before,
                    after,
                    evidence,
                    ..
                } = &found;
                let rescued = evidence.rescued(before, after);
                let with = |fate: Fate| {
                    evidence
                        .trials
                        .iter()
                        .filter(|trial| evidence.fate(&suite, trial) == fate)
                        .count()
                };
                let outcome = format!(
                    "no difference in {}, {} unresolved",
                    count(with(Fate::Killed) + with(Fate::Survived), "mutant"),
                    with(Fate::Unresolved)
                );
                Ok(match (found.stopped, rescued.len()) {
                    (true, _) => format!("Stopped, and will go on from here: so far {outcome}"),
                    (_, 0) => format!("The plan stands: {outcome}"),
                    _ => format!(
                        "Rescued {}; now {outcome}",
                        some_of(rescued.iter().map(|row| suite.name(row.0)), 2)
                    ),
                })
            },
            |app, conclusion| {
                app.say(conclusion);
                app.evidence_is_stale = true;
                app.judge();
            },
        );
    }

    /// The mutants on some lines that every test lets pass.
    pub fn survivors(
        &self,
        file: FileId,
        lines: std::ops::RangeInclusive<u32>,
    ) -> impl Iterator<Item = &Trial> {
        self.evidence
            .on_lines(file, lines)
            .iter()
            .filter(|trial| self.evidence.fate(&self.base.suite, trial) == Fate::Survived)
    }
}
