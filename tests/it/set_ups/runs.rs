//! What `go test` accepts means the same to `noren run`, with either recorder, and under `noren flags`.

use super::{Site, blocks_in, outcomes_in};
use crate::support::Folder;

struct SetUp {
    arguments: &'static str,
    /// What stock Go needs to do the same, if that is more.
    for_go: &'static str,
    environment: &'static [(&'static str, &'static str)],
    current: &'static str,
    /// A script that changes the project first.
    arrange: &'static str,
}

const PLAIN: SetUp = SetUp {
    arguments: "./...",
    for_go: "",
    environment: &[],
    current: "",
    arrange: "",
};

const WORKSPACE: &str = "rm go.mod *.go; for m in sub idle; do printf 'module ex/m/%s\n\ngo 1.22\n' $m > $m/go.mod; done; go work init sub idle";
const OVERLAY: &str = r#"printf 'package sub\n\nimport "testing"\n\nfunc TestOther(*testing.T) { Pick(3) }\n' > other.txt"#;
/// A dependency that is already in a module cache inside the checkout.
const CACHE: &str = r#"mkdir -p .p/dep.test/d/@v .z/dep.test/d@v1.0.0; cd .z/dep.test/d@v1.0.0
    echo 'module dep.test/d' | tee go.mod > ../../../.p/dep.test/d/@v/v1.0.0.mod
    echo '{"Version": "v1.0.0"}' > ../../../.p/dep.test/d/@v/v1.0.0.info
    printf 'package d\n\nfunc D() int { return 1 }\n' > d.go
    git init -q; git add .; git commit -qm d
    git archive --prefix dep.test/d@v1.0.0/ -o ../../../.p/dep.test/d/@v/v1.0.0.zip HEAD -- d.go go.mod
    cd ../../..; printf 'package m\n\nimport "dep.test/d"\n\nvar _ = d.D()\n' > uses.go
    go get dep.test/d@v1.0.0"#;

const fn with(arguments: &'static str) -> SetUp {
    SetUp { arguments, ..PLAIN }
}

const fn in_environment(environment: &'static [(&'static str, &'static str)]) -> SetUp {
    SetUp {
        environment,
        ..PLAIN
    }
}

const FLAGS: &[SetUp] = &[
    PLAIN,
    with("./... -run 'Table/two|Example' -short"),
    with("-skip Table/one -count 2 -cpu 1,2 -shuffle 3 ./..."),
    with("-tags extra -trimpath -vet off -covermode count ./..."),
    with("./sub -failfast -fail"),
    with("./sub -fail -test.run Flags"),
    with("./sub -pick=2 word"),
    with("./sub -pick 2 -short word -run Nothing"),
    with("./sub -v ../sub"),
    with("./sub -- -pick=2"),
    with("./sub -args -pick 3 -test.short word"),
    with("./sub -exec 'env WRAPPED=1'"),
    with("./sub -bench . -benchtime 1x -memprofile mem.out -outputdir .."),
    with("-coverpkg ./sub,./idle ./..."),
];

const PLACES: &[SetUp] = &[
    in_environment(&[("GOFLAGS", "-tags=extra -short -run=Table|Extra")]),
    in_environment(&[("GOFLAGS", "-v -cover=false -mod=mod")]),
    SetUp {
        arrange: "echo GOFLAGS=-tags=extra > settings",
        ..in_environment(&[("GOENV", "$TOP/settings")])
    },
    SetUp {
        current: "sub",
        ..with(".")
    },
    SetUp {
        for_go: "-coverpkg=./sub sub/sub.go sub/sub_test.go",
        ..with("sub/sub.go sub/sub_test.go")
    },
    SetUp {
        arrange: WORKSPACE,
        for_go: "./sub/... ./idle/...",
        ..with("")
    },
    SetUp {
        arrange: "mkdir ci; printf 'module ex/m/sub\n\ngo 1.22\n' > sub/go.mod
            printf 'go 1.22\n\nuse (\n..\n../sub\n)\n' > ci/all.work",
        environment: &[("GOWORK", "$TOP/ci/all.work")],
        ..with(". ./sub")
    },
    SetUp {
        arrange: CACHE,
        ..in_environment(&[
            ("GOMODCACHE", "$TOP/.go/mod"),
            ("GOPROXY", "file://$TOP/.p"),
            ("GONOSUMDB", "*"),
            ("GOFLAGS", "-modcacherw"),
        ])
    },
    SetUp {
        arrange: "cp go.mod other.mod",
        ..with("-modfile other.mod ./...")
    },
];

