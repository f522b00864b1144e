//! `noren redundant`, `overlap` and `drops`.

use crate::support::{Folder, column, report, shared};

fn twins() -> Folder {
    let folder = Folder::module();
    let tests = [
        ("A", "[0,1],[1,1]"),
        ("B", "[0,9],[1,1]"),
        ("C", ""),
        ("C/x", "[0,1],[2,1]"),
        ("C/y", "[2,1]"),
        ("Idle", ""),
    ];
    folder.write("tobari/tobari.json", report("a.go", &tests));
    folder
}

#[test]
fn candidates_come_with_reasons_and_stand_ins() {
    let folder = twins();
    let advice = folder.json(&["redundant"]);
    assert_eq!(column(&advice["keep"], "name"), ["A", "C/x", "Idle"]);
    assert_eq!(
        column(&advice["drop"], "reason"),
        ["same blocks as A", "inside x"]
    );
    assert_eq!(column(&advice["drop"][1]["covered_by"], "name"), ["C/x"]);
    assert_eq!(advice["lower_bound"], 3);
    assert_eq!(advice["proven"], true);
    folder
        .noren(&["redundant"])
        .ok()
        .says("Whole test functions (1) = B")
        .says("Single cases (1) ⊂ C/y")
        .says("Keep 3 of 5 tests (proven minimum)")
        .says("--by hits keeps 3");
    assert_eq!(
        column(
            &folder.json(&["redundant", "--keep", "^(B|C)$"])["drop"],
            "name"
        ),
        ["A"]
    );
    folder
        .noren(&["redundant", "--weigh", "time", "--keep", "Typo"])
        .ok()
        .says("No durations are known")
        .says("fits no test");
}

#[test]
fn version_1_choices_pin_and_list() {
    let folder = twins();
    folder.write(
        ".noren/choices.json",
        include_str!("../fixtures/v1/choices.json"),
    );
    assert_eq!(
        column(&folder.json(&["redundant"])["drop"], "name"),
        ["A", "C/y"]
    );
    folder
        .noren(&["drops"])
        .ok()
        .says("drop ex/m A keep ex/m B Dropping 1 test loses 0 statements");
    folder
        .noren(&["drops", "--print", "skip"])
        .ok()
        .says("go test -count=1 -skip '^A$' ex/m");
    folder
        .write(".noren/choices.json", r#"{"version":2,"dropped":7}"#)
        .noren(&["drops"])
        .exits(2)
        .says("upgrade noren");
}

#[test]
fn overlap_lists_the_closest_pairs_or_one_tests_neighbours() {
    let folder = twins();
    let pairs = &folder.json(&["overlap", "--threshold", "95"])["pairs"];
    assert_eq!(pairs.as_array().unwrap().len(), 1);
    assert_eq!(pairs[0]["second"]["name"], "B");
    folder
        .noren(&["overlap", "--test", "C/y"])
        .ok()
        .says("90.9% 0 1 1 C/y x");
    folder
        .noren(&["overlap", "--test", "C"])
        .exits(2)
        .says("name one");
}

/// Runs the printed commands with stock Go, and expects the whole suite's coverage. Gives the tests that ran.
#[cfg(unix)]
fn printed_commands_lose_nothing(folder: &Folder, form: &str) -> String {
    let whole = folder.covered_blocks(".noren");
    let mut log = String::new();
    folder.write(&format!("{form}/all.cover"), "mode: set\n");
    for command in folder
        .noren(&["redundant", "--print", form])
        .ok()
        .out
        .lines()
    {
        let script = format!(
            "{command} -v -coverpkg=./... -coverprofile=one.cover && tail -n +2 one.cover >> {form}/all.cover"
        );
        log += &folder.run("sh", &["-c", &script]).ok().out;
    }
    assert_eq!(folder.covered_blocks(&format!("{form}/all.cover")), whole);
    log.lines()
        .filter_map(|line| line.strip_prefix("=== RUN   "))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
#[cfg(unix)]
fn the_printed_commands_run_awkward_names() {
    let folder = Folder::module();
    let arms: String = (0..6)
        .map(|n| format!("\tcase {n}:\n\t\tprint()\n"))
        .collect();
    folder.write(
        "a.go",
        format!("package m\n\nfunc F(n int) {{\n\tswitch n {{\n{arms}\t}}\n}}\n"),
    );
    let cases = r#"
	for _, c := range []struct{ name string; n int }{
		{"a b", 0},
		{"x", 9},
		{"x/y", 1},
		{"a+b(c)|[", 2},
		{"it's $HOME", 3},
		{"", 4},
		{"a b", 5},
		{"a.b", 9},
		{"p/q", 9},
	} {
		t.Run(c.name, func(*testing.T) { F(c.n) })
	}
"#;
    folder
        .tests(&[("TestA", cases), ("TestAB", "F(9)")])
        .noren(&["run"])
        .ok();
    folder
        .noren(&["redundant"])
        .ok()
        .says("TestAB a_test.go:22");
    for form in ["run", "skip"] {
        // `x` cannot be left out while its sibling `x/y` runs.
        let expected = "TestA TestA/a_b TestA/x TestA/x/y TestA/a+b(c)|[ TestA/it's_$HOME TestA/#00 TestA/a_b#01";
        assert_eq!(printed_commands_lose_nothing(&folder, form), expected);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs ../shared"]
fn on_gos_own_packages_the_printed_commands_lose_nothing() {
    let folder = Folder::empty();
    folder.run(&shared("tools/std-module"), &["."]).ok();
    folder.noren(&["run"]).ok();
    let run = printed_commands_lose_nothing(&folder, "run");
    let skip = printed_commands_lose_nothing(&folder, "skip");
    assert_eq!(run, skip);
    assert_eq!(
        column(
            &folder.json(&["summary", "encoding/csv"])["packages"],
            "package"
        ),
        ["example.com/std/encoding/csv"]
    );
}

#[test]
#[ignore = "needs ../shared"]
fn known_optima_are_found_and_only_the_hard_one_is_unproven() {
    let known = [
        ("nemo-flex", 44),
        ("nemo-grep", 59),
        ("nemo-gzip", 45),
        ("nemo-make", 14),
        ("nemo-sed", 12),
        ("steiner-27", 18),
        ("steiner-81", 61),
    ];
    for (name, optimum) in known {
        let advice = Folder::empty().json(&[
            "redundant",
            &shared(&format!("data/known-optimum/{name}.json.gz")),
        ]);
        let kept = advice["keep"].as_array().unwrap().len() as u64;
        let bound = advice["lower_bound"].as_u64().unwrap();
        assert!(bound <= optimum, "{name}");
        assert!(optimum <= kept, "{name}");
        let provable = name != "steiner-81";
        assert_eq!(advice["proven"], provable, "{name}");
        assert_eq!(bound == kept, provable, "{name}");
    }
}
