//! A change that makes `go test` fail never passes, wherever the changed file is kept.

use super::Site;
use crate::support::{Folder, Ran, column};

/// The module is `m/`, in a repository. Its test fails once "old" becomes "new" in one file.
struct SetUp {
    /// A script that moves `value.go` or `value.txt` to its place, and says how the test gets at it.
    arrange: &'static str,
    /// A script for after the first commit.
    hide: &'static str,
    file: &'static str,
    /// A script for after the edit.
    settle: &'static str,
    seen: Seen,
}

/// What a comparison with the first commit makes of the change.
#[derive(Clone, Copy, PartialEq)]
enum Seen {
    /// The gate finds the function that no test runs.
    Code,
    /// So it does, and counts the file as new even before the change.
    NewCode,
    /// The gate cannot tell.
    Unmeasured,
    Data,
    /// Only the recording can show it.
    DataOutsideGit,
}

const fn code(arrange: &'static str, file: &'static str) -> SetUp {
    SetUp {
        arrange,
        hide: "",
        file,
        settle: "",
        seen: Seen::Code,
    }
}

const fn data(arrange: &'static str, file: &'static str) -> SetUp {
    SetUp {
        seen: Seen::Data,
        ..code(arrange, file)
    }
}

const fn hidden(hide: &'static str) -> SetUp {
    SetUp {
        hide,
        ..code("put value.go m/lib; uses ex/m/lib", "m/lib/value.go")
    }
}

const CODE: &[SetUp] = &[
    hidden(""),
    code("put value.go m/.lib; uses ex/m/.lib", "m/.lib/value.go"),
    code(
        "put value.go m/testdata/lib; uses ex/m/testdata/lib",
        "m/testdata/lib/value.go",
    ),
    hidden("git update-index --assume-unchanged m/lib/value.go"),
    hidden("git update-index --skip-worktree m/lib/value.go"),
    hidden(
        "git config core.ignoreStat true; git config diff.autoRefreshIndex false; git rm -q --cached m/lib/value.go; git add .",
    ),
    hidden("git update-index --split-index; git config diff.relative true"),
    code(
        "put value.go m/lib; uses ex/m/lib; submodule m/lib",
        "m/lib/value.go",
    ),
    SetUp {
        hide: "git config submodule.m/lib.ignore all; git config diff.ignoreSubmodules all",
        settle: "git -C m/lib commit -qam more; git commit -qam bump --allow-empty",
        ..code(
            "put value.go m/lib; uses ex/m/lib; submodule m/lib",
            "m/lib/value.go",
        )
    },
    code(
        "put value.go m/a/lib; uses ex/m/a/lib; submodule m/a/lib; submodule m/a",
        "m/a/lib/value.go",
    ),
    code(
        "put value.go shared; mkdir m/lib; ln -s ../../shared/value.go m/lib; uses ex/m/lib",
        "shared/value.go",
    ),
    SetUp {
        seen: Seen::NewCode,
        ..code(
            "put value.go m/lib; uses ex/m/lib; echo value.go > .gitignore",
            "m/lib/value.go",
        )
    },
    SetUp {
        seen: Seen::Unmeasured,
        ..code(
            "put value.go lib; replaced lib ../lib; uses ex/lib",
            "lib/value.go",
        )
    },
];

const DATA: &[SetUp] = &[
    data(
        "put value.txt m/testdata; reads testdata",
        "m/testdata/value.txt",
    ),
    data(
        "put value.txt fixtures; ln -s ../fixtures m/testdata; reads testdata",
        "fixtures/value.txt",
    ),
    data(
        "put value.txt fixtures; mkdir m/in; ln -s ../../fixtures/value.txt m/in; reads in",
        "fixtures/value.txt",
    ),
    data(
        "put value.txt fixtures; reads ../fixtures",
        "fixtures/value.txt",
    ),
    data(
        r#"put value.txt fixtures; reads '..", "fixtures'"#,
        "fixtures/value.txt",
    ),
    data(
        "put value.txt fixtures; submodule fixtures; ln -s ../fixtures m/testdata; reads testdata",
        "fixtures/value.txt",
    ),
    data(
        "put value.txt m/testdata; submodule m/testdata; reads testdata",
        "m/testdata/value.txt",
    ),
    data(
        "put value.txt m/.config; reads .config",
        "m/.config/value.txt",
    ),
    data(
        "put value.txt m/web/.assets; embeds all:web web/.assets",
        "m/web/.assets/value.txt",
    ),
    data(
        "put value.go .lib; replaced .lib ../.lib; uses ex/lib; (cd m; go mod vendor)",
        "m/vendor/ex/lib/value.go",
    ),
    SetUp {
        seen: Seen::DataOutsideGit,
        ..data(
            "put value.txt m/dist; embeds dist dist; echo dist > .gitignore",
            "m/dist/value.txt",
        )
    },
    SetUp {
        seen: Seen::DataOutsideGit,
        ..data(
            "put value.txt m/local; reads local; echo local > .gitignore",
            "m/local/value.txt",
        )
    },
];

