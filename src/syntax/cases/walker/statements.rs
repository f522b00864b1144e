//! Follows statements: branches, loops, declarations and assignments.

use std::rc::Rc;

use super::Walker;
use crate::syntax::cases::flow::{ExitScope, Flow};
use crate::syntax::cases::ginkgo;
use crate::syntax::cases::iteration::{Iterations, iterations, loop_variables};
use crate::syntax::cases::library;
use crate::syntax::cases::trail::Step;
use crate::syntax::cases::types::{convert, zero};
use crate::syntax::cases::value::{LocalScope, Order, Value};
use crate::syntax::declarations::specifications;
use crate::syntax::tree::Node;

impl<'a> Walker<'a> {
    pub(super) fn walk(&mut self, node: Node<'a>, scope: &mut LocalScope) -> Flow {
        self.within_limits(node, |walker| walker.statement(node, scope))
    }

    fn statement(&mut self, node: Node<'a>, scope: &mut LocalScope) -> Flow {
        match node.kind() {
            "block" | "statement_list" | "labeled_statement" => return self.sequence(node, *scope),
            "if_statement" => return self.if_statement(node, *scope),
            "for_statement" => return self.for_statement(node, *scope),
            "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
                return self.switch(node, *scope);
            }
            "continue_statement" if node.first_child().is_none() => {
                return Flow::Leaves(ExitScope::Iteration);
            }
            "break_statement" if node.first_child().is_none() => {
                return Flow::Leaves(ExitScope::Loop);
            }
            "continue_statement" | "break_statement" | "goto_statement" => {
                return Flow::MayLeave(ExitScope::Function);
            }
            "return_statement" => {
                let results = node.children().flat_map(Node::children);
                let results = self.evaluate_all(results, *scope);
                self.returned
                    .push(results.into_iter().next().unwrap_or_default());
                return Flow::Leaves(ExitScope::Function);
            }
            "short_var_declaration" => self.short_declaration(node, scope),
            "var_declaration" | "const_declaration" => self.declaration(node, scope),
            "assignment_statement" | "inc_statement" | "dec_statement" => {
                self.assignment(node, *scope)
            }
            "go_statement" | "defer_statement" => {
                // It runs at another time, which is as unknown as whether a branch does.
                let outer = self.variables.enter_branch();
                self.evaluate_all(node.children(), *scope);
                self.variables.region = outer;
            }
            "expression_statement" => {
                self.evaluate_all(node.children(), *scope);
            }
            _ => {}
        }
        Flow::Continues
    }

    fn sequence(&mut self, node: Node<'a>, mut scope: LocalScope) -> Flow {
        let region = self.variables.region;
        let mut flow = Flow::Continues;
        for statement in node.children() {
            let next = self.walk(statement, &mut scope);
            flow = flow.then(next);
            match next {
                Flow::Continues => {}
                Flow::MayLeave(_) => {
                    self.variables.enter_branch();
                }
                Flow::Leaves(_) => break,
            }
        }
        self.variables.region = region;
        flow
    }

    fn branch(&mut self, node: Node<'a>, mut scope: LocalScope) -> Flow {
        let outer = self.variables.enter_branch();
        let flow = self.walk(node, &mut scope);
        self.variables.region = outer;
        flow.perhaps()
    }

    fn if_statement(&mut self, node: Node<'a>, mut scope: LocalScope) -> Flow {
        if let Some(initializer) = node.field("initializer") {
            self.walk(initializer, &mut scope);
        }
        let consequence = node.field("consequence");
        let alternative = node.field("alternative");
        let (taken, skipped) = match self.evaluate_field(node, "condition", scope) {
            Value::Bool(true) => (consequence, alternative),
            Value::Bool(false) => (alternative, consequence),
            _ => {
                let branches = consequence.into_iter().chain(alternative);
                return branches.fold(Flow::Continues, |flow, it| {
                    flow.then(self.branch(it, scope))
                });
            }
        };
        if let Some(skipped) = skipped {
            self.skip(skipped, scope);
        }
        let flow = taken.map_or(Flow::Continues, |taken| self.walk(taken, &mut scope));
        if flow != Flow::Continues {
            // Another row may get further.
            self.events += 1;
        }
        flow
    }

    /// Passes over code that does not run for this row, and notes if it may start subtests or
    /// extend a table for another.
    fn skip(&mut self, code: Node<'a>, scope: LocalScope) {
        let is_tester = |node| {
            self.variables
                .get(scope, Node::text(node))
                .is_some_and(|value| value.is_testing_t())
        };
        let matters = |node: Node<'a>| {
            node.is("return_statement")
                || node.called_method() == Some("Run")
                || (self.is_registering && ginkgo::makes(node))
                || node.text_of("function") == "append"
                || (node.is("argument_list") && node.children().any(is_tester))
        };
        if code.descendants().any(matters) {
            self.events += 1;
        }
        self.steps += code.descendants().count();
    }

    fn switch(&mut self, node: Node<'a>, mut scope: LocalScope) -> Flow {
        if let Some(initializer) = node.field("initializer") {
            self.walk(initializer, &mut scope);
        }
        for alias in node.list("alias") {
            self.variables.declare(&mut scope, alias, Value::Unknown);
        }
        let mut flow = Flow::Continues;
        for case in node
            .children()
            .filter(|child| child.kind().ends_with("_case"))
        {
            let mut scope = scope;
            for received in case
                .field("communication")
                .into_iter()
                .flat_map(|assignment| assignment.list("left"))
            {
                self.variables.declare(&mut scope, received, Value::Unknown);
            }
            if let Some(body) = case.children().find(|child| child.is("statement_list")) {
                flow = flow.then(self.branch(body, scope));
            }
        }
        flow
    }

    fn for_statement(&mut self, node: Node<'a>, scope: LocalScope) -> Flow {
        let Some((header, body)) = node.first_child().zip(node.field("body")) else {
            return Flow::Continues;
        };
        let flow = match iterations(header, &mut |part| self.evaluate(part, scope)) {
            Some(rounds) => self.known_loop(header, body, &rounds, scope),
            None => {
                self.forget_assigned(node, scope);
                let mut scope = scope;
                for name in loop_variables(header) {
                    self.variables.declare(&mut scope, name, Value::Unknown);
                }
                self.trail.push(Step::UnknownIteration);
                let flow = self.branch(body, scope);
                self.trail.pop();
                flow
            }
        };
        flow.after_loop()
    }

    fn known_loop(
        &mut self,
        header: Node<'a>,
        body: Node<'a>,
        rounds: &Iterations<'a>,
        scope: LocalScope,
    ) -> Flow {
        if rounds.rows.is_empty() {
            self.skip(body, scope);
        }
        self.steps += rounds.rows.len() / 16;
        let names = loop_variables(header);
        let region = self.variables.region;
        if rounds.order == Order::Random {
            for &target in self.assigned_in(body).iter() {
                self.variables.forget_for_good(scope, target);
            }
        }
        let mut flow = Flow::Continues;
        for row in &rounds.rows {
            let events = self.events;
            let mut inner = scope;
            for (&name, value) in names.iter().zip([&row.key, &row.value]) {
                self.variables.declare(&mut inner, name, value.clone());
            }
            self.trail.push(Step::Iteration {
                row: row.node,
                order: rounds.order,
                table_length: rounds.rows.len(),
            });
            let round = self.walk(body, &mut inner);
            self.trail.pop();
            flow = flow.then(round.after_loop());
            match round {
                Flow::Leaves(ExitScope::Loop | ExitScope::Function)
                    if rounds.order == Order::AsWritten =>
                {
                    break;
                }
                _ if round.may_end_loop() => {
                    self.variables.enter_branch();
                }
                _ => {}
            }
            if self.events == events {
                self.forget_assigned(body, scope);
                if round.after_loop() != Flow::Continues {
                    self.returned.push(Value::Unknown);
                }
                break;
            }
        }
        self.variables.region = region;
        flow
    }

    pub(super) fn assigned_in(&mut self, code: Node<'a>) -> Rc<[Node<'a>]> {
        let targets = || code.descendants().flat_map(Node::assigned).collect();
        self.targets.entry(code).or_insert_with(targets).clone()
    }

    fn forget_assigned(&mut self, code: Node<'a>, scope: LocalScope) {
        for &target in self.assigned_in(code).iter() {
            self.variables.forget(scope, target);
        }
    }

    fn short_declaration(&mut self, node: Node<'a>, scope: &mut LocalScope) {
        let mut values = self.evaluate_all(node.list("right"), *scope).into_iter();
        for name in node.list("left") {
            self.variables
                .declare(scope, name, values.next().unwrap_or_default());
        }
    }

    fn declaration(&mut self, node: Node<'a>, scope: &mut LocalScope) {
        for spec in specifications(node) {
            let outer = *scope;
            for (position, name) in spec.fields("name").enumerate() {
                let value = self.initial_value(spec, position, outer);
                self.variables.declare(scope, name, value);
            }
        }
    }

    pub(super) fn initial_value(
        &mut self,
        spec: Node<'a>,
        position: usize,
        scope: LocalScope,
    ) -> Value<'a> {
        match (spec.list("value").nth(position), spec.field("type")) {
            (Some(value), None) => self.evaluate(value, scope),
            (Some(value), of_type) => convert(self.evaluate(value, scope), of_type),
            (None, Some(of_type)) if spec.field("value").is_none() => zero(of_type),
            (None, _) => Value::Unknown,
        }
    }

    fn assignment(&mut self, node: Node<'a>, scope: LocalScope) {
        let mut values = self.evaluate_all(node.list("right"), scope).into_iter();
        for target in node.assigned() {
            let (operator, operand) = match node.kind() {
                "inc_statement" => ("+", Value::Integer(1)),
                "dec_statement" => ("-", Value::Integer(1)),
                _ => (
                    node.text_of("operator").trim_end_matches('='),
                    values.next().unwrap_or_default(),
                ),
            };
            let value = match operator {
                "" => operand,
                _ => library::binary(operator, &self.evaluate(target, scope), &operand)
                    .unwrap_or_default(),
            };
            if matches!(value, Value::Table(_)) {
                self.events += 1;
            }
            self.variables.assign(scope, target, value);
        }
    }
}
