//! The event loop: block, drain, carry out effects, draw. Nothing ticks, so idling costs nothing.

use std::iter::once;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossterm::event::{self, Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseEventKind};
use ratatui::layout::Rect;

use super::app::{App, TerminalRequest};
use super::settings::ExplorerSettings;
use super::terminal::{self, Screen};
use super::theme::Theme;
use super::{external, frame, input};
use crate::session::Reload;
use crate::session::lanes::Lanes;
use crate::workspace::Loader;

/// The most inputs that are handled between two frames.
const BURST: usize = 256;
/// How long after a signal noren may notice it.
const SIGNAL_DELAY: Duration = Duration::from_millis(200);

#[cfg_attr(not(unix), expect(dead_code, reason = "only signals make some events"))]
enum Event {
    Input {
        burst: Vec<Input>,
        /// A sender that pauses the reading of input until it is dropped, so that no keys meant for
        /// an editor are taken.
        hold: Sender<()>,
    },
    /// A worker has left something in a mailbox.
    Wake,
    /// noren goes on after being stopped, and the screen is not as it left it.
    Continued,
    /// Ctrl-C or Ctrl-\ came as a signal, at this time.
    Interrupt(Instant),
    Quit,
}

/// Filters out the terminal's late answer to the colour query, which would read as keys.
#[derive(Default)]
struct InputFilter {
    is_in_answer: bool,
}

pub fn run(loader: Loader, settings: ExplorerSettings) -> Result<()> {
    let theme = Theme::choose(settings.theme.as_deref())?;
    let (events, inbox) = mpsc::channel();
    forward_signals(events.clone())?;
    let mut screen =
        Screen::open().context("cannot take over the terminal; try `noren summary`")?;
    read_input(events.clone());
    let lanes = Lanes::on_threads(move || drop(events.send(Event::Wake)));
    let mut app = App::new(loader, settings, theme, lanes);
    app.live.watch();

    let mut holds = Vec::new();
    let mut editor_ended = None;
    loop {
        for effect in std::mem::take(&mut app.terminal_requests) {
            match effect {
                TerminalRequest::Copy(text) => external::copy(text)?,
                TerminalRequest::Edit { path, line } => {
                    if let Err(error) = screen.lend(|| external::edit(&path, line))? {
                        app.status.warn(format!("{error:#}"));
                    }
                    editor_ended = Some(Instant::now());
                    app.live.reload(Reload::Plain);
                }
                TerminalRequest::Clear => screen.clear()?,
                TerminalRequest::Suspend => terminal::suspend(),
                TerminalRequest::Quit => return Ok(()),
            }
        }
        holds.clear();

        let (width, height) = crossterm::terminal::size()?;
        app.settle(Rect::new(0, 0, width, height));
        screen.draw(|buffer| frame::draw(buffer, &app))?;

        for event in once(inbox.recv()?).chain(inbox.try_iter()) {
            match event {
                Event::Input { burst, hold } => {
                    for input in burst {
                        input::handle(&mut app, input);
                    }
                    holds.push(hold);
                }
                Event::Wake => {}
                Event::Continued => screen.clear()?,
                // The terminal sends noren the signals that are meant for the editor too.
                Event::Interrupt(time)
                    if editor_ended.is_some_and(|end| time < end + SIGNAL_DELAY) => {}
                Event::Interrupt(_) | Event::Quit => return Ok(()),
            }
        }
    }
}

fn read_input(events: Sender<Event>) {
    std::thread::spawn(move || {
        let mut sieve = InputFilter::default();
        while let Ok(first) = event::read() {
            let more = std::iter::from_fn(waiting_input).take(BURST);
            let burst: Vec<Input> = once(first)
                .chain(more)
                .filter(|input| sieve.admits(input))
                .collect();
            let (hold, released) = mpsc::channel();
            if !burst.is_empty() && events.send(Event::Input { burst, hold }).is_ok() {
                let _ = released.recv();
            }
        }
        let _ = events.send(Event::Quit);
    });
}

fn waiting_input() -> Option<Input> {
    if event::poll(Duration::ZERO).ok()? {
        event::read().ok()
    } else {
        None
    }
}

impl InputFilter {
    /// Whether an input is to be handled. Key releases and bare mouse movement are dropped too.
    fn admits(&mut self, input: &Input) -> bool {
        match input {
            Input::Key(key) => {
                let was_in_answer = self.is_in_answer;
                self.is_in_answer = starts_answer(key) || (was_in_answer && continues_answer(key));
                !was_in_answer && !self.is_in_answer && !key.is_release()
            }
            Input::Mouse(mouse) => mouse.kind != MouseEventKind::Moved,
            _ => true,
        }
    }
}

fn starts_answer(key: &KeyEvent) -> bool {
    key.code == KeyCode::Char(']') && key.modifiers == KeyModifiers::ALT
}

fn continues_answer(key: &KeyEvent) -> bool {
    let KeyCode::Char(character) = key.code else {
        return false;
    };
    let is_plain = !key
        .modifiers
        .intersects(KeyModifiers::ALT | KeyModifiers::CONTROL);
    is_plain && (character.is_ascii_hexdigit() || "rg;:/".contains(character))
}

#[cfg(unix)]
fn forward_signals(events: Sender<Event>) -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
    let mut signals =
        signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
    std::thread::spawn(move || {
        for signal in signals.forever() {
            let event = match signal {
                SIGINT | SIGQUIT => Event::Interrupt(Instant::now()),
                SIGTSTP => terminal::stop().map_or(Event::Quit, |()| Event::Continued),
                _ => Event::Quit,
            };
            let _ = events.send(event);
        }
    });
    Ok(())
}

#[cfg(not(unix))]
fn forward_signals(_: Sender<Event>) -> Result<()> {
    Ok(())
}
