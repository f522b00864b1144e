//! Pairs the subtests of a function with those of an earlier text of it.

use std::collections::VecDeque;
use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::subtests::{ROOT, Subtest, SubtestName, SubtestPlacement, Subtests};
use crate::syntax::package::PackageSyntax;
use crate::syntax::tokens::{digest, tokens, tokens_without};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Age {
    /// The earlier text had the test, which may have been edited, moved or renamed since.
    Old,
    New,
    Uncertain,
}

#[derive(Clone, Copy)]
pub(super) struct SubtestVersion<'a> {
    pub package: &'a PackageSyntax,
    pub subtests: &'a Subtests,
}

/// A subtest, with the digests by which it is paired with one of the other text.
struct Sibling<'a> {
    index: usize,
    subtest: &'a Subtest,
    content: Vec<u64>,
    content_without_name: Vec<u64>,
}

/// Siblings that have no partner yet, and the pairs so far.
struct Pairing<'a> {
    earlier: Vec<Sibling<'a>>,
    now: Vec<Sibling<'a>>,
    pairs: Vec<Pair>,
}

struct Pair {
    earlier: usize,
    now: usize,
}

/// The age of each of `now`'s subtests.
pub(super) fn ages(earlier: SubtestVersion<'_>, now: SubtestVersion<'_>) -> Vec<Age> {
    let mut ages = vec![None; now.subtests.all.len()];
    let mut parents = vec![Pair {
        earlier: ROOT,
        now: ROOT,
    }];
    while let Some(parent) = parents.pop() {
        ages[parent.now] = Some(Age::Old);
        let mut pairing = Pairing {
            earlier: earlier.children(parent.earlier),
            now: now.children(parent.now),
            pairs: Vec::new(),
        };
        pairing.pair_all();
        for sibling in &pairing.now {
            ages[sibling.index] = Some(pairing.age_without_partner(sibling.subtest));
        }
        parents.extend(pairing.pairs);
    }
    let mut settled: Vec<Age> = Vec::with_capacity(ages.len());
    for (age, listed) in ages.into_iter().zip(&now.subtests.all) {
        let of_parent = listed.parent.map(|parent| settled[parent]);
        settled.push(age.or(of_parent).unwrap_or(Age::Uncertain));
    }
    settled
}

impl<'a> SubtestVersion<'a> {
    fn children(self, parent: usize) -> Vec<Sibling<'a>> {
        let children = &self.subtests.all[parent].children;
        children.iter().map(|&index| self.sibling(index)).collect()
    }

    fn sibling(self, index: usize) -> Sibling<'a> {
        let subtest = &self.subtests.all[index].subtest;
        let label = subtest.site.label.map(|label| label.node(self.package));
        let nodes = || subtest.content.iter().map(|part| part.node(self.package));
        Sibling {
            index,
            subtest,
            content: nodes().map(|node| digest(&tokens(node))).collect(),
            content_without_name: nodes()
                .map(|node| digest(&tokens_without(node, |inner| Some(inner) == label)))
                .collect(),
        }
    }
}

impl<'a> Pairing<'a> {
    fn pair_all(&mut self) {
        self.pair_by(|case| Some((&case.subtest.name, case.content.clone())));
        // A name made of the index passes to another row when one is put in above.
        self.pair_by(|case| Some(case.content.clone()));
        let uses = self.now.iter().map(|case| &case.subtest.name).counts();
        self.pair_by(|case| {
            let name = &case.subtest.name;
            let identifies = match name {
                SubtestName::Known(_) => true,
                SubtestName::Partial(pattern) => pattern.has_text() && uses.get(name) == Some(&1),
            };
            identifies.then_some(name)
        });
        self.pair_by(|case| Some(case.content_without_name.clone()));
    }

    fn pair_by<K: Eq + Hash>(&mut self, key: impl Fn(&Sibling<'a>) -> Option<K>) {
        let mut waiting: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
        for sibling in &self.earlier {
            if let Some(key) = key(sibling) {
                waiting.entry(key).or_default().push_back(sibling.index);
            }
        }
        let mut taken = Vec::new();
        for sibling in std::mem::take(&mut self.now) {
            match key(&sibling).and_then(|key| waiting.get_mut(&key)?.pop_front()) {
                Some(earlier) => {
                    taken.push(earlier);
                    self.pairs.push(Pair {
                        earlier,
                        now: sibling.index,
                    });
                }
                None => self.now.push(sibling),
            }
        }
        taken.sort_unstable();
        self.earlier
            .retain(|sibling| taken.binary_search(&sibling.index).is_err());
    }

    /// It is new, unless something that is gone may have had its name.
    fn age_without_partner(&self, subtest: &Subtest) -> Age {
        let may_be_same = |gone: &Sibling<'_>| match (&gone.subtest.name, &subtest.name) {
            _ if gone.subtest.placement == SubtestPlacement::Foreign => false,
            (SubtestName::Known(_), SubtestName::Known(_)) => false,
            (SubtestName::Known(name), SubtestName::Partial(pattern))
            | (SubtestName::Partial(pattern), SubtestName::Known(name)) => pattern.fits(name),
            (SubtestName::Partial(_), SubtestName::Partial(_)) => true,
        };
        if self.earlier.iter().any(may_be_same) {
            Age::Uncertain
        } else {
            Age::New
        }
    }
}