const CODE: &str = "
func Pick(n int) int {
	switch n {
	case 1:
		return 1
	case 2:
		return 2
	case 3:
		return 3
	case 4:
		return 4
	case 5:
		return 5
	}
	return 0
}
";

const TESTS: &str = r#"
import ("flag"; "fmt"; "os"; "path/filepath"; "strings"; "testing")

var pick = flag.Int("pick", 0, "")
var fail = flag.Bool("fail", false, "")

func TestFlags(t *testing.T) {
	Pick(*pick)
	for _, word := range flag.Args() {
		t.Run(word, func(*testing.T) { Pick(4) })
	}
	if *fail || !strings.HasSuffix(filepath.Base(os.Args[0]), ".test") {
		t.Fail()
	}
}

func TestTable(t *testing.T) {
	t.Run("one", func(*testing.T) { Pick(1) })
	t.Run("two", func(t *testing.T) {
		if testing.Short() || os.Getenv("WRAPPED") != "" {
			t.Skip()
		}
		Pick(2)
	})
}

func BenchmarkPick(*testing.B) { Pick(5) }

func ExamplePick() {
	fmt.Println(Pick(1))
	// Output: 1
}
"#;

fn site(set_up: &SetUp) -> Site {
    let folder = Folder::empty();
    let extra = "//go:build extra\n\npackage m\n\nimport \"testing\"\n\nfunc TestExtra(*testing.T) { Pick(3) }\n";
    folder
        .write("go.mod", "module ex/m\n\ngo 1.22\n")
        .write("m.go", format!("package m\n{CODE}"))
        .write("m_test.go", format!("package m\n{TESTS}"))
        .write("extra_test.go", extra)
        .write("sub/sub.go", format!("package sub\n{CODE}"))
        .write("sub/sub_test.go", format!("package sub\n{TESTS}"))
        .write("idle/idle.go", format!("package idle\n{CODE}"));
    let site = Site {
        folder,
        current: set_up.current,
        environment: set_up.environment.to_vec(),
    };
    site.shell(set_up.arrange).ok();
    site
}

