//! A language server that runs beside gopls. It only presents.

mod actions;
mod client;
mod commands;
mod convert;
mod diagnostics;
mod document;
mod edits;
mod hover;
mod input;
mod lenses_and_hints;
mod notifications;
mod params;
mod project;
mod requests;
mod runs;
mod server;
mod settings;

use std::sync::mpsc;

pub use server::ServerExit;
use server::{OptionsIn, Server};

use crate::model::Level;

/// Runs the language server on standard input and output, until the client says to exit or is gone.
pub fn serve(options_in: OptionsIn<'_>, level: Level) -> ServerExit {
    let (sender, events) = mpsc::channel();
    input::read_on_a_thread(sender.clone());
    let mut server = Server::new(options_in, level, sender);
    while let Ok(first) = events.recv() {
        // A burst of keystrokes costs one round of diagnostics.
        for event in std::iter::once(first).chain(events.try_iter()) {
            if let Some(ending) = requests::handle(&mut server, event) {
                return ending;
            }
        }
        server.follow_workers();
        requests::answer_those_waiting(&mut server);
        server.publish();
    }
    ServerExit::Abrupt
}
