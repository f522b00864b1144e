use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use tempfile::TempDir;

use super::{Generated, LoadOptions, Loaded, Loader, SearchScope, Warning};
use crate::base::hash::sha256;
use crate::base::paths;
use crate::format;
use crate::model::{Entry, RecordedFile};
use crate::testing;

const REPORT: &str = "tobari/tobari.json";

/// A temporary checkout of the module `ex/m`.
struct Checkout {
    folder: TempDir,
}

impl Checkout {
    fn new() -> Self {
        let checkout = Self {
            folder: TempDir::new().unwrap(),
        };
        checkout.write("go.mod", "module ex/m\n");
        checkout.write("a.go", "package m\n");
        checkout
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Writes a report on `a.go` with a test for each word, as if at `second`.
    fn report(&self, name: &str, tests: &str, second: u64) {
        self.write(name, report("a.go", tests, None));
        self.date(name, second);
    }

    fn date(&self, name: &str, second: u64) {
        let file = File::options().write(true).open(self.path(name)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second))
            .unwrap();
    }

    fn options(&self, inputs: &[&str]) -> LoadOptions {
        LoadOptions {
            folder: self.folder.path().to_owned(),
            inputs: inputs.iter().map(PathBuf::from).collect(),
            ..LoadOptions::default()
        }
    }

    fn loader(&self, inputs: &[&str]) -> Loader {
        Loader::new(self.options(inputs)).unwrap()
    }

    fn found(&self, inputs: &[&str]) -> String {
        let reports = SearchScope::of(&self.options(inputs)).reports();
        let names = reports
            .iter()
            .map(|path| path.strip_prefix(self.folder.path()).unwrap());
        names.map(paths::slashed).join(" ")
    }
}

fn report(file: &str, tests: &str, stated_second: Option<u64>) -> Vec<u8> {
    let entries: Vec<(&str, &[usize])> = tests.split(' ').map(|name| (name, &[0][..])).collect();
    let mut report = testing::report(2, &entries);
    report.files = vec![RecordedFile::at(file)].into();
    report.about.recorded_at = stated_second.map(|second| second * 1000);
    let mut bytes = Vec::new();
    format::json::write(&report, &mut bytes).unwrap();
    bytes
}

fn entries(loaded: &Loaded) -> impl Iterator<Item = &Entry> {
    loaded.coverage.nodes.iter().map(|node| &node.entry)
}

fn tests(loaded: &Loaded) -> String {
    entries(loaded).map(|entry| &entry.name).join(" ")
}

fn files(loaded: &Loaded) -> String {
    loaded
        .coverage
        .files
        .iter()
        .map(|file| &file.name)
        .sorted()
        .join(" ")
}

#[test]
fn the_search_leaves_out_hidden_and_vendored_folders_and_other_modules() {
    let checkout = Checkout::new();
    checkout.write("nested/go.mod", "module ex/nested\n");
    for folder in ["p", "nested", ".git", "_old", "vendor/v", "node_modules/n"] {
        checkout.report(&format!("{folder}/{REPORT}"), "TestA", 1);
    }
    checkout.report("p/other.json", "TestA", 1);
    assert_eq!(checkout.found(&[]), format!("p/{REPORT}"));
    assert_eq!(
        checkout.found(&["."]),
        format!("nested/{REPORT} p/{REPORT}")
    );
    assert_eq!(checkout.found(&["_old", "_old"]), format!("_old/{REPORT}"));
    assert_eq!(checkout.found(&["p/other.json"]), "");
}

#[test]
fn a_report_in_a_package_belongs_to_it_and_one_elsewhere_to_none() {
    let checkout = Checkout::new();
    checkout.report(&format!("p/{REPORT}"), "TestA", 1);
    checkout.report("loose.json", "TestB", 1);
    let loaded = checkout.loader(&["p", "loose.json"]).load();
    let targets: Vec<_> = loaded
        .packages
        .iter()
        .map(|place| place.target.as_deref())
        .collect();
    assert_eq!(targets, [Some("ex/m/p"), None]);
    assert_eq!(loaded.title, "ex/m");
}

