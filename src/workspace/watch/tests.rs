use std::fs;

use itertools::Itertools;
use notify::event::{CreateKind, Event, Flag};
use tempfile::TempDir;

use super::*;
use crate::workspace::options::LoadOptions;

/// The longest wait for a change. Only a failing test waits this long.
const DEADLINE: Duration = Duration::from_secs(180);

fn scope(folder: &Path) -> SearchScope {
    let options = LoadOptions {
        folder: folder.to_owned(),
        inputs: vec![folder.to_owned()],
        ..LoadOptions::default()
    };
    SearchScope::of(&options)
}

fn watch(folder: &Path) -> Watch {
    let (_, signals) = mpsc::channel();
    Watch::new(scope(folder), signals)
}

#[test]
fn events_are_sorted_into_inputs_sources_and_noise() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let mut watch = watch(root);
    let created =
        |name: &str| Ok(Event::new(EventKind::Create(CreateKind::Any)).add_path(root.join(name)));
    let mut burst = Burst::default();
    for name in [
        "a.go",
        ".a.go",
        "notes.json",
        "p/tobari/tobari.json",
        "p/tobari/analysis/tobari.json",
        "/elsewhere/b.go",
    ] {
        watch.note(created(name), &mut burst);
    }
    assert_eq!(burst.changes.sources, [root.join("a.go")]);
    assert_eq!(burst.changes.inputs, [root.join("p/tobari/tobari.json")]);
    assert!(!burst.reshaped);

    std::fs::create_dir(root.join("new")).unwrap();
    watch.note(created("new"), &mut burst);
    assert!(burst.reshaped);
}

/// A backend that takes `room` more watches, and sends no events.
struct Limited {
    room: usize,
    added: Vec<PathBuf>,
}

impl Backend for Limited {
    fn add(&mut self, folder: &Path, _: RecursiveMode) -> notify::Result<()> {
        let full = || notify::Error::new(notify::ErrorKind::MaxFilesWatch);
        self.room = self.room.checked_sub(1).ok_or_else(full)?;
        self.added.push(folder.to_owned());
        Ok(())
    }
}

fn with_room(room: usize) -> Limited {
    Limited {
        room,
        added: Vec::new(),
    }
}

/// A module with `a.go`, `same.go` and `p/b.go`.
struct Tree {
    folder: TempDir,
}

impl Tree {
    fn new() -> Self {
        let tree = Self {
            folder: TempDir::new().unwrap(),
        };
        for name in ["go.mod", "a.go", "same.go", "p/b.go"] {
            tree.save(name);
        }
        tree
    }

