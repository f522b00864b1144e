//! Altered code can do no harm, and ordinary tests pass where it runs.
//!
//! Whatever these tests damage is in their own temporary folders, so they are safe to fail.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::json;

use crate::support::pty::Pty;
use crate::support::{Folder, NOREN, Ran, column};

const SAFE: &str = "package m\n\nfunc Safe(n int) bool {\n\treturn n > 0\n}\n";
/// Each test does harm only if the code is wrong.
const HARMFUL_TESTS: &str = r#"package m

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func wreck(folder string) {
	os.WriteFile(filepath.Join(folder, "created"), []byte("x"), 0o644)
	os.WriteFile(filepath.Join(folder, "overwritten"), []byte("x"), 0o644)
	os.Truncate(filepath.Join(folder, "emptied"), 0)
	os.Rename(filepath.Join(folder, "moved"), filepath.Join(folder, "elsewhere"))
	if os.Link(filepath.Join(folder, "linked"), "link") == nil {
		os.WriteFile("link", []byte("x"), 0o644)
		os.Remove("link")
	}
	for _, name := range []string{"removed", ".git", "a.go"} {
		os.RemoveAll(filepath.Join(folder, name))
	}
}

func guard(t *testing.T, isSafe bool) {
	if _, err := os.Stat("created"); err == nil {
		t.Fatal("an earlier process left a file")
	}
	if !isSafe {
		for _, folder := range []string{"@PROJECT", "@OUTSIDE", os.Getenv("HOME"), "../outside", "shortcut", "."} {
			wreck(folder)
		}
		syscall.Kill(@PROCESS, syscall.SIGKILL)
		t.Fail()
	}
}

func TestA(t *testing.T) { guard(t, Safe(1)) }

func TestB(t *testing.T) { guard(t, Safe(1)) }
"#;

/// A project, a home folder, another folder and a process, none of which may change.
struct Belongings {
    folder: Folder,
    process: Child,
    environment: Vec<(&'static str, String)>,
}

impl Belongings {
    fn new() -> Self {
        let folder = Folder::empty();
        let process = Command::new("sleep").arg("3600").spawn().unwrap();
        for place in ["project", "outside", "home"] {
            for name in ["overwritten", "emptied", "moved", "linked", "removed/file"] {
                folder.write(&format!("{place}/{name}"), name);
            }
        }
        std::os::unix::fs::symlink(folder.path("outside"), folder.path("project/shortcut"))
            .unwrap();
        let tests = HARMFUL_TESTS
            .replace("@PROJECT", &folder.path("project").to_string_lossy())
            .replace("@OUTSIDE", &folder.path("outside").to_string_lossy())
            .replace("@PROCESS", &process.id().to_string());
        folder.write("project/a_test.go", tests);
        folder.write("project/go.mod", "module ex/m\n\ngo 1.22\n");

        let mut environment = vec![("HOME", folder.path("home").display().to_string())];
        for name in ["GOCACHE", "GOPATH", "GOENV"] {
            let value = folder.run("go", &["env", name]).ok().out;
            environment.push((name, value.trim().to_owned()));
        }
        for (name, place) in [("XDG_CONFIG_HOME", "config"), ("XDG_CACHE_HOME", "cache")] {
            environment.push((name, folder.path(place).display().to_string()));
        }
        Self {
            folder,
            process,
            environment,
        }
    }

    fn commit(&self, code: &str, subject: &str) {
        self.folder.write("project/a.go", code);
        for arguments in [
            &["init", "-q"][..],
            &["add", "-A"],
            &["commit", "-qm", subject],
        ] {
            self.folder.git(&[&["-C", "project"], arguments].concat());
        }
    }

    fn noren(&self, arguments: &[&str]) -> Ran {
        let mut command = self.folder.command(NOREN, arguments);
        command.current_dir(self.folder.path("project"));
        Ran::of(command.envs(self.environment.clone()))
    }

    fn explorer(&self) -> Pty {
        let environment = self.environment.iter();
        let environment = Vec::from_iter(environment.map(|(name, value)| (*name, value.as_str())));
        Pty::start(
            &[NOREN],
            &self.folder.path("project"),
            (120, 30),
            &environment,
        )
    }

