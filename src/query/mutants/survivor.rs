//! What each survivor needs, and which test should give it that.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::ops::Range;

use crate::analysis::{Evidence, FailureKind, Mutant, MutantStatus, Operator, ValueEffect};
use crate::model::{NodeId, TestId, TestSet};
use crate::query::extend::TestsToExtend;
use crate::session::Session;
use crate::syntax::{SourceText, routine_functions};

pub struct TriedMutant {
    pub mutant: Mutant,
    pub status: MutantStatus,
    /// The tests that are each known to fail a check with it, and those that crash or hang.
    pub checking: TestSet,
    pub crashing: TestSet,
}

#[derive(Clone, Debug)]
pub struct Survivor {
    pub mutant: Mutant,
    pub needs: Needs,
    /// Whether it is known if the mutant changes a value, and not only that no test fails.
    pub is_certain: bool,
    /// The test to extend. `None` if none that runs the mutant is worth extending.
    pub extend: Option<NodeId>,
    /// For a mutant of a whole body, how many other survivors are in that body.
    pub stands_for: usize,
    /// Whether this is the most telling survivor on its line.
    pub leads_its_line: bool,
    is_routine: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Needs {
    /// The mutant changes a value in some test, which notices nothing.
    Check,
    /// The mutant changes no value in any test.
    Input,
}

/// The lines that a mutant changes, and what takes their place.
pub struct MutantDiff {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    /// Where the replacement is in `after`.
    pub new_bytes: Range<usize>,
}

/// The survivors among some mutants, the most telling first. `all` must be in the order of their
/// files and places.
pub(super) fn survivors(
    session: &Session,
    evidence: &Evidence,
    all: &[TriedMutant],
) -> Vec<Survivor> {
    let to_extend = TestsToExtend::new(session, Some(evidence));
    let mut survivors = Vec::new();
    for of_file in all.chunk_by(|a, b| a.mutant.file == b.mutant.file) {
        let before = survivors.len();
        for of_function in of_file.chunk_by(|a, b| a.mutant.function == b.mutant.function) {
            survivors.extend(in_function(session, &to_extend, of_function));
        }
        if survivors.len() > before
            && let Some(text) = &session.loaded().sources.open(of_file[0].mutant.file).text
        {
            let routine = routine_functions(text);
            for survivor in &mut survivors[before..] {
                survivor.is_routine = routine.contains(&survivor.mutant.function);
            }
        }
    }
    let since = session.since().ok().flatten();
    let is_on_changed_line = |mutant: &Mutant| {
        since.is_some_and(|since| {
            mutant
                .lines()
                .any(|line| since.lines.contains_key(&(mutant.file, line)))
        })
    };
    // A whole body stands for the changed lines in it.
    let changed = all
        .iter()
        .map(|tried| &tried.mutant)
        .filter(|mutant| is_on_changed_line(mutant));
    let changed_functions: BTreeSet<_> = changed
        .map(|mutant| (mutant.file, &mutant.function))
        .collect();
    survivors.sort_by_cached_key(|survivor| {
        let mutant = &survivor.mutant;
        let is_changed = match mutant.operator {
            Operator::Body => changed_functions.contains(&(mutant.file, &mutant.function)),
            _ => is_on_changed_line(mutant),
        };
        (
            !is_changed,
            survivor.is_routine,
            mutant.operator,
            survivor.needs,
        )
    });
    let mut lines = BTreeSet::new();
    for survivor in &mut survivors {
        survivor.leads_its_line =
            lines.insert((survivor.mutant.file, survivor.mutant.mutation.line));
    }
    survivors
}

fn in_function(
    session: &Session,
    to_extend: &TestsToExtend<'_>,
    all: &[TriedMutant],
) -> Vec<Survivor> {
    let mut survivors = Vec::new();
    let mut is_checked = false;
    for tried in all {
        match &tried.status {
            MutantStatus::Survived(passed) => {
                survivors.push(Survivor::new(session, to_extend, &tried.mutant, passed))
            }
            MutantStatus::Killed(kill) => is_checked |= kill.by == FailureKind::Check,
            _ => {}
        }
    }
    let is_body = |survivor: &Survivor| survivor.mutant.operator == Operator::Body;
    let Some(at) = survivors.iter().position(is_body) else {
        return survivors;
    };
    let mut body = survivors.remove(at);
    body.stands_for = survivors.len();
    // Tests do look at what it does, and only ever have it do nothing.
    if is_checked && survivors.iter().all(|other| other.needs == Needs::Input) {
        body.needs = Needs::Input;
    }
    vec![body]
}

impl TriedMutant {
    pub(super) fn new(evidence: &Evidence, mutant: &Mutant, status: MutantStatus) -> Self {
        let mut checking = TestSet::default();
        let mut crashing = TestSet::default();
        for result in evidence.results(mutant) {
            checking = checking.union(&result.checking());
            crashing = crashing.union(&result.crashing());
        }
        Self {
            mutant: mutant.clone(),
            status,
            checking,
            crashing,
        }
    }
}

impl Survivor {
    fn new(
        session: &Session,
        to_extend: &TestsToExtend<'_>,
        mutant: &Mutant,
        passed: &BTreeMap<NodeId, ValueEffect>,
    ) -> Self {
        let suite = session.suite();
        let is_changed =
            |test: TestId| passed.get(&suite.function(test)) == Some(&ValueEffect::Changes);
        let needs = match passed.values().max() {
            Some(ValueEffect::Changes) => Needs::Check,
            Some(ValueEffect::MayChange) | None => Needs::Input,
        };
        let test = to_extend.for_function(&mutant.function, mutant.block, &|test| {
            needs == Needs::Input || is_changed(test)
        });
        // A table gets a new row, or a check for all its rows. A framework's cases stand alone.
        let extend = test.map(|test| {
            if suite
                .entries(test)
                .any(|entry| entry.marks.framework.is_some())
            {
                suite.tests[test].node
            } else {
                suite.function(test)
            }
        });
        Self {
            mutant: mutant.clone(),
            needs,
            is_certain: needs == Needs::Check || passed.is_empty(),
            extend,
            stands_for: 0,
            leads_its_line: false,
            is_routine: false,
        }
    }

