//! `noren pairs`, and what else uses them, with real Go.

use itertools::Itertools;
use serde_json::Value;

use crate::support::pty::Pty;
use crate::support::{Folder, NOREN, column};

/// A pair as `First→Second`, followed by the tests that try it.
fn describe(pair: &Value) -> String {
    let function = |end: &str| {
        pair[end]["function"]
            .as_str()
            .unwrap()
            .trim_start_matches("Store.")
    };
    let tests = column(&pair["tests"], "name").join(" ");
    let text = format!("{}→{} {tests}", function("first"), function("second"));
    text.trim().to_owned()
}

fn pairs(answer: &Value, status: &str) -> Vec<String> {
    answer["pairs"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|pair| pair["status"] == status)
        .map(describe)
        .collect()
}

#[test]
fn a_fully_covered_store_has_an_order_that_no_test_tries() {
    let folder = Folder::fixture("store");
    folder.noren(&["run"]).ok().says("coverage: 100%");
    let blocks = folder.covered_blocks(".");
    assert!(
        pairs(&folder.json(&["pairs"]), "order_unknown")
            .contains(&"Drop→Get TestGetThenDrop".to_owned())
    );
    folder
        .noren(&["redundant", "--by", "pairs"])
        .exits(2)
        .says("noren run --pairs");

    folder.noren(&["run", "--pairs"]).ok();
    assert_eq!(folder.covered_blocks("."), blocks);
    let answer = folder.json(&["pairs"]);
    assert_eq!(pairs(&answer, "untried")[0], "Drop→Get");
    let tried = [
        "Put→Get TestGetThenDrop TestSubtests/double",
        "Put→Double TestSubtests/double",
        "Put→Drop TestGetThenDrop",
        "New→Drop TestDropNothing",
        "New→Put TestGetThenDrop TestSubtests/double",
    ];
    assert_eq!(pairs(&answer, "tried"), tried);
    let first = "store.Store.items Store.Drop deletes store.go:21 then Store.Get reads store.go:19";
    folder
        .noren(&["pairs"])
        .ok()
        .says(&format!("No test tries {first}"))
        .says("store.Store items New C Store.Double U Store.Drop D Store.Put U Store.Get R");
    assert_eq!(
        folder.json(&["gaps"])["pairs"][0]["data"],
        "ex/store.Store.items"
    );
    assert_eq!(
        column(&folder.json(&["redundant"])["drop"], "name"),
        ["TestDropNothing"]
    );
    folder
        .noren(&["export", "--format", "tobari", "-o", "all.json"])
        .ok();
    assert_eq!(
        folder.json(&["redundant", "--by", "pairs", "all.json"])["drop"],
        Value::Array(Vec::new())
    );

    let mut screen = Pty::start(&[NOREN], folder.root(), (130, 30), &[]);
    screen
        .wait_for("All tests")
        .send("5")
        .wait_for("✗ Drop deletes, then Get reads")
        .wait_for("First · Store.Drop deletes")
        .wait_for("21 ▸")
        .wait_for("Then · Store.Get reads")
        .wait_for("19 ▸");
    screen
        .send("\r\t\r")
        .wait_for("Line 19")
        .send("\x7f\x7fvlG")
        .wait_for("tried by TestGetThenDrop, TestSubtests/double");
}

#[test]
fn a_write_in_init_comes_before_every_test() {
    let folder = Folder::module();
    folder
        .write(
            "m.go",
            "package m\n\nvar n int\n\nfunc init() { n = 1 }\n\nfunc Get() int { return n }\n\nfunc Twice() int { return 2 * n }\n",
        )
        .tests(&[("TestGet", "Get()")]);
    folder.noren(&["run"]).ok();
    let answer = folder.json(&["pairs"]);
    assert_eq!(pairs(&answer, "order_unknown"), ["init→Get TestGet"]);
    assert_eq!(pairs(&answer, "untried"), ["init→Twice"]);
}

