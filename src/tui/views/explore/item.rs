//! What a row of the tree of tests stands for, by id and by name.

use rustc_hash::FxHashSet;

use crate::model::{Coverage, IdRange, NodeId, PackageId, Suite, TestId, TestKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// The first row, on which nothing is selected.
    All,
    Package(PackageId),
    Node(NodeId),
}

/// An item by name, which outlives a reload.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ItemKey {
    All,
    Package(String),
    Node(TestKey),
}

/// A set of items that keeps its members even while a partial recording lacks them.
#[derive(Debug, Default)]
pub struct ItemSet {
    pub present: FxHashSet<Item>,
    absent: Vec<ItemKey>,
}

impl Item {
    pub fn key(self, coverage: &Coverage) -> ItemKey {
        match self {
            Self::All => ItemKey::All,
            Self::Package(package) => ItemKey::Package(coverage.packages[package].name.clone()),
            Self::Node(node) => ItemKey::Node(coverage.key(node)),
        }
    }

    pub fn tests(self, suite: &Suite) -> IdRange<TestId> {
        match self {
            Self::All => suite.ids(),
            Self::Package(package) => suite.in_package(package),
            Self::Node(node) => suite.under(node),
        }
    }

    pub fn parent(self, coverage: &Coverage) -> Option<Self> {
        match self {
            Self::All => None,
            Self::Package(_) => Some(Self::All),
            Self::Node(node) => {
                let node = &coverage.nodes[node];
                Some(node.parent.map_or(Self::Package(node.package), Self::Node))
            }
        }
    }

    /// This item, and then each item above it.
    pub fn lineage(self, coverage: &Coverage) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |item| item.parent(coverage))
    }

    pub fn children(self, coverage: &Coverage) -> Vec<Self> {
        let below = match self {
            Self::All => return coverage.packages.indices().map(Self::Package).collect(),
            Self::Package(package) => coverage.packages[package].nodes,
            Self::Node(node) => IdRange::new(node + 1, coverage.nodes[node].end),
        };
        coverage.roots_within(below).map(Self::Node).collect()
    }
}

impl ItemKey {
    pub fn find(&self, coverage: &Coverage) -> Option<Item> {
        match self {
            Self::All => Some(Item::All),
            Self::Package(name) => coverage.find_package(name).map(Item::Package),
            Self::Node(key) => coverage.find_node(&key.package, &key.name).map(Item::Node),
        }
    }
}

impl ItemSet {
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    pub fn toggle(&mut self, item: Item) {
        if !self.present.remove(&item) {
            self.present.insert(item);
        }
    }

    /// Finds the items again in another load, by name.
    pub fn carry(&mut self, old: &Coverage, new: &Coverage) {
        let Self { present, absent } = std::mem::take(self);
        for key in present.into_iter().map(|item| item.key(old)).chain(absent) {
            if let Some(item) = key.find(new) {
                self.present.insert(item);
            } else {
                self.absent.push(key);
            }
        }
    }
}
