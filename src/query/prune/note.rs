//! Notes on the evidence that the advice has or lacks.

use std::fmt::{self, Display};

use super::answer::Pruning;
use super::options::PruneOptions;
use super::remedy::WeakTest;
use crate::analysis::{BugStatus, Expiry};
use crate::base::text::{count, some_of};
use crate::query::history::WhyHistoryIncomplete;
use crate::query::weak::WeakReason;
use crate::session::Session;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// No facts were recorded, for this reason.
    NoFacts(String),
    /// No calls were compared, for this reason.
    NoCalls(String),
    /// Some copies are judged by their code.
    SameCodeOnly {
        candidates: usize,
    },
    /// Some weak tests are judged by their text.
    WeakByText {
        tests: usize,
    },
    History(WhyHistoryIncomplete),
    Expired(Vec<Expiry>),
    PastBugs {
        caught: usize,
        tried: usize,
    },
    Checked,
}

pub fn notes(session: &Session, options: &PruneOptions, pruning: &Pruning) -> Vec<Note> {
    let mut notes = Vec::new();
    let all = || pruning.candidates.iter();
    let candidates = all().filter(|candidate| !candidate.by_calls).count();
    if candidates > 0 {
        notes.push(Note::SameCodeOnly { candidates });
    }
    let by_text = |weak: &&WeakTest| matches!(weak.reason, WeakReason::NoneInText);
    let tests = pruning.weak.iter().filter(by_text).count();
    if tests > 0 {
        notes.push(Note::WeakByText { tests });
    }
    notes.extend(options.lines_of_fixes.gap.clone().map(Note::History));
    let Ok(evidence) = session.evidence() else {
        return notes;
    };
    notes.extend(Note::of_expiry(&evidence.expired));
    let results = evidence.bugs.iter().map(|bug| bug.catch());
    let caught = results.filter(|&catch| catch == BugStatus::Caught).count();
    if !evidence.bugs.is_empty() {
        let tried = evidence.bugs.len();
        notes.push(Note::PastBugs { caught, tried });
    }
    notes
}

impl Note {
    pub fn of_expiry(expired: &[Expiry]) -> Option<Self> {
        (!expired.is_empty()).then(|| Self::Expired(expired.to_vec()))
    }
}

impl Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoFacts(cause) => write!(f, "No facts were recorded: {cause}."),
            Self::NoCalls(cause) => write!(
                f,
                "No calls were compared: {cause}. So only a test with the same code as another can go."
            ),
            Self::SameCodeOnly { candidates } => write!(
                f,
                "Weaker evidence: the calls of {} were not recorded. Each has the same code and the \
                 same recording as its stand-in.",
                count(*candidates, "candidate")
            ),
            Self::WeakByText { tests } => write!(
                f,
                "Weaker evidence: {} judged by text alone, which misses assertions that never run, \
                 and may miss a helper's. `noren run --facts` records what each test checks.",
                count(*tests, "weak test")
            ),
            Self::History(gap) => gap.fmt(f),
            Self::Expired(expired) => {
                let names = expired.iter().map(|expiry| {
                    let (Expiry::Package(name) | Expiry::Test(name)) = expiry;
                    name
                });
                write!(
                    f,
                    "What `noren verify` found for {} has expired, as the code changed; verify again.",
                    some_of(names, 3)
                )
            }
            Self::PastBugs { caught, tried } => write!(
                f,
                "Undoing {} made tests fail for {caught}, and still does without the candidates; `noren verify` says what became of the others.",
                count(*tried, "earlier change")
            ),
            Self::Checked => {
                f.write_str("★ marks those in whose code mutants showed no difference.")
            }
        }
    }
}
