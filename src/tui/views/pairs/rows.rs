//! The pairs, grouped by their data, with the riskiest first.

use std::collections::BTreeSet;

use itertools::Itertools;
use ratatui::layout::Rect;

use crate::analysis::{Class, DataAccess, DataPair, Operation, PairStatus, Risk, SharedData};
use crate::base::text::{self, count};
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Fold, StyledText, fit_apart, styled};

/// A folded group still shows this many of its pairs.
const PAIRS_WHEN_FOLDED: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PairFilter {
    Untried,
    All,
}

pub struct Row {
    pub kind: Kind,
    /// The pair's index in [`SharedData::pairs`]. A heading has that of its first pair.
    pub pair: usize,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Heading {
        /// Whether the group is folded. `None` if folding would hide nothing.
        fold: Option<Fold>,
        untried: usize,
        all: usize,
    },
    Pair,
}

/// Builds the rows: for each field or variable, a heading and its pairs. `unfolded` has the names
/// of those whose groups are unfolded.
pub fn rows(shared: &SharedData, listed: PairFilter, unfolded: &BTreeSet<String>) -> Vec<Row> {
    let data_of = |&pair: &usize| &shared.accesses[shared.pairs[pair].first].data;
    let groups = (0..shared.pairs.len()).into_group_map_by(data_of);
    let mut rows = Vec::new();
    // The pairs are ranked already, so a group is as risky as its first.
    for (data, mut pairs) in groups.into_iter().sorted_by_key(|(_, pairs)| pairs[0]) {
        let all = pairs.len();
        let untried =
            pairs.partition_point(|&pair| shared.pairs[pair].trying == PairStatus::Untried);
        if listed == PairFilter::Untried {
            pairs.truncate(untried);
        }
        let Some(&first) = pairs.first() else {
            continue;
        };
        let mut fold = None;
        if pairs.len() > PAIRS_WHEN_FOLDED {
            fold = Some(Fold::Open);
            if !unfolded.contains(data) {
                fold = Some(Fold::Closed);
                pairs.truncate(PAIRS_WHEN_FOLDED);
            }
        }
        let kind = Kind::Heading { fold, untried, all };
        rows.push(Row { kind, pair: first });
        rows.extend(pairs.into_iter().map(|pair| Row {
            kind: Kind::Pair,
            pair,
        }));
    }
    rows
}

impl Row {
    pub fn is_heading(&self) -> bool {
        matches!(self.kind, Kind::Heading { .. })
    }

    /// Draws the row. `functions` are all the function names on screen, which a cut name must
    /// differ from.
    pub fn draw(
        &self,
        shared: &SharedData,
        functions: &[&str],
        area: Rect,
        canvas: &mut Canvas<'_>,
    ) {
        let pair = &shared.pairs[self.pair];
        match self.kind {
            Kind::Heading { fold, untried, all } => {
                let name = shared.accesses[pair.first].short_data();
                let left = styled![
                    format!(" {}", fold.map_or("  ", Fold::glyph)) => Role::Muted,
                    text::truncate_start(name, usize::from(area.width).saturating_sub(3)) => Role::Accent,
                ];
                let note = format!("{untried} of {} untried ", count(all, "pair"));
                canvas.write_noted(area, &left, &StyledText::new(note, Role::Muted));
            }
            Kind::Pair => draw_pair(shared, pair, functions, area, canvas),
        }
    }
}

fn draw_pair(
    shared: &SharedData,
    pair: &DataPair,
    functions: &[&str],
    area: Rect,
    canvas: &mut Canvas<'_>,
) {
    let tests = count(pair.tests.len(), "test");
    let (glyph, note) = match (pair.trying, shared.risk(pair)) {
        (PairStatus::Tried, _) => (
            StyledText::new(Class::Shared.glyph(), Role::Shared),
            StyledText::new(tests, Role::Muted),
        ),
        (PairStatus::OrderUnknown, _) => (
            StyledText::new("?", Role::Warning),
            StyledText::new(tests, Role::Muted),
        ),
        (PairStatus::Untried, risk) => (StyledText::new("✗", Role::Uncovered), note_of(risk)),
    };
    let [first, second] = shared.ends(pair);
    let fixed = "   ✗  deletes, then  updates".chars().count() + text::width(&note.text) + 2;
    let room = usize::from(area.width).saturating_sub(fixed);
    let first_room = (room / 2).max(room.saturating_sub(text::width(function_name(second))));
    let first_name = fit_apart(function_name(first), functions, first_room);
    let second_name = fit_apart(
        function_name(second),
        functions,
        room.saturating_sub(text::width(&first_name)),
    );
    let left = styled![
        format!("   {} ", glyph.text) => glyph.role,
        first_name => Role::Text,
        verb(first) => role_of(first.operation),
        ", then " => Role::Muted,
        second_name => Role::Text,
        verb(second) => role_of(second.operation),
    ];
    canvas.write_ends(
        area,
        &left,
        &styled![note.text => note.role, " " => Role::Text],
    );
}

/// The name to show for an access's function. A method of the data's own type goes without the
/// type, which the heading has.
pub fn function_name(access: &DataAccess) -> &str {
    let owner = access.short_data().rsplit('.').nth(1);
    match access.function.split_once('.') {
        Some((receiver, method)) if Some(receiver) == owner => method,
        _ => &access.function,
    }
}

fn note_of(risk: Risk) -> StyledText {
    match risk {
        Risk::AfterDelete => StyledText::new("risky", Role::Warning),
        Risk::AfterWrite => StyledText::new("", Role::Muted),
        Risk::NewValue => StyledText::new("minor", Role::Muted),
    }
}

/// An access's operation as a verb with a space before it, such as " reads".
pub fn verb(access: &DataAccess) -> String {
    format!(" {}s", access.operation.name())
}

fn role_of(operation: Operation) -> Role {
    match operation {
        Operation::Create => Role::Unique,
        Operation::Read => Role::Shared,
        Operation::Update => Role::Redundant,
        Operation::Delete => Role::Uncovered,
    }
}
