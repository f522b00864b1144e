//! Pure functions of the model. Knows nothing of files or terminals.

mod classes;
mod cover;
mod curve;
mod delta;
mod duties;
mod evidence;
mod gaps;
mod goal;
mod judge;
mod lookalikes;
mod overlap;
mod pairs;
mod plan;
mod selection;
mod stand_ins;
mod tally;
mod verdict;
mod what_if;
mod witnesses;

pub use curve::curve;
pub use delta::{Change, Delta};
pub use evidence::{Check, Evidence, Fate, Mutation, Rescue, SetAside, Standing, Trial, Trust};
pub use gaps::{Gap, gaps_in};
pub use goal::{Criterion, Goal, Weight};
pub use judge::Analysis;
pub use lookalikes::{Lookalikes, repeated_suites};
pub use overlap::{Overlap, Pair};
pub use pairs::{Access, DataPair, Operation, SharedData, Trying};
pub use plan::{Candidate, Plan};
pub use selection::{Reach, Selection};
pub use tally::{Tally, VerdictTally};
pub use verdict::{Class, Verdict};
pub use what_if::WhatIf;
