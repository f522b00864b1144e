//! tobari's reports give the same answers wherever they lie.

use serde_json::{Value, json};

use crate::support::pty::Pty;
use crate::support::{Folder, NOREN, SOURCE, STANDIN, column};

const BLOCKS: [[u32; 5]; 3] = [[3, 20, 4, 7, 1], [4, 7, 6, 3, 1], [7, 2, 7, 10, 1]];
const OLD_TESTS: &str = r#"package m

import "testing"

func TestSame(t *testing.T) {
	if F(true) != 1 {
		t.Fail()
	}
}
"#;
const COPY: &str = "\nfunc TestCopy(t *testing.T) {\n\tif F(true) != 1 {\n\t\tt.Fail()\n\t}\n}\n";
const OTHER: &str = "\nfunc TestOther(t *testing.T) { F(false) }\n";

/// Where each report is, and the packages that it is of.
type Layout = &'static [(&'static str, &'static [&'static str])];

/// Both packages have a test of one name. The last commit adds a copy to `a`.
fn project() -> Folder {
    let folder = Folder::empty();
    folder
        .write("go.mod", "module ex/m\n\ngo 1.22\n")
        .write(".gitignore", "*.json\n")
        .write("a/a.go", SOURCE)
        .write("a/a_test.go", OLD_TESTS)
        .write("b/b.go", SOURCE)
        .write("b/b_test.go", format!("{OLD_TESTS}{OTHER}"))
        .commit("base");
    folder.write("a/a_test.go", format!("{OLD_TESTS}{COPY}"));
    folder.commit("copy");
    folder
}

/// As `tobari merge json` writes it, if there are several packages.
fn report(root: &str, packages: &[&str]) -> Value {
    let mut files = Vec::new();
    let mut all = Vec::new();
    let mut counts = Vec::new();
    for (number, &package) in packages.iter().enumerate() {
        files.push(format!("{root}/{package}/{package}.go"));
        all.extend(BLOCKS.map(|block| [&[number as u32][..], &block].concat()));
        let second = match package {
            "a" => ("TestCopy", 1),
            _ => ("TestOther", 2),
        };
        for (name, block) in [("TestSame", 1), second] {
            let rows = [[3 * number, 1], [3 * number + block, 1]];
            counts.push(json!({"name": name, "source": number, "coverprofile": rows}));
        }
    }
    let mut metadata = json!({"files": files, "all": all});
    if packages.len() > 1 {
        metadata["sources"] = json!([[0], [1]]);
    }
    json!({"metadata": metadata, "counts": counts})
}

