//! Completes fresh recordings with what their sources tell.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::job::{RecordingJob, Recordings};
use crate::base::paths;
use crate::gotool::packages;
use crate::model::{Block, BlockId, BlockSet, FileId, IdRange, IdVec, RecordedFile, Report};
use crate::store::{Lock, texts};
use crate::syntax::{SourceText, functions};

/// Every file that some recordings name, as it was when the tests ran.
pub(super) struct RecordedSources {
    /// The files, by Go's name for each.
    files: BTreeMap<String, Source>,
}

struct Source {
    recorded: RecordedFile,
    /// The first line of each function, and the line after it.
    boundaries: Vec<u32>,
    edited_meanwhile: bool,
}

impl RecordedSources {
    /// Reads the files, and stores a copy of each.
    pub fn keep(job: &RecordingJob<'_>, lock: &Lock, recordings: &Recordings) -> Result<Self> {
        let files = recordings.values().flat_map(|report| &report.files);
        let names: BTreeSet<&str> = files.map(|file| file.path.as_str()).collect();
        let folders = package_folders(job, &names)?;
        let keep_one = |name: &str| {
            let path = match folders.get(paths::folder(name)) {
                Some(folder) => folder.join(paths::file_name(name)),
                None => PathBuf::from(name),
            };
            Ok((name.to_owned(), Source::keep(job, lock, name, &path)?))
        };
        Ok(Self {
            files: names.into_par_iter().map(keep_one).collect::<Result<_>>()?,
        })
    }

    pub fn edited_meanwhile(&self) -> Vec<&str> {
        let edited = self.files.values().filter(|file| file.edited_meanwhile);
        edited.map(|file| file.recorded.path.as_str()).collect()
    }

    /// Gives files their paths and hashes, and tests a zero row for what they missed in the
    /// functions that they entered.
    pub fn complete(&self, report: &mut Report) {
        let sources: IdVec<FileId, &Source> = report
            .files
            .iter()
            .map(|file| &self.files[&file.path])
            .collect();
        report.files = sources
            .iter()
            .map(|source| source.recorded.clone())
            .collect();

        let function_of = |block: &Block| {
            let boundaries = &sources[block.file].boundaries;
            (
                block.file,
                boundaries.partition_point(|&line| line <= block.span.start.line),
            )
        };
        let mut functions: IdVec<BlockId, IdRange<BlockId>> =
            IdVec::with_capacity(report.blocks.len());
        for blocks in report
            .blocks
            .raw
            .chunk_by(|a, b| function_of(a) == function_of(b))
        {
            let function = IdRange::new(functions.next_idx(), functions.next_idx() + blocks.len());
            functions.extend(std::iter::repeat_n(function, blocks.len()));
        }

        for entry in &mut report.entries {
            let ran = entry.counts.blocks();
            let entered: Vec<IdRange<BlockId>> =
                ran.iter().map(|block| functions[block]).dedup().collect();
            entry.outdated = entered
                .iter()
                .any(|function| sources[report.blocks[function.start].file].edited_meanwhile);
            let reachable: BlockSet = entered.into_iter().flatten().collect();
            entry.reachable = Some(reachable.minus(ran));
        }
    }
}

impl Source {
    fn keep(job: &RecordingJob<'_>, lock: &Lock, name: &str, path: &Path) -> Result<Self> {
        let written = path.metadata().and_then(|about| about.modified());
        let edited_meanwhile =
            written.is_ok_and(|time| time > job.began && time <= SystemTime::now());
        let mut recorded = RecordedFile {
            // Relative, so that a recording moves with its checkout.
            path: paths::from_root(path, &job.toolchain.project.root),
            hash: None,
            import_path: if Path::new(name).is_absolute() {
                job.toolchain.project.import_path(path)
            } else {
                Some(name.to_owned())
            },
        };
        let mut boundaries = Vec::new();
        if !edited_meanwhile && let Ok(bytes) = std::fs::read(path) {
            recorded.hash = Some(texts::keep(lock, &bytes)?);
            for function in functions(&SourceText::new(bytes)) {
                boundaries.extend([*function.lines.start(), function.lines.end() + 1]);
            }
        }
        Ok(Self {
            recorded,
            boundaries,
            edited_meanwhile,
        })
    }
}

/// The folder of each package that a file is named by. Go is asked only for those of other modules.
fn package_folders(
    job: &RecordingJob<'_>,
    names: &BTreeSet<&str>,
) -> Result<BTreeMap<String, PathBuf>> {
    let mut folders = BTreeMap::new();
    for package in &job.packages {
        folders.insert(package.import_path.clone(), package.dir.clone());
    }
    let mut unknown = BTreeSet::new();
    for name in names {
        let package = paths::folder(name);
        if paths::is_absolute(name) || folders.contains_key(package) {
            continue;
        }
        if let Some(folder) = job.toolchain.project.folder_of(package)
            && folder.is_dir()
        {
            folders.insert(package.to_owned(), folder);
        } else {
            unknown.insert(package.to_owned());
        }
    }
    if !unknown.is_empty() {
        for package in packages::list(job.toolchain, &job.invocation, &Vec::from_iter(unknown))? {
            folders.insert(package.import_path, package.dir);
        }
    }
    Ok(folders)
}
