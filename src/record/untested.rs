//! The blocks of packages without tests, which no process records but which count as uncovered.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use super::{Job, Recordings};
use crate::base::hash::sha256;
use crate::base::paths;
use crate::gotool::packages::GoPackage;
use crate::gotool::toolchain::output;
use crate::model::{Block, FileId, RecordedFile, Report};
use crate::store::Store;

/// A package that cannot be parsed is left out; `go test` says why.
pub(super) fn record(job: &Job<'_>, store: &Store) -> Recordings {
    let mut untested: Vec<&GoPackage> = job
        .packages
        .iter()
        .filter(|package| !package.has_tests() && package.sources().next().is_some())
        .collect();
    let patterns = job.arguments.get("coverpkg").unwrap_or_default();
    if !untested.is_empty() && patterns != job.toolchain.whole_project() {
        let covered = job
            .toolchain
            .list(
                &job.arguments,
                &patterns.split(',').map(str::to_owned).collect::<Vec<_>>(),
            )
            .unwrap_or_default();
        untested.retain(|package| {
            covered
                .iter()
                .any(|other| other.import_path == package.import_path)
        });
    }
    let tool = LazyLock::new(|| {
        output(job.toolchain.go().args(["tool", "-n", "cover"]))
            .map(|path| String::from_utf8_lossy(&path).trim().to_owned())
            .ok()
    });
    let describe = |package: &GoPackage| {
        let version = Some(&job.toolchain.environment.version);
        let earlier = Store::read(&store.report_path(&package.import_path))
            .filter(|report| report.about.go_version.as_ref() == version)
            .unwrap_or_default();
        let mut report = Report {
            whole_files: true,
            ..Report::default()
        };
        for (file, path) in package.sources().enumerate() {
            let hash = Some(sha256(&std::fs::read(&path).ok()?));
            let spans = match earlier.files.position(|known| known.hash == hash) {
                Some(known) => earlier.blocks[earlier.blocks_of(known).range()]
                    .iter()
                    .map(Block::numbers)
                    .collect(),
                None => blocks_of(tool.as_ref()?, &path)?,
            };
            report.blocks.extend(
                spans
                    .into_iter()
                    .map(|numbers| Block::new(FileId::new(file), numbers)),
            );
            report.files.push(RecordedFile::at(paths::join(
                &package.import_path,
                &path.file_name()?.to_string_lossy(),
            )));
        }
        Some((package.import_path.clone(), report.normalised()))
    };
    untested.into_par_iter().filter_map(describe).collect()
}

/// Given one file, cover appends a table of lines and packed columns, then one of statements.
fn blocks_of(tool: &str, file: &Path) -> Option<Vec<[u32; 5]>> {
    static ROW: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^\t\t([0-9]+), (?:([0-9]+), 0x([0-9a-f]+), )?// ")
            .expect("a valid pattern")
    });
    let covered = String::from_utf8(
        output(
            Command::new(tool)
                .args(["-mode=set", "-var=norenBlocks"])
                .arg(file),
        )
        .ok()?,
    )
    .ok()?;
    let rows: Vec<_> = ROW
        .captures_iter(covered.rsplit_once("\nvar norenBlocks = struct {")?.1)
        .collect();
    let (places, statements) = rows.split_at(rows.len() / 2);
    let block = |(place, statements): (&regex::Captures<'_>, &regex::Captures<'_>)| {
        let columns = u32::from_str_radix(place.get(3)?.as_str(), 16).ok()?;
        Some([
            place[1].parse().ok()?,
            columns & 0xffff,
            place[2].parse().ok()?,
            columns >> 16,
            statements[1].parse().ok()?,
        ])
    };
    places.iter().zip(statements).map(block).collect()
}
