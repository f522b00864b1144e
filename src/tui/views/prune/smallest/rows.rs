//! A plan, put in order: the rescued tests, and then each stand-in with its candidates.

use std::cmp::Reverse;
use std::ops::Range;

use anyhow::Result;

use crate::analysis::{DropCheck, ExtraKeptTest, LeftOutTest, Plan};
use crate::model::{Suite, TestId};
use crate::query::smallest_suite::{LeftOutAdvice, PlanRequest, Planner, Rescued, SmallestSuite};
use crate::session::Session;
use crate::tui::matching::passes;

pub struct Rows {
    pub plan: Plan,
    /// How many tests the plan leaves out.
    pub dropping: usize,
    /// How many tests are redundant, and so could go one at a time.
    pub redundant: usize,
    pub rows: Vec<Row>,
}

pub enum Row {
    /// A test that `verify` rescued. It is listed as the candidate that it was, beside the stand-in
    /// that fell short of it.
    Rescued { claim: LeftOutTest, why: String },
    StandIn {
        test: TestId,
        /// The rows of its candidates.
        group: Range<usize>,
    },
    Candidate {
        claim: LeftOutTest,
        check: DropCheck,
    },
}

impl Row {
    pub fn claim(&self) -> Option<&LeftOutTest> {
        match self {
            Self::Rescued { claim, .. } | Self::Candidate { claim, .. } => Some(claim),
            Self::StandIn { .. } => None,
        }
    }
}

impl Rows {
    /// Solves for a smallest suite, and builds its rows. It reads every test file, so it is for a
    /// worker.
    pub fn new(session: &Session, request: &PlanRequest) -> Result<Self> {
        let planner = Planner::new(session, request)?;
        let SmallestSuite {
            plan,
            mut candidates,
        } = planner.smallest_suite();
        let mut rows = Vec::new();
        for Rescued { rescue, claim } in planner.rescued(&plan) {
            let why = why_rescued(rescue, session.suite());
            rows.push(Row::Rescued { claim, why });
        }

        let stand_in = |advised: &LeftOutAdvice| advised.candidate.covered_by[0];
        candidates.sort_by_key(|advised| (stand_in(advised), advised.candidate.rank()));
        let mut groups: Vec<&[LeftOutAdvice]> = candidates
            .chunk_by(|a, b| stand_in(a) == stand_in(b))
            .collect();
        groups.sort_by_key(|group| (group[0].candidate.rank(), Reverse(group.len())));
        for group in groups {
            let first = rows.len() + 1;
            rows.push(Row::StandIn {
                test: stand_in(&group[0]),
                group: first..first + group.len(),
            });
            for advised in group {
                rows.push(Row::Candidate {
                    claim: advised.candidate.clone(),
                    check: advised.check,
                });
            }
        }
        Ok(Self {
            plan,
            dropping: candidates.len(),
            redundant: session.analysis().redundant_tests().count(),
            rows,
        })
    }
}

/// The rows that a filter lets through. A stand-in shows with any of its candidates.
pub fn passing(rows: &[Row], query: &str, suite: &Suite) -> Vec<usize> {
    let fits = |row: &Row| {
        row.claim().is_some_and(|claim| {
            let names = [claim.test, claim.covered_by[0]].map(|test| suite.name(test));
            passes(query, &names)
        })
    };
    let shows = |&at: &usize| match &rows[at] {
        Row::StandIn { group, .. } => rows[group.clone()].iter().any(fits),
        row => fits(row),
    };
    (0..rows.len()).filter(shows).collect()
}

fn why_rescued(rescue: ExtraKeptTest, suite: &Suite) -> String {
    match rescue.kills.iter().min_by_key(|mutant| mutant.operator) {
        Some(mutant) => format!("{} {}", mutant.place(suite), mutant.change()),
        None => rescue.reason,
    }
}