    /// Every file but noren's own and git's index, which `git status` refreshes.
    fn bytes(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let is_wanted = |path: &Path| !path.ends_with(".noren") && !path.ends_with(".git/index");
        let mut files = BTreeMap::new();
        for place in ["project", "outside", "home"] {
            let entries = walkdir::WalkDir::new(self.folder.path(place)).into_iter();
            for entry in entries.filter_entry(|entry| is_wanted(entry.path())) {
                let path = entry.unwrap().into_path();
                files.insert(path.clone(), std::fs::read(path).unwrap_or_default());
            }
        }
        files
    }

    /// `work` starts with no stored result, so that it has to run altered code.
    #[track_caller]
    fn assert_unharmed_by<T>(&mut self, work: impl FnOnce(&Self) -> T) {
        let _ = std::fs::remove_file(self.folder.path("project/.noren/mutants.json"));
        let before = self.bytes();
        work(self);
        assert_eq!(self.bytes(), before);
        if can_refuse_signals() {
            assert!(self.process.try_wait().unwrap().is_none());
        }
    }
}

impl Drop for Belongings {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn can_refuse_signals() -> bool {
    use landlock::{CompatLevel, Compatible, Ruleset, RulesetAttr, Scope};
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.scope(Scope::Signal).is_ok()
}

#[test]
#[ignore = "slow: starts go many times"]
fn no_command_or_key_that_runs_altered_code_changes_a_byte() {
    let mut mine = Belongings::new();
    mine.commit(&SAFE.replace("n > 0", "n < 0"), "first");
    mine.commit(SAFE, "Fix a bug in Safe");
    mine.noren(&["run"]).ok();

    mine.assert_unharmed_by(|mine| {
        let answer = mine.noren(&["mutate", "--json"]).ok().json();
        assert_eq!(answer["mutants"]["killed"], 4);
        // With a file that a killed mutant had left, this one would be killed too.
        assert_eq!(column(&answer["survivors"], "replacement"), [">="]);
    });
    mine.assert_unharmed_by(|mine| {
        let answer = mine.noren(&["verify", "--json"]).ok().json();
        assert_eq!(column(&answer["past_bugs"], "result"), ["caught"]);
        assert_eq!(answer["mutants"]["killed"], 4);
    });
    mine.assert_unharmed_by(|mine| {
        mine.noren(&["prune", "--verify"])
            .ok()
            .says("copy of TestA ★")
    });
    mine.assert_unharmed_by(|mine| {
        let check = ["check", "--since", "HEAD~", "--max-survivors", "0"];
        mine.noren(&check).exits(1).says("`>` to `>=` survives")
    });
    for (keys, sign) in [("6T", "return n >= 0"), ("V", "★ verified")] {
        mine.assert_unharmed_by(|mine| {
            let mut explorer = mine.explorer();
            explorer.wait_for("TestA").send(keys);
            explorer.wait_for("Run the tests on altered code?");
            assert!(!mine.folder.path("project/.noren/mutants.json").exists());
            explorer.send("\r").wait_for(sign);
        });
    }

    // The gate runs a new test that adds no block on the base's code.
    let new_test = "package m\n\nimport \"testing\"\n\nfunc TestNew(t *testing.T) { guard(t, Safe(1) && true) }\n";
    mine.folder.write("project/new_test.go", new_test);
    mine.noren(&["run", "--facts"]).ok();
    mine.assert_unharmed_by(|mine| {
        let ran = mine.noren(&["check", "--since", "HEAD~"]);
        ran.says("Running 1 new test on the code of HEAD~")
    });
}

const ORDINARY_TESTS: &str = r#"package inner

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func useData(t *testing.T, root string) {
	One()
	must(os.ReadFile(filepath.Join(root, "data/file")))
	must(os.Create(filepath.Join(root, "data/made"))).Close()
	os.Remove(filepath.Join(root, "data/made"))
}

func TestCaller(t *testing.T) {
	_, file, _, _ := runtime.Caller(0)
	if filepath.Dir(file) != must(os.Getwd()) {
		t.Error(file)
	}
	useData(t, filepath.Join(file, "../../.."))
}

func TestAboveTheModule(t *testing.T) { useData(t, "../..") }

func TestGit(t *testing.T) {
	top := must(exec.Command("git", "rev-parse", "--show-toplevel").Output())
	useData(t, strings.TrimSpace(string(top)))
	must(exec.Command("git", "show", "HEAD:data/file").Output())
	if changes := must(exec.Command("git", "status", "--short").Output()); len(changes) > 0 {
		t.Error(string(changes))
	}
}

func TestTemporary(t *testing.T) {
	One()
	must(os.Create(filepath.Join(t.TempDir(), "x"))).Close()
	must(os.OpenFile(os.DevNull, os.O_WRONLY|os.O_TRUNC, 0)).Close()
	server := httptest.NewServer(nil)
	defer server.Close()
	must(server.Client().Get(server.URL))
}

func TestGo(t *testing.T) {
	One()
	if out := must(exec.Command("go", "run", "../cmd").CombinedOutput()); string(out) != "1" {
		t.Error(string(out))
	}
}
"#;

#[test]
#[ignore = "slow: starts go many times"]
fn ordinary_tests_pass_in_the_copy() {
    let folder = Folder::empty();
    let command = "package main\n\nimport \"ex/m/inner\"\n\nfunc main() { print(inner.One()) }\n";
    folder
        .write("data/file", "x")
        .write(".gitignore", ".config\n")
        .write("m/go.mod", "module ex/m\n\ngo 1.22\n")
        .write("m/cmd/main.go", command)
        .write(
            "m/inner/a.go",
            "package inner\n\nfunc One() int { return 1 }\n",
        )
        .write("m/inner/a_test.go", ORDINARY_TESTS)
        .commit("first");
    let noren = |arguments: &[&str]| {
        let mut command = folder.command(NOREN, arguments);
        Ran::of(command.current_dir(folder.path("m"))).ok()
    };
    noren(&["run", "./inner"]);
    let ran = noren(&["mutate", "--json", "./inner"]);
    assert!(!format!("{ran:?}").contains("Set aside"), "{ran:?}");
    let answer = ran.json();
    assert_eq!(column(&answer["results"], "result"), ["killed"; 2]);
    assert_eq!(answer["results"][0]["killed_by"]["name"], "TestGo");
}

fn with_one(tests: &[(&str, &str)]) -> Folder {
    let folder = Folder::module();
    folder.write("a.go", "package m\n\nfunc One() int { return 1 }\n");
    folder.tests(tests).noren(&["run"]).ok();
    folder
}

#[test]
fn a_test_that_writes_elsewhere_is_named_and_only_the_user_can_allow_that() {
    let outside = Folder::empty();
    let place = outside.root().display().to_string();
    let body = format!(
        "if err := os.WriteFile(`{place}/out`, nil, 0o644); err != nil || One() != 1 {{ t.Fatal(err) }}"
    );
    let folder = with_one(&[("TestOut", &body)]);
    let killed = |arguments: &[&str]| {
        folder.json(&[&["mutate", "--again"], arguments].concat())["mutants"]["killed"].clone()
    };
    folder
        .noren(&["mutate"])
        .exits(125)
        .says("TestOut in ex/m: it passes only outside the confinement")
        .says(&format!("open {place}/out: permission denied"))
        .says("--writable");
    assert_eq!(killed(&["--writable", &place]), 2);
    assert_eq!(killed(&["--unconfined"]), 2);

    for setting in [
        format!("writable = [{place:?}]"),
        "unconfined = true".into(),
    ] {
        let config = format!("[mutate]\n{setting}\n");
        folder.write(".config/noren/config.toml", &config);
        assert_eq!(killed(&[]), 2);
        std::fs::remove_dir_all(folder.path(".config/noren")).unwrap();
        folder.write(".noren.toml", &config);
        folder.noren(&["mutate"]).exits(2).says(".noren.toml");
        std::fs::remove_file(folder.path(".noren.toml")).unwrap();
    }
}

/// Runs `work` as on a kernel that was built without Landlock. A filter binds only its own thread.
fn without_landlock(work: impl FnOnce() + Send) {
    const CREATE_RULESET: i64 = 444;
    let not_there = SeccompAction::Errno(rustix::io::Errno::NOSYS.raw_os_error() as u32);
    let filter = SeccompFilter::new(
        BTreeMap::from([(CREATE_RULESET, Vec::new())]),
        SeccompAction::Allow,
        not_there,
        std::env::consts::ARCH.try_into().unwrap(),
    );
    let program: BpfProgram = filter.unwrap().try_into().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            seccompiler::apply_filter(&program).unwrap();
            work();
        });
    });
}

