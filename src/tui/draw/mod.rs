//! A file per pane. Drawing only reads the app, and builds only the rows that are on screen.

mod bars;
mod code;
mod curve;
mod data;
mod files;
mod heat;
mod overlap;
mod popup;
mod redundancy;
mod runners;
mod source;
mod summary;
mod tests;
mod welcome;
mod widgets;

use ratatui::Frame;

use super::app::{App, Pane};
use super::theme::Role;

pub fn frame(frame: &mut Frame<'_>, app: &App) {
    let buffer = frame.buffer_mut();
    if buffer.area != app.areas.screen {
        // The terminal was resized a moment ago, and an event for that is on its way.
        return;
    }
    buffer.set_style(buffer.area, app.theme[Role::Text]);
    bars::header(buffer, app);
    bars::tabs(buffer, app);
    bars::what_if(buffer, app);
    if app.loaded.coverage.files.is_empty() {
        welcome::draw(buffer, app);
    } else {
        for &(pane, area) in app.areas.panes.iter().filter(|(_, area)| !area.is_empty()) {
            match pane {
                Pane::Tests => tests::draw(buffer, area, app),
                Pane::Files => files::draw(buffer, area, app),
                Pane::Source => source::draw(buffer, area, app),
                Pane::Line => runners::draw(buffer, area, app),
                Pane::Candidates => redundancy::candidates(buffer, area, app),
                Pane::Code(side) => redundancy::code(buffer, area, side, app),
                Pane::Pairs => overlap::pairs(buffer, area, app),
                Pane::Neighbours => overlap::neighbours(buffer, area, app),
                Pane::Heat => heat::draw(buffer, area, app),
                Pane::Breakdown => summary::breakdown(buffer, area, app),
                Pane::Ranking => summary::ranking(buffer, area, app),
                Pane::Curve => curve::draw(buffer, area, app),
                Pane::Orders => data::orders(buffer, area, app),
                Pane::Ends => data::ends(buffer, area, app),
                Pane::Matrix => data::matrix(buffer, area, app),
            }
        }
    }
    popup::draw(buffer, app);
    bars::footer(buffer, app);
}
