//! The tree of packages, tests and subtests: folds, marks, order and filter.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Cursor, passes};
use crate::analysis::{Analysis, Verdict};
use crate::model::{Coverage, IdRange, Level, NodeId, PackageId, Suite, TestId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// The first row, on which nothing is selected.
    All,
    Package(PackageId),
    Node(NodeId),
}

/// An item by name, which outlives a reload.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ItemKey(Option<String>, Option<String>);

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub item: Item,
    pub depth: usize,
    /// `None` for a row with nothing below it.
    pub open: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Name,
    Verdict,
    Unique,
    Size,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    #[default]
    Everything,
    Redundant,
    Verdict(Verdict),
    Unsound,
}

/// Items that stay chosen even while a partial recording lacks them.
#[derive(Debug, Default)]
pub struct ItemSet {
    pub present: FxHashSet<Item>,
    absent: Vec<ItemKey>,
}

#[derive(Debug, Default)]
pub struct TestTree {
    pub rows: Vec<Row>,
    pub cursor: Cursor,
    /// Leaves only, so that marks mean the same at either level.
    pub marks: ItemSet,
    pub order: Order,
    pub filter: Filter,
    pub query: String,
    /// The only tests to show, if the tree is narrowed to a diff.
    pub within: Option<Arc<BTreeSet<TestId>>>,
    /// The items that are not folded as they start out.
    flipped: ItemSet,
    /// The tests that pass the filter, ascending.
    shown: Vec<TestId>,
    /// Where the cursor was before its row went, and the row that it fell back on.
    displaced: Option<(ItemKey, ItemKey)>,
}

impl Order {
    pub const CYCLE: [Self; 4] = [Self::Name, Self::Verdict, Self::Unique, Self::Size];

    pub fn label(self) -> &'static str {
        ["", "redundant first", "most unique first", "largest first"][self as usize]
    }
}

impl Filter {
    pub fn cycle() -> Vec<Self> {
        [Self::Everything, Self::Redundant]
            .into_iter()
            .chain(Verdict::ALL.map(Self::Verdict))
            .chain([Self::Unsound])
            .collect()
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Everything => "",
            Self::Redundant => "redundant",
            Self::Verdict(verdict) => verdict.name(),
            Self::Unsound => "not passing",
        }
    }

    pub fn admits(self, analysis: &Analysis, test: TestId) -> bool {
        match self {
            Self::Everything => true,
            Self::Redundant => analysis.tests[test].verdict.is_redundant(),
            Self::Verdict(verdict) => analysis.tests[test].verdict == verdict,
            Self::Unsound => !analysis.suite.tests[test].sound,
        }
    }
}

impl Item {
    pub fn key(self, coverage: &Coverage) -> ItemKey {
        match self {
            Self::All => ItemKey(None, None),
            Self::Package(package) => ItemKey(Some(coverage.packages[package].name.clone()), None),
            Self::Node(node) => ItemKey(
                Some(coverage.package_of(node).to_owned()),
                Some(coverage.nodes[node].entry.name.clone()),
            ),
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
            Self::Node(node) => Some(
                coverage.nodes[node]
                    .parent
                    .map_or(Self::Package(coverage.nodes[node].package), Self::Node),
            ),
        }
    }

    fn children(self, suite: &Suite) -> Vec<Self> {
        let coverage = &suite.coverage;
        match self {
            Self::All => coverage.packages.indices().map(Self::Package).collect(),
            Self::Package(package) => coverage
                .tops(coverage.packages[package].nodes)
                .map(Self::Node)
                .collect(),
            Self::Node(node) => coverage
                .tops(IdRange::new(node + 1, coverage.nodes[node].end))
                .map(Self::Node)
                .collect(),
        }
    }
}

impl ItemKey {
    pub fn find(&self, coverage: &Coverage) -> Option<Item> {
        match self {
            Self(None, _) => Some(Item::All),
            Self(Some(package), None) => coverage.find_package(package).map(Item::Package),
            Self(Some(package), Some(name)) => coverage.find_node(package, name).map(Item::Node),
        }
    }
}

impl ItemSet {
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    fn carry(&mut self, old: &Coverage, new: &Coverage) {
        let Self { present, absent } = std::mem::take(self);
        for key in present.into_iter().map(|item| item.key(old)).chain(absent) {
            match key.find(new) {
                Some(item) => drop(self.present.insert(item)),
                None => self.absent.push(key),
            }
        }
    }
}

impl TestTree {
    pub fn item(&self) -> Item {
        self.rows
            .get(self.cursor.row)
            .map_or(Item::All, |row| row.item)
    }

    /// The tests of an item that pass the filter.
    pub fn shown_under(&self, item: Item, suite: &Suite) -> &[TestId] {
        let tests = item.tests(suite);
        &self.shown[self.shown.partition_point(|&test| test < tests.start)
            ..self.shown.partition_point(|&test| test < tests.end)]
    }

    /// The marked tests, or else those under the cursor.
    pub fn selected(&self, suite: &Suite) -> Vec<TestId> {
        match self.item() {
            _ if self.has_marks() => self
                .marks
                .present
                .iter()
                .flat_map(|item| item.tests(suite))
                .collect(),
            Item::All => Vec::new(),
            item => self.shown_under(item, suite).to_vec(),
        }
    }

    pub fn has_marks(&self) -> bool {
        !self.marks.present.is_empty()
    }

