//! The blocks of packages without tests, which no process records but which count as uncovered.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::{LazyLock, OnceLock};

use rayon::prelude::*;
use regex::{Captures, Regex};

use super::job::{RecordingJob, Recordings};
use crate::base::hash::sha256;
use crate::base::paths;
use crate::gotool::command::output;
use crate::gotool::packages::GoPackage;
use crate::model::{Block, FileId, RecordedFile, Report};
use crate::store::{Store, Stored, reports};

struct Describer<'a> {
    job: &'a RecordingJob<'a>,
    store: &'a Store,
    /// The path of Go's `cover`, which is looked up only for a file that has changed.
    tool: OnceLock<Option<String>>,
}

/// A report for each of the job's packages that has no tests. A package that cannot be parsed is
/// left out; `go test` says why. So are those in `kept`, whose reports still hold.
pub(super) fn record(job: &RecordingJob<'_>, store: &Store, kept: &BTreeSet<String>) -> Recordings {
    let is_due =
        |package: &&GoPackage| !package.has_tests() && !kept.contains(&package.import_path);
    let mut recordings = describe_all(job, store, job.packages.iter().filter(is_due).collect());
    for report in recordings.values_mut() {
        report.about.stamp = Some(job.settings());
    }
    recordings
}

/// A report with blocks and no tests for each of these packages that `-coverpkg` covers.
pub(super) fn describe_all(
    job: &RecordingJob<'_>,
    store: &Store,
    mut untested: Vec<&GoPackage>,
) -> Recordings {
    untested.retain(|package| package.sources().next().is_some());
    untested.retain(|package| job.covers(&package.import_path));
    let describer = Describer {
        job,
        store,
        tool: OnceLock::new(),
    };
    let described =
        |package: &GoPackage| Some((package.import_path.clone(), describer.describe(package)?));
    untested.into_par_iter().filter_map(described).collect()
}

impl Describer<'_> {
    fn describe(&self, package: &GoPackage) -> Option<Report> {
        let earlier = self.earlier(package);
        let mut report = Report {
            whole_files: true,
            ..Report::default()
        };
        for path in package.sources() {
            let name = paths::join(&package.import_path, &path.file_name()?.to_string_lossy());
            let file = report.files.push(RecordedFile::at(name));
            let hash = Some(sha256(&std::fs::read(&path).ok()?));
            match earlier.files.position(|known| known.hash == hash) {
                Some(known) => {
                    let blocks = earlier.blocks_of(known).iter();
                    report.blocks.extend(blocks.map(|id| Block {
                        file,
                        ..earlier.blocks[id]
                    }));
                }
                None => report.blocks.extend(blocks_of(self.tool()?, &path, file)?),
            }
        }
        Some(report.normalised())
    }

    /// A package's stored report, or an empty one unless this Go version made it. Go's versions
    /// differ in where blocks start.
    fn earlier(&self, package: &GoPackage) -> Report {
        let version = &self.job.toolchain.environment.version;
        match reports::read(&self.store.report_path(&package.import_path)) {
            Stored::Found(report) if report.about.go_version.as_ref() == Some(version) => report,
            _ => Report::default(),
        }
    }

    fn tool(&self) -> Option<&str> {
        let look_up = || {
            let path = output(self.job.toolchain.go().args(["tool", "-n", "cover"])).ok()?;
            Some(String::from_utf8_lossy(&path).trim().to_owned())
        };
        self.tool.get_or_init(look_up).as_deref()
    }
}

/// Runs cover on one file, and reads its blocks. Cover appends a table of lines and packed columns,
/// then one of statements.
fn blocks_of(tool: &str, path: &Path, file: FileId) -> Option<Vec<Block>> {
    static ROW: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?m)^\t\t(?<first>[0-9]+), (?:(?<end_line>[0-9]+), 0x(?<columns>[0-9a-f]+), )?// ",
        )
        .expect("a valid pattern")
    });
    let covered = output(
        Command::new(tool)
            .args(["-mode=set", "-var=norenBlocks"])
            .arg(path),
    )
    .ok()?;
    let covered = String::from_utf8(covered).ok()?;
    let (_, tables) = covered.rsplit_once("\nvar norenBlocks = struct {")?;
    let rows: Vec<Captures<'_>> = ROW.captures_iter(tables).collect();
    let (places, sizes) = rows.split_at(rows.len() / 2);

    let mut blocks = Vec::new();
    for (place, size) in places.iter().zip(sizes) {
        let columns = u32::from_str_radix(place.name("columns")?.as_str(), 16).ok()?;
        let line = place["first"].parse().ok()?;
        let end_line = place["end_line"].parse().ok()?;
        let statements = size["first"].parse().ok()?;
        blocks.push(Block::new(
            file,
            [line, columns & 0xffff, end_line, columns >> 16, statements],
        ));
    }
    Some(blocks)
}
