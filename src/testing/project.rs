//! A Go module in a temporary folder, with a recording that is written and not run.
//!
//! Nothing is compiled, so a test of a rule takes milliseconds. The recording goes through the
//! store and the loader as a real one does.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::SystemTime;

use tempfile::TempDir;

use super::blocks::{WrittenBlock, blocks_of};
use super::written_test::{OUTSIDE_TESTS, WrittenTest, ran};
use crate::base::disk::milliseconds;
use crate::base::paths;
use crate::model::{
    Block, BlockId, Checks, Entry, Fact, FactId, FactSite, Facts, FileEvents, IdVec, Position,
    RecordedFile, RecordedVariables, Report, ReportMetadata, SiteRole, Trace, function_of,
    hash_of_test_files, names_above,
};
use crate::project_files::ProjectFiles;
use crate::session::{Session, Settings};
use crate::source::is_test_file;
use crate::store::manifest::Manifest;
use crate::store::{Store, reports};
use crate::workspace::{LoadOptions, Loader};

pub const MODULE: &str = "ex/m";
const TESTS: &str = "a_test.go";

pub struct TestProject {
    folder: TempDir,
}

/// Builds the report of one package.
struct ReportWriter {
    report: Report,
    blocks: IdVec<BlockId, WrittenBlock>,
    /// The hash of `a_test.go`, which all events are in.
    hash_of_tests: String,
}

impl TestProject {
    /// The module `ex/m`, with this code in `a.go`.
    pub fn new(code: &str) -> Self {
        let parent = std::env::temp_dir().canonicalize().unwrap();
        let project = Self {
            folder: tempfile::Builder::new()
                .prefix("noren-test-")
                .tempdir_in(parent)
                .unwrap(),
        };
        project.write("go.mod", &format!("module {MODULE}\n\ngo 1.22\n"));
        project.write("a.go", code);
        project
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.root().join(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        let path = self.root().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self
    }

    /// Replaces some text that a file has.
    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no {old}");
        self.write(name, &text.replace(old, new))
    }

    /// Writes `a_test.go` with a function for each name and body, one on each line from line 5.
    pub fn tests(&self, tests: &[(&str, &str)]) -> &Self {
        let mut text = "package m\n\nimport \"testing\"\n\n".to_owned();
        for (name, body) in tests {
            text += &format!("func {name}(t *testing.T) {{ {body} }}\n");
        }
        self.write("a_test.go", &text)
    }

