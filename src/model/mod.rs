//! Blocks, tests and the matrix between them. Knows nothing of files or terminals.

mod block;
mod block_set;
mod counts;
mod coverage;
mod merge;
mod renumber;
mod report;
mod set_index;
mod suite;

pub use block::{Block, Position};
pub use block_set::{BlockMask, BlockSet, Word};
pub use counts::{Counts, RowSink};
pub use coverage::{Coverage, File, Node, Package, TestKey};
pub use merge::{Part, Placement, merge};
pub use report::{About, Entry, Order, Outcome, RecordedFile, Report};
pub use set_index::SetIndex;
pub use suite::{Level, Suite};

/// Indexes the `blocks` of one [`Report`] or [`Coverage`], and means nothing outside it.
pub type BlockId = usize;
pub type FileId = usize;
pub type PackageId = usize;
/// Indexes [`Coverage::nodes`].
pub type NodeId = usize;
/// Indexes [`Suite::tests`].
pub type TestId = usize;
