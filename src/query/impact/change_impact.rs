//! What one change can affect.

use std::collections::BTreeMap;

use crate::gotool::graph::PackageNode;
use crate::model::{BlockId, BlockSet, FileId};

pub(super) struct ChangeImpact<'a> {
    pub target: ImpactTarget<'a>,
    pub why: String,
    /// Whether the recording is from after the change, which then only differs from the commit.
    pub is_recorded: bool,
}

/// The tests that a change selects. A variant's package is the one that the change is in.
pub(super) enum ImpactTarget<'a> {
    /// The tests that run some blocks.
    Code {
        blocks: Blocks<'a>,
        /// All the blocks of their function.
        function: BlockSet,
    },
    /// The tests that run code which depends on a name.
    Name(ChangedName<'a>),
    /// A test function.
    Test {
        package: &'a PackageNode,
        name: String,
    },
    /// All of a package's own tests.
    OwnTests(&'a PackageNode),
    /// All tests that link a package.
    Dependants(&'a PackageNode),
    /// No test, but the package must still compile.
    Build(&'a PackageNode),
    /// The tests that opened a file.
    Openers {
        file: String,
        /// The targets for a package whose recording does not say which files were opened.
        otherwise: Vec<ImpactTarget<'a>>,
    },
    /// Tests whose code has any of these texts, as it would to read a file.
    Readers(Vec<String>),
    Everything,
}

/// Some blocks of one file.
pub(super) struct Blocks<'a> {
    pub package: &'a PackageNode,
    pub file: FileId,
    pub file_name: String,
    /// The blocks, each with the line to name in a reason.
    pub lines: BTreeMap<BlockId, u32>,
}

pub(super) struct ChangedName<'a> {
    pub package: &'a PackageNode,
    pub name: String,
    pub change: NameChange,
    pub is_in_tests: bool,
}

pub(super) enum NameChange {
    Declaration,
    /// A method is new or gone, or has another signature.
    Method {
        receiver: String,
    },
}

impl<'a> ImpactTarget<'a> {
    pub fn because(self, why: impl Into<String>) -> ChangeImpact<'a> {
        ChangeImpact {
            target: self,
            why: why.into(),
            is_recorded: false,
        }
    }
}

impl<'a> ChangeImpact<'a> {
    /// The effect that a package must still compile. It selects no test, and so needs no reason.
    pub fn build(package: &'a PackageNode) -> Self {
        ImpactTarget::Build(package).because("")
    }
}

impl Blocks<'_> {
    pub fn set(&self) -> BlockSet {
        self.lines.keys().copied().collect()
    }

    /// `FILE:LINE` of the first of these blocks that is among `others`.
    pub fn first_of(&self, others: &BlockSet) -> Option<String> {
        let (_, line) = self
            .lines
            .iter()
            .find(|(block, _)| others.contains(**block))?;
        Some(format!("{}:{line}", self.file_name))
    }
}
