//! Follows a test function as Go would run it, with whatever values its text gives, to list its subtests.
//!
//! A branch whose condition is not known is followed too, and what it assigns becomes unknown.

mod frameworks;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::composite::composite;
use super::flow::{Flow, Reach};
use super::ginkgo;
use super::iteration::{Rounds, loop_variables, rounds};
use super::library;
use super::parameters::parameters;
use super::scope::Variables;
use super::subtests::{Standing, Subtests};
use super::trail::{Step, Trail};
use super::types::{Types, convert, zero};
use super::value::{Closure, Order, Row, Scope, Text, Value};
use crate::syntax::declarations::specifications;
use crate::syntax::package::Package;
use crate::syntax::tree::Node;

/// Limits on recursion and on work, for any text. What lies beyond them is unknown.
const MOST_DEPTH: usize = 100;
const MOST_STEPS: usize = 2_000_000;

struct Walker<'a> {
    package: &'a Package,
    types: Types<'a>,
    variables: Variables<'a>,
    trail: Trail<'a>,
    globals: FxHashMap<Node<'a>, Value<'a>>,
    /// What each loop or function literal assigns to.
    targets: FxHashMap<Node<'a>, Rc<[Node<'a>]>>,
    /// The functions that are being followed, and what the innermost may return.
    calls: Vec<Node<'a>>,
    returned: Vec<Value<'a>>,
    /// Counts what may differ from row to row. Code that adds nothing to it is followed for one row only.
    events: usize,
    leaf_bodies: FxHashSet<Node<'a>>,
    /// How many seeds a fuzz test has added, while that is certain.
    seeds: Option<usize>,
    /// It is following the code that gives a framework its cases.
    is_registering: bool,
    depth: usize,
    steps: usize,
}

pub(super) fn subtests<'a>(package: &'a Package, name: &str, function: Node<'a>) -> Subtests {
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
    let scope = Scope::default();
    walker.invoke(Closure { function, scope }, &[Value::Tester]);
    if walker.steps > MOST_STEPS {
        walker.trail.add_unknown(function, Standing::Unread);
    }
    walker.trail.finish(walker.leaf_bodies.into_iter())
}

