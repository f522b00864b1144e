use std::sync::Arc;

use itertools::Itertools;

use super::index::TestPlace;
use super::{Age, Certainty, TestAges, TestIndex};
use crate::syntax::SourceText;

fn file(code: &str) -> String {
    format!("package p; import (\"fmt\"; \"strconv\"; \"strings\")\n{code}\n")
}

fn test(body: &str) -> String {
    file(&format!("func TestA(t *testing.T) {{\n{body}\n}}"))
}

/// A loop over `table`, whose subtests are called `name`.
fn looped(table: &str, name: &str) -> String {
    format!("for i, c := range {table} {{\nt.Run({name}, func(t *testing.T) {{ f(c) }})\n}}")
}

fn index(texts: &[&str]) -> TestIndex {
    TestIndex::new(
        texts
            .iter()
            .map(|&text| Arc::new(SourceText::new(text.into()))),
    )
}

/// The levels of the test `name` below `TestA`. A space separates them in `name`.
fn levels(name: &str) -> Vec<&str> {
    ["TestA"]
        .into_iter()
        .chain(name.split_whitespace())
        .collect()
}

fn place(texts: &[&str], name: &str) -> TestPlace {
    index(texts).find(&levels(name), &|_| true).unwrap()
}

/// The first line of the code that was found, after `~` if that is not exact.
fn found_in(texts: &[&str], name: &str) -> String {
    let place = place(texts, name);
    let mark = if place.certainty == Certainty::Exact {
        ""
    } else {
        "~"
    };
    let code = &texts[place.file][place.range];
    let code = code.split(", func").next().unwrap();
    format!("{mark}{}", code.lines().next().unwrap())
}

fn found(body: &str, name: &str) -> String {
    found_in(&[&test(body)], name)
}

const IN_FUNCTION: &str = "~func TestA(t *testing.T) {";

