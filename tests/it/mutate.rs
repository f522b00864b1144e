//! `noren mutate`, and what shows its results, with real Go.

use serde_json::{Value, json};

use crate::support::pty::Pty;
use crate::support::{Folder, NOREN, Ran, column};

const CODE: &str = r#"package m

import "log"

func Big(n int) bool {
	return n >= 8
}

func Double(n int) int {
	log.Printf("doubling %d", n+1)
	return n * 2
}

var total int

func Add(n int) {
	total += n
	total++
}

func Never() int { return 3 }
"#;
const BIG: (&str, &str) = ("TestBig", "if !Big(20) || Big(1) { t.Fail() }");
const DOUBLE: (&str, &str) = ("TestDouble", "if Double(3) == 0 { t.Fail() }");
const ADD: (&str, &str) = ("TestAdd", "Add(2)");
const EDGE: (&str, &str) = ("TestEdge", "if !Big(8) { t.Fail() }");

fn recorded(code: &str, tests: &[(&str, &str)]) -> Folder {
    let folder = Folder::module();
    folder.write("a.go", code);
    record(&folder, tests);
    folder
}

fn record(folder: &Folder, tests: &[(&str, &str)]) {
    folder.tests(tests).noren(&["run"]).ok();
}

/// Each as `LINE ORIGINAL>REPLACEMENT FIELD`.
fn rows(answer: &Value, list: &str, field: &str) -> Vec<String> {
    let describe = |row: &Value| {
        let text = |name: &str| row[name].as_str().unwrap();
        let change = format!("{}>{}", text("original"), text("replacement"));
        format!("{} {change} {}", row["line"], text(field))
    };
    answer[list]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

fn survivor<'a>(answer: &'a Value, replacement: &str) -> &'a Value {
    let mut all = answer["survivors"].as_array().unwrap().iter();
    all.find(|row| row["replacement"] == replacement).unwrap()
}

#[test]
#[ignore = "slow: starts go many times"]
fn each_survivor_says_what_it_needs_and_stays_until_a_test_gives_that() {
    let folder = recorded(CODE, &[BIG, DOUBLE, ADD]);
    let first = folder.json(&["mutate"]);
    assert_eq!(
        rows(&first, "survivors", "needs"),
        [
            "16 {>{ return; check",
            "6 >=>> input",
            "11 *>/ check",
            "11 2>3 check",
            "6 8>9 input"
        ]
    );
    let edge = survivor(&first, ">");
    assert_eq!(edge["reason"], "no test has `n == 8`");
    assert_eq!(edge["extend"]["name"], "TestBig");
    assert_eq!(survivor(&first, "{ return;")["stands_for"], 3);
    assert_eq!(first["mutants"]["uncovered"], 2);
    let text = folder.noren(&["mutate"]).ok();
    assert!(!text.out.contains("n >= 9") && !text.err.contains("private copy"));
    text.says("a.go:6 in Big: needs an input")
        .says("- return n >= 8 + return n > 8");
    let gaps = folder.json(&["gaps"]);
    assert_eq!(
        column(&gaps["survivors"], "function"),
        ["Add", "Big", "Double"]
    );

    let id = edge["id"].as_str().unwrap();
    folder.tests(&[BIG, DOUBLE, ADD, EDGE]);
    folder
        .noren(&["mutate", "--id", id])
        .exits(125)
        .says("record again");
    record(&folder, &[BIG, DOUBLE, ADD, EDGE]);
    let second = folder.json(&["mutate"]);
    assert_eq!(second["run_now"], first["mutants"]["survived"]);
    assert_eq!(
        column(&second["survivors"], "function"),
        ["Add", "Double", "Double"]
    );

    folder.edit("a.go", "func Big", "// Moved down.\n\nfunc Big");
    record(&folder, &[BIG, DOUBLE, ADD, EDGE]);
    folder
        .noren(&["mutate", "--id", id])
        .ok()
        .says("private copy")
        .says("a.go:8: `>=` to `>` is killed by TestEdge");
    record(&folder, &[BIG, DOUBLE, ADD, ("TestEdge", "Big(8)")]);
    folder.noren(&["mutate", "--no-run", "--id", id]).exits(125);
    assert_eq!(
        survivor(&folder.json(&["mutate", "--id", id]), ">")["needs"],
        "check"
    );
    folder
        .noren(&["mutate", "--id", "0123456789"])
        .exits(2)
        .says("no mutant here has the id");
}

