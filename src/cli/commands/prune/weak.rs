//! Prints the weak tests and the near-copies of `noren prune`.

use std::io::{self, Write};

use serde::Serialize;

use crate::base::text::{count, some_of};
use crate::cli::json::PlacedTest;
use crate::cli::output::{Output, row, write_left_out, write_table};
use crate::query::prune::{CrashTest, NearCopies, Pruning, WeakTest};
use crate::query::weak::WeakReason;
use crate::session::Session;

/// The most rows of each list in the text, without `--limit`.
const WEAK_IN_TEXT: usize = 10;
const OTHERS_IN_TEXT: usize = 5;

/// The title of a list, and what its tests have in common.
#[derive(Clone, Copy)]
struct Heading {
    title: &'static str,
    meaning: &'static str,
}

/// The heading of the weak tests, by the name of their remedy.
const WEAK_HEADINGS: [(&str, Heading); 5] = [
    (
        "add_check",
        Heading {
            title: "Weak, add a check",
            meaning: "they check nothing, and run code that no other test runs",
        },
    ),
    (
        "delete",
        Heading {
            title: "Weak, delete",
            meaning: "they check nothing, and other tests run all their code",
        },
    ),
    (
        "edit",
        Heading {
            title: "Weak, mend or delete by hand",
            meaning: "they check nothing, and are not safe to cut out",
        },
    ),
    (
        "tighten",
        Heading {
            title: "Weak, tighten the checks",
            meaning: "their checks hold for every mutant of what they call",
        },
    ),
    (
        "read",
        Heading {
            title: "Perhaps weak",
            meaning: "their checks are not recorded",
        },
    ),
];

#[derive(Serialize)]
pub(super) struct WeakLists<'a> {
    weak: Vec<WeakRow<'a>>,
    crash_tests: Vec<CrashRow<'a>>,
    tables: Vec<TableRow<'a>>,
    #[serde(skip)]
    deletable: usize,
}

#[derive(Serialize)]
struct WeakRow<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    kind: &'static str,
    reason: String,
    remedy: &'static str,
    advice: String,
    /// What the test was judged by: `recording`, or `text` where its checks are not recorded.
    by: &'static str,
}

#[derive(Serialize)]
struct CrashRow<'a> {
    #[serde(flatten)]
    test: PlacedTest<'a>,
    reason: String,
}

#[derive(Serialize)]
struct TableRow<'a> {
    tests: Vec<PlacedTest<'a>>,
    lines_saved: usize,
}

impl<'a> WeakLists<'a> {
    pub fn of(session: &'a Session, pruning: &Pruning) -> Self {
        let weak_row = |weak: &WeakTest| WeakRow {
            test: PlacedTest::of(session, weak.test),
            kind: weak.reason.kind(),
            reason: weak.reason.to_string(),
            remedy: weak.remedy.kind(),
            advice: weak.remedy.to_string(),
            by: match weak.reason {
                WeakReason::NoneInText => "text",
                _ => "recording",
            },
        };
        let crash_row = |crash: &CrashTest| CrashRow {
            test: PlacedTest::of(session, crash.test),
            reason: crash.reason.clone(),
        };
        let table_row = |group: &NearCopies| TableRow {
            tests: Vec::from_iter(group.tests.iter().map(|test| PlacedTest::of(session, test))),
            lines_saved: group.lines_saved,
        };
        Self {
            weak: pruning.weak.iter().map(weak_row).collect(),
            crash_tests: pruning.crash_tests.iter().map(crash_row).collect(),
            tables: pruning.near_copies.iter().map(table_row).collect(),
            deletable: pruning.deletable_weak_tests().len(),
        }
    }

    /// Cuts each list to `--limit`, and gives how many rows went.
    pub fn cut(&mut self, output: Output) -> usize {
        output.cut(&mut self.weak)
            + output.cut(&mut self.crash_tests)
            + output.cut(&mut self.tables)
    }

    pub fn write(&self, output: Output, out: &mut dyn Write) -> io::Result<()> {
        for (remedy, heading) in WEAK_HEADINGS {
            let own = self.weak.iter().filter(|weak| weak.remedy == remedy);
            let rows = own.map(|weak| {
                row![
                    format!("  {}", weak.test.label()),
                    weak.test.place(),
                    weak.reason
                ]
            });
            write_list(
                heading,
                rows.collect(),
                output.or_text_limit(WEAK_IN_TEXT),
                out,
            )?;
        }

        let output = output.or_text_limit(OTHERS_IN_TEXT);
        let crash_tests = self.crash_tests.iter().map(|crash| {
            row![
                format!("  {}", crash.test.label()),
                crash.test.place(),
                crash.reason
            ]
        });
        let heading = Heading {
            title: "Crash tests",
            meaning: "no check, but there for a crash, a hang or a race",
        };
        write_list(heading, crash_tests.collect(), output, out)?;

        let tables = self.tables.iter().map(|group| {
            row![
                format!(
                    "  {}",
                    some_of(group.tests.iter().map(PlacedTest::label), 1)
                ),
                group.tests[0].place(),
                format!("saves about {}", count(group.lines_saved, "line"))
            ]
        });
        let heading = Heading {
            title: "Near-copies",
            meaning: "only their values differ, so each group could be a table",
        };
        write_list(heading, tables.collect(), output, out)
    }

    /// The line that counts the weak tests, and says how to delete some. `None` if there are none.
    pub fn totals(&self) -> Option<String> {
        let weak = count(self.weak.len(), "weak test");
        match self.deletable {
            _ if self.weak.is_empty() => None,
            0 => Some(format!("{weak}.")),
            some => Some(format!(
                "{weak}. `noren prune --grade weak --diff` deletes {some} of them, and loses no coverage."
            )),
        }
    }
}

fn write_list(
    Heading { title, meaning }: Heading,
    mut rows: Vec<Vec<String>>,
    output: Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out, "{title} ({}): {meaning}", rows.len())?;
    let left_out = output.cut(&mut rows);
    write_table(out, "<<<", rows)?;
    write_left_out(out, left_out)?;
    writeln!(out)
}
