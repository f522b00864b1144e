//! The Explore view, the finder and the prompt.

use crossterm::event::{KeyModifiers, MouseButton, MouseEventKind};
use proptest::prelude::*;
use ratatui::layout::Size;

use super::screen::{Edited, SOURCE, Screen, report};
use crate::tui::keymap::bindings;
use crate::tui::theme::Role;

pub const TRUE: &str = "[0,1],[1,3],[2,0]";
pub const FALSE: &str = "[0,1],[1,0],[2,1]";

fn three_tests() -> Screen {
    Screen::with_tests(&[
        ("TestNo", ""),
        ("TestNo/a", FALSE),
        ("TestNo/b", FALSE),
        ("TestYes", TRUE),
    ])
}

#[test]
fn the_first_screen_shows_each_class_on_the_source() {
    let mut screen = three_tests();
    screen
        .shows("ex/m 0 of 3 tests can go 100% of 3 statements covered")
        .shows("4 3 │ if b {")
        .shows("5 1 ◆ return 1")
        .shows("7 2 ≈ return 0");
    screen
        .tints("if b", Role::SharedTint)
        .tints("return 1", Role::UniqueTint)
        .tints("return 0", Role::RedundantTint);
    assert_eq!(
        Some(screen.buffer()[screen.position("return 1")].fg),
        screen.app.appearance.theme[Role::Keyword].fg
    );
}

#[test]
fn a_half_run_line_with_wide_characters_is_tinted_from_its_brace() {
    let source =
        "package m\n\nfunc F(s string) int {\n\tif s == \"日本語\" { return 1 }\n\treturn 0\n}\n";
    let report = r#"{"metadata":{"files":["a.go"],"all":[[0,3,22,4,22,1],[0,4,22,4,34,1]]},"counts":[{"name":"T","coverprofile":[[0,1]]}]}"#;
    let mut screen = Screen::with(&[("a.go", source), ("tobari/tobari.json", report)]);
    screen
        .shows("4 1 ✗ if s")
        .tints("if s", Role::UniqueTint)
        .tints(" { return", Role::UniqueTint)
        .tints("{ return", Role::UncoveredTint);
}

#[test]
fn moving_onto_a_test_shows_what_it_runs_runs_alone_and_missed() {
    let mut screen = three_tests();
    screen
        .keys("G")
        .shows("a.go · TestYes")
        .shows("5 1 ◆")
        .shows("7 2 ◇")
        .tints("return 0", Role::UncoveredTint);
    screen
        .keys("k l j")
        .shows("= a same lines as b")
        .shows("7 2 │")
        .keys("a")
        .shows("2 marked tests")
        .shows("7 2 ◆");
    screen.keys("esc esc").shows("7 2 ≈");
}

#[test]
fn a_line_leads_to_its_tests_and_back() {
    let mut screen = three_tests();
    screen
        .shows("Line 5 is run by one test")
        .shows("◆ TestYes ex/m 3 times");
    screen
        .keys("o")
        .shows("Line 7 is run by 2 tests, all redundant")
        .keys("enter j enter")
        .shows("a.go · TestNo/b");
    screen
        .keys("backspace")
        .lacks("a.go · TestNo/b")
        .tints("= TestNo/b", Role::Cursor);
}

#[test]
fn details_lead_to_a_stand_in() {
    three_tests()
        .keys("f No/a enter i")
        .shows("duplicate: another test")
        .shows("Scoped 66.7%")
        .keys("enter")
        .shows("· TestNo/b");
}

#[test]
fn the_trees_filter_and_sort() {
    let mut screen = three_tests();
    screen
        .keys("v v")
        .shows("Tests · redundant")
        .shows("= b")
        .lacks("1 unique")
        .keys("esc / yes enter")
        .lacks("▸ TestNo");
    screen.keys("esc s s");
    assert!(screen.position("1 unique").y < screen.position("▸ TestNo").y);
    let mut screen = Screen::demo();
    screen
        .keys("tab / stock enter")
        .shows("Files · stock")
        .lacks("cart.go");
}

