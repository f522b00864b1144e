//! The plain way to record, which needs none of Go's internals: one stock process per test.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::stream::{Event, Transcript};
use super::{Job, Recordings};
use crate::base::process::Group;
use crate::format;
use crate::format::Content;
use crate::gotool::inspect::scratch_folder;
use crate::gotool::packages::GoPackage;
use crate::gotool::selector::pattern_of;
use crate::model::{Block, BlockId, Entry, Outcome, Report};

const NO_TEST: &str = "^no-test-has-this-name$";

pub(super) fn record(job: &Job<'_>, transcript: &mut Transcript) -> Result<Recordings> {
    let mut recordings = Recordings::new();
    for package in job
        .packages
        .iter()
        .take_while(|_| !job.observer.is_cancelled())
    {
        let scratch = scratch_folder()?;
        let binary = scratch.path().join("package.test.exe");
        let mut build = job.toolchain.go();
        let mode = if job.arguments.get("race").is_some() {
            "-covermode=atomic"
        } else {
            "-covermode=count"
        };
        build
            .args(["test", "-c", "-o"])
            .arg(&binary)
            .args(job.arguments.build_flags())
            .arg(mode);
        build
            .args(
                job.arguments
                    .get("vet")
                    .map(|checks| format!("-vet={checks}")),
            )
            .arg(&package.import_path);
        let failed_before = std::mem::take(&mut transcript.go_failed);
        transcript.follow(build, job.observer)?;
        transcript
            .packages
            .entry(package.import_path.clone())
            .or_default()
            .broken = transcript.go_failed;
        transcript.go_failed |= failed_before;
        if binary.exists() {
            let runner = Runner {
                job,
                package,
                binary: &binary,
            };
            recordings.insert(package.import_path.clone(), runner.record(transcript)?);
        }
    }
    Ok(recordings)
}

struct Runner<'a> {
    job: &'a Job<'a>,
    package: &'a GoPackage,
    binary: &'a Path,
}