/// The words of the scripts above.
const VOCABULARY: &str = r#"
put() { mkdir -p "$2"; mv "$1" "$2"; }
value() { printf 'package m\n\nimport (%s)\n\n%b\n' "$1" "$2" > m/get_test.go; }
uses() { value "\"$1\"" 'var value = lib.Value'; }
reads() { value '"os"; "path"' "func value() string { b, _ := os.ReadFile(path.Join(\"$1\", \"value.txt\")); return string(b) }"; }
embeds() { value '"embed"' "//go:embed $1\nvar files embed.FS\n\nfunc value() string { b, _ := files.ReadFile(\"$2\" + \"/value.txt\"); return string(b) }"; }
replaced() { echo 'module ex/lib' > "$1/go.mod"; printf 'require ex/lib v0.0.0\nreplace ex/lib => %s\n' "$2" >> m/go.mod; }
submodule() { (cd "$1"; git init -q; git add -A 2> /dev/null; git commit -qm inner); }
"#;
const TEST: &str = r#"package m

import ("cmp"; "os"; "testing")

func TestValue(t *testing.T) {
	if value() != cmp.Or(os.Getenv("WANT"), "old") {
		t.Fail()
	}
}
"#;

fn committed(arrange: &str) -> Site {
    let folder = Folder::empty();
    folder
        .write("m/go.mod", "module ex/m\n\ngo 1.22\n")
        .write("m/m.go", "package m\n")
        .write("m/m_test.go", TEST)
        .write("value.txt", "old")
        .write(
            "value.go",
            "package lib\n\nfunc Value() string {\n\treturn \"old\"\n}\n",
        );
    let site = Site {
        current: "m",
        ..Site::new(folder)
    };
    site.shell(&format!(
        "{VOCABULARY}{arrange}; git init -q; git add -A; git commit -qm start; git tag start"
    ))
    .ok();
    site
}

fn affected(site: &Site, flags: &str) -> String {
    column(
        &site.noren(&format!("impact --json {flags}")).ok().json()["tests"],
        "name",
    )
    .join(" ")
}

fn hold_against_go(set_up: &SetUp) {
    hold_against_go_with(set_up, |site| site.noren("run"));
    hold_against_go_with(set_up, |site| site.go_with_flags("", "test ./..."));
}

