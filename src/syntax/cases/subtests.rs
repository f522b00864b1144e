//! The subtests that one test function would start, by the names that they would get.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{Numbering, Pattern};
use super::scope::Region;
use super::value::Order;
use crate::syntax::package::PackageSyntax;
use crate::syntax::tree::Node;

/// The index of the test function itself.
pub(super) const ROOT: usize = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestForm {
    Function,
    TableRow,
    /// A call of `t.Run`, or of a helper that is given the name.
    RunCall,
}

/// A node, in a form that borrows nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Address {
    pub file: usize,
    node: u32,
}

impl Address {
    pub fn of(node: Node<'_>, package: &PackageSyntax) -> Self {
        Self {
            file: package.file_of(node),
            node: node.index,
        }
    }

    pub fn node(self, package: &PackageSyntax) -> Node<'_> {
        package.file(self.file).tree.node(self.node)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum SubtestName {
    /// The subtest's whole name, without its parent's name.
    Known(String),
    Partial(Pattern),
}

/// Whether a subtest has the place where it is written to itself, and how much is known of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SubtestPlacement {
    /// The place is there for this subtest.
    Own,
    /// The place makes it and some of its siblings, as in a loop within a loop.
    Shared,
    /// Any number of subtests, from a loop whose rounds are not known.
    Unlisted,
    /// Code outside the test files is handed `t`. It seldom starts subtests.
    Foreign,
    /// Code of the test files that could not be followed.
    Unread,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Site {
    pub form: TestForm,
    pub node: Address,
    /// The literal or identifier in the node that gives the name.
    pub label: Option<Address>,
}

#[derive(Debug)]
pub(super) struct Subtest {
    pub name: SubtestName,
    pub placement: SubtestPlacement,
    pub site: Site,
    /// The `t.Run` call, or whatever else starts the subtest.
    pub call: Address,
    /// The code that tells the subtest from its siblings.
    pub content: Vec<Address>,
    /// The branch that the subtest is in. `None` if it runs whenever its parent gets that far.
    pub condition: Option<Region>,
    pub order: Order,
}

#[derive(Debug)]
pub(super) struct Listed {
    pub subtest: Subtest,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// The name with those of the parents. `None` if one of them is not known.
    full_name: Option<String>,
    /// The full name without the number of a repeat.
    base: Option<String>,
    /// Whether several siblings have this name, and it is not certain which gets which number.
    may_be_renumbered: bool,
    partial_children: Option<Box<PartialNames>>,
}

/// Siblings whose names are not wholly known, by the known start of their names.
#[derive(Debug, Default)]
struct PartialNames {
    members: FxHashMap<Pattern, Vec<usize>>,
    by_prefix: FxHashMap<String, Vec<Pattern>>,
    prefix_lengths: BTreeSet<usize>,
    calls: FxHashSet<Address>,
}

#[derive(Debug)]
pub(super) struct Subtests {
    /// The test function and all its subtests, each parent before its children.
    pub all: Vec<Listed>,
    /// The functions given to `t.Run` that start no subtests.
    pub leaf_bodies: FxHashSet<Address>,
    by_name: FxHashMap<String, usize>,
    by_base: FxHashMap<String, Vec<usize>>,
    numbering: Numbering,
}

/// Subtests that may have a name, or be the parents of the one that has.
pub(super) struct NameMatches<'s> {
    pub parent: usize,
    /// The rest of the name, after the parent's.
    pub rest: &'s str,
    /// The indexes of the subtests, in groups that are each ascending.
    pub groups: Vec<&'s [usize]>,
}

impl Subtests {
    pub fn new(name: &str, function: Site) -> Self {
        let root = Subtest {
            name: SubtestName::Known(name.to_owned()),
            placement: SubtestPlacement::Own,
            site: function,
            call: function.node,
            content: Vec::new(),
            condition: None,
            order: Order::AsWritten,
        };
        let mut subtests = Self {
            all: vec![Listed::new(root, None)],
            leaf_bodies: FxHashSet::default(),
            by_name: FxHashMap::from_iter([(name.to_owned(), ROOT)]),
            by_base: FxHashMap::default(),
            numbering: Numbering::default(),
        };
        subtests.all[ROOT].full_name = Some(name.to_owned());
        subtests
    }

    /// Adds a subtest, and gives its index. Subtests must be added in the order in which they would
    /// start.
    pub fn add(&mut self, parent: usize, subtest: Subtest) -> usize {
        let index = self.all.len();
        let mut listed = Listed::new(subtest, Some(parent));
        let above = &mut self.all[parent];
        above.children.push(index);
        match (&mut listed.subtest.name, &above.full_name) {
            (SubtestName::Known(own), Some(parent_name)) => {
                let base = format!("{parent_name}/{own}");
                let full_name = self.numbering.unique(parent_name, own);
                *own = full_name[parent_name.len() + 1..].to_owned();
                self.by_name.insert(full_name.clone(), index);
                self.by_base.entry(base.clone()).or_default().push(index);
                listed.full_name = Some(full_name);
                listed.base = Some(base);
            }
            (SubtestName::Known(_), None) => {}
            (SubtestName::Partial(pattern), _) => {
                let siblings = above.partial_children.get_or_insert_default();
                siblings.add(pattern, index);
                if listed.subtest.placement != SubtestPlacement::Foreign {
                    siblings.calls.insert(listed.subtest.call);
                }
            }
        }
        self.all.push(listed);
        index
    }

