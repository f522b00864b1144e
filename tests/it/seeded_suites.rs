//! Generated suites on generated mutants: no offered test fails where its stand-in passes.

use std::collections::BTreeSet;
use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::support::Folder;
use crate::support::shop::offers;

const FUNCTIONS: usize = 260;
const MUTANTS: usize = 60;

/// Each number in braces is one that a mutant changes. `code` takes the mutant's from the
/// environment, so that all share one build.
const CODE: &str = r#"package m

import ("os"; "strconv")

var mutant, _ = strconv.Atoi(os.Getenv("MUTANT"))

// at gives n, or another number under a mutant of its site.
func at(site, n int) int {
	if mutant/3 == site {
		return n + []int{1, -1, 1 - 2*n}[mutant%3]
	}
	return n
}

var Base = {0}

type Box struct{ A, B int; items []int }

func New() *Box { return &Box{A: {0}, B: {0}, items: make([]int, {0})} }
func (b *Box) Add(n int) { b.A += n * {1}; b.B += n + {0}; b.items = append(b.items, n+{0}) }
func (b *Box) Reset() { b.A, b.B, b.items = {0}, {0}, b.items[:{0}] }
func (b *Box) Len() int { return len(b.items) + {0} }
func (b *Box) Items() []int { return b.items[{0}:] }
func (b *Box) Each(f func(int)) { for _, n := range b.items { f(n * {1}) } }
func Up(n int) int { return n*{2} + Base }
func Down(n int) int { return (n - Base) / {2} }
func Max(list []int) int {
	if {0} != 0 { list[0] = 0 }
	return max(list[0], list[1]+{0})
}
"#;

/// Pieces of a test. `N` is a number, `V(x)` a comparison of `x` with its right value, and `b` a box.
const PIECES: [&str; 22] = [
    "b.Add(N)",
    "b.Add(Up(N))",
    "b.Reset()",
    "b = New()",
    "if V(b.A) { t.Fail() }",
    "if V(b.B) { t.Fail() }",
    "if V(b.Len()) { t.Fatal() }",
    "if V(b.A) { t.Log() }",
    "if V(b.B) { return }",
    "if V(b.Len()) { t.Skip() }",
    "if V(b.A) && V(b.B) { t.Fail() }",
    "if V(b.A) || V(b.B) { t.Fail() }",
    "if V(b.Len()) { b.Reset() }",
    "if b.A != b.B { t.Log() }",
    "if V(Up(N)) { t.Fail() }",
    "if Down(Up(N)) != N { t.Fail() }",
    "for _, n := range b.Items() { if n < 1 { t.Fail() } }",
    "{ sum := 0; b.Each(func(n int) { sum += n }); if V(sum) { t.Fail() } }",
    "{ list := []int{N, 1}; Max(list); if V(list[0]) { t.Fail() } }",
    "if V(Max([]int{N, 1})) { t.Fail() }",
    "{ ok := true; if V(b.A) { ok = false }; if !ok { t.Fail() } }",
    "defer func() { recover() }()",
];

/// The pieces of one function, each with its number, and where its subtests begin.
type Function = (Vec<(&'static str, usize)>, usize);

fn with_sites(code: &str) -> String {
    let mut site = 0;
    let numbers = regex::Regex::new(r"\{(\d)\}").unwrap();
    let with_site = |found: &regex::Captures<'_>| {
        site += 1;
        format!("at({site}, {})", &found[1])
    };
    numbers.replace_all(code, with_site).into_owned()
}

/// The tests, in which `compare` writes each comparison from its number and its operand.
fn suite(functions: &[Function], mut compare: impl FnMut(usize, &str) -> String) -> String {
    let mut text = "package m\n\nimport \"testing\"\n".to_owned();
    for (number, (pieces, subtests_from)) in functions.iter().enumerate() {
        writeln!(
            text,
            "\nfunc Test{number}(t *testing.T) {{\nb := New()\n_ = b"
        )
        .unwrap();
        for (at, (piece, n)) in pieces.iter().enumerate() {
            let piece = piece.replace("(N", &format!("({n}"));
            let piece = piece.replace("{N", &format!("{{{n}"));
            let piece = piece.replace("= N ", &format!("= {n} "));
            if at >= *subtests_from {
                writeln!(text, "t.Run(\"s{at}\", func(t *testing.T) {{ {piece} }})").unwrap();
            } else {
                writeln!(text, "{piece}").unwrap();
            }
        }
        text += "}\n";
    }
    let comparisons = regex::Regex::new(r"V\((.*?)\) ([{&|])").unwrap();
    let mut count = 0;
    let written = |found: &regex::Captures<'_>| {
        count += 1;
        format!("{} {}", compare(count, &found[1]), &found[2])
    };
    comparisons.replace_all(&text, written).into_owned()
}

