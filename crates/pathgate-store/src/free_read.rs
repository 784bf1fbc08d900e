//! Reads that are allowed whatever the run has done. They may go ahead while the log catches up with them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use pathgate::{Guard, Outcome, Value};

use crate::backlog::Fact;
use crate::lane::Job;
use crate::{Error, Run};

/// How many checks and outcomes of a run may wait for the log before its reads wait too.
const MOST_UNLOGGED: usize = 1024;

#[derive(Clone)]
pub struct FreeReads(Arc<Shared>);

struct Shared {
    run: Run,
    /// Only its rules and level are used, so it cannot go stale.
    guard: Guard,
    /// Whether the log took the last read, and had room for another.
    keeps_up: Arc<AtomicBool>,
}

/// A read that may run. Its check is queued.
pub struct FreeRead {
    reads: FreeReads,
    receipt: Arc<Receipt>,
}

/// Where the lane says what became of a free read.
pub(crate) struct Receipt {
    /// Its run's key and its call number. They change if the check is rolled back and made again.
    pub place: Mutex<Option<(i64, usize)>>,
    pub keeps_up: Arc<AtomicBool>,
}

impl Run {
    pub async fn free_reads(&self) -> Result<FreeReads, Error> {
        let (guard, has_room) = self.with(|run| Ok((run.guard().clone(), run.has_room()))).await?;
        Ok(FreeReads(Arc::new(Shared { run: self.clone(), guard, keeps_up: Arc::new(has_room.into()) })))
    }
}

impl FreeReads {
    /// `None` if the verdict could depend on the run, or if the log is failing or full: use [`Run::check`] then.
    pub fn check(&self, tool: &str, args: &Value) -> Option<FreeRead> {
        let Shared { run, guard, keeps_up } = &*self.0;
        let is_free = guard.always_allows(tool, args)
            && keeps_up.load(Ordering::Relaxed)
            && run.lane.backlog.count(&run.id) < MOST_UNLOGGED;
        is_free.then(|| {
            let receipt = Arc::new(Receipt { place: Mutex::default(), keeps_up: keeps_up.clone() });
            self.add(Fact::Read { tool: tool.into(), args: args.clone(), receipt: receipt.clone() });
            FreeRead { reads: self.clone(), receipt }
        })
    }

    /// The lane comes back to a backlog until it is empty, so only the first fact has to call it.
    fn add(&self, fact: Fact) {
        let Run { id, lane } = &self.0.run;
        if lane.backlog.add(id, fact) == 1 {
            lane.push(Job::for_backlog(id.clone(), Instant::now()));
        }
    }
}

impl FreeRead {
    /// Goes before all later work on the run, and is committed within about 20 ms. See [`Run::record`] for failures.
    ///
    /// The log's thread calls `outcome`, once for each try, so nobody waits while a large result is parsed.
    pub fn record(self, outcome: impl Fn() -> Outcome + Send + Sync + 'static) {
        self.reads.add(Fact::ReadEnded { receipt: self.receipt, outcome: Arc::new(outcome) });
    }
}
