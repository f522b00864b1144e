//! What the server's loop waits for.

use std::io::{self, BufRead, ErrorKind};
use std::sync::mpsc::Sender;

use lsp_server::Message;

/// The most bytes that a message may have. Memory is reserved for the stated length before the body
/// comes, so a wrong length could take all of it.
const LONGEST_MESSAGE: u64 = 256 << 20;

pub(super) enum Event {
    Message(Message),
    /// A message could not be read, for this reason.
    Malformed(String),
    /// A worker has sent something.
    Wake,
    Closed,
}

pub(super) fn read_on_a_thread(events: Sender<Event>) {
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        loop {
            if input.fill_buf().is_ok_and(is_too_long) {
                let _ = events.send(Event::Malformed(
                    "a message may have 256 MiB at most".to_owned(),
                ));
                break;
            }
            let event = match Message::read(&mut input) {
                Ok(Some(message)) => Event::Message(message),
                Err(error) if error.kind() == ErrorKind::InvalidData => {
                    Event::Malformed(error.to_string())
                }
                Ok(None) | Err(_) => break,
            };
            let _ = events.send(event);
        }
        let _ = events.send(Event::Closed);
    });
}

fn is_too_long(start: &[u8]) -> bool {
    let header = String::from_utf8_lossy(&start[..start.len().min(64)]).to_lowercase();
    let length = header
        .strip_prefix("content-length:")
        .and_then(|rest| rest.lines().next());
    length
        .and_then(|length| length.trim().parse::<u64>().ok())
        .is_some_and(|length| length > LONGEST_MESSAGE)
}
