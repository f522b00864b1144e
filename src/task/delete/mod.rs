//! Makes a deletion, proves it or puts the files back, and undoes the last one.

mod culprits;
mod files;
mod proof;
mod remaining_tests;

use std::fmt::{self, Display};

use anyhow::{Context, Result, bail, ensure};

pub use self::culprits::Culprits;
use self::files::DeletionFiles;
use self::proof::{ProofResult, Prover};
use super::RunPermission;
use super::rerun::Rerun;
use crate::base::observer::{Cancelled, Observer};
use crate::base::paths;
use crate::base::text::count;
use crate::model::{TestId, TestKey};
use crate::query::deletion::{Deletion, Proof};
use crate::query::{Conclusion, Doubt, freshness};
use crate::record::UnsavedRun;
use crate::session::{DropsAndPins, Session};
use crate::store::journal::{Journal, Stage};

pub enum Applied {
    Proven(Proof),
    /// The proof failed in these ways. The files are as they were.
    Refuted {
        objections: Vec<String>,
        culprits: Culprits,
    },
    /// The proof could not be finished. The files are as they were.
    Undecided(Doubt),
    /// The deletion was not proven, and this error kept the files from being put back.
    Stuck(anyhow::Error),
}

pub struct Undone {
    pub tests: Vec<TestKey>,
    pub files: Vec<String>,
    /// Whether the recording has the tests again.
    pub is_recorded: bool,
}

/// Changes the files and proves the deletion, or else puts them back. The deletion must remove some
/// test.
pub fn apply(deletion: &Deletion, observer: Observer<'_>) -> Applied {
    let doubt_of = |error: anyhow::Error| {
        if observer.is_cancelled() {
            return Doubt::Error(Cancelled.to_string());
        }
        Doubt::Error(format!("{error:#}"))
    };
    let (journal, prover) = match prepare(deletion, observer) {
        Ok(prepared) => prepared,
        Err(error) => return Applied::Undecided(doubt_of(error)),
    };
    let files = DeletionFiles {
        root: &deletion.session.loaded().root,
        journal: &journal,
    };
    let failure = match change_and_prove(deletion, &files, &prover, observer) {
        Ok(Applied::Proven(proof)) => return Applied::Proven(proof),
        Ok(failure) => failure,
        Err(error) => Applied::Undecided(doubt_of(error)),
    };
    if let Err(error) = files.put_back(Stage::UnderWay) {
        return Applied::Stuck(error);
    }
    match failure {
        Applied::Refuted { objections, .. } => blame(deletion, objections, &files, observer),
        other => other,
    }
}

/// Finds the tests that a failed proof is due to. Each part is put back once it has been tried.
fn blame(
    deletion: &Deletion,
    objections: Vec<String>,
    files: &DeletionFiles<'_>,
    observer: Observer<'_>,
) -> Applied {
    observer.notice("The proof failed; looking for the test that is the cause");
    let mut stuck = None;
    let holds = |tests: &[TestId]| {
        let part = deletion.part(&tests.iter().copied().collect())?;
        let prover = Prover::new(&part, &deletion.packages(), observer)?;
        let result = files.change(&part).and_then(|()| prover.prove());
        if let Err(error) = files.put_back(Stage::UnderWay) {
            stuck = Some(error);
            bail!("the files were not put back");
        }
        Ok(matches!(result?, ProofResult::Holds { .. }))
    };
    let culprits = culprits::find(&Vec::from_iter(&deletion.tests()), holds);
    match stuck {
        Some(error) => Applied::Stuck(error),
        None => Applied::Refuted {
            objections,
            culprits,
        },
    }
}

/// Undoes the deletion that was cut off, or else the last one.
pub fn undo(session: &Session, running: RunPermission, observer: Observer<'_>) -> Result<Undone> {
    let root = &session.loaded().root;
    let journal = Journal::open(root)?;
    let files = DeletionFiles {
        root,
        journal: &journal,
    };
    let mut entry = None;
    for stage in [Stage::UnderWay, Stage::Finished] {
        entry = files.put_back(stage)?;
        if entry.is_some() {
            break;
        }
        if let Some(backups) = journal.archive(stage)? {
            journal.bring_back_earlier()?;
            bail!(
                "a deletion has lost its journal, so noren cannot undo it; its files' earlier \
                 texts are in {}",
                paths::for_display(&backups)
            );
        }
    }
    let entry = entry.context("there is no deletion to undo")?;

    let coverage = &session.loaded().coverage;
    let tests = entry.tests.iter();
    let forgotten = tests.filter(|test| coverage.find_node(&test.package, &test.name).is_none());
    let is_recorded = match Rerun::of_packages(forgotten.map(|test| test.package.clone())) {
        None => true,
        Some(_) if running == RunPermission::Forbidden => false,
        Some(rerun) => {
            observer.notice("Recording the changed packages again");
            let outcome = rerun.run(session, observer)?;
            outcome.conclusion.doubts().is_empty()
        }
    };
    Ok(Undone {
        tests: entry.tests,
        files: entry.files.into_iter().map(|file| file.name).collect(),
        is_recorded,
    })
}

