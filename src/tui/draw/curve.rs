//! Coverage against the number of tests kept, best tests first.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::widgets::{Panel, pieces, write, write_ends};
use crate::base::text;
use crate::base::text::count;
use crate::tui::app::App;
use crate::tui::theme::Role;

const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
const LABELS: u16 = 7;

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let panel = Panel::titled("Coverage by tests kept", false);
    let Some(figures) = &app.summary.figures.value else {
        panel.draw(buffer, area, app);
        return;
    };
    let (curve, tests, needed) = (
        &figures.curve,
        figures.ranking.len(),
        figures.curve.len() - 1,
    );
    let most = curve.partition_point(|&ran| ran * 10 < curve[needed] * 9);
    let footer = pieces![format!("greedily: {most} give 90% of it, {needed} all") => Role::Muted];
    let inner = Panel { footer, ..panel }.draw(buffer, area, app);
    let (width, height) = (
        usize::from(inner.width.saturating_sub(LABELS + 1)),
        u64::from(inner.height.saturating_sub(1)),
    );
    for (row, level) in inner.rows().zip((0..height).rev()) {
        let top = if level + 1 == height {
            text::percent(curve[needed], app.analysis.total.statements())
        } else {
            String::new()
        };
        let column = |x: usize| {
            let kept = ((x + 1) * tests).div_ceil(width);
            let eighths = (curve[kept.min(needed)] * height * 8 / curve[needed].max(1))
                .saturating_sub(level * 8);
            (
                EIGHTHS[eighths.min(8) as usize].to_owned(),
                if kept <= needed {
                    Role::Unique
                } else {
                    Role::Border
                },
            )
        };
        let cells = pieces![format!("{top:>6} ") => Role::Muted]
            .into_iter()
            .chain((0..width).map(column));
        write(buffer, row, &cells.collect::<Vec<_>>(), app);
    }
    if let Some(axis) = inner.rows().next_back() {
        write_ends(
            buffer,
            axis,
            &pieces!["       0" => Role::Muted],
            &pieces![format!("{} ", count(tests, "test")) => Role::Muted],
            app,
        );
    }
}