    /// Marks the tests, or unmarks them if they all are marked.
    pub fn toggle_marks(&mut self, tests: &[TestId], suite: &Suite) {
        let coverage = &suite.coverage;
        let nodes = tests
            .iter()
            .map(|&test| suite.tests[test].node)
            .flat_map(|node| IdRange::new(node, coverage.nodes[node].end));
        let leaves: Vec<Item> = nodes
            .filter(|&node| coverage.is_leaf(node))
            .map(Item::Node)
            .collect();
        if leaves.iter().all(|leaf| self.marks.present.contains(leaf)) {
            leaves
                .iter()
                .for_each(|leaf| _ = self.marks.present.remove(leaf));
        } else {
            self.marks.present.extend(leaves);
        }
    }

    pub fn is_filtered(&self) -> bool {
        self.filter != Filter::Everything || !self.query.is_empty()
    }

    /// Moves everything over to a new analysis, by name.
    pub fn carry(&mut self, old: &Analysis, new: &Analysis) {
        let (before, after) = (old.coverage(), new.coverage());
        if !std::ptr::eq(before, after) {
            self.marks.carry(before, after);
            self.flipped.carry(before, after);
        }
        let here = self.item().key(before);
        let wanted = self
            .displaced
            .take()
            .filter(|(_, fallback)| *fallback == here)
            .map_or(here, |(wanted, _)| wanted);
        let lineage = std::iter::successors(Some(self.item()), |item| item.parent(before));
        let item = wanted.find(after).or_else(|| {
            lineage
                .filter_map(|item| item.key(before).find(after))
                .next()
        });
        self.refilter_around(item.unwrap_or(Item::All), new);
        let landed = self.item().key(after);
        self.displaced = (landed != wanted).then_some((wanted, landed));
    }

    pub fn refilter(&mut self, analysis: &Analysis) {
        self.refilter_around(self.item(), analysis);
    }

    fn refilter_around(&mut self, item: Item, analysis: &Analysis) {
        let suite = &analysis.suite;
        let admitted = |&test: &TestId| {
            self.within
                .as_ref()
                .is_none_or(|tests| tests.contains(&test))
                && self.filter.admits(analysis, test)
                && passes(&self.query, &[suite.name(test), suite.package(test)])
        };
        self.shown = suite.ids().iter().filter(admitted).collect();
        self.rebuild(item, analysis);
    }

    /// Folds or unfolds the row under the cursor, and says whether that changed anything.
    pub fn set_open(&mut self, open: bool, analysis: &Analysis) -> bool {
        let changes = self
            .rows
            .get(self.cursor.row)
            .is_some_and(|row| row.open == Some(!open));
        if changes {
            self.flip(self.item());
            self.rebuild(self.item(), analysis);
        }
        changes
    }

    /// Puts the cursor on an item, unfolding and unfiltering whatever hides it.
    pub fn reveal(&mut self, item: Item, analysis: &Analysis, height: usize) {
        if self.shown_under(item, &analysis.suite).is_empty() && item != Item::All {
            (self.filter, self.query) = (Filter::Everything, String::new());
            self.within
                .iter_mut()
                .for_each(|tests| Arc::make_mut(tests).extend(item.tests(&analysis.suite)));
        }
        for above in std::iter::successors(item.parent(analysis.coverage()), |item| {
            item.parent(analysis.coverage())
        }) {
            if !self.is_open(above) {
                self.flip(above);
            }
        }
        let top = self.cursor.top;
        self.refilter_around(item, analysis);
        self.cursor.top = top;
        self.cursor.reveal(self.cursor.row, height);
    }

    fn flip(&mut self, item: Item) {
        if !self.flipped.present.remove(&item) {
            self.flipped.present.insert(item);
        }
    }

    /// Tables start folded, unless a filter has picked some of their cases.
    fn is_open(&self, item: Item) -> bool {
        (self.is_filtered() || !matches!(item, Item::Node(_)))
            != self.flipped.present.contains(&item)
    }

    /// Lists the rows again, with the cursor on `item` or the nearest row above it.
    fn rebuild(&mut self, item: Item, analysis: &Analysis) {
        let (suite, coverage) = (&analysis.suite, analysis.coverage());
        self.rows = vec![Row {
            item: Item::All,
            depth: 0,
            open: None,
        }];
        let mut stack = self.children_in_reverse(Item::All, 0, analysis);
        while let Some((item, depth)) = stack.pop() {
            let is_test = matches!(item, Item::Node(node) if coverage.is_leaf(node) || suite.level == Level::Top);
            let open = (!is_test).then(|| self.is_open(item));
            self.rows.push(Row { item, depth, open });
            if open == Some(true) {
                stack.extend(self.children_in_reverse(item, depth + 1, analysis));
            }
        }
        let mut lineage = std::iter::successors(Some(item), |item| item.parent(coverage));
        self.cursor.follow(
            lineage
                .find_map(|item| self.rows.iter().position(|row| row.item == item))
                .unwrap_or(0),
        );
    }

    fn children_in_reverse(
        &self,
        item: Item,
        depth: usize,
        analysis: &Analysis,
    ) -> Vec<(Item, usize)> {
        let suite = &analysis.suite;
        let mut children = item.children(suite);
        if self.is_filtered() || self.within.is_some() {
            children.retain(|&child| !self.shown_under(child, suite).is_empty());
        }
        let weight = |&test: &TestId| match self.order {
            Order::Name => 0,
            Order::Verdict => [0, 1, 4, 3, 2][analysis.tests[test].verdict as usize],
            Order::Unique => analysis.tests[test].unique_blocks,
            Order::Size => analysis.tests[test].blocks,
        };
        if self.order != Order::Name {
            children.sort_by_cached_key(|&child| {
                std::cmp::Reverse(
                    self.shown_under(child, suite)
                        .iter()
                        .map(weight)
                        .sum::<usize>(),
                )
            });
        }
        children
            .into_iter()
            .rev()
            .map(|child| (child, depth))
            .collect()
    }
}