    pub fn git(&self, arguments: &[&str]) {
        let settings = [
            "user.name=test",
            "user.email=test@example.com",
            "commit.gpgsign=false",
        ];
        let mut git = Command::new("git");
        git.args(settings.iter().flat_map(|setting| ["-c", setting]));
        let output = git
            .args(arguments)
            .current_dir(self.root())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    pub fn commit(&self, subject: &str) -> &Self {
        self.git(&["init", "-q"]);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", subject]);
        self
    }

    /// Stores what `noren run --facts` would, had the tests done this. A test is of the package
    /// that has its function, and a parent that is not listed ran nothing itself.
    pub fn record(&self, tests: &[WrittenTest]) -> &Self {
        self.store(tests, |_| {})
    }

    /// Stores what a plain `noren run` would.
    pub fn record_without_facts(&self, tests: &[WrittenTest]) -> &Self {
        self.store(tests, |entry| entry.facts = None)
    }

    /// Changes the stored report of the module's first package.
    pub fn amend(&self, change: impl FnOnce(&mut Report)) {
        reports::amend(&Store::of(self.root()).lock().unwrap(), MODULE, change).unwrap();
    }

    pub fn session(&self) -> Session {
        self.session_with(Settings::default())
    }

    /// The session of `--since HEAD`.
    pub fn session_since_commit(&self) -> Session {
        self.session_with(Settings {
            since: Some("HEAD".to_owned()),
            ..Settings::default()
        })
    }

    fn session_with(&self, settings: Settings) -> Session {
        let options = LoadOptions {
            folder: self.root().to_owned(),
            ..LoadOptions::default()
        };
        Session::new(Arc::new(Loader::new(options).unwrap().load()), settings)
    }

    fn store(&self, tests: &[WrittenTest], adjust: impl Fn(&mut Entry)) -> &Self {
        let lock = Store::of(self.root()).lock().unwrap();
        let manifest = ProjectFiles::of(self.root(), None).manifest();
        let snapshot = manifest.keep(&lock, self.root()).unwrap();
        let mut tests_by_folder: BTreeMap<&str, Vec<&WrittenTest>> = BTreeMap::new();
        for name in go_files(&manifest) {
            tests_by_folder.entry(paths::folder(name)).or_default();
        }
        for test in tests {
            let folder = self.folder_of(test, &manifest);
            tests_by_folder.entry(folder).or_default().push(test);
        }
        for (folder, tests) in tests_by_folder {
            let mut report = self.writer_for(folder, &manifest).write(&tests);
            if tests.iter().any(|test| test.steps.is_some()) {
                self.add_traces(&mut report, &tests, &manifest);
            }
            for entry in &mut report.entries {
                adjust(entry);
            }
            let package = import_path_of(folder);
            report.about = ReportMetadata {
                package: Some(package.clone()),
                recorded_at: milliseconds(SystemTime::now()),
                snapshot: Some(snapshot.clone()),
                opens: true,
                variables: Some(RecordedVariables::default()),
                ..ReportMetadata::default()
            };
            reports::update(&lock, &package, None, |_| report).unwrap();
        }
        self
    }

    fn add_traces(&self, report: &mut Report, tests: &[&WrittenTest], manifest: &Manifest) {
        let mut hashes = manifest.files.clone();
        hashes.retain(|name, _| is_test_file(name));
        for entry in &mut report.entries {
            let test = tests.iter().find(|test| test.name == entry.name);
            let trace = test.map(|test| test.trace(&self.read(TESTS)));
            entry.trace = Some(Arc::new(Trace {
                tests: hash_of_test_files(&hashes),
                ..trace.unwrap_or_default()
            }));
        }
    }

    #[track_caller]
    fn folder_of<'m>(&self, test: &WrittenTest, manifest: &'m Manifest) -> &'m str {
        if test.name == OUTSIDE_TESTS {
            return "";
        }
        let declaration = format!("func {}(", function_of(&test.name));
        let file = go_files(manifest).find(|name| self.read(name).contains(&declaration));
        paths::folder(file.unwrap_or_else(|| panic!("{} is written nowhere", test.name)))
    }

    /// A writer with the blocks of a folder's package, and of those that its files import.
    fn writer_for(&self, folder: &str, manifest: &Manifest) -> ReportWriter {
        let own_files = go_files(manifest).filter(|name| paths::folder(name) == folder);
        let own_text: String = own_files.map(|name| self.read(name)).collect();
        let is_linked = |other: &str| {
            other == folder || own_text.contains(&format!("\"{}\"", import_path_of(other)))
        };
        let mut writer = ReportWriter {
            report: Report::default(),
            blocks: IdVec::new(),
            hash_of_tests: manifest.files.get(TESTS).cloned().unwrap_or_default(),
        };
        for name in go_files(manifest) {
            if !is_test_file(name) && is_linked(paths::folder(name)) {
                writer.add_file(name, &manifest.files[name], &self.read(name));
            }
        }
        writer
    }
}

impl ReportWriter {
    fn add_file(&mut self, name: &str, hash: &str, text: &str) {
        let file = self.report.files.push(RecordedFile {
            path: name.to_owned(),
            hash: Some(hash.to_owned()),
            import_path: Some(paths::join(MODULE, name)),
        });
        for block in blocks_of(text) {
            self.report.blocks.push(Block::new(file, block.numbers));
            self.blocks.push(block);
        }
    }

