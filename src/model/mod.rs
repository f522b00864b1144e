//! Blocks, tests and the matrix between them. Knows nothing of files or terminals.

mod block;
mod block_set;
mod call_graph;
mod counts;
mod coverage;
mod entry;
mod facts;
mod ids;
mod marks;
mod merge;
mod renumber;
mod report;
mod run_flags;
mod set_index;
mod shared_blocks;
mod suite;

pub use block::{Block, Position, Span};
pub use block_set::{BitMask, BitSet, BlockMask, BlockSet, Occurrences, TestSet, Word};
pub use call_graph::{Call, CallGraph, GraphFile};
pub use counts::{Counts, RowSink, Rows};
pub use coverage::{Coverage, Package, TestKey};
pub use entry::{Entry, Outcome, function_of, names_above};
pub use facts::{Fact, FactNumbering, FactSet, Facts, Order, Role, Seen, Site};
pub use ids::{BlockId, FactId, FileId, IdRange, IdVec, NodeId, PackageId, TestId};
pub use marks::{Caution, Marks};
pub use merge::{Part, Placement, merge};
pub(crate) use report::go_minor_version;
pub use report::{About, RecordedFile, Report};
pub use run_flags::RunFlags;
pub use set_index::SetIndex;
pub use shared_blocks::SharedBlocks;
pub use suite::{Level, Suite};