fn prepare<'a>(deletion: &'a Deletion, observer: Observer<'a>) -> Result<(Journal, Prover<'a>)> {
    let session = &deletion.session;
    let journal = Journal::open(&session.loaded().root)?;
    ensure!(
        journal.read(Stage::UnderWay)?.is_none(),
        "an earlier deletion was cut off; run `noren prune --undo` first"
    );
    // One that cannot be read would go unnoticed among the earlier ones.
    journal.read(Stage::Finished)?;
    let stale = freshness::stale_packages(session);
    for test in &deletion.tests() {
        if let Some(doubt) = stale.get(&session.suite().package_id(test)) {
            bail!("{doubt}");
        }
    }
    let packages = deletion.packages();
    observer.notice(&format!(
        "Deleting {}, and running those that remain in {}",
        count(deletion.removed.len(), "test"),
        count(packages.len(), "package")
    ));
    let prover = Prover::new(deletion, &packages, observer)?;
    Ok((journal, prover))
}

fn change_and_prove(
    deletion: &Deletion,
    files: &DeletionFiles<'_>,
    prover: &Prover<'_>,
    observer: Observer<'_>,
) -> Result<Applied> {
    files.change(deletion)?;
    let (proof, unsaved_run) = match prover.prove()? {
        ProofResult::Holds { proof, unsaved_run } => (proof, unsaved_run),
        ProofResult::Objections(objections) => {
            return Ok(Applied::Refuted {
                objections,
                culprits: Culprits::default(),
            });
        }
    };
    files.journal.finish(&deletion.description(Some(&proof)))?;
    if let Err(error) = update_store(deletion, *unsaved_run) {
        observer.notice(&format!("The new recording was not stored: {error:#}"));
    }
    Ok(Applied::Proven(proof))
}

/// Stores the new recording, and removes the drops of the deleted tests. Those would otherwise
/// apply to a new test of the same name.
fn update_store(deletion: &Deletion, unsaved_run: UnsavedRun<'_>) -> Result<()> {
    unsaved_run.save()?;
    let earlier = deletion.session.choices()?;
    let now = earlier.without_drops_of(&deletion.keys());
    if now == **earlier {
        return Ok(());
    }
    DropsAndPins::save_since(&now, earlier, &deletion.session.loaded().root)
}

impl Applied {
    pub fn conclusion(&self) -> Conclusion {
        match self {
            Self::Proven(_) => Conclusion::Holds,
            Self::Refuted { .. } => Conclusion::Fails,
            Self::Undecided(doubt) => Conclusion::unless(Some(doubt.clone())),
            Self::Stuck(error) => Conclusion::of_error(error),
        }
    }

    pub fn proof(&self) -> Option<&Proof> {
        match self {
            Self::Proven(proof) => Some(proof),
            _ => None,
        }
    }

    pub fn objections(&self) -> &[String] {
        match self {
            Self::Refuted { objections, .. } => objections,
            _ => &[],
        }
    }

    /// `None` unless the proof failed, and the cause was found.
    pub fn culprits(&self) -> Option<&Culprits> {
        match self {
            Self::Refuted { culprits, .. } if !culprits.tests.is_empty() => Some(culprits),
            _ => None,
        }
    }
}

impl Display for Applied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proven(proof) => proof.fmt(f),
            Self::Refuted { culprits, .. } if culprits.fails_anyway => f.write_str(
                "The proof failed, so every file was put back. It also fails with nothing \
                 deleted: record the tests again, and then delete.",
            ),
            Self::Refuted { .. } => f.write_str("The proof failed, so every file was put back."),
            Self::Undecided(doubt) => {
                write!(f, "Could not tell: {doubt}. Every file is as it was.")
            }
            Self::Stuck(error) => write!(
                f,
                "The deletion is not proven, and the files could not be put back: {error:#}."
            ),
        }
    }
}

impl Display for Undone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tests = count(self.tests.len(), "test");
        write!(
            f,
            "Put back {tests} in {}.",
            count(self.files.len(), "file")
        )?;
        if !self.is_recorded {
            f.write_str(" The recording lacks them; record again with `noren run`.")?;
        }
        Ok(())
    }
}
