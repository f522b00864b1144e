//! The call graph in the explorer: built on a worker, once some view has a use for it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::analysis::Scopes;
use crate::base::observer::{Observer, Progress};
use crate::session::Session;
use crate::session::lanes::{Background, Lane, Lanes, Mailbox};
use crate::task::call_graph;

const CALLS: Lane = Lane::named("calls");

#[derive(Default)]
pub struct CallGraphLoader {
    /// The scopes from the reports alone, which are used until the call graph is built.
    plain: Arc<Scopes>,
    built: Background<Arc<Scopes>>,
    notices: Mailbox<String>,
}

impl CallGraphLoader {
    pub fn get(&self) -> &Arc<Scopes> {
        self.built.value().unwrap_or(&self.plain)
    }

    pub fn is_unasked(&self) -> bool {
        self.built.is_unasked()
    }

    pub fn start(&mut self, session: &Session, lanes: &Lanes) {
        let session = session.clone();
        let address = self.notices.address(lanes);
        self.built.ask(lanes, CALLS, move || {
            let tell = |progress: Progress<'_>| {
                if let Progress::Notice(words) = progress {
                    address.send(words.to_owned());
                }
            };
            let observer = Observer {
                cancel: &AtomicBool::new(false),
                tell: &tell,
            };
            Arc::new(call_graph::scopes(&session, observer))
        });
    }

    /// Takes up the worker's result, and gives its next notice for the user, if there is one.
    /// `key` is the one that allows downloads.
    pub fn follow(&mut self, session: &Session, key: &str) -> Option<String> {
        let was_built = self.built.value().is_some();
        self.built.receive();
        let shortfall = self.get().why_no_call_graph.as_deref().unwrap_or_default();
        if !was_built && session.settings().downloads.is_cause_of(shortfall) {
            return Some(format!(
                "The call graph needs a download by Go. Press {key} to allow that"
            ));
        }
        self.notices.take()
    }
}
