//! Follows the calls of Ginkgo and gocheck, whose cases the recorder makes subtests of.

use memchr::memmem;

use super::Walker;
use crate::syntax::cases::assertion::callee_name;
use crate::syntax::cases::ginkgo::{self, NodeKind};
use crate::syntax::cases::registered::{STARTERS, registrations};
use crate::syntax::cases::subtests::SubtestPlacement;
use crate::syntax::cases::trail::Step;
use crate::syntax::cases::value::{Closure, LocalScope, Order, Text, Value};
use crate::syntax::tree::Node;

impl<'a> Walker<'a> {
    /// Follows a call if it is a framework's, and says whether it was.
    pub(super) fn framework_call(
        &mut self,
        call: Node<'a>,
        arguments: &[Value<'a>],
        scope: LocalScope,
    ) -> bool {
        let name = callee_name(call);
        if !self.is_registering {
            let starts =
                STARTERS.contains(&name) && arguments.first().is_some_and(Value::is_testing_t);
            if starts {
                self.register_all(call);
            }
            return starts;
        }
        match (ginkgo::kind_of(call), arguments) {
            (None, [suite]) if name == "Suite" => self.add_gocheck_suite(call, suite),
            (None, _) | (_, []) => return false,
            (Some(NodeKind::SetUp | NodeKind::Entry), _) => {}
            (Some(NodeKind::Spec), [text, ..]) => {
                self.add_case(call, &text.as_text());
            }
            (Some(NodeKind::Container { prefix }), [text, rest @ ..]) => {
                let text = Text::concat([Text::new(prefix), text.as_text()]);
                self.within_case(call, &text, |walker| walker.invoke_first(rest));
            }
            (Some(kind @ (NodeKind::Table | NodeKind::Subtree)), [text, ..]) => {
                self.within_case(call, &text.as_text(), |walker| {
                    walker.add_entries(call, arguments, kind, scope);
                });
            }
        }
        true
    }

    fn register_all(&mut self, starter: Node<'a>) {
        self.trail.add_unknown(starter, SubtestPlacement::Foreign);
        self.is_registering = true;
        for code in registrations(self.package) {
            let outer = self.variables.region;
            if memmem::find(code.tree.text.bytes(), b"//go:build").is_some() {
                self.variables.enter_branch();
            }
            let scope = LocalScope::default();
            if code.is("function_declaration") {
                self.invoke(
                    Closure {
                        function: code,
                        scope,
                    },
                    &[],
                );
            } else {
                self.evaluate(code, scope);
            }
            self.variables.region = outer;
        }
        self.is_registering = false;
    }

    fn add_case(&mut self, call: Node<'a>, text: &Text) -> usize {
        self.events += 1;
        let argument = call.list("arguments").next().unwrap_or(call);
        self.trail
            .add_run(call, argument, text, self.variables.region)
    }

    fn within_case(&mut self, call: Node<'a>, text: &Text, work: impl FnOnce(&mut Self)) {
        let case = self.add_case(call, text);
        let outer = self.trail.enter(case, self.variables.region);
        work(self);
        self.trail.leave(outer);
    }

    fn invoke_first(&mut self, arguments: &[Value<'a>]) {
        if let Some(Value::Function(body)) = arguments
            .iter()
            .find(|value| matches!(value, Value::Function(_)))
        {
            self.invoke(*body, &[]);
        }
    }

    fn add_entries(
        &mut self,
        table: Node<'a>,
        arguments: &[Value<'a>],
        kind: NodeKind,
        scope: LocalScope,
    ) {
        for (written, value) in table.list("arguments").zip(arguments).skip(1) {
            if ginkgo::kind_of(written) != Some(NodeKind::Entry) {
                if !matches!(value, Value::Function(_)) && !ginkgo::is_decorator(written) {
                    self.give_up_on(written);
                }
                continue;
            }
            let description = written.list("arguments").next();
            let text = description.map_or(Value::Unknown, |node| self.evaluate(node, scope));
            self.within_case(written, &text.as_text(), |walker| {
                if kind == NodeKind::Subtree {
                    // Every entry has the same specs, so none has a place of its own.
                    walker.trail.push(Step::Iteration {
                        row: None,
                        order: Order::AsWritten,
                        table_length: arguments.len(),
                    });
                    walker.invoke_first(arguments);
                    walker.trail.pop();
                }
            });
        }
    }

    fn add_gocheck_suite(&mut self, call: Node<'a>, suite: &Value<'a>) {
        let name = match suite {
            Value::Struct(record) => record.type_name.map(|name| Text::new(name.text())),
            _ => None,
        };
        let name = name.unwrap_or_else(Text::unknown);
        self.within_case(call, &name, |walker| walker.run_methods(call, suite));
    }
}