#[test]
fn of_two_reports_the_later_run_wins_but_no_run_is_later_than_its_file() {
    let checkout = Checkout::new();
    let packed = format!("{REPORT}.gz");
    checkout.report(REPORT, "TestA", 20);
    let winner = |stated: u64, written: u64| {
        checkout.write(
            &packed,
            testing::gzipped(&report("a.go", "TestA", Some(stated))),
        );
        checkout.date(&packed, written);
        let loaded = checkout.loader(&[REPORT, &packed]).load();
        let times: Vec<_> = entries(&loaded)
            .flat_map(|entry| entry.recorded_at)
            .collect();
        assert_eq!(loaded.reports, 2);
        times
    };
    assert_eq!(winner(30, 40), [30_000]);
    assert_eq!(winner(10, 40), [20_000]);
    assert_eq!(winner(99, 15), [20_000]);
}

#[test]
fn a_reload_parses_only_what_changed_or_was_invalidated() {
    let checkout = Checkout::new();
    checkout.report(REPORT, "TestA", 1);
    checkout.report(&format!("p/{REPORT}"), "TestP", 1);
    let mut loader = checkout.loader(&[]);
    assert_eq!(loader.load().parsed, 2);
    checkout.report(REPORT, "TestB", 1);
    assert_eq!(loader.load().parsed, 0);
    loader.invalidate(&[checkout.path(REPORT)]);
    let loaded = loader.load();
    assert_eq!(loaded.parsed, 1);
    assert_eq!(tests(&loaded), "TestB TestP");
}

#[test]
fn tests_that_a_partial_run_overwrote_can_be_kept_until_a_whole_run() {
    let checkout = Checkout::new();
    let mut loader = checkout.loader(&[]);
    let rerun = |loader: &mut Loader, names: &str, second: u64| {
        checkout.report(REPORT, names, second);
        loader.load()
    };
    rerun(&mut loader, "TestA TestB TestC TestC/x", 1);
    let partial = rerun(&mut loader, "TestA", 2);
    assert_eq!(tests(&partial), "TestA");
    assert_eq!(partial.left_out, 2);

    loader.keep_left_out();
    assert_eq!(tests(&loader.load()), "TestA TestB TestC TestC/x");
    let another = rerun(&mut loader, "TestB", 3);
    assert_eq!(tests(&another), "TestA TestB TestC TestC/x");
    assert_eq!(another.left_out, 0);

    let whole = rerun(&mut loader, "TestA TestB TestNew", 4);
    assert_eq!(tests(&whole), "TestA TestB TestNew");
    assert_eq!(whole.left_out, 0);
}

#[test]
fn a_damaged_or_vanished_report_keeps_its_data_until_its_package_goes() {
    let checkout = Checkout::new();
    let name = format!("p/{REPORT}");
    checkout.report(&name, "TestA", 1);
    let mut loader = checkout.loader(&[]);
    loader.load();
    let warning = |loader: &mut Loader| {
        let loaded = loader.load();
        assert_eq!(tests(&loaded), "TestA");
        loaded.warnings.iter().map(Warning::text).join("\n")
    };
    checkout.write(&name, "{\"metadata\":");
    assert!(warning(&mut loader).ends_with("(showing its earlier data)"));
    checkout.report(&name, "TestA", 2);
    assert_eq!(warning(&mut loader), "");
    fs::remove_file(checkout.path(&name)).unwrap();
    assert!(warning(&mut loader).contains("it is gone"));

    fs::remove_dir_all(checkout.path("p")).unwrap();
    let loaded = loader.load();
    assert_eq!(tests(&loaded), "");
    assert_eq!(loaded.warnings, []);
}

