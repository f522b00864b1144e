//! Routes keys and the mouse: to a popup if one is open, else to the views.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;

use super::action::Action;
use super::actions::act;
use super::any_view::Click;
use super::app::{App, TerminalRequest};
use super::cycle::Direction;
use super::intent::Intent;
use super::popups::{Answer, PageCommand};
use super::tasks::Task;

const WHEEL_ROWS: isize = 3;

pub fn handle(app: &mut App, event: Event) {
    let is_work = match &event {
        Event::Mouse(mouse) => mouse.kind != MouseEventKind::Moved,
        other => matches!(other, Event::Key(_) | Event::Paste(_)),
    };
    if is_work && let Some(watch) = &mut app.tasks.watch {
        watch.note_input();
    }
    match event {
        // Esc and a letter typed quickly arrive as Alt and that letter.
        Event::Key(key) if is_alt(key) => {
            press(app, KeyCode::Esc.into());
            press(app, key.code.into());
        }
        Event::Key(key) if is_alt_gr(key) => press(app, key.code.into()),
        Event::Key(key) => press(app, key),
        Event::Mouse(mouse) => point(app, mouse),
        Event::Paste(text) => {
            let answer = app.popups.paste(&text);
            take_answer(app, answer);
        }
        _ => {}
    }
    // The next event of a burst must see the panes as this one left them.
    app.settle(app.areas.screen);
}

fn is_alt(key: KeyEvent) -> bool {
    key.modifiers.contains(KeyModifiers::ALT) && !key.modifiers.contains(KeyModifiers::CONTROL)
}

/// Whether a key is a character that was typed with AltGr, which Windows reports as Ctrl, Alt and
/// that character.
///
/// A true Ctrl and Alt comes with the key's own letter, digit or space, and so does Esc typed just
/// before a Ctrl key.
fn is_alt_gr(key: KeyEvent) -> bool {
    let is_typed = |character: char| !character.is_ascii_alphanumeric() && character != ' ';
    key.modifiers
        .contains(KeyModifiers::CONTROL | KeyModifiers::ALT)
        && key.code.as_char().is_some_and(is_typed)
}

fn press(app: &mut App, key: KeyEvent) {
    app.status.message = None;
    let action = app.appearance.keys.action(key);
    let passes_popups = key.modifiers == KeyModifiers::CONTROL
        && matches!(action, Some(Action::Quit | Action::Suspend));
    if app.popups.is_open() && !passes_popups {
        let answer = app.popups.press(key, action, app.areas.body);
        take_answer(app, answer);
    } else if let Some(action) = action {
        act(app, action);
    }
}

fn take_answer(app: &mut App, answer: Option<Answer>) {
    match answer {
        Some(Answer::Act(action)) => act(app, action),
        Some(Answer::GoTo(target)) => app.fulfil(Intent::GoTo(target)),
        Some(Answer::Query(query)) => {
            app.with_tabs(|tabs, context| tabs.shown_mut().set_query(&query, context));
        }
        Some(Answer::Command(PageCommand::Delete(deletion))) => app.start(Task::Delete(deletion)),
        Some(Answer::Command(PageCommand::Alter(task))) => {
            app.tasks.may_alter_code = true;
            app.start_altering(task);
        }
        Some(Answer::Command(PageCommand::UndoDeletion)) => app.start(Task::UndoDeletion),
        Some(Answer::Command(PageCommand::Copy(description))) => {
            app.status.say("Copied the description, for a pull request");
            app.terminal_requests
                .push(TerminalRequest::Copy(description));
        }
        None => {}
    }
}

fn point(app: &mut App, mouse: MouseEvent) {
    let at = Position::new(mouse.column, mouse.row);
    match mouse.kind {
        MouseEventKind::Down(MouseButton::Left) => click(app, at),
        MouseEventKind::ScrollDown => scroll(app, at, WHEEL_ROWS),
        MouseEventKind::ScrollUp => scroll(app, at, -WHEEL_ROWS),
        MouseEventKind::ScrollLeft => scroll_sideways(app, Direction::Backward),
        MouseEventKind::ScrollRight => scroll_sideways(app, Direction::Forward),
        _ => {}
    }
}

fn click(app: &mut App, at: Position) {
    app.status.message = None;
    if app.popups.is_open() {
        let answer = app.popups.click(at, app.areas.body);
        take_answer(app, answer);
    } else if let Some(placed) = app
        .areas
        .tabs
        .iter()
        .find(|placed| placed.area.contains(at))
    {
        app.tabs.enter(placed.tab.title, &app.scene);
    } else if app.with_tabs(|tabs, context| tabs.shown_mut().click(at, context)) == Click::Opens {
        act(app, Action::Open);
    }
}

fn scroll(app: &mut App, at: Position, rows: isize) {
    app.status.message = None;
    if app.popups.is_open() {
        app.popups.scroll(rows, app.areas.body);
    } else {
        app.with_tabs(|tabs, context| tabs.shown_mut().scroll(at, rows, context));
    }
}

fn scroll_sideways(app: &mut App, direction: Direction) {
    app.with_tabs(|tabs, context| tabs.shown_mut().scroll_sideways(direction, context));
}
