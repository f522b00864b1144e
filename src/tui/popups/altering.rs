//! The question before the explorer first runs altered code.

use ratatui::layout::Rect;

use super::page::{Page, PageCommand};
use crate::base::text::some_of;
use crate::task::{Enforcement, Policy};
use crate::tui::tasks::AlteringTask;
use crate::tui::theme::Role;

pub fn question(task: AlteringTask, policy: &Policy, body: Rect) -> Page {
    let mut page = Page::new("Run the tests on altered code?", body);
    page.paragraph(
        "noren breaks the code on purpose, in a private copy of the project, to see which tests notice.",
        Role::Text,
    );
    page.row(Vec::new());
    let folders = policy
        .writable
        .iter()
        .map(|folder| folder.to_string_lossy());
    let files = match policy.enforcement {
        Enforcement::Unconfined => {
            "That code runs unconfined, so it can change your files outside the copy.".to_owned()
        }
        Enforcement::Confined if policy.writable.is_empty() => {
            "That code cannot change your files.".to_owned()
        }
        Enforcement::Confined => format!(
            "That code can change your files only in {}.",
            some_of(folders, 3)
        ),
    };
    let role = if *policy == Policy::default() {
        Role::Text
    } else {
        Role::Warning
    };
    page.paragraph(&files, role);
    page.paragraph(
        "It can still reach any service that your tests do, such as a database.",
        Role::Warning,
    );
    page.button("enter", "run", PageCommand::Alter(task));
    page
}
