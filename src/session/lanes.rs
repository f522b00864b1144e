//! Workers that skip to the newest job, and the way back for their results.
//!
//! A result goes to a [`Mailbox`] that belongs to whoever wants it, and the owner's thread is woken
//! to look there. So a worker needs to know nothing of the front end.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};

/// A worker, by name. It runs one job at a time, and of those that wait only the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    name: &'static str,
}

pub type Job = Box<dyn FnOnce() + Send>;

/// Runs jobs and delivers their results. Tests have one that holds both back.
pub trait Scheduler: Send + Sync {
    fn start(&self, lane: Lane, job: Job);
    /// Runs `delivery`, which puts a result in its mailbox, and lets the owner know.
    fn deliver(&self, delivery: Job);
}

#[derive(Clone)]
pub struct Lanes {
    scheduler: Arc<dyn Scheduler>,
}

struct Threads<Wake> {
    workers: Mutex<HashMap<Lane, Sender<Job>>>,
    wake: Wake,
}

/// The receiving end for workers' results. Dropping it discards whatever is still on its way.
pub struct Mailbox<T> {
    sender: Sender<T>,
    receiver: Receiver<T>,
}

/// The sending end of a mailbox, for another thread.
pub struct MailboxSender<T> {
    sender: Sender<T>,
    lanes: Lanes,
}

/// A value that a worker computes when it is first wanted, and again once it is outdated.
pub struct Background<T> {
    /// The last value that was computed, which may be outdated.
    value: Option<T>,
    question: ComputeState<T>,
}

enum ComputeState<T> {
    Unasked,
    /// A worker is computing the value. Each request has its own mailbox, so the answer to an
    /// earlier one is dropped.
    Asked(Mailbox<T>),
    Answered,
}

impl Lane {
    pub const fn named(name: &'static str) -> Self {
        Self { name }
    }
}

impl Lanes {
    pub fn new(scheduler: Arc<dyn Scheduler>) -> Self {
        Self { scheduler }
    }

    /// Lanes with a thread for each one that is used. `wake` is called after each delivery.
    pub fn on_threads(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self::new(Arc::new(Threads {
            workers: Mutex::default(),
            wake,
        }))
    }

    pub fn start(&self, lane: Lane, job: impl FnOnce() + Send + 'static) {
        self.scheduler.start(lane, Box::new(job));
    }

    /// Drops a value on a worker. Freeing a large recording takes longer than a frame.
    pub fn free(&self, value: impl Send + 'static) {
        self.start(Lane::named("free"), move || drop(value));
    }
}

impl<Wake: Fn() + Send + Sync> Scheduler for Threads<Wake> {
    fn start(&self, lane: Lane, job: Job) {
        let mut workers = self.workers.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = workers.entry(lane).or_insert_with(spawn_worker).send(job);
    }

    fn deliver(&self, delivery: Job) {
        delivery();
        (self.wake)();
    }
}

fn spawn_worker() -> Sender<Job> {
    let (jobs, waiting) = mpsc::channel::<Job>();
    std::thread::spawn(move || {
        while let Ok(oldest) = waiting.recv() {
            let newest = waiting.try_iter().last().unwrap_or(oldest);
            newest();
        }
    });
    jobs
}

impl<T> Default for Mailbox<T> {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self { sender, receiver }
    }
}

impl<T> Mailbox<T> {
    pub fn address(&self, lanes: &Lanes) -> MailboxSender<T> {
        MailboxSender {
            sender: self.sender.clone(),
            lanes: lanes.clone(),
        }
    }

    /// Takes the oldest result, if there is one. It never waits.
    pub fn take(&self) -> Option<T> {
        self.receiver.try_recv().ok()
    }
}

impl<T: Send + 'static> MailboxSender<T> {
    pub fn send(&self, message: T) {
        let sender = self.sender.clone();
        let delivery = move || drop(sender.send(message));
        self.lanes.scheduler.deliver(Box::new(delivery));
    }
}

impl<T> Default for Background<T> {
    fn default() -> Self {
        Self {
            value: None,
            question: ComputeState::Unasked,
        }
    }
}

impl<T: Send + 'static> Background<T> {
    pub fn value(&self) -> Option<&T> {
        self.value.as_ref()
    }

    /// Marks the value as outdated. It stays until a new one is ready.
    pub fn outdate(&mut self) {
        self.question = ComputeState::Unasked;
    }

    /// Drops the value, for when its ids no longer mean anything.
    pub fn forget(&mut self) {
        *self = Self::default();
    }

    pub fn is_current(&self) -> bool {
        matches!(self.question, ComputeState::Answered)
    }

    pub fn is_unasked(&self) -> bool {
        matches!(self.question, ComputeState::Unasked)
    }

    pub fn ask(&mut self, lanes: &Lanes, lane: Lane, compute: impl FnOnce() -> T + Send + 'static) {
        let mailbox = Mailbox::default();
        let address = mailbox.address(lanes);
        self.question = ComputeState::Asked(mailbox);
        lanes.start(lane, move || address.send(compute()));
    }

    /// Takes the worker's result, and says whether it has just come.
    pub fn receive(&mut self) -> bool {
        let ComputeState::Asked(mailbox) = &self.question else {
            return false;
        };
        let Some(answer) = mailbox.take() else {
            return false;
        };
        self.value = Some(answer);
        self.question = ComputeState::Answered;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LANE: Lane = Lane::named("test");

    #[test]
    fn a_lane_skips_to_the_newest_job() {
        let lanes = Lanes::on_threads(|| {});
        let (tell, told) = mpsc::channel();
        let (release, released) = mpsc::channel::<()>();
        let first = tell.clone();
        lanes.start(LANE, move || {
            first.send(1).unwrap();
            let _ = released.recv();
        });
        assert_eq!(told.recv(), Ok(1));
        for number in [2, 3] {
            let tell = tell.clone();
            lanes.start(LANE, move || tell.send(number).unwrap());
        }
        drop(release);
        assert_eq!(told.recv(), Ok(3));
    }

    #[test]
    fn only_the_answer_to_the_latest_question_is_taken_up() {
        let (wake, woken) = mpsc::channel();
        let lanes = Lanes::on_threads(move || wake.send(()).unwrap());
        let mut number = Background::default();

        number.ask(&lanes, LANE, || 1);
        woken.recv().unwrap();
        number.outdate();
        assert!(!number.receive());

        number.ask(&lanes, LANE, || 2);
        woken.recv().unwrap();
        assert!(number.receive() && number.is_current());
        number.outdate();
        assert_eq!(number.value(), Some(&2));
        number.forget();
        assert_eq!(number.value(), None);
    }
}
