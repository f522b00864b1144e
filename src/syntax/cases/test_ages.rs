//! Whether an earlier text of a package's test files had a recorded test.

use std::cell::OnceCell;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fingerprint::{DeclarationsByName, Fingerprint};
use super::index::{TestFunction, TestIndex};
use super::pairing::{Age, SubtestVersion, ages};
use super::subtests::{SubtestName, SubtestPlacement, Subtests, TestForm};
use crate::model::function_of;
use crate::syntax::tokens::{digest, tokens};
use crate::syntax::tree::Node;

pub struct TestAges<'a> {
    earlier: Side<'a>,
    now: Side<'a>,
    /// The two versions of each test function, by its name. `None` for a new function.
    comparisons: FxHashMap<String, Option<Comparison>>,
    /// The functions that are gone and not yet taken for a renamed one, by the digest of their
    /// bodies.
    gone: Option<FxHashMap<u64, Vec<&'a str>>>,
}

struct Side<'a> {
    index: &'a TestIndex,
    meanings: OnceCell<DeclarationsByName<'a>>,
}

/// The earlier and the present version of one test function, and what was found by comparing them.
struct Comparison {
    earlier: Arc<TestFunction>,
    now: Arc<TestFunction>,
    ages: OnceCell<Vec<Age>>,
    is_unchanged: OnceCell<bool>,
    has_same_outline: OnceCell<bool>,
}

impl<'a> TestAges<'a> {
    pub fn new(earlier: &'a TestIndex, now: &'a TestIndex) -> Self {
        let side = |index| Side {
            index,
            meanings: OnceCell::new(),
        };
        Self {
            earlier: side(earlier),
            now: side(now),
            comparisons: FxHashMap::default(),
            gone: None,
        }
    }

    /// Whether a test is old or new. A test that is written nowhere counts as old.
    pub fn age(&mut self, levels: &[&str]) -> Age {
        let name = levels.join("/");
        let top = function_of(&name);
        let Some(now) = self.now.index.function(top) else {
            return Age::Old;
        };
        if !self.comparisons.contains_key(top) {
            let earlier = self
                .earlier
                .index
                .function(top)
                .or_else(|| self.before_renaming(&now));
            let comparison = earlier.map(|earlier| Comparison::new(earlier, now));
            self.comparisons.insert(top.to_owned(), comparison);
        }
        let Some(comparison) = &self.comparisons[top] else {
            return Age::New;
        };
        if name == top {
            return Age::Old;
        }
        let last_level = levels.last().copied().unwrap_or_default();
        match self.age_of_subtest(comparison, &name, last_level) {
            Age::Uncertain if self.is_unchanged(comparison) => Age::Old,
            age => age,
        }
    }

    fn before_renaming(&mut self, function: &TestFunction) -> Option<Arc<TestFunction>> {
        let earlier = self.earlier.index;
        let now = self.now.index;
        let gone = self.gone.get_or_insert_with(|| {
            let names = earlier
                .tests()
                .into_iter()
                .filter(|name| !now.has_function(name));
            let mut gone: FxHashMap<u64, Vec<&str>> = FxHashMap::default();
            for name in names {
                if let Some(body) = earlier
                    .function(name)
                    .and_then(|function| body_digest(&function, earlier))
                {
                    gone.entry(body).or_default().push(name);
                }
            }
            gone
        });
        earlier.function(gone.get_mut(&body_digest(function, now)?)?.pop()?)
    }

    fn age_of_subtest(&self, comparison: &Comparison, name: &str, last_level: &str) -> Age {
        if comparison.earlier.is_ambiguous || comparison.now.is_ambiguous {
            return Age::Uncertain;
        }
        let earlier = self.earlier.version(&comparison.earlier);
        let now = self.now.version(&comparison.now);
        let ages = comparison.ages.get_or_init(|| ages(earlier, now));
        if let Some(index) = now.subtests.named(name) {
            let twins = now.subtests.twins(index).iter();
            return agreed(twins.chain([&index]).map(|&index| ages[index]));
        }
        let mut matches = now.subtests.name_matches(name).peekable();
        let of_parent = matches.peek().map(|matched| ages[matched.parent]);
        let mut candidates = Vec::new();
        for matched in matches {
            let depth = if matched.rest == last_level {
                Depth::Same
            } else {
                Depth::Deeper
            };
            for &index in matched.groups.iter().copied().flatten() {
                add_candidates(now.subtests, index, depth, &mut candidates);
            }
        }
        let standing = |index: &usize| now.subtests.all[*index].subtest.placement;
        let (foreign, own): (Vec<usize>, Vec<usize>) = candidates
            .into_iter()
            .partition(|index| standing(index) == SubtestPlacement::Foreign);
        if own.is_empty() {
            return if of_parent == Some(Age::New) {
                Age::New
            } else {
                Age::Uncertain
            };
        }
        let has = |wanted: SubtestPlacement| own.iter().any(|index| standing(index) == wanted);
        match agreed(own.iter().map(|&index| ages[index])) {
            _ if has(SubtestPlacement::Unread) => Age::Uncertain,
            Age::Old if foreign.iter().any(|&index| ages[index] != Age::Old) => Age::Uncertain,
            Age::Old if has(SubtestPlacement::Unlisted) && !self.has_same_outline(comparison) => {
                Age::Uncertain
            }
            age => age,
        }
    }

