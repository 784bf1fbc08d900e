//! What has already happened, and so cannot be refused: free reads, and outcomes.
//! It is kept until it is committed, and goes before all later work on its run. So no call is judged without it.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use foldhash::HashMap;
use pathgate::{CallError, Outcome, Text, Value};

use crate::free_read::Receipt;
use crate::{Error, OpenRun};

#[derive(Clone)]
pub(crate) enum Fact {
    Read { tool: Text, args: Value, receipt: Arc<Receipt> },
    ReadEnded { receipt: Arc<Receipt>, outcome: Arc<dyn Fn() -> Outcome + Send + Sync> },
    Ended { call: usize, outcome: Outcome, refusal: Arc<OnceLock<CallError>> },
}

type Facts = VecDeque<(Instant, Fact)>;

/// By run, oldest first. Only the lane's thread removes facts.
#[derive(Default)]
pub(crate) struct Backlog(Mutex<HashMap<Arc<str>, Facts>>);

impl Backlog {
    /// Gives the number of facts that the run now has.
    pub fn add(&self, run: &Arc<str>, fact: Fact) -> usize {
        let mut runs = lock(&self.0);
        let facts = runs.entry(run.clone()).or_default();
        facts.push_back((Instant::now(), fact));
        facts.len()
    }

    pub fn count(&self, run: &str) -> usize {
        lock(&self.0).get(run).map_or(0, Facts::len)
    }

    pub fn runs(&self) -> Vec<Arc<str>> {
        lock(&self.0).keys().cloned().collect()
    }

    /// Gives the run the facts up to `until` that it has not had in this transaction.
    pub fn apply(&self, id: &str, run: &mut OpenRun, until: Instant) -> Result<(), Error> {
        let next = |index| lock(&self.0).get(id)?.get(index).filter(|(at, _)| *at <= until).cloned();
        while let Some((_, fact)) = next(run.uncommitted_facts) {
            fact.apply(run)?;
            run.uncommitted_facts += 1;
        }
        Ok(())
    }

    /// Tells those who let a run's reads go ahead whether they may go on doing so.
    pub fn tell_readers(&self, run: &str, keeps_up: bool) {
        for (_, fact) in lock(&self.0).get(run).into_iter().flatten() {
            if let Fact::Read { receipt, .. } | Fact::ReadEnded { receipt, .. } = fact {
                receipt.keeps_up.store(keeps_up, Ordering::Relaxed);
            }
        }
    }

    /// Forgets a run's oldest facts, and says whether it has more.
    pub fn remove(&self, run: &str, count: usize) -> bool {
        let mut runs = lock(&self.0);
        let Some(facts) = runs.get_mut(run) else { return false };
        let removed: Vec<_> = facts.drain(..count).collect();
        let has_more = !facts.is_empty();
        if !has_more {
            runs.remove(run);
        }
        // In this order, so that no read waits for the freeing.
        drop((runs, removed));
        has_more
    }
}

impl Fact {
    /// A commit whose reply was lost makes this happen twice. A second read is harmless, and a second outcome is refused.
    fn apply(self, run: &mut OpenRun) -> Result<(), Error> {
        let (key, _) = run.position();
        match self {
            Self::Read { tool, args, receipt } => {
                let call = run.check_even_if_full(&tool, args, None)?.call;
                *lock(&receipt.place) = Some((key, call));
                Ok(())
            }
            Self::ReadEnded { receipt, outcome } => {
                // Another key means that the read's run was pruned, and that this one only has its name.
                let Some((_, call)) = lock(&receipt.place).filter(|(of, _)| *of == key) else {
                    return Ok(());
                };
                Self::Ended { call, outcome: outcome(), refusal: Arc::default() }.apply(run)
            }
            Self::Ended { call, outcome, refusal } => match run.record_even_if_full(call, outcome) {
                Err(Error::Call(error)) => {
                    refusal.get_or_init(|| error);
                    Ok(())
                }
                recorded => recorded,
            },
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