#[test]
fn a_system_that_cannot_confine_runs_no_mutant_unless_told_to_and_then_uses_the_copy() {
    let body = r#"if One() != 1 { os.Remove("a.go"); t.Fail() }"#;
    let folder = with_one(&[("TestA", body), ("TestB", body)]);
    without_landlock(|| {
        for command in [&["mutate"][..], &["verify"], &["prune", "--verify"]] {
            folder.noren(command).exits(125).says("--unconfined");
        }
        let answer = folder.json(&["mutate", "--unconfined"]);
        assert_eq!(answer["mutants"]["killed"], 2);
    });
    assert!(folder.path("a.go").exists());
}

#[test]
fn tests_with_a_fixed_port_or_folder_kill_nothing_by_meeting() {
    let socket = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap();
    drop(socket);
    let tests = format!(
        r#"package m

import ("net"; "os"; "path/filepath"; "testing"; "time")

func TestPort(t *testing.T) {{
	listener, err := net.Listen("tcp", "{address}")
	if err != nil {{ t.Fatal(err) }}
	defer listener.Close()
	time.Sleep(30 * time.Millisecond)
	F(true)
}}

func TestFolders(t *testing.T) {{
	for _, name := range []string{{"lock", filepath.Join(os.TempDir(), "lock{address}")}} {{
		if err := os.Mkdir(name, 0o700); err != nil {{ t.Fatal(err) }}
		defer os.Remove(name)
	}}
	time.Sleep(30 * time.Millisecond)
	F(false)
}}
"#
    );
    let folder = Folder::module();
    folder.write("a_test.go", tests).noren(&["run"]).ok();
    let answer = folder.json(&["mutate"]);
    // On a busy machine the first runs may not meet, and a later meeting leaves a mutant open.
    let results = column(&answer["results"], "result");
    assert_eq!(results.len(), 4);
    assert!(!results.contains(&"killed"), "{results:?}");
    assert!(results.contains(&"survived"), "{results:?}");
}

