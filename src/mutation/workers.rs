//! The threads that wait for test processes. The shared pool would hold up the explorer.

use anyhow::Result;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::base::observer::Observer;

pub struct Workers<'a> {
    pool: ThreadPool,
    observer: Observer<'a>,
}

impl<'a> Workers<'a> {
    pub fn new(count: usize, observer: Observer<'a>) -> Result<Self> {
        let pool = ThreadPoolBuilder::new().num_threads(count).build()?;
        Ok(Self { pool, observer })
    }

    /// The default number of workers. It is more than the cores, as a worker also waits for its
    /// process to start and to be noticed.
    pub fn usual_count() -> usize {
        let cores = rayon::current_num_threads();
        cores + cores / 2
    }

    pub fn count(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// The number of the calling thread. Any other thread runs tests only while the workers rest.
    pub(super) fn current(&self) -> usize {
        self.pool.current_thread_index().unwrap_or(0)
    }

    /// Does `work` for each item, and leaves out those that had not started when the user
    /// cancelled.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let unless_cancelled = |item: &T| (!self.observer.is_cancelled()).then(|| work(item));
        self.pool.install(|| {
            items
                .par_iter()
                .with_max_len(1)
                .filter_map(unless_cancelled)
                .collect()
        })
    }

    /// Does `work` for each item. It is an error if any fails, or if the user cancels.
    pub fn try_map<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let results = self.map(items, work).into_iter().collect::<Result<_>>()?;
        self.observer.ensure_not_cancelled()?;
        Ok(results)
    }

    /// As [`Self::try_map`], with all items started at once as far as there are workers.
    pub(super) fn side_by_side<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let shares = self.pool.broadcast(|worker| {
            let own = items
                .iter()
                .enumerate()
                .skip(worker.index())
                .step_by(worker.num_threads());
            own.map(|(place, item)| (place, work(item)))
                .collect::<Vec<_>>()
        });
        let mut results: Vec<(usize, Result<R>)> = shares.into_iter().flatten().collect();
        results.sort_by_key(|(place, _)| *place);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
