//! What one change can affect.

use crate::gotool::graph::Vertex;
use crate::model::{BlockSet, FileId};

pub(super) struct Effect<'a> {
    pub target: Target<'a>,
    pub why: String,
    /// The recording is from after the change, which only differs from the commit.
    pub is_recorded: bool,
}

/// Each names the package that the change is in, where it has one.
pub(super) enum Target<'a> {
    /// The tests that run some blocks.
    Code(ChangedCode<'a>),
    /// A test function.
    Test {
        package: &'a Vertex,
        name: String,
    },
    /// All of a package's own tests.
    OwnTests(&'a Vertex),
    /// All tests that link a package.
    Dependants(&'a Vertex),
    /// It must still compile, but nothing else.
    Build(&'a Vertex),
    /// Tests whose code has any of these texts, as it would to read a file.
    Readers(Vec<String>),
    Everything,
}

pub(super) struct ChangedCode<'a> {
    pub package: &'a Vertex,
    pub file: FileId,
    pub blocks: BlockSet,
    /// All the blocks of their function.
    pub function: BlockSet,
}

impl<'a> Target<'a> {
    pub fn because(self, why: impl Into<String>) -> Effect<'a> {
        Effect {
            target: self,
            why: why.into(),
            is_recorded: false,
        }
    }
}

impl<'a> Effect<'a> {
    /// It selects no test, and so needs no reason.
    pub fn build(package: &'a Vertex) -> Self {
        Target::Build(package).because("")
    }
}