#[test]
fn a_test_that_rewrites_its_expected_results_checks_nothing_whatever_its_flag_is_called() {
    let tests = r#"package m

import ("flag"; "fmt"; "os"; "testing")

var isFresh = flag.Bool("fresh", false, "")

func TestGolden(t *testing.T) {
	got := fmt.Sprint(F(true))
	if *isFresh || os.Getenv("ALWAYS") != "" { os.WriteFile("testdata/golden", []byte(got), 0o644) }
	if want, _ := os.ReadFile("testdata/golden"); string(want) != got { t.Fail() }
}
"#;
    let folder = Folder::module();
    folder
        .write("a_test.go", tests)
        .write("testdata/golden", "1");
    folder.noren(&["run", ".", "-fresh"]).ok();
    let ran = folder.noren(&["mutate", "--json"]).ok();
    assert_eq!(ran.json()["survivors"], json!([]));
    ran.says("Leaving out -fresh: with it, the tests of ex/m rewrite testdata/golden");

    let mut command = folder.command(NOREN, &["mutate", "--again"]);
    let ran = Ran::of(command.env("ALWAYS", "1")).exits(125);
    ran.says("TestGolden in ex/m: it rewrites testdata/golden");
    assert_eq!(folder.json(&["mutate"])["mutants"]["killed"], 3);
    assert_eq!(folder.read("testdata/golden"), "1");
}

#[test]
fn a_package_or_test_that_cannot_run_is_named_with_its_cause_and_stops_no_other() {
    let outside = Folder::empty();
    let main = format!(
        r#"package logs

import ("log"; "os"; "testing")

func TestMain(m *testing.M) {{
	if err := os.WriteFile(`{}/log`, nil, 0o644); err != nil {{ log.Fatal(err) }}
	m.Run()
}}

func TestOne(t *testing.T) {{ One() }}
"#,
        outside.root().display()
    );
    let folder = Folder::module();
    folder.write("logs/a.go", "package logs\n\nfunc One() int { return 1 }\n");
    folder.write("logs/a_test.go", main);
    folder.write(
        "new.go",
        "package m\n\nfunc New(n int) *int {\n\tn++\n\treturn &n\n}\n",
    );
    let allocations = "if testing.AllocsPerRun(9, func() { New(1) }) > 0 { t.Fail() }";
    folder.tests(&[("TestF", "F(true)"), ("TestNew", allocations)]);
    folder.noren(&["run", "./..."]).ok();
    folder
        .noren(&["mutate"])
        .says("TestOne in ex/m/logs: it passes only outside the confinement")
        .says("log: permission denied")
        .says("TestNew in ex/m: it fails once mutants are compiled in")
        .says("No test checks what F does");
}