#[test]
fn a_bad_input_is_refused_if_it_was_named_and_skipped_if_it_was_found() {
    let checkout = Checkout::new();
    checkout.write(REPORT, "nonsense");
    let warnings = |inputs: &[&str]| checkout.loader(inputs).load().warnings;
    assert!(matches!(warnings(&[])[..], [Warning::Skipped(_)]));
    assert!(matches!(warnings(&[REPORT])[..], [Warning::Refused(_)]));
    assert!(matches!(
        warnings(&["absent.json"])[..],
        [Warning::Refused(_)]
    ));
}

#[test]
fn excludes_fit_at_any_depth_but_not_above_the_checkout() {
    let checkout = Checkout::new();
    for (index, file) in ["a.go", "gen/b.go", "p/gen/c.pb.go"]
        .into_iter()
        .enumerate()
    {
        checkout.write(file, "package m\n");
        checkout.write(&format!("r{index}/{REPORT}"), report(file, "TestA", None));
    }
    let loader = |pattern: &str| {
        Loader::new(LoadOptions {
            excludes: vec![pattern.to_owned()],
            ..checkout.options(&[])
        })
    };
    let left = |pattern: &str| files(&loader(pattern).unwrap().load());
    assert_eq!(left("gen"), "a.go");
    assert_eq!(left("*.pb.go"), "a.go gen/b.go");
    assert_eq!(left("./p/..."), "a.go gen/b.go");
    assert_eq!(left("ex/m/gen"), "a.go p/gen/c.pb.go");
    let own_folder = checkout
        .folder
        .path()
        .file_name()
        .unwrap()
        .to_str()
        .unwrap();
    assert_eq!(left(own_folder), "a.go gen/b.go p/gen/c.pb.go");
    assert!(loader("[").is_err());
}

#[test]
fn generated_files_can_be_hidden_and_shown_again() {
    let checkout = Checkout::new();
    checkout.write(
        "a.go",
        "// Code generated by hand. DO NOT EDIT.\npackage m\n",
    );
    checkout.report(REPORT, "TestA", 1);
    let mut loader = checkout.loader(&[]);
    loader.set_generated(Generated::Hidden);
    let hidden = loader.load();
    assert_eq!(files(&hidden), "");
    assert_eq!(hidden.generated_hidden, Some(1));
    assert!(hidden.excluded.contains("a.go"));
    loader.set_generated(Generated::Shown);
    assert_eq!(files(&loader.load()), "a.go");
}

#[test]
fn bytes_after_gzip_data_are_noted_until_the_file_is_whole() {
    let checkout = Checkout::new();
    let packed = testing::gzipped(&report("a.go", "TestA", None));
    checkout.write("r.gz", [&packed[..], b"stray"].concat());
    let mut loader = checkout.loader(&["r.gz"]);
    let loaded = loader.load();
    assert_eq!(tests(&loaded), "TestA");
    assert!(
        matches!(&loaded.warnings[..], [Warning::Note(note)] if note.starts_with("r.gz: ignored 5 bytes"))
    );
    checkout.write("r.gz", packed);
    assert_eq!(loader.load().warnings, []);
}

#[test]
fn a_copied_store_lacks_only_the_sources_that_it_does_not_hold() {
    const TEXT: &str = "package m\n";

    let hash = sha256(TEXT.as_bytes());
    let mut report = testing::report(1, &[("TestA", &[0])]);
    report.files.raw[0].path = "/elsewhere/b.go".to_owned();
    report.files.raw[0].hash = Some(hash.clone());
    let mut bytes = Vec::new();
    format::json::write(&report, &mut bytes).unwrap();
    for store in [".noren", "artifact"] {
        for (stored, words) in [
            (TEXT, "using the recorded text of"),
            ("damaged", "no source for"),
        ] {
            let checkout = Checkout::new();
            checkout.write(&format!("{store}/reports/m.json"), &bytes);
            checkout.write(&format!("{store}/sources/{hash}"), stored);
            let warnings = checkout.loader(&[store]).load().warnings;
            assert_eq!(warnings.len(), 1, "{warnings:?}");
            assert!(
                warnings[0]
                    .text()
                    .starts_with(&format!("{words} /elsewhere/b.go"))
            );
        }
    }
}
