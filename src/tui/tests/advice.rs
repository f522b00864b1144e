//! The advice in the header, and facts on the source.

use super::screen::Screen;

#[test]
fn the_header_leads_with_the_advice_and_the_details_explain_it() {
    let mut screen = Screen::demo();
    screen
        .shows("teashop 3 of 68 tests can go")
        .keys("f TestGet_ReturnsError enter i")
        .shows("It can go: copy of TestGet_Unknown.")
        .keys("esc d")
        .shows("2 of 67 tests can go")
        .keys("f FreeShippingAtThreshold enter i")
        .shows("Spared: only test with `goods == freeShippingFrom`");
}

#[test]
fn an_edited_test_gets_no_advice_until_it_is_recorded() {
    let mut screen = Screen::demo();
    screen
        .rewrite("money/money.go", "package money\n")
        .shows("no advice yet")
        .keys("!")
        .shows("No advice: money/money.go changed");
}

#[test]
fn a_line_that_only_a_weak_test_runs_is_marked_and_so_is_the_test() {
    Screen::demo()
        .keys("f money/money.go enter m m")
        .shows("!73 1 ◆")
        .shows("only tests that check nothing run it")
        .keys("f ZeroWays enter")
        .shows("TestSplit_ZeroWays weak");
}

#[test]
fn the_weak_tests_can_be_listed_and_the_summary_counts_their_code() {
    Screen::demo()
        .keys("v")
        .shows("All tests 1 ")
        .shows("TestSplit_ZeroWays")
        .keys("4")
        .shows("1 hollow");
}

#[test]
fn a_half_tried_condition_says_what_is_missing() {
    Screen::demo()
        .keys("f money/money.go enter m m j j")
        .shows("½75 2 │ if a < 0 { never true")
        .shows("`a < 0` never true");
}

#[test]
fn a_comparison_opens_on_the_fact_that_only_b_has() {
    Screen::demo()
        .keys("f TestTotalComprehensive enter c f FreeShippingAtThreshold enter")
        .shows("if goods >= freeShippingFrom { B: `goods == free")
        .shows("B: `goods == freeShippingFrom` A: `goods >= freeShippingFrom` false")
        .shows("only B 0")
        .shows("facts");
}
