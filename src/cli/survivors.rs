//! A survivor, as `mutate` and `gaps` print it.

use std::io::{self, Write};

use serde::Serialize;

use super::json::PlacedTest;
use super::output::write_clean;
use crate::base::text::{self, count};
use crate::query::mutants::{MutantDiff, Needs, Survivor};
use crate::session::Session;

const LONGEST_LINE: usize = 160;

#[derive(Serialize)]
pub struct SurvivorRow<'a> {
    id: &'a str,
    file: &'a str,
    line: u32,
    function: &'a str,
    operator: &'static str,
    original: &'a str,
    replacement: &'a str,
    needs: &'static str,
    certain: bool,
    reason: String,
    extend: Option<PlacedTest<'a>>,
    /// For a mutant of a whole function body, the number of other survivors in that body.
    stands_for: usize,
    #[serde(skip)]
    need: Needs,
    #[serde(skip)]
    diff: Option<MutantDiff>,
}

impl<'a> SurvivorRow<'a> {
    pub fn of(session: &'a Session, survivor: &'a Survivor) -> Self {
        let mutant = &survivor.mutant;
        Self {
            id: &mutant.id,
            file: &session.loaded().coverage.files[mutant.file].name,
            line: mutant.mutation.line,
            function: &mutant.function,
            operator: mutant.operator.into(),
            original: &mutant.mutation.original,
            replacement: &mutant.mutation.replacement,
            needs: survivor.needs.into(),
            certain: survivor.is_certain,
            reason: survivor.reason(),
            extend: survivor
                .extend
                .map(|node| PlacedTest::of_node(session, node)),
            stands_for: survivor.stands_for,
            need: survivor.needs,
            diff: MutantDiff::in_session(session, mutant),
        }
    }

    pub fn describe(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self {
            file,
            line,
            function,
            need,
            id,
            ..
        } = self;
        write_clean(out, &format!("{file}:{line} in {function}: {need} ({id})"))?;
        write_diff(self.diff.as_ref(), out)?;
        let mut reason = text::capitalised(&self.reason);
        if self.stands_for > 0 {
            reason += &format!(", which hides {}", count(self.stands_for, "more survivor"));
        }
        write_clean(out, &format!("  {reason}"))?;
        write_clean(out, &format!("  {}", advice(self.extend.as_ref())))
    }
}

/// Writes the lines of a mutant, before and after its change.
pub fn write_diff(diff: Option<&MutantDiff>, out: &mut dyn Write) -> io::Result<()> {
    let Some(diff) = diff else {
        return Ok(());
    };
    for (sign, code) in [("-", &diff.before), ("+", &diff.after)] {
        let code = String::from_utf8_lossy(code);
        for line in code.lines().map(str::trim).filter(|line| !line.is_empty()) {
            writeln!(out, "    {sign} {}", text::truncate(line, LONGEST_LINE))?;
        }
    }
    Ok(())
}

pub fn advice(extend: Option<&PlacedTest<'_>>) -> String {
    match extend {
        Some(test) => format!("Extend {} ({})", test.label(), test.place()),
        None => "Write a new test".to_owned(),
    }
}
