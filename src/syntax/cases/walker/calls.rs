//! Follows calls, and notes those that start subtests.

use super::{MOST_STEPS, Walker};
use crate::syntax::cases::library;
use crate::syntax::cases::parameters::parameters;
use crate::syntax::cases::subtests::SubtestPlacement;
use crate::syntax::cases::trail::Step;
use crate::syntax::cases::types::{convert, zero};
use crate::syntax::cases::value::{Closure, LocalScope, TableRowValue, Text, Value};
use crate::syntax::tree::Node;

impl<'a> Walker<'a> {
    pub(super) fn call(&mut self, node: Node<'a>, scope: LocalScope) -> Option<Value<'a>> {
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
        if arguments.iter().any(Value::is_testing_t) && callee.root_variable().is_some_and(is_local)
        {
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
            (Some("Run"), [Value::TestingT, Value::Struct(_)]) => {
                self.run_suite(node, &arguments[1])
            }
            (Some("Run"), [name, body]) if receiver.is_testing_t() || is_subtest(name, body) => {
                let region = self.variables.region;
                let subtest = self
                    .trail
                    .add_run(node, written[0], &name.as_text(), region);
                self.run(subtest, body, node);
            }
            (Some("Add"), _) if receiver.is_testing_t() => self.add_seed(node),
            (Some("T"), []) => return Some(Value::TestingT),
            (Some("Fuzz" | "Cleanup"), _) if receiver.is_testing_t() => {}
            (None, [Value::Table(table), ..]) if callee.text() == "append" => {
                let mut rows = table.rows.clone();
                rows.extend(self.rows_of_arguments(&written[1..], &arguments[1..])?);
                self.steps += rows.len() / 4;
                return Some(Value::slice(rows));
            }
            _ => {
                let known = library::call(callee, &arguments);
                if known.is_none() && !receiver.is_testing_t() {
                    self.call_foreign(node, &written, &arguments, scope);
                }
                return known;
            }
        }
        None
    }

    /// The value of a call such as `new(Suite)` or `make([]row, 0, n)`.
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
    ) -> Option<Vec<TableRowValue<'a>>> {
        if written
            .last()
            .is_some_and(|last| last.is("variadic_argument"))
        {
            let Value::Table(table) = values.last()? else {
                return None;
            };
            return Some(table.rows.clone());
        }
        let row = |(&node, value): (&Node<'a>, &Value<'a>)| TableRowValue {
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

    pub(super) fn invoke(&mut self, closure: Closure<'a>, arguments: &[Value<'a>]) -> Value<'a> {
        let Closure {
            function,
            mut scope,
        } = closure;
        let is_recursive = self.calls.iter().filter(|&&it| it == function).count() > 2;
        let body = match function.field("body") {
            Some(body) if !is_recursive => body,
            _ => {
                if arguments.iter().any(Value::is_testing_t) {
                    self.give_up_on(function);
                }
                return Value::Unknown;
            }
        };
        for (position, parameter) in parameters(function).into_iter().enumerate() {
            let value = match arguments.get(position) {
                None | Some(Value::Unknown) if parameter.is_testing_t() => Value::TestingT,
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

    /// Allows for a call of code that cannot be seen. It may reorder a table, call a function any
    /// number of times, or start subtests.
    fn call_foreign(
        &mut self,
        call: Node<'a>,
        written: &[Node<'a>],
        arguments: &[Value<'a>],
        scope: LocalScope,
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
                Value::TestingT => self.trail.add_unknown(call, SubtestPlacement::Foreign),
                Value::Function(closure) => {
                    let outer = self.variables.enter_branch();
                    self.trail.push(Step::UnknownIteration);
                    self.invoke(*closure, &[]);
                    self.trail.pop();
                    self.variables.region = outer;
                }
                _ => {}
            }
        }
    }

    fn forget_global(&mut self, name: Node<'a>, scope: LocalScope) {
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
                self.invoke(*closure, &[Value::TestingT]);
                if self.events == events && self.steps <= MOST_STEPS {
                    self.leaf_bodies.insert(closure.function);
                }
            }
            _ => self.trail.add_unknown(call, SubtestPlacement::Foreign),
        }
        self.trail.leave(outer);
    }

    /// Follows testify's `suite.Run(t, s)`.
    fn run_suite(&mut self, call: Node<'a>, suite: &Value<'a>) {
        self.trail.add_unknown(call, SubtestPlacement::Foreign);
        self.run_methods(call, suite);
    }

    pub(super) fn run_methods(&mut self, call: Node<'a>, suite: &Value<'a>) {
        let Value::Struct(record) = suite else {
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

/// Whether the arguments of a `Run` method look like those of `t.Run`. Suites and other wrappers of
/// `testing.T` have a `Run` of the same form.
fn is_subtest(name: &Value<'_>, body: &Value<'_>) -> bool {
    matches!(name.underlying(), Value::Text(_) | Value::Unknown)
        && matches!(body, Value::Function(_))
}