fn hold_against_go(set_up: &SetUp) {
    let site = site(set_up);
    let for_go = if set_up.for_go.is_empty() {
        set_up.arguments
    } else {
        set_up.for_go
    };
    let profile = site.folder.path("stock.out");
    let stock = site.go(&format!(
        "test -json -count=1 -coverpkg=ex/m/... -coverprofile={profile:?} {for_go}"
    ));
    let outcomes = outcomes_in(&stock.out.replace("command-line-arguments", "ex/m/sub"));
    assert!(!outcomes.is_empty(), "{stock:?}");

    for way in ["run", "run --isolated", "flags", "flags --facts"] {
        let about = format!("{way} {for_go} {:?} {}", set_up.environment, set_up.arrange);
        site.shell("rm -rf .noren").ok();
        let ran = match way.strip_prefix("flags") {
            // Benchmarks are left as they are.
            Some(_) if for_go.contains("-bench") => continue,
            Some(options) => site.go_with_flags(options, &format!("test {for_go}")),
            None => site.noren(&format!("{way} {}", set_up.arguments)),
        };
        assert_eq!(ran.status, stock.status, "{about}\n{ran:?}");
        assert_eq!(site.outcomes(), outcomes, "{about}");
        let exported = site.noren("export --format coverprofile").ok().out;
        assert_eq!(
            blocks_in(&exported),
            blocks_in(&site.folder.read("stock.out")),
            "{about}"
        );
    }
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn flags_and_arguments_mean_what_they_mean_to_go() {
    for set_up in FLAGS {
        hold_against_go(set_up);
    }
}

#[test]
#[ignore = "slow: starts go for each row of a table"]
fn so_do_settings_folders_and_workspaces() {
    for set_up in PLACES {
        hold_against_go(set_up);
    }
}

#[test]
#[ignore = "slow: starts go many times"]
fn gos_own_profile_and_events_are_there_when_asked_for() {
    let site = site(&PLAIN);
    let stock = site
        .go("test -json -coverpkg=./... -coverprofile=stock.out ./...")
        .ok();
    for recorder in ["", "--isolated"] {
        let ran = site
            .noren(&format!(
                "run {recorder} -json -coverprofile=ours.out ./..."
            ))
            .ok();
        assert_eq!(outcomes_in(&ran.out), outcomes_in(&stock.out), "{recorder}");
        assert_eq!(ran.err, "");
        let [ours, theirs] = ["ours.out", "stock.out"].map(|name| site.folder.read(name));
        assert_eq!(blocks_in(&ours), blocks_in(&theirs), "{recorder}");
        assert!(ours.starts_with("mode: set\n"));

        site.shell("rm -rf data; mkdir data").ok();
        let data = site.folder.path("data");
        site.noren(&format!(
            "run {recorder} ./sub -args -test.gocoverdir={data:?}"
        ))
        .ok();
        site.go("tool covdata percent -i data").ok().says("57.1%");
    }
}

#[test]
fn a_module_may_be_named_like_gos_own_packages() {
    let site = site(&PLAIN);
    site.folder
        .write("go.mod", "module internal/shop\n\ngo 1.22\n");
    for recorder in ["", "--isolated"] {
        site.noren(&format!("run {recorder}")).ok();
        site.noren("who sub/sub.go:8").ok().says("TestTable/two");
    }
}

#[test]
fn named_files_are_part_of_their_package() {
    let site = site(&PLAIN);
    site.noren("run m.go m_test.go").ok();
    site.noren("check")
        .exits(125)
        .says("only some tests of ex/m");
    site.noren("run").ok();
    let whole = site.outcomes();
    site.noren("run --isolated m.go m_test.go").ok();
    assert_eq!(site.outcomes(), whole);
    site.noren("check").ok();
}

#[test]
fn an_overlay_is_recorded_as_what_it_is_or_refused_by_name() {
    let site = site(&SetUp {
        arrange: OVERLAY,
        ..PLAIN
    });
    let replace = |name: &str| {
        site.folder.write(
            "o.json",
            format!(r#"{{"Replace": {{"{name}": "other.txt"}}}}"#),
        )
    };
    for recorder in ["", "--isolated"] {
        let line = format!("run {recorder} -overlay o.json ./...");
        replace("sub/sub_test.go");
        site.noren(&line).ok();
        assert!(site.outcomes().contains_key("ex/m/sub TestOther"));
        site.noren("check")
            .exits(125)
            .says("sub/sub_test.go changed");
        for name in ["sub/sub.go", "sub/added.go"] {
            replace(name);
            site.noren(&line)
                .exits(125)
                .says(&format!("-overlay replaces {name}"));
        }
    }
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let mut site = site(&PLAIN);
    site.noren("run --isolated -o x ./sub")
        .exits(125)
        .says("-o cannot");
    site.noren("run ./sub -short ./idle")
        .ok()
        .says("go hands ./idle to the tests");
    site.environment.push(("GO111MODULE", "off"));
    site.noren("run").exits(125).says("GO111MODULE");
}

#[test]
#[ignore = "rebuilds Go's library three times"]
fn every_package_can_be_covered() {
    let site = site(&PLAIN);
    site.folder.write(
        "sub/child_test.go",
        "package sub\n\nimport (\"os/exec\"; \"testing\")\n\n\
         func TestChild(t *testing.T) { if exec.Command(\"true\").Run() != nil { t.Fail() } }\n",
    );
    for flags in ["", "--isolated", "-covermode=atomic"] {
        site.noren(&format!("run {flags} -coverpkg=all ./sub"))
            .ok()
            .says("5 passed");
        let runners = site.noren("who sub/sub.go:8 --json").ok().json();
        assert_eq!(
            crate::support::column(&runners["tests"], "name"),
            ["TestTable/two"]
        );
    }
}
