//! Scoped coverage by the call graph.

use crate::support::pty::Pty;
use crate::support::{Folder, NOREN, Ran, column, report};

/// The functions from line 23 on have a line each.
const CODE: &str = r#"package m

import "sort"

type Shape interface{ Area() }
type Square struct{}
type Circle struct{}
type byLength []string

func Start(deep bool) {
	if deep {
		Draw(Square{})
		next := byValue
		go next()
		func() { inClosure() }()
		generic(1)
		sort.Sort(byLength{})
	}
}

func Draw(shape Shape) { shape.Area() }

func (Square) Area()                  { _ = 1 }
func byValue()                        { _ = 1 }
func inClosure()                      { _ = 1 }
func generic[T any](T)                { _ = 1 }
func (b byLength) Len() int           { return 0 }
func (b byLength) Less(i, j int) bool { return false }
func (b byLength) Swap(i, j int)      { _ = 1 }
func (Circle) Area()                  { _ = 1 }
func Other() Shape                    { return Circle{} }
"#;

fn recorded() -> Folder {
    let folder = Folder::module();
    folder.write("a.go", CODE);
    folder
        .tests(&[("TestOther", "Other()"), ("TestStart", "Start(false)")])
        .record();
    folder
}

fn with_graph(folder: &Folder, arguments: &[&str]) -> Ran {
    Ran::of(
        folder
            .command(NOREN, arguments)
            .env_remove("NOREN_CALL_GRAPH"),
    )
    .ok()
}

fn kinds(ran: &Ran) -> String {
    column(&ran.json()["tests"], "scope").join(" ")
}

#[test]
#[ignore = "downloads golang.org/x/tools"]
fn a_test_is_measured_against_what_it_could_call_and_not_a_type_that_cannot_arrive() {
    let folder = recorded();
    let module = folder.read("go.mod");
    let shown = with_graph(&folder, &["show", "a.go", "--test", "TestStart"]).out;
    let missed: Vec<bool> = shown
        .lines()
        .rev()
        .take(9)
        .map(|line| line.contains('◇'))
        .collect();
    assert_eq!(
        missed,
        [false, false, true, true, true, true, true, true, true],
        "{shown}"
    );

    let listed = with_graph(&folder, &["tests", "--json"]);
    assert_eq!(kinds(&listed), "calls calls");
    assert_eq!(listed.json()["tests"][1]["scoped_coverage"], 1.0 / 16.0);
    assert_eq!(folder.read("go.mod"), module);
    assert!(!folder.path("go.sum").exists());

    let export = with_graph(&folder, &["export", "--format", "tobari"]).out;
    let elsewhere = Folder::empty();
    let opened = elsewhere
        .write("e.json", export)
        .noren(&["tests", "--json", "e.json"]);
    assert_eq!(kinds(&opened), "calls calls");
    assert_eq!(opened.json()["tests"][1]["scoped_coverage"], 1.0 / 16.0);
}

#[test]
#[ignore = "downloads golang.org/x/tools"]
fn code_that_is_edited_or_does_not_build_goes_by_functions() {
    let folder = recorded();
    folder.edit("a.go", "generic(1)", "generic(2)");
    with_graph(&folder, &["tests"]).says("recorded with other sources");
    folder.edit("a.go", "generic(2)", "missing()");
    with_graph(&folder, &["tests"]).says("undefined: missing");
    assert_eq!(
        kinds(&with_graph(&folder, &["tests", "--json"])),
        "functions functions"
    );
}

#[test]
#[ignore = "downloads golang.org/x/tools"]
fn the_explorer_shows_the_way_to_a_missed_line() {
    let folder = recorded();
    let on = [("NOREN_CALL_GRAPH", "on")];
    let mut pty = Pty::start(&[NOREN], folder.root(), (120, 60), &on);
    pty.wait_for("TestStart")
        .send("G")
        .wait_for("◇ func byValue");
    pty.send("\t\t/Square) Area\r")
        .wait_for("turned away before a.go:11");
    pty.wait_for("Start → Draw → Square.Area");
}

#[test]
#[ignore = "downloads golang.org/x/tools"]
fn a_narrow_line_pane_still_says_where_the_test_turned_away() {
    let folder = recorded();
    let on = [("NOREN_CALL_GRAPH", "on")];
    let mut pty = Pty::start(&[NOREN], folder.root(), (70, 60), &on);
    pty.wait_for("TestStart")
        .send("G")
        .wait_for("◇ func byValue");
    pty.send("\t\t/Square) Area\r")
        .wait_for("turned away before")
        .wait_for("   a.go:11");
}

#[test]
fn without_a_graph_the_figure_says_that_it_goes_by_functions() {
    let folder = recorded();
    folder.write(".noren.toml", "call_graph = false");
    with_graph(&folder, &["tests"])
        .says("~12.5%")
        .says("the call graph is turned off");
    assert_eq!(
        kinds(&folder.noren_without_go(&["tests", "--json", "--no-config"])),
        "functions functions"
    );
}

#[test]
fn a_tobari_report_keeps_its_own_rows() {
    let folder = Folder::module();
    folder.write("r.json", report("a.go", &[("TestA", "[0,1],[1,0]")]));
    let listed = with_graph(&folder, &["tests", "--json", "r.json"]);
    assert_eq!(kinds(&listed), "calls");
    assert_eq!(listed.json()["tests"][0]["scoped_coverage"], 0.5);
}
