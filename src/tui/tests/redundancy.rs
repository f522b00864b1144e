//! The Redundancy view: its three lists, and the code beside them.

use super::screen::{Screen, report};
use crate::tui::theme::Role;

const TWO_FAMILIES: &str = r#"package m

import "testing"

func TestF(t *testing.T) {
	cases := map[string]struct {
		in   bool
		want int
	}{
		"find/yes":     {true, 1},
		"find/no":      {false, 0},
		"traverse/yes": {true, 1},
		"traverse/no":  {false, 0},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			if F(c.in) != c.want {
				t.Fail()
			}
		})
	}
}
"#;

fn two_families() -> Screen {
    let tests = [
        ("TestF", ""),
        ("TestF/find/yes", "[0,1],[1,1]"),
        ("TestF/find/no", "[0,1],[2,1]"),
        ("TestF/traverse/yes", "[0,1],[1,1]"),
        ("TestF/traverse/no", "[0,1],[2,1]"),
    ];
    Screen::with(&[
        ("a_test.go", TWO_FAMILIES),
        ("tobari/tobari.json", &report(&tests)),
    ])
}

#[test]
fn a_group_of_copies_is_one_row_that_unfolds() {
    two_families()
        .keys("2")
        .shows("▸ TestF/traverse/* 2 copies of TestF/find/*")
        .lacks("TestF/traverse/yes")
        .keys("l")
        .shows("TestF/traverse/yes copy of TestF/find/yes")
        .keys("j j h")
        .lacks("TestF/traverse/yes")
        .keys("d")
        .shows("2 tests dropped: 0 statements lost");
}

#[test]
fn the_panes_show_only_the_row_and_mark_the_words_that_differ() {
    two_families()
        .keys("2 / yes enter")
        .lacks("func TestF")
        .tints("traverse/yes\"", Role::RedundantTint)
        .tints("find/yes\"", Role::UniqueTint)
        .tints("{true, 1}", Role::Text);
}

#[test]
fn a_search_filters_the_list_and_stays_in_the_view() {
    for key in ["/", "f"] {
        Screen::demo()
            .keys(&format!("2 {key} basic enter"))
            .shows("Can go · TestTotal_Basic")
            .lacks("TestGet_ReturnsError")
            .keys("D")
            .shows("1 test dropped")
            .keys("esc")
            .shows("TestGet_ReturnsError")
            .keys(&format!("{key} nowhere"))
            .shows("No test fits");
    }
}

#[test]
fn the_spared_tests_and_the_smallest_suite_are_one_key_from_the_advice() {
    Screen::demo()
        .keys("2")
        .shows("╭ 3 tests can go")
        .shows("TestGet_ReturnsError copy of TestGet_Unknown")
        .keys("W / freeShippingFrom enter")
        .shows("TestFreeShippingAtThreshold only test with `goods == freeShippingFrom`")
        .keys("esc W")
        .shows("╭ 3 tests can go")
        .keys("L")
        .shows("proven minimum")
        .keys("esc")
        .shows("╭ 3 tests can go");
}
