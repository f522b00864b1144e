//! Blocks, tests and the matrix between them. Knows nothing of files or terminals.

mod block;
mod block_set;
mod call_graph;
mod checks;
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
mod trace;
mod variables;

pub use block::{Block, Position, Span};
pub use block_set::{BitMask, BitSet, BlockMask, BlockSet, Occurrences, TestSet, Word};
pub use call_graph::{Call, CallGraph, GraphFile};
pub use checks::{Checks, EventKind, FileEvents, TEST_FILE_HASH_DIGITS, TestEvent};
pub use counts::{CountRows, Counts, RowSink};
pub use coverage::{Coverage, Package, TestKey};
pub use entry::{Entry, Outcome, function_of, has_test_name, names_above};
pub use facts::{
    AccessOrder, Fact, FactNumbering, FactSet, FactSite, Facts, Observation, SiteRole,
};
pub use ids::{BlockId, FactId, FileId, IdRange, IdVec, NodeId, PackageId, TestId};
pub use marks::{KeepReason, Marks};
pub use merge::{DefaultPackage, MergeInput, merge};
pub(crate) use report::go_minor_version;
pub use report::{RecordedFile, Report, ReportMetadata};
pub use run_flags::RunFlags;
pub use set_index::SetIndex;
pub use shared_blocks::SharedBlocks;
pub use suite::{Level, Suite};
pub use trace::{Obstacle, Step, StepKind, Trace, hash_of_test_files};
pub use variables::RecordedVariables;
