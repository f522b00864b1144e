//! Reads one input: a file, a pipe or standard input.

use std::fs::{File, Metadata};
use std::io::{ErrorKind, IsTerminal, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, anyhow, ensure};

use super::cover_folder::{self, CoverFolder};
use super::extract;
use super::meter::{Meter, MeteredFile};
use super::options::LoadOptions;
use crate::base::paths;
use crate::format;
use crate::format::record::Process;
use crate::format::{InputContent, ParsedInput, limits};
use crate::model::{CountRows, Entry, Package, Report, RowSink};
use crate::source::Bundle;
use crate::store::reports;
use crate::store::tables::Cache;

pub(super) const STANDARD_INPUT: &str = "-";
const HEAD_BYTES: u64 = 4096;

pub(super) enum Input {
    Report(Arc<Report>),
    Sources(Arc<Bundle>),
    Process(Box<Process>),
}

/// An input, and what a reader should know about how it was read.
pub(super) struct Noted {
    pub input: Input,
    pub note: Option<String>,
}

/// Enough of a file's metadata to tell that it was rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    pub modified: SystemTime,
    length: u64,
}

impl Stamp {
    pub fn of(about: &Metadata) -> Self {
        Self {
            modified: about.modified().unwrap_or(SystemTime::UNIX_EPOCH),
            length: about.len(),
        }
    }
}

pub(super) fn unreadable(error: std::io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound => {
            anyhow!("no such file or command; check the spelling, or see `noren --help`")
        }
        ErrorKind::PermissionDenied => anyhow!(
            "permission denied; tobari lets only a report's owner read it, so change its owner or mode"
        ),
        _ => anyhow!("cannot read it: {error}"),
    }
}

/// Whether a file is an archive or a binary, at a glance.
pub(super) fn holds_sources(path: &Path) -> bool {
    head_of(path).is_some_and(|head| format::holds_sources(&head))
}

/// The first bytes of a file. `None` for a pipe, whose bytes can be read only once.
fn head_of(path: &Path) -> Option<Vec<u8>> {
    if !path.is_file() {
        return None;
    }
    let mut head = Vec::new();
    File::open(path)
        .ok()?
        .take(HEAD_BYTES)
        .read_to_end(&mut head)
        .ok()?;
    Some(head)
}

pub(super) fn read(
    path: &Path,
    label: &str,
    options: &LoadOptions,
    meter: &Meter<'_>,
    tables: &Cache,
) -> Result<Noted> {
    if path.is_dir() {
        let CoverFolder { mut report, note } = cover_folder::read(path)?;
        if options.profile_per_test {
            report = as_scenario(report, path);
        }
        let input = Input::Report(Arc::new(report));
        return Ok(Noted { input, note });
    }
    if let Ok(about) = path.metadata()
        && about.len() <= limits::INPUT_BYTES
    {
        limits::check_memory(about.len())?;
    }
    if let Some(report) = reports::read_shared(path, tables) {
        meter.advance(path.metadata().map_or(0, |about| about.len() as usize));
        let input = Input::Report(Arc::new(report?));
        return Ok(Noted { input, note: None });
    }
    if let Some(report) = scan_in_place(path, meter) {
        let input = Input::Report(Arc::new(report.normalised()));
        return Ok(Noted { input, note: None });
    }
    let bytes = bytes_of(path)?;
    meter.advance(bytes.len());
    let ParsedInput { content, note } = match format::read_with_note(bytes) {
        Err(_) if options.run_to_extract && is_program(path) => ParsedInput {
            content: extract::by_running(path)?,
            note: None,
        },
        other => other?,
    };
    let content = match content {
        InputContent::Sources(packed) if options.run_to_extract && !packed.unpaired.is_empty() => {
            extract::by_running(path).unwrap_or(InputContent::Sources(packed))
        }
        other => other,
    };
    let input = match content {
        InputContent::Profile(report) if options.profile_per_test => {
            Input::Report(Arc::new(as_one_test(report, path)))
        }
        InputContent::Report(report) | InputContent::Profile(report) => {
            Input::Report(Arc::new(report))
        }
        InputContent::Sources(packed) => Input::Sources(Arc::new(Bundle::new(label, packed))),
        InputContent::Process(process) => Input::Process(Box::new(process)),
    };
    Ok(Noted { input, note })
}

/// Parses a JSON report in the usual form without ever holding all its bytes.
fn scan_in_place(path: &Path, meter: &Meter<'_>) -> Option<Report> {
    let about = path.metadata().ok()?;
    if !about.is_file() || about.len() > limits::INPUT_BYTES || path == Path::new(STANDARD_INPUT) {
        return None;
    }
    format::json::scan::read(&MeteredFile {
        file: File::open(path).ok()?,
        length: about.len() as usize,
        meter,
    })
}

pub(super) fn is_executable(path: &Path) -> bool {
    head_of(path).is_some_and(|head| format::is_executable(&head))
}

fn is_program(path: &Path) -> bool {
    head_of(path).is_some_and(|head| format::is_executable(&head) || head.starts_with(b"#!"))
}

fn too_large() -> anyhow::Error {
    anyhow!(
        "it is larger than the limit of {}; split it up",
        limits::size(limits::INPUT_BYTES)
    )
}

fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    if path == Path::new(STANDARD_INPUT) {
        ensure!(
            !std::io::stdin().is_terminal(),
            "standard input is the terminal; pipe a report into noren"
        );
        return read_within_limit(std::io::stdin().lock(), 0);
    }
    let file = File::open(path).map_err(unreadable)?;
    let length = path.metadata().map_err(unreadable)?.len();
    ensure!(length <= limits::INPUT_BYTES, too_large());
    read_within_limit(file, length as usize)
}

fn read_within_limit(reader: impl Read, expected_length: usize) -> Result<Vec<u8>> {
    let mut reader = reader.take(limits::INPUT_BYTES + 1);
    let mut bytes = Vec::with_capacity(expected_length);
    reader
        .by_ref()
        .take(HEAD_BYTES)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    ensure!(
        bytes.is_empty() || bytes.iter().any(|&byte| byte != 0),
        "it starts with nothing but zero bytes; make the file again"
    );
    reader.read_to_end(&mut bytes).map_err(unreadable)?;
    ensure!(bytes.len() as u64 <= limits::INPUT_BYTES, too_large());
    Ok(bytes)
}

/// Makes a coverprofile the one test that its file is named after.
fn as_one_test(report: Report, path: &Path) -> Report {
    let unpacked = if path.extension().is_some_and(|extension| extension == "gz") {
        path.with_extension("")
    } else {
        path.to_owned()
    };
    let name = unpacked
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    with_one_entry(report, name)
}

/// Makes a `GOCOVERDIR` a scenario that is named after it, beside the others in its parent.
fn as_scenario(mut report: Report, folder: &Path) -> Report {
    let parent = paths::for_display(folder.parent().unwrap_or(folder));
    report.about.package = Some(format!("{parent}{}", Package::OF_SCENARIOS));
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    with_one_entry(report, name.into_owned())
}

fn with_one_entry(mut report: Report, name: String) -> Report {
    let mut sink = RowSink::default();
    for (block, count) in report.totals_or_sum().into_iter_enumerated() {
        sink.push(block, count);
    }
    let CountRows { counts, zero_rows } = sink.take();
    report.entries = vec![Entry {
        name,
        counts,
        reachable: Some(zero_rows),
        ..Entry::default()
    }];
    report
}
