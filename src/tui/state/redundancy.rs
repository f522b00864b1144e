//! The plan's candidates under their stand-ins, and the code of the two tests being compared.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{Cursor, Study};
use crate::analysis::{Analysis, Candidate, Criterion, Evidence, Goal, Plan, Weight};
use crate::model::{IdVec, TestId};
use crate::source::Definition;
use crate::workspace::Loaded;

#[derive(Default)]
pub struct Redundancy {
    pub advice: Study<Advice>,
    pub by: Criterion,
    pub weigh: Weight,
    pub cursor: Cursor,
    /// Which of several stand-ins is on the right.
    pub stand_in: usize,
    pub code: [TestCode; 2],
    /// The plan is to be applied as soon as it is ready.
    pub apply: bool,
}

pub struct Advice {
    pub plan: Plan,
    pub dropping: usize,
    /// For each test, whether `verify` has checked it.
    pub checked: IdVec<TestId, bool>,
    /// In the order of the rows.
    pub candidates: Vec<Candidate>,
    pub rows: Vec<Row>,
}

/// A stand-in with its candidates, or one candidate.
pub struct Row {
    pub stand_in: Option<TestId>,
    /// Why `verify` keeps it after all.
    pub rescue: Option<String>,
    pub candidates: Range<usize>,
}

#[derive(Default)]
pub struct TestCode {
    pub test: Option<TestId>,
    pub definition: Option<Definition>,
    /// Each line's number, and whether it is of the case, or else one that the other side lacks.
    pub lines: Vec<(u32, bool)>,
    pub cursor: Cursor,
}

impl Advice {
    pub fn new(analysis: &Analysis, goal: &Goal, evidence: &Evidence) -> Self {
        let suite = &analysis.suite;
        let plan = evidence.plan(suite, goal, crate::analysis::Trust::Seen);
        let (mut candidates, mut rows) = (Vec::new(), Vec::new());
        if !evidence.packages.is_empty() {
            // A rescued test is listed as the candidate that it was, beside the test that fell short of it.
            let before = evidence.plan_before(suite, goal);
            let claims = before.candidates();
            for crate::analysis::Rescue { test, kills, .. } in evidence.rescued(&before, &plan) {
                let kill = kills.first().map(|trial| {
                    format!(
                        "{}:{} {}",
                        suite.coverage.files[trial.file].name, trial.mutation.line, trial.mutation
                    )
                });
                let rescue = kill.or_else(|| Some(evidence.set_aside.get(&test)?.reason.clone()));
                rows.push(Row {
                    stand_in: None,
                    rescue,
                    candidates: candidates.len()..candidates.len() + 1,
                });
                candidates.extend(claims.iter().find(|claim| claim.test == test).cloned());
            }
        }
        let mut all = plan.candidates();
        all.sort_by_key(|candidate| (candidate.covered_by[0], candidate.rank()));
        let mut groups: Vec<&[Candidate]> = all
            .chunk_by(|a, b| a.covered_by[0] == b.covered_by[0])
            .collect();
        groups.sort_by_key(|group| (group[0].rank(), std::cmp::Reverse(group.len())));
        for group in groups {
            let range = candidates.len()..candidates.len() + group.len();
            rows.push(Row {
                stand_in: Some(group[0].covered_by[0]),
                rescue: None,
                candidates: range.clone(),
            });
            rows.extend(range.map(|at| Row {
                stand_in: None,
                rescue: None,
                candidates: at..at + 1,
            }));
            candidates.extend_from_slice(group);
        }
        Self {
            checked: evidence
                .checks(suite, &plan)
                .iter()
                .map(|check| check.is_checked())
                .collect(),
            dropping: all.len(),
            plan,
            candidates,
            rows,
        }
    }
}

impl Redundancy {
    pub fn rows(&self) -> &[Row] {
        self.advice
            .value
            .as_ref()
            .map_or(&[], |advice| &advice.rows)
    }

    /// The candidates that the row under the cursor stands for.
    pub fn here(&self) -> &[Candidate] {
        let advice = self
            .advice
            .value
            .as_ref()
            .zip(self.rows().get(self.cursor.row));
        advice.map_or(&[], |(advice, row)| {
            &advice.candidates[row.candidates.clone()]
        })
    }

    /// Brings the two sides in line with the cursor.
    pub fn show_code(&mut self, loaded: &Loaded, analysis: &Analysis) {
        let pair = self
            .here()
            .first()
            .map(|it| [it.test, it.covered_by[self.stand_in % it.covered_by.len()]]);
        let tests = [0, 1].map(|side| pair.map(|pair| pair[side]));
        if tests == [self.code[0].test, self.code[1].test] {
            return;
        }
        let found = tests.map(|test| loaded.definition(analysis.suite.tests[test?].node));
        let lines = |side: usize| {
            found[side].iter().flat_map(|it| {
                let numbers = it.line.min(*it.function.start())..=*it.function.end();
                numbers.map(|number| {
                    (
                        number,
                        it.text.line(number).unwrap_or_default().trim_ascii(),
                    )
                })
            })
        };
        self.code = [0, 1].map(|side| {
            let theirs: FxHashSet<&[u8]> = lines(1 - side).map(|line| line.1).collect();
            // Marking what differs helps only between near copies.
            let alike = 2 * lines(side).filter(|line| theirs.contains(line.1)).count()
                >= lines(side).count();
            let case = found[side].as_ref().and_then(Definition::case);
            let stands_out = |number: u32, text: &[u8]| {
                case.as_ref()
                    .map_or(alike && !theirs.contains(text), |case| {
                        case.contains(&number)
                    })
            };
            let lines: Vec<(u32, bool)> = lines(side)
                .map(|(number, text)| (number, stands_out(number, text)))
                .collect();
            let row = found[side]
                .as_ref()
                .and_then(|it| lines.iter().position(|line| line.0 == it.line))
                .unwrap_or(0);
            TestCode {
                test: tests[side],
                definition: found[side].clone(),
                lines,
                cursor: Cursor {
                    row,
                    top: row.saturating_sub(1),
                },
            }
        });
    }
}
