//! What to test next, and which test to extend.

mod hollow;
mod never_run;
mod one_way;

use std::collections::BTreeSet;

use anyhow::Result;
pub use hollow::HollowCode;
pub use never_run::PlacedGap;
pub use one_way::OneWay;

use super::extend::TestsToExtend;
use super::mutants::{self, MutantFilter, Needs, Survivor};
use super::scope::Scope;
use super::{Doubt, freshness};
use crate::analysis::{Class, DataAccess, DataPair, Operator, PairStatus, SharedData};
use crate::model::{BlockSet, FileId};
use crate::session::{CommitDiff, Session};

/// The code that needs more tests. Each list has the recorded packages first, and then the riskiest.
pub struct Gaps {
    pub gaps: Vec<PlacedGap>,
    pub hollow: Vec<HollowCode>,
    pub one_way: Vec<OneWay>,
    /// The surviving mutants, at most one for each line.
    pub survivors: Vec<Survivor>,
    /// The shared data, with only the untried pairs that are worth a test. Empty without Go or the
    /// module.
    pub untried: SharedData,
    /// Why the recording may not be of the code as it is.
    pub doubts: Vec<Doubt>,
    /// Notes on the kinds of gap that could not be looked for.
    pub notes: Vec<String>,
}

/// The code to look at.
struct Wanted {
    files: BTreeSet<FileId>,
    /// The changed blocks, with `--since`.
    changed: Option<BlockSet>,
}

/// Finds what to test next in a scope. With `--since`, it keeps only what concerns the changed
/// lines. Only the first `shown` gaps have a closest test that is sure to be worth extending.
pub fn gaps(
    session: &Session,
    scope: &Scope,
    shared_data: SharedData,
    shown: usize,
) -> Result<Gaps> {
    let since = session.since()?;
    // Looking for doubts mostly waits for go and git.
    let (doubts, gaps) = rayon::join(
        || {
            freshness::doubts(
                session,
                since,
                freshness::ExpectedPackages::RecordedPackages,
            )
        },
        || without_doubts(session, since, scope, shared_data, shown),
    );
    Ok(Gaps { doubts, ..gaps? })
}

fn without_doubts(
    session: &Session,
    since: Option<&CommitDiff>,
    scope: &Scope,
    shared_data: SharedData,
    shown: usize,
) -> Result<Gaps> {
    let wanted = Wanted {
        files: scope.files(session)?,
        changed: since.map(|since| since.blocks()),
    };
    let to_extend = TestsToExtend::new(session, session.evidence().ok());
    let mut gaps = never_run::find(session, &wanted.files, wanted.changed.as_ref());
    let mut one_way = one_way::find(session, &wanted.files, since, &gaps, &to_extend);

    let mut untried = shared_data;
    let mut pairs = std::mem::take(&mut untried.pairs);
    pairs.retain(|pair| is_worth_a_test(session, &untried, pair, &wanted));
    untried.pairs = pairs;

    let mut notes = Vec::new();
    let has_tests = !session.suite().tests.is_empty();
    if has_tests && !session.suite().has_facts() {
        notes.push(
            "After `noren run --facts`, this lists the conditions tried one way only.".to_owned(),
        );
    }
    let choice = MutantFilter {
        scope: scope.clone(),
        ..MutantFilter::default()
    };
    let mut survivors = Vec::new();
    match mutants::stored(session, &choice) {
        Ok(mutant_results) => {
            if has_tests && mutant_results.is_unfinished() {
                notes.push(
                    "After `noren mutate`, this lists all code that tests run and do not check."
                        .to_owned(),
                );
            }
            survivors = mutant_results.survivors;
        }
        Err(error) => notes.push(format!("No survivor is listed: {error:#}")),
    }
    // An error that never comes is a gap already.
    survivors.retain(|survivor| {
        let is_gap = survivor.mutant.operator == Operator::Error && survivor.needs == Needs::Input;
        survivor.leads_its_line && !is_gap
    });
    let mut hollow = hollow::find(session, &wanted.files, wanted.changed.as_ref());
    // Other packages' own tests were not recorded, so their gaps may be none.
    let only_links = |file: FileId| session.loaded().recorded_packages.only_links(file);
    gaps.sort_by_key(|gap| only_links(gap.file));
    let shown = shown.min(gaps.len());
    never_run::choose_tests(&mut gaps[..shown], &to_extend);
    hollow.sort_by_key(|code| only_links(code.file));
    one_way.sort_by_key(|condition| only_links(condition.file));
    survivors.sort_by_key(|survivor| only_links(survivor.mutant.file));
    Ok(Gaps {
        gaps,
        hollow,
        one_way,
        survivors,
        untried,
        doubts: Vec::new(),
        notes,
    })
}

fn is_worth_a_test(
    session: &Session,
    shared: &SharedData,
    pair: &DataPair,
    wanted: &Wanted,
) -> bool {
    let ends = shared.ends(pair);
    let classes = &session.analysis().classes;
    // An end that never runs is a gap already.
    let is_run = |end: &&DataAccess| {
        end.blocks
            .iter()
            .any(|block| classes[block] != Class::Uncovered)
    };
    let touches = |changed: &BlockSet| ends.iter().any(|end| end.blocks.count_common(changed) > 0);
    let is_in_scope = |end: &&DataAccess| {
        let mut blocks = end.blocks.iter();
        blocks.any(|block| {
            wanted
                .files
                .contains(&session.suite().coverage.blocks[block].file)
        })
    };
    pair.trying == PairStatus::Untried
        && !shared.is_noise(pair)
        && ends.iter().all(is_run)
        && wanted.changed.as_ref().is_none_or(touches)
        && ends.iter().any(is_in_scope)
}
