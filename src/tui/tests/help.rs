//! The palette, and the next step in the footer.

use crossterm::event::{KeyModifiers, MouseButton, MouseEventKind};
use ratatui::layout::Size;

use super::screen::{SOURCE, Screen};
use crate::tui::keymap::bindings;

fn small_demo() -> Screen {
    let mut screen = Screen::demo();
    screen.size = Size::new(80, 24);
    screen.settle();
    screen
}

#[test]
fn typing_filters_at_once_and_enter_runs_the_action() {
    let mut screen = small_demo();
    screen
        .keys("? similar")
        .shows("6 Overlap: the most similar tests")
        .lacks("Find a test")
        .keys("enter")
        .shows("The most similar tests");
    screen
        .keys("? W")
        .shows("That key")
        .keys("enter")
        .shows("Spared ·");
    screen.keys("? zzz").shows("No action or glyph fits");
    screen.keys("enter ? ?").lacks("Help");
    screen
        .keys("? summary")
        .mouse(MouseEventKind::Down(MouseButton::Left), "Summary: files")
        .shows("Statements by package");
}

#[test]
fn what_can_be_done_here_comes_first() {
    let mut screen = small_demo();
    let first_row = |screen: &mut Screen| {
        let row = screen.keys("?").position("Here").y + 1;
        let text = screen.text().lines().nth(row.into()).unwrap().to_owned();
        screen.keys("esc");
        text
    };
    assert!(first_row(screen.keys("tab")).contains("Prune: the tests that can go"));
    screen.keys("shift-tab");
    assert!(first_row(screen.keys("1 j j d")).contains("Delete the dropped tests"));
}

#[test]
fn enter_alone_starts_no_program() {
    let mut screen = Screen::with(&[]);
    screen.keys("?").shows("R Run and record all tests");
    screen.quick_keys("enter");
    assert!(!screen.app.tasks.is_running());
}

#[test]
fn an_action_that_is_not_available_says_why() {
    let mut screen = small_demo();
    screen
        .keys("? undo")
        .shows("Not now")
        .shows("z Undo a drop or a pin nothing to undo")
        .shows("B Undo the last deletion no test was deleted")
        .keys("enter")
        .shows("Nothing to undo");
    screen.keys("j j d ? undo").lacks("nothing to undo");
    screen.keys("enter").lacks("dropped");
    screen.keys("6 ? sort").shows("this list has one order");
    Screen::with(&[])
        .keys("? rerun")
        .shows("nothing is recorded yet");
}

#[test]
fn each_action_is_listed_whole_on_a_small_screen() {
    let mut screen = small_demo();
    for binding in bindings().iter().filter(|binding| binding.name != "help") {
        let key = binding.keys[0];
        screen.keys("?").keys_with(KeyModifiers::NONE, key);
        let text = screen.text();
        let row = text
            .lines()
            .nth(screen.position("That key").y as usize + 1)
            .unwrap();
        assert!(row.contains(binding.help), "{row}");
        screen.keys("esc");
    }
}

#[test]
fn the_glyphs_are_a_key_or_a_word_away() {
    let mut screen = small_demo();
    screen
        .keys("? tab")
        .shows("◆ unique: exactly one test runs it")
        .shows("Glyphs beside tests")
        .keys("tab")
        .shows("Here");
    screen.keys("pinned").shows("⚑ pinned");
}

#[test]
fn the_next_step_follows_the_state() {
    Screen::with(&[]).shows("Nothing is recorded: press R");
    let mut screen = small_demo();
    screen.shows("1 weak test: press v");
    screen.keys("v").shows("tests can go: press 2").keys("esc");
    screen.keys("2").shows("To delete 1 copy: press P");
    screen.keys("d").shows("To review the deletion: press P");

    let mut screen = Screen::with_tests(&[("TestYes", "[0,1],[1,1]")]);
    screen.shows("1 statement never ran: press x");
    screen.keys("G").lacks("press");
    screen
        .keys("2")
        .shows("For surer advice: press F")
        .keys("1");
    screen
        .rewrite("a.go", &SOURCE.replace("return 0", "b = !b\n\treturn 0"))
        .keys("ctrl-l g")
        .shows("To record your edits: press R");
}

#[test]
fn a_test_has_the_same_unique_statements_in_every_view() {
    let mut screen = Screen::demo();
    screen.size = Size::new(200, 50);
    screen
        .keys("f TestPutTea enter")
        .shows("TestPutTea 3 unique statements")
        .shows("statements, 3 unique")
        .keys("i")
        .shows("3 of them unique")
        .keys("esc 4")
        .shows("TestPutTea 3 ");
}

#[test]
fn a_key_with_several_uses_says_what_it_does_here() {
    let mut screen = small_demo();
    screen.keys("6 ?");
    let text = screen.text();
    let row = text.lines().find(|row| row.contains("│  enter ")).unwrap();
    assert!(row.contains("compare"), "{row}");
}
