//! What-if, comparing, and the views beside Explore.

use crossterm::event::{MouseButton, MouseEventKind};
use ratatui::layout::Size;

use super::screen::{Screen, report};
use crate::tui::theme::Role;

/// A and B are twins, and C alone runs `return 0`.
const TESTS: [(&str, &str); 3] = [
    ("A", "[0,1],[1,1]"),
    ("B", "[0,1],[1,1]"),
    ("C", "[0,1],[2,1]"),
];

#[test]
fn dropping_updates_the_source_the_verdicts_and_the_totals_and_can_be_undone() {
    let mut screen = Screen::with_tests(&TESTS);
    screen
        .keys("j j d esc")
        .shows("1 test dropped: 0 statements lost, 1 now unique, 1 test now essential");
    screen
        .shows("◆ B 1 unique")
        .shows("* 5 1 ◆ return 1")
        .shows("2 tests 100% of");
    screen
        .keys("j j j d esc")
        .shows("1 statement lost")
        .shows("- 5 0 ✗ return 1")
        .tints("return 1", Role::UncoveredTint);
    screen
        .keys("z")
        .shows("1 test dropped")
        .keys("Z")
        .lacks("dropped:")
        .keys("z Y");
    assert_eq!(screen.copied, ["ex/m\tA"]);
}

#[test]
fn the_plan_follows_pins_and_choices_outlive_a_reload_and_a_restart() {
    let mut screen = Screen::with_tests(&TESTS);
    screen
        .keys("L")
        .shows("leaves out 1 of 2 redundant tests")
        .shows("keep A")
        .shows("= B same blocks and counts");
    screen
        .keys("j p")
        .shows("Pinned B")
        .shows("keep B")
        .keys("1 D")
        .shows("⊘ A")
        .shows("⚑ B");
    screen
        .rewrite(
            "tobari/tobari.json",
            &report(&[TESTS[2], ("0", "[0,1]"), TESTS[0], TESTS[1]]),
        )
        .shows("⊘ A");
    let Screen { folder, app, .. } = screen;
    drop(app);
    Screen::open(folder).shows("⊘ A").shows("⚑ B");
}

#[test]
fn damaged_choices_are_reported_and_never_overwritten() {
    let mut screen = Screen::with(&[
        ("tobari/tobari.json", &report(&TESTS)),
        (".noren/choices.json", "{\"version\":1,"),
    ]);
    screen
        .shows("repair or remove it")
        .keys("D")
        .shows("not saved");
    assert_eq!(
        std::fs::read(screen.folder.path().join(".noren/choices.json")).unwrap(),
        b"{\"version\":1,"
    );
}

#[test]
fn two_tests_are_compared_on_the_source() {
    let mut screen = Screen::with_tests(&TESTS);
    screen
        .keys("j j c j j")
        .shows("A A · B C")
        .shows("only A 1 only B 1 both 1");
    screen
        .tints("return 1", Role::RedundantTint)
        .tints("return 0", Role::UniqueTint)
        .tints("if b", Role::SharedTint);
    assert_eq!(
        [
            screen.keys("n").app.tabs.explore().viewer().line(),
            screen.keys("n").app.tabs.explore().viewer().line()
        ],
        [5, 7]
    );
    screen.keys("esc").lacks("only A");
}

#[test]
fn a_candidate_stands_beside_its_stand_in() {
    let code =
        "package m\n\nfunc A(t *T) {\n\tF(true)\n}\n\nfunc B(t *T) {\n\tF(true)\n\t// again\n}\n";
    let mut screen = Screen::with(&[("tobari/tobari.json", &report(&TESTS)), ("a_test.go", code)]);
    screen
        .mouse(MouseEventKind::Down(MouseButton::Left), "Prune")
        .shows("Can go · B")
        .shows("Stand-in · A");
    screen
        .shows("9≠ // again")
        .tints("// again", Role::RedundantTint)
        .shows("a_test.go:7");
    screen
        .keys("enter")
        .shows("only A 0 only B 0 both 2")
        .keys("backspace")
        .shows("Can go · B");
}

#[test]
fn overlap_lists_pairs_and_neighbours_above_a_threshold() {
    let mut screen = Screen::with_tests(&TESTS);
    screen
        .keys("6")
        .shows("1 row")
        .shows("100% = A = B")
        .shows("a A · ==");
    screen
        .keys("<<<<<<<<<<")
        .shows("2 rows")
        .shows("4.8% ◆ C +1 -1")
        .keys("j enter")
        .shows("A A · B C");
}

#[test]
fn overlap_keeps_long_names_apart_and_its_neighbours_follow_the_cursor() {
    let name = |word: &str| format!("TestArguments_{word}_WithValidOnly_WithInvalidArgs");
    let names = ["Minimum", "Maximum", "Exact", "Range"].map(name);
    let mut screen = Screen::with_tests(&[
        (&names[0], "[0,1],[1,1]"),
        (&names[1], "[0,1],[1,1]"),
        (&names[2], "[0,1],[2,1]"),
        (&names[3], "[0,1],[2,1]"),
    ]);
    screen.keys("6").shows("2 rows");
    for word in ["Minimum", "Maximum", "Exact", "Range"] {
        screen.shows(word);
    }
    screen
        .shows("Nearest to · TestArguments_Exact")
        .shows("c TestArguments_Maximum")
        .keys("j")
        .shows("Nearest to · TestArguments_Maximum");
}

#[test]
fn the_summary_leads_to_functions_and_tests_at_either_level() {
    let mut screen = Screen::with_tests(&[("T", ""), ("T/a", "[0,1],[1,1]"), ("T/b", "[0,1]")]);
    screen
        .keys("4")
        .shows("◆ T/a 1")
        .shows("the best test gives 90% of it")
        .keys("t")
        .shows("◆ T 2");
    screen
        .keys("enter")
        .shows("F 3")
        .keys("j enter")
        .shows("Line 3");
}

#[test]
fn every_view_survives_any_size() {
    for mut screen in [Screen::demo(), Screen::with_tests(&[]), Screen::with(&[])] {
        for (width, height) in [(1, 1), (3, 30), (30, 3), (12, 12), (80, 24), (200, 50)] {
            screen.size = Size::new(width, height);
            for keys in [
                "2 G l",
                "W G tab G",
                "L G l",
                "tab G D",
                "3 G",
                "tab enter",
                "4 l G",
                "tab s d Z",
                "5 G tab G tab G",
                "6 G v",
            ] {
                assert_eq!(
                    screen.keys(keys).text().lines().count(),
                    usize::from(height)
                );
            }
        }
    }
}
