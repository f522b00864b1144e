//! The arguments that say what a smallest suite must preserve.

use anyhow::{Result, ensure};
use regex::Regex;

use super::inputs::Session;
use super::output::complain;
use crate::analysis::{Criterion, Goal, Weight};
use crate::model::{NodeId, TestId};
use crate::session::Since;
use crate::store::Choices;

#[derive(Debug, clap::Args)]
pub struct GoalArguments {
    /// What the kept tests must preserve
    #[arg(long, value_enum, default_value_t)]
    by: Criterion,
    /// What to make smallest
    #[arg(long, value_enum, default_value_t)]
    weigh: Weight,
    /// Keep the tests whose NAME or PACKAGE.NAME fits, with their subtests
    #[arg(long, value_name = "REGEX")]
    keep: Vec<Regex>,
    /// Keep the tests that this commit has, and judge only the new ones
    #[arg(long, value_name = "REF")]
    since: Option<String>,
}

impl GoalArguments {
    pub fn goal(&self, session: &Session) -> Result<Goal> {
        let (suite, coverage) = (&session.analysis.suite, &session.loaded.coverage);
        ensure!(
            self.by != Criterion::Pairs || suite.has_orders(),
            "--by pairs needs a recording of them; make one with `noren run --pairs`"
        );
        let mut pinned = Choices::read(&session.loaded.root)?.pins(suite);
        pinned.extend(session.loaded.kept_by_comment(suite));
        if let Some(reference) = &self.since {
            pinned
                .extend(Since::new(&session.loaded, reference)?.old_tests(&session.loaded, suite));
        }
        for pattern in &self.keep {
            let fits = |&node: &NodeId| {
                let name = &coverage.nodes[node].entry.name;
                pattern.is_match(name)
                    || pattern.is_match(&format!("{}.{name}", coverage.package_of(node)))
            };
            let tests: Vec<TestId> = coverage
                .nodes
                .indices()
                .filter(fits)
                .flat_map(|node| suite.under(node))
                .collect();
            if tests.is_empty() {
                complain(
                    "warning",
                    &format!("--keep {pattern} fits no test; `noren tests` lists their names"),
                );
            }
            pinned.extend(tests);
        }
        pinned.sort_unstable();
        pinned.dedup();
        Ok(Goal {
            by: self.by,
            weigh: self.weigh,
            pinned,
            ..Goal::default()
        })
    }
}
