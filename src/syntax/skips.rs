//! Finds the tests that skip themselves on no condition.

use std::ops::Range;
use std::sync::Arc;

use super::parse;
use super::text::SourceText;
use super::tree::Node;

const SKIPPING: [&str; 3] = ["Skip", "Skipf", "SkipNow"];
/// The methods that a test may call before it skips, and still do nothing.
const IDLE: [&str; 4] = ["Parallel", "Helper", "Log", "Logf"];

/// A function of a test file, with the line on which it always skips, if it does.
#[derive(Debug)]
pub struct FunctionSkip {
    pub bytes: Range<usize>,
    pub skip_line: Option<u32>,
}

/// Each function and function literal of a file, outer ones first.
pub fn function_skips(text: Arc<SourceText>) -> Vec<FunctionSkip> {
    let tree = parse::whole(text);
    let is_function =
        |node: &Node<'_>| matches!(node.kind(), "function_declaration" | "func_literal");
    let with_skip = |function: Node<'_>| FunctionSkip {
        bytes: function.range(),
        skip_line: skip_in(function).map(|call| *tree.text.lines_of(&call.range()).start()),
    };
    tree.nodes().filter(is_function).map(with_skip).collect()
}

/// The statement that skips, if none before it can leave the function or fail the test.
fn skip_in(function: Node<'_>) -> Option<Node<'_>> {
    let tester = function.list("parameters").next()?.text_of("name");
    let lists = function.list("body");
    for statement in lists.flat_map(Node::children) {
        let call = statement.first_child().filter(|call| {
            let receiver = call
                .field("function")
                .map(|callee| callee.text_of("operand"));
            statement.is("expression_statement") && receiver == Some(tester)
        });
        match call.and_then(Node::called_method) {
            Some(method) if SKIPPING.contains(&method) => return Some(statement),
            Some(method) if IDLE.contains(&method) => continue,
            _ => {}
        }
        let may_end_test = |node: Node<'_>| {
            matches!(
                node.kind(),
                "return_statement" | "goto_statement" | "expression_statement"
            ) || (node.is("identifier") && node.text() == tester)
        };
        if statement.descendants().any(may_end_test) {
            return None;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_skip_that_nothing_can_come_before_counts() {
        let cases = [
            ("t.Skip(\"later\"); F()", true),
            ("t.Parallel(); x := F(); t.SkipNow()", true),
            ("if slow { t.Skip() }", false),
            ("if fast { return }; t.Skip()", false),
            ("if F() != 1 { t.Fail() }; t.Skip()", false),
            ("Expect(F()).To(Succeed()); t.Skip()", false),
            ("scanner.Skip()", false),
        ];
        for (body, skips) in cases {
            let code = format!("package m\nfunc TestA(t *testing.T) {{ {body} }}\n");
            let found = function_skips(Arc::new(SourceText::new(code.into_bytes())));
            assert_eq!(found[0].skip_line, skips.then_some(2), "{body}");
        }
    }
}