impl Runner<'_> {
    /// An entry's own counts are those of running it with no subtest, less those of running its parent so.
    fn record(&self, transcript: &mut Transcript) -> Result<Report> {
        let chosen = ["run", "skip"]
            .into_iter()
            .filter_map(|flag| Some(format!("-test.{flag}={}", self.job.arguments.get(flag)?)));
        let (output, passed, whole) = self.run(chosen.chain(["-test.v".to_owned()]).collect())?;
        let mut entries = self.transcribe(&output, passed, transcript);
        let before_tests = self.run(vec![format!("-test.run={NO_TEST}")])?.2;
        let mut report = Report {
            whole_files: true,
            ..whole.or(before_tests.clone()).unwrap_or_default()
        };
        let places: FxHashMap<(&str, _), usize> = report
            .blocks
            .iter()
            .zip(0..)
            .map(|(block, id)| ((&*report.files[block.file].path, block.span), id))
            .collect();
        let counts_in = |profile: Option<Report>| -> FxHashMap<usize, u64> {
            let Some(profile) = profile else {
                return FxHashMap::default();
            };
            let place = |block: &Block| {
                places
                    .get(&(&*profile.files[block.file].path, block.span))
                    .copied()
            };
            profile
                .blocks
                .iter()
                .zip(profile.totals_or_sum())
                .filter(|row| row.1 > 0)
                .filter_map(|(block, count)| Some((place(block)?, count)))
                .collect()
        };
        let mut alone = FxHashMap::from_iter([(String::new(), counts_in(before_tests))]);
        let parents: FxHashSet<String> = entries
            .iter()
            .flat_map(|entry| {
                entry
                    .name
                    .match_indices('/')
                    .map(|(slash, _)| entry.name[..slash].to_owned())
            })
            .collect();
        for entry in &mut entries {
            if self.job.observer.is_cancelled() {
                entry.outcome = Some(Outcome::Unfinished);
                continue;
            }
            let stop = if parents.contains(&entry.name) {
                format!("/{NO_TEST}")
            } else {
                String::new()
            };
            let counts = counts_in(
                self.run(vec![format!("-test.run={}{stop}", pattern_of(&entry.name))])?
                    .2,
            );
            let above = entry
                .name
                .rmatch_indices('/')
                .find_map(|(slash, _)| alone.get(&entry.name[..slash]))
                .unwrap_or(&alone[""]);
            entry.counts = counts
                .iter()
                .map(|(block, count)| {
                    (
                        BlockId::new(*block),
                        count.saturating_sub(above.get(block).copied().unwrap_or(0)),
                    )
                })
                .collect();
            alone.insert(entry.name.clone(), counts);
        }
        report.entries = entries;
        report.totals = Some(report.totals_covering_entries());
        Ok(report.normalised())
    }

    /// What the binary printed, whether it passed, and its profile if it lived to write one.
    fn run(&self, flags: Vec<String>) -> Result<(String, bool, Option<Report>)> {
        let (profile, log) = (
            self.binary.with_extension("cover"),
            self.binary.with_extension("log"),
        );
        let (_, out) = (std::fs::remove_file(&profile), std::fs::File::create(&log)?);
        let mut command = Command::new(self.binary);
        command
            .current_dir(&self.package.dir)
            .env("PWD", &self.package.dir)
            .stdin(Stdio::null())
            .stdout(out.try_clone()?)
            .stderr(out);
        command
            .args(["-test.paniconexit0", "-test.timeout=10m"])
            .arg(format!("-test.coverprofile={}", profile.display()));
        let status = Group::spawn(command.args(flags).args(self.job.arguments.binary_flags()))?
            .wait_unless(|| self.job.observer.is_cancelled())?;
        let profile = match std::fs::read(profile).map(format::read) {
            Ok(Ok(Content::Profile(report))) => Some(report),
            _ => None,
        };
        Ok((
            String::from_utf8_lossy(&std::fs::read(log)?).into_owned(),
            status.is_some_and(|status| status.success()),
            profile,
        ))
    }

    /// Reads `-test.v` output into entries, and into the transcript as the events that `-json` would give.
    fn transcribe(&self, output: &str, passed: bool, transcript: &mut Transcript) -> Vec<Entry> {
        let mut tell = |action: &str, test: &str, output: String| {
            transcript.take(
                Event {
                    action: action.to_owned(),
                    package: self.package.import_path.clone(),
                    test: test.to_owned(),
                    output,
                },
                self.job.observer,
            );
        };
        let (mut entries, mut places, mut current) =
            (Vec::<Entry>::new(), FxHashMap::default(), "");
        for line in output.lines() {
            let words: Vec<&str> = line.split_whitespace().collect();
            match words[..] {
                ["===", verb @ ("RUN" | "CONT" | "NAME"), name] => {
                    current = name;
                    if verb == "RUN"
                        && *places.entry(name).or_insert(entries.len()) == entries.len()
                    {
                        entries.push(Entry {
                            name: name.to_owned(),
                            outcome: Some(Outcome::Unfinished),
                            ..Entry::default()
                        });
                    }
                }
                ["PASS" | "FAIL"] => current = "",
                _ => {}
            }
            tell("output", current, format!("{line}\n"));
            if let ["---", result @ ("PASS:" | "FAIL:" | "SKIP:"), name, time] = words[..]
                && let Some(entry) = places.get(name).map(|&at| &mut entries[at])
            {
                let outcome = if result == "PASS:" {
                    Outcome::Pass
                } else if result == "FAIL:" {
                    Outcome::Fail
                } else {
                    Outcome::Skip
                };
                entry.outcome = entry
                    .outcome
                    .filter(|earlier| *earlier != Outcome::Unfinished)
                    .max(Some(outcome));
                entry.seconds = time.trim_matches(['(', 's', ')']).parse().ok();
                tell(&result[..4].to_lowercase(), name, String::new());
            }
        }
        tell(if passed { "pass" } else { "fail" }, "", String::new());
        entries
    }
}
