//! Writes Cobertura XML: a package per folder, a class per file.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::lcov::line_hits;
use crate::model::{BlockId, IdVec, Report};

type Hits = BTreeMap<u32, u64>;

/// The report's paths are relative to `root`. `lines` has the lines of each block.
pub fn write(
    report: &Report,
    lines: &IdVec<BlockId, Vec<u32>>,
    root: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let totals = report.totals_covering_entries();
    let mut folders: BTreeMap<&str, Vec<(&str, Hits)>> = BTreeMap::new();
    for (id, file) in report.files.iter_enumerated() {
        let hits = line_hits(
            report
                .blocks_of(id)
                .iter()
                .map(|block| (block, totals[block])),
            lines,
        );
        folders
            .entry(file.path.rsplit_once('/').map_or(".", |(folder, _)| folder))
            .or_default()
            .push((&file.path, hits));
    }
    let all = tally(folders.values().flatten());
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        r#"<coverage {} lines-covered="{}" lines-valid="{}" branches-covered="0" branches-valid="0" version="noren {}" timestamp="{}">"#,
        rates(all),
        all.0,
        all.1,
        env!("CARGO_PKG_VERSION"),
        report.about.recorded_at.unwrap_or(0)
    )?;
    writeln!(
        out,
        "  <sources><source>{}</source></sources>\n  <packages>",
        escape(root)
    )?;
    for (folder, files) in &folders {
        writeln!(
            out,
            "    <package name=\"{}\" {}>\n      <classes>",
            escape(folder),
            rates(tally(files))
        )?;
        for file in files {
            let path = escape(file.0);
            writeln!(
                out,
                "        <class name=\"{path}\" filename=\"{path}\" {}>\n          <methods/>\n          <lines>",
                rates(tally([file]))
            )?;
            file.1.iter().try_for_each(|(line, hits)| {
                writeln!(out, r#"            <line number="{line}" hits="{hits}"/>"#)
            })?;
            writeln!(out, "          </lines>\n        </class>")?;
        }
        writeln!(out, "      </classes>\n    </package>")?;
    }
    writeln!(out, "  </packages>\n</coverage>")
}

/// Covered lines, and all lines.
fn tally<'a>(files: impl IntoIterator<Item = &'a (&'a str, Hits)>) -> (usize, usize) {
    files
        .into_iter()
        .flat_map(|file| file.1.values())
        .fold((0, 0), |(covered, all), &hits| {
            (covered + usize::from(hits > 0), all + 1)
        })
}

fn rates((covered, all): (usize, usize)) -> String {
    format!(
        r#"line-rate="{}" branch-rate="0" complexity="0""#,
        if all == 0 {
            1.0
        } else {
            covered as f64 / all as f64
        }
    )
}

/// XML 1.0 cannot hold control characters at all, so they become their pictures.
fn escape(text: &str) -> String {
    let text = crate::base::text::clean(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
