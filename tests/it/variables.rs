//! Which package variables the recorder sees each test change.

use itertools::Itertools;

use crate::support::Folder;

const CODE: &str = r#"package m

import ("regexp"; "sync"; "sync/atomic")

type node struct{ next *node; names []string; value any }

//go:noinline
func newPool() *sync.Pool { return &sync.Pool{New: func() any { return new(int) }} }

var (
	count   int
	list    = &node{next: &node{names: []string{"a"}}}
	alias   = list.next
	table   = map[string]*node{"a": {}}
	held    any = &node{value: 1}
	total   atomic.Int64
	pool    = newPool()
	take    = pool.Get
	pattern = regexp.MustCompile("a+")
	queue   = make(chan int, 1)
	next    = func() func() int { n := 0; return func() int { n++; return n } }()
	large   = make([]*node, 5000)
	shared  int
	busy    = map[int]int{}
)
"#;

const TESTS: [(&str, &str, &str); 11] = [
    ("TestAssigns", "count++", "count"),
    ("TestCloses", "next()", "next"),
    ("TestCounts", "total.Add(1)", "total"),
    ("TestInMap", r#"table["a"].value = 2"#, "table"),
    ("TestInterface", "held.(*node).value = 2", "held"),
    ("TestParallel", "t.Parallel(); shared++", ""),
    (
        "TestPool",
        r#"pool.Put(take()); pattern.MatchString("aa")"#,
        "",
    ),
    ("TestRestores", "count++; defer func() { count-- }()", ""),
    ("TestSends", "queue <- 1", "queue"),
    ("TestThroughAlias", r#"alias.names[0] = "b""#, "alias list"),
    (
        "TestTree",
        r#"count++; t.Run("case", func(*testing.T) { total.Add(1) })"#,
        "count",
    ),
];

fn names(keys: &serde_json::Value) -> String {
    let keys = keys.as_array().into_iter().flatten();
    keys.map(|key| key.as_str().unwrap().trim_start_matches("ex/m."))
        .join(" ")
}

#[test]
fn a_test_is_marked_with_each_variable_that_it_leaves_changed() {
    let folder = Folder::module();
    folder.write("b.go", CODE);
    folder.tests(&TESTS.map(|(name, body, _)| (name, body)));
    for flags in [&[][..], &["-cover"]] {
        folder.noren(&[&["run"], flags].concat()).ok();
        let path = std::fs::read_dir(folder.path(".noren/reports"))
            .unwrap()
            .next();
        let stored = std::fs::read(path.unwrap().unwrap().path()).unwrap();
        let stored: serde_json::Value = serde_json::from_slice(&stored).unwrap();
        let variables = &stored["noren"]["variables"];
        assert_eq!(names(&variables["unseen"]), "large shared");
        assert_eq!(names(&variables["pools"]), "pool take");
        assert_eq!(
            names(&variables["holders"]["ex/m.node"]),
            "alias held list table"
        );

        let report = folder.noren(&["export", "--format", "tobari"]).ok().json();
        let changed_by = |name: &str| {
            let mut entries = report["counts"].as_array().unwrap().iter();
            let entry = entries.find(|entry| entry["name"] == name).unwrap();
            names(&entry["noren"]["marks"]["changed"])
        };
        for (name, _, expected) in TESTS {
            assert_eq!(changed_by(name), expected, "{name}");
        }
        assert_eq!(changed_by("TestTree/case"), "total");
    }
}

#[test]
fn a_goroutine_that_keeps_writing_a_variable_fails_no_test() {
    let folder = Folder::module();
    let body = r#"go func() {
		for n := 0; ; n++ { busy[n%64] = n; delete(busy, n%61); held = n; held = "text"; list.names = make([]string, n%9) }
	}()
	for n := 0; n < 2000; n++ { t.Run("case", func(*testing.T) {}) }"#;
    folder.write("b.go", CODE).tests(&[("TestBusy", body)]);
    folder.noren(&["run", "-race"]).ok().says("2000 passed");
}
