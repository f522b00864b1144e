//! Pure functions of the model. Knows nothing of files or terminals.

mod cover;
mod curve;
mod delta;
mod evidence;
mod gaps;
mod judge;
mod lookalikes;
mod overlap;
mod pairs;
mod plan;
mod selection;
mod stand_ins;
mod tally;
mod what_if;

pub use curve::curve;
pub use delta::{Change, Delta};
pub use evidence::{Evidence, Fate, Mutation, SetAside, Trial};
pub use gaps::{Gap, gaps_in};
pub use judge::{Analysis, Class, Verdict};
pub use lookalikes::repeated_suites;
pub use overlap::{Overlap, Pair};
pub use pairs::{Access, DataPair, Operation, SharedData, Trying};
pub use plan::{Candidate, Criterion, Goal, Plan, Weight};
pub use selection::{Reach, Selection};
pub use tally::{Tally, VerdictTally};
pub use what_if::WhatIf;