    /// One line that says all about the survivor but its place.
    pub fn message(&self, session: &Session) -> String {
        let mut message = format!(
            "{} survives, and {}: {}",
            self.mutant.change(),
            self.needs,
            self.reason()
        );
        if let Some(node) = self.extend {
            message += &format!(
                ". Extend {}",
                session.suite().coverage.nodes[node].entry.label()
            );
        }
        format!("{message} ({})", self.mutant.id)
    }

    /// Why the mutant survives, in words.
    pub fn reason(&self) -> String {
        let Mutant {
            function, lacks, ..
        } = &self.mutant;
        let hedge = if self.is_certain { "" } else { "perhaps " };
        match (self.needs, self.mutant.operator) {
            (Needs::Check, Operator::Body) => format!("no test checks what {function} does"),
            (Needs::Input, Operator::Body) => {
                format!("no test has {function} do anything but return zero values")
            }
            (Needs::Check, Operator::Error) => {
                "a test gets the error, and passes without it".to_owned()
            }
            (Needs::Check, Operator::Statement) => {
                "a test runs this, and passes without it".to_owned()
            }
            (Needs::Check, _) => "a test gets another value here, and notices nothing".to_owned(),
            (Needs::Input, _) if lacks.is_empty() => {
                format!("{hedge}no test has a case in which this makes a difference")
            }
            (Needs::Input, _) => format!("{hedge}no test has {lacks}"),
        }
    }
}

impl Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Check => "needs a check",
            Self::Input => "needs an input",
        })
    }
}

impl MutantDiff {
    pub fn in_session(session: &Session, mutant: &Mutant) -> Option<Self> {
        Self::of(
            mutant,
            session.loaded().sources.open(mutant.file).text.as_ref()?,
        )
    }

    /// The diff of a mutant in a text. `None` if the text is not the one that the mutant was found
    /// in.
    pub fn of(mutant: &Mutant, text: &SourceText) -> Option<Self> {
        let mutation = &mutant.mutation;
        let lines = mutant.lines();
        let start = text.line_start(*lines.start());
        let end = text.line_start(*lines.end()) + text.line(*lines.end())?.len();
        let before = text.bytes().get(start..end)?;
        let (head, rest) = before.split_at_checked(mutation.start.checked_sub(start)?)?;
        let tail = rest.strip_prefix(mutation.original.as_bytes())?;
        Some(Self {
            before: before.to_vec(),
            after: [head, mutation.replacement.as_bytes(), tail].concat(),
            new_bytes: head.len()..head.len() + mutation.replacement.len(),
        })
    }
}
