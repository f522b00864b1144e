//! What to record.

use crate::base::shard::Shard;
use crate::gotool::Invocation;
use crate::model::TestKey;

#[derive(Clone, Debug)]
pub struct RecordRequest {
    pub invocation: Invocation,
    pub recorder: Recorder,
    pub left_out: OmittedTests,
    /// The tests that must run for the run to vouch for a change.
    pub expected: Vec<ExpectedTest>,
    pub shard: Option<Shard>,
    pub test_cache: TestCache,
}

/// Whether a package that Go calls cached keeps its recording, and is not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestCache {
    Used,
    Bypassed,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ExpectedTest {
    pub test: TestKey,
    /// How many subtests its function must have, under any names, for this one not to be missed
    /// when it is gone.
    pub enough_subtests: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recorder {
    InProcess(WantedProbes),
    /// One stock process per test.
    Isolated,
}

/// What to record besides blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WantedProbes {
    /// Whether to record pairs: the order of operations on shared data.
    pub pairs: bool,
    pub facts: bool,
}

/// What is known of the tests that a run leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OmittedTests {
    Unknown,
    /// No change since they ran can affect them.
    Unaffected,
}
