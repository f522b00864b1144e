//! A line of text that is being typed.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use tui_input::backend::crossterm::to_input_request;
use tui_input::{Input, InputRequest};

use crate::tui::theme::Role;
use crate::tui::widgets::{StyledLine, styled};

const LONGEST_PASTE: usize = 200;

#[derive(Default)]
pub struct TextField {
    input: Input,
}

impl TextField {
    pub fn text(&self) -> &str {
        self.input.value()
    }

    pub fn press(&mut self, key: KeyEvent) {
        let is_control = key.modifiers == KeyModifiers::CONTROL;
        let request = match key.code {
            KeyCode::Char('w') if is_control => return self.delete_word(),
            KeyCode::Char(character) if !is_control => Some(InputRequest::InsertChar(character)),
            KeyCode::Backspace => Some(InputRequest::DeletePrevChar),
            _ => to_input_request(&Event::Key(key)),
        };
        if let Some(request) = request {
            self.input.handle(request);
        }
    }

    pub fn paste(&mut self, text: &str) {
        let printable = text.chars().filter(|character| !character.is_control());
        for character in printable.take(LONGEST_PASTE) {
            self.input.handle(InputRequest::InsertChar(character));
        }
    }

    /// The text after a label, with a bar where the cursor is.
    pub fn styled_line(&self, label: &str) -> StyledLine {
        let (before, after) = self.text().split_at(self.cursor_byte());
        styled![
            label => Role::Accent,
            before => Role::Text,
            "▏" => Role::Accent,
            after => Role::Text,
        ]
    }

    /// Deletes from the cursor back to a space, as in a shell. Only spaces part the words of a
    /// query.
    fn delete_word(&mut self) {
        let (before, after) = self.text().split_at(self.cursor_byte());
        let kept = before
            .trim_end()
            .trim_end_matches(|character| character != ' ');
        self.input = Input::new(format!("{kept}{after}")).with_cursor(kept.chars().count());
    }

    fn cursor_byte(&self) -> usize {
        let before = self.text().chars().take(self.input.cursor());
        before.map(char::len_utf8).sum()
    }
}

/// How far a key moves the cursor of a list below a field. The keymap has no say here, as letters are text.
pub fn distance(key: KeyEvent) -> Option<isize> {
    let is_control = key.modifiers == KeyModifiers::CONTROL;
    match key.code {
        KeyCode::Down | KeyCode::Tab => Some(1),
        KeyCode::Up | KeyCode::BackTab => Some(-1),
        KeyCode::Char('n' | 'j') if is_control => Some(1),
        KeyCode::Char('p' | 'k') if is_control => Some(-1),
        KeyCode::PageDown => Some(10),
        KeyCode::PageUp => Some(-10),
        _ => None,
    }
}
