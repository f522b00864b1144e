//! `noren lsp`, with a plain client and with Neovim.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::editor::{Editor, uri};
use crate::support::{Folder, NOREN, Ran};

const CODE: &str = "package m

func Big(n int) bool {
	if s := \"é😀\"; n < 0 { panic(s) }
	return n >= 8
}
";
const TESTS: &str = "package m

import \"testing\"

func TestBig(t *testing.T) {
	if !Big(20) {
		t.Error(\"not big\")
	}
}

func TestBigAgain(t *testing.T) {
	if !Big(20) {
		t.Error(\"small\")
	}
}
";

/// A module in a folder whose name has a space.
struct Module {
    folder: Folder,
    code: PathBuf,
    tests: PathBuf,
}

impl Module {
    fn unrecorded() -> Self {
        let folder = Folder::empty();
        folder.write("my m/go.mod", "module ex/m\n\ngo 1.22\n");
        folder
            .write("my m/a.go", CODE)
            .write("my m/a_test.go", TESTS)
            .commit("first");
        Self {
            code: folder.path("my m/a.go"),
            tests: folder.path("my m/a_test.go"),
            folder,
        }
    }

    fn recorded() -> Self {
        let module = Self::unrecorded();
        module.noren(&["run", "--facts"]).ok();
        module
    }

    fn noren(&self, arguments: &[&str]) -> Ran {
        Ran::of(
            self.folder
                .command(NOREN, arguments)
                .current_dir(self.folder.path("my m")),
        )
    }

    fn edit(&self, capabilities: Value) -> Editor {
        let parameters = json!({"rootUri": uri(self.folder.root()), "capabilities": capabilities});
        let mut editor = Editor::start(&mut self.folder.command(NOREN, &["lsp"]), parameters);
        editor.open(&self.code);
        editor
    }
}

/// Waits until a file's marks are these, each as `CODE SEVERITY LINE:COLUMN`, and gives them.
fn marks(editor: &mut Editor, path: &Path, expected: &[&str]) -> Value {
    let brief = |mark: &Value| {
        let start = &mark["range"]["start"];
        let code = mark["code"].as_str().unwrap();
        format!(
            "{code} {} {}:{}",
            mark["severity"], start["line"], start["character"]
        )
    };
    let is_wanted = |message: &Value| {
        let all = message["params"]["diagnostics"].as_array();
        message["params"]["uri"] == uri(path)
            && all.is_some_and(|all| all.iter().map(brief).eq(expected.iter().copied()))
    };
    editor.wait_for(is_wanted)["params"]["diagnostics"].take()
}

fn action(editor: &mut Editor, path: &Path, line: u32, title: &str) -> Value {
    let at = json!({"line": line - 1, "character": 0});
    let place = json!({"textDocument": {"uri": uri(path)}, "range": {"start": at, "end": at}, "context": {}});
    let all = editor.ask("textDocument/codeAction", place)["result"].take();
    let found = all
        .as_array()
        .unwrap()
        .iter()
        .find(|action| action["title"] == title);
    found
        .unwrap_or_else(|| panic!("no {title} in {all:#}"))
        .clone()
}

fn choose(editor: &mut Editor, path: &Path, line: u32, title: &str) {
    let command = action(editor, path, line, title)["command"].take();
    editor.ask("workspace/executeCommand", command);
}

fn said(editor: &mut Editor) -> String {
    let message = editor.wait_for(|message| message["method"] == "window/showMessage");
    message["params"]["message"].as_str().unwrap().to_owned()
}

fn type_in(editor: &mut Editor, path: &Path, [line, from, to]: [u32; 3], text: &str) {
    let range =
        json!({"start": {"line": line, "character": from}, "end": {"line": line, "character": to}});
    let changes = json!([{"range": range, "text": text}]);
    editor.notify(
        "textDocument/didChange",
        json!({"textDocument": {"uri": uri(path)}, "contentChanges": changes}),
    );
}

#[test]
fn marks_and_hovers_follow_typing_and_new_results() {
    let module = Module::recorded();
    let code = &module.code;
    let mut editor = module.edit(json!({}));
    let hover = editor.hover(code, 5);
    assert!(
        hover.starts_with("**This line is run by 2 tests, all redundant.**"),
        "{hover}"
    );
    assert!(hover.contains(&format!("[TestBig]({}#L5), 1 time", uri(&module.tests))));
    assert!(editor.hover(code, 4).contains("` n < 0 ` is never true"));
    assert!(editor.hover(code, 3).contains("run by 2 tests"));
    assert_eq!(editor.hover(code, 1) + &editor.hover(code, u32::MAX), "");
    marks(&mut editor, code, &["uncovered 4 3:22"]);
    let mut in_bytes = module.edit(json!({"general": {"positionEncodings": ["utf-8", "utf-16"]}}));
    marks(&mut in_bytes, code, &["uncovered 4 3:25"]);
    in_bytes.leave();

    module.noren(&["mutate"]).ok();
    marks(
        &mut editor,
        code,
        &["uncovered 4 3:22", "survivor 4 3:18", "survivor 4 4:10"],
    );
    type_in(&mut editor, code, [1, 0, 0], "// New.\n");
    marks(
        &mut editor,
        code,
        &["uncovered 4 4:22", "survivor 4 4:18", "survivor 4 5:10"],
    );
    assert!(editor.hover(code, 6).contains("no test has ` n == 8 `"));
    type_in(&mut editor, code, [4, 20, 21], "1");
    marks(&mut editor, code, &["survivor 4 5:10"]);
    assert_eq!(
        editor.hover(code, 5),
        "This line was edited, and has not run since."
    );

    let settings = json!({"noren": {"diagnostics": {"survivors": false}}});
    editor.notify(
        "workspace/didChangeConfiguration",
        json!({"settings": settings}),
    );
    marks(&mut editor, code, &[]);
    editor.leave();
}

#[test]
fn it_records_only_when_asked_and_shows_what_a_rerun_finds() {
    let module = Module::unrecorded();
    let code = &module.code;
    let mut editor = module
        .edit(json!({"window": {"workDoneProgress": true, "showDocument": {"support": true}}}));
    let question = editor.wait_for(|message| message["method"] == "window/showMessageRequest");
    action(
        &mut editor,
        code,
        1,
        "Run all tests, and record their coverage",
    );
    assert!(!module.folder.path("my m/.noren").exists());
    editor.send(
        &json!({"id": question["id"], "result": question["params"]["actions"][0]}).to_string(),
    );
    assert_eq!(said(&mut editor), "noren: 2 passed, 0 failed, 0 skipped");
    marks(&mut editor, code, &["uncovered 4 3:22"]);

    choose(&mut editor, code, 5, "Go to TestBigAgain");
    let shown = editor.wait_for(|message| message["method"] == "window/showDocument");
    assert_eq!(shown["params"]["selection"]["start"]["line"], 10);

    type_in(&mut editor, code, [4, 13, 14], "80");
    choose(&mut editor, code, 5, "Run the tests that my edits affect");
    assert!(said(&mut editor).ends_with("The unsaved edits of a.go did not run"));
    let edited = CODE.replace('8', "80") + "\nfunc New() { Big(1) }\n";
    type_in(&mut editor, code, [6, 0, 0], "\nfunc New() { Big(1) }\n");
    module.folder.write("my m/a.go", edited);
    choose(&mut editor, code, 5, "Run the tests that my edits affect");
    assert!(said(&mut editor).contains("2 failed"));
    let failures = marks(
        &mut editor,
        &module.tests,
        &["failure 1 4:0", "failure 1 10:0"],
    );
    assert_eq!(
        failures[0]["message"],
        "TestBig did not pass: a_test.go:7: not big"
    );
    marks(&mut editor, code, &["uncovered 4 3:22", "changed 3 7:11"]);

    module.folder.edit(
        "my m/a_test.go",
        "if !Big(20) {\n\t\tt.Error(\"not",
        "for {\n\t\tt.Name()\n\t\t_ = (\"not",
    );
    editor.unread.clear();
    choose(&mut editor, code, 5, "Run the 2 tests of this line");
    let begun = editor.wait_for(|message| message["params"]["value"]["kind"] == "begin");
    editor.notify(
        "window/workDoneProgress/cancel",
        json!({"token": begun["params"]["token"]}),
    );
    assert!(said(&mut editor).contains("could not tell"));
    editor.leave();
}

#[test]
fn a_copy_can_be_deleted_or_kept_by_an_edit() {
    let module = Module::recorded();
    let tests = &module.tests;
    let mut editor = module.edit(json!({}));
    editor.open(tests);
    marks(&mut editor, tests, &["copy 3 10:0"]);
    assert!(
        editor
            .hover(tests, 12)
            .contains("It can go: copy of [TestBig]")
    );
    let lenses = editor.ask(
        "textDocument/codeLens",
        json!({"textDocument": {"uri": uri(tests)}}),
    );
    assert_eq!(lenses["result"][1]["command"]["title"], "Run (duplicate)");

    let applied = |action: Value| {
        let edit = &action["edit"]["changes"][uri(tests)][0];
        let line = |end: &str| edit["range"][end]["line"].as_u64().unwrap() as usize;
        let mut lines: Vec<&str> = TESTS.split_inclusive('\n').collect();
        lines.splice(
            line("start")..line("end"),
            [edit["newText"].as_str().unwrap()],
        );
        lines.concat()
    };
    let delete = "Delete this copy of TestBig (not proven by a run)";
    assert_eq!(
        applied(action(&mut editor, tests, 11, delete)),
        TESTS.split("\nfunc TestBigAgain").next().unwrap()
    );
    let kept = applied(action(
        &mut editor,
        tests,
        11,
        "Keep this test, with //noren:keep",
    ));
    assert_eq!(module.folder.read("my m/a_test.go"), TESTS);

    type_in(&mut editor, tests, [9, 0, 0], "\n");
    marks(&mut editor, tests, &["copy 3 11:0"]);
    assert!(action(&mut editor, tests, 12, delete)["edit"].is_null());
    // The mark goes with a comment to keep it, and with an edit to its stand-in.
    for (place, text) in [([10, 0, 0], "//noren:keep"), ([5, 9, 9], "1")] {
        type_in(&mut editor, tests, place, text);
        marks(&mut editor, tests, &[]);
        assert!(editor.hover(tests, 12).contains("unsaved edits"));
        let [line, start, _] = place;
        type_in(
            &mut editor,
            tests,
            [line, start, start + text.len() as u32],
            "",
        );
        marks(&mut editor, tests, &["copy 3 11:0"]);
    }
    module.folder.write("my m/a_test.go", kept);
    module.noren(&["run"]).ok();
    assert_ne!(
        module.noren(&["prune", "--no-run", "--json"]).json()["candidates"][0]["name"],
        "TestBigAgain"
    );
    editor.leave();
}

#[test]
fn it_serves_several_modules_and_outlives_bad_messages() {
    let module = Module::recorded();
    module.folder.noren(&["demo", "-o", "shop"]).ok();
    let mut editor = module.edit(json!({}));
    for body in ["{", "[]", r#"{"id":7}"#] {
        editor.send(body);
        assert_eq!(
            editor.wait_for(|message| message["error"].is_object())["error"]["code"],
            -32700
        );
    }
    assert_eq!(
        editor.ask("textDocument/hover", json!({"position": "here"}))["error"]["code"],
        -32602
    );
    assert_eq!(
        editor.ask("textDocument/rename", json!({}))["error"]["code"],
        -32601
    );
    editor.notify(
        "textDocument/didChange",
        json!({"textDocument": {"uri": uri(&module.code)}}),
    );
    assert!(
        editor
            .hover(&module.folder.path("shop/cart/pricing.go"), 25)
            .contains("This line is run by")
    );
    assert!(editor.hover(&module.code, 5).contains("TestBig"));
    assert_eq!(editor.hover(&module.folder.path("elsewhere.go"), 5), "");
    assert!(editor.ask("shutdown", Value::Null)["result"].is_null());
    assert_eq!(editor.leave(), 0);
    assert_eq!(module.edit(json!({})).leave(), 1);
}

#[test]
#[ignore = "needs Neovim 0.11 or later on PATH"]
fn in_neovim_it_hovers_reruns_and_deletes_a_copy() {
    let module = Module::recorded();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/neovim.lua");
    let mut neovim = module.folder.command(
        "nvim",
        &[
            "--clean",
            "--headless",
            "-n",
            "-l",
            script.to_str().unwrap(),
            NOREN,
        ],
    );
    Ran::of(neovim.current_dir(module.folder.path("my m")))
        .ok()
        .says("all seen");
}

#[test]
fn a_weak_test_and_the_code_that_only_it_runs_are_marked() {
    let module = Module::unrecorded();
    let weak = "package m\n\nimport \"testing\"\n\nfunc TestBig(t *testing.T) { Big(20) }\n";
    module.folder.write("my m/a_test.go", weak).commit("weak");
    module.noren(&["run", "--facts"]).ok();
    let mut editor = module.edit(json!({}));
    marks(
        &mut editor,
        &module.code,
        &["uncovered 4 3:22", "hollow 4 3:1"],
    );
    assert!(
        editor
            .hover(&module.code, 5)
            .contains("only tests that check nothing run it")
    );
    editor.open(&module.tests);
    let found = marks(&mut editor, &module.tests, &["weak 3 4:0"]);
    assert_eq!(
        found[0]["message"],
        "TestBig checks nothing: it runs no assertion"
    );
}
