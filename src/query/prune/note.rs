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
    SameBlocksOnly {
        candidates: usize,
    },
    NoTestCode {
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
    NotVerified,
    Checked,
}

pub fn notes(session: &Session, options: &PruneOptions, pruning: &Pruning) -> Vec<Note> {
    let mut notes = Vec::new();
    let all = || pruning.candidates.iter();
    let candidates = all().filter(|candidate| !candidate.by_facts).count();
    if candidates > 0 {
        notes.push(Note::SameBlocksOnly { candidates });
    }
    let candidates = all().filter(|candidate| candidate.lines.is_none()).count();
    if candidates > 0 {
        notes.push(Note::NoTestCode { candidates });
    }
    let by_text = |weak: &&WeakTest| matches!(weak.reason, WeakReason::NoneInText);
    let tests = pruning.weak.iter().filter(by_text).count();
    if tests > 0 {
        notes.push(Note::WeakByText { tests });
    }
    notes.extend(options.history_gap.clone().map(Note::History));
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
            Self::SameBlocksOnly { candidates } => write!(
                f,
                "Weaker evidence: for {} no facts are known, only that the stand-in runs just the \
                 same blocks. Boundaries, conditions and kinds of values may still differ.",
                count(*candidates, "candidate")
            ),
            Self::NoTestCode { candidates } => write!(
                f,
                "The code of {} was not found, so nothing is known of what they check, or of \
                 whether they come from data files.",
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
            Self::Checked => f.write_str(
                "✓ marks those in whose code mutants showed no difference. Mutants are a sample: read each test before you delete it.",
            ),
            Self::NotVerified => f.write_str(
                "Read each test before you delete it. `noren prune --verify` first tries mutants and past bugs.",
            ),
        }
    }
}
