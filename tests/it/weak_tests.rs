//! The checks that real tests are recorded to execute, and what the commands make of them.

use serde_json::Value;

use crate::support::{Folder, SOURCE, column};

/// `NAME: REASON` for each test of one of `prune`'s lists, sorted.
fn reasons(rows: &Value) -> Vec<String> {
    let all = column(rows, "name").into_iter().zip(column(rows, "reason"));
    let mut lines = Vec::from_iter(all.map(|(name, reason)| format!("{name}: {reason}")));
    lines.sort();
    lines
}

const WEAK: [&str; 7] = [
    "TestEmptyLoop: its assertion at weak_test.go:22 never ran: the loop on line 20 had no element",
    "TestNoAssertion: it runs no assertion",
    "TestOnlyLogs: it only logs, at weak_test.go:15",
    "TestOnlyTheLibrary: it runs no code of the project",
    "TestRows/unchecked: its assertion at weak_test.go:47 never ran: the condition on line 45 ruled it out",
    "TestSkipped: it always skips, at weak_test.go:61",
    "TestUncalledCallback: its assertion at weak_test.go:30 never ran: nothing called the function on line 28",
];

#[test]
fn a_check_in_any_style_counts_and_each_weak_test_has_its_reason() {
    let folder = Folder::fixture("checks");
    let ran = folder.noren(&["run", "--facts"]).ok();
    assert!(!ran.err.contains("probes"), "{}", ran.err);
    let answer = folder.json(&["prune", "--no-run"]);
    assert_eq!(reasons(&answer["weak"]), WEAK);
    assert_eq!(column(&answer["crash_tests"], "name"), ["TestRace"]);

    let summary = folder.json(&["summary"]);
    assert_eq!(summary["weak_tests"], 6);
    assert_eq!(summary["hollow_statements"], 1);

    let deleted = folder.json(&["prune", "--grade", "weak", "--apply"]);
    assert_eq!(deleted["applied"], true);
    assert_eq!(column(&deleted["removed"], "grade"), ["weak"; 6]);
    let left = folder.json(&["prune"]);
    assert_eq!(column(&left["weak"], "name"), ["TestNoAssertion"]);
    assert_eq!(column(&left["weak"], "remedy"), ["add_check"]);
}

/// A library with an assertion that takes a test, and with one that does not.
const ASSERTION_LIBRARY: &str = r#"package lib
import "testing"
var Current *testing.T
type Suite struct{ Test *testing.T }
func True(t *testing.T, ok bool) { if !ok { t.Fail() } }
func Expect(ok bool) { if !ok { Current.Fail() } }
"#;

#[test]
fn code_that_only_links_an_assertion_library_is_no_check() {
    let folder = Folder::empty();
    let mock = r#"package m
import ("testing"; "ex/lib")
func Verify(t *testing.T) { lib.True(t, true) }
func One() int { return 1 }
type Base struct{ lib.Suite }
func (b *Base) Check(n int) { lib.True(b.Test, n == 1) }
"#;
    let helper = "package helper\nimport \"ex/lib\"\nfunc Check(n int) { lib.Expect(n == 1) }\n";
    let tests = r#"package m
import ("testing"; "ex/m/helper")
func TestLogs(t *testing.T) { t.Log(One()) }
func TestHelper(t *testing.T) { helper.Check(One()) }
func TestSuite(t *testing.T) { new(Base).Check(One()) }
"#;
    let app = "package app\nimport \"ex/lib\"\nfunc Run() { lib.Expect(true) }\n";
    let app_tests = "package app\nimport \"testing\"\nfunc TestRuns(t *testing.T) { Run() }\n";
    folder
        .write(
            "go.mod",
            "module ex/m\ngo 1.22\nrequire ex/lib v0.0.0\nreplace ex/lib => ./lib\n",
        )
        .write("lib/go.mod", "module ex/lib\ngo 1.22\n")
        .write("lib/lib.go", ASSERTION_LIBRARY)
        .write("m.go", mock)
        .write("helper/helper.go", helper)
        .write("m_test.go", tests)
        .write("app/app.go", app)
        .write("app/app_test.go", app_tests);
    folder.noren(&["run", "--facts"]).ok();
    assert_eq!(
        reasons(&folder.json(&["prune", "--no-run"])["weak"]),
        [
            "TestLogs: it only logs, at m_test.go:3",
            "TestRuns: it runs no assertion"
        ]
    );
}

