//! What each test could have reached: by a call graph where one fits, or else as its report says.

use std::fmt::{self, Display};

use serde::Serialize;

use super::calls::Calls;
use crate::base::text;
use crate::model::{
    BlockId, BlockMask, BlockSet, Coverage, Entry, NodeId, PackageId, Suite, TestId, TestSet,
};

#[derive(Debug, Default)]
pub struct Scopes {
    calls: Calls,
    /// Why some of noren's own recordings go only by functions.
    pub why_no_call_graph: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ScopeKind {
    Calls,
    /// Only the functions that the test entered count, so its figure is higher.
    Functions,
}

/// How much a test ran of what it could reach, in statements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScopedCoverage {
    pub ran: u64,
    /// The statements that the test could reach, with those that it ran.
    pub reachable: u64,
}

/// How some tests could have got to a block.
#[derive(Debug, PartialEq)]
pub struct Route {
    /// The functions on the way, from one that the tests entered to the block's own.
    pub functions: Vec<String>,
    pub turn: Divergence,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Divergence {
    /// The tests took another branch just before this block.
    Before(BlockId),
    /// The tests ran this block, and its call went to something else.
    Within(BlockId),
}

impl Scopes {
    pub fn new(calls: Calls, coverage: &Coverage) -> Self {
        let mut packages = coverage.packages.indices();
        let misfit = packages.find(|&id| Self::needs_graph(coverage, id) && !calls.fits(id));
        let shortfall = misfit.map(|id| {
            let name = &coverage.packages[id].name;
            format!("{name} was recorded with other sources or tags than those here")
        });
        Self {
            calls,
            why_no_call_graph: shortfall,
        }
    }

    pub fn without_graph(shortfall: String) -> Self {
        Self {
            why_no_call_graph: Some(shortfall),
            ..Self::default()
        }
    }

    /// Whether a package's zero rows go only by functions, and so need noren's call graph. tobari's
    /// rows come from a call graph of its own, and so may those of an export.
    pub fn needs_graph(coverage: &Coverage, package: PackageId) -> bool {
        let package = &coverage.packages[package];
        let goes_by_functions = |entry: &Entry| entry.reachable.is_some() && !entry.marks.calls;
        package.about.go_version.is_some()
            && package
                .nodes
                .iter()
                .any(|node| goes_by_functions(&coverage.nodes[node].entry))
    }

    /// How a test's reachable code is worked out. `None` if its report lists passed blocks only.
    pub fn kind(&self, suite: &Suite, test: TestId) -> Option<ScopeKind> {
        suite.entry(test).reachable.as_ref()?;
        let package = suite.package_id(test);
        if self.calls.fits(package) || !Self::needs_graph(&suite.coverage, package) {
            Some(ScopeKind::Calls)
        } else {
            Some(ScopeKind::Functions)
        }
    }

    /// The blocks that the call graph can reach from `ran`. `None` where the report's own rows
    /// stand.
    fn by_graph(
        &self,
        coverage: &Coverage,
        package: PackageId,
        ran: impl Iterator<Item = BlockId>,
    ) -> Option<BlockSet> {
        let applies = self.calls.fits(package) && Self::needs_graph(coverage, package);
        applies.then(|| self.calls.reachable(ran, &coverage.packages[package].files))
    }

    /// The zero rows for one entry, where they differ from its own.
    pub fn rows_of(&self, coverage: &Coverage, node: NodeId) -> Option<BlockSet> {
        let node = &coverage.nodes[node];
        let ran = node.entry.counts.blocks();
        Some(
            self.by_graph(coverage, node.package, ran.iter())?
                .minus(ran),
        )
    }

    /// What a test could reach and did not run. `None` if its report does not say.
    pub fn missed(&self, suite: &Suite, test: TestId) -> Option<BlockSet> {
        let blocks = &suite.tests[test].blocks;
        match self.by_graph(&suite.coverage, suite.package_id(test), blocks.iter()) {
            Some(reachable) => Some(reachable.minus(blocks)),
            None => suite.missed(test),
        }
    }

    /// How much a test ran of what it could reach. `None` if its report does not say what that is.
    pub fn coverage(&self, suite: &Suite, test: TestId) -> Option<ScopedCoverage> {
        let coverage = &suite.coverage;
        let blocks = &suite.tests[test].blocks;
        let missed = self.missed(suite, test)?;
        let ran = coverage.statements(blocks.iter());
        Some(ScopedCoverage {
            ran,
            reachable: ran + coverage.statements(missed.iter()),
        })
    }

    /// The blocks that some tests could reach. Some that they ran may be among them.
    pub fn reachable(&self, suite: &Suite, tests: &TestSet) -> BlockMask {
        let coverage = &suite.coverage;
        let mut reachable = BlockMask::new(coverage.blocks.len());
        for (package, tests) in suite.by_package(tests) {
            let ran = tests
                .iter()
                .flat_map(|test| suite.tests[test].blocks.iter());
            if let Some(blocks) = self.by_graph(coverage, package, ran) {
                reachable.add(&blocks);
                continue;
            }
            for entry in tests.iter().flat_map(|test| suite.entries(test)) {
                if let Some(zero_rows) = &entry.reachable {
                    reachable.add(zero_rows);
                }
            }
        }
        reachable
    }

    /// The way to a block that some tests could reach and did not run.
    pub fn route(&self, suite: &Suite, tests: &TestSet, block: BlockId) -> Option<Route> {
        let coverage = &suite.coverage;
        let of_package = |(package, tests): (PackageId, TestSet)| {
            let ran = BlockMask::union_of(
                coverage.blocks.len(),
                tests.iter().map(|test| &suite.tests[test].blocks),
            );
            let linked = &coverage.packages[package].files;
            let chain = self
                .calls
                .chain(ran.to_set().iter(), linked, block, coverage)?;
            Some(Route {
                functions: chain.functions.into_iter().map(str::to_owned).collect(),
                turn: self.turn_towards(chain.departure, &ran),
            })
        };
        let by_package = suite.by_package(tests).into_iter();
        by_package
            .filter(|&(package, _)| self.calls.fits(package))
            .find_map(of_package)
    }

    /// Where the tests turned away from `departure`: within it if they ran it, or else before the
    /// stretch of missed blocks that ends with it.
    fn turn_towards(&self, departure: BlockId, ran: &BlockMask) -> Divergence {
        if ran.contains(departure) {
            return Divergence::Within(departure);
        }
        let earlier = self.calls.blocks_before(departure).into_iter();
        Divergence::Before(
            earlier
                .take_while(|&block| !ran.contains(block))
                .last()
                .unwrap_or(departure),
        )
    }
}

impl ScopedCoverage {
    /// A percentage, with `~` where it goes by functions.
    pub fn figure(self, kind: Option<ScopeKind>) -> String {
        let percent = text::percent(self.ran, self.reachable);
        match kind {
            Some(ScopeKind::Functions) if self.reachable > 0 => format!("~{percent}"),
            _ => percent,
        }
    }
}

impl Display for ScopeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Calls => "of the code that it could call",
            Self::Functions => "of the functions that it entered",
        })
    }
}
