//! Pure functions of the model. Knows nothing of files or terminals.

mod calls;
mod cause;
mod classes;
mod cover;
mod curve;
mod delta;
mod duties;
mod evidence;
mod facts;
mod gaps;
mod goal;
mod ignored_calls;
mod judge;
mod killers;
mod lookalikes;
mod mutant_result;
mod mutants;
mod overlap;
mod pairs;
mod past_bugs;
mod plan;
mod scopes;
mod selection;
mod stand_ins;
mod tally;
mod verdict;
mod verified_plan;
mod what_if;
mod witnesses;

pub use calls::Calls;
pub use cause::{Cause, is_refusal};
pub use curve::curve;
pub use delta::{Change, Delta};
pub use evidence::{
    Evidence, Expiry, FileMutants, FormerTests, MutantListState, PackageResults, SetAside,
    SetAsideKind, Verification,
};
pub use facts::{FactMatrix, HalfTried, Whereabouts};
pub use gaps::{Gap, best_runner, gaps_in};
pub use goal::{Criterion, Goal, Weight};
pub use ignored_calls::IgnoredCalls;
pub use judge::Analysis;
pub use killers::{Check, Killers, checks};
pub use lookalikes::{Lookalikes, repeated_suites};
pub use mutant_result::{Effect, Failure, Kill, MutantResult, MutantStatus, Trouble};
pub use mutants::{LeftOut, Mutant, Mutation, Operator, by_function, packages_of, sound_tests};
pub use overlap::{Overlap, Pair};
pub use pairs::{Access, DataPair, Operation, Risk, SharedData, Trying};
pub use past_bugs::{Catch, Commit, PastBug, Replay};
pub use plan::{Candidate, Plan};
pub use scopes::{Route, ScopeKind, ScopedCoverage, Scopes, Turn};
pub use selection::{Reach, Selection};
pub use tally::{Tally, VerdictTally};
pub use verdict::{Class, Verdict};
pub use verified_plan::{Rescue, Trust};
pub use what_if::WhatIf;