    /// Marks the subtests of one name whose numbers are not certain. It must be called once all are
    /// added.
    pub fn settle_repeats(&mut self) {
        for twins in self.by_base.values().filter(|twins| twins.len() > 1) {
            let subtests = || twins.iter().map(|&index| &self.all[index].subtest);
            let first_condition = self.all[twins[0]].subtest.condition;
            let certain = if subtests().any(|twin| twin.order == Order::Random) {
                0
            } else if subtests().all(|twin| twin.condition == first_condition) {
                twins.len()
            } else {
                subtests()
                    .take_while(|twin| twin.condition.is_none())
                    .count()
            };
            for &index in &twins[certain..] {
                self.all[index].may_be_renumbered = true;
            }
        }
    }

    pub fn named(&self, full_name: &str) -> Option<usize> {
        self.by_name.get(full_name).copied()
    }

    /// The subtests that may get this one's name. Empty if its number is certain.
    pub fn twins(&self, index: usize) -> &[usize] {
        let listed = &self.all[index];
        match &listed.base {
            Some(base) if listed.may_be_renumbered => &self.by_base[base],
            _ => &[],
        }
    }

    /// Whether a sibling with an unknown name may have taken this one's.
    /// It would have left a repeat of the name, which `may_exist` can rule out.
    pub fn has_rival(&self, index: usize, may_exist: &dyn Fn(&str) -> bool) -> bool {
        let listed = &self.all[index];
        let (Some(parent), Some(base), SubtestName::Known(own)) =
            (listed.parent, &listed.base, &listed.subtest.name)
        else {
            return false;
        };
        let is_own_code =
            |&&rival: &&usize| self.all[rival].subtest.placement != SubtestPlacement::Foreign;
        let groups = self.all[parent].partial_children_that_fit(own);
        let first = groups
            .iter()
            .filter_map(|group| group.iter().find(is_own_code))
            .min();
        let Some(&first) = first else {
            return false;
        };
        let may_come_first = first < index || listed.subtest.order == Order::Random;
        listed.subtest.condition.is_some()
            || (may_come_first && may_exist(&self.numbering.next(base)))
    }

    /// The subtests that may have a name which is not listed, for each listed start of it, the
    /// longest first. A `/` may be part of a subtest's own name, so a shorter start may be the
    /// right one.
    pub fn name_matches<'s>(&'s self, full_name: &'s str) -> impl Iterator<Item = NameMatches<'s>> {
        full_name.rmatch_indices('/').filter_map(|(at, _)| {
            let parent = self.named(&full_name[..at])?;
            let rest = &full_name[at + 1..];
            Some(NameMatches {
                parent,
                rest,
                groups: self.all[parent].partial_children_that_fit(rest),
            })
        })
    }

    /// The call that starts all of a parent's subtests with unknown names, if there is just one.
    pub fn only_partial_call(&self, parent: usize) -> Option<Address> {
        let calls = &self.all[parent].partial_children.as_ref()?.calls;
        calls.iter().copied().exactly_one().ok()
    }
}

impl Listed {
    fn new(subtest: Subtest, parent: Option<usize>) -> Self {
        Self {
            subtest,
            parent,
            children: Vec::new(),
            full_name: None,
            base: None,
            may_be_renumbered: false,
            partial_children: None,
        }
    }

    /// The children with partly known names that may be called `name`, or what it has before some
    /// `/`.
    fn partial_children_that_fit(&self, name: &str) -> Vec<&[usize]> {
        let Some(partial) = &self.partial_children else {
            return Vec::new();
        };
        let fits = |pattern: &&Pattern| {
            let mut slashes = name.match_indices('/');
            pattern.fits(name) || slashes.any(|(at, _)| pattern.fits(&name[..at]))
        };
        partial
            .prefix_lengths
            .range(..=name.len())
            .filter_map(|&length| partial.by_prefix.get(name.get(..length)?))
            .flatten()
            .filter(fits)
            .map(|pattern| partial.members[pattern].as_slice())
            .collect()
    }
}

impl PartialNames {
    fn add(&mut self, pattern: &Pattern, index: usize) {
        let members = self.members.entry(pattern.clone()).or_default();
        if members.is_empty() {
            let prefix = pattern.prefix();
            self.prefix_lengths.insert(prefix.len());
            self.by_prefix
                .entry(prefix.to_owned())
                .or_default()
                .push(pattern.clone());
        }
        members.push(index);
    }
}