#[test]
fn spans_search_and_the_finder_move_through_the_files() {
    let mut screen = Screen::demo();
    screen
        .keys("f RunningLow enter")
        .shows("stock/")
        .shows("func (s *Store) RunningLow")
        .keys("/ return enter")
        .tints("return", Role::Match);
    let files: std::collections::BTreeSet<_> = (0..40)
        .map(|_| {
            screen
                .keys("x")
                .shows("✗")
                .app
                .tabs
                .explore()
                .viewer()
                .file()
        })
        .collect();
    assert!(files.len() > 3);
}

#[test]
fn copies_the_command_and_edits_the_case() {
    let mut screen = Screen::demo();
    screen.keys("f member enter y e");
    assert_eq!(
        screen.copied,
        [r"go test -count=1 -run '^TestCoupons$/^10%_off_\(member\)$' example.com/teashop/cart"]
    );
    let Edited { path, line } = &screen.edited[0];
    assert!(
        std::fs::read_to_string(path)
            .unwrap()
            .lines()
            .nth(*line as usize - 1)
            .unwrap()
            .contains("10% off (member)")
    );
}

#[test]
fn the_mouse_selects_and_scrolls() {
    let mut screen = Screen::demo();
    screen
        .mouse(
            MouseEventKind::Down(MouseButton::Left),
            "= TestBulkDiscount ",
        )
        .shows("pricing.go · TestBulkDiscount");
    let top = screen.app.tabs.explore().viewer().cursor.top;
    assert_eq!(
        screen
            .mouse(MouseEventKind::ScrollDown, "pricing.go · ")
            .app
            .tabs
            .explore()
            .viewer()
            .cursor
            .top,
        top + 3
    );
}

#[test]
fn long_lines_scroll_sideways() {
    let source = SOURCE.replace("return 0", &format!("return 0 // {} END", "日".repeat(40)));
    Screen::with(&[("a.go", &source), ("tobari/tobari.json", &report(&[]))])
        .shows("›")
        .lacks("END")
        .keys("tab tab llllll")
        .shows("END");
}

#[test]
fn control_characters_never_reach_the_screen() {
    let source = SOURCE.replace("return 0", "return 0 // \x1b[31m\x07");
    let mut screen = Screen::with(&[
        ("a.go", &source),
        (
            "tobari/tobari.json",
            &report(&[(r"T\u001b[2J\n\u009b", TRUE)]),
        ),
    ]);
    for keys in ["", "G y", "i", "esc f"] {
        assert!(
            !screen
                .keys(keys)
                .shows("T␛[2J␊")
                .text()
                .replace('\n', "")
                .contains(char::is_control)
        );
    }
}

#[test]
fn stale_and_missing_sources_say_so() {
    let mut screen = three_tests();
    screen
        .rewrite("a.go", &format!("// Package m.\n{SOURCE}"))
        .shows("stale: edited since")
        .tints("return 1", Role::Text);
    std::fs::remove_file(screen.folder.path().join("a.go")).unwrap();
    screen
        .keys("ctrl-l")
        .shows("missing: no source")
        .shows("4 1 ◆ block 4.7,6.3 1 statement");
}

#[test]
fn with_nothing_to_open_it_says_how_to_record() {
    Screen::with(&[])
        .shows("No coverage report yet")
        .rewrite("tobari/tobari.json", &report(&[("T", TRUE)]))
        .shows("1 test");
}

#[test]
fn a_key_hides_generated_files() {
    let source = SOURCE.replacen(
        "package m\n\n",
        "// Code generated by x. DO NOT EDIT.\npackage m\n",
        1,
    );
    let mut screen = Screen::with(&[
        ("b/a.go", &source),
        ("b/tobari/tobari.json", &report(&[])),
        ("tobari/tobari.json", &report(&[("T", TRUE)])),
    ]);
    screen
        .shows("33.3% of 6 statements")
        .keys("H")
        .shows("Hiding 1 generated file")
        .shows("66.7% of 3 statements")
        .keys("H")
        .shows("33.3% of 6 statements");
}

