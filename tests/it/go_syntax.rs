//! What noren reads from Go's syntax, held against what `go test` really does.

use crate::support::{Folder, column};

fn test_file(code: &str) -> String {
    format!("package m\n\nimport (\"fmt\"; \"testing\")\n\nvar _ = fmt.Sprint\n\n{code}")
}

/// `TestTable`, whose rows all run the same code as `TestFirst`.
fn table(rows: &str, name: &str) -> String {
    test_file(&format!(
        "func TestFirst(t *testing.T) {{ if F(true) != 1 {{ t.Fatal(\"large\") }} }}

func TestTable(t *testing.T) {{
	for i, c := range []struct{{ name string; n int }}{{
{rows}
	}} {{
		_, _ = i, c
		t.Run({name}, func(t *testing.T) {{ if F(true) != 1 {{ t.Fail() }} }})
	}}
}}
"
    ))
}

fn changed(earlier: &str, now: &str) -> Folder {
    let folder = Folder::module();
    folder.write("a_test.go", earlier).commit("Start");
    folder.write("a_test.go", now).noren(&["run"]).ok();
    folder
}

#[test]
fn a_new_case_fails_the_gate_though_its_name_is_an_earlier_string() {
    let earlier = table(r#"{"small", 1},"#, "c.name");
    let now = table(r#"{"small", 1}, {"large", 2},"#, "c.name");
    changed(&earlier, &now)
        .noren(&["check", "--since", "HEAD"])
        .exits(1)
        .says("a_test.go:11: TestTable/large adds no coverage");
}

#[test]
fn of_numbered_cases_the_one_that_was_put_in_is_new() {
    let earlier = table(r#"{"", 1}, {"", 2},"#, "fmt.Sprint(i)");
    let now = table(r#"{"", 1}, {"", 9}, {"", 2},"#, "fmt.Sprint(i)");
    let advice = changed(&earlier, &now).json(&["redundant", "--since", "HEAD"]);
    assert_eq!(column(&advice["drop"], "name"), ["TestTable/1"]);
}

#[test]
fn every_name_that_go_gives_leads_to_its_own_row() {
    let names = [
        r#""""#,
        r#""""#,
        r#""a b""#,
        r#""a\tb""#,
        r#""a_b#01""#,
        r#""x/y""#,
        r#""\x00\u200b\xff é""#,
        r#"`"\n`"#,
    ];
    let rows = names.map(|name| format!("{{{name}, 0}},"));
    let named = table(&rows.join("\n"), "c.name");
    let formatted = table(
        &rows.join("\n"),
        r#"fmt.Sprintf("%q %4s|%02d", c.name, c.name, c.n)"#,
    );
    for text in [named, formatted] {
        let folder = Folder::module();
        folder.write("a_test.go", text).noren(&["run"]).ok();
        let advice = folder.json(&["redundant", "--keep", "TestFirst"]);
        let cases = advice["drop"].as_array().unwrap().iter();
        let mut lines: Vec<u64> = cases.map(|case| case["line"].as_u64().unwrap()).collect();
        lines.sort_unstable();
        assert_eq!(lines, (11..19).collect::<Vec<_>>(), "{advice}");
    }
}

#[test]
fn the_gate_decides_after_a_run_whatever_go_does_not_run() {
    let folder = Folder::module();
    let examples = test_file(
        "func TestA(t *testing.T) { F(true) }

func ExampleF() {
	fmt.Println(\"output:\", F(true))
}

func ExampleF_remark() {
	// The output: is not checked.
}

func ExampleF_unordered() {
	fmt.Println(F(true))
	// Unordered output: 1
}

func Testify(n int) {}
",
    );
    folder
        .write("a_test.go", &examples)
        .write("stubs.go", "package m\n\nfunc inAssembly()\n")
        .write("stubs.s", "");
    folder.noren(&["run"]).ok();
    folder.noren(&["check"]).ok();

    folder
        .write("a_test.go", examples.replace("_unordered", "_renamed"))
        .noren(&["check"])
        .exits(125)
        .says("ExampleF_renamed in ./ was not recorded");
}

#[test]
fn the_gate_cannot_tell_whether_a_case_with_an_opaque_name_is_new() {
    let earlier = "package m

import (\"strings\"; \"testing\")

func TestWords(t *testing.T) {
	for _, word := range strings.Fields(\"a b\") {
		t.Run(word, func(t *testing.T) { F(true) })
	}
}
";
    let gate = |now: &str| changed(earlier, now).noren(&["check", "--since", "HEAD"]);
    let longer = earlier.replace("a b", "a b c");
    gate(&longer)
        .exits(125)
        .says("TestWords/c adds no coverage, and may be new");
    gate(&longer.replace("func TestWords", "//noren:keep each word\nfunc TestWords")).ok();
    gate(&earlier.replace("F(true)", "_ = F(true)")).ok();
}
