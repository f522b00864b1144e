//! What to record.

use crate::base::shard::Shard;
use crate::gotool::Invocation;
use crate::model::TestKey;

#[derive(Clone, Debug)]
pub struct Request {
    pub invocation: Invocation,
    pub recorder: Recorder,
    pub left_out: LeftOut,
    /// The run vouches for a change only if these tests run.
    pub expected: Vec<Expected>,
    pub shard: Option<Shard>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Expected {
    pub test: TestKey,
    /// A subtest may be gone if its function still has this many, under whatever names.
    pub enough_subtests: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recorder {
    InProcess(Wanted),
    /// One stock process per test.
    Isolated,
}

/// What to record besides blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    /// Of operations on shared data.
    pub orders: bool,
    pub facts: bool,
}

/// What is known of the tests that a run leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOut {
    Unknown,
    /// What changed since they ran cannot affect them.
    Unaffected,
}
