//! The tree of packages, tests and subtests: folds, marks, order and filter.

use std::cmp::Reverse;

use super::item::{Item, ItemKey, ItemSet};
use crate::analysis::{Analysis, Verdict};
use crate::model::{IdRange, Level, Suite, TestId, TestSet};
use crate::tui::cycle::next_of;
use crate::tui::matching::passes;
use crate::tui::widgets::{Cursor, Fold};

#[derive(Debug, Default)]
pub struct TestTree {
    pub rows: Vec<Row>,
    pub cursor: Cursor,
    /// The marked items. They are leaves only, so that marks mean the same at either level.
    pub marks: ItemSet,
    pub order: TestOrder,
    pub filter: TestFilter,
    pub query: String,
    /// The only tests to show, if the tree is narrowed to a diff.
    pub within: Option<TestSet>,
    /// The tests that the weak filter lets through.
    pub weak: TestSet,
    /// The items whose fold is the opposite of their default.
    flipped: ItemSet,
    /// The tests that pass the filter, in the order of their ids, so that an item has a slice of them.
    shown: Vec<TestId>,
    displaced: Option<Displaced>,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub item: Item,
    pub depth: usize,
    /// Whether the row is folded. `None` for a row with nothing below it.
    pub fold: Option<Fold>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TestOrder {
    #[default]
    Name,
    Verdict,
    Unique,
    Size,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TestFilter {
    #[default]
    Everything,
    Weak,
    Redundant,
    Essential,
    Unsound,
}

/// The row that a reload took from under the cursor, and where the cursor went instead. The cursor
/// returns with the row, unless the user has moved on.
#[derive(Debug)]
struct Displaced {
    from: ItemKey,
    to: ItemKey,
}

impl TestOrder {
    pub fn next(self) -> Self {
        next_of(&[Self::Name, Self::Verdict, Self::Unique, Self::Size], self)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Name => "",
            Self::Verdict => "redundant first",
            Self::Unique => "most unique first",
            Self::Size => "largest first",
        }
    }

    /// A test's sort key in this order. The highest comes first.
    fn weight(self, analysis: &Analysis, test: TestId) -> usize {
        let judged = &analysis.tests[test];
        match self {
            Self::Name => 0,
            Self::Verdict => match judged.verdict {
                Verdict::Essential => 0,
                Verdict::Unmeasured => 1,
                Verdict::Covered => 2,
                Verdict::Subsumed => 3,
                Verdict::Duplicate => 4,
            },
            Self::Unique => judged.unique_statements as usize,
            Self::Size => judged.blocks,
        }
    }
}

impl TestFilter {
    pub fn next(self) -> Self {
        let cycle = [
            Self::Everything,
            Self::Weak,
            Self::Redundant,
            Self::Essential,
            Self::Unsound,
        ];
        next_of(&cycle, self)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Everything => "",
            Self::Redundant => "redundant",
            Self::Essential => Verdict::Essential.name(),
            Self::Unsound => "not passing",
            Self::Weak => "weak",
        }
    }

    fn admits(self, analysis: &Analysis, weak: &TestSet, test: TestId) -> bool {
        match self {
            Self::Everything => true,
            Self::Redundant => analysis.tests[test].verdict.is_redundant(),
            Self::Essential => analysis.tests[test].verdict == Verdict::Essential,
            Self::Unsound => !analysis.suite.tests[test].sound,
            Self::Weak => weak.contains(test),
        }
    }
}

impl TestTree {
    pub fn row(&self) -> Option<&Row> {
        self.rows.get(self.cursor.row)
    }

    pub fn item(&self) -> Item {
        self.row().map_or(Item::All, |row| row.item)
    }

    /// The tests of an item that pass the filter.
    pub fn shown_under(&self, item: Item, suite: &Suite) -> &[TestId] {
        let tests = item.tests(suite);
        let start = self.shown.partition_point(|&test| test < tests.start);
        let end = self.shown.partition_point(|&test| test < tests.end);
        &self.shown[start..end]
    }

    /// The marked tests, or else those under the cursor.
    pub fn selected(&self, suite: &Suite) -> TestSet {
        if self.has_marks() {
            let marked = self.marks.present.iter();
            return marked.flat_map(|item| item.tests(suite)).collect();
        }
        match self.item() {
            Item::All => TestSet::default(),
            item => self.shown_under(item, suite).iter().copied().collect(),
        }
    }

    pub fn has_marks(&self) -> bool {
        !self.marks.present.is_empty()
    }

    /// Marks the tests, or unmarks them if they all are marked.
    pub fn toggle_marks(&mut self, tests: &[TestId], suite: &Suite) {
        let coverage = &suite.coverage;
        let leaves: Vec<Item> = tests
            .iter()
            .map(|&test| suite.tests[test].node)
            .flat_map(|node| IdRange::new(node, coverage.nodes[node].end))
            .filter(|&node| coverage.is_leaf(node))
            .map(Item::Node)
            .collect();
        let marked = &mut self.marks.present;
        if leaves.iter().all(|leaf| marked.contains(leaf)) {
            for leaf in &leaves {
                marked.remove(leaf);
            }
        } else {
            marked.extend(leaves);
        }
    }

