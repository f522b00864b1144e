//! Reading a test in Explore, and mending a weak one.

use ratatui::layout::Size;
use serde_json::{Value, json};

use super::explore::{FALSE, TRUE};
use super::screen::{Screen, report};
use crate::base::hash::sha256;
use crate::tui::theme::Role;

const TABLE: &str = "package m

func TestNo(t *testing.T) {
	cases := []struct{ name string }{
		{\"a\"},
		{\"b\"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { check(t, F(false)) })
	}
}
";

fn with_table() -> Screen {
    let tests = [
        ("TestNo", ""),
        ("TestNo/a", FALSE),
        ("TestNo/b", FALSE),
        ("TestYes", TRUE),
    ];
    Screen::with(&[
        ("a_test.go", TABLE),
        ("tobari/tobari.json", &report(&tests)),
    ])
}

#[test]
fn a_case_shows_its_row_and_its_loop_in_the_tree_and_in_a_lines_list() {
    let mut screen = with_table();
    screen.size = Size::new(80, 24);
    screen.keys("G").shows("Its source is not at hand");
    screen
        .keys("k l j")
        .shows("5 {\"a\"},")
        .shows("t.Run(c.name")
        .lacks("{\"b\"}");
    screen
        .keys("esc tab tab o enter j")
        .shows("TestNo/b")
        .shows("6 {\"b\"},");
    screen.keys("y");
    assert_eq!(screen.copied.len(), 1);
    assert!(!screen.copied[0].contains("^b$"), "{:?}", screen.copied);
    screen.keys("tab e G e");
    assert_eq!([0, 1].map(|nth| screen.edited[nth].line), [6, 10]);
    screen.keys("esc").tints("= TestNo/b", Role::Cursor);
}

#[test]
fn a_test_file_is_found_and_any_pane_can_have_the_whole_screen() {
    let mut screen = with_table();
    screen.keys("f a_test enter").shows("func TestNo");
    screen
        .keys("shift-tab +")
        .shows("func TestNo")
        .lacks("All tests");
    screen.keys("esc").shows("func TestNo").shows("All tests");
}

#[test]
fn a_failed_test_shows_its_whole_message_and_the_check_that_never_ran() {
    let code = "package m\n\nfunc TestA(t *testing.T) {\n\tfor range none() {\n\t\tassert.True(t, F(true) == 1)\n\t}\n}\n";
    let events = json!([{"line": 4, "kind": "loop", "assertionLine": 5}]);
    let checks = json!({"a_test.go": {"sha256": &sha256(code.as_bytes())[..16], "events": events}});
    let output = "    a_test.go:7: Not equal:\n    \texpected: 1\n    \tactual  : 2\n";
    let mut recorded: Value = serde_json::from_str(&report(&[("TestA", TRUE)])).unwrap();
    recorded["counts"][0]["noren"] =
        json!({"outcome": "fail", "output": output, "facts": "", "checks": checks});
    Screen::with(&[
        ("a_test.go", code),
        ("tobari/tobari.json", &recorded.to_string()),
    ])
    .keys("G")
    .shows("F TestA")
    .shows("expected: 1")
    .shows("actual : 2")
    .shows("5 ✗ assert.True");
}

#[test]
fn a_search_is_of_the_pane_that_has_the_focus_and_a_miss_moves_nothing() {
    let mut screen = with_table();
    screen.keys("f a.go:4 enter / returnx").shows("no match");
    screen.keys("esc").shows("Line 4 is run by 3");
    screen
        .keys("enter / o/b enter")
        .shows("Line 4 is run by 3 tests · o/b")
        .lacks("TestNo/a");
    screen.keys("tab / range enter e");
    assert_eq!(screen.edited[0].line, 8);
    screen.keys("esc esc esc").shows("TestNo/a");
}

#[test]
fn a_line_of_a_test_file_is_found_and_its_name_lists_its_tests() {
    let mut screen = with_table();
    screen.keys("f a_test.go").shows("test TestNo/b");
    screen.keys(":6 enter e").shows("Test · TestNo/b");
    assert_eq!(screen.edited[0].line, 6);
}

#[test]
fn a_tiny_window_shows_the_pane_that_has_the_focus() {
    let mut screen = with_table();
    screen.size = Size::new(20, 6);
    screen.keys("g").shows("All tests");
    screen.keys("f a.go:4 enter").shows("if b");
}

/// A report in which `TestA` has one event, on line 5 of this code.
fn report_with_event(code: &str, kind: &str) -> String {
    let events = json!([{"line": 3, "kind": "start"}, {"line": 5, "kind": kind}]);
    let checks = json!({"a_test.go": {"sha256": &sha256(code.as_bytes())[..16], "events": events}});
    let mut recorded: Value = serde_json::from_str(&report(&[("TestA", TRUE)])).unwrap();
    recorded["counts"][0]["noren"] = json!({"outcome": "pass", "facts": "", "checks": checks});
    recorded.to_string()
}

#[test]
fn a_weak_test_stays_listed_from_its_edit_until_it_has_run_with_a_check() {
    let logs = "package m\n\nfunc TestA(t *testing.T) {\n\tgot := F(true)\n\tt.Log(got)\n}\n";
    let mut screen = Screen::with(&[
        ("a_test.go", logs),
        ("tobari/tobari.json", &report_with_event(logs, "log")),
    ]);
    screen.shows("1 weak test: press v");
    screen
        .keys("v G")
        .shows("! TestA")
        .shows("To mend this weak test: press e")
        .keys("e");
    assert_eq!(screen.edited[0].line, 5);

    let checks = logs.replace("t.Log(got)", "assert.Equal(t, 1, got)");
    screen
        .rewrite("a_test.go", &checks)
        .keys("ctrl-l")
        .shows("~ TestA")
        .lacks("no longer weak");
    screen
        .rewrite(
            "tobari/tobari.json",
            &report_with_event(&checks, "assertion"),
        )
        .shows("1 test no longer weak")
        .shows("No test here is weak");
}

#[test]
fn a_test_that_cannot_be_followed_is_neither_mended_nor_strong() {
    let code = "package m\n\nfunc TestA(t *testing.T) {\n\tgot := F(true)\n\tt.Log(got)\n}\n";
    Screen::with(&[
        ("a_test.go", code),
        ("tobari/tobari.json", &report_with_event(code, "log")),
    ])
    .rewrite("tobari/tobari.json", &report_with_event(code, "subtest"))
    .lacks("no longer weak");
    Screen::with(&[
        ("a_test.go", code),
        ("tobari/tobari.json", &report_with_event(code, "subtest")),
    ])
    .keys("v")
    .shows("Could not tell of 1 test");
}

#[test]
fn a_test_that_always_skips_is_among_the_weak() {
    let code = "package m\n\nfunc TestA(t *testing.T) {\n\tt.Skip(\"later\")\n}\n";
    let mut recorded: Value = serde_json::from_str(&report(&[("TestA", "")])).unwrap();
    recorded["counts"][0]["noren"] = json!({"outcome": "skip"});
    Screen::with(&[
        ("a_test.go", code),
        ("tobari/tobari.json", &recorded.to_string()),
    ])
    .keys("v G")
    .shows("! TestA")
    .shows("weak: it always skips");
}

#[test]
fn tests_whose_checks_are_not_recorded_do_not_pass_for_strong() {
    with_table()
        .keys("v")
        .shows("The checks of 3 tests are not recorded");
}
