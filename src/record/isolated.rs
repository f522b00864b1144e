//! The plain way to record, which needs none of Go's internals: one stock process per test.

use std::path::Path;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::job::{Job, Recordings};
use super::transcript::Transcript;
use crate::base::scratch::scratch_folder;
use crate::format::{self, Content};
use crate::gotool::selector::pattern_of;
use crate::gotool::test_binary::{Ended, Exit, Launch, TestBinary};
use crate::gotool::test_events::{Action, Event};
use crate::model::{BlockId, Entry, Outcome, Report};

const NO_TEST: &str = "^no-test-has-this-name$";

/// How often each block ran in one process. Those that did not are left out.
type Hits = FxHashMap<BlockId, u64>;

struct Runner<'a> {
    job: &'a Job<'a>,
    binary: TestBinary,
    scratch: &'a Path,
}

pub(super) fn record(job: &Job<'_>, transcript: &mut Transcript) -> Result<Recordings> {
    let mode = if job.invocation.has("race") {
        "atomic"
    } else {
        "count"
    };
    let mut flags = vec![format!("-covermode={mode}")];
    if let Some(checks) = job.invocation.get("vet") {
        flags.push(format!("-vet={checks}"));
    }

    let mut recordings = Recordings::new();
    for package in &job.packages {
        if job.observer.is_cancelled() {
            break;
        }
        let scratch = scratch_folder()?;
        let binary = TestBinary {
            path: scratch.path().join("package.test.exe"),
            package: package.import_path.clone(),
            folder: package.dir.clone(),
            invocation: job.invocation.clone(),
        };
        let built = transcript.follow(binary.build_command(job.toolchain, &flags), job.observer)?;
        transcript.package(&package.import_path).broken = !built;
        if binary.path.exists() {
            let runner = Runner {
                job,
                binary,
                scratch: scratch.path(),
            };
            recordings.insert(package.import_path.clone(), runner.record(transcript)?);
        }
    }
    Ok(recordings)
}

impl Runner<'_> {
    fn record(&self, transcript: &mut Transcript) -> Result<Report> {
        let together = self.run(self.job.invocation.run_pattern())?;
        let mut entries = self.transcribe(&together, transcript)?;
        let whole = profile_of(&together);
        let before_tests = profile_of(&self.run(Some(NO_TEST))?);

        let mut report = whole.or(before_tests.clone()).unwrap_or_default();
        self.count_each(&mut entries, &report, before_tests)?;
        report.whole_files = true;
        report.entries = entries;
        report.totals = Some(report.totals_covering_entries());
        Ok(report.normalised())
    }

    /// An entry's own counts are those of running it with no subtest, less those of running its
    /// parent so.
    fn count_each(
        &self,
        entries: &mut [Entry],
        whole: &Report,
        before_tests: Option<Report>,
    ) -> Result<()> {
        let mut ids = FxHashMap::default();
        for (id, block) in whole.blocks.iter_enumerated() {
            ids.insert((whole.files[block.file].path.as_str(), block.span), id);
        }
        let hits_in = |profile: Option<Report>| {
            let profile = profile.unwrap_or_default();
            let mut hits = Hits::default();
            for (block, count) in profile.blocks.iter().zip(profile.totals_or_sum()) {
                if count > 0
                    && let Some(&id) =
                        ids.get(&(profile.files[block.file].path.as_str(), block.span))
                {
                    hits.insert(id, count);
                }
            }
            hits
        };

        let outside = hits_in(before_tests);
        let parents: FxHashSet<String> = entries
            .iter()
            .flat_map(|entry| names_above(&entry.name))
            .map(str::to_owned)
            .collect();
        let mut alone: FxHashMap<String, Hits> = FxHashMap::default();
        for entry in entries {
            if self.job.observer.is_cancelled() {
                entry.outcome = Some(Outcome::Unfinished);
                continue;
            }
            let mut pattern = pattern_of(&entry.name);
            if parents.contains(&entry.name) {
                pattern += &format!("/{NO_TEST}");
            }
            let hits = hits_in(profile_of(&self.run(Some(&pattern))?));
            let above = names_above(&entry.name)
                .find_map(|name| alone.get(name))
                .unwrap_or(&outside);
            let own = hits.iter().map(|(&block, count)| {
                (
                    block,
                    count.saturating_sub(*above.get(&block).unwrap_or(&0)),
                )
            });
            entry.counts = own.collect();
            alone.insert(entry.name.clone(), hits);
        }
        Ok(())
    }

    fn run(&self, pattern: Option<&str>) -> Result<Ended> {
        let mut launch = Launch {
            scratch: self.scratch,
            pattern,
            flags: Vec::new(),
            environment: Vec::new(),
            limits: None,
        };
        launch.ask_for_profile();
        self.binary.run(&launch, self.job.observer)
    }

    /// Gives an entry for each test that started.
    fn transcribe(&self, ended: &Ended, transcript: &mut Transcript) -> Result<Vec<Entry>> {
        let mut entries: Vec<Entry> = Vec::new();
        let mut places: FxHashMap<String, usize> = FxHashMap::default();
        ended.read_events(|event| {
            transcript.take(&event, self.job.observer);
            match (event.action, places.get(event.test)) {
                (Action::Started, None) => {
                    places.insert(event.test.to_owned(), entries.len());
                    entries.push(Entry {
                        name: event.test.to_owned(),
                        ..Entry::default()
                    });
                }
                // Under `-count`, the worst run stands for all.
                (Action::Ended { outcome, seconds }, Some(&at)) => {
                    entries[at].outcome = entries[at].outcome.max(Some(outcome));
                    entries[at].seconds = seconds;
                }
                _ => {}
            }
        })?;
        for entry in &mut entries {
            entry.outcome.get_or_insert(Outcome::Unfinished);
        }

        let outcome = if ended.exit == Exit::Success {
            Outcome::Pass
        } else {
            Outcome::Fail
        };
        let action = Action::Ended {
            outcome,
            seconds: Some(ended.seconds),
        };
        transcript.take(
            &Event {
                package: &self.binary.package,
                test: "",
                action,
            },
            self.job.observer,
        );
        Ok(entries)
    }
}

/// The nearest first.
fn names_above(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('/').map(|(slash, _)| &name[..slash])
}

fn profile_of(ended: &Ended) -> Option<Report> {
    match format::read(ended.profile()?) {
        Ok(Content::Profile(report)) => Some(report),
        _ => None,
    }
}
