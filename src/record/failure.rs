//! Counts a run's outcomes, and finds each failure's place and message.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::stream::Transcript;
use super::{Counts, Job, Recordings, Run};
use crate::base::paths;
use crate::model::{Entry, Outcome};

#[derive(Debug, Serialize)]
pub struct Failure {
    pub package: String,
    /// Empty when the package failed outside any test.
    pub name: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: String,
    #[serde(skip)]
    pub output: String,
}

pub(super) fn judge(
    job: &Job<'_>,
    transcript: &Transcript,
    recordings: &mut Recordings,
    run: &mut Run,
) {
    for package in &job.packages {
        let entries = recordings
            .get_mut(&package.import_path)
            .map_or(&mut [][..], |report| &mut report.entries);
        run.counts.add(count(entries));
        let Some(about) = transcript
            .packages
            .get(&package.import_path)
            .filter(|about| !about.broken)
        else {
            continue;
        };
        let output_of = |name: &str| about.outputs.get(name).cloned().unwrap_or_default();
        let fail = |name: &str, output: String| {
            Failure::new(
                &package.import_path,
                name,
                output,
                &package.dir,
                &job.toolchain.project.root,
            )
        };
        let before = run.failures.len();
        // Go may print a panic under the parent of the test that caused it, or under no test.
        let crash = about
            .outputs
            .values()
            .find(|output| !about.ran_to_the_end && CRASH.is_match(output));
        let blamed: FxHashSet<String> =
            innermost(entries, |entry| entry.outcome >= Some(Outcome::Unfinished))
                .map(|entry| entry.name.clone())
                .collect();
        let any_failed = entries
            .iter()
            .any(|entry| entry.outcome == Some(Outcome::Fail) && blamed.contains(&entry.name));
        for entry in entries
            .iter_mut()
            .filter(|entry| entry.outcome >= Some(Outcome::Unfinished))
        {
            let mut output = output_of(&entry.name);
            let is_cause = blamed.contains(&entry.name)
                && (entry.outcome == Some(Outcome::Fail) || (!any_failed && !run.interrupted));
            if is_cause && output.trim().is_empty() {
                let unfinished = (entry.outcome == Some(Outcome::Unfinished))
                    .then(|| "the process ended while it was running".to_owned());
                output = crash.cloned().or(unfinished).unwrap_or_default();
            }
            run.failures
                .extend(is_cause.then(|| fail(&entry.name, output.clone())));
            entry.output = Some(output).filter(|output| !output.is_empty());
        }
        let unreported = crash.filter(|crash| {
            !run.failures[before..]
                .iter()
                .any(|failure| failure.output.contains(*crash))
        });
        if !run.interrupted
            && ((about.failed && run.failures.len() == before) || unreported.is_some())
        {
            run.failures.push(fail(
                "",
                unreported.cloned().unwrap_or_else(|| output_of("")),
            ));
        }
    }
    let broken = transcript
        .packages
        .iter()
        .filter(|(_, about)| about.broken)
        .map(|(package, _)| format!("{package} did not build"));
    let broken: Vec<String> = broken.collect();
    if !run.interrupted && (!broken.is_empty() || (transcript.go_failed && run.failures.is_empty()))
    {
        run.errors
            .extend(transcript.complaints.iter().cloned().chain(broken));
        run.errors.extend(
            run.errors
                .is_empty()
                .then(|| "go test failed; see the log".to_owned()),
        );
    }
}

/// The entries for which `holds`, unless it holds for one of their subtests too.
fn innermost(
    entries: &[Entry],
    holds: impl Fn(&Entry) -> bool + Copy,
) -> impl Iterator<Item = &Entry> {
    let names: FxHashSet<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
    let parents: FxHashSet<&str> = entries
        .iter()
        .filter(|entry| holds(entry))
        .filter_map(|entry| entry.parent_among(|name| names.contains(name)))
        .collect();
    entries
        .iter()
        .filter(move |entry| holds(entry) && !parents.contains(entry.name.as_str()))
}

pub(super) fn count(entries: &[Entry]) -> Counts {
    let leaves = |outcome: Outcome| {
        innermost(entries, |_| true)
            .filter(|entry| entry.outcome == Some(outcome))
            .count()
    };
    let failed = innermost(entries, |entry| entry.outcome == Some(Outcome::Fail)).count();
    Counts {
        passed: leaves(Outcome::Pass),
        failed,
        skipped: leaves(Outcome::Skip),
        unfinished: leaves(Outcome::Unfinished),
    }
}

static CRASH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(?:panic|fatal error): ").expect("a valid pattern"));

impl Failure {
    fn new(package: &str, name: &str, output: String, folder: &Path, root: &Path) -> Self {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^[ \t]+(\S.*?\.go):([0-9]+)(: | \+0x|$)").expect("a valid pattern")
        });
        let crash = CRASH.find(&output).map(|found| &output[found.start()..]);
        // After a crash, the first frame in the project. Otherwise the last line logged, as earlier ones may be only `t.Log`.
        let mut places = PLACE
            .captures_iter(crash.unwrap_or(&output))
            .filter(|found| folder.join(&found[1]).starts_with(root));
        let place = if crash.is_some() {
            places.next()
        } else {
            places.last()
        };
        let logged = place
            .as_ref()
            .filter(|found| crash.is_none() && &found[3] == ": ")
            .map(|found| found.get_match().range());
        let message = match (crash, logged) {
            (Some(crash), _) => crash.split("\n\n").next().unwrap_or_default().to_owned(),
            (_, Some(at)) => format!("{}\n{}", output[at.end..].trim_end(), &output[..at.start]),
            _ => output.clone(),
        };
        Self {
            package: package.to_owned(),
            name: name.to_owned(),
            file: place
                .as_ref()
                .map(|found| paths::shown(&folder.join(&found[1]))),
            line: place.and_then(|found| found[2].parse().ok()),
            message: message
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty())
                .take(20)
                .collect::<Vec<_>>()
                .join("\n"),
            output,
        }
    }
}
