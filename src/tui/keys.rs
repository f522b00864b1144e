//! The names of keys, and which action each is bound to.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::action::Action;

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

#[derive(Clone, Debug, Default)]
pub struct Keys {
    bound: Vec<Bound>,
}

#[derive(Clone, Debug)]
struct Bound {
    key: KeyEvent,
    name: String,
    action: Action,
}

impl Keys {
    /// Binds a key to an action, taking it from whatever had it.
    pub fn bind(&mut self, key: KeyEvent, name: &str, action: Action) {
        self.bound.retain(|bound| bound.key != key);
        let name = name.to_owned();
        self.bound.push(Bound { key, name, action });
    }

    pub fn unbind(&mut self, action: Action) {
        self.bound.retain(|bound| bound.action != action);
    }

    pub fn action(&self, key: KeyEvent) -> Option<Action> {
        // Terminals disagree on whether Shift comes with a capital letter.
        let control = key.modifiers & KeyModifiers::CONTROL;
        let fits = |bound: &&Bound| bound.key.code == key.code && bound.key.modifiers == control;
        self.bound.iter().find(fits).map(|bound| bound.action)
    }

    pub fn names(&self, action: Action) -> impl Iterator<Item = &str> {
        let own = self
            .bound
            .iter()
            .filter(move |bound| bound.action == action);
        own.map(|bound| bound.name.as_str())
    }

    /// The name of the action's first key, for a hint.
    pub fn name(&self, action: Action) -> &str {
        self.names(action).next().unwrap_or("(no key)")
    }
}

pub fn parse_key(name: &str) -> Option<KeyEvent> {
    Some(match name.strip_prefix("ctrl-") {
        Some(rest) => KeyEvent::new(parse_code(rest)?, KeyModifiers::CONTROL),
        None => KeyEvent::new(parse_code(name)?, KeyModifiers::NONE),
    })
}

fn parse_code(name: &str) -> Option<KeyCode> {
    if let Ok(character) = name.parse() {
        return Some(KeyCode::Char(character));
    }
    if let Some((_, code)) = NAMED.into_iter().find(|&(known, _)| known == name) {
        return Some(code);
    }
    match name.strip_prefix('f')?.parse() {
        Ok(number @ 1..=12) => Some(KeyCode::F(number)),
        _ => None,
    }
}
