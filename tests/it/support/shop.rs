//! A module whose tests differ in ways that blocks do not show.

use std::process::Command;

use serde_json::{Value, json};

use super::{Folder, NOREN, Ran};

pub const CODE: &str = include_str!("../../fixtures/shop/a.go");

const HEADER: &str = "package m\n\nimport \"testing\"\n";

/// A test function that holds a call to a value.
pub fn check(name: &str, call: &str, want: &str) -> String {
    format!(
        "\nfunc {name}(t *testing.T) {{\n\tif got := {call}; got != {want} {{\n\t\tt.Errorf(\"got %v\", got)\n\t}}\n}}\n"
    )
}

/// A table test of `Fee`, from rows such as `{"name", 10, 5}`.
pub fn table(name: &str, rows: &[&str]) -> String {
    format!(
        "\nfunc {name}(t *testing.T) {{\n\tfor _, c := range []struct{{ name string; goods, want int }}{{\n{},\n\t}} {{\n\
         \t\tt.Run(c.name, func(t *testing.T) {{\n\t\t\tif Fee(c.goods) != c.want {{\n\t\t\t\tt.Error(c.name)\n\t\t\t}}\n\t\t}})\n\t}}\n}}\n",
        rows.join(",\n")
    )
}

/// `NAME GRADE STAND-IN` for each candidate.
pub fn offers(answer: &Value) -> Vec<String> {
    let line = |row: &Value| {
        let words = [&row["name"], &row["grade"], &row["stand_in"]["name"]];
        words.map(|word| word.as_str().unwrap()).join(" ")
    };
    answer["candidates"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

/// A test that makes the call and the check of `check(_, call, want)`, and another of each.
pub fn check_more(name: &str, call: &str, want: &str) -> String {
    let more = "\tif Weight(1) != 24 {\n\t\tt.Fail()\n\t}\n}\n";
    check(name, call, want).replace("\n}\n", &format!("\n{more}"))
}

impl Folder {
    pub fn shop(tests: &[String]) -> Self {
        let folder = Self::module();
        folder.write("a.go", CODE).add_tests(tests);
        folder
    }

    pub fn add_tests(&self, tests: &[String]) -> &Self {
        let earlier = std::fs::read_to_string(self.path("a_test.go"));
        let earlier = earlier.unwrap_or(HEADER.to_owned());
        self.write("a_test.go", earlier + &tests.concat())
    }

    pub fn record(&self) -> &Self {
        self.noren(&["run"]).ok();
        self
    }

    /// Drops tests of `ex/m`, as the explorer does.
    pub fn drop_tests(&self, names: &[&str]) -> &Self {
        self.drop_tests_of("ex/m", names)
    }

    pub fn drop_tests_of(&self, package: &str, names: &[&str]) -> &Self {
        let key = |name: &&str| json!({"package": package, "name": name});
        let dropped: Vec<Value> = names.iter().map(key).collect();
        let choices = json!({"version": 1, "dropped": dropped});
        self.write(".noren/choices.json", choices.to_string())
    }

    /// With git, and nothing else, on the path.
    #[cfg(unix)]
    pub fn noren_without_go(&self, arguments: &[&str]) -> Ran {
        let tools = tempfile::tempdir().unwrap();
        let git = Ran::of(Command::new("sh").args(["-c", "command -v git"])).out;
        std::os::unix::fs::symlink(git.trim(), tools.path().join("git")).unwrap();
        Ran::of(self.command(NOREN, arguments).env("PATH", tools.path()))
    }
}