    fn write(mut self, tests: &[&WrittenTest]) -> Report {
        let names: BTreeSet<&str> = tests.iter().map(|test| test.name.as_str()).collect();
        let parents: BTreeSet<&str> = names.iter().flat_map(|name| names_above(name)).collect();
        let unlisted = Vec::from_iter(parents.difference(&names).map(|name| ran(name, "")));
        let entries = tests.iter().copied().chain(&unlisted);
        self.report.entries = entries.map(|test| self.entry_of(test)).collect();
        self.report.totals = Some(self.report.totals_or_sum());
        self.report
            .entries
            .retain(|entry| entry.name != OUTSIDE_TESTS);
        self.report.whole_files = true;
        self.report.normalised()
    }

    fn entry_of(&self, test: &WrittenTest) -> Entry {
        let blocks = self.blocks_run_by(test);
        let mut facts: Vec<Fact> = Vec::new();
        for (code, seen) in &test.facts {
            let block = blocks
                .iter()
                .find(|&&id| self.blocks[id].code.contains(code));
            let block = block.unwrap_or_else(|| panic!("{} ran no `{code}`", test.name));
            facts.push(Fact {
                site: Arc::new(self.site_of(code, *block)),
                seen: seen.clone(),
            });
        }
        let mut entry = Entry {
            name: test.name.clone(),
            counts: blocks.into_iter().map(|block| (block, 1)).collect(),
            outcome: Some(test.outcome),
            facts: Some(Facts {
                ids: (0..facts.len()).map(FactId::new).collect(),
                checks: self.checks_of(test).map(Arc::new),
                list: Arc::new(facts.into()),
            }),
            ..Entry::default()
        };
        let changed = test.changed.iter();
        entry.marks.changed = changed.map(|name| format!("{MODULE}.{name}")).collect();
        entry.marks.opened = test.opened.iter().map(ToString::to_string).collect();
        entry
    }

    fn checks_of(&self, test: &WrittenTest) -> Option<Checks> {
        let file = FileEvents {
            sha256: self.hash_of_tests.clone(),
            events: test.events.iter().copied().collect(),
        };
        (!test.events.is_empty()).then(|| Checks {
            by_file: [(TESTS.to_owned(), file)].into(),
        })
    }

    fn blocks_run_by(&self, test: &WrittenTest) -> Vec<BlockId> {
        for function in &test.functions {
            let is_written = self.blocks.iter().any(|block| block.function == *function);
            assert!(is_written, "{} links no function {function}", test.name);
        }
        for code in &test.lines_not_run {
            let is_written = self.blocks.iter().any(|block| block.code.contains(code));
            assert!(is_written, "{} links no line with `{code}`", test.name);
        }
        let was_run = |id: &BlockId| {
            let block = &self.blocks[*id];
            test.functions.contains(&block.function.as_str())
                && !test
                    .lines_not_run
                    .iter()
                    .any(|code| block.code.contains(code))
        };
        self.blocks.indices().filter(was_run).collect()
    }

    /// The place of a fact. The code of a comparison is its operator between two words.
    fn site_of(&self, code: &str, id: BlockId) -> FactSite {
        let block = &self.report.blocks[id];
        let operands = match Vec::from_iter(code.split(' '))[..] {
            [left, _, right] => Some([left.to_owned(), right.to_owned()]),
            _ => None,
        };
        FactSite {
            file: self.report.files[block.file].path.clone(),
            start: Position {
                line: block.span.start.line,
                column: self.blocks[id].code.find(code).unwrap() as u32 + 1,
            },
            role: SiteRole::Condition,
            code: code.to_owned(),
            operands,
        }
    }
}

fn go_files(manifest: &Manifest) -> impl Iterator<Item = &str> {
    let names = manifest.files.keys().map(String::as_str);
    names.filter(|name| name.ends_with(".go"))
}

fn import_path_of(folder: &str) -> String {
    match folder {
        "" => MODULE.to_owned(),
        _ => paths::join(MODULE, folder),
    }
}
