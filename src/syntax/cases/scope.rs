//! Local variables, and what is still known of them after assignments.

use rustc_hash::FxHashSet;

use super::value::{LocalScope, Value};
use crate::syntax::tree::Node;

/// The id of some code that runs together or not at all. Each branch that may not be taken has a
/// new one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Region(u32);

struct Variable<'a> {
    name: &'a str,
    /// The variable's value. `None` for good, once a closure may assign to it at any time.
    value: Option<Value<'a>>,
    region: Region,
    outer: LocalScope,
}

#[derive(Default)]
pub(super) struct Variables<'a> {
    all: Vec<Variable<'a>>,
    pub region: Region,
    regions: u32,
    /// Fields that were assigned in a struct that could not be named. They are unknown in every
    /// struct.
    overwritten: FxHashSet<&'a str>,
}

impl<'a> Variables<'a> {
    /// Starts a new region, and gives the one to return to.
    pub fn enter_branch(&mut self) -> Region {
        self.regions += 1;
        std::mem::replace(&mut self.region, Region(self.regions))
    }

    pub fn declare(&mut self, scope: &mut LocalScope, name: Node<'a>, value: Value<'a>) {
        self.all.push(Variable {
            name: name.text(),
            value: Some(value),
            region: self.region,
            outer: *scope,
        });
        scope.latest = Some(self.all.len() - 1);
    }

    fn find(&self, scope: LocalScope, name: &str) -> Option<usize> {
        std::iter::successors(scope.latest, |&index| self.all[index].outer.latest)
            .find(|&index| self.all[index].name == name)
    }

    /// The value of a local variable. `None` if none has this name.
    pub fn get(&self, scope: LocalScope, name: &str) -> Option<Value<'a>> {
        let variable = &self.all[self.find(scope, name)?];
        Some(variable.value.clone().unwrap_or_default())
    }

    pub fn field(&self, record: &Value<'a>, name: &str) -> Option<Value<'a>> {
        if self.overwritten.contains(name) {
            return None;
        }
        record.field(name).cloned()
    }

    pub fn assign(&mut self, scope: LocalScope, target: Node<'a>, value: Value<'a>) {
        let field = target.field("field").map(Node::text);
        let whole = match field {
            Some(_) => target.field("operand").unwrap_or(target),
            None => target,
        };
        if let Some(field) = field
            && !whole.is("identifier")
        {
            self.overwritten.insert(field);
            return;
        }
        let Some(index) = whole
            .root_variable()
            .and_then(|name| self.find(scope, name.text()))
        else {
            return;
        };
        let variable = &mut self.all[index];
        let is_certain = variable.region == self.region && whole.is("identifier");
        let value = if is_certain { value } else { Value::Unknown };
        if let Some(old) = &mut variable.value {
            *old = match field {
                Some(field) => old.with_field(field, value),
                None => value,
            };
        }
    }

    pub fn forget(&mut self, scope: LocalScope, target: Node<'a>) {
        self.assign(scope, target, Value::Unknown);
    }

    pub fn forget_for_good(&mut self, scope: LocalScope, target: Node<'a>) {
        self.forget(scope, target);
        if target.is("identifier")
            && let Some(index) = self.find(scope, target.text())
        {
            self.all[index].value = None;
        }
    }
}
