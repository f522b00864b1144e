//! Reports where `TOBARI_COVERDIR` puts them. They are written here as tobari's source says.

use crate::support::{Folder, NOREN, Ran, SOURCE, column, report};

/// A module in `m/`, with the packages `m`, `m/p` and `m/p/q`. Each has `TestSame` and a test of its own.
fn checkout() -> Folder {
    let folder = Folder::empty();
    folder.write("m/go.mod", "module ex/m\n");
    for (package, test) in [("m", "TestM"), ("m/p", "TestP"), ("m/p/q", "TestQ")] {
        let tests = format!(
            "package m\n\nimport \"testing\"\n\nfunc TestSame(t *testing.T) {{}}\nfunc {test}(t *testing.T) {{}}\n"
        );
        folder
            .write(&format!("{package}/a.go"), SOURCE)
            .write(&format!("{package}/a_test.go"), tests);
    }
    folder
}

/// Writes `BASE/tobari/` with one test that measured the package `measured`, and an analysis beside it.
fn record(folder: &Folder, base: &str, measured: &str, test: &str) {
    let source = folder.path(measured).join("a.go");
    let text = report(&source.to_string_lossy(), &[(test, "[0,1]")]);
    folder
        .write(&format!("{base}/tobari/tobari.json"), text)
        .write(
            &format!("{base}/tobari/analysis/tobari.json"),
            "{\"target\":\"tobari\"}",
        );
}

fn noren(folder: &Folder, cover_dir: &str, arguments: &[&str]) -> Ran {
    let mut command = folder.command(NOREN, arguments);
    command.current_dir(folder.path("m"));
    Ran::of(command.env("TOBARI_COVERDIR", cover_dir)).ok()
}

#[track_caller]
fn packages(folder: &Folder, cover_dir: &str, inputs: &[&str]) -> String {
    let ran = noren(folder, cover_dir, &[&["tests", "--json"], inputs].concat());
    assert_eq!(ran.err, "");
    column(&ran.json()["tests"], "package").join(" ")
}

#[test]
fn a_relative_folder_is_below_each_package() {
    for cover_dir in [
        "",
        ".",
        "out",
        "./out/",
        ".cover",
        "_build/go",
        "vendor/x",
        "x/../out",
    ] {
        let folder = checkout();
        record(&folder, &format!("m/{cover_dir}"), "m", "TestM");
        record(&folder, &format!("m/p/{cover_dir}"), "m/p", "TestP");
        assert_eq!(
            packages(&folder, cover_dir, &[]),
            "ex/m ex/m/p",
            "{cover_dir}"
        );
        assert_eq!(
            packages(&folder, cover_dir, &["p"]),
            "ex/m/p",
            "{cover_dir}"
        );
    }
}

#[test]
fn a_report_in_a_shared_folder_goes_to_the_package_that_has_its_tests() {
    for base in ["outside", "m/out", "m/.cover", "m"] {
        let folder = checkout();
        let cover_dir = folder.path(base).to_string_lossy().into_owned();
        folder.write("m/untested/a.go", SOURCE);
        folder.write("m/p/q/b.go", "package m\n\nimport _ \"ex/m/p\"\n");
        let named = format!("{cover_dir}/tobari/tobari.json");
        for (measured, test, package) in [
            ("m/p", "TestP/case", "ex/m/p"),
            ("m/p", "TestSame", "ex/m/p"),
            ("m/p", "TestQ", "ex/m/p/q"),
            ("m/p", "TestM", &named),
            ("m/p", "TestNowhere", &named),
            ("m/untested", "TestSame", &named),
        ] {
            record(&folder, base, measured, test);
            assert_eq!(packages(&folder, &cover_dir, &[&named]), package);
            assert!(package.ends_with(&packages(&folder, &cover_dir, &[])));
        }
        assert!(!noren(&folder, &cover_dir, &["demo"]).out.contains("a.go"));
    }
}

#[test]
fn a_relative_folder_may_lead_upwards_or_to_another_package() {
    let folder = checkout();
    record(&folder, ".out", "m", "TestM");
    record(&folder, "m/p/.out", "m/p/q", "TestQ");
    assert_eq!(packages(&folder, "../.out", &[]), "ex/m ex/m/p/q");

    for (package, test, expected) in [("m/p", "TestP", "ex/m/p"), ("m/p/q", "TestQ", "ex/m/p/q")] {
        record(&folder, "m/p/q", package, test);
        assert_eq!(packages(&folder, "q", &[]), expected);
    }
}

#[cfg(unix)]
#[test]
fn a_folder_named_through_a_link_is_read_once() {
    let folder = checkout();
    std::os::unix::fs::symlink("m", folder.path("link")).unwrap();
    record(&folder, "m/out", "m/p", "TestP");
    let cover_dir = folder.path("link/out");
    assert_eq!(
        packages(&folder, &cover_dir.to_string_lossy(), &[]),
        "ex/m/p"
    );
}

#[cfg(unix)]
#[test]
fn the_explorer_follows_a_folder_that_does_not_exist_yet() {
    use crate::support::pty::Pty;

    for (value, base) in [
        ("ROOT/new/deep", "new/deep"),
        (".cover/go", "m/p/.cover/go"),
    ] {
        let folder = checkout();
        let cover_dir = value.replace("ROOT", &folder.root().to_string_lossy());
        let environment = [("TOBARI_COVERDIR", cover_dir.as_str())];
        let mut pty = Pty::start(&[NOREN], &folder.path("m"), (100, 30), &environment);
        pty.wait_for("No coverage report yet");
        for test in ["TestP", "TestSame"] {
            record(&folder, base, "m/p", test);
            pty.wait_for(test);
        }
    }
}

#[test]
fn a_deleted_test_does_not_live_on_in_an_older_report() {
    let folder = Folder::module();
    let rows = "[0,1],[1,1]";
    let names = ["TestA", "TestA/gone", "TestGone", "TestTagged", "checkout"];
    let tagged =
        "//go:build db\n\npackage m\n\nimport \"testing\"\n\nfunc TestTagged(t *testing.T) {}\n";
    folder
        .tests(&[("TestA", "F(true)")])
        .write("db_test.go", tagged)
        .write(
            "tobari/tobari.json",
            report("a.go", &names.map(|name| (name, rows))),
        );
    assert!(folder.runners("a.go:5").contains(&"TestGone".to_owned()));
    folder.noren(&["run"]).ok();
    assert_eq!(
        folder.runners("a.go:5"),
        ["TestA", "TestTagged", "checkout"]
    );
}
