//! The loops and helper calls that lead to a `t.Run`, from which follows where its subtest is
//! written.

use memchr::memmem;
use rustc_hash::FxHashSet;

use super::names::{Pattern, rewrite};
use super::scope::Region;
use super::subtests::{
    Address, ROOT, Site, Subtest, SubtestName, SubtestPlacement, Subtests, TestForm,
};
use super::value::{Order, Text};
use crate::syntax::literals;
use crate::syntax::package::PackageSyntax;
use crate::syntax::tree::Node;

#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Iteration {
        /// The table row of this iteration. `None` in a loop that only counts.
        row: Option<Node<'a>>,
        order: Order,
        table_length: usize,
    },
    /// A loop whose rounds are not known.
    UnknownIteration,
    Call(Node<'a>),
}

/// The test or subtest that is being followed.
pub(super) struct Parent<'a> {
    index: usize,
    region: Region,
    steps: Vec<Step<'a>>,
    /// The calls for which something unknown is listed already.
    noted: FxHashSet<Node<'a>>,
}

pub(super) struct Trail<'a> {
    package: &'a PackageSyntax,
    subtests: Subtests,
    parent: Parent<'a>,
}

impl<'a> Parent<'a> {
    fn new(index: usize, region: Region) -> Self {
        Self {
            index,
            region,
            steps: Vec::new(),
            noted: FxHashSet::default(),
        }
    }
}

impl<'a> Trail<'a> {
    pub fn new(package: &'a PackageSyntax, name: &str, function: Node<'a>) -> Self {
        Self {
            package,
            subtests: Subtests::new(name, function_site(function, package)),
            parent: Parent::new(ROOT, Region::default()),
        }
    }

    pub fn finish(mut self, leaf_bodies: impl Iterator<Item = Node<'a>>) -> Subtests {
        self.subtests.leaf_bodies = leaf_bodies.map(|body| self.address(body)).collect();
        self.subtests.settle_repeats();
        self.subtests
    }

    pub fn push(&mut self, step: Step<'a>) {
        self.parent.steps.push(step);
    }

    pub fn pop(&mut self) {
        self.parent.steps.pop();
    }

    pub fn is_in_loop(&self) -> bool {
        self.parent
            .steps
            .iter()
            .any(|step| !matches!(step, Step::Call(_)))
    }

