//! Draws the whole screen. It only reads the app.

use ratatui::buffer::Buffer;

use super::app::App;
use super::theme::Role;
use super::widgets::Canvas;
use super::{bars, welcome};

pub fn draw(buffer: &mut Buffer, app: &App) {
    if buffer.area != app.areas.screen {
        // The terminal was resized a moment ago, and an event for that is on its way.
        return;
    }
    let marked = app.tabs.explore().marked();
    let canvas = &mut Canvas::new(buffer, &app.appearance, &app.scene, &marked);
    canvas.restyle(app.areas.screen, Role::Text);
    bars::header(canvas, app);
    bars::diff(canvas, app);
    bars::tabs(canvas, app);
    bars::what_if(canvas, app);
    if app.scene.is_empty() {
        welcome::draw(canvas, app);
    } else {
        app.tabs.shown().draw(canvas);
    }
    app.popups.draw(canvas, app.areas.body);
    bars::footer(canvas, app);
}
