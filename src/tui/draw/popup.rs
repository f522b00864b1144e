//! Pages of text and the finder, drawn over the panes.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;

use super::widgets::{Panel, Pieces, blank, list, pieces, write, write_noted};
use crate::tui::app::{App, Popup};
use crate::tui::state::finder::{Finder, Hit};
use crate::tui::state::page::Page;
use crate::tui::theme::Role;

pub fn draw(buffer: &mut Buffer, app: &App) {
    match &app.popup {
        Some(Popup::Page(page)) => draw_page(buffer, page, app),
        Some(Popup::Finder(finder)) => draw_finder(buffer, finder, app),
        Some(Popup::Prompt(_)) | None => {}
    }
}

fn draw_page(buffer: &mut Buffer, page: &Page, app: &App) {
    let area = app.areas.popup(page.lines.len());
    blank(buffer, area, app);
    let (hint, highlight) = if page.has_links() {
        ("enter go  esc close", app.theme[Role::Cursor])
    } else {
        ("↓ scroll  esc close", Style::new())
    };
    let inner = Panel {
        footer: pieces![hint => Role::Muted],
        ..Panel::titled(&page.title, true)
    }
    .draw(buffer, area, app);
    list(
        buffer,
        inner,
        (page.cursor, page.lines.len()),
        highlight,
        |buffer, row, index| {
            write(
                buffer,
                row.inner(Margin::new(1, 0)),
                &page.lines[index].pieces,
                app,
            );
        },
    );
}

fn draw_finder(buffer: &mut Buffer, finder: &Finder, app: &App) {
    let area = app.areas.finder();
    blank(buffer, area, app);
    let corner = pieces![if finder.answered.is_some() { format!("{} found", finder.total) } else { "…".to_owned() } => Role::Muted];
    let inner = Panel {
        corner,
        ..Panel::titled("Find a test, file or function", true)
    }
    .draw(buffer, area, app);
    write(
        buffer,
        inner,
        &pieces![" › " => Role::Accent, finder.query => Role::Text, "▏" => Role::Accent],
        app,
    );
    let results = Rect {
        y: inner.y + 1,
        height: inner.height.saturating_sub(1),
        ..inner
    };
    list(
        buffer,
        results,
        (finder.cursor, finder.hits.len()),
        app.theme[Role::Cursor],
        |buffer, row, index| {
            let Hit { candidate, matched } = &finder.hits[index];
            let mut left: Pieces = pieces![format!("{} ", candidate.kind) => Role::Muted];
            for (at, c) in candidate.label.chars().enumerate().take(row.width.into()) {
                let role = if matched.contains(&at) {
                    Role::Warning
                } else {
                    Role::Text
                };
                match left.last_mut().filter(|last| last.1 == role) {
                    Some(last) => last.0.push(c),
                    None => left.push((c.to_string(), role)),
                }
            }
            write_noted(
                buffer,
                row.inner(Margin::new(1, 0)),
                &left,
                (candidate.place.clone(), Role::Muted),
                app,
            );
        },
    );
}