fn hold_against_go_with(set_up: &SetUp, record: fn(&Site) -> Ran) {
    println!("{}; {}", set_up.arrange, set_up.hide);
    let mut site = committed(set_up.arrange);
    site.shell(set_up.hide).ok();
    record(&site).ok();
    site.noren("check --since start").ok();
    if !matches!(set_up.seen, Seen::Unmeasured | Seen::NewCode) {
        assert_eq!(affected(&site, "--since start"), "");
    }

    let mut edited = site.folder.read(set_up.file).replace("old", "new");
    if set_up.file.ends_with(".go") {
        edited += "\nfunc Untested() {\n\tprint()\n}\n";
    }
    site.folder.write(set_up.file, edited);
    site.shell(set_up.settle).ok();
    site.go("test -count=1 .").exits(1);
    site.noren("impact --run").exits(1).says("FAIL TestValue");

    site.environment.push(("WANT", "new"));
    record(&site).ok();
    if set_up.seen != Seen::DataOutsideGit {
        assert_eq!(affected(&site, "--since start"), "TestValue");
    }
    let gate = site.noren("check --since start");
    match set_up.seen {
        Seen::Code | Seen::NewCode => gate
            .exits(1)
            .says("lib/value.go:8: changed, and no test runs it"),
        Seen::Unmeasured => gate
            .exits(125)
            .says("lib/value.go changed, and no recording covers it"),
        Seen::Data | Seen::DataOutsideGit => gate.ok(),
    };
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn changed_code_is_seen_wherever_it_is_kept() {
    for set_up in CODE {
        hold_against_go(set_up);
    }
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn so_is_changed_data() {
    for set_up in DATA {
        hold_against_go(set_up);
    }
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn the_gate_cannot_tell_of_code_that_it_cannot_measure() {
    const UNTESTED: &str = r"\n\nfunc Untested() {\n\tprint()\n}\n";
    let cases = [
        ("printf 'package m@' > m/x_plan9.go", "x_plan9.go"),
        (
            "printf 'package m; var v = func() { print() }' > m/v_plan9.go",
            "v_plan9.go",
        ),
        ("printf 'package m\n//line g.y:1@' > m/y.go", "y.go"),
        ("printf '//go:build db\n\npackage m@' > m/db.go", "db.go"),
        (
            "mkdir m/tool; echo 'module tool' > m/tool/go.mod; printf 'package tool@' > m/tool/t.go",
            "tool/t.go",
        ),
    ];
    for (change, name) in cases {
        let site = committed(hidden("").arrange);
        site.shell(&change.replace('@', UNTESTED)).ok();
        site.noren("run").ok();
        site.noren("check --since start")
            .exits(125)
            .says(&format!("{name} changed, and no recording covers it"));
        site.noren(&format!("check --since start --exclude {name}"))
            .ok();
    }

    let site = committed(hidden("").arrange);
    site.shell(&format!("printf '//go:build ignore\n\npackage main{UNTESTED}' > m/gen.go; printf 'package other{UNTESTED}' > other.go")).ok();
    site.noren("run").ok();
    site.noren("check --since start").ok();
}

#[test]
fn the_gate_passes_straight_after_a_run_whatever_the_files_are() {
    let files = [
        (
            "y.go",
            "package m\n\n//line yaccpar:1\nfunc parse() { print() }\n",
        ),
        ("assert.go", "package m\n\nfunc _() { print() }\n"),
        (
            "log_test.go",
            r#"package m

import ("os"; "testing"; "time")

func TestLog(*testing.T) { os.WriteFile("testdata/out.log", []byte(time.Now().String()), 0o644) }
"#,
        ),
    ];
    for (name, text) in files {
        let site = committed("put value.txt m/testdata; reads testdata; echo '*.log' > .gitignore");
        site.folder.write(&format!("m/{name}"), text).commit("More");
        site.folder.write("m/m.go", "package m\n\nconst C = 1\n");
        for _ in 0..2 {
            site.noren("run").ok();
            site.noren("check --since HEAD").ok();
            assert_eq!(affected(&site, ""), "", "{name}");
        }
    }
}

#[test]
fn a_script_that_joins_the_build_is_new() {
    let site = committed(&format!(
        "printf '//go:build ignore\n\npackage m\n\nfunc U() {{ print() }}\n' > m/u.go; {}",
        hidden("").arrange
    ));
    site.folder
        .write("m/u.go", "package m\n\nfunc U() { print() }\n");
    site.noren("run").ok();
    site.noren("check --since start")
        .exits(1)
        .says("u.go:3: changed");
}

#[test]
fn a_submodule_that_cannot_be_looked_into_is_a_doubt() {
    let site = committed("put value.txt m/testdata; reads testdata; submodule m/testdata");
    site.shell("cd m/testdata; rm -rf .git; git init -q; git add -A; git commit -qm another")
        .ok();
    site.noren("run").ok();
    site.noren("check --since start")
        .exits(125)
        .says("the submodule testdata changed");
    assert_eq!(affected(&site, "--since start"), "TestValue");
}

#[test]
fn a_script_that_can_no_longer_be_run_has_changed() {
    let site = committed("put value.txt m/testdata; reads testdata; chmod +x m/testdata/value.txt");
    site.noren("run").ok();
    site.shell("chmod -x m/testdata/value.txt").ok();
    assert_eq!(affected(&site, ""), "TestValue");
}

#[test]
fn code_that_moved_within_its_package_owes_no_coverage() {
    let untested = "\nfunc Untested(n int) int {\n\tn++\n\treturn n\n}\n";
    let site = committed(&format!(
        "printf '{untested}' >> value.go; {}",
        hidden("").arrange
    ));
    let rest = site.folder.read("m/lib/value.go").replace(untested, "");
    site.folder.write("m/lib/value.go", rest);
    let cases = [
        (
            "m/lib/moved.go",
            untested.to_owned(),
            0,
            "0 of 0 changed lines",
        ),
        (
            "m/lib/moved.go",
            untested.replace("++", "--"),
            1,
            "0 of 1 changed line",
        ),
        (
            "m/elsewhere/moved.go",
            untested.to_owned(),
            1,
            "0 of 2 changed lines",
        ),
    ];
    for (name, code, status, words) in cases {
        site.folder.write(name, format!("package lib\n{code}"));
        site.noren("run").ok();
        site.noren("check --since start").exits(status).says(words);
        std::fs::remove_file(site.folder.path(name)).unwrap();
    }
}
