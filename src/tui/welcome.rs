//! What shows in place of any view while there is no coverage.

use ratatui::layout::Constraint;

use super::action::Action;
use super::app::App;
use super::theme::Role;
use super::widgets::{Canvas, StyledLine, StyledText, styled};
use crate::base::text;
use crate::workspace::{HOW_TO_RECORD, HOW_TO_RECORD_WITH_GO, HOW_TO_RECORD_WITH_TOBARI};

const WARNINGS_SHOWN: usize = 3;

pub fn draw(canvas: &mut Canvas<'_>, app: &App) {
    let mut paragraphs = explanation(app);
    for warning in app.scene.loaded().warnings.iter().take(WARNINGS_SHOWN) {
        paragraphs.push(StyledText::new(warning.text(), Role::Warning));
    }

    let body = app.areas.body;
    let width = usize::from(body.width).saturating_sub(4).clamp(1, 90);
    let mut lines = StyledLine::new();
    for paragraph in paragraphs {
        for line in text::wrap(&paragraph.text, width) {
            lines.push(StyledText::new(line, paragraph.role));
        }
        lines.push(StyledText::new("", paragraph.role));
    }

    let widest = lines.iter().map(|line| text::width(&line.text)).max();
    let area = body.centered(
        Constraint::Length(widest.unwrap_or(0) as u16),
        Constraint::Length(lines.len() as u16),
    );
    for (line, row) in lines.into_iter().zip(area.rows()) {
        canvas.write(row, &[line]);
    }
}

fn explanation(app: &App) -> StyledLine {
    if app.status.updated.is_none() {
        let percent = app.live.percent();
        let done = usize::from(percent / 5);
        let bar = "━".repeat(done) + &"┄".repeat(20 - done);
        return styled![format!("Loading {bar} {percent:>3}%") => Role::Muted];
    }
    if app.scene.loaded().reports > 0 {
        let words =
            "The report has no blocks: nothing was instrumented, or every file is excluded.";
        return styled![words => Role::Text];
    }
    let key = app.appearance.keys.name(Action::RunAll);
    styled![
        "No coverage report yet. This screen fills as soon as there is one." => Role::Text,
        format!("Press {key} to record one now, as `{HOW_TO_RECORD}` does.") => Role::Accent,
        format!("Or let go test record: {HOW_TO_RECORD_WITH_GO}") => Role::Text,
        format!("With tobari: {HOW_TO_RECORD_WITH_TOBARI}") => Role::Muted,
        "To look around first, run: noren demo" => Role::Muted,
    ]
}
