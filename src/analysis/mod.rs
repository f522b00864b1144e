//! Pure functions of the model. Knows nothing of files or terminals.

mod delta;
mod judge;
mod lookalikes;
mod selection;
mod stand_ins;
mod tally;

pub use delta::{Change, Delta};
pub use judge::{Analysis, Class, Verdict};
pub use lookalikes::repeated_suites;
pub use selection::{Reach, Selection};
pub use tally::{Tally, VerdictTally};