    pub fn is_filtered(&self) -> bool {
        self.filter != TestFilter::Everything || !self.query.is_empty()
    }

    pub fn clear_filter(&mut self) {
        self.filter = TestFilter::Everything;
        self.query.clear();
    }

    /// Moves everything over to a new analysis, by name.
    pub fn carry(&mut self, old: &Analysis, new: &Analysis) {
        let before = old.coverage();
        let after = new.coverage();
        if !std::ptr::eq(before, after) {
            self.marks.carry(before, after);
            self.flipped.carry(before, after);
        }
        let here = self.item().key(before);
        let wanted = match self.displaced.take() {
            Some(displaced) if displaced.to == here => displaced.from,
            _ => here,
        };
        let mut lineage = self.item().lineage(before);
        let nearest = wanted
            .find(after)
            .or_else(|| lineage.find_map(|item| item.key(before).find(after)));
        self.refilter_around(nearest.unwrap_or(Item::All), new);

        let landed = self.item().key(after);
        if landed != wanted {
            self.displaced = Some(Displaced {
                from: wanted,
                to: landed,
            });
        }
    }

    pub fn refilter(&mut self, analysis: &Analysis) {
        self.refilter_around(self.item(), analysis);
    }

    /// Folds or unfolds the row under the cursor, and says whether that changed anything.
    pub fn set_fold(&mut self, fold: Fold, analysis: &Analysis) -> bool {
        let changes = self
            .row()
            .is_some_and(|row| row.fold == Some(fold.flipped()));
        if changes {
            self.flipped.toggle(self.item());
            self.rebuild(self.item(), analysis);
        }
        changes
    }

    /// Puts the cursor on an item, unfolding and unfiltering whatever hides it.
    pub fn reveal(&mut self, item: Item, analysis: &Analysis, height: usize) {
        if item != Item::All && self.shown_under(item, &analysis.suite).is_empty() {
            self.clear_filter();
            if let Some(within) = &mut self.within {
                within.extend(item.tests(&analysis.suite));
            }
        }
        for above in item.lineage(analysis.coverage()).skip(1) {
            if self.fold_of(above) == Fold::Closed {
                self.flipped.toggle(above);
            }
        }
        let top = self.cursor.top;
        self.refilter_around(item, analysis);
        self.cursor.top = top;
        self.cursor.reveal(self.cursor.row, height);
    }

    fn refilter_around(&mut self, item: Item, analysis: &Analysis) {
        let tests = analysis.suite.ids().iter();
        self.shown = tests.filter(|&test| self.admits(analysis, test)).collect();
        self.rebuild(item, analysis);
    }

    fn admits(&self, analysis: &Analysis, test: TestId) -> bool {
        let suite = &analysis.suite;
        self.within
            .as_ref()
            .is_none_or(|tests| tests.contains(test))
            && self.filter.admits(analysis, &self.weak, test)
            && passes(&self.query, &[suite.label(test), suite.package(test)])
    }

    /// Whether an item is folded. Tests with subtests start folded, unless the tree is filtered.
    fn fold_of(&self, item: Item) -> Fold {
        let at_first = match item {
            Item::Node(_) if !self.is_filtered() => Fold::Closed,
            _ => Fold::Open,
        };
        if self.flipped.present.contains(&item) {
            at_first.flipped()
        } else {
            at_first
        }
    }

    /// Lists the rows again, with the cursor on `item` or the nearest row above it.
    fn rebuild(&mut self, item: Item, analysis: &Analysis) {
        self.rows = vec![Row {
            item: Item::All,
            depth: 0,
            fold: None,
        }];
        let mut stack = Vec::new();
        self.stack_children(&mut stack, Item::All, 0, analysis);
        while let Some(row) = stack.pop() {
            self.rows.push(row);
            if row.fold == Some(Fold::Open) {
                self.stack_children(&mut stack, row.item, row.depth + 1, analysis);
            }
        }
        let position_of = |item: Item| self.rows.iter().position(|row| row.item == item);
        let nearest = item.lineage(analysis.coverage()).find_map(position_of);
        self.cursor.follow(nearest.unwrap_or(0));
    }

    /// Pushes the rows of an item's children on the stack, with the first child on top.
    fn stack_children(
        &self,
        stack: &mut Vec<Row>,
        parent: Item,
        depth: usize,
        analysis: &Analysis,
    ) {
        let suite = &analysis.suite;
        let mut children = parent.children(&suite.coverage);
        if self.is_filtered() || self.within.is_some() {
            children.retain(|&child| !self.shown_under(child, suite).is_empty());
        }
        if self.order != TestOrder::Name {
            children.sort_by_cached_key(|&child| Reverse(self.weight(child, analysis)));
        }
        for item in children.into_iter().rev() {
            let fold = match item {
                Item::Node(node) if suite.level == Level::Top || suite.coverage.is_leaf(node) => {
                    None
                }
                _ => Some(self.fold_of(item)),
            };
            stack.push(Row { item, depth, fold });
        }
    }

    fn weight(&self, item: Item, analysis: &Analysis) -> usize {
        let tests = self.shown_under(item, &analysis.suite).iter();
        tests.map(|&test| self.order.weight(analysis, test)).sum()
    }
}