const EVERY_KIND: &str = r#"package m

import (
	"errors"
	"strings"
)

var calls int

var table = build()

func build() []int { return []int{1, 2} }

func check(s string) error {
	if s == "" {
		return errors.New("empty")
	}
	return nil
}

func Words(text string, most int) (words []string, err error) {
	calls++
	for _, word := range strings.Split(text, " ") {
		if word == "-" || strings.HasPrefix(word, "!") && len(word) > 1 {
			continue
		}
		if err := check(word); err != nil {
			return nil, err
		}
		if len(words) >= most {
			break
		}
		words = append(words, word[1:len(word)])
	}
	return words, nil
}

func Count(n int) int {
	i := 0
	for i < n {
		i++
	}
	return i + table[0]
}
"#;

#[test]
fn verdicts_are_those_of_a_process_for_each_mutant_and_test() {
    let folder = recorded(
        EVERY_KIND,
        &[
            (
                "TestWords",
                r#"if w, _ := Words("xa - xb xc", 2); len(w) != 2 || w[1] != "b" { t.Fail() }"#,
            ),
            ("TestNeedsWords", "if calls != 1 { t.Fail() }"),
            (
                "TestOnce",
                "if table[1]++; table[1] != 3 || Count(0) != 1 { t.Fail() }",
            ),
            ("TestEmpty", r#"Words("", 1)"#),
            ("TestCount", "if Count(1000) != 1001 { t.Fail() }"),
        ],
    );
    let quick = folder.json(&["mutate"]);
    let mut command = folder.command(NOREN, &["mutate", "--again", "--json"]);
    let thorough = Ran::of(command.env("NOREN_MUTANT_THOROUGH", "1"))
        .ok()
        .json();
    let results = rows(&quick, "results", "result");
    assert_eq!(results, rows(&thorough, "results", "result"));
    assert_eq!(quick["survivors"], thorough["survivors"]);
    for expected in [
        "12 1>2 killed",
        "22 ++>-- killed",
        "25 continue>break killed",
        "27 err != nil>false && err != nil killed",
        "31 break>continue survived",
        "33 1>1+1 killed",
        "41 ++>-- killed",
    ] {
        assert!(
            results.contains(&expected.to_owned()),
            "{expected}: {results:#?}"
        );
    }
    assert!(!results.iter().any(|row| row.starts_with("16 \"empty")));
    let mut all = quick["results"].as_array().unwrap().iter();
    assert_eq!(
        all.find(|row| row["line"] == 41).unwrap()["cause"],
        "endless loop"
    );
}

#[test]
fn neither_a_file_left_behind_nor_a_lost_cache_is_a_kill() {
    let code = r#"package m

import "os"

//noren:ignore
func Lock() bool { return os.Mkdir("lock", 0o700) == nil }

func Unlock() { _ = os.Remove("lock") }

func Price() int { return 3 }

var memo = map[int]int{}

//noren:ignore
func Fib(n int) int {
	if v, ok := memo[n]; ok || n < 2 {
		return max(v, n%2*(1-n/2))
	}
	return keep(n, Fib(n-1)+Fib(n-2))
}

func keep(n, v int) int {
	memo[n] = v
	return v
}
"#;
    let job = ("TestJob", "if !Lock() { t.FailNow() }; Price(); Unlock()");
    let folder = recorded(
        code,
        &[job, ("TestFib", "if Fib(22) != 17711 { t.Fail() }")],
    );
    let mut command = folder.command(NOREN, &["mutate", "--json"]);
    let answer = Ran::of(command.env("RAYON_NUM_THREADS", "1")).json();
    let results = rows(&answer, "results", "result");
    for expected in ["10 3>0 survived", "23 memo[n] = v> survived"] {
        assert!(results.contains(&expected.to_owned()), "{results:#?}");
    }
}

#[test]
fn a_tests_data_is_part_of_it() {
    let tests = r#"package m

import (
	_ "embed"
	"os"
	"testing"
)

//go:embed in/embedded
var embedded string

func TestBig(t *testing.T) {
	opened, _ := os.ReadFile("in/opened")
	if Big(20) != (len(opened) > 0) && embedded != "" {
		t.Fail()
	}
}
"#;
    let folder = Folder::module();
    folder.write("a.go", CODE).write("a_test.go", tests);
    folder
        .write("in/embedded", "x")
        .write("in/opened", "x")
        .commit("first");
    let counts = |arguments: &[&str]| {
        folder.noren(&["run"]).ok();
        folder.json(&[&["mutate"], arguments].concat())["mutants"].clone()
    };
    assert_eq!(counts(&[])["killed"], 3);
    folder.write("in/embedded", "");
    assert_eq!(counts(&[])["killed"], 0);
    folder.commit("second").write("in/opened", "");
    assert_eq!(counts(&["--since", "HEAD"])["survived"], 5);
}

#[test]
fn shards_come_together_and_a_missing_one_is_no_pass() {
    let folder = recorded(CODE, &[BIG, DOUBLE, ADD]);
    folder
        .noren(&["mutate", "--budget", "0s"])
        .exits(125)
        .says("stopped");
    folder
        .noren(&["export", "--format", "stryker"])
        .exits(2)
        .says("noren mutate");
    for (shard, copy) in [("1/2", "one"), ("2/2", "two")] {
        folder.noren(&["mutate", "--shard", shard]).ok();
        folder.run("cp", &["-r", ".noren", copy]).ok();
        std::fs::remove_file(folder.path(".noren/mutants.json")).unwrap();
    }
    folder
        .noren(&["mutate", "--no-run", "--min-score", "1", "one"])
        .exits(125)
        .says("were not tried");
    let merged = folder.json(&["mutate", "--no-run", "one", "two"]);
    assert_eq!(merged["results"], folder.json(&["mutate"])["results"]);

    let score = merged["score"].as_f64().unwrap();
    folder
        .noren(&["mutate", "--min-score", &score.floor().to_string()])
        .ok();
    folder.write(".noren.toml", "[mutate]\nmin_score = 99\n");
    folder
        .noren(&["mutate", "--format", "github"])
        .exits(1)
        .says("::error file=a.go,line=6,endLine=6,title=noren%3A survivor::")
        .says("below 99%");

    let report = folder.noren(&["export", "--format", "stryker"]).ok().json();
    let mut mutants = report["files"]["a.go"]["mutants"]
        .as_array()
        .unwrap()
        .iter();
    let edge = mutants.find(|mutant| mutant["replacement"] == ">").unwrap();
    let place = json!({"start": {"line": 6, "column": 11}, "end": {"line": 6, "column": 13}});
    assert_eq!(
        (&edge["status"], &edge["location"]),
        (&json!("Survived"), &place)
    );
    let mut tests = report["testFiles"]["a_test.go"]["tests"]
        .as_array()
        .unwrap()
        .iter();
    assert_eq!(
        tests
            .find(|test| test["id"] == edge["coveredBy"][0])
            .unwrap()["name"],
        "TestBig"
    );
}

#[test]
fn a_diff_brings_its_lines_and_what_its_lost_tests_ran() {
    let table = |rows: &str| {
        format!(
            "for _, c := range []struct{{ name string; f func() }}{{\n{rows}\n}} {{ \
             t.Run(c.name, func(t *testing.T) {{ c.f() }}) }}"
        )
    };
    let add = "{\"add\", func() { Add(1) }},";
    let double = "{\"double\", func() { Double(1) }},";
    let folder = recorded(CODE, &[BIG, EDGE, ("TestRows", &table(add))]);
    folder.commit("first");
    let lines = |arguments: &[&str]| {
        let answer = folder.json(&[&["mutate", "--since", "HEAD"], arguments].concat());
        let all = answer["results"].as_array().unwrap().iter();
        let mut lines: Vec<u64> = all.map(|row| row["line"].as_u64().unwrap()).collect();
        lines.dedup();
        lines
    };
    assert_eq!(lines(&[]), [0; 0]);

    record(
        &folder,
        &[BIG, ("TestRows", &table(&format!("{add}\n{double}")))],
    );
    assert_eq!(lines(&[]), [5, 6]);
    assert_eq!(lines(&["--no-run"]), [5, 6]);

    folder.commit("second").edit("a.go", "n * 2", "n * 4");
    folder.noren(&["run"]).ok();
    let check = ["check", "--since", "HEAD", "--max-survivors", "0"];
    folder.noren(&check[..3]).ok();
    folder
        .noren(&[&check[..], &["--no-run"]].concat())
        .exits(125);
    folder
        .noren(&check)
        .exits(1)
        .says("a.go:9: the body of Double removed survives");
    assert_eq!(lines(&[]), [9, 11]);
}

#[test]
fn a_change_that_no_mutant_stands_for_is_named() {
    let folder = recorded(&format!("{CODE}\nconst Limit = 1\n"), &[BIG, ADD]);
    folder.commit("first");
    folder.edit("a.go", "Limit = 1", "Limit = 2");
    folder.edit("a.go", "\ttotal++\n", "");
    folder.edit("a.go", "n >= 8", "n > 7");
    folder.noren(&["run"]).ok();
    let note = "No mutant shows whether a test checks the change to Limit, Add.";
    folder.noren(&["mutate", "--since", "HEAD"]).ok().says(note);
    let check = ["check", "--since", "HEAD", "--max-survivors", "9"];
    folder.noren(&check).ok().says(note);
}

#[test]
fn an_edited_helper_package_brings_what_its_users_run() {
    let helper = "package aid\n\nimport \"testing\"\n\nfunc Want(t *testing.T, ok bool) {\n\tif !ok {\n\t\tt.Fail()\n\t}\n}\n";
    let test = "package m\n\nimport (\n\t\"testing\"\n\n\t\"ex/m/aid\"\n)\n\nfunc TestBig(t *testing.T) { aid.Want(t, Big(20)) }\n";
    let folder = Folder::module();
    folder.write("a.go", CODE).write("aid/aid.go", helper);
    folder.write("a_test.go", test).commit("first");
    folder.edit("aid/aid.go", "t.Fail()", "t.Log()");
    folder.noren(&["run"]).ok();
    folder
        .noren(&["mutate", "--since", "HEAD"])
        .ok()
        .says("in Big: needs a check");
}

#[test]
fn a_path_names_code_and_all_tests_take_part() {
    let folder = Folder::module();
    let inner = "package inner\n\nfunc One() int { return 1 }\n\nfunc Two() int {\n\tnote()\n\treturn 2\n}\n\nfunc note() {}\n";
    let own = "package inner\n\nimport \"testing\"\n\nfunc TestOne(t *testing.T) { One() }\n";
    let outer = "package m\n\nimport \"ex/m/inner\"\n\nfunc F() int { return inner.Two() }\n\nfunc G() { F() }\n";
    folder
        .write("inner/inner.go", inner)
        .write("inner/inner_test.go", own)
        .write(".noren.toml", "[mutate]\nignore = [\"note\"]\n")
        .write("a.go", outer);
    record(&folder, &[("TestF", "if F() != 2 { t.Fail() }")]);

    let answer = folder.json(&["mutate", "./inner"]);
    assert_eq!(
        rows(&answer, "results", "result"),
        [
            "3 {>{ return 0; survived",
            "3 1>0 survived",
            "5 {>{ return 0; killed",
            "7 2>0 killed"
        ]
    );
    assert_eq!(folder.json(&["gaps", "./inner"])["gaps"], json!([]));
    assert_eq!(column(&folder.json(&["gaps"])["gaps"], "function"), ["G"]);
    folder
        .noren(&["summary", "./inner"])
        .ok()
        .says("1 of the 2 packages");
}

#[test]
fn a_test_that_kills_a_survivor_is_neither_refused_nor_pruned() {
    let code = "package m\n\nfunc Double(n int) int { return n * 2 }\n";
    let loose = ("TestLoose", "if x := Double(2); x/4 != 1 { t.Fail() }");
    let folder = recorded(code, &[loose]);
    let first = folder.commit("first").json(&["mutate"]);
    record(
        &folder,
        &[
            loose,
            ("TestTight", "if x := Double(3); x/1 != 6 { t.Fail() }"),
        ],
    );
    let check = ["check", "--since", "HEAD"];
    folder.noren(&check).exits(1);
    let id = survivor(&first, "3")["id"].as_str().unwrap();
    folder
        .noren(&["mutate", "--id", id])
        .ok()
        .says("killed by TestTight");
    folder.noren(&check).ok().says("`2` to `3`");
    assert!(!column(&folder.json(&["prune"])["candidates"], "name").contains(&"TestTight"));
}

#[test]
fn results_of_the_first_format_open() {
    let folder = Folder::fixture_with_store("with-mutants");
    let answer = folder.json(&["mutate", "--no-run"]);
    assert_eq!(survivor(&answer, ">")["reason"], "no test has `n == 8`");
    assert_eq!(answer["mutants"]["killed"], 3);

    folder.write(".noren/mutants.json", r#"{"version":3}"#);
    folder
        .noren(&["mutate"])
        .exits(125)
        .says("a newer noren wrote it");
    assert_eq!(folder.read(".noren/mutants.json"), r#"{"version":3}"#);
}

#[test]
fn results_of_both_earlier_engines_open_and_the_next_run_tries_them_again() {
    let folder = Folder::fixture_with_store("with-both-results");
    let stored = folder.json(&["mutate", "--no-run"]);
    assert_eq!(stored["mutants"]["killed"], 6);
    let assert_rescued = || {
        let advice = folder.json(&["redundant"]);
        assert!(column(&advice["keep"], "name").contains(&"TestB"));
    };
    assert_rescued();

    let retried = folder.json(&["mutate"]);
    assert_eq!(retried["run_now"], 9);
    assert_eq!(retried["results"], stored["results"]);
    assert_eq!(folder.json(&["mutate"])["run_now"], 0);
    assert!(!folder.path(".noren/verify.json").exists());
    assert_rescued();
}

#[test]
fn results_of_the_second_format_open() {
    let folder = Folder::fixture_with_store("with-mutants-v2");
    let answer = folder.json(&["mutate", "--no-run"]);
    assert_eq!(answer["mutants"]["killed"], 6);
    assert_eq!(survivor(&answer, "3")["needs"], "check");
    let advice = folder.json(&["redundant"]);
    assert_eq!(
        column(&advice["drop"], "name"),
        ["TestA", "TestDouble/zero"]
    );
    assert_eq!(advice["drop"][1]["checked"], true);
}

#[test]
fn a_literal_in_a_variable_has_mutants_and_help_and_generated_code_have_none() {
    let code = r#"package m

import "flag"

var command = struct{ Run func() int }{
	Run: func() int { return parse() },
}

func Flags(set *flag.FlagSet) {
	set.String("name", "", "who to "+"greet")
}
"#;
    let generated = "// Code generated by goyacc. DO NOT EDIT.\n\npackage m\n\n//line gram.y:7\nfunc parse() int { return 1 }\n";
    let folder = Folder::module();
    folder.write("a.go", code).write("y.go", generated);
    folder.write("gram.y", "%%\n");
    let test = "package m\n\nimport (\"flag\"; \"testing\")\n\nfunc TestA(t *testing.T) { command.Run(); Flags(new(flag.FlagSet)) }\n";
    folder.write("a_test.go", test).noren(&["run"]).ok();
    let answer = folder.json(&["mutate"]);
    assert!(column(&answer["survivors"], "function").contains(&"command.Run"));
    let originals = column(&answer["results"], "original");
    assert!(originals.contains(&"\"name\""), "{originals:?}");
    for help in ["\"who to \"", "+", "\"greet\""] {
        assert!(!originals.contains(&help), "{originals:?}");
    }
}

#[test]
fn a_survivor_on_a_changed_line_comes_first() {
    let folder = recorded(CODE, &[BIG, DOUBLE, ADD]);
    folder.commit("first").edit("a.go", "n * 2", "n * 4");
    record(&folder, &[BIG, DOUBLE, ("TestAdd", "Add(3)")]);
    let answer = folder.json(&["mutate", "--since", "HEAD"]);
    assert_eq!(column(&answer["survivors"], "function"), ["Double", "Add"]);
}

#[test]
fn the_explorer_tries_mutants_and_shows_each_survivor_on_its_line() {
    let folder = recorded(CODE, &[BIG, DOUBLE, ADD]);
    let mut pty = Pty::start(&[NOREN], folder.root(), (120, 24), &[]);
    pty.wait_for("TestBig")
        .send("3")
        .wait_for("Press T to try them");
    pty.send("T\r")
        .wait_for("3 lines")
        .wait_for("no test checks what Add does");
    pty.send("j")
        .wait_for("+   return n > 8")
        .wait_for("Extend TestBig");
    pty.send("v").wait_for("5 survivors");
    pty.send("\r")
        .wait_for("no test notices this change: `>=` to `>`");
}
