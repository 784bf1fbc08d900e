//! The guards and compiled rules that are kept in memory. Both can be rebuilt from the log, so both are bounded.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hashlink::{LinkedHashMap, LruCache};
use pathgate::Rules;

use crate::OpenRun;

/// Runs that are kept however large, so that a few long ones are not read again for each call.
const ALWAYS_KEPT: usize = 8;
/// The least that a run is taken to weigh, which bounds their number.
const LEAST_RUN_BYTES: usize = 16 << 10;
const IDLE: Duration = Duration::from_secs(15 * 60);
const RULE_SETS: usize = 16;

/// A run is taken out while a batch uses it, and goes back only once its events are committed.
pub(crate) struct RunCache {
    oldest_first: LinkedHashMap<Arc<str>, (Box<OpenRun>, Instant)>,
    bytes: usize,
    budget: usize,
}

impl RunCache {
    pub fn new(budget: usize) -> Self {
        Self { oldest_first: LinkedHashMap::new(), bytes: 0, budget }
    }

    pub fn take(&mut self, id: &str) -> Option<Box<OpenRun>> {
        self.oldest_first.remove(id).map(|(run, _)| run).inspect(|run| self.bytes -= weight(run))
    }

    pub fn put(&mut self, runs: impl Iterator<Item = (Arc<str>, Box<OpenRun>)>) {
        let now = Instant::now();
        for (id, run) in runs {
            self.bytes += weight(&run);
            self.oldest_first.insert(id, (run, now));
        }
        while self.oldest_first.len() > ALWAYS_KEPT
            && self
                .oldest_first
                .front()
                .is_some_and(|(_, (_, used))| self.bytes > self.budget || now - *used > IDLE)
        {
            self.bytes -= self.oldest_first.pop_front().map_or(0, |(_, (run, _))| weight(&run));
        }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.budget);
    }
}

fn weight(run: &OpenRun) -> usize {
    run.bytes().max(LEAST_RUN_BYTES)
}

/// By digest, for all lanes.
pub(crate) struct RulesCache(Mutex<LruCache<String, Rules>>);

impl RulesCache {
    pub fn new() -> Self {
        Self(Mutex::new(LruCache::new(RULE_SETS)))
    }

    pub fn get(&self, digest: &str) -> Option<Rules> {
        self.lock().get(digest).cloned()
    }

    pub fn put(&self, rules: &Rules) {
        self.lock().insert(rules.digest().to_owned(), rules.clone());
    }

    fn lock(&self) -> MutexGuard<'_, LruCache<String, Rules>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
