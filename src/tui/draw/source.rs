//! The source, with coverage on each block's exact span.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::code::Code;
use super::widgets::{Panel, Pieces, list, pieces, width_of, write};
use crate::analysis::{Change, Class, Reach};
use crate::base::text;
use crate::base::text::count;
use crate::model::{BlockId, BlockMask};
use crate::source::Listing;
use crate::tui::app::{App, Pane};
use crate::tui::state::occurrences;
use crate::tui::state::test_tree::Item;
use crate::tui::theme::Role;

const SIDES: [(&str, &str, Role); 3] = [
    ("A", "only A", Role::Redundant),
    ("B", "only B", Role::Unique),
    ("│", "both", Role::Shared),
];

/// How a block shows. The lowest rank on a line gives the line its glyph.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Paint {
    rank: u8,
    glyph: &'static str,
    role: Role,
}

fn paint(app: &App, block: BlockId) -> Option<Paint> {
    if !app.loaded.counted {
        return Some(Paint {
            rank: 0,
            glyph: Class::Shared.glyph(),
            role: Role::Shared,
        });
    }
    if let Some(side) = app.side_of(block) {
        return side.map(|side| Paint {
            rank: side as u8,
            glyph: SIDES[side as usize].0,
            role: SIDES[side as usize].2,
        });
    }
    let class = app.analysis.classes[block];
    let Some(selection) = &app.selection else {
        return Some(Paint {
            rank: class as u8,
            glyph: class.glyph(),
            role: class.into(),
        });
    };
    let reach = selection.reach(block)?;
    Some(Paint {
        rank: reach as u8,
        glyph: reach.glyph(),
        role: [Role::Uncovered, Role::Unique, Role::Shared][reach as usize],
    })
}

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let Some(listing) = &app.viewer.listing else {
        return;
    };
    let focused = app.focus == Pane::Source;
    let inner = panel(app, listing, area.width.into()).draw(buffer, area, app);
    let code = listing
        .text
        .as_ref()
        .map(|text| Code::new(app, text, app.viewer.left));
    let digits = |number: usize| number.max(1).ilog10() as usize + 1;
    let number_width = digits(listing.number(listing.rows().saturating_sub(1)) as usize).max(2);
    let tests_width = digits(app.analysis.tests.len());
    let mut counted = (listing.blocks(usize::MAX), 0);
    list(
        buffer,
        inner,
        (app.viewer.cursor, listing.rows()),
        Style::new(),
        |buffer, area, row| {
            let (line, blocks) = (listing.number(row), listing.blocks(row));
            if counted.0 != blocks {
                counted = (blocks.clone(), app.analysis.running(&blocks).len());
            }
            let has_code = listing.telling_blocks(row).next().is_some();
            let (glyph, role) = listing
                .telling_blocks(row)
                .filter_map(|block| paint(app, block))
                .min()
                .map_or((" ", Role::Muted), |paint| (paint.glyph, paint.role));
            let change = match listing
                .telling_blocks(row)
                .filter_map(|block| app.change_at(block))
                .min()
            {
                Some(Change::Gained) => ("+", Role::Unique),
                Some(Change::NewlyUnique) => ("*", Role::Unique),
                Some(Change::Lost) => ("-", Role::Uncovered),
                None if app.survivors(listing.file, line..=line).next().is_some() => {
                    ("!", Role::Warning)
                }
                None if app
                    .diff
                    .as_ref()
                    .is_some_and(|diff| diff.since.lines.contains_key(&(listing.file, line))) =>
                {
                    ("▌", Role::Accent)
                }
                None => (" ", Role::Text),
            };
            let gutter = pieces![
                change.0 => change.1,
                format!("{line:>number_width$} ") => if row == app.viewer.cursor.row { Role::Text } else { Role::Muted },
                format!("{:>tests_width$} {glyph} ", if has_code { counted.1.to_string() } else { String::new() }) => role,
            ];
            write(buffer, area, &gutter, app);
            let taken = (width_of(&gutter) as u16).min(area.width);
            if row == app.viewer.cursor.row {
                let cursor = app.theme[if focused {
                    Role::Cursor
                } else {
                    Role::CursorIdle
                }];
                buffer.set_style(
                    Rect {
                        width: taken.saturating_sub(1),
                        ..area
                    },
                    cursor,
                );
            }
            let rest = Rect {
                x: area.x + taken,
                width: area.width - taken,
                ..area
            };
            match &code {
                Some(code) => code.draw(buffer, rest, line, &layers(app, listing, row)),
                None => write(
                    buffer,
                    rest,
                    &pieces![listing.describe(row) => role.tint()],
                    app,
                ),
            }
        },
    );
}

