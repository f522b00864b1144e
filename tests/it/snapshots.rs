//! Every command's text and JSON on the demo, byte for byte. Scripts depend on these.

use regex::Regex;
use serde_json::Value;

use crate::support::Folder;

/// Runs each line as text and as JSON, and gives what a terminal would show.
fn transcript(folder: &Folder, lines: &[&str]) -> String {
    let mut all = String::new();
    for line in lines {
        all += &one_run(folder, line);
        let (command, rest) = line.split_once(' ').unwrap_or((line, ""));
        all += &one_run(folder, &format!("{command} --json {rest}"));
    }
    all
}

fn one_run(folder: &Folder, line: &str) -> String {
    let words: Vec<&str> = line.split_whitespace().collect();
    let ran = folder.noren(&words);
    let mut out = ran.out;
    if serde_json::from_str::<Value>(&out).is_ok() {
        // A row to a line, so that a difference can be read.
        out = out.replace("},{", "},\n{").replace("[{", "[\n{");
    }
    let shown = format!(
        "$ noren {}\n{out}{}exit {}\n\n",
        words.join(" "),
        ran.err,
        ran.status
    );
    without_what_varies(&shown.replace(&*folder.root().to_string_lossy(), "ROOT"))
}

fn without_what_varies(text: &str) -> String {
    let varying = [
        (r"logs/[-0-9.]+\.log", "logs/LOG"),
        (
            r#""(seconds|seconds_saved|recordedAt)":[-0-9.e]+"#,
            r#""$1":0"#,
        ),
        (r#"timestamp="[0-9]+""#, r#"timestamp="0""#),
        (r"lines and [0-9.]+.?s\.", "lines and TIME."),
        // Of several tests that kill a mutant, the first to be tried is named.
        (r#""killed_by":\[[^\]]+\]"#, r#""killed_by":[TESTS]"#),
        (r"(?m)^First (run|build) with .*\n", ""),
    ];
    let mut text = text.to_owned();
    for (pattern, stand_in) in varying {
        text = Regex::new(pattern)
            .unwrap()
            .replace_all(&text, stand_in)
            .into_owned();
    }
    text
}

#[test]
fn help() {
    let folder = Folder::empty();
    let commands = "demo run build summary tests who show prune redundant verify overlap drops impact \
        check gaps mutate pairs hook lsp sources export completions man";
    let mut all = one_run(&folder, "--help");
    for command in commands.split_whitespace() {
        all += &one_run(&folder, &format!("{command} --help"));
    }
    insta::assert_snapshot!(all);
}

#[test]
fn reading() {
    let lines = [
        "demo --out copy",
        "summary tobari",
        "summary --level top --exclude api --limit 2 tobari",
        "tests tobari",
        "who cart/pricing.go:25 tobari",
        "who nowhere.go:1 tobari",
        "show money/money.go tobari",
        "show cart/pricing.go --test TestFreeShippingAtThreshold tobari",
        "overlap --limit 12 tobari",
        "overlap --test TestFreeShippingAtThreshold --limit 5 tobari",
        "sources tobari",
    ];
    insta::assert_snapshot!(transcript(&Folder::demo(), &lines));
}

#[test]
fn exports() {
    let folder = Folder::demo();
    let narrow = "--relative --level top --exclude api --exclude cart --exclude stock";
    let mut all = String::new();
    for format in ["tobari", "coverprofile", "lcov", "cobertura"] {
        all += &one_run(&folder, &format!("export --format {format} {narrow}"));
    }
    all += &one_run(&folder, "export --format lcov --json -o out.lcov");
    insta::assert_snapshot!(all);
}

#[test]
fn plans() {
    let folder = Folder::demo();
    let key = |name: &str| format!(r#"{{"package":"example.com/teashop/cart","name":"{name}"}}"#);
    let choices = format!(
        r#"{{"version":1,"dropped":[{}],"pinned":[{}]}}"#,
        key("TestSubtotal"),
        key("TestFreeShippingAtThreshold")
    );
    let mut all = transcript(&folder, &["redundant", "drops"]);
    folder.write(".noren/choices.json", choices);
    let lines = [
        "drops",
        "drops --print skip",
        "redundant --limit 3 --by hits --weigh time --keep Parse --keep Nothing",
        "redundant --limit 1 --level top --print run",
        "redundant --by pairs",
    ];
    all += &transcript(&folder, &lines);
    insta::assert_snapshot!(all);
}

#[test]
fn pruning() {
    let lines = [
        "prune",
        "prune --spared money",
        "prune --level top --limit 2",
    ];
    insta::assert_snapshot!(transcript(&Folder::demo(), &lines));
}

#[test]
fn gaps_and_pairs() {
    insta::assert_snapshot!(transcript(&Folder::demo(), &["gaps", "pairs --limit 12"]));
}

#[test]
fn verifying() {
    let folder = Folder::demo();
    let lines = ["verify --limit 12", "redundant --limit 4"];
    insta::assert_snapshot!(transcript(&folder, &lines));
}

#[test]
fn mutating() {
    let folder = Folder::fixture_with_store("with-mutants");
    let mut all = transcript(&folder, &["mutate --no-run", "gaps"]);
    for line in [
        "mutate --no-run --format markdown",
        "mutate --no-run --format github",
    ] {
        all += &one_run(&folder, line);
    }
    insta::assert_snapshot!(all);
}

#[test]
fn a_change_from_recording_to_gate() {
    let folder = Folder::demo();
    std::fs::remove_dir_all(folder.path("tobari")).unwrap();
    folder.commit("base");
    let mut all = transcript(&folder, &["run", "check", "impact"]);

    let pricing = folder.read("cart/pricing.go");
    let untested = "\nfunc Untested() int {\n\treturn 1\n}\n";
    folder.write(
        "cart/pricing.go",
        pricing.replace("goods >= free", "goods+0 >= free") + untested,
    );
    let idle = "\nfunc TestIdle(t *testing.T) {\n\tif _, err := Parse(\"1.00\"); err != nil { t.Fail() }\n}\n";
    folder.write(
        "money/money_test.go",
        folder.read("money/money_test.go") + idle,
    );
    all += &transcript(&folder, &["impact", "check --since HEAD"]);
    all += &one_run(&folder, "impact --run");
    let lines = [
        "check --since HEAD --min-coverage 99 --max-redundant 1",
        "gaps --since HEAD",
        "redundant --since HEAD --limit 2",
        "build -o shop ./cmd/teashop",
    ];
    all += &transcript(&folder, &lines);
    for format in ["markdown", "github"] {
        all += &one_run(&folder, &format!("check --since HEAD --format {format}"));
    }
    insta::assert_snapshot!(all);
}
