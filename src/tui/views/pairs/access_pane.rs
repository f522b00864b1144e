//! One of a pair's two operations, in its source.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::rows::verb;
use crate::analysis::DataAccess;
use crate::base::text;
use crate::syntax::{Condition, SourceText, conditions_on_the_way};
use crate::tui::layout::below_first_row;
use crate::tui::panes::Focus;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, CodeLine, Panel, styled};

const TAB_WIDTH: usize = 2;

pub struct AccessPane {
    pub access: DataAccess,
    pub text: Option<Arc<SourceText>>,
    /// What a test must bring about to get there.
    conditions: Vec<Condition>,
}

impl AccessPane {
    pub fn of(access: &DataAccess, scene: &Scene) -> Self {
        let file = scene.coverage().find_file(&access.file);
        let sources = &scene.loaded().sources;
        let text = file.and_then(|file| sources.open(file).text.clone());
        let conditions = text
            .as_ref()
            .map(|text| conditions_on_the_way(text, access.line));
        Self {
            access: access.clone(),
            text,
            conditions: conditions.unwrap_or_default(),
        }
    }

    pub fn draw(&self, title: &str, focus: Focus, area: Rect, canvas: &mut Canvas<'_>) {
        let access = &self.access;
        let place = format!("{}:{}", access.file, access.line);
        let place = text::truncate_start(&place, usize::from(area.width).saturating_sub(4));
        let mut inner = Panel::titled(title, focus)
            .tag(&(access.function.clone() + &verb(access)), Role::Text)
            .footer(styled![place => Role::Muted])
            .draw(canvas, area);
        let Some(source) = &self.text else {
            canvas.notice(inner, "This file is not in the recording.");
            return;
        };
        // The innermost conditions tell most, and the code keeps half of the pane.
        let left_out = (self.conditions.len()).saturating_sub(usize::from(inner.height / 2));
        for condition in &self.conditions[left_out..] {
            let words = text::without_code_marks(&condition.words);
            let number = format!("{:>5}  ", condition.line);
            canvas.write(
                inner,
                &styled![number => Role::Muted, words => Role::Warning],
            );
            inner = below_first_row(inner);
        }
        let first = access
            .line
            .saturating_sub(u32::from(inner.height / 2))
            .max(1);
        let code = CodeLine::new(source, canvas.appearance).with_tab_width(TAB_WIDTH);
        for (line, row) in (first..=source.line_count()).zip(inner.rows()) {
            let mut pointer = " ";
            if line == access.line {
                pointer = "▸";
                canvas.restyle(row, Role::SharedTint);
            }
            let gutter = styled![format!("{line:>5} ") => Role::Muted, pointer => Role::Accent];
            let rest = canvas.write_gutter(row, &gutter);
            code.draw(canvas, rest, line, &[]);
        }
    }
}
