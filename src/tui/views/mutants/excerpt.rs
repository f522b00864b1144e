//! The source around one survivor, with its change and what it needs under its line.

use std::ops::Range;
use std::sync::Arc;

use ratatui::layout::Rect;

use crate::base::text;
use crate::query::mutants::{MutantDiff, Survivor};
use crate::syntax::SourceText;
use crate::tui::panes::Focus;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, CodeLine, Layer, Panel, StyledLine, styled};

const TAB_WIDTH: usize = 2;
const GUTTER: usize = 8;

pub struct SurvivorExcerpt {
    survivor: Survivor,
    text: Arc<SourceText>,
    /// The lines that take the place of the mutant's.
    changed: Arc<SourceText>,
    /// The bytes of `changed` that the mutant put in.
    new_bytes: Range<usize>,
    advice: StyledLine,
}

enum Row {
    Same(u32),
    Removed(u32),
    Added(u32),
    Words(StyledLine),
}

impl SurvivorExcerpt {
    pub fn of(survivor: &Survivor, scene: &Scene) -> Option<Self> {
        let loaded = scene.loaded();
        let text = loaded.sources.open(survivor.mutant.file).text.clone()?;
        let diff = MutantDiff::of(&survivor.mutant, &text)?;
        let mut advice = styled!["Write a new test" => Role::Text];
        if let Some(node) = survivor.extend {
            let name = loaded.coverage.nodes[node].entry.label();
            advice = styled!["Extend " => Role::Text, name => Role::Accent];
            if let Some(written) = loaded.definition(node) {
                let path = loaded
                    .relative(Some(&written.origin))
                    .unwrap_or_else(|| written.path());
                advice.extend(styled![format!("  {path}:{}", written.line) => Role::Muted]);
            }
        }
        Some(Self {
            survivor: survivor.clone(),
            text,
            changed: Arc::new(SourceText::new(diff.after)),
            new_bytes: diff.new_bytes,
            advice,
        })
    }

    pub fn texts(&self) -> [Arc<SourceText>; 2] {
        [self.text.clone(), self.changed.clone()]
    }

    pub fn draw(&self, area: Rect, canvas: &mut Canvas<'_>) {
        let mutant = &self.survivor.mutant;
        let inner = Panel::titled(
            &canvas.scene.coverage().files[mutant.file].name,
            Focus::Elsewhere,
        )
        .tag(&mutant.function, Role::Text)
        .corner(styled![mutant.id => Role::Muted])
        .draw(canvas, area);
        for (row, area) in self.rows(inner).iter().zip(inner.rows()) {
            self.draw_row(row, area, canvas);
        }
    }

    fn rows(&self, area: Rect) -> Vec<Row> {
        let survivor = &self.survivor;
        let lines = survivor.mutant.lines();
        let mut middle: Vec<Row> = lines.clone().map(Row::Removed).collect();
        if !self.changed.bytes().trim_ascii().is_empty() {
            middle.extend((1..=self.changed.line_count()).map(Row::Added));
        }
        let words = format!("It {}: {}", survivor.needs, survivor.reason());
        let room = usize::from(area.width).saturating_sub(GUTTER).max(1);
        for line in text::wrap(&words, room) {
            middle.push(Row::Words(styled![line => Role::Warning]));
        }
        middle.push(Row::Words(self.advice.clone()));

        let height = usize::from(area.height);
        let above = (height.saturating_sub(middle.len()) / 2) as u32;
        let first = lines.start().saturating_sub(above).max(1);
        let mut rows: Vec<Row> = (first..*lines.start()).map(Row::Same).collect();
        rows.extend(middle);
        rows.extend(
            (lines.end() + 1..=self.text.line_count())
                .take(height)
                .map(Row::Same),
        );
        rows
    }

    fn draw_row(&self, row: &Row, area: Rect, canvas: &mut Canvas<'_>) {
        let mutation = &self.survivor.mutant.mutation;
        let old_bytes = mutation.start..mutation.start + mutation.original.len();
        match *row {
            Row::Same(line) => {
                let rest =
                    canvas.write_gutter(area, &styled![format!("{line:>5}   ") => Role::Muted]);
                draw_code(&self.text, line, &(0..0), rest, canvas);
            }
            Row::Removed(line) => {
                canvas.restyle(area, Role::UncoveredTint);
                let gutter = styled![format!("{line:>5}") => Role::Muted, " - " => Role::Uncovered];
                let rest = canvas.write_gutter(area, &gutter);
                draw_code(&self.text, line, &old_bytes, rest, canvas);
            }
            Row::Added(line) => {
                canvas.restyle(area, Role::SharedTint);
                let rest = canvas.write_gutter(area, &styled!["      + " => Role::Shared]);
                draw_code(&self.changed, line, &self.new_bytes, rest, canvas);
            }
            Row::Words(ref words) => {
                let rest = canvas.write_gutter(area, &styled!["      │ " => Role::Warning]);
                canvas.write(rest, words);
            }
        }
    }
}

/// Draws a line of code with the bytes `marked` highlighted. They count from the start of the text.
fn draw_code(
    text: &Arc<SourceText>,
    line: u32,
    marked: &Range<usize>,
    area: Rect,
    canvas: &mut Canvas<'_>,
) {
    let start = text.line_start(line);
    let layer = Layer {
        bytes: marked.start.saturating_sub(start)..marked.end.saturating_sub(start),
        role: Role::Match,
    };
    let code = CodeLine::new(text, canvas.appearance).with_tab_width(TAB_WIDTH);
    code.draw(canvas, area, line, &[layer]);
}
