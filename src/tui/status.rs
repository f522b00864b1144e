//! The message in the footer, and the log behind the page of messages.

use super::theme::Role;
use super::widgets::StyledText;

const MESSAGES_KEPT: usize = 100;

#[derive(Default)]
pub struct StatusBar {
    /// The message in the footer, which is shown until the next key.
    pub message: Option<StyledText>,
    /// When the data on screen arrived. `None` until the first has.
    pub updated: Option<String>,
    /// The recent messages, oldest first.
    log: Vec<String>,
}

impl StatusBar {
    pub fn say(&mut self, words: impl ToString) {
        self.message = Some(StyledText::new(words, Role::Text));
    }

    pub fn warn(&mut self, words: impl ToString) {
        self.message = Some(StyledText::new(words, Role::Warning));
    }

    /// Shows a message, and keeps it in the log.
    pub fn announce(&mut self, message: StyledText) {
        self.log_with_time(&message.text);
        self.message = Some(message);
    }

    pub fn log_with_time(&mut self, words: &str) {
        self.log(format!("{}  {words}", clock()));
    }

    pub fn log(&mut self, entry: String) {
        if self.log.len() == MESSAGES_KEPT {
            self.log.remove(0);
        }
        self.log.push(entry);
    }

    pub fn logged(&self) -> &[String] {
        &self.log
    }

    pub fn note_update(&mut self) {
        self.updated = Some(clock());
    }
}

fn clock() -> String {
    chrono::Local::now().format("%H:%M:%S").to_string()
}