#[test]
fn prune_records_the_checks_that_a_plain_run_lacks() {
    let folder = Folder::fixture("checks");
    folder.noren(&["run"]).ok();
    assert_eq!(folder.json(&["summary"])["weak_tests"], Value::Null);
    let by_text = folder.json(&["prune", "--no-run"]);
    assert!(column(&by_text["weak"], "by").contains(&"text"));
    assert_eq!(reasons(&folder.json(&["prune"])["weak"]), WEAK);
}

#[test]
fn the_gate_refuses_a_weak_test_unless_the_base_crashes_under_it() {
    let folder = Folder::module();
    let first = "package m\n\nfunc First(all []int) int {\n\treturn all[0]\n}\n";
    let old = ("TestOld", "if First([]int{1}) != 1 { t.Fail() }");
    folder.write("b.go", first).tests(&[old]).commit("base");
    folder
        .edit(
            "b.go",
            "\treturn all",
            "\tif len(all) == 0 {\n\t\treturn 0\n\t}\n\treturn all",
        )
        .tests(&[old, ("TestCrash", "First(nil)"), ("TestPadding", "F(true)")]);
    folder.noren(&["run"]).ok();
    let answer = folder
        .noren(&["check", "--since", "HEAD", "--json"])
        .exits(1)
        .json();
    assert_eq!(column(&answer["findings"], "kind"), ["new_weak_test"]);
    assert!(column(&answer["findings"], "message")[0].starts_with("TestPadding checks nothing"));
    assert_eq!(column(&answer["accepted"], "kind"), ["fails_before"]);
}

const SPECS: &str = r#"package specs

import ("testing"; . "github.com/onsi/ginkgo/v2"; . "github.com/onsi/gomega")

func TestSpecs(t *testing.T) { RegisterFailHandler(Fail); RunSpecs(t, "specs") }

var _ = Describe("F", func() {
	It("is weak", func() { By("calling"); F(true) })
	It("expects", func() { Expect(F(true)).To(Equal(1)) })
	It("fails", func() { if F(true) != 1 { Fail("wrong") } })
	Context("afterwards", func() {
		var got int
		AfterEach(func() { Expect(got).To(Equal(1)) })
		It("is checked", func() { got = F(true) })
	})
	Context("steps", Ordered, func() { It("prepares", func() { F(true) }) })
})
"#;

const METHODS: &str = r#"package methods

import ("testing"; "github.com/stretchr/testify/assert"; "github.com/stretchr/testify/suite"; "gopkg.in/check.v1")

type Testify struct{ suite.Suite }

func TestTestify(t *testing.T) { suite.Run(t, new(Testify)) }
func (s *Testify) TestChecks() { s.Require().Equal(1, F(true)) }
func (s *Testify) TestWeak()   { s.T().Log(F(true)) }

type Gocheck struct{}

var _ = check.Suite(&Gocheck{})

func TestGocheck(t *testing.T)           { check.TestingT(t) }
func (s *Gocheck) TestChecks(c *check.C) { c.Assert(F(true), check.Equals, 1) }
func (s *Gocheck) TestWeak(c *check.C)   { c.Log(F(true)) }

var rows = []struct{ holds assert.BoolAssertionFunc }{{assert.True}}

func TestRows(t *testing.T) {
	for _, row := range rows {
		t.Run("checks", func(t *testing.T) { row.holds(t, F(true) == 1) })
	}
}

func TestSetUp(t *testing.T) {
	assert.Equal(t, 1, F(true))
	t.Run("weak", func(t *testing.T) { F(true) })
}
"#;

#[test]
#[ignore = "downloads the frameworks"]
fn the_checks_of_frameworks_count_and_their_structure_does_not() {
    let folder = Folder::fixture("frameworks");
    for (package, tests) in [("specs", SPECS), ("methods", METHODS)] {
        let code = SOURCE.replace("package m", &format!("package {package}"));
        folder
            .write(&format!("weak/{package}/a.go"), code)
            .write(&format!("weak/{package}/a_test.go"), tests);
    }
    folder.noren(&["run", "--facts", "./weak/..."]).ok();
    let answer = folder.json(&["prune", "--no-run"]);
    let mut names = column(&answer["weak"], "name");
    names.sort_unstable();
    assert_eq!(
        names,
        [
            "TestGocheck/Gocheck/TestWeak",
            "TestSetUp/weak",
            "TestSpecs/F/is_weak",
            "TestTestify/TestWeak"
        ]
    );
}
