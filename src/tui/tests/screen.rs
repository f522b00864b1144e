//! The real app, on a screen in memory and with workers that the test drives.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseEvent, MouseEventKind};
use itertools::Itertools;
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Position, Rect, Size};
use tempfile::TempDir;

use crate::session::Reload;
use crate::session::lanes::{Job, Lane, Lanes, Scheduler};
use crate::task::unpack;
use crate::tui::app::{App, TerminalRequest};
use crate::tui::keys::parse_key;
use crate::tui::settings::ExplorerSettings;
use crate::tui::theme::{Depth, Role, Theme};
use crate::tui::{frame, input};
use crate::workspace::{Changes, LoadOptions, Loader};

pub struct Screen {
    workers: Arc<Held>,
    pub app: App,
    pub size: Size,
    pub folder: TempDir,
    pub copied: Vec<String>,
    pub edited: Vec<Edited>,
}

pub struct Edited {
    pub path: PathBuf,
    pub line: u32,
}

/// Keeps jobs and replies, oldest first, until the test lets them go.
#[derive(Default)]
struct Held {
    steps: Mutex<VecDeque<Step>>,
}

struct Step {
    /// `None` for a reply.
    lane: Option<Lane>,
    job: Job,
}

impl Scheduler for Held {
    fn start(&self, lane: Lane, job: Job) {
        self.steps.lock().unwrap().push_back(Step {
            lane: Some(lane),
            job,
        });
    }

    fn deliver(&self, job: Job) {
        self.steps
            .lock()
            .unwrap()
            .push_back(Step { lane: None, job });
    }
}

pub const SOURCE: &str =
    "package m\n\nfunc F(b bool) int {\n\tif b {\n\t\treturn 1\n\t}\n\treturn 0\n}\n";