fn layers(app: &App, listing: &Listing, row: usize) -> Vec<(std::ops::Range<usize>, Role)> {
    let line = listing
        .text
        .as_ref()
        .and_then(|text| text.line(listing.number(row)))
        .unwrap_or_default();
    // Tinting the indentation too would give each block a ragged left edge.
    let indent = line.len() - line.trim_ascii_start().len();
    let tints = listing.spans(row).filter_map(|(block, bytes)| {
        Some((
            bytes.start.max(indent)..bytes.end,
            paint(app, block)?.role.tint(),
        ))
    });
    tints
        .chain(occurrences(line, &app.search).map(|bytes| (bytes, Role::Match)))
        .collect()
}

fn panel(app: &App, listing: &Listing, width: usize) -> Panel {
    let name = &app.loaded.coverage.files[listing.file].name;
    let selected = match (&app.selection, app.tests.item()) {
        (Some(selection), _) if app.tests.has_marks() => {
            count(selection.tests.len(), "marked test")
        }
        (Some(_), Item::Node(node)) => app.loaded.coverage.nodes[node].entry.name.clone(),
        (Some(_), Item::Package(package)) => {
            format!("tests of {}", app.loaded.short_package(package))
        }
        _ => String::new(),
    };
    let (a, selected) = match &app.anchor {
        Some(anchor) => (
            format!("A {}", text::fit_end(&anchor.label, width / 3)),
            format!("B {}", text::fit_end(&selected, width / 3)),
        ),
        None => (String::new(), selected),
    };
    let name = text::fit_end(
        name,
        width.saturating_sub(9 + text::width(&a) + text::width(&selected).min(width / 2)),
    );
    let panel = Panel::titled(name, app.focus == Pane::Source)
        .tag(&a, Role::Redundant)
        .tag(&selected, Role::Unique);
    let corner = match (app.viewer.left, &app.selection) {
        (0, Some(_)) => Vec::new(),
        (0, None) => pieces![app.analysis.files[listing.file].percent() => Role::Muted],
        (left, _) => pieces![format!("‹ column {}", left + 1) => Role::Muted],
    };
    Panel {
        corner,
        footer: listing.caveat().map_or_else(
            || legend(app, width),
            |caveat| pieces![caveat => Role::Warning],
        ),
        ..panel
    }
}

/// The legend of a comparison, with the statements on each side.
fn sides(app: &App, a: &BlockMask) -> Pieces {
    let (coverage, nothing) = (
        &app.loaded.coverage,
        BlockMask::new(app.analysis.classes.len()),
    );
    let b = app
        .selection
        .as_ref()
        .map_or(&nothing, |selection| &selection.ran);
    let [only_a, only_b, all_a] = [a.to_set().outside(b), b.to_set().outside(a), a.to_set()]
        .map(|set| coverage.statements(set.iter()));
    let figures = SIDES
        .iter()
        .zip([only_a, only_b, all_a - only_a])
        .flat_map(|(side, statements)| pieces![format!("{} {statements}  ", side.1) => side.2]);
    figures
        .chain(pieces!["statements" => Role::Muted])
        .collect()
}

fn legend(app: &App, width: usize) -> Pieces {
    if let Some(anchor) = &app.anchor {
        return sides(app, &anchor.ran);
    }
    let of_class = |class: Class, label: &'static str| (class.glyph(), label, Role::from(class));
    let keys = match app.selection {
        Some(_) => vec![
            (Reach::Only.glyph(), "only this", Role::Unique),
            (Reach::Ran.glyph(), "runs", Role::Shared),
            (Reach::Missed.glyph(), "missed", Role::Uncovered),
        ],
        None => vec![
            of_class(Class::Unique, "one test"),
            of_class(
                Class::Redundant,
                if width < 70 {
                    "only redundant"
                } else {
                    "only redundant tests"
                },
            ),
            of_class(Class::Uncovered, "never run"),
            of_class(Class::Shared, "shared"),
            of_class(Class::Outside, "in no test"),
        ],
    };
    let mut legend = Pieces::new();
    for (glyph, label, role) in keys {
        let gap = if legend.is_empty() { "" } else { "  " };
        let next = pieces![format!("{gap}{glyph} ") => role, label => Role::Muted];
        if width_of(&legend) + width_of(&next) + 4 <= width {
            legend.extend(next);
        }
    }
    legend
}
