//! What the palette offers: every action, with those for where the user is first.

use itertools::Itertools;

use super::action::{Action, Binding};
use super::app::App;
use super::keymap::bindings;
use super::next_step::next_step;
use super::obstacles::obstacle;
use super::popups::{Offer, Standing};

/// The section of the movement keys. Everyone knows these, so the palette lists them last.
const MOVES: &str = "Move";

pub fn offers(app: &App) -> Vec<Offer> {
    let mut useful = Vec::from_iter(next_step(app).map(|step| step.action));
    let hints = app.tabs.shown().hints();
    useful.extend(hints.iter().map(|hint| hint.action));
    useful.retain(|&action| action != Action::Quit || app.scene.is_empty());
    let place = |binding: &Binding| {
        let place = useful.iter().position(|&action| action == binding.action);
        (place.is_none(), place, binding.section == MOVES)
    };

    let mut offers = Vec::new();
    for binding in bindings().into_iter().sorted_by_key(place) {
        if binding.action == Action::Help {
            continue;
        }
        let standing = match obstacle(app, binding.action) {
            Some(reason) => Standing::Unavailable(reason),
            None if useful.contains(&binding.action) => {
                let hint = hints.iter().find(|hint| hint.action == binding.action);
                Standing::Here(hint.map_or("", |hint| hint.label))
            }
            None => Standing::Elsewhere,
        };
        let keys = app.look.keys.names(binding.action);
        offers.push(Offer {
            binding,
            keys: keys.map(str::to_owned).collect(),
            standing,
        });
    }
    offers
}
