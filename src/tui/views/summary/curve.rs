//! Coverage against the number of tests kept, best tests first.

use ratatui::layout::Rect;

use super::ranking::TestFigures;
use crate::base::text::{self, count};
use crate::tui::panes::Focus;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Panel, StyledText, styled};

const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
const LABELS: u16 = 7;

pub fn draw(figures: Option<&TestFigures>, area: Rect, canvas: &mut Canvas<'_>) {
    let has_linked = canvas
        .scene
        .loaded()
        .recorded_packages
        .links_other_packages();
    let title = if has_linked {
        "Coverage, with linked packages"
    } else {
        "Coverage by tests kept"
    };
    let panel = Panel::titled(title, Focus::Elsewhere);
    let Some(TestFigures { ranked, curve }) = figures else {
        panel.draw(canvas, area);
        return;
    };
    let needed = curve.len() - 1;
    let all = curve[needed];
    let most = curve.partition_point(|&ran| ran * 10 < all * 9);
    let footer = match most {
        0 | 1 => "the best test gives 90% of it".to_owned(),
        _ => format!("the best {most} tests give 90% of it"),
    };
    let inner = panel
        .footer(styled![footer => Role::Muted])
        .draw(canvas, area);

    let width = usize::from(inner.width.saturating_sub(LABELS + 1));
    let height = u64::from(inner.height.saturating_sub(1));
    let covered = text::percent(all, canvas.scene.analysis.total.statements());
    for (row, level) in inner.rows().zip((0..height).rev()) {
        let label = if level + 1 == height {
            covered.as_str()
        } else {
            ""
        };
        let mut cells = styled![format!("{label:>6} ") => Role::Muted];
        for column in 1..=width {
            let kept = (column * ranked.len()).div_ceil(width);
            let eighths =
                (curve[kept.min(needed)] * height * 8 / all.max(1)).saturating_sub(level * 8);
            let role = if kept <= needed {
                Role::Unique
            } else {
                Role::Border
            };
            cells.push(StyledText::new(EIGHTHS[eighths.min(8) as usize], role));
        }
        canvas.write(row, &cells);
    }
    if let Some(axis) = inner.rows().next_back() {
        let end = styled![format!("{} ", count(ranked.len(), "test")) => Role::Muted];
        canvas.write_ends(axis, &styled!["       0" => Role::Muted], &end);
    }
}
