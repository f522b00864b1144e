//! What shows while there is no coverage to show.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint;

use super::widgets::write;
use crate::base::text;
use crate::tui::app::App;
use crate::tui::keymap::Action;
use crate::tui::theme::Role;
use crate::workspace::{HOW_TO_RECORD, HOW_TO_RECORD_WITH_TOBARI};

pub fn draw(buffer: &mut Buffer, app: &App) {
    let mut paragraphs: Vec<(String, Role)> = match (&app.feed.updated, app.loaded.reports) {
        (None, _) => {
            let done = usize::from(app.feed.percent / 5);
            vec![(
                format!(
                    "Loading {}{} {:>3}%",
                    "━".repeat(done),
                    "┄".repeat(20 - done),
                    app.feed.percent
                ),
                Role::Muted,
            )]
        }
        (_, 0) => vec![
            (
                "No coverage report yet. This screen fills as soon as there is one.".to_owned(),
                Role::Text,
            ),
            (
                format!(
                    "Press {} to record one now, as `{HOW_TO_RECORD}` does.",
                    app.settings.keymap.key(Action::RunAll)
                ),
                Role::Accent,
            ),
            (
                format!("With tobari: {HOW_TO_RECORD_WITH_TOBARI}"),
                Role::Muted,
            ),
            (
                "To look around first, run: noren demo".to_owned(),
                Role::Muted,
            ),
        ],
        _ => vec![(
            "The report has no blocks: nothing was instrumented, or every file is excluded."
                .to_owned(),
            Role::Text,
        )],
    };
    paragraphs.extend(
        app.loaded
            .warnings
            .iter()
            .take(3)
            .map(|warning| (warning.text().to_owned(), Role::Warning)),
    );
    let width = usize::from(app.areas.body.width)
        .saturating_sub(4)
        .clamp(1, 90);
    let wrapped = |(words, role): (String, Role)| {
        text::wrap(&words, width)
            .into_iter()
            .chain([String::new()])
            .map(move |line| (line, role))
    };
    let lines: Vec<(String, Role)> = paragraphs.into_iter().flat_map(wrapped).collect();
    let widest = lines
        .iter()
        .map(|line| text::width(&line.0))
        .max()
        .unwrap_or(0);
    let area = app.areas.body.centered(
        Constraint::Length(widest as u16),
        Constraint::Length(lines.len() as u16),
    );
    lines
        .into_iter()
        .zip(area.rows())
        .for_each(|(line, row)| write(buffer, row, &[line], app));
}
