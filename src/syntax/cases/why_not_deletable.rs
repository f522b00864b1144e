//! What keeps a test's function, row or call from being deleted alone.

use std::fmt::{self, Display};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::coupling::{self, Coupling, Couplings};
use super::ginkgo::{self, NodeKind};
use super::index::TestIndex;
use super::registered::declaration_of;
use super::subtests::{Subtest, TestForm};
use crate::syntax::names::{References, names_used_in, top_of};
use crate::syntax::names::{declared_by, local_declaration};
use crate::syntax::test_functions::is_entry_point;
use crate::syntax::tree::Node;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WhyNotDeletable {
    NotFound,
    ComputedName,
    /// The test's name is made of its position, and later rows stay.
    Numbered,
    MadeWithSiblings,
    SharedPlace,
    /// This function or variable uses the test's function.
    UsedBy(String),
    ByIndex,
    InSequence,
    NoPlainPlace,
    HasSubtests,
    Generated,
    /// Go would call this variable unused without the test.
    LeavesUnused(String),
}

/// The row, statement or function to cut.
pub(super) fn code_to_cut<'a>(
    subtest: &Subtest,
    index: &'a TestIndex,
    references: &References<'a>,
    couplings: &mut Couplings<'a>,
) -> Result<Node<'a>, WhyNotDeletable> {
    let site = subtest.site.node.node(&index.package);
    if site.tree.text.is_generated() {
        return Err(WhyNotDeletable::Generated);
    }
    let code = match subtest.site.form {
        TestForm::Function => Some(site).filter(|site| !site.is_damaged()),
        TestForm::TableRow => member_of(site, "literal_value"),
        TestForm::RunCall if ginkgo::kind_of(site) == Some(NodeKind::Entry) => {
            member_of(site, "argument_list")
        }
        TestForm::RunCall if ginkgo::makes(site) => {
            member_of(site, "statement_list").or(declaration_of(site))
        }
        TestForm::RunCall => member_of(site, "statement_list"),
    };
    let code = code.ok_or(WhyNotDeletable::NoPlainPlace)?;
    if subtest.site.form == TestForm::TableRow {
        match couplings.of_subtest(subtest, index) {
            Some(Coupling::UsedElsewhere) => return Err(WhyNotDeletable::SharedPlace),
            Some(Coupling::ByIndex) => return Err(WhyNotDeletable::ByIndex),
            Some(Coupling::InSequence) => return Err(WhyNotDeletable::InSequence),
            Some(Coupling::Prepared) | None => {}
        }
    }
    ensure_one_user(code, references)?;
    Ok(code)
}

/// The member of a list that is nothing but this node.
fn member_of<'a>(node: Node<'a>, list: &str) -> Option<Node<'a>> {
    let upwards = std::iter::once(node).chain(node.ancestors());
    let mut alike = upwards.take_while(|outer| outer.range().end == node.range().end);
    let member = alike.find(|outer| outer.parent().is_some_and(|parent| parent.is(list)))?;
    (list == "literal_value" || member.range() == node.range()).then_some(member)
}

/// Checks that only one test uses some code, through any helpers, and that nothing uses that test.
fn ensure_one_user<'a>(code: Node<'a>, references: &References<'a>) -> Result<(), WhyNotDeletable> {
    let name_of = |holder: Node<'a>| holder.text_of("name");
    let mut holder = top_of(code);
    let mut seen = FxHashSet::default();
    while seen.insert(holder) {
        let uses: Vec<Node<'a>> = if holder.is("method_declaration") {
            references.spelled(name_of(holder)).collect()
        } else {
            let names = declared_by(holder).into_iter();
            names.flat_map(|name| references.uses_of(name)).collect()
        };
        let users = uses.into_iter().map(top_of).unique();
        match users.filter(|&user| user != holder).collect_vec()[..] {
            [] => break,
            [user, ..] if is_entry_point(name_of(holder)) => {
                return Err(WhyNotDeletable::UsedBy(name_of(user).to_owned()));
            }
            [user] => holder = user,
            _ => return Err(WhyNotDeletable::SharedPlace),
        }
    }
    Ok(())
}

/// Whether the name that a call gives its subtests is made of the row's position.
pub(super) fn is_named_by_position(row: Node<'_>, call: Node<'_>) -> bool {
    let is_position = |name: Node<'_>| {
        let clause = local_declaration(name).and_then(coupling::loop_counting_with);
        clause.is_some()
            && !name
                .parent()
                .is_some_and(|outer| outer.is("index_expression"))
    };
    let name = call.list("arguments").next();
    !row.is("keyed_element") && name.into_iter().flat_map(names_used_in).any(is_position)
}

impl Display for WhyNotDeletable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFound => f.write_str("its code cannot be found"),
            Self::ComputedName => {
                f.write_str("its name is computed, so no one row or call is certain to be its own")
            }
            Self::Numbered => f.write_str(
                "its name is computed from its position, so the rows after it would be renamed",
            ),
            Self::MadeWithSiblings => {
                f.write_str("its name is computed, and its row or call is shared with a sibling")
            }
            Self::SharedPlace => f.write_str("its row or call is shared with another test"),
            Self::UsedBy(name) => write!(f, "{name} calls its function"),
            Self::ByIndex => f.write_str("its table is used by index, or has a fixed length"),
            Self::InSequence => {
                f.write_str("its loop uses the row's index, or carries state to the next row")
            }
            Self::NoPlainPlace => {
                f.write_str("it is no plain function, row or t.Run statement that noren can read")
            }
            Self::HasSubtests => f.write_str("it may start subtests that were not recorded"),
            Self::Generated => f.write_str("its file is generated"),
            Self::LeavesUnused(name) => write!(
                f,
                "`{name}` would be left unused, and deleting that too could change other tests"
            ),
        }
    }
}