#[test]
fn each_operation_gets_its_label_and_its_probe_compiles_wherever_it_is() {
    let cases = [
        ("s = []int{}", "create"),
        ("m = make(map[int]int)", "create"),
        ("p = new(int)", "create"),
        ("_ = T{f: 1}", "create"),
        ("s = append(s, 1)", "update"),
        ("m[1] = 2", "update"),
        ("for ; false; n++ {}", "update"),
        ("select { case c <- 1: default: }", "update"),
        ("(&E{}).f += 1", "update"),
        ("G[int]{}.set()", ""),
        ("table.Store(1, 2)", "update"),
        ("count.Add(1)", "update"),
        ("atomic.AddInt32(&n, 1)", "update"),
        ("fn = func() { print() }", "update"),
        ("defer delete(m, 1)", "delete"),
        ("clear(s)", "delete"),
        ("if false { close(c) }", "delete"),
        ("p = nil", "delete"),
        ("if _, ok := table.LoadAndDelete(1); ok {}", "delete"),
        ("pointer.Store(nil)", "delete"),
        ("L: for range m { continue L }", "read"),
        ("switch { case n > 0: }", "read"),
        ("_ = flag && flag", "read"),
        ("if false {} else if n > 0 {}", "read"),
        ("_ = atomic.LoadInt32(&n) + count.Load()", "read"),
        ("lock.Lock(); lock.Unlock()", ""),
        ("alone++", ""),
    ];
    let head = r#"package m

import ("sync"; "sync/atomic")

type T struct{ f int }
type E struct{ T }
type B bool
type G[V any] struct{ v V }

func (g G[V]) set() { g.v = g.v }

var (
	s        []int
	m        map[int]int
	p        *int
	n, alone int32
	c        chan int
	table    sync.Map
	count    atomic.Int32
	pointer  atomic.Pointer[int]
	lock     sync.Mutex
	flag     B
	fn       func()
)

func All(t T) {
	lock.TryLock()
	lock.Unlock()
	_ = []any{s, m, p, n, c, t.f, &table, &count, &pointer, flag, fn}
}
"#;
    let functions: String = cases
        .iter()
        .enumerate()
        .map(|(at, (code, _))| format!("func F{at}() {{ {code} }}\n"))
        .collect();
    let calls: String = (0..cases.len())
        .map(|at| format!("F{at}(); All(T{{}}); "))
        .collect();
    let folder = Folder::module();
    folder
        .write("a.go", format!("{head}{functions}"))
        .tests(&[("TestAll", &calls)])
        .noren(&["run", "--pairs", "-vet=off"])
        .ok();
    let answer = folder.json(&["pairs"]);
    for (at, (code, label)) in cases.iter().enumerate() {
        let own = answer["matrix"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|cell| cell["function"] == format!("F{at}"));
        let labels = own
            .map(|cell| cell["operation"].as_str().unwrap())
            .sorted()
            .dedup()
            .join(" ");
        assert_eq!(labels, *label, "{code}");
    }
    let tried = pairs(&answer, "tried");
    assert!(tried.contains(&"F14→All TestAll".to_owned()), "{tried:?}");
    // These operations are in code that never runs.
    for first in ["F16→", "F6→"] {
        assert!(
            !tried.iter().any(|pair| pair.starts_with(first)),
            "{tried:?}"
        );
    }
}

#[test]
fn a_version_1_recording_keeps_its_orders_and_its_list_of_files() {
    let folder = Folder::fixture("store");
    let recorded = Folder::fixture("v1/paired");
    std::fs::rename(recorded.root(), folder.path(".noren")).unwrap();
    assert!(
        pairs(&folder.json(&["pairs"]), "tried").contains(&"New→Drop TestDropNothing".to_owned())
    );
    folder.write("store.go", folder.read("store.go").replace("2 *", "3 *"));
    assert_eq!(
        column(&folder.json(&["impact"])["tests"], "name"),
        ["TestSubtests/double"]
    );
}