    fn is_unchanged(&self, comparison: &Comparison) -> bool {
        *comparison.is_unchanged.get_or_init(|| {
            self.earlier
                .fingerprints(&comparison.earlier, &FxHashSet::default())
                == self
                    .now
                    .fingerprints(&comparison.now, &FxHashSet::default())
        })
    }

    /// Whether nothing changed that could decide which subtests a loop starts.
    fn has_same_outline(&self, comparison: &Comparison) -> bool {
        *comparison.has_same_outline.get_or_init(|| {
            self.earlier.outline(&comparison.earlier) == self.now.outline(&comparison.now)
        })
    }
}

impl Comparison {
    fn new(earlier: Arc<TestFunction>, now: Arc<TestFunction>) -> Self {
        Self {
            earlier,
            now,
            ages: OnceCell::new(),
            is_unchanged: OnceCell::new(),
            has_same_outline: OnceCell::new(),
        }
    }
}

impl<'a> Side<'a> {
    fn version<'s>(&'s self, function: &'s TestFunction) -> SubtestVersion<'s> {
        let package = &self.index.package;
        SubtestVersion {
            package,
            subtests: function.subtests(package),
        }
    }

    /// A fingerprint for each declaration of the function.
    fn fingerprints(
        &self,
        function: &TestFunction,
        left_out: &FxHashSet<Node<'a>>,
    ) -> Vec<Fingerprint> {
        let package = &self.index.package;
        let meanings = self
            .meanings
            .get_or_init(|| DeclarationsByName::new(package));
        let declarations = package.declarations(&function.name).into_iter();
        declarations
            .map(|node| meanings.fingerprint(node, left_out))
            .collect()
    }

    /// A function's fingerprints without the bodies of subtests, and without `t.Run("name", …)`
    /// statements that hold no others.
    fn outline(&self, function: &TestFunction) -> Vec<Fingerprint> {
        let package = &self.index.package;
        let subtests = function.subtests(package);
        let functions = subtests.leaf_bodies.iter().map(|body| body.node(package));
        let mut left_out: FxHashSet<Node<'a>> = functions
            .filter_map(|function| function.field("body"))
            .collect();
        for listed in &subtests.all {
            let subtest = &listed.subtest;
            let is_plain = subtest.site.form == TestForm::RunCall
                && subtest.site.node == subtest.call
                && matches!(subtest.name, SubtestName::Known(_))
                && listed.children.is_empty();
            let call = subtest.call.node(package);
            let has_literal_name = call.list("arguments").next().is_some_and(Node::is_string);
            let has_leaf_body = call.list("arguments").any(|argument| {
                argument
                    .field("body")
                    .is_some_and(|body| left_out.contains(&body))
            });
            if is_plain && has_literal_name && has_leaf_body {
                left_out.extend(
                    call.parent()
                        .filter(|parent| parent.is("expression_statement")),
                );
            }
        }
        self.fingerprints(function, &left_out)
    }
}

fn body_digest(function: &TestFunction, index: &TestIndex) -> Option<u64> {
    let body = function.site.node.node(&index.package).field("body")?;
    Some(digest(&tokens(body)))
}

fn agreed(ages: impl Iterator<Item = Age>) -> Age {
    ages.dedup().exactly_one().unwrap_or(Age::Uncertain)
}

/// Adds a subtest and all below it. One that holds none of its own is no candidate for a deeper
/// name.
fn add_candidates(subtests: &Subtests, index: usize, depth: Depth, candidates: &mut Vec<usize>) {
    let mut waiting = vec![index];
    let listed = &subtests.all[index];
    if depth == Depth::Deeper {
        let is_own =
            |&child: &usize| subtests.all[child].subtest.placement != SubtestPlacement::Foreign;
        if !listed.children.iter().any(is_own)
            && listed.subtest.placement != SubtestPlacement::Unread
        {
            return;
        }
    }
    while let Some(next) = waiting.pop() {
        candidates.push(next);
        if depth == Depth::Deeper {
            waiting.extend(&subtests.all[next].children);
        }
    }
}

/// Whether a recorded test is at the level of the subtest that may have the start of its name, or
/// below it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    Same,
    Deeper,
}
