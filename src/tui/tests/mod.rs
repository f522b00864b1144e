//! Screen tests: a folder, some keys, and what the screen then shows.

mod explore;
mod hunt;
mod reload;

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use crossterm::event::{Event, KeyModifiers, MouseEvent, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::{Buffer, Cell};
use tempfile::TempDir;

use super::app::{App, Effect, Post};
use super::keymap::parse_key;
use super::theme::{Depth, Role, Theme};
use super::{Settings, draw};
use crate::task::unpack;
use crate::workspace::{Changes, Loader, Options};

/// The real app, with its jobs run in line.
struct Screen {
    app: App,
    size: (u16, u16),
    folder: TempDir,
    copied: Vec<String>,
    edited: Vec<(PathBuf, u32)>,
}

const SOURCE: &str =
    "package m\n\nfunc F(b bool) int {\n\tif b {\n\t\treturn 1\n\t}\n\treturn 0\n}\n";

/// A report on [`SOURCE`], whose blocks are the `if`, `return 1` and `return 0`.
fn report(tests: &[(&str, &str)]) -> String {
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

impl Screen {
    fn demo() -> Self {
        let folder = TempDir::new().unwrap();
        unpack::write_demo(folder.path()).unwrap();
        Self::open(folder)
    }

    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        [("go.mod", "module ex/m\n"), ("a.go", SOURCE)]
            .iter()
            .chain(files)
            .for_each(|(name, text)| write(folder.path(), name, text));
        Self::open(folder)
    }

    fn with_tests(tests: &[(&str, &str)]) -> Self {
        Self::with(&[("tobari/tobari.json", &report(tests))])
    }

    fn open(folder: TempDir) -> Self {
        let loader = Loader::new(Options {
            folder: folder.path().to_owned(),
            ..Options::default()
        })
        .unwrap();
        let mut app = App::new(
            loader,
            Settings::default(),
            Theme::load("dark", Depth::Full).unwrap(),
        );
        app.start(None);
        let mut screen = Self {
            app,
            size: (120, 36),
            folder,
            copied: Vec::new(),
            edited: Vec::new(),
        };
        screen.settle();
        screen
    }

    fn settle(&mut self) -> &mut Self {
        let (sender, replies) = mpsc::channel();
        let post = Post::new(move |reply| sender.send(reply).unwrap());
        loop {
            self.app.settle(self.size.0, self.size.1);
            let effects = self.app.take_effects();
            if effects.is_empty() {
                return self;
            }
            for effect in effects {
                match effect {
                    Effect::Work(_, job) => job(&post),
                    Effect::Copy(text) => self.copied.push(text),
                    Effect::Edit(path, line) => self.edited.push((path, line)),
                    _ => {}
                }
            }
            replies.try_iter().for_each(|reply| reply(&mut self.app));
        }
    }

    /// Each word is a key's name, or else text to type.
    fn keys(&mut self, keys: &str) -> &mut Self {
        for word in keys.split_whitespace() {
            for key in parse_key(word).map_or_else(
                || {
                    word.chars()
                        .map(|c| parse_key(&c.to_string()).unwrap())
                        .collect()
                },
                |key| vec![key],
            ) {
                self.app.handle(Event::Key(key));
                self.settle();
            }
        }
        self
    }

    fn mouse(&mut self, kind: MouseEventKind, on: &str) -> &mut Self {
        let (column, row) = self.position(on);
        self.app.handle(Event::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers: KeyModifiers::NONE,
        }));
        self.settle()
    }

    fn rewrite(&mut self, name: &str, text: &str) -> &mut Self {
        write(self.folder.path(), name, text);
        self.app.files_changed(Changes {
            inputs: vec![self.folder.path().join(name)],
            ..Changes::default()
        });
        self.settle()
    }

    fn buffer(&self) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        terminal
            .draw(|frame| draw::frame(frame, &self.app))
            .unwrap()
            .buffer
            .clone()
    }

    fn text(&self) -> String {
        self.buffer()
            .content
            .chunks(self.size.0.into())
            .map(|row| row.iter().map(Cell::symbol).collect::<String>() + "\n")
            .collect()
    }

    /// Runs of spaces count as one.
    fn has(&self, words: &str) -> bool {
        self.text().lines().any(|line| {
            line.split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                .contains(words)
        })
    }

    #[track_caller]
    fn shows(&mut self, words: &str) -> &mut Self {
        assert!(self.has(words), "no {words:?} in\n{}", self.text());
        self
    }

    #[track_caller]
    fn lacks(&mut self, words: &str) -> &mut Self {
        assert!(!self.has(words), "{words:?} in\n{}", self.text());
        self
    }

    #[track_caller]
    fn position(&self, words: &str) -> (u16, u16) {
        let text = self.text();
        let found = text
            .lines()
            .zip(0..)
            .find_map(|(line, y)| Some((line[..line.find(words)?].chars().count() as u16, y)));
        found.unwrap_or_else(|| panic!("no {words:?} in\n{text}"))
    }

    /// Checks the background where `words` begin.
    #[track_caller]
    fn tints(&mut self, words: &str, role: Role) -> &mut Self {
        assert_eq!(
            self.buffer()[self.position(words)].bg,
            self.app.theme[role].bg.unwrap_or_default(),
            "{words:?} in\n{}",
            self.text()
        );
        self
    }
}
