//! What fails the gate.

use anyhow::Result;
use serde::Serialize;

use super::{Answer, Thresholds};
use crate::analysis::{Candidate, Change, Delta, Goal, Plan};
use crate::base::text::{count, percent};
use crate::cli::inputs::Session;
use crate::model::{BlockId, FileId, IdRange, NodeId, TestId, TestKey};
use crate::mutation::stored_evidence;
use crate::session::Since;

#[derive(Default, Serialize)]
pub struct Finding {
    pub kind: &'static str,
    pub message: String,
    /// From the root of the module or workspace.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub end_line: Option<u32>,
    pub test: Option<TestKey>,
}

impl Finding {
    fn general(kind: &'static str, message: String) -> Self {
        Self {
            kind,
            message,
            ..Self::default()
        }
    }

    fn on_lines(
        kind: &'static str,
        message: &str,
        session: &Session,
        (file, line, end_line): (FileId, u32, u32),
    ) -> Self {
        let file = Some(session.loaded.coverage.files[file].name.clone());
        Self {
            file,
            line: Some(line),
            end_line: Some(end_line),
            ..Self::general(kind, message.to_owned())
        }
    }

    fn on_test(kind: &'static str, message: String, session: &Session, node: NodeId) -> Self {
        let definition = session.loaded.definition(node);
        let (file, line) = definition
            .map(|it| {
                (
                    session
                        .loaded
                        .relative(Some(&it.origin))
                        .unwrap_or_else(|| it.path()),
                    it.line,
                )
            })
            .unzip();
        Self {
            file,
            line,
            end_line: line,
            test: Some(session.loaded.coverage.key(node)),
            ..Self::general(kind, message)
        }
    }
}

pub fn judge(
    session: &Session,
    since: Option<&Since>,
    baseline: Option<&Session>,
    limits: Thresholds,
) -> Result<Answer> {
    let Session { loaded, analysis } = session;
    let (suite, total) = (&analysis.suite, analysis.total);
    let mut answer = Answer {
        statements: total.statements(),
        covered_statements: total.covered(),
        ..Answer::default()
    };
    let (coverage, name) = (&loaded.coverage, |node: NodeId| {
        &loaded.coverage.nodes[node].entry.name
    });
    let failed = coverage.failures(IdRange::of(&coverage.nodes)).map(|node| {
        Finding::on_test(
            "failed_test",
            format!("{} did not pass", name(node)),
            session,
            node,
        )
    });
    let outside = coverage
        .packages
        .iter()
        .filter(|package| package.about.failed)
        .map(|package| {
            Finding::general(
                "failed_test",
                format!("{} failed outside any test", package.name),
            )
        });
    answer.findings.extend(failed.chain(outside));
    if let Some(least) = limits
        .min_coverage
        .filter(|least| (total.covered() as f64) * 100.0 < least.0 * total.statements() as f64)
    {
        answer.findings.push(Finding::general(
            "total_coverage",
            format!("coverage is {}, below {}%", total.percent(), least.0),
        ));
    }
    let evidence = stored_evidence(&loaded.root, suite, None)?;
    let candidates = |mut pinned: Vec<TestId>| -> Vec<Candidate> {
        pinned.extend(loaded.kept_by_comment(suite));
        Plan::new(
            suite,
            &evidence.tighten(
                suite,
                &Goal {
                    pinned,
                    ..Goal::default()
                },
                false,
            ),
        )
        .candidates()
    };
    if let Some((most, found)) = limits
        .max_redundant
        .map(|most| (most, candidates(Vec::new()).len()))
        .filter(|(most, found)| found > most)
    {
        answer.findings.push(Finding::general(
            "redundant_tests",
            format!(
                "a smallest suite does without {}, more than {most}; `noren redundant` lists them",
                count(found, "test")
            ),
        ));
    }
    if let Some(since) = since {
        judge_lines(session, since, limits, &mut answer);
        let old = since.old_tests(loaded, suite);
        answer.new_tests = Some(suite.tests.len() - old.len());
        let idle =
            Some(candidates(old)).filter(|idle| idle.len() > limits.max_new_redundant.unwrap_or(0));
        answer.findings.extend(idle.into_iter().flatten().map(|it| {
            let message = format!(
                "{} adds no coverage: {}. If it checks something new, comment it with //noren:keep and why",
                suite.name(it.test),
                it.reason(analysis)
            );
            Finding::on_test("new_redundant_test", message, session, suite.tests[it.test].node)
        }));
    }
    if let Some(baseline) = baseline {
        let delta = Delta::between(&baseline.analysis, analysis);
        let mut lost: Vec<BlockId> = delta
            .blocks
            .iter()
            .filter(|row| *row.1 == Change::Lost)
            .map(|row| *row.0)
            .collect();
        lost.sort_unstable();
        let lines = lost
            .into_iter()
            .map(|block| loaded.coverage.blocks[block])
            .map(|it| (it.file, *it.span.lines().start(), *it.span.lines().end()));
        answer.findings.extend(joined(lines).map(|span| {
            Finding::on_lines(
                "coverage_lost",
                "was covered in the baseline, and is not now",
                session,
                span,
            )
        }));
        let gone = delta
            .gone
            .into_iter()
            .filter(|key| loaded.coverage.find_node(&key.package, &key.name).is_none());
        answer.findings.extend(gone.map(|key| Finding {
            test: Some(key.clone()),
            ..Finding::general(
                "test_gone",
                format!("{} of {} is gone", key.name, key.package),
            )
        }));
    }
    Ok(answer)
}

fn judge_lines(session: &Session, since: &Since, limits: Thresholds, answer: &mut Answer) {
    let uncovered = since.uncovered_lines(&session.analysis);
    let (changed, covered) = (since.lines.len(), since.lines.len() - uncovered.len());
    (answer.changed_lines, answer.covered_changed_lines) = (Some(changed), Some(covered));
    if (covered as f64) * 100.0
        < limits.min_changed_coverage.map_or(100.0, |least| least.0) * changed as f64
    {
        let message = |least: super::Percent| {
            format!(
                "{} of the changed lines are covered, below {}%",
                percent(covered as u64, changed as u64),
                least.0
            )
        };
        answer.findings.extend(
            limits
                .min_changed_coverage
                .map(|least| Finding::general("changed_coverage", message(least))),
        );
        answer.findings.extend(
            joined(uncovered.into_iter().map(|(file, line)| (file, line, line))).map(|span| {
                Finding::on_lines(
                    "uncovered_change",
                    "changed, and no test runs it",
                    session,
                    span,
                )
            }),
        );
    }
}

/// Joins ascending ranges of lines that touch.
fn joined(
    ranges: impl Iterator<Item = (FileId, u32, u32)>,
) -> impl Iterator<Item = (FileId, u32, u32)> {
    let mut all: Vec<(FileId, u32, u32)> = Vec::new();
    for (file, first, last) in ranges {
        match all
            .last_mut()
            .filter(|open| open.0 == file && first <= open.2.saturating_add(1))
        {
            Some(open) => open.2 = open.2.max(last),
            None => all.push((file, first, last)),
        }
    }
    all.into_iter()
}
