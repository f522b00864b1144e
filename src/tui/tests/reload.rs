//! Following a report that is written again.

use super::screen::{Screen, report};
use crate::tui::theme::Role;

const REPORT: &str = "tobari/tobari.json";
const TRUE: &str = "[0,1],[1,1]";
const FALSE: &str = "[0,1],[2,1]";

#[test]
fn a_reload_keeps_the_place_and_says_what_changed() {
    let mut screen = Screen::with_tests(&[("TestB", ""), ("TestB/x", TRUE), ("TestB/y", "[0,1]")]);
    screen.keys("G l j space j").rewrite(
        REPORT,
        &report(&[
            ("TestA", FALSE),
            ("TestB", ""),
            ("TestB/x", "[0,1]"),
            ("TestB/y", "[0,1]"),
        ]),
    );
    screen.shows("Reloaded: 1 test added, 1 line gained, 3 lines lost, 1 test newly redundant");
    screen
        .shows("● = x")
        .tints("= y", Role::Cursor)
        .shows("- 5 0")
        .shows("+ 7 1");
}

#[test]
fn half_a_file_keeps_the_old_data_until_the_rest_arrives() {
    let mut screen = Screen::with_tests(&[("TestA", TRUE)]);
    let next = report(&[("TestA", TRUE), ("TestB", FALSE)]);
    screen
        .rewrite(REPORT, &next[..60])
        .shows("TestA")
        .shows("cut short at line 1 column 60");
    screen
        .rewrite(REPORT, &next)
        .shows("TestB")
        .lacks("warning");
}

#[test]
fn a_partial_rerun_offers_to_keep_the_rest() {
    let mut screen = Screen::with_tests(&[("TestA", TRUE), ("TestB", FALSE), ("TestC", FALSE)]);
    screen
        .keys("G")
        .rewrite(REPORT, &report(&[("TestA", "[0,1]")]))
        .shows("without 2 earlier tests")
        .lacks("TestC");
    screen
        .keys("K")
        .shows("3 tests")
        .shows("a.go · TestC")
        .shows("⊂ TestA");
    screen
        .rewrite(REPORT, &report(&[("TestB", TRUE)]))
        .shows("3 tests")
        .shows("⊂ TestA")
        .shows("◆ TestB");
}

#[test]
fn only_the_changed_report_is_parsed_again() {
    let mut screen = Screen::with(&[
        (REPORT, &report(&[("TestA", TRUE)])),
        ("b/tobari/tobari.json", &report(&[("TestB", FALSE)])),
    ]);
    screen
        .rewrite("b/tobari/tobari.json", &report(&[("TestB", TRUE)]))
        .shows("2 tests newly redundant");
    assert_eq!(
        (
            screen.app.scene.loaded().reports,
            screen.app.scene.loaded().parsed
        ),
        (2, 1)
    );
}