/// Statements.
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
        self.trail.add_unknown(code, Standing::Unread);
    }

    fn walk(&mut self, node: Node<'a>, scope: &mut Scope) -> Flow {
        self.within_limits(node, |walker| walker.statement(node, scope))
    }

    fn statement(&mut self, node: Node<'a>, scope: &mut Scope) -> Flow {
        match node.kind() {
            "block" | "statement_list" | "labeled_statement" => return self.sequence(node, *scope),
            "if_statement" => return self.if_statement(node, *scope),
            "for_statement" => return self.for_statement(node, *scope),
            "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
                return self.switch(node, *scope);
            }
            "continue_statement" if node.first_child().is_none() => {
                return Flow::Leaves(Reach::Round);
            }
            "break_statement" if node.first_child().is_none() => return Flow::Leaves(Reach::Loop),
            "continue_statement" | "break_statement" | "goto_statement" => {
                return Flow::MayLeave(Reach::Function);
            }
            "return_statement" => {
                let results = node.children().flat_map(Node::children);
                let results = self.evaluate_all(results, *scope);
                self.returned
                    .push(results.into_iter().next().unwrap_or_default());
                return Flow::Leaves(Reach::Function);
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

    fn sequence(&mut self, node: Node<'a>, mut scope: Scope) -> Flow {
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

    fn branch(&mut self, node: Node<'a>, mut scope: Scope) -> Flow {
        let outer = self.variables.enter_branch();
        let flow = self.walk(node, &mut scope);
        self.variables.region = outer;
        flow.perhaps()
    }

    fn if_statement(&mut self, node: Node<'a>, mut scope: Scope) -> Flow {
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

    /// Code that does not run for this row may start subtests, or extend a table, for another.
    fn skip(&mut self, code: Node<'a>, scope: Scope) {
        let is_tester = |node| {
            self.variables
                .get(scope, Node::text(node))
                .is_some_and(|value| value.is_tester())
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

    fn switch(&mut self, node: Node<'a>, mut scope: Scope) -> Flow {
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

    fn for_statement(&mut self, node: Node<'a>, scope: Scope) -> Flow {
        let Some((header, body)) = node.first_child().zip(node.field("body")) else {
            return Flow::Continues;
        };
        let flow = match rounds(header, &mut |part| self.evaluate(part, scope)) {
            Some(rounds) => self.known_loop(header, body, &rounds, scope),
            None => {
                self.forget_assigned(node, scope);
                let mut scope = scope;
                for name in loop_variables(header) {
                    self.variables.declare(&mut scope, name, Value::Unknown);
                }
                self.trail.push(Step::UnknownRound);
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
        rounds: &Rounds<'a>,
        scope: Scope,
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
            self.trail.push(Step::Round {
                row: row.node,
                order: rounds.order,
                table_length: rounds.rows.len(),
            });
            let round = self.walk(body, &mut inner);
            self.trail.pop();
            flow = flow.then(round.after_loop());
            match round {
                Flow::Leaves(Reach::Loop | Reach::Function) if rounds.order == Order::AsWritten => {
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

    fn assigned_in(&mut self, code: Node<'a>) -> Rc<[Node<'a>]> {
        let targets = || code.descendants().flat_map(Node::assigned).collect();
        self.targets.entry(code).or_insert_with(targets).clone()
    }

    fn forget_assigned(&mut self, code: Node<'a>, scope: Scope) {
        for &target in self.assigned_in(code).iter() {
            self.variables.forget(scope, target);
        }
    }

    fn short_declaration(&mut self, node: Node<'a>, scope: &mut Scope) {
        let mut values = self.evaluate_all(node.list("right"), *scope).into_iter();
        for name in node.list("left") {
            self.variables
                .declare(scope, name, values.next().unwrap_or_default());
        }
    }

    fn declaration(&mut self, node: Node<'a>, scope: &mut Scope) {
        for spec in specifications(node) {
            let outer = *scope;
            for (position, name) in spec.fields("name").enumerate() {
                let value = self.initial_value(spec, position, outer);
                self.variables.declare(scope, name, value);
            }
        }
    }

    fn initial_value(&mut self, spec: Node<'a>, position: usize, scope: Scope) -> Value<'a> {
        match (spec.list("value").nth(position), spec.field("type")) {
            (Some(value), None) => self.evaluate(value, scope),
            (Some(value), of_type) => convert(self.evaluate(value, scope), of_type),
            (None, Some(of_type)) if spec.field("value").is_none() => zero(of_type),
            (None, _) => Value::Unknown,
        }
    }

    fn assignment(&mut self, node: Node<'a>, scope: Scope) {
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

/// Expressions.
impl<'a> Walker<'a> {
    fn evaluate(&mut self, node: Node<'a>, scope: Scope) -> Value<'a> {
        self.within_limits(node, |walker| {
            walker.expression(node, scope).unwrap_or_default()
        })
    }

    fn evaluate_all(
        &mut self,
        nodes: impl Iterator<Item = Node<'a>>,
        scope: Scope,
    ) -> Vec<Value<'a>> {
        nodes.map(|node| self.evaluate(node, scope)).collect()
    }

    fn evaluate_field(&mut self, node: Node<'a>, role: &str, scope: Scope) -> Value<'a> {
        node.field(role)
            .map_or(Value::Unknown, |part| self.evaluate(part, scope))
    }

    fn expression(&mut self, node: Node<'a>, scope: Scope) -> Option<Value<'a>> {
        match node.kind() {
            "identifier" => self
                .variables
                .get(scope, node.text())
                .or_else(|| self.global(node)),
            "parenthesized_expression" | "variadic_argument" => {
                Some(self.evaluate(node.first_child()?, scope))
            }
            "composite_literal" => {
                Some(self.literal(node.field("body")?, node.field("type"), scope))
            }
            "call_expression" => self.call(node, scope),
            "selector_expression" => {
                let operand = self.evaluate_field(node, "operand", scope);
                self.select(&operand, node.text_of("field"))
            }
            "index_expression" => {
                let table = self.evaluate_field(node, "operand", scope);
                table
                    .element(&self.evaluate_field(node, "index", scope))
                    .cloned()
            }
            "slice_expression" if node.children().count() == 1 => {
                Some(self.evaluate_field(node, "operand", scope))
            }
            "unary_expression" => {
                let operator = node.text_of("operator");
                let operand = node.field("operand")?;
                let value = self.evaluate(operand, scope);
                if operator == "&" && !matches!(value, Value::Record(_)) {
                    self.variables.forget_for_good(scope, operand);
                }
                library::unary(operator, value)
            }
            "binary_expression" => {
                let left = self.evaluate_field(node, "left", scope);
                let right = self.evaluate_field(node, "right", scope);
                library::binary(node.text_of("operator"), &left, &right)
            }
            "func_literal" => {
                for &target in self.assigned_in(node).iter() {
                    self.variables.forget_for_good(scope, target);
                }
                Some(Value::Function(Closure {
                    function: node,
                    scope,
                }))
            }
            _ => library::literal(node),
        }
    }

    /// `body` is the part in braces. Within another literal, its type may be left out.
    fn literal(&mut self, body: Node<'a>, of_type: Option<Node<'a>>, scope: Scope) -> Value<'a> {
        let shape = of_type
            .map(|written| self.types.shape(written))
            .unwrap_or_default();
        composite(body, &shape, &mut |part, of_type| match part.kind() {
            "literal_value" => {
                self.within_limits(part, |walker| walker.literal(part, of_type, scope))
            }
            _ => self.evaluate(part, scope),
        })
    }

    fn global(&mut self, name: Node<'a>) -> Option<Value<'a>> {
        let declaration = self.types.declaration(name.text(), name)?;
        let scope = Scope::default();
        if declaration.is("function_declaration") || declaration.is_damaged() {
            return Some(Value::Function(Closure {
                function: declaration,
                scope,
            }));
        }
        let position = declaration
            .fields("name")
            .position(|other| other.text() == name.text())?;
        let declared = declaration.fields("name").nth(position)?;
        if let Some(value) = self.globals.get(&declared) {
            return Some(value.clone());
        }
        // A value that depends on itself meets this.
        self.globals.insert(declared, Value::Unknown);
        let mut files = self.package.files_with(name.text());
        if declaration.is("var_spec") && files.any(|file| file.may_assign(name.text())) {
            return None;
        }
        let value = self.initial_value(declaration, position, scope);
        self.globals.insert(declared, value.clone());
        Some(value)
    }

    fn select(&mut self, operand: &Value<'a>, name: &str) -> Option<Value<'a>> {
        if let Some(field) = self.variables.field(operand, name) {
            return Some(field);
        }
        let function = self.types.method(operand, name)?;
        Some(Value::Function(self.bind(function, operand)))
    }

    fn bind(&mut self, method: Node<'a>, receiver: &Value<'a>) -> Closure<'a> {
        let mut scope = Scope::default();
        if let Some(name) = method
            .list("receiver")
            .next()
            .and_then(|member| member.field("name"))
        {
            self.variables.declare(&mut scope, name, receiver.clone());
        }
        Closure {
            function: method,
            scope,
        }
    }
}

/// Calls.
impl<'a> Walker<'a> {
    fn call(&mut self, node: Node<'a>, scope: Scope) -> Option<Value<'a>> {
        let callee = node.field("function")?;
        let method = node.called_method();
        let written: Vec<Node<'a>> = node.list("arguments").collect();
        let receiver = self.evaluate_field(callee, "operand", scope);
        let function = match method {
            Some(name) => self.select(&receiver, name).unwrap_or_default(),
            None if matches!(callee.text(), "new" | "make") => return self.allocate(&written),
            None => self.evaluate(callee, scope),
        };
        let arguments = self.evaluate_all(written.iter().copied(), scope);
        let is_local = |name: Node<'a>| self.variables.get(scope, name.text()).is_some();
        if arguments.iter().any(Value::is_tester) && callee.root_variable().is_some_and(is_local) {
            // Each row may have a function of its own.
            self.events += 1;
        }
        if let Value::Function(closure) = function {
            return Some(self.call_helper(node, closure, &written, arguments));
        }
        if self.framework_call(node, &arguments, scope) {
            return None;
        }
        match (method, &arguments[..]) {
            (Some("Run"), [Value::Tester, Value::Record(_)]) => self.run_suite(node, &arguments[1]),
            (Some("Run"), [name, body]) if receiver.is_tester() || is_subtest(name, body) => {
                let region = self.variables.region;
                let subtest = self
                    .trail
                    .add_run(node, written[0], &name.as_text(), region);
                self.run(subtest, body, node);
            }
            (Some("Add"), _) if receiver.is_tester() => self.add_seed(node),
            (Some("T"), []) => return Some(Value::Tester),
            (Some("Fuzz" | "Cleanup"), _) if receiver.is_tester() => {}
            (None, [Value::Table(table), ..]) if callee.text() == "append" => {
                let mut rows = table.rows.clone();
                rows.extend(self.rows_of_arguments(&written[1..], &arguments[1..])?);
                self.steps += rows.len() / 4;
                return Some(Value::slice(rows));
            }
            _ => {
                let known = library::call(callee.text(), &arguments);
                if known.is_none() && !receiver.is_tester() {
                    self.call_foreign(node, &written, &arguments, scope);
                }
                return known;
            }
        }
        None
    }

    /// `new(Suite)` and `make([]row, 0, n)`.
    fn allocate(&mut self, arguments: &[Node<'a>]) -> Option<Value<'a>> {
        match arguments {
            [of_type] => Some(Value::record(
                Some(self.types.shape(*of_type).name?),
                Vec::new(),
            )),
            [of_type, length, ..] if length.text() == "0" => Some(zero(*of_type)),
            _ => None,
        }
    }

    /// The rows that are given to `append`, or to a variadic parameter.
    fn rows_of_arguments(
        &self,
        written: &[Node<'a>],
        values: &[Value<'a>],
    ) -> Option<Vec<Row<'a>>> {
        if written
            .last()
            .is_some_and(|last| last.is("variadic_argument"))
        {
            let Value::Table(table) = values.last()? else {
                return None;
            };
            return Some(table.rows.clone());
        }
        let row = |(&node, value): (&Node<'a>, &Value<'a>)| Row {
            key: Value::Unknown,
            value: value.clone(),
            node: (!self.trail.is_in_loop()).then_some(node),
        };
        Some(written.iter().zip(values).map(row).collect())
    }

    fn call_helper(
        &mut self,
        call: Node<'a>,
        helper: Closure<'a>,
        written: &[Node<'a>],
        mut arguments: Vec<Value<'a>>,
    ) -> Value<'a> {
        let parameters = parameters(helper.function);
        if let Some((last, fixed)) = parameters.split_last()
            && last.declaration.is("variadic_parameter_declaration")
            && fixed.len() <= arguments.len()
        {
            let mut rest = arguments.split_off(fixed.len());
            if !written
                .last()
                .is_some_and(|last| last.is("variadic_argument"))
            {
                let of_type = last.declaration.field("type");
                rest = rest
                    .into_iter()
                    .map(|value| convert(value, of_type))
                    .collect();
            }
            let rows = self.rows_of_arguments(&written[fixed.len()..], &rest);
            arguments.push(rows.map_or(Value::Unknown, Value::slice));
        }
        self.trail.push(Step::Call(call));
        let result = self.invoke(helper, &arguments);
        self.trail.pop();
        result
    }

    fn invoke(&mut self, closure: Closure<'a>, arguments: &[Value<'a>]) -> Value<'a> {
        let Closure {
            function,
            mut scope,
        } = closure;
        let is_recursive = self.calls.iter().filter(|&&it| it == function).count() > 2;
        let body = match function.field("body") {
            Some(body) if !is_recursive => body,
            _ => {
                if arguments.iter().any(Value::is_tester) {
                    self.give_up_on(function);
                }
                return Value::Unknown;
            }
        };
        for (position, parameter) in parameters(function).into_iter().enumerate() {
            let value = match arguments.get(position) {
                None | Some(Value::Unknown) if parameter.is_tester() => Value::Tester,
                Some(value) => convert(value.clone(), parameter.declaration.field("type")),
                None => Value::Unknown,
            };
            if let Some(name) = parameter.name {
                self.variables.declare(&mut scope, name, value);
            }
        }
        for name in function
            .list("result")
            .flat_map(|result| result.fields("name"))
        {
            self.variables.declare(&mut scope, name, Value::Unknown);
        }
        let outer = std::mem::take(&mut self.returned);
        self.calls.push(function);
        self.walk(body, &mut scope);
        self.calls.pop();
        match &std::mem::replace(&mut self.returned, outer)[..] {
            [only] if self.steps <= MOST_STEPS => convert(only.clone(), function.field("result")),
            _ => Value::Unknown,
        }
    }

    /// Code that cannot be seen may reorder a table, call a function any number of times, or start subtests.
    fn call_foreign(
        &mut self,
        call: Node<'a>,
        written: &[Node<'a>],
        arguments: &[Value<'a>],
        scope: Scope,
    ) {
        let callee = call.text_of("function");
        if ["assert.", "require.", "fmt."]
            .iter()
            .any(|prefix| callee.starts_with(prefix))
        {
            return;
        }
        for (&node, argument) in written.iter().zip(arguments) {
            match argument {
                Value::Table(_) if node.is("identifier") => {
                    self.variables.forget(scope, node);
                    self.forget_global(node, scope);
                }
                Value::Tester => self.trail.add_unknown(call, Standing::Foreign),
                Value::Function(closure) => {
                    let outer = self.variables.enter_branch();
                    self.trail.push(Step::UnknownRound);
                    self.invoke(*closure, &[]);
                    self.trail.pop();
                    self.variables.region = outer;
                }
                _ => {}
            }
        }
    }

    fn forget_global(&mut self, name: Node<'a>, scope: Scope) {
        if self.variables.get(scope, name.text()).is_none()
            && let Some(spec) = self.types.declaration(name.text(), name)
        {
            self.globals
                .extend(spec.fields("name").map(|name| (name, Value::Unknown)));
        }
    }

    fn run(&mut self, subtest: usize, body: &Value<'a>, call: Node<'a>) {
        self.events += 1;
        let outer = self.trail.enter(subtest, self.variables.region);
        match body {
            Value::Function(closure) if self.leaf_bodies.contains(&closure.function) => {}
            Value::Function(closure) => {
                let events = self.events;
                self.invoke(*closure, &[Value::Tester]);
                if self.events == events && self.steps <= MOST_STEPS {
                    self.leaf_bodies.insert(closure.function);
                }
            }
            _ => self.trail.add_unknown(call, Standing::Foreign),
        }
        self.trail.leave(outer);
    }

    /// testify's `suite.Run(t, s)`.
    fn run_suite(&mut self, call: Node<'a>, suite: &Value<'a>) {
        self.trail.add_unknown(call, Standing::Foreign);
        self.run_methods(call, suite);
    }

    fn run_methods(&mut self, call: Node<'a>, suite: &Value<'a>) {
        let Value::Record(record) = suite else {
            return;
        };
        let Some(type_name) = record.type_name else {
            return;
        };
        // Its set-up methods may fill any field.
        let suite = Value::record(Some(type_name), Vec::new());
        for (name, method) in self.types.suite_methods(type_name) {
            let subtest = self
                .trail
                .add_suite_method(call, name, method, self.variables.region);
            let body = Value::Function(self.bind(method, &suite));
            self.run(subtest, &body, call);
        }
    }

    fn add_seed(&mut self, call: Node<'a>) {
        self.events += 1;
        if self.variables.region != Default::default() {
            self.seeds = None;
        }
        let number = self
            .seeds
            .map_or_else(Text::unknown, |count| Text::new(count.to_string()));
        self.seeds = self.seeds.map(|count| count + 1);
        let name = Text::concat([Text::new("seed#"), number]);
        self.trail.add_run(call, call, &name, self.variables.region);
    }
}

/// Suites and other wrappers of `testing.T` have a `Run` of the same form.
fn is_subtest(name: &Value<'_>, body: &Value<'_>) -> bool {
    matches!(name.underlying(), Value::Text(_) | Value::Unknown)
        && matches!(body, Value::Function(_))
}