/// Writes tests that pass, by first running them to learn each value.
fn write_suite(folder: &Folder, functions: &[Function]) {
    let learning = suite(functions, |number, operand| {
        format!("tell({number}, {operand})")
    });
    let tell = "\nfunc tell(number, n int) bool { println(\"value\", number, n); return false }\n";
    folder.write("a_test.go", learning + tell);
    let told = folder.run("go", &["test", "-v", "."]).ok().out;
    let text = suite(functions, |number, operand| {
        let prefix = format!("value {number} ");
        let value = told.lines().find_map(|line| line.strip_prefix(&prefix));
        format!("{operand} != {}", value.unwrap_or("0"))
    });
    folder.write("a_test.go", text);
}

/// The test functions that fail under a mutant. One that crashes must hide no other.
fn failing(folder: &Folder, mutant: usize, functions: &BTreeSet<&str>) -> BTreeSet<String> {
    let mut failing = BTreeSet::new();
    let mut open = functions.clone();
    while !open.is_empty() {
        let pattern = format!("-test.run=^({})$", Vec::from_iter(open.clone()).join("|"));
        let mut command = folder.command("./m.test", &["-test.v", &pattern]);
        let output = command.env("MUTANT", mutant.to_string()).output().unwrap();
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            let words = Vec::from_iter(line.split_whitespace());
            if let ["---", outcome, name, ..] = words[..] {
                open.remove(name);
                failing.extend((outcome == "FAIL:").then(|| name.to_owned()));
            }
        }
    }
    failing
}

#[test]
#[ignore = "slow: runs a generated suite under each mutant"]
fn no_offered_test_fails_where_its_stand_in_passes() {
    let pieces = prop::collection::vec((select(&PIECES[..]), 1..3usize), 1..5);
    let functions = prop::collection::vec((pieces, 0..12usize), FUNCTIONS);
    for seed in [1, 2] {
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let mut runner = TestRunner::new_with_rng(Config::default(), random);
        let folder = Folder::module();
        folder.write("a.go", with_sites(CODE));
        write_suite(&folder, &functions.new_tree(&mut runner).unwrap().current());
        let offers = offers(&folder.record().json(&["prune"]));
        assert!(offers.len() > FUNCTIONS / 10, "{offers:?}");

        let pairs = offers.iter().map(|offer| Vec::from_iter(offer.split(' ')));
        let pairs = Vec::from_iter(pairs.map(|words| (words[0], words[2])));
        let function_of = |name: &'_ str| name.split('/').next().unwrap().to_owned();
        let named = pairs.iter().flat_map(|&(test, stand_in)| [test, stand_in]);
        let named = BTreeSet::from_iter(named.map(function_of));
        let named = named.iter().map(String::as_str).collect();
        folder.run("go", &["test", "-c", "-o", "m.test"]).ok();
        let mut kills = 0;
        for mutant in 3..MUTANTS {
            let failing = failing(&folder, mutant, &named);
            for &(test, stand_in) in pairs.iter().filter(|pair| failing.contains(pair.0)) {
                kills += 1;
                assert!(
                    failing.contains(&function_of(stand_in)),
                    "seed {seed}, mutant {mutant}: {test} fails and {stand_in} does not in\n{}",
                    folder.read("a_test.go")
                );
            }
        }
        assert!(kills > pairs.len(), "{kills}");
    }
}