#[test]
fn a_row_is_found_in_every_kind_of_table() {
    for (table, name, row) in [
        (
            r#"[]struct{ n int; name string }{{1, "a"}, {2, "b"}}"#,
            "c.name",
            r#"{2, "b"}"#,
        ),
        (
            r#"[...]*struct{ want, name string }{{want: "b"}, {name: "b"}}"#,
            "c.name",
            r#"{name: "b"}"#,
        ),
        (
            r#"[]other.Case{{Name: "a"}, {Name: "b"}}"#,
            "c.Name",
            r#"{Name: "b"}"#,
        ),
        (r#"[]any{&row{name: "b"}}"#, "c.name", r#"&row{name: "b"}"#),
        (
            r#"map[string]string{"a": "b", "b": "a"}"#,
            "i",
            r#""b": "a""#,
        ),
        (r#"[2]string{"a", `b`}"#, "c", "`b`"),
        (
            r#"[][]string{{"a", "b"}, {"\x62", "a"}}"#,
            "c[0]",
            r#"{"\x62", "a"}"#,
        ),
    ] {
        assert_eq!(found(&looped(table, name), "b"), row);
    }
}

#[test]
fn computed_names_are_worked_out() {
    let table = r#"[]struct{ s string; n int; x float64; ok bool }{{"a", 1, 1, false}, {"b c", -2, 2.5, true}}"#;
    for (expression, name) in [
        (
            r#"fmt.Sprintf("%s=%03d,%v,%.2f,%t%%", c.s, c.n, c.x, c.x, c.ok)"#,
            "b_c=-02,2.5,2.50,true%",
        ),
        (r#"fmt.Sprintf("%q/%x", c.s, 255)"#, "\"b_c\"/ff"),
        ("fmt.Sprint(c.n, i, c.s)", "-2_1b_c"),
        (r#"prefix + strconv.Itoa(i+1)"#, "case2"),
        (r#"fmt.Sprintf("%s %v", c.s, unknown(c))"#, "b_c_anything"),
        ("strings.ToUpper(c.s)", "B_C"),
        ("label(c.s)", "<b_c>"),
    ] {
        let helpers = file(
            "const prefix = \"case\"\nfunc label(s string) string { return \"<\" + s + \">\" }",
        );
        let texts = [&*test(&looped(table, expression)), &helpers];
        assert_eq!(
            found_in(&texts, name),
            r#"{"b c", -2, 2.5, true}"#,
            "{expression}"
        );
    }
}

#[test]
fn rows_are_followed_through_indexes_copies_and_locals() {
    let table = "type row struct{ name, in string }\nrows := []row{{\"a\", \"x\"}}\nrows = append(rows, row{in: \"b\"})\n";
    for run in [
        "for i := range rows { t.Run(rows[i].in, g) }",
        "for i := 0; i < len(rows); i++ { c := &rows[i]; t.Run(c.in, g) }",
        "for _, c := range rows { c := c; name := c.name; if name == \"\" { name = c.in }; t.Run(name, g) }",
        "for _, c := range rows { if c.name == \"a\" { continue }; c.name = c.in; t.Run(c.name, g) }",
    ] {
        assert_eq!(
            found(&format!("{table}{run}"), "b"),
            "row{in: \"b\"}",
            "{run}"
        );
    }
}

#[test]
fn tables_are_followed_into_helpers_and_other_files() {
    let helpers = file(&format!(
        "type row struct{{ name string }}\nvar shared = []row{{{{\"shared\"}}}}\nfunc made() []row {{ return []row{{{{\"made\"}}}} }}\nfunc all(t *testing.T, rows ...row) {{ {} }}\nfunc one(t *testing.T, name string) {{ t.Run(name, g) }}",
        looped("rows", "c.name")
    ));
    let body =
        test("all(t, shared...)\nall(t, made()...)\nall(t, row{\"given\"})\none(t, \"one\")");
    let external = "package p_test\nvar shared = []row{{\"made\"}}\n";
    let names =
        ["shared", "made", "given", "one"].map(|name| found_in(&[&body, external, &helpers], name));
    assert_eq!(
        names.join(" "),
        r#"{"shared"} {"made"} row{"given"} one(t, "one")"#
    );
}

#[test]
fn nested_tables_and_literal_calls_are_found() {
    let body = "for _, g := range []struct{ name string; subs []string }{{\"none\", nil}, {name: \"empty\"}, {\"a/b\", []string{\"x\"}}, {\"c\", []string{`x`}}} {\nt.Run(g.name, func(t *testing.T) {\nfor _, s := range g.subs { t.Run(s, f) }\n})\n}\nt.Run(\"c d\", func(t *testing.T) { t.Run(\"x\", f) })";
    assert_eq!(found(body, "a/b x"), "\"x\"");
    assert_eq!(found(body, "c x"), "`x`");
    assert_eq!(found(body, "c_d x"), "t.Run(\"x\", f)");
}

#[test]
fn suite_methods_and_fuzz_seeds_are_found() {
    let text = file(
        "type S struct{ suite.Suite; Base }\nfunc TestA(t *testing.T) { suite.Run(t, new(S)) }\nfunc (o *Other) TestOne() {}\nfunc (s *S) TestOne() { s.Run(\"x\", func() {}) }\nfunc (Base) TestTwo() {}",
    );
    assert_eq!(found_in(&[&text], "TestOne x"), "s.Run(\"x\"");
    assert!(found_in(&[&text], "TestOne").starts_with("func (s *S) TestOne"));
    assert_eq!(found_in(&[&text], "TestTwo"), "func (Base) TestTwo() {}");

    let fuzz = file("func FuzzA(f *testing.F) {\nf.Add(1)\nf.Add(2)\n}");
    let seed = index(&[&fuzz])
        .find(&["FuzzA", "seed#1"], &|_| true)
        .unwrap();
    assert_eq!(&fuzz[seed.range], "f.Add(2)");
}

#[test]
fn repeats_are_exact_only_if_their_order_is_certain() {
    let table = r#"[]struct{ name string; n int }{{"a", 1}, {"a", 2}, {n: 3}}"#;
    assert_eq!(found(&looped(table, "c.name"), "a#01"), r#"{"a", 2}"#);
    assert_eq!(found(&looped(table, "c.name"), "#00"), "{n: 3}");
    let filtered = looped(table, "c.name").replace("t.Run", "if skip(c) { continue }\nt.Run");
    assert_eq!(found(&filtered, "a"), "~t.Run(c.name");
    assert_eq!(found(&filtered, "#00"), "{n: 3}");
    assert_eq!(
        found(&looped(r#"map[int]string{1: "a", 2: "a"}"#, "c"), "a"),
        "~t.Run(c"
    );
}

#[test]
fn an_unknown_name_may_have_taken_a_later_one() {
    let text = test(&looped(r#"[]string{"a", unknown(), "b"}"#, "c"));
    assert_eq!(found_in(&[&text], "a"), "\"a\"");
    assert_eq!(found_in(&[&text], "b"), "~t.Run(c");
    assert_eq!(found_in(&[&text], "other"), "~unknown()");
    let settled = index(&[&text]).find(&levels("b"), &|name| name != "TestA/b#01");
    assert_eq!(settled.unwrap().certainty, Certainty::Exact);
}

#[test]
fn no_unrelated_string_is_taken_for_a_case() {
    let rows = "rows := []struct{ name string }{{\"a\"}, {\"b\"}}\n";
    for between in [
        "sort.Slice(rows, less)",
        "rows[0].name = pick()",
        "if short { rows = rows[1:] }",
        "json.Unmarshal(data, &rows)",
        "func() { rows = load() }()",
    ] {
        let body = format!("{rows}{between}\n{}", looped("rows", "c.name"));
        assert_eq!(found(&body, "a"), "~t.Run(c.name", "{between}");
    }
    assert_eq!(
        found("want := \"a\"\nother.Check(t, \"a\")", "a"),
        IN_FUNCTION
    );
    let filled = file("var rows = []string{\"a\"}\nfunc init() { rows[0] = \"b\" }");
    assert_eq!(
        found_in(&[&test(&looped("rows", "c")), &filled], "a"),
        "~t.Run(c"
    );
    assert_eq!(
        found(&looped("[]Kind{1, 0}", "fmt.Sprint(c)"), "1"),
        "~t.Run(fmt.Sprint(c)"
    );
}

#[test]
fn a_row_that_makes_several_cases_is_not_exact() {
    let body = format!(
        "for _, mode := range []string{{\"x\", \"y\"}} {{ {} }}",
        looped(r#"[]string{"a", "b", "c"}"#, "mode+c")
    );
    assert_eq!(found(&body, "yb"), "~\"b\"");
    assert_eq!(
        found(&looped("3", "fmt.Sprint(i)"), "2"),
        "~t.Run(fmt.Sprint(i)"
    );
    assert_eq!(found_in(&[&test(""), &test("")], ""), IN_FUNCTION);
}

#[test]
fn newer_syntax_is_read_or_left_uncertain() {
    let table = r#"[]struct{ name string; p *int; s *[]int }{{"a", new(1 + 2), new([]int)}}"#;
    assert_eq!(
        found(&looped(table, "c.name"), "a"),
        r#"{"a", new(1 + 2), new([]int)}"#
    );
    assert_eq!(found("x ?= 1\nt.Run(\"a\", f)", "a"), IN_FUNCTION);
}

#[test]
fn endless_and_deep_code_is_given_up_on() {
    let deep = format!("{}t.Run(\"a\", f){}", "{".repeat(5_000), "}".repeat(5_000));
    assert_eq!(found(&deep, "a"), IN_FUNCTION);
    assert_eq!(found("TestA(t); TestA(t)", "a"), IN_FUNCTION);
    let growing = "s := \"a\"; x := []any{}\nfor range 9999 { s += s; x = []any{x} }\nt.Run(s, f)";
    assert_eq!(found(growing, "a"), "~t.Run(s, f)");
}

#[test]
fn a_keep_comment_belongs_to_the_row_that_it_is_on_or_above() {
    let table = "[]struct{ name string }{\n{\"a\"}, //noren:keep beside\n{\"b\"},\n//noren:keep above\n// More.\n{\nname: \"c\",\n},\n{\"//noren:keep\"},\n}";
    let text = test(&looped(table, "c.name"));
    let reasons = ["a", "b", "c", "//noren:keep"].map(|name| place(&[&text], name).keep);
    assert_eq!(
        reasons,
        [Some("beside".into()), None, Some("above".into()), None]
    );
    assert_eq!(place(&[&text], "c").line, 9);
}

#[test]
fn only_the_files_that_are_needed_are_parsed() {
    let index = index(&[
        &test(&looped("[]int{1}", "\"a\"")),
        &file("func TestAB() {}"),
    ]);
    assert!(index.mentions("TestAB") && !index.may_have_keep_marks());
    assert_eq!(index.package.parsed_count(), 0);
    index.find(&levels("a"), &|_| true).unwrap();
    assert_eq!(index.package.parsed_count(), 1);
}

/// The age of each of the comma-separated `names`: `+` if it is new, `?` if that is uncertain, and
/// `.` if it is old.
fn ages(earlier: &str, from: &str, to: &str, names: &str) -> String {
    assert!(earlier.contains(from));
    let now = index(&[&earlier.replace(from, to)]);
    let earlier = index(&[earlier]);
    let mut history = TestAges::new(&earlier, &now);
    let sign = |name| match history.age(&levels(name)) {
        Age::Old => '.',
        Age::New => '+',
        Age::Uncertain => '?',
    };
    names.split(',').map(sign).join("")
}

#[test]
fn a_row_is_new_unless_it_was_only_edited_renamed_or_moved() {
    let table = r#"[]struct{ name string; n int }{{"a", 1}, {"b", 2}}"#;
    let named = test(&looped(table, "c.name"));
    assert_eq!(ages(&named, "2}", "2}, {\"c\", 2}", ",a,b,c"), "...+");
    assert_eq!(ages(&named, "2}", "3}, {\"c\", 2}", "a,b,c"), "..+");
    assert_eq!(ages(&named, "\"b\"", "\"c\"", "a,c"), "..");
    assert_eq!(ages(&named, "{{", "{{\"a\", 0}, {", "a,a#01"), "+.");
    let numbered = test(&looped(table, "strconv.Itoa(i)"));
    assert_eq!(ages(&numbered, "{{", "{{\"c\", 0}, {", "0,1,2"), "+..");
    assert_eq!(ages(&named, "c.name", "\"F:\" + c.name", "F:a,F:b"), "..");
    assert_eq!(
        ages(
            &numbered,
            "strconv.Itoa(i)",
            "fmt.Sprintf(\"row-%02d\", i)",
            "row-00,row-01"
        ),
        ".."
    );
    let other = named.replace("TestA", "TestB");
    assert_eq!(ages(&other, "TestB", "TestA", ",a"), "..");
    assert_eq!(
        ages(
            &other,
            "func TestB",
            &format!("{}func TestB", &named[10..]),
            ",a"
        ),
        "++"
    );
}

#[test]
fn a_case_with_an_unknown_name_is_old_only_if_what_makes_it_is_unchanged() {
    let rows = test(&looped("[]Kind{One, Two}", "c.String()"));
    assert_eq!(ages(&rows, "f(c)", "g(c)", "one"), ".");
    assert_eq!(ages(&rows, "Two", "Two, Three", "one,three"), "??");
    assert_eq!(ages(&rows, "One, ", "", "two"), ".");

    let loaded = test(&looped("load()", "c"))
        + "func load() []string { return glob(\"*.a\") }\nfunc other() {}\n";
    assert_eq!(ages(&loaded, "f(c)", "g(c)", "x"), ".");
    assert_eq!(ages(&loaded, "other", "another", "x,x y"), "..");
    assert_eq!(
        ages(
            &loaded,
            "for i",
            "t.Run(\"n\", func(*testing.T) {})\nfor i",
            "x,n"
        ),
        ".+"
    );
    assert_eq!(ages(&loaded, "*.a", "*", "x"), "?");
    assert_eq!(ages(&loaded, "f(c)", "other.Check(t)", "x y"), "?");

    let damaged = test("x ?= 1") + "func other() {}\n";
    assert_eq!(ages(&damaged, "other", "another", "x"), ".");
    assert_eq!(ages(&damaged, "1", "2", ",x"), ".?");
}
