//! Pure functions of the model. Knows nothing of files or terminals.

mod calls;
mod classes;
mod cover;
mod curve;
mod delta;
mod duties;
mod evidence;
mod facts;
mod gaps;
mod goal;
mod judge;
mod lookalikes;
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
mod what_if;
mod witnesses;

pub use calls::Calls;
pub use curve::curve;
pub use delta::{Change, Delta};
pub use evidence::{
    Check, Evidence, Expiry, Fate, Mutation, Rescue, SetAside, Standing, Trial, Trust,
};
pub use facts::{FactMatrix, HalfTried, Whereabouts};
pub use gaps::{Gap, best_runner, gaps_in};
pub use goal::{Criterion, Goal, Weight};
pub use judge::Analysis;
pub use lookalikes::{Lookalikes, repeated_suites};
pub use mutants::{
    Death, Effect, Ending, FormerTests, Kill, Mutant, MutantResults, Operator, PackageShowings,
    Showing, Trouble, sound_functions,
};
pub use overlap::{Overlap, Pair};
pub use pairs::{Access, DataPair, Operation, Risk, SharedData, Trying};
pub use past_bugs::{Catch, Commit, PastBug, Replay};
pub use plan::{Candidate, Plan};
pub use scopes::{Route, ScopeKind, ScopedCoverage, Scopes, Turn};
pub use selection::{Reach, Selection};
pub use tally::{Tally, VerdictTally};
pub use verdict::{Class, Verdict};
pub use what_if::WhatIf;
