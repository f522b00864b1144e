//! What the palette offers: every action, with those for where the user is first.

use itertools::Itertools;

use super::action::{Action, Binding};
use super::app::App;
use super::disabled_reason::disabled_reason;
use super::keymap::bindings;
use super::next_step::next_step;
use super::popups::{Availability, PaletteEntry};

/// The section of the movement keys. Everyone knows these, so the palette lists them last.
const MOVES: &str = "Move";

pub fn palette_entries(app: &App) -> Vec<PaletteEntry> {
    let mut useful = Vec::from_iter(next_step(app).map(|step| step.action));
    let hints = app.tabs.shown().hints();
    useful.extend(hints.iter().map(|hint| hint.action));
    useful.retain(|&action| action != Action::Quit || app.scene.is_empty());
    let place = |binding: &Binding| {
        let place = useful.iter().position(|&action| action == binding.action);
        (place.is_none(), place, binding.section == MOVES)
    };

    let mut entries = Vec::new();
    for binding in bindings().into_iter().sorted_by_key(place) {
        if binding.action == Action::Help {
            continue;
        }
        let standing = match disabled_reason(app, binding.action) {
            Some(reason) => Availability::Unavailable(reason),
            None if useful.contains(&binding.action) => {
                let hint = hints.iter().find(|hint| hint.action == binding.action);
                Availability::Here(hint.map_or("", |hint| hint.label))
            }
            None => Availability::Elsewhere,
        };
        let keys = app.appearance.keys.names(binding.action);
        entries.push(PaletteEntry {
            binding,
            keys: keys.map(str::to_owned).collect(),
            availability: standing,
        });
    }
    entries
}
