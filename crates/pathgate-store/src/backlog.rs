//! What has already happened, and so cannot be refused: free reads, and outcomes.
//! It is kept until it is committed, and goes before all later work on its run. So no call is judged without it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use foldhash::HashMap;
use pathgate::{CallError, Outcome, Text, Value};

use crate::{Error, OpenRun};

/// A free read's run key and call number. It changes if the check is rolled back and made again.
pub(crate) type Place = Arc<Mutex<Option<(i64, usize)>>>;

#[derive(Clone)]
pub(crate) enum Fact {
    Read { tool: Text, args: Value, place: Place },
    ReadEnded { place: Place, outcome: Outcome },
    Ended { call: usize, outcome: Outcome, refusal: Arc<OnceLock<CallError>> },
}

type Facts = VecDeque<(Instant, Fact)>;

/// By run, oldest first. Only the lane's thread removes facts.
#[derive(Default)]
pub(crate) struct Backlog(Mutex<HashMap<Arc<str>, Facts>>);

impl Backlog {
    pub fn add(&self, run: &Arc<str>, fact: Fact) {
        lock(&self.0).entry(run.clone()).or_default().push_back((Instant::now(), fact));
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

    /// Forgets a run's oldest facts.
    pub fn remove(&self, run: &str, count: usize) {
        let mut runs = lock(&self.0);
        if let Some(facts) = runs.get_mut(run) {
            facts.drain(..count);
            if facts.is_empty() {
                runs.remove(run);
            }
        }
    }
}

impl Fact {
    /// A commit whose reply was lost makes this happen twice. A second read is harmless, and a second outcome is refused.
    fn apply(self, run: &mut OpenRun) -> Result<(), Error> {
        let (key, _) = run.position();
        match self {
            Self::Read { tool, args, place } => {
                let call = run.check_even_if_full(&tool, args, None)?.call;
                *lock(&place) = Some((key, call));
                Ok(())
            }
            Self::ReadEnded { place, outcome } => {
                // Another key means that the read's run was pruned, and that this one only has its name.
                let Some((_, call)) = lock(&place).filter(|(of, _)| *of == key) else { return Ok(()) };
                Self::Ended { call, outcome, refusal: Arc::default() }.apply(run)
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