/// A report on [`SOURCE`], whose blocks are the `if`, `return 1` and `return 0`.
pub fn report(tests: &[(&str, &str)]) -> String {
    let counts: Vec<String> = tests
        .iter()
        .map(|(name, rows)| format!(r#"{{"name":"{name}","coverprofile":[{rows}]}}"#))
        .collect();
    format!(
        r#"{{"metadata":{{"files":["a.go"],"all":[[0,3,20,4,7,1],[0,4,7,6,3,1],[0,7,2,7,10,1]]}},"counts":[{}]}}"#,
        counts.join(",")
    )
}

fn write(folder: &Path, name: &str, text: &str) {
    std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    std::fs::write(folder.join(name), text).unwrap();
}

/// A folder with these files, over a module of [`SOURCE`].
pub fn module(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    let mut all = vec![("go.mod", "module ex/m\n"), ("a.go", SOURCE)];
    all.extend(files);
    // A source that is newer than its report counts as changed.
    all.sort_by_key(|(name, _)| name.ends_with(".json"));
    for (name, text) in all {
        write(folder.path(), name, text);
    }
    folder
}

/// A key's name, or else text to type.
fn keys_of(word: &str) -> Vec<KeyEvent> {
    if let Some(key) = parse_key(word) {
        return vec![key];
    }
    word.chars()
        .map(|character| parse_key(&character.to_string()).unwrap())
        .collect()
}

impl Screen {
    pub fn demo() -> Self {
        let folder = TempDir::new().unwrap();
        unpack::write_demo(folder.path()).unwrap();
        Self::open(folder)
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::open(module(files))
    }

    /// A copy of a folder below `tests/fixtures`, with its `store` where noren looks for it.
    pub fn with_fixture(name: &str) -> Self {
        let original = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures")
            .join(name);
        let folder = TempDir::new().unwrap();
        for entry in walkdir::WalkDir::new(&original).into_iter().flatten() {
            if entry.path().is_file() {
                let relative = entry.path().strip_prefix(&original).unwrap();
                let text = std::fs::read_to_string(entry.path()).unwrap();
                write(folder.path(), &relative.to_string_lossy(), &text);
            }
        }
        std::fs::rename(folder.path().join("store"), folder.path().join(".noren")).unwrap();
        Self::open(folder)
    }

    pub fn with_tests(tests: &[(&str, &str)]) -> Self {
        Self::with(&[("tobari/tobari.json", &report(tests))])
    }

    pub fn open(folder: TempDir) -> Self {
        Self::open_with(folder, ExplorerSettings::default())
    }

    pub fn open_with(folder: TempDir, settings: ExplorerSettings) -> Self {
        let loader = Loader::new(LoadOptions {
            folder: folder.path().to_owned(),
            ..LoadOptions::default()
        })
        .unwrap();
        let workers = Arc::new(Held::default());
        let theme = Theme::load("dark", Depth::Full).unwrap();
        let mut app = App::new(loader, settings, theme, Lanes::new(workers.clone()));
        app.live.reload(Reload::Plain);
        let mut screen = Self {
            workers,
            app,
            size: Size::new(120, 36),
            folder,
            copied: Vec::new(),
            edited: Vec::new(),
        };
        screen.settle();
        screen
    }

    /// How many jobs and replies are held back.
    fn held(&self) -> usize {
        self.workers.steps.lock().unwrap().len()
    }

    /// Lets one of them go, counted from the oldest.
    fn release(&mut self, position: usize) -> &mut Self {
        let step = self.workers.steps.lock().unwrap().remove(position);
        (step.unwrap().job)();
        self.app.settle(self.area());
        self
    }

    /// The positions of the jobs that are held back for these lanes.
    pub fn held_in(&self, names: &[&'static str]) -> Vec<usize> {
        let is_named = |step: &Step| {
            names
                .iter()
                .any(|name| step.lane == Some(Lane::named(name)))
        };
        self.workers
            .steps
            .lock()
            .unwrap()
            .iter()
            .positions(is_named)
            .collect()
    }

    /// Runs a job that has one reply, and lets that reply through.
    pub fn finish(&mut self, position: usize) -> &mut Self {
        self.release(position);
        self.release(self.held() - 1)
    }

    pub fn discard_held(&mut self) {
        self.workers.steps.lock().unwrap().clear();
    }

    /// Lets the workers finish.
    pub fn settle(&mut self) -> &mut Self {
        self.app.settle(self.area());
        while self.held() > 0 {
            self.release(0);
        }
        for effect in std::mem::take(&mut self.app.terminal_requests) {
            match effect {
                TerminalRequest::Copy(text) => self.copied.push(text),
                TerminalRequest::Edit { path, line } => self.edited.push(Edited { path, line }),
                TerminalRequest::Clear | TerminalRequest::Suspend | TerminalRequest::Quit => {}
            }
        }
        self
    }

    /// Each word is a key's name, or else text to type. The workers finish after each key.
    pub fn keys(&mut self, keys: &str) -> &mut Self {
        for key in keys.split_whitespace().flat_map(keys_of) {
            input::handle(&mut self.app, Event::Key(key));
            self.settle();
        }
        self
    }

    /// Each character with these modifiers held.
    pub fn keys_with(&mut self, modifiers: KeyModifiers, characters: &str) -> &mut Self {
        for character in characters.chars() {
            let key = KeyEvent::new(KeyCode::Char(character), modifiers);
            input::handle(&mut self.app, Event::Key(key));
            self.settle();
        }
        self
    }

    /// Like [`Self::keys`], with no worker getting anywhere meanwhile.
    pub fn quick_keys(&mut self, keys: &str) -> &mut Self {
        for key in keys.split_whitespace().flat_map(keys_of) {
            input::handle(&mut self.app, Event::Key(key));
        }
        self
    }

    pub fn mouse(&mut self, kind: MouseEventKind, on: &str) -> &mut Self {
        let position = self.position(on);
        input::handle(
            &mut self.app,
            Event::Mouse(MouseEvent {
                kind,
                column: position.x,
                row: position.y,
                modifiers: KeyModifiers::NONE,
            }),
        );
        self.settle()
    }

    pub fn rewrite(&mut self, name: &str, text: &str) -> &mut Self {
        write(self.folder.path(), name, text);
        self.report(Changes {
            inputs: vec![self.folder.path().join(name)],
            ..Changes::default()
        })
    }

    fn report(&mut self, changes: Changes) -> &mut Self {
        self.app.live.reporter()(changes);
        self.settle()
    }

    fn area(&self) -> Rect {
        Rect::from((Position::ORIGIN, self.size))
    }

    pub fn buffer(&self) -> Buffer {
        let mut buffer = Buffer::empty(self.area());
        frame::draw(&mut buffer, &self.app);
        buffer
    }

    pub fn text(&self) -> String {
        self.buffer()
            .content
            .chunks(self.size.width.into())
            .map(|row| row.iter().map(Cell::symbol).collect::<String>() + "\n")
            .collect()
    }

    /// The header has a clock.
    pub fn below_header(&self) -> String {
        self.text().split_once('\n').unwrap().1.to_owned()
    }

    /// Runs of spaces count as one.
    fn has(&self, words: &str) -> bool {
        self.text()
            .lines()
            .any(|line| line.split_whitespace().join(" ").contains(words))
    }

    #[track_caller]
    pub fn shows(&mut self, words: &str) -> &mut Self {
        assert!(self.has(words), "no {words:?} in\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, words: &str) -> &mut Self {
        assert!(!self.has(words), "{words:?} in\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn position(&self, words: &str) -> Position {
        let text = self.text();
        let found = text.lines().zip(0..).find_map(|(line, y)| {
            Some(Position::new(
                line[..line.find(words)?].chars().count() as u16,
                y,
            ))
        });
        found.unwrap_or_else(|| panic!("no {words:?} in\n{text}"))
    }

    /// Checks the background where `words` begin.
    #[track_caller]
    pub fn tints(&mut self, words: &str, role: Role) -> &mut Self {
        assert_eq!(
            self.buffer()[self.position(words)].bg,
            self.app.appearance.theme[role].bg.unwrap_or_default(),
            "{words:?} in\n{}",
            self.text()
        );
        self
    }
}
