//! Reads a `GOCOVERDIR`, which `go build -cover` and `-test.gocoverdir` write, with Go's `covdata`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::base::disk::{files_in, modified_at};
use crate::base::paths;
use crate::base::text::some_of;
use crate::format::{self, InputContent};
use crate::gotool::covdata;
use crate::model::{Block, FileId, Report};

const METADATA: &str = "covmeta";
const COUNTERS: &str = "covcounters";

pub(super) struct CoverFolder {
    pub report: Report,
    pub note: Option<String>,
}

/// The hash of the build that wrote a file, if the file is one of Go's.
fn build_of(path: &Path) -> Option<&str> {
    let mut parts = path.file_name()?.to_str()?.split('.');
    let kind = parts.next()?;
    parts
        .next()
        .filter(|_| [METADATA, COUNTERS].contains(&kind))
}

pub(super) fn is_cover_file(path: &Path) -> bool {
    build_of(path).is_some()
}

/// Adds up the counters in a folder. Where it has builds of two texts of a file, the newest stands.
pub(super) fn read(folder: &Path) -> Result<CoverFolder> {
    let files = files_in(folder);
    let mut by_build: BTreeMap<&str, Vec<&PathBuf>> = BTreeMap::new();
    for path in &files {
        if let Some(build) = build_of(path) {
            by_build.entry(build).or_default().push(path);
        }
    }
    let mut builds = Vec::from_iter(by_build);
    builds
        .sort_by_cached_key(|(_, files)| Reverse(files.iter().map(|path| modified_at(path)).max()));

    let mut reports = Vec::new();
    for (build, files) in builds {
        if !folder.join(format!("{METADATA}.{build}")).exists() {
            bail!("it has counters without their {METADATA}.{build}; copy that file too");
        }
        reports.push(read_build(&files)?);
    }
    let mut sum = add_up(reports);
    let is_counters =
        |path: &PathBuf| paths::file_name(&paths::slashed(path)).starts_with(COUNTERS);
    if !files.iter().any(is_counters) {
        let note =
            "it has no counters yet; a program writes them when it exits, and not if it is killed";
        sum.note = Some(note.to_owned());
    }
    Ok(sum)
}

/// Reads the files of one build. Of several, covdata would mix the blocks of two texts.
fn read_build(files: &[&PathBuf]) -> Result<Report> {
    match format::read(covdata::coverprofile(files)?)? {
        InputContent::Profile(report) => Ok(report),
        _ => bail!("Go's covdata wrote no coverprofile for it"),
    }
}

/// Adds up reports, which are newest first.
fn add_up(reports: Vec<Report>) -> CoverFolder {
    let mut sum = Report::default();
    let mut rebuilt = Vec::new();
    for mut report in reports {
        let differs = |file: &FileId| {
            let path = &report.files[*file].path;
            let known = sum.files.position(|known| known.path == *path);
            let spans = |blocks: &[Block]| Vec::from_iter(blocks.iter().map(|block| block.span));
            known.is_some_and(|known| spans(sum.table(known)) != spans(report.table(*file)))
        };
        let older = Vec::from_iter(report.files.indices().filter(differs));
        rebuilt.extend(older.iter().map(|&file| report.files[file].path.clone()));
        sum.whole_files = report.whole_files;
        report.move_blocks(|block| (!older.contains(&block.file)).then_some(*block));
        sum.append(report);
        sum = sum.normalised();
    }
    let note = (!rebuilt.is_empty()).then(|| {
        format!(
            "left out the counts of an earlier build of {}; empty the folder before each run",
            some_of(rebuilt, 3)
        )
    });
    CoverFolder { report: sum, note }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile(rows: &str) -> Report {
        match format::read(format!("mode: count\n{rows}").into_bytes()).unwrap() {
            InputContent::Profile(report) => report,
            _ => panic!("no coverprofile"),
        }
    }

    #[test]
    fn programs_add_up_and_an_older_text_is_left_out() {
        let newer = profile("m/a.go:1.1,2.2 1 1\nm/b.go:5.1,6.2 1 0\n");
        let older = profile("m/a.go:1.1,2.2 1 2\nm/b.go:3.1,4.2 1 7\nm/c.go:1.1,2.2 1 4\n");
        let CoverFolder { report, note } = add_up(vec![newer, older]);
        assert_eq!(report.totals_or_sum().raw, [3, 0, 4]);
        assert!(note.unwrap().contains("m/b.go"));
    }
}
