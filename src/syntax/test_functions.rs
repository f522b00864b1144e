//! Which functions `go test` runs.

use super::comments::has_output;
use super::tree::Node;

/// Whether `go test` runs a function. A benchmark is not run, and an example without an output is
/// only compiled.
pub(super) fn is_run(name: &str, function: Node<'_>) -> bool {
    if name.contains('.') {
        return false;
    }
    if has_prefix(name, "Example") {
        return is_run_example(function);
    }
    if function.is_damaged() {
        // With another signature it would not compile.
        return name != "TestMain" && (has_prefix(name, "Test") || has_prefix(name, "Fuzz"));
    }
    (has_prefix(name, "Test") && takes_only(function, "T"))
        || (has_prefix(name, "Fuzz") && takes_only(function, "F"))
}

/// Whether `go test` itself may call a function of this name.
pub(super) fn is_entry_point(name: &str) -> bool {
    let mut prefixes = ["Test", "Benchmark", "Example", "Fuzz"].into_iter();
    name == "init" || prefixes.any(|prefix| has_prefix(name, prefix))
}

/// Whether a name has a prefix such as `Test` by the rule of `go test`, by which `Testify` does
/// not.
fn has_prefix(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix)
        .is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

fn is_run_example(function: Node<'_>) -> bool {
    if function.is_damaged() {
        return has_output(function);
    }
    function.list("parameters").next().is_none()
        && returns_nothing(function)
        && function.field("body").is_some_and(has_output)
}

fn returns_nothing(function: Node<'_>) -> bool {
    function
        .field("result")
        .is_none_or(|result| result.is("parameter_list") && result.first_child().is_none())
}

/// Whether a function's only parameter is a pointer to the named type. Like `go test`, this accepts
/// any package, as `testing` may be imported under any name.
fn takes_only(function: Node<'_>, type_name: &str) -> bool {
    let parameters: Vec<Node<'_>> = function.list("parameters").collect();
    let [parameter] = parameters[..] else {
        return false;
    };
    returns_nothing(function)
        && function.field("type_parameters").is_none()
        && parameter.fields("name").count() <= 1
        && pointee_name(parameter) == Some(type_name)
}

/// The name of the type that a parameter points to: `T` for `*testing.T`.
fn pointee_name(parameter: Node<'_>) -> Option<&str> {
    let pointer = parameter
        .field("type")
        .filter(|written| written.is("pointer_type"))?;
    let pointee = pointer.first_child()?;
    Some(pointee.field("name").unwrap_or(pointee).text())
}

#[cfg(test)]
mod which_run {
    use std::sync::Arc;

    use crate::syntax::SourceText;
    use crate::syntax::file::GoFile;

    fn runs(function: &str) -> bool {
        let text = SourceText::new(format!("package p\n{function}\n").into());
        GoFile::parse(Arc::new(text)).tests().next().is_some()
    }

    #[test]
    fn a_test_has_the_name_and_the_signature() {
        for function in [
            "func Test(t *testing.T) {}",
            "func  Test_a (\n*T,\n) () {}",
            "func TestMain(t *check.T) {}",
            "func FuzzÄ(f *testing.F) {}",
            "func TestNewer(t *testing.T) { a ?? b }",
        ] {
            assert!(runs(function), "{function}");
        }
        for function in [
            "func Testify(t *testing.T) {}",
            "func TestMain(m *testing.M) {}",
            "func TestA(t *testing.T, n int) {}",
            "func TestA(t *testing.T) error { return nil }",
            "func (s *S) TestA(t *testing.T) {}",
            "func BenchmarkA(b *testing.B) {}",
        ] {
            assert!(!runs(function), "{function}");
        }
    }

    #[test]
    fn an_example_runs_if_its_last_comment_gives_the_output() {
        let example = |body: &str| runs(&format!("func Example() {{\n{body}\n}}"));
        for body in [
            "// Output:",
            "f() // output: 1\r",
            "// Unordered output:\n// 1",
            "/*\n  Output: 1 */",
            "f() // Why.\n// Output: 1\ng()",
            "//\n//nolint:all\n//Output:1",
        ] {
            assert!(example(body), "{body}");
        }
        for body in [
            "f(\"// output:\")",
            "// Why.\n// Output: 1",
            "// Output: 1\n\n// Why.",
            "f() // Output: 1\n// 2",
            "//output:1",
            "// The output: 1",
        ] {
            assert!(!example(body), "{body}");
        }
        assert!(!runs("// Output: 1\nfunc Example() {} // Output: 1"));
        assert!(!runs("func Example(n int) {\n// Output: 1\n}"));
    }
}
