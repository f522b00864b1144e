use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Enforcement, Policy, ProjectToCopy, Sandbox, Template};
use crate::base::observer::Observer;

/// No process has this id, so cleaning ends none.
const NO_PROCESS: u32 = i32::MAX as u32;

/// What a process does to the folder of a project.
type Change = fn(&Path);

/// A module in the folder `m` of a temporary one.
struct Project {
    parent: TempDir,
}

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let temporary = std::env::temp_dir().canonicalize().unwrap();
        let project = Self {
            parent: tempfile::tempdir_in(temporary).unwrap(),
        };
        for (name, text) in [("go.mod", "module m\n")].iter().chain(files) {
            let path = project.root().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        project
    }

    fn root(&self) -> PathBuf {
        self.parent.path().join("m")
    }

    fn template(&self, other_modules: &[PathBuf]) -> Template {
        let original = ProjectToCopy {
            root: self.root(),
            modules: [&[self.root()], other_modules].concat(),
            module_files: vec![self.root().join("go.mod")],
            build_inputs: BTreeSet::from([self.root()]),
            caches: Vec::new(),
        };
        let cancel = AtomicBool::new(false);
        Template::copy(
            &original,
            Enforcement::Unconfined,
            Observer::silent(&cancel),
        )
        .unwrap()
    }
}

fn sandbox(template: &Template, number: usize) -> Sandbox {
    let policy = Policy {
        enforcement: Enforcement::Unconfined,
        writable: Vec::new(),
    };
    Sandbox::new(template, number, &policy).unwrap()
}

/// Each entry's path, mode and content.
fn listing(folder: &Path) -> Vec<String> {
    let mut lines = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry.unwrap();
        let name = entry.path().strip_prefix(folder).unwrap().display();
        let mode = entry.path().metadata().unwrap().permissions().mode();
        let text = fs::read_to_string(entry.path()).unwrap_or_default();
        lines.push(format!("{name} {mode:o} {text}"));
    }
    lines
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn cleaning_undoes_every_kind_of_change_and_the_original_has_none() {
    let changes: &[(&str, Change)] = &[
        ("a new file", |root| {
            fs::write(root.join("data/new"), "x").unwrap();
        }),
        ("an edit that keeps length and time", |root| {
            let written = root.join("a.go").metadata().unwrap().modified().unwrap();
            fs::write(root.join("a.go"), "other").unwrap();
            let file = fs::File::open(root.join("a.go")).unwrap();
            file.set_modified(written).unwrap();
        }),
        ("no project", |root| fs::remove_dir_all(root).unwrap()),
        ("a closed folder", |root| set_mode(&root.join("data"), 0)),
        ("a file in a folder's place", |root| {
            fs::remove_dir_all(root.join("data")).unwrap();
            fs::write(root.join("data"), "x").unwrap();
        }),
        ("a folder made anew", |root| {
            fs::remove_dir_all(root.join("data")).unwrap();
            fs::create_dir_all(root.join("data/deep")).unwrap();
        }),
        ("a moved folder", |root| {
            fs::rename(root.join("data/deep"), root.join("deep")).unwrap();
            fs::write(root.join("deep/golden"), "x").unwrap();
        }),
        ("an edit through a hard link", |root| {
            fs::hard_link(root.join("data/deep/golden"), root.join("same")).unwrap();
            fs::write(root.join("same"), "x").unwrap();
            fs::remove_file(root.join("same")).unwrap();
        }),
    ];
    let project = Project::with(&[("a.go", "first"), ("data/deep/golden", "second")]);
    fs::create_dir(project.root().join("closed")).unwrap();
    set_mode(&project.root().join("closed"), 0o555);
    let original = listing(&project.root());
    let template = project.template(&[]);
    let mut sandbox = sandbox(&template, 0);
    let copy = sandbox.path_of(&project.root());
    // The second round shows that what was put back is watched again.
    for (name, change) in changes.iter().chain(changes) {
        change(&copy);
        sandbox.clean(NO_PROCESS, &project.root()).unwrap();
        assert_eq!(listing(&copy), original, "after {name}");
    }
    assert_eq!(listing(&project.root()), original);
}

#[test]
fn cleaning_follows_no_link_that_a_process_has_made() {
    let project = Project::with(&[("data/golden", "old"), ("../outside/mine", "kept")]);
    let outside = project.parent.path().join("outside");
    let before = listing(&outside);
    let template = project.template(&[]);
    let mut sandbox = sandbox(&template, 0);
    let data = sandbox.path_of(&project.root().join("data"));
    fs::remove_dir_all(&data).unwrap();
    symlink(&outside, &data).unwrap();

    sandbox.clean(NO_PROCESS, &project.root()).unwrap();
    assert_eq!(listing(&outside), before);
    assert_eq!(fs::read_to_string(data.join("golden")).unwrap(), "old");
}

#[test]
fn a_file_counts_as_rewritten_even_with_the_same_content() {
    let project = Project::with(&[("read", "a"), ("data/golden", "b"), ("removed", "c")]);
    let template = project.template(&[]);
    let mut sandbox = sandbox(&template, 0);
    let copy = sandbox.path_of(&project.root());
    // A file's time has the grain of the kernel's tick.
    std::thread::sleep(std::time::Duration::from_millis(20));
    fs::read(copy.join("read")).unwrap();
    fs::write(copy.join("data/golden"), "b").unwrap();
    fs::write(copy.join("new"), "d").unwrap();
    fs::remove_file(copy.join("removed")).unwrap();
    assert_eq!(
        sandbox.clean(NO_PROCESS, &project.root()).unwrap(),
        ["data/golden"]
    );
}

#[test]
fn neither_a_link_nor_a_replace_line_leads_back_to_the_original() {
    let project = Project::with(&[("data/golden", "old"), ("../lib/go.mod", "module lib\n")]);
    let root = project.root();
    let library = project.parent.path().join("lib");
    symlink(root.join("data"), root.join("absolute")).unwrap();
    symlink("../m/data", root.join("relative")).unwrap();
    let module = format!("module m\nreplace lib => {}\n", library.display());
    fs::write(root.join("go.mod"), module).unwrap();

    let template = project.template(&[library]);
    let sandbox = sandbox(&template, 0);
    let copy = sandbox.path_of(&root);
    for link in ["absolute", "relative"] {
        assert_eq!(copy.join(link).canonicalize().unwrap(), copy.join("data"));
    }
    assert_eq!(
        fs::read_to_string(copy.join("go.mod")).unwrap(),
        "module m\nreplace lib => ./../lib\n"
    );
    assert!(copy.join("../lib/go.mod").is_file());
}

#[test]
fn one_binary_names_the_files_of_each_sandbox_that_it_is_in() {
    let project = Project::with(&[]);
    let template = project.template(&[]);
    let built = template.new_build_folder().unwrap().join("test.exe");
    let source = template.path_of(&project.root().join("a.go"));
    fs::write(&built, source.to_string_lossy().as_bytes()).unwrap();
    for number in 0..2 {
        let mut sandbox = sandbox(&template, number);
        let installed = sandbox.install(&built, "m.test").unwrap();
        fs::write(&installed, "spoilt").unwrap();
        sandbox.clean(NO_PROCESS, &project.root()).unwrap();
        let installed = sandbox.install(&built, "m.test").unwrap();
        assert_eq!(
            PathBuf::from(fs::read_to_string(installed).unwrap()),
            sandbox.path_of(&project.root().join("a.go"))
        );
    }
}
