//! The event loop: block, drain, carry out effects, draw. Nothing ticks, so idling costs nothing.

use std::collections::HashMap;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use anyhow::{Context, Result};
use crossterm::event::{self, Event as Input, KeyCode, KeyModifiers};

use super::app::{App, Effect, Job, Lane, Post, Reply};
use super::terminal::Screen;
use super::theme::Theme;
use super::{Settings, draw, external};
use crate::workspace::{Loader, Watcher};

enum Event {
    /// The reader waits until the sender is dropped, so that it takes no keys meant for an editor.
    Input(Vec<Input>, Sender<()>),
    Reply(Reply),
    Quit,
}

pub fn run(loader: Loader, settings: Settings) -> Result<()> {
    let theme = Theme::choose(settings.theme.as_deref())?;
    let (events, inbox) = mpsc::channel();
    forward_signals(events.clone())?;
    let mut screen =
        Screen::open().context("cannot take over the terminal; try `noren summary`")?;
    read_input(events.clone());
    let post = Post::new(move |reply| drop(events.send(Event::Reply(reply))));
    watch(&loader, post.clone());
    let mut app = App::new(loader, settings, theme);
    let mut workers: HashMap<Lane, Sender<Job>> = HashMap::new();
    let mut reader_waits = Vec::new();
    loop {
        let (width, height) = crossterm::terminal::size()?;
        app.settle(width, height);
        let effects = app.take_effects();
        if effects.is_empty() {
            reader_waits.clear();
            screen.draw(|frame| draw::frame(frame, &app))?;
            let first = inbox.recv()?;
            for event in std::iter::once(first).chain(inbox.try_iter()) {
                match event {
                    Event::Input(inputs, wait) => {
                        inputs.into_iter().for_each(|input| app.handle(input));
                        reader_waits.push(wait);
                    }
                    Event::Reply(reply) => reply(&mut app),
                    Event::Quit => return Ok(()),
                }
            }
        }
        for effect in effects {
            match effect {
                Effect::Work(lane, job) => drop(
                    workers
                        .entry(lane)
                        .or_insert_with(|| worker(post.clone()))
                        .send(job),
                ),
                Effect::Copy(text) => external::copy(text)?,
                Effect::Edit(path, line) => {
                    let outcome = screen.lend(|| external::edit(&path, line))?;
                    app.after_edit(outcome);
                }
                Effect::Clear => screen.clear()?,
                Effect::Suspend => screen.lend(suspend)?,
                Effect::Quit => return Ok(()),
            }
        }
    }
}

/// Starts the watcher off the main thread, as it walks the whole tree, and has the first load follow it.
fn watch(loader: &Loader, post: Post) {
    let scope = loader.scope.clone();
    std::thread::spawn(move || {
        let changed = post.clone();
        let watcher = Watcher::start(scope, move |changes| {
            changed.send(move |app| app.files_changed(changes))
        });
        post.send(move |app| app.start(Some(watcher)));
    });
}

/// A thread that runs only the newest of the jobs that wait for it.
fn worker(post: Post) -> Sender<Job> {
    let (jobs, waiting) = mpsc::channel::<Job>();
    std::thread::spawn(move || {
        while let Ok(job) = waiting.recv() {
            waiting.try_iter().last().unwrap_or(job)(&post);
        }
    });
    jobs
}

fn read_input(events: Sender<Event>) {
    std::thread::spawn(move || {
        let mut in_answer = false;
        while let Ok(first) = event::read() {
            let more =
                std::iter::from_fn(|| event::poll(Duration::ZERO).ok()?.then(event::read)?.ok());
            let inputs: Vec<Input> = std::iter::once(first)
                .chain(more.take(256))
                .filter(|input| is_users(input, &mut in_answer))
                .collect();
            let (wait, done) = mpsc::channel();
            if !inputs.is_empty() && events.send(Event::Input(inputs, wait)).is_ok() {
                let _ = done.recv();
            }
        }
        let _ = events.send(Event::Quit);
    });
}

/// Drops bare mouse movement, and a late answer to the colour query, which would read as keys.
fn is_users(input: &Input, in_answer: &mut bool) -> bool {
    let Input::Key(key) = input else {
        return !matches!(input, Input::Mouse(mouse) if mouse.kind == event::MouseEventKind::Moved);
    };
    let was_in_answer = *in_answer;
    *in_answer = match key.code {
        KeyCode::Char(']') if key.modifiers == KeyModifiers::ALT => true,
        KeyCode::Char(c)
            if !key
                .modifiers
                .intersects(KeyModifiers::ALT | KeyModifiers::CONTROL) =>
        {
            was_in_answer && (c.is_ascii_hexdigit() || "rg;:/".contains(c))
        }
        _ => false,
    };
    !was_in_answer && !*in_answer && !key.is_release()
}

#[cfg(unix)]
fn forward_signals(events: Sender<Event>) -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    std::thread::spawn(move || {
        signals
            .forever()
            .for_each(|_| drop(events.send(Event::Quit)))
    });
    Ok(())
}

#[cfg(not(unix))]
fn forward_signals(_: Sender<Event>) -> Result<()> {
    Ok(())
}

fn suspend() {
    // The whole group, as the terminal would do, or a shell running a pipeline would not notice.
    #[cfg(unix)]
    let _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
}