#[test]
fn the_cursor_moves_within_the_prompt_and_the_finder() {
    let mut screen = three_tests();
    screen
        .keys("/ ys left e")
        .shows("Filter: ye▏s")
        .lacks("▸ TestNo");
    screen
        .keys("home delete end space a/b ctrl-w")
        .shows("Filter: es ▏");
    screen
        .keys("esc f o/b home N")
        .shows("› N▏o/b")
        .keys("enter")
        .shows("a.go · TestNo/b");
}

#[test]
fn a_character_typed_with_alt_gr_is_that_character() {
    let alt_gr = KeyModifiers::CONTROL | KeyModifiers::ALT;
    for modifiers in [alt_gr, alt_gr | KeyModifiers::SHIFT] {
        for character in ["?", "/", "[", "]", "{", "}", "<", ">", "|"] {
            // The header has the time.
            let plain = three_tests().keys(character).text();
            let typed = three_tests().keys_with(modifiers, character).text();
            assert!(typed.lines().skip(1).eq(plain.lines().skip(1)), "{typed}");
        }
        three_tests()
            .keys("/")
            .keys_with(modifiers, r"@[\€ą")
            .shows(r"@[\€ą▏");
        three_tests()
            .keys("f")
            .keys_with(modifiers, "{~ł")
            .shows("{~ł▏");
    }
}

#[test]
fn ctrl_and_alt_with_a_letter_is_still_a_ctrl_key() {
    let held = KeyModifiers::CONTROL | KeyModifiers::ALT;
    let with_ctrl = three_tests().keys("G ctrl-d").below_header();
    assert_eq!(
        three_tests().keys("G").keys_with(held, "d").below_header(),
        with_ctrl
    );
}

#[test]
fn an_unnamed_scope_has_a_label_wherever_it_is_shown() {
    let mut screen = Screen::with_tests(&[("", "[0,1],[1,1]")]);
    screen.keys("G").shows("a.go · (unnamed)");
    screen.keys("e").shows("where (unnamed) is written");
    screen
        .keys("home f unnamed enter")
        .shows("a.go · (unnamed)");
}

fn keys_that_start_no_go() -> Vec<&'static str> {
    let keys = bindings().into_iter().map(|binding| binding.keys[0]);
    keys.filter(|key| !["r", "R", "V", "F", "P", "B", "5"].contains(key))
        .collect()
}

proptest! {
    #![proptest_config(crate::testing::seeded(40))]
    #[test]
    fn any_keys_at_any_size_fill_the_screen_without_a_panic(
        steps in prop::collection::vec((prop::sample::select(keys_that_start_no_go()), 1..90u16, 1..30u16), 40),
        empty in prop::bool::weighted(0.2),
    ) {
        let mut screen = if empty { Screen::with(&[]) } else { Screen::demo() };
        for (key, width, height) in steps.into_iter().chain([("?", 1, 1)]) {
            screen.size = Size::new(width, height);
            prop_assert_eq!(screen.settle().keys(key).text().lines().count(), usize::from(height));
        }
    }
}

#[test]
fn a_long_file_name_takes_the_place_of_its_bar() {
    let name = "bash_completionsV2.go";
    let report = report(&[("TestTrue", TRUE)]).replace("a.go", name);
    let mut screen = Screen::with(&[(name, SOURCE), ("tobari/tobari.json", &report)]);
    screen.size = Size::new(80, 24);
    screen.settle().shows("…sh_completionsV2 66.7%");
}

#[test]
fn the_finder_goes_to_a_line_of_a_file() {
    Screen::demo()
        .keys("f pricing:25")
        .shows("line cart/pricing.go:25")
        .keys("enter")
        .shows("Line 25 is run by")
        .keys("f money.go:99999 enter")
        .shows("money/money.go")
        .shows("has no statement");
}
