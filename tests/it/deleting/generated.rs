//! Whatever is deleted from generated test files, valid and formatted Go is left, with exactly the other tests.

use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::shop::CODE;
use crate::support::{Folder, column};

const FILES: usize = 120;

#[derive(Clone, Debug)]
struct Case {
    goes: bool,
    /// Makes names differ in length, which gofmt aligns by.
    padding: usize,
    comment: Comment,
    value: Value,
    is_set_apart: bool,
    is_spread: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Comment {
    None,
    Above,
    Behind,
}

/// What a case's number is made with.
#[derive(Clone, Copy, Debug)]
enum Value {
    Literal,
    Import,
    RenamedImport,
    Helper,
    Constant,
    Method,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Functions,
    Slice,
    Map,
    GlobalSlice,
    OneLine,
    Calls,
    NestedCalls,
}

#[derive(Default)]
struct Writer {
    text: String,
    /// Each leaf's name, and whether it goes.
    tests: Vec<(String, bool)>,
    numbers: usize,
}

fn any_case() -> impl Strategy<Value = Case> {
    let comments = prop::sample::select(&[Comment::None, Comment::Above, Comment::Behind][..]);
    let values = prop::sample::select(
        &[
            Value::Literal,
            Value::Import,
            Value::RenamedImport,
            Value::Helper,
            Value::Constant,
            Value::Method,
        ][..],
    );
    (any::<[bool; 3]>(), 0..9_usize, comments, values).prop_map(
        |([goes, is_set_apart, is_spread], padding, comment, value)| Case {
            goes,
            padding,
            comment,
            value,
            is_set_apart,
            is_spread,
        },
    )
}

fn any_file() -> impl Strategy<Value = Vec<(Form, Vec<Case>)>> {
    use Form::*;
    let forms = prop::sample::select(
        &[
            Functions,
            Slice,
            Map,
            GlobalSlice,
            OneLine,
            Calls,
            NestedCalls,
        ][..],
    );
    vec((forms, vec(any_case(), 1..5)), 1..4)
}

impl Writer {
    /// A whole file, which imports and declares just what it uses.
    fn file(&mut self, id: usize, items: &[(Form, Vec<Case>)]) -> String {
        for (form, cases) in items {
            self.item(id, *form, cases);
        }
        let mut text = std::mem::take(&mut self.text);
        for (name, declaration) in [
            (
                "helper",
                "// helperID helps.\nfunc helperID() int { return len(fmt.Sprint(limitID)) }",
            ),
            ("limit", "const (\nlimitID = 3\n)"),
            (
                "box",
                "type boxID struct{}\n\nfunc (boxID) size() int { return 1 }",
            ),
        ] {
            if text.contains(&format!("{name}{id}")) {
                text += &format!("\n{}\n", declaration.replace("ID", &id.to_string()));
            }
        }
        let imports = [
            ("fmt.", "\"fmt\""),
            ("strings.", "\"strings\""),
            ("text.", "\ntext \"unicode/utf8\""),
        ];
        let imports = imports.iter().filter(|(usage, _)| text.contains(usage));
        let imports: String = imports.map(|(_, import)| format!("{import}\n")).collect();
        format!("package m\n\nimport (\n\"testing\"\n{imports})\n{text}")
    }

    fn item(&mut self, id: usize, form: Form, cases: &[Case]) {
        self.numbers += 1;
        let test = format!("TestN{}", self.numbers);
        let code: String = cases
            .iter()
            .map(|case| self.case(id, form, &test, case))
            .collect();
        let row = "struct {\nname string\nn int\n}";
        let run = "{\nt.Run(c.name, func(t *testing.T) { Fee(c.n) })\n}";
        let body = match form {
            Form::Functions => return self.text.push_str(&code),
            Form::Slice => format!("rows := []{row}{{\n{code}}}\n\nfor _, c := range rows {run}\n"),
            Form::OneLine => format!("for _, c := range []{row}{{{code}}} {run}\n"),
            Form::GlobalSlice => {
                self.text += &format!("\nvar rows{test} = []{row}{{\n{code}}}\n");
                format!("for _, c := range rows{test} {run}\n")
            }
            Form::Map => format!(
                "for name, n := range map[string]int{{\n{code}}} {{\nt.Run(name, func(t *testing.T) {{ Fee(n) }})\n}}\n"
            ),
            Form::Calls => code,
            Form::NestedCalls => format!("t.Run(\"outer\", func(t *testing.T) {{\n{code}}})\n"),
        };
        self.text += &format!("\n// {test} has cases.\nfunc {test}(t *testing.T) {{\n{body}}}\n");
    }

