//! What Explore shows of who checks each line, from stored results.

use super::screen::Screen;
use crate::tui::theme::Role;

fn screen() -> Screen {
    let mut screen = Screen::with_fixture("with-each-test");
    screen.keys("f a.go:5 enter");
    screen
}

#[test]
fn one_key_switches_the_overlay_and_a_line_with_no_mutant_has_no_mark() {
    let mut screen = screen();
    screen
        .shows("Line 5 is run by 2, checked by 1")
        .shows("✓ checks")
        .shows("weak");
    screen
        .keys("A")
        .shows("4 2 ✓ if a > b")
        .shows("5 1 ◆ a, b = b, a")
        .tints("a, b = b, a", Role::UniqueTint)
        .shows("6 }")
        .keys("x")
        .shows("Line 17 is run by 1, checked by none");
    screen.keys("A").shows("7 4 ≈ return a, b");
}

#[test]
fn a_selection_a_comparison_and_a_drop_show_the_checks_at_stake() {
    let mut screen = screen();
    screen
        .keys("f TestOrderWorks enter")
        .shows("5 2 │ ! a, b = b, a");
    screen
        .keys("c f TestOrder/swapped enter")
        .shows("only B checks 4 lines")
        .shows("5 2 │ B a, b = b, a");
    screen
        .keys("esc d")
        .shows("0 statements lost, the checks of 1 line at stake")
        .shows("- 5");
}
