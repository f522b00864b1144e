//! Finds the value of an expression, as far as the text gives one.

use super::Walker;
use crate::syntax::cases::composite::composite;
use crate::syntax::cases::library;
use crate::syntax::cases::value::{Closure, LocalScope, Value};
use crate::syntax::tree::Node;

impl<'a> Walker<'a> {
    pub(super) fn evaluate(&mut self, node: Node<'a>, scope: LocalScope) -> Value<'a> {
        self.within_limits(node, |walker| {
            walker.expression(node, scope).unwrap_or_default()
        })
    }

    pub(super) fn evaluate_all(
        &mut self,
        nodes: impl Iterator<Item = Node<'a>>,
        scope: LocalScope,
    ) -> Vec<Value<'a>> {
        nodes.map(|node| self.evaluate(node, scope)).collect()
    }

    pub(super) fn evaluate_field(
        &mut self,
        node: Node<'a>,
        role: &str,
        scope: LocalScope,
    ) -> Value<'a> {
        node.field(role)
            .map_or(Value::Unknown, |part| self.evaluate(part, scope))
    }

    fn expression(&mut self, node: Node<'a>, scope: LocalScope) -> Option<Value<'a>> {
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
                if operator == "&" && !matches!(value, Value::Struct(_)) {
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

    /// The value of a composite literal, whose part in braces is `body`. Within another literal,
    /// its type may be left out.
    fn literal(
        &mut self,
        body: Node<'a>,
        of_type: Option<Node<'a>>,
        scope: LocalScope,
    ) -> Value<'a> {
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
        let scope = LocalScope::default();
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

    pub(super) fn select(&mut self, operand: &Value<'a>, name: &str) -> Option<Value<'a>> {
        if let Some(field) = self.variables.field(operand, name) {
            return Some(field);
        }
        let function = self.types.method(operand, name)?;
        Some(Value::Function(self.bind(function, operand)))
    }

    pub(super) fn bind(&mut self, method: Node<'a>, receiver: &Value<'a>) -> Closure<'a> {
        let mut scope = LocalScope::default();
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
