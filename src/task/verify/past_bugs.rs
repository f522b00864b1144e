//! Undoes earlier fixes through an overlay, and notes which tests fail.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use crate::analysis::{Evidence, Replay};
use crate::base::paths;
use crate::git::{Git, RevertedFile};
use crate::gotool::graph::ImportGraph;
use crate::gotool::overlay::Replacements;
use crate::model::{PackageId, Suite};
use crate::mutation::{Engine, ReplacementResult, try_replacements};
use crate::query::history::{Fix, FixHistory};

/// How many bugs are tried before results are stored, in case noren is killed outright.
const BETWEEN_SAVES: usize = 16;

/// The fixes that are yet to be undone for some package's tests.
pub(super) struct OpenBugs<'a> {
    git: Option<&'a Git>,
    all: Vec<OpenBug<'a>>,
}

struct OpenBug<'a> {
    fix: &'a Fix,
    /// The name of each of the fix's files, then and now.
    files: Vec<(&'a str, String)>,
    packages: Vec<PackageId>,
}

impl<'a> OpenBugs<'a> {
    pub fn find(
        history: &'a FixHistory,
        graph: &ImportGraph,
        suite: &Suite,
        wanted: &[PackageId],
        root: &Path,
        evidence: &Evidence,
    ) -> Self {
        let mut open = Self {
            git: history.git.as_ref(),
            all: Vec::new(),
        };
        let Some(git) = open.git else {
            return open;
        };
        for fix in &history.fixes {
            let files = names_now(git, fix, root);
            let known = evidence.bugs.iter().find(|bug| bug.commit == fix.commit);
            let mut packages = Vec::new();
            for &id in wanted {
                let package = &suite.coverage.packages[id];
                let replay = known.and_then(|bug| bug.replays.get(&id));
                let is_changed = |folder: &Path| {
                    files
                        .iter()
                        .any(|(_, name)| root.join(paths::folder(name)) == folder)
                };
                if replay.is_none_or(|replay| replay.has_untried_tests)
                    && graph
                        .packages
                        .get(&package.name)
                        .is_some_and(|own| own.has_tests())
                    && graph
                        .linked(&package.name)
                        .iter()
                        .any(|listed| is_changed(&listed.dir))
                {
                    packages.push(id);
                }
            }
            if !packages.is_empty() {
                open.all.push(OpenBug {
                    fix,
                    files,
                    packages,
                });
            }
        }
        open
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Undoes each fix and runs the tests, whose packages the engine must have prepared. The bugs
    /// that finished are noted even if another ends in an error.
    pub fn replay(&self, engine: &mut Engine<'_>) -> Result<()> {
        let context = engine.context;
        let done = AtomicUsize::new(0);
        for share in self.all.chunks(BETWEEN_SAVES) {
            let results = context.workers.map(share, |bug| {
                let replays = self.replay_one(bug, engine);
                let done = done.fetch_add(1, Ordering::Relaxed) + 1;
                context
                    .observer
                    .status(&format!("Past bugs: {done} of {}", self.all.len()));
                (bug.fix.commit.clone(), replays)
            });
            let mut outcome = Ok(());
            for (commit, replays) in results {
                match replays {
                    Ok(replays) => {
                        for (package, replay) in replays {
                            engine.evidence.note_replay(&commit, package, replay);
                        }
                    }
                    Err(error) => outcome = Err(error),
                }
            }
            outcome?;
            context.observer.ensure_not_cancelled()?;
            engine.save()?;
        }
        Ok(())
    }

    fn replay_one(
        &self,
        bug: &OpenBug<'_>,
        engine: &Engine<'_>,
    ) -> Result<Vec<(PackageId, Replay)>> {
        let replacements = self.undo(bug, engine.context.root())?;
        let mut replays = Vec::new();
        for &package in &bug.packages {
            let Some((replacements, baseline)) =
                replacements.as_ref().zip(engine.baseline(package))
            else {
                let trouble = "its lines have changed since, so it cannot be undone";
                replays.push((package, Replay::in_trouble(trouble)));
                continue;
            };
            let attempt = try_replacements(engine.context, package, baseline, replacements)?;
            replays.push((package, replay_of(attempt)));
        }
        Ok(replays)
    }

    /// The file texts that undo a fix. `None` if it cannot be undone.
    fn undo(&self, bug: &OpenBug<'_>, root: &Path) -> Result<Option<Replacements>> {
        let Some(git) = self.git else {
            return Ok(None);
        };
        let mut replacements = Replacements::new();
        for (then, now) in &bug.files {
            let path = root.join(now);
            let today = std::fs::read(&path).ok();
            match git.undo(&bug.fix.commit.hash, then, today.as_deref())? {
                RevertedFile::Text(text) => replacements.insert(path, Some(text)),
                RevertedFile::Removed => replacements.insert(path, None),
                RevertedFile::Conflict => return Ok(None),
            };
        }
        Ok(Some(replacements))
    }
}

fn names_now<'a>(git: &Git, fix: &'a Fix, root: &Path) -> Vec<(&'a str, String)> {
    let mut moves = Default::default();
    if fix.code_files().any(|name| !root.join(name).exists()) {
        moves = git.moves_since(&fix.commit.hash).unwrap_or_default();
    }
    let with_new_name = |name: &'a String| (name.as_str(), moves.get(name).unwrap_or(name).clone());
    fix.code_files().map(with_new_name).collect()
}

fn replay_of(attempt: ReplacementResult) -> Replay {
    match attempt {
        ReplacementResult::NotBuilt(cause) => {
            Replay::in_trouble(format!("it does not build: {cause}"))
        }
        ReplacementResult::Ran {
            result, is_partial, ..
        } => {
            let mut trouble = None;
            if is_partial {
                trouble = Some("some tests do not build with it".to_owned());
            } else if !result.unresolved.is_empty() {
                trouble =
                    Some("some tests did not run to their end, or failed only once".to_owned());
            }
            Replay {
                caught_by: result.killers().iter().collect(),
                trouble,
                has_untried_tests: false,
            }
        }
    }
}
