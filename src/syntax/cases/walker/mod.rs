//! Follows a test function as Go would run it, with whatever values its text gives, to list its
//! subtests.
//!
//! A branch whose condition is not known is followed too, and what it assigns becomes unknown.

mod calls;
mod expressions;
mod frameworks;
mod statements;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::Variables;
use super::subtests::{SubtestPlacement, Subtests};
use super::trail::Trail;
use super::types::Types;
use super::value::{Closure, LocalScope, Value};
use crate::syntax::package::PackageSyntax;
use crate::syntax::tree::Node;

/// Limits on recursion and on work, for any text. What lies beyond them is unknown.
const MOST_DEPTH: usize = 100;
const MOST_STEPS: usize = 2_000_000;

struct Walker<'a> {
    package: &'a PackageSyntax,
    types: Types<'a>,
    variables: Variables<'a>,
    trail: Trail<'a>,
    globals: FxHashMap<Node<'a>, Value<'a>>,
    /// What each loop or function literal assigns to.
    targets: FxHashMap<Node<'a>, Rc<[Node<'a>]>>,
    /// The functions that are being followed, and what the innermost may return.
    calls: Vec<Node<'a>>,
    returned: Vec<Value<'a>>,
    /// A count of the steps that may differ from row to row. Code that adds nothing to it is
    /// followed for one row only.
    events: usize,
    leaf_bodies: FxHashSet<Node<'a>>,
    /// How many seeds a fuzz test has added, while that is certain.
    seeds: Option<usize>,
    /// Whether the code being followed is that which gives a framework its cases.
    is_registering: bool,
    depth: usize,
    steps: usize,
}

pub(super) fn subtests<'a>(package: &'a PackageSyntax, name: &str, function: Node<'a>) -> Subtests {
    let mut walker = Walker {
        package,
        types: Types::new(package),
        variables: Variables::default(),
        trail: Trail::new(package, name, function),
        globals: FxHashMap::default(),
        targets: FxHashMap::default(),
        calls: Vec::new(),
        returned: Vec::new(),
        events: 0,
        leaf_bodies: FxHashSet::default(),
        seeds: name.starts_with("Fuzz").then_some(0),
        is_registering: false,
        depth: 0,
        steps: 0,
    };
    let scope = LocalScope::default();
    walker.invoke(Closure { function, scope }, &[Value::TestingT]);
    if walker.steps > MOST_STEPS {
        walker.trail.add_unknown(function, SubtestPlacement::Unread);
    }
    walker.trail.finish(walker.leaf_bodies.into_iter())
}

impl<'a> Walker<'a> {
    fn within_limits<T: Default>(
        &mut self,
        node: Node<'a>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.steps += 1;
        if self.steps > MOST_STEPS {
            return T::default();
        }
        if self.depth >= MOST_DEPTH {
            self.steps += node.descendants().count();
            if node.descendants().any(|inner| inner.is("call_expression")) {
                self.give_up_on(node);
            }
            return T::default();
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn give_up_on(&mut self, code: Node<'a>) {
        self.events += 1;
        self.trail.add_unknown(code, SubtestPlacement::Unread);
    }
}
