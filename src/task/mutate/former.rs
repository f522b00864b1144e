//! Finds out which blocks a diff's deleted and edited tests ran, by running their earlier code.

use std::collections::BTreeSet;

use anyhow::{Context as _, Result};

use crate::analysis::{Evidence, FormerTests};
use crate::base::paths;
use crate::gotool::overlay::Replacements;
use crate::model::{BlockSet, PackageId, function_of};
use crate::mutation::{FormerBinary, MutationContext};
use crate::query::mutants::EditedTests;
use crate::session::{CommitDiff, Session};
use crate::source::is_test_file;
use crate::syntax::{CodeReader, CodeToRead};

/// Adds the blocks that the edited tests ran to the evidence, for each package where they are not
/// known.
pub(super) fn find(
    session: &Session,
    context: &MutationContext<'_>,
    all_edited: &[EditedTests],
    evidence: &mut Evidence,
) -> Result<()> {
    let Some(since) = session.since()? else {
        return Ok(());
    };
    for edited in all_edited {
        let Some(package) = edited.package else {
            continue;
        };
        let known = &mut evidence.packages.entry(package).or_default().former_tests;
        if known
            .as_ref()
            .is_none_or(|known| known.commit != since.commit)
        {
            let status = format!(
                "Running the tests of {} that have changed…",
                since.reference
            );
            context.observer.status(&status);
            *known = Some(replay(session, since, context, package, edited)?.ran);
        }
    }
    Ok(())
}

/// What running one package's edited tests as they were has shown.
pub(super) struct FormerReplay {
    pub ran: FormerTests,
    /// The earlier texts of the package's test files.
    pub replacements: Replacements,
    /// The names of the earlier tests that pass on today's code, and are not there now as they were.
    pub changed_tests: Vec<String>,
    /// The earlier test functions that no longer build or pass, whether or not they are gone.
    pub not_passing: Vec<String>,
}

pub(super) fn replay(
    session: &Session,
    since: &CommitDiff,
    context: &MutationContext<'_>,
    package: PackageId,
    edited: &EditedTests,
) -> Result<FormerReplay> {
    let loaded = session.loaded();
    let suite = session.suite();
    let mut replacements = Replacements::new();
    for name in since.names() {
        if is_test_file(name) && paths::folder(name) == edited.folder {
            replacements.insert(
                paths::absolute(&context.root().join(name)),
                since.text(name),
            );
        }
    }
    let binary = FormerBinary::build(context, package, &replacements)?;

    let mut former = FormerTests {
        commit: since.commit.clone(),
        blocks: BlockSet::default(),
        broken: Vec::new(),
    };
    let mut passing = BTreeSet::new();
    let mut not_passing = Vec::new();
    for function in &edited.functions {
        let mut own = BTreeSet::new();
        if let Some(binary) = &binary {
            own = binary.passing_in(function)?;
        }
        if !own.contains(function) {
            not_passing.push(function.clone());
            // It was edited to fit the code, and so runs much of what it did.
            match suite
                .coverage
                .find_node(&suite.coverage.packages[package].name, function)
            {
                Some(node) => {
                    former.blocks = former
                        .blocks
                        .union(&suite.union(suite.under(node)).to_set())
                }
                None => former.broken.push(function.clone()),
            }
        }
        passing.append(&mut own);
    }

    let index = since
        .earlier_tests(loaded, package)
        .context("its earlier tests cannot be read")?;
    let mut before = CodeReader::new(index);
    let mut now = CodeReader::new(loaded.test_files(package).index());
    let existed = |name: &str| passing.contains(name);
    let exists = |name: &str| loaded.may_exist(package, name);
    let mut lost = Vec::new();
    for name in &passing {
        let below = format!("{name}/");
        if passing
            .range(below.clone()..)
            .next()
            .is_some_and(|next| next.starts_with(&below))
        {
            continue;
        }
        // A row that was only added to its table leaves the others as they were.
        let levels: Vec<&str> = name.split('/').collect();
        let earlier = before.read(&levels, &existed, CodeToRead::OwnCase);
        let later = now.read(&levels, &exists, CodeToRead::OwnCase);
        let versions = earlier.zip(later);
        let is_same = versions.is_some_and(|(earlier, later)| earlier.digest == later.digest);
        let recorded = &suite.coverage.packages[package].name;
        let still_runs = suite
            .coverage
            .find_node(recorded, function_of(name))
            .is_some();
        if !exists(name) || !is_same || !still_runs {
            lost.push(name.as_str());
        }
    }
    if let Some(binary) = binary
        && !lost.is_empty()
    {
        former.blocks = former.blocks.union(&binary.blocks_of(&lost)?);
    }
    Ok(FormerReplay {
        ran: former,
        replacements,
        changed_tests: lost.into_iter().map(str::to_owned).collect(),
        not_passing,
    })
}
