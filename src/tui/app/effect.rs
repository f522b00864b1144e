//! What the app asks the runtime to do.

use std::path::PathBuf;
use std::sync::Arc;

use super::App;

pub enum Effect {
    Work(Lane, Job),
    Copy(String),
    Edit(PathBuf, u32),
    Clear,
    Suspend,
    Quit,
}

/// Each lane has a thread, which skips to the newest job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    Load,
    Judge,
    Highlight,
    Find,
    Go,
    Save,
    Select,
    Free,
    Plan,
    Overlap,
    Figures,
    Data,
}

pub type Job = Box<dyn FnOnce(&Post) + Send>;
pub type Reply = Box<dyn FnOnce(&mut App) + Send>;

/// How other threads reach the app.
#[derive(Clone)]
pub struct Post(Arc<dyn Fn(Reply) + Send + Sync>);

impl Post {
    pub fn new(deliver: impl Fn(Reply) + Send + Sync + 'static) -> Self {
        Self(Arc::new(deliver))
    }

    pub fn send(&self, reply: impl FnOnce(&mut App) + Send + 'static) {
        (self.0)(Box::new(reply));
    }
}

impl App {
    /// Runs `task` on a lane's thread, and then `finish` here with its result.
    pub(super) fn work<T: Send + 'static>(
        &mut self,
        lane: Lane,
        task: impl FnOnce() -> T + Send + 'static,
        finish: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        let job = move |post: &Post| {
            let result = task();
            post.send(move |app| finish(app, result));
        };
        self.effects.push(Effect::Work(lane, Box::new(job)));
    }
}