    fn case(&mut self, id: usize, form: Form, test: &str, case: &Case) -> String {
        self.numbers += 1;
        let name = format!("C{}{}Z", self.numbers, "x".repeat(case.padding));
        let full_name = match form {
            Form::Functions => format!("Test{name}"),
            Form::NestedCalls => format!("{test}/outer/{name}"),
            _ => format!("{test}/{name}"),
        };
        self.tests.push((full_name, case.goes));
        let n = match case.value {
            Value::Literal => "1".to_owned(),
            Value::Import => "strings.Count(\"a\", \"a\")".to_owned(),
            Value::RenamedImport => "text.UTFMax".to_owned(),
            Value::Helper => format!("helper{id}()"),
            Value::Constant => format!("limit{id}"),
            Value::Method => format!("box{id}{{}}.size()"),
        };
        let gap = if case.is_spread { "\n" } else { "" };
        let code = match form {
            Form::OneLine => return format!("{{\"{name}\", {n}}}, "),
            Form::Functions => format!("func Test{name}(t *testing.T) {{{gap}Fee({n}){gap}}}"),
            Form::Slice | Form::GlobalSlice => {
                format!("{{{gap}name: \"{name}\",{gap}n: {n},{gap}}},")
            }
            Form::Map => format!("\"{name}\": {n},"),
            Form::Calls | Form::NestedCalls => {
                format!("t.Run(\"{name}\", func(t *testing.T) {{{gap}Fee({n}){gap}}})")
            }
        };
        let is_apart = case.is_set_apart || matches!(form, Form::Functions);
        let blank = if is_apart { "\n" } else { "" };
        match case.comment {
            Comment::None => format!("{blank}{code}\n"),
            Comment::Above => format!("{blank}// Above {name}.\n{code}\n"),
            Comment::Behind => format!("{blank}{code} // Behind {name}.\n"),
        }
    }
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn a_deletion_leaves_valid_formatted_go_with_exactly_the_other_tests() {
    let mut runner = TestRunner::deterministic();
    let mut writer = Writer::default();
    let folder = Folder::module();
    let names: Vec<String> = (100..100 + FILES)
        .map(|id| format!("f{id}_test.go"))
        .collect();
    for (id, name) in (100..).zip(&names) {
        let items = any_file().new_tree(&mut runner).unwrap().current();
        folder.write(name, writer.file(id, &items));
    }
    folder.write("a.go", CODE).run("gofmt", &["-w", "."]).ok();
    let read = |name: &String| std::fs::read_to_string(folder.path(name)).unwrap_or_default();
    let with_crlf = || {
        names
            .iter()
            .step_by(3)
            .filter(|name| folder.path(name).exists())
    };
    for name in with_crlf() {
        folder.write(name, read(name).replace('\n', "\r\n"));
    }
    let before = names.iter().map(read).join("");

    let (going, staying): (Vec<_>, Vec<_>) = writer.tests.iter().partition(|(_, goes)| *goes);
    let going: Vec<&str> = going.iter().map(|(name, _)| name.as_str()).collect();
    folder.record().drop_tests(&going);
    let answer = folder.json(&["prune", "--drops", "--diff", "--no-run"]);
    assert_eq!(
        column(&answer["refused"], "reason"),
        [""; 0],
        "{:#}",
        answer["refused"]
    );
    folder.apply_patch(answer["patch"].as_str().unwrap());

    for name in with_crlf() {
        let text = read(name);
        assert_eq!(
            text.matches('\n').count(),
            text.matches("\r\n").count(),
            "{name}"
        );
        folder.write(name, text.replace('\r', ""));
    }
    assert_eq!(folder.run("gofmt", &["-d", "."]).out, "");
    folder.run("go", &["vet", "."]).ok();
    let mut expected = BTreeSet::new();
    for (name, _) in &staying {
        expected.insert(name.clone());
        expected.extend(name.match_indices('/').map(|(at, _)| name[..at].to_owned()));
    }
    assert_eq!(folder.passing(), expected);

    let after = names.iter().map(read).join("");
    let own_name = |test: &str| {
        test.rsplit('/')
            .next()
            .unwrap()
            .trim_start_matches("Test")
            .to_owned()
    };
    for (test, _) in &staying {
        let name = own_name(test);
        assert_eq!(
            after.matches(&name).count(),
            before.matches(&name).count(),
            "{test}"
        );
    }
    for test in going {
        assert!(
            !after.contains(&format!("Behind {}", own_name(test))),
            "{test}"
        );
    }
    for (id, name) in (100..).zip(&names) {
        let text = read(name);
        assert!(text.is_empty() || text.contains("func Test"), "{name}");
        let uses = text.matches(&format!("helper{id}()")).count();
        assert_ne!(uses, 1, "{name} only declares its helper");
    }
}
