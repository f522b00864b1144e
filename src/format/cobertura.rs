//! Writes Cobertura XML: a package per folder, a class per file.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::line_hits::LineHits;
use crate::base::text;
use crate::model::{BlockId, IdVec, Report};

struct File<'a> {
    path: &'a str,
    hits: LineHits,
}

/// Writes a report as Cobertura XML. Its paths are relative to `root`, and `lines` has the lines of
/// each block.
pub fn write(
    report: &Report,
    lines: &IdVec<BlockId, Vec<u32>>,
    root: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let folders = files_by_folder(report, lines);
    let total = LineCount::of(folders.values().flatten());
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        r#"<coverage {} lines-covered="{}" lines-valid="{}" branches-covered="0" branches-valid="0" version="noren {}" timestamp="{}">"#,
        total.rates(),
        total.covered,
        total.all,
        env!("CARGO_PKG_VERSION"),
        report.about.recorded_at.unwrap_or(0)
    )?;
    writeln!(
        out,
        "  <sources><source>{}</source></sources>",
        escape(root)
    )?;
    writeln!(out, "  <packages>")?;
    for (folder, files) in &folders {
        write_package(folder, files, out)?;
    }
    writeln!(out, "  </packages>")?;
    writeln!(out, "</coverage>")
}

fn files_by_folder<'a>(
    report: &'a Report,
    lines: &IdVec<BlockId, Vec<u32>>,
) -> BTreeMap<&'a str, Vec<File<'a>>> {
    let totals = report.totals_covering_entries();
    let mut folders: BTreeMap<&str, Vec<File<'_>>> = BTreeMap::new();
    for (id, file) in report.files.iter_enumerated() {
        let folder = file.path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let counts = report
            .blocks_of(id)
            .iter()
            .map(|block| (block, totals[block]));
        folders.entry(folder).or_default().push(File {
            path: &file.path,
            hits: LineHits::new(counts, lines),
        });
    }
    folders
}

fn write_package(folder: &str, files: &[File<'_>], out: &mut dyn Write) -> io::Result<()> {
    let name = escape(folder);
    let rates = LineCount::of(files).rates();
    writeln!(out, r#"    <package name="{name}" {rates}>"#)?;
    writeln!(out, "      <classes>")?;
    for file in files {
        write_class(file, out)?;
    }
    writeln!(out, "      </classes>")?;
    writeln!(out, "    </package>")
}

fn write_class(file: &File<'_>, out: &mut dyn Write) -> io::Result<()> {
    let path = escape(file.path);
    let rates = LineCount::of([file]).rates();
    writeln!(
        out,
        r#"        <class name="{path}" filename="{path}" {rates}>"#
    )?;
    writeln!(out, "          <methods/>")?;
    writeln!(out, "          <lines>")?;
    for (line, hits) in &file.hits.by_line {
        writeln!(out, r#"            <line number="{line}" hits="{hits}"/>"#)?;
    }
    writeln!(out, "          </lines>")?;
    writeln!(out, "        </class>")
}

#[derive(Default)]
struct LineCount {
    covered: usize,
    all: usize,
}

impl LineCount {
    fn of<'a>(files: impl IntoIterator<Item = &'a File<'a>>) -> Self {
        let mut count = Self::default();
        for file in files {
            count.covered += file.hits.covered_lines();
            count.all += file.hits.lines();
        }
        count
    }

    /// The attributes that every level of the document must have.
    fn rates(&self) -> String {
        let rate = match self.all {
            0 => 1.0,
            all => self.covered as f64 / all as f64,
        };
        format!(r#"line-rate="{rate}" branch-rate="0" complexity="0""#)
    }
}

/// Escapes text for XML. XML 1.0 cannot hold control characters at all, so they become visible
/// symbols.
fn escape(raw: &str) -> String {
    text::printable(raw)
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