    /// Makes a subtest the current parent. Gives what [`Self::leave`] needs.
    pub fn enter(&mut self, subtest: usize, region: Region) -> Parent<'a> {
        std::mem::replace(&mut self.parent, Parent::new(subtest, region))
    }

    pub fn leave(&mut self, outer: Parent<'a>) {
        self.parent = outer;
    }

    /// Lists what `call` starts. `argument` is the code that gives `name`.
    pub fn add_run(
        &mut self,
        call: Node<'a>,
        argument: Node<'a>,
        name: &Text,
        region: Region,
    ) -> usize {
        let mut subtest = self.plain(call, region);
        let rows: Vec<Node<'a>> = self
            .parent
            .steps
            .iter()
            .filter_map(|step| step.row())
            .collect();
        let helper = self.naming_helper(argument, name);
        let (form, site) = match self.main_row(&rows) {
            Some(row) => (TestForm::TableRow, row),
            None => (TestForm::RunCall, helper.unwrap_or(call)),
        };
        subtest.site = Site {
            form,
            node: self.address(site),
            label: label(site, name).map(|label| self.address(label)),
        };
        subtest.placement = self.placement(site);
        subtest.name = match name.known() {
            Some(known) if subtest.placement != SubtestPlacement::Unlisted => {
                SubtestName::Known(rewrite(known))
            }
            _ => SubtestName::Partial(Pattern::new(name.parts())),
        };
        let mut content = rows;
        // A row is the same case however its name is put together.
        if content.is_empty() {
            content.push(argument);
        }
        if form == TestForm::RunCall && subtest.placement != SubtestPlacement::Unlisted {
            content.push(site);
        }
        subtest.content = content.into_iter().map(|node| self.address(node)).collect();
        self.subtests.add(self.parent.index, subtest)
    }

    pub fn add_suite_method(
        &mut self,
        call: Node<'a>,
        name: &str,
        method: Node<'a>,
        region: Region,
    ) -> usize {
        let mut subtest = self.plain(call, region);
        subtest.site = function_site(method, self.package);
        subtest.content = vec![subtest.site.node];
        subtest.name = SubtestName::Known(name.to_owned());
        self.subtests.add(self.parent.index, subtest)
    }

    /// Notes that `code` may start subtests of any name.
    pub fn add_unknown(&mut self, code: Node<'a>, standing: SubtestPlacement) {
        if self.parent.noted.insert(code) {
            let mut subtest = self.plain(code, self.parent.region);
            subtest.placement = standing;
            self.subtests.add(self.parent.index, subtest);
        }
    }

    fn address(&self, node: Node<'a>) -> Address {
        Address::of(node, self.package)
    }

    fn plain(&self, call: Node<'a>, region: Region) -> Subtest {
        let call = self.address(call);
        let is_random = |step: &Step<'_>| {
            matches!(
                step,
                Step::Iteration {
                    order: Order::Random,
                    ..
                }
            )
        };
        Subtest {
            name: SubtestName::Partial(Pattern::anything()),
            placement: SubtestPlacement::Own,
            site: Site {
                form: TestForm::RunCall,
                node: call,
                label: None,
            },
            call,
            content: vec![call],
            condition: (region != self.parent.region).then_some(region),
            order: if self.parent.steps.iter().any(is_random) {
                Order::Random
            } else {
                Order::AsWritten
            },
        }
    }

    /// The row that a subtest is placed at: the innermost of nested tables, or that of the longest
    /// of separate ones.
    fn main_row(&self, rows: &[Node<'a>]) -> Option<Node<'a>> {
        let holds_another = |row: Node<'a>| {
            rows.iter()
                .any(|&other| other != row && row.contains(other))
        };
        let rounds = self.parent.steps.iter().filter_map(|step| match *step {
            Step::Iteration {
                row, table_length, ..
            } => Some((row?, table_length)),
            _ => None,
        });
        rounds
            .filter(|&(row, _)| !holds_another(row))
            .max_by_key(|&(_, table_length)| table_length)
            .map(|(row, _)| row)
    }

    fn placement(&self, site: Node<'a>) -> SubtestPlacement {
        let mut standing = SubtestPlacement::Own;
        for step in &self.parent.steps {
            match *step {
                Step::UnknownIteration => return SubtestPlacement::Unlisted,
                Step::Iteration {
                    row, table_length, ..
                } => {
                    if table_length > 1 && !row.is_some_and(|row| row.contains(site)) {
                        standing = SubtestPlacement::Shared;
                    }
                }
                Step::Call(_) => {}
            }
        }
        standing
    }

    /// The call that gave a helper the name, as in `check(t, "empty", …)`.
    fn naming_helper(&self, argument: Node<'a>, name: &Text) -> Option<Node<'a>> {
        if argument.is_string() {
            return None;
        }
        self.parent.steps.iter().find_map(|step| match *step {
            Step::Call(call) if label(call, name).is_some() => Some(call),
            _ => None,
        })
    }
}

impl<'a> Step<'a> {
    fn row(self) -> Option<Node<'a>> {
        match self {
            Self::Iteration { row, .. } => row,
            _ => None,
        }
    }
}

pub(super) fn function_site(function: Node<'_>, package: &PackageSyntax) -> Site {
    Site {
        form: TestForm::Function,
        node: Address::of(function, package),
        label: function
            .field("name")
            .map(|name| Address::of(name, package)),
    }
}

/// The string in a row or call that is its name, or else the first that the name holds.
fn label<'a>(site: Node<'a>, name: &Text) -> Option<Node<'a>> {
    let mut first_part = None;
    for node in site.descendants().take_while(|node| !node.is("block")) {
        let Some(value) = literals::string(node) else {
            continue;
        };
        if name.known() == Some(&value) {
            return Some(node);
        }
        let is_part = |part: &Vec<u8>| memmem::find(part, &value).is_some();
        if first_part.is_none() && !value.is_empty() && name.parts().iter().any(is_part) {
            first_part = Some(node);
        }
    }
    first_part
}
