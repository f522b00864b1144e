//! Conditions that tests reach, and that only ever came out one way.

use std::collections::{BTreeMap, BTreeSet};

use super::never_run::PlacedGap;
use crate::analysis::OneSidedCondition;
use crate::model::{BlockSet, FileId, TestId};
use crate::query::extend::TestsToExtend;
use crate::session::{CommitDiff, Session};
use crate::syntax::{functions, routine_functions};

pub struct OneWay {
    pub file: FileId,
    pub function: Option<String>,
    pub half: OneSidedCondition,
    /// The test to extend. `None` if none that runs the condition is worth extending.
    pub extend: Option<TestId>,
    is_routine: bool,
    /// How many tests get to the condition.
    tests: usize,
}

/// Finds the conditions that came out one way only, those that most tests get to first. One that
/// leads to a gap is left out, as the gap is listed.
pub(super) fn find(
    session: &Session,
    files: &BTreeSet<FileId>,
    since: Option<&CommitDiff>,
    gaps: &[PlacedGap],
    to_extend: &TestsToExtend<'_>,
) -> Vec<OneWay> {
    let leading = gaps
        .iter()
        .filter_map(|gap| Some((gap.file, gap.condition.as_ref()?.line)));
    let leading: BTreeSet<(FileId, u32)> = leading.collect();
    let mut by_file: BTreeMap<FileId, Vec<&OneSidedCondition>> = BTreeMap::new();
    for (file, half) in session.facts().all_half_tried() {
        let place = (file, half.site.start.line);
        if files.contains(&file)
            && !leading.contains(&place)
            && since.is_none_or(|since| since.lines.contains_key(&place))
        {
            by_file.entry(file).or_default().push(half);
        }
    }

    let mut found = Vec::new();
    for (file, halves) in by_file {
        let text = session.loaded().sources.open(file).recorded_text();
        let functions = text.map(functions).unwrap_or_default();
        let routine = text.map(routine_functions).unwrap_or_default();
        for half in halves {
            let around = functions
                .iter()
                .find(|function| function.lines.contains(&half.site.start.line));
            let name = around.map_or("", |function| &function.name);
            found.push(OneWay {
                file,
                function: around.map(|function| function.name.clone()),
                half: half.clone(),
                extend: half
                    .block
                    .and_then(|block| to_extend.for_function(name, block, &|_| true)),
                is_routine: around.is_some_and(|function| routine.contains(&function.name)),
                tests: session
                    .suite()
                    .running(&BlockSet::from_iter(half.block))
                    .len(),
            });
        }
    }
    found.sort_by_key(|one_way| (one_way.is_routine, std::cmp::Reverse(one_way.tests)));
    found
}
