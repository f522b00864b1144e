//! Runs each test alone. Its own counts are those of running it with no subtest, less those of
//! doing so with the nearest name above it.

use std::path::Path;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::runner::{ProcessResult, Runner};
use super::test_tree::ProcessTestTree;
use crate::base::paths;
use crate::gotool::selector::{PATTERN_BYTES, pattern_of};
use crate::model::{
    BlockId, Entry, FileId, IdVec, Marks, Outcome, RecordedFile, Report, Span, names_above,
};
use crate::record::toolexec::is_beneath_recorder;

/// A pattern that fits no name. A subtest's name may have an empty level, which `^$` would fit.
const NO_NAME: &str = "$.^";

/// How often each block ran in one process. Those that did not are left out.
type Hits = FxHashMap<BlockId, u64>;

pub(super) struct Counted {
    pub report: Report,
    /// The tests that did not start alone, or ended otherwise.
    pub unmeasured: Vec<String>,
}

/// One process that ran a test with no subtest, or no test at all.
struct IsolatedRun {
    test_tree: ProcessTestTree,
    hits: Hits,
}

struct Runs {
    outside: IsolatedRun,
    by_name: FxHashMap<String, IsolatedRun>,
    /// The test names that a process printed although its pattern left them out, so that they must
    /// be some test's own output.
    echoed: FxHashSet<String>,
    /// The names that have another name below them, as `a` has `a/b`.
    prefixes: FxHashSet<String>,
}

pub(super) fn count_each(runner: &Runner<'_>, together: ProcessResult) -> Result<Counted> {
    let before_tests = runner.run_alone(NO_NAME)?;
    let mut report = together
        .profile
        .or(before_tests.profile.clone())
        .unwrap_or_default();
    let recorded = std::mem::take(&mut report.entries).into_iter();
    let mut marks: FxHashMap<String, Marks> =
        recorded.map(|entry| (entry.name, entry.marks)).collect();
    let entries = together.test_tree.entries();
    let runs = Runs::make(runner, &entries, &report, before_tests)?;

    let mut unmeasured = Vec::new();
    for mut entry in entries {
        if runs.is_only_printed(&entry.name) {
            continue;
        }
        entry.marks = marks.remove(&entry.name).unwrap_or_default();
        let alone = runs.by_name.get(&entry.name);
        let own = alone.and_then(|alone| alone.test_tree.entry_of(&entry.name));
        if runs.echoed.contains(&entry.name)
            && let Some(own) = &own
        {
            entry.parent.clone_from(&own.parent);
            entry.outcome = own.outcome;
        }
        // A parent may well end otherwise without its subtests.
        let is_alike = own
            .is_some_and(|own| own.outcome == entry.outcome || runs.prefixes.contains(&entry.name));
        match alone {
            Some(alone) if is_alike => {
                let above = &runs.above(&entry.name).hits;
                let hits = alone.hits.iter();
                entry.counts = hits
                    .map(|(&block, count)| {
                        (
                            block,
                            count.saturating_sub(*above.get(&block).unwrap_or(&0)),
                        )
                    })
                    .collect();
            }
            _ if runner.job.observer.is_cancelled() => entry.outcome = Some(Outcome::Unfinished),
            _ if entry.outcome == Some(Outcome::Pass) => unmeasured.push(entry.name.clone()),
            _ => {}
        }
        report.entries.push(entry);
    }
    fail_parents(&mut report.entries);
    report.whole_files = true;
    report.totals = Some(report.totals_covering_entries());
    Ok(Counted {
        report: report.normalised(),
        unmeasured,
    })
}

/// Marks the parents of each failed test as failed, even those that never ended. Parents must come
/// first in `entries`.
fn fail_parents(entries: &mut [Entry]) {
    let mut failed = FxHashSet::default();
    for entry in entries.iter_mut().rev() {
        if entry.outcome == Some(Outcome::Fail) || failed.contains(&entry.name) {
            entry.outcome = Some(Outcome::Fail);
            failed.extend(entry.parent.clone());
        }
    }
}

impl Runs {
    fn make(
        runner: &Runner<'_>,
        entries: &[Entry],
        whole: &Report,
        before_tests: ProcessResult,
    ) -> Result<Self> {
        let ids = ids_in(whole, &runner.job.toolchain.environment.root);
        let above = entries.iter().flat_map(|entry| names_above(&entry.name));
        let mut runs = Self {
            echoed: before_tests.test_tree.mentioned.clone(),
            outside: IsolatedRun::of(before_tests, &ids),
            by_name: FxHashMap::default(),
            prefixes: above.map(str::to_owned).collect(),
        };
        for entry in entries {
            let name = &entry.name;
            let pattern = format!("{}/{NO_NAME}", pattern_of(name));
            // One that hung would hang again.
            let may_hang =
                entry.outcome == Some(Outcome::Unfinished) && !runs.prefixes.contains(name);
            if may_hang || pattern.len() > PATTERN_BYTES || runner.job.observer.is_cancelled() {
                continue;
            }
            let seen = runner.run_alone(&pattern)?;
            for other in &seen.test_tree.mentioned {
                if other != name && !names_above(name).any(|above| above == other) {
                    runs.echoed.insert(other.clone());
                }
            }
            runs.by_name
                .insert(name.clone(), IsolatedRun::of(seen, &ids));
        }
        Ok(runs)
    }

    /// The run whose counts are subtracted from a test's: that of the nearest name above it. That
    /// may be a sibling, as the pattern for `a/b` also starts `a`.
    fn above(&self, name: &str) -> &IsolatedRun {
        let nearest = names_above(name).find_map(|above| self.by_name.get(above));
        nearest.unwrap_or(&self.outside)
    }

    /// Whether a name is only some test's output. A real test starts once more when its own pattern
    /// lets it.
    fn is_only_printed(&self, name: &str) -> bool {
        let starts = self
            .by_name
            .get(name)
            .map_or(0, |alone| alone.test_tree.starts_of(name));
        self.echoed.contains(name) && starts <= self.above(name).test_tree.starts_of(name)
    }
}

type Ids<'a> = FxHashMap<(&'a str, Span), BlockId>;

/// The id of each block, by its file and span. The blocks that the in-process recorder gives to no
/// test are left out.
fn ids_in<'a>(report: &'a Report, go_root: &Path) -> Ids<'a> {
    let is_left_out = |file: &RecordedFile| {
        is_beneath_recorder(paths::folder(&file.path))
            && go_root.join("src").join(&file.path).is_file()
    };
    let left_out: IdVec<FileId, bool> = report.files.iter().map(is_left_out).collect();
    let mut ids = Ids::default();
    for (id, block) in report.blocks.iter_enumerated() {
        let path = report.files[block.file].path.as_str();
        if !left_out[block.file] {
            ids.insert((path, block.span), id);
        }
    }
    ids
}

impl IsolatedRun {
    fn of(seen: ProcessResult, ids: &Ids<'_>) -> Self {
        let profile = seen.profile.unwrap_or_default();
        let mut hits = Hits::default();
        for (block, count) in profile.blocks.iter().zip(profile.totals_or_sum()) {
            if count > 0
                && let Some(&id) = ids.get(&(profile.files[block.file].path.as_str(), block.span))
            {
                hits.insert(id, count);
            }
        }
        Self {
            test_tree: seen.test_tree,
            hits,
        }
    }
}
