//! A scratch folder to run noren in.

pub mod editor;
pub mod pty;
pub mod shop;

use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use serde_json::Value;
use tempfile::TempDir;

pub const NOREN: &str = env!("CARGO_BIN_EXE_noren");
/// A Go program that builds an imitation of tobari's `--embed-code` binaries.
pub const STANDIN: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/fixtures/standin/main.go"
);
pub const SOURCE: &str = "package m

func F(b bool) int {
	if b {
		return 1
	}
	return 0
}
";

/// Six lines, so that the first test is on line 7.
const TESTS_HEADER: &str = r#"package m

import ("os"; "strings"; "testing"; "time")

var _, _, _ = os.Exit, strings.Repeat, time.Sleep

"#;

pub struct Folder {
    directory: TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

/// A report on [`SOURCE`] at `path`, whose blocks are the `if`, `return 1` and `return 0`.
pub fn report(path: &str, tests: &[(&str, &str)]) -> String {
    let counts: Vec<String> = tests
        .iter()
        .map(|(name, rows)| format!(r#"{{"name":"{name}","coverprofile":[{rows}]}}"#))
        .collect();
    let path = Value::from(path);
    format!(
        r#"{{"metadata":{{"files":[{path}],"all":[[0,3,20,4,7,1],[0,4,7,6,3,1],[0,7,2,7,10,1]]}},"counts":[{}]}}"#,
        counts.join(",")
    )
}

/// A path below `../shared`, which only ignored tests may use.
pub fn shared(path: &str) -> String {
    format!("{}/../shared/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// One field of each element of a JSON array.
pub fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row[field].as_str().unwrap())
        .collect()
}

impl Folder {
    pub fn empty() -> Self {
        let parent = std::env::temp_dir().canonicalize().unwrap();
        let directory = tempfile::Builder::new()
            .prefix("noren-test-")
            .tempdir_in(parent)
            .unwrap();
        Self { directory }
    }

    /// The module `ex/m`, with [`SOURCE`] as `a.go`.
    pub fn module() -> Self {
        let folder = Self::empty();
        folder
            .write("go.mod", "module ex/m\n\ngo 1.22\n")
            .write("a.go", SOURCE);
        folder
    }

    pub fn demo() -> Self {
        let folder = Self::empty();
        folder.noren(&["demo", "-o", "."]).ok();
        folder
    }

    /// A copy of a folder below `tests/fixtures`.
    pub fn fixture(name: &str) -> Self {
        let folder = Self::empty();
        let original = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures")
            .join(name);
        for file in walkdir::WalkDir::new(&original)
            .into_iter()
            .flatten()
            .filter(|entry| entry.path().is_file())
        {
            let relative = file.path().strip_prefix(&original).unwrap();
            let content = std::fs::read(file.path()).unwrap();
            folder.write(&relative.to_string_lossy(), content);
        }
        folder
    }

    /// A copy of a fixture, with its `store` folder where noren looks for it.
    pub fn fixture_with_store(name: &str) -> Self {
        let folder = Self::fixture(name);
        std::fs::rename(folder.path("store"), folder.path(".noren")).unwrap();
        folder
    }

    /// Writes `a_test.go` with one test on each line, from line 7.
    pub fn tests(&self, tests: &[(&str, &str)]) -> &Self {
        let functions: String = tests
            .iter()
            .map(|(name, body)| format!("func {name}(t *testing.T) {{ {body} }}\n"))
            .collect();
        self.write("a_test.go", format!("{TESTS_HEADER}{functions}"))
    }

    /// The names of the tests that run a `FILE:LINE`.
    pub fn runners(&self, place: &str) -> Vec<String> {
        let answer = self.json(&["who", place]);
        column(&answer["tests"], "name")
            .into_iter()
            .map(str::to_owned)
            .collect()
    }

    /// Replaces some text that a file has.
    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no {old}");
        self.write(name, text.replace(old, new))
    }

    /// Every block of an input, and whether it ran.
    pub fn covered_blocks(&self, input: &str) -> Vec<(String, bool)> {
        let profile = self
            .noren(&["export", "--format", "coverprofile", input])
            .ok()
            .out;
        profile
            .lines()
            .skip(1)
            .filter_map(|row| row.rsplit_once(' '))
            .map(|(block, count)| (block.to_owned(), count != "0"))
            .collect()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> Ran {
        let settings = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "commit.gpgsign=false",
        ];
        self.run("git", &[&settings, arguments].concat()).ok()
    }

    pub fn commit(&self, subject: &str) -> &Self {
        self.git(&["init", "-q"]);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", subject]);
        self
    }

    pub fn root(&self) -> &Path {
        self.directory.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(self.root())
            .env("XDG_CONFIG_HOME", self.path(".config"))
            .env("XDG_STATE_HOME", self.path(".state"))
            .env("TEST_TELEMETRY_DIR", pty::GO_TELEMETRY_OFF)
            // It needs a download, so only the ignored tests turn it on.
            .env("NOREN_CALL_GRAPH", "off")
            .env("NOREN_MUTANT_SLACK", pty::MUTANT_SLACK);
        command
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(program, arguments))
    }

    pub fn noren(&self, arguments: &[&str]) -> Ran {
        self.run(NOREN, arguments)
    }

    /// Runs a command with `--json`, and expects it to succeed.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.noren(&[&arguments[..1], &["--json"], &arguments[1..]].concat())
            .ok()
            .json()
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        self
    }

    /// Looks in both streams. Runs of spaces count as one.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let all = format!("{}\n{}", self.out, self.err);
        let squeezed = all.split_whitespace().join(" ");
        assert!(squeezed.contains(words), "no {words:?} in\n{all}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