#[test]
fn each_test_is_found_in_its_package_in_every_layout() {
    let layouts: [Layout; 5] = [
        &[
            ("a/tobari/tobari.json", &["a"]),
            ("b/tobari/tobari.json", &["b"]),
        ],
        &[("merged.json", &["a", "b"])],
        &[("tobari/tobari.json", &["a", "b"])],
        &[("in/one.json", &["a"]), ("in/two.json", &["b"])],
        &[
            ("in/a/tobari/tobari.json", &["a"]),
            ("in/b/tobari/tobari.json", &["b"]),
        ],
    ];
    for layout in layouts {
        let folder = project();
        for (path, packages) in layout {
            folder.write(path, report("/ci/work/m", packages).to_string());
        }
        let inputs = Vec::from_iter(layout.iter().map(|&(path, _)| path));
        let with_inputs = |command: &[&'static str]| [command, &inputs].concat();

        let who = folder.json(&with_inputs(&["who", "b/b.go:5"]));
        assert_eq!(column(&who["tests"], "package"), ["ex/m/b"], "{layout:?}");
        let advice = folder.json(&with_inputs(&["prune", "--no-run"]));
        assert_eq!(column(&advice["candidates"], "grade"), ["copy"]);
        assert_eq!(advice["candidates"][0]["line"], 11);
        let check = with_inputs(&["check", "--since", "HEAD~", "--no-run"]);
        folder.noren(&check).exits(1).says("TestCopy");
        let page = with_inputs(&["export", "--format", "html"]);
        assert_eq!(folder.noren(&page).ok().err, "");
        Pty::start(&with_inputs(&[NOREN]), folder.root(), (120, 30), &[])
            .wait_for("1 of 4 tests can go");

        folder.edit("b/b.go", "return 0", "return 7");
        let impact = folder.json(&with_inputs(&["impact"]));
        assert_eq!(column(&impact["tests"], "name"), ["TestOther"]);
    }
}

#[test]
fn with_only_a_binary_the_source_shows_and_nothing_is_judged() {
    let checkout = project();
    let folder = Folder::empty();
    let root = checkout.root().to_str().unwrap();
    folder.run("go", &["run", STANDIN, root, "app"]).ok();
    folder.write("merged.json", report(root, &["a", "b"]).to_string());
    drop(checkout);
    let with_inputs = |command: &[&'static str]| [command, &["app", "merged.json"]].concat();

    let who = folder.json(&with_inputs(&["who", "b/b.go:7"]));
    assert_eq!(column(&who["tests"], "name"), ["TestOther"]);
    assert_eq!(who["state"], "found");
    folder
        .noren(&with_inputs(&["export", "--format", "html"]))
        .ok();
    Pty::start(&with_inputs(&[NOREN]), folder.root(), (120, 30), &[]).wait_for("func F(b bool)");

    let advice = folder.noren(&with_inputs(&["prune"]));
    advice.exits(125).says("the source of the tests");
    let smallest = folder.noren(&with_inputs(&["redundant"]));
    smallest.ok().says("//noren:keep was not seen");
    folder
        .noren(&with_inputs(&["check", "--since", "HEAD~"]))
        .exits(125);
    let impact = folder.noren(&with_inputs(&["impact"]));
    impact.exits(2).says("is in no Go module");
}

#[test]
fn totals_of_a_format_that_lacks_blocks_come_with_a_warning() {
    let folder = project();
    let block = json!({
        "FileName": folder.path("a/a.go"),
        "Start": {"Line": 3, "Column": 20},
        "End": {"Line": 4, "Column": 7},
        "StatementCount": 1,
        "Count": 1,
    });
    folder.write("old.json", json!({"TestSame": [block]}).to_string());
    let summary = folder.noren(&["summary", "old.json"]);
    summary.ok().says("the true coverage may be lower");
}

#[test]
fn the_gate_cannot_tell_where_it_finds_no_source_for_the_tests() {
    let folder = project();
    let report = report("/ci/work/m", &["a", "b"]).to_string();
    folder.write("merged.json", report.replace("Test", "TestElsewhere"));
    let check = ["check", "--since", "HEAD~", "--no-run", "merged.json"];
    folder.noren(&check).exits(125);
}

#[test]
fn no_test_is_given_to_a_package_that_cannot_have_run_its_code() {
    let packages_on = |folder: &Folder, place: &str| {
        let who = folder.json(&["who", place, "merged.json"]);
        column(&who["tests"], "package").join(" ")
    };
    let folder = project();
    let mut merged = report("/ci/work/m", &["b", "a"]);
    folder.write("merged.json", merged.to_string());
    let tests = folder.read("b/b_test.go");
    std::fs::remove_file(folder.path("b/b_test.go")).unwrap();
    assert_eq!(packages_on(&folder, "a/a.go:5"), "ex/m/a ex/m/a");
    assert_eq!(packages_on(&folder, "b/b.go:5"), "merged.json#0");

    folder.write("b/b_test.go", tests);
    merged["metadata"]
        .as_object_mut()
        .unwrap()
        .remove("sources");
    for entry in merged["counts"].as_array_mut().unwrap() {
        entry.as_object_mut().unwrap().remove("source");
    }
    folder.write("merged.json", merged.to_string());
    assert_eq!(packages_on(&folder, "b/b.go:5"), "merged.json");
    assert_eq!(packages_on(&folder, "b/b.go:7"), "ex/m/b");
}
