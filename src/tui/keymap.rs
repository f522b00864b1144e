//! The one table of keys. Dispatch, help, the footer and `docs/keys.md` all come from it.

use anyhow::{Context, Result, ensure};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

macro_rules! actions {
    ($($section:literal { $($action:ident $name:literal [$($key:literal),*] $help:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Action { $($($action,)*)* }

        pub const BINDINGS: &[Binding] = &[
            $($(Binding { action: Action::$action, section: $section, name: $name, keys: &[$($key),*], help: $help },)*)*
        ];
    };
}

pub struct Binding {
    pub action: Action,
    pub section: &'static str,
    /// What a config file calls it.
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub help: &'static str,
}

actions! {
    "Move" {
        Down "down" ["j", "down"] "Move down",
        Up "up" ["k", "up"] "Move up",
        Left "left" ["h", "left"] "Fold, or scroll left",
        Right "right" ["l", "right"] "Unfold, or scroll right",
        PageDown "page_down" ["ctrl-d", "pagedown"] "Move half a page down",
        PageUp "page_up" ["ctrl-u", "pageup"] "Move half a page up",
        Top "top" ["g", "home"] "Go to the top",
        Bottom "bottom" ["G", "end"] "Go to the bottom",
        NextPane "next_pane" ["tab"] "Go to the next pane",
        PreviousPane "previous_pane" ["shift-tab"] "Go to the previous pane",
        Open "open" ["enter"] "Follow: test to its lines, line to its tests",
        Back "back" ["backspace", "ctrl-o"] "Go back",
        Cancel "cancel" ["esc"] "Cancel a run, or clear the search, marks or selection",
    }
    "Find" {
        Find "find" ["f", "ctrl-p"] "Find a test, file or function",
        Search "search" ["/"] "Search the file, or filter the tree",
        Next "next" ["n"] "Next match, difference, or span worth a look",
        Previous "previous" ["N"] "Previous match or span",
        NextUnique "next_unique" ["u"] "Next span that one test runs, or only the selection",
        PreviousUnique "previous_unique" ["U"] "Previous such span",
        NextRedundant "next_redundant" ["o"] "Next span that only redundant tests run",
        PreviousRedundant "previous_redundant" ["O"] "Previous such span",
        NextUncovered "next_uncovered" ["x"] "Next span that never ran, or that the selection missed",
        PreviousUncovered "previous_uncovered" ["X"] "Previous such span",
        NextChange "next_change" ["m"] "Next span with a mark in the margin",
        PreviousChange "previous_change" ["M"] "Previous such span",
        NextFile "next_file" ["]"] "Next file",
        PreviousFile "previous_file" ["["] "Previous file",
    }
    "Select" {
        Mark "mark" ["space"] "Mark a test, or the tests that run a file or line",
        MarkRedundant "mark_redundant" ["a"] "Mark all redundant tests",
        Details "details" ["i"] "Show a test's details and its stand-ins",
        Sort "sort" ["s"] "Change the list's order",
        Filter "filter" ["v"] "Filter the tree by verdict",
        Narrow "narrow" ["S"] "With --since, show only the diff or everything",
        Level "level" ["t"] "Switch between leaf and top-level tests",
    }
    "Views" {
        Explore "explore" ["1"] "Explore: tests on the source",
        Redundancy "redundancy" ["2"] "Redundancy: a smallest suite, test beside stand-in",
        Overlap "overlap" ["3"] "Overlap: the most similar tests",
        Summary "summary" ["4"] "Summary: files, functions and tests in figures",
        Data "data" ["5"] "Data: orders of operations that no test tries",
        Compare "compare" ["c"] "Compare the selection with the next one, on the source",
        Criterion "criterion" ["b"] "Have the plan preserve blocks, hits, counts or pairs",
        Weight "weight" ["w"] "Have the plan save tests or time",
        Looser "looser" ["<"] "Show less similar pairs too",
        Tighter "tighter" [">"] "Show only more similar pairs",
    }
    "What if" {
        Drop "drop" ["d"] "Suppose these tests gone, or bring them back",
        Pin "pin" ["p"] "Pin these tests, so that the plan keeps them",
        ApplyPlan "apply_plan" ["D"] "Drop exactly the plan's candidates",
        Verify "verify" ["V"] "Check the plan with mutants",
        Undo "undo" ["z"] "Undo a drop or a pin",
        Reset "reset" ["Z"] "Clear the drops; again, the pins",
        CopyDrops "copy_drops" ["Y"] "Copy the list of dropped tests",
    }
    "Act" {
        Run "run" ["r"] "Run the selected tests again",
        RunAll "run_all" ["R"] "Run all tests",
        Edit "edit" ["e"] "Open the line, or the test, in your editor",
        Copy "copy" ["y"] "Copy the go test command for the selection",
        KeepRest "keep_rest" ["K"] "Keep the tests that a partial rerun left out",
        HideGenerated "hide_generated" ["H"] "Hide or show generated files",
        Zoom "zoom" ["+"] "Hide or show the trees",
        Messages "messages" ["!"] "Show warnings and recent messages",
        Help "help" ["?"] "Show the keys",
        Redraw "redraw" ["ctrl-l"] "Read everything again and redraw",
        Suspend "suspend" ["ctrl-z"] "Suspend",
        Quit "quit" ["q", "ctrl-c"] "Quit",
    }
}

/// The actions that start another program. A project must not be able to put one under an innocent key.
const STARTS_PROGRAMS: &[Action] = &[
    Action::Run,
    Action::RunAll,
    Action::Verify,
    Action::Edit,
    Action::Copy,
    Action::CopyDrops,
];

const NAMED: [(&str, KeyCode); 16] = [
    ("space", KeyCode::Char(' ')),
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("tab", KeyCode::Tab),
    ("shift-tab", KeyCode::BackTab),
    ("backspace", KeyCode::Backspace),
    ("delete", KeyCode::Delete),
    ("insert", KeyCode::Insert),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("pageup", KeyCode::PageUp),
    ("pagedown", KeyCode::PageDown),
];

#[derive(Clone, Debug)]
pub struct Keymap(Vec<(KeyEvent, String, Action)>);

pub fn parse_key(name: &str) -> Option<KeyEvent> {
    let (modifiers, rest) = name
        .strip_prefix("ctrl-")
        .map_or((KeyModifiers::NONE, name), |rest| {
            (KeyModifiers::CONTROL, rest)
        });
    let named = NAMED.iter().find(|key| key.0 == rest).map(|key| key.1);
    let function = || {
        rest.strip_prefix('f')?
            .parse()
            .ok()
            .filter(|number| (1..=12).contains(number))
            .map(KeyCode::F)
    };
    Some(KeyEvent::new(
        named
            .or_else(function)
            .or_else(|| rest.parse().ok().map(KeyCode::Char))?,
        modifiers,
    ))
}

impl Default for Keymap {
    fn default() -> Self {
        let keys = BINDINGS
            .iter()
            .flat_map(|binding| binding.keys.iter().map(|name| (*name, binding.action)));
        Self(
            keys.filter_map(|(name, action)| Some((parse_key(name)?, name.to_owned(), action)))
                .collect(),
        )
    }
}

impl Keymap {
    /// Gives an action these keys and no others, taking them from whatever had them.
    pub fn bind(&mut self, name: &str, keys: &[String], trusted: bool) -> Result<()> {
        let binding = BINDINGS.iter().find(|binding| binding.name == name);
        let action = binding
            .with_context(|| {
                format!("there is no action {name}; the manual's page of keys lists them")
            })?
            .action;
        ensure!(
            trusted || !STARTS_PROGRAMS.contains(&action),
            "{name} starts a program, so only your own config file may give it keys"
        );
        self.0.retain(|row| row.2 != action);
        for name in keys {
            let key = parse_key(name).with_context(|| {
                format!("{name} is not a key; write one character, or a name such as enter, f5 or ctrl-x")
            })?;
            self.0.retain(|row| row.0 != key);
            self.0.push((key, name.clone(), action));
        }
        ensure!(
            self.keys(Action::Quit).next().is_some(),
            "this leaves no key to quit with; keep one"
        );
        Ok(())
    }

    pub fn action(&self, key: KeyEvent) -> Option<Action> {
        // Terminals disagree on whether Shift comes with a capital letter.
        let control = key.modifiers & KeyModifiers::CONTROL;
        self.0
            .iter()
            .find(|(bound, ..)| bound.code == key.code && bound.modifiers == control)
            .map(|row| row.2)
    }

    pub fn keys(&self, action: Action) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |row| row.2 == action)
            .map(|row| row.1.as_str())
    }

    /// The key to name in a hint.
    pub fn key(&self, action: Action) -> &str {
        self.keys(action).next().unwrap_or("(no key)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_reaches_its_own_action() {
        for binding in BINDINGS {
            for key in binding.keys {
                assert_eq!(
                    Keymap::default().action(parse_key(key).unwrap()),
                    Some(binding.action),
                    "{key}"
                );
            }
        }
    }

    /// `NOREN_UPDATE=1 cargo test` rewrites the page.
    #[test]
    fn the_key_reference_is_current() {
        let mut page = "# Keys\n\nClick a row to select it, and scroll with the wheel. Hold Shift to select text with the mouse.\n".to_owned();
        for section in BINDINGS.chunk_by(|a, b| a.section == b.section) {
            page += &format!(
                "\n## {}\n\n| Keys | Does | Action |\n|---|---|---|\n",
                section[0].section
            );
            for Binding {
                keys, help, name, ..
            } in section
            {
                page += &format!("| `{}` | {help} | `{name}` |\n", keys.join("` `"));
            }
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/keys.md");
        if std::env::var_os("NOREN_UPDATE").is_some() {
            std::fs::write(path, &page).unwrap();
        }
        assert_eq!(
            std::fs::read_to_string(path).unwrap().replace('\r', ""),
            page,
            "run NOREN_UPDATE=1 cargo test"
        );
    }
}