    fn root(&self) -> PathBuf {
        // macOS names the paths of its events without links.
        let root = self.folder.path();
        if cfg!(unix) {
            root.canonicalize().unwrap()
        } else {
            root.to_owned()
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    /// Makes a file longer, so that its stamp changes whatever the clock does.
    fn save(&self, name: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, fs::read_to_string(&path).unwrap_or_default() + "\n").unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    fn created(&self, name: &str) -> Event {
        Event::new(EventKind::Create(CreateKind::Any)).add_path(self.path(name))
    }

    fn names(&self, paths: &[PathBuf]) -> String {
        let below = paths
            .iter()
            .map(|path| path.strip_prefix(self.root()).unwrap());
        below.map(paths::slashed).sorted().dedup().join(" ")
    }

    fn watched(&self) -> (Watch, Limited) {
        let mut watch = watch(&self.root());
        let backend = watch.begin(Ok(with_room(usize::MAX))).unwrap();
        (watch, backend)
    }

    /// The sources that a burst of one event is reported to have.
    fn saved(&self, watch: &mut Watch, backend: &mut Limited, event: Event) -> String {
        let (sender, reports) = mpsc::channel();
        let mut burst = Burst::default();
        watch.note(Ok(event), &mut burst);
        watch
            .conclude(burst, backend, &|changes| sender.send(changes).unwrap())
            .unwrap();
        self.names(&reports.try_recv().unwrap().sources)
    }

    /// The sources that are reported, up to the report that has `last`.
    fn saved_until(&self, reports: &Receiver<Changes>, last: &str) -> String {
        let mut sources = Vec::new();
        while !sources.contains(&self.path(last)) {
            sources.extend(reports.recv_timeout(DEADLINE).unwrap().sources);
        }
        self.names(&sources)
    }
}

fn overflow() -> Event {
    Event::new(EventKind::Other).set_flag(Flag::Rescan)
}

#[test]
fn an_overflow_reports_the_saves_that_had_no_event_and_no_others() {
    let tree = Tree::new();
    let (mut watch, mut backend) = tree.watched();
    tree.save("same.go");
    assert_eq!(
        tree.saved(&mut watch, &mut backend, tree.created("same.go")),
        "same.go"
    );

    tree.save("a.go");
    tree.save("new/c.go");
    tree.rename("p/b.go", "p/d.go");
    backend.added.clear();
    assert_eq!(
        tree.saved(&mut watch, &mut backend, overflow()),
        "a.go new/c.go p/b.go p/d.go"
    );
    assert!(
        backend.added.contains(&tree.root()),
        "watches are placed anew"
    );
    assert_eq!(tree.saved(&mut watch, &mut backend, overflow()), "");
}

#[test]
fn the_go_files_of_a_folder_come_and_go_with_it() {
    let tree = Tree::new();
    let (mut watch, mut backend) = tree.watched();
    tree.save("new/deep/c.go");
    assert_eq!(
        tree.saved(&mut watch, &mut backend, tree.created("new")),
        "new/deep/c.go"
    );
    tree.rename("p", "q");
    assert_eq!(
        tree.saved(&mut watch, &mut backend, tree.created("q")),
        "p/b.go q/b.go"
    );
    tree.save("vendor/v.go");
    assert_eq!(
        tree.saved(&mut watch, &mut backend, tree.created("vendor")),
        ""
    );
}

#[test]
fn a_file_that_only_leaves_the_search_is_not_saved() {
    let tree = Tree::new();
    let before = Stamps::of([tree.path("a.go"), tree.path("p/b.go")].into_iter());
    fs::remove_file(tree.path("a.go")).unwrap();
    assert_eq!(
        tree.names(&Stamps::default().changed_since(&before)),
        "a.go"
    );
}

/// Only inotify needs a watch for each new folder.
#[cfg(target_os = "linux")]
#[test]
fn polling_takes_over_at_the_limit_with_no_save_lost_or_invented() {
    for is_full_at_start in [true, false] {
        let tree = Tree::new();
        let (signals, received) = mpsc::channel();
        let mut watch = Watch::new(scope(&tree.root()), received);
        let room = if is_full_at_start { 1 } else { usize::MAX };
        let backend = watch.begin(Ok(with_room(room))).map(|_| with_room(0));
        tree.save("a.go");
        tree.save("new/c.go");
        for name in ["a.go", "new"] {
            signals.send(Signal::Event(Ok(tree.created(name)))).unwrap();
        }

        let (sender, reports) = mpsc::channel();
        let _watcher = Watcher { signals };
        std::thread::spawn(move || watch.follow(backend, &|changes| drop(sender.send(changes))));
        assert_eq!(tree.saved_until(&reports, "new/c.go"), "a.go new/c.go");
        tree.save("p/b.go");
        assert_eq!(tree.saved_until(&reports, "p/b.go"), "p/b.go");
    }
}

#[test]
fn a_folder_that_was_moved_is_watched_at_its_new_place() {
    let tree = Tree::new();
    tree.save("p/deep/c.go");
    let (sender, reports) = mpsc::channel();
    let _watcher = Watcher::start(scope(&tree.root()), move |changes| {
        drop(sender.send(changes))
    });
    tree.rename("p", "q");
    tree.saved_until(&reports, "q/deep/c.go");
    tree.save("q/deep/d.go");
    assert!(
        !tree
            .saved_until(&reports, "q/deep/d.go")
            .contains("p/deep/d.go")
    );
}
