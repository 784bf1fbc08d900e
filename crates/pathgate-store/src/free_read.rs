//! Reads that are allowed whatever the run has done. They may go ahead while the log catches up with them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pathgate::{Guard, Outcome, Value};

use crate::backlog::{Fact, Place};
use crate::lane::{Job, Urgency, Work};
use crate::{Error, Pending, Run};

/// How many checks and outcomes of a run may wait for the log before its reads wait too.
const MOST_UNLOGGED: usize = 1024;

#[derive(Clone)]
pub struct FreeReads {
    run: Run,
    /// Only its rules and level are used, so it cannot go stale.
    guard: Arc<Guard>,
    /// Whether the log took the last read, and had room for another.
    keeps_up: Arc<AtomicBool>,
}

/// A read that may run. Its check is queued.
pub struct FreeRead {
    reads: FreeReads,
    place: Place,
}

impl Run {
    pub async fn free_reads(&self) -> Result<FreeReads, Error> {
        let (guard, has_room) = self.with(|run| Ok((Arc::new(run.guard().clone()), run.has_room()))).await?;
        Ok(FreeReads { run: self.clone(), guard, keeps_up: Arc::new(has_room.into()) })
    }
}

impl FreeReads {
    /// `None` if the verdict could depend on the run, or if the log is failing or full: use [`Run::check`] then.
    pub fn check(&self, tool: &str, args: &Value) -> Option<FreeRead> {
        if !self.guard.always_allows(tool, args) {
            return None;
        }
        let Run { id, lane } = &self.run;
        let is_free = self.keeps_up.load(Ordering::Relaxed) && lane.backlog.count(id) < MOST_UNLOGGED;
        let read = is_free.then(|| {
            let place = Place::default();
            lane.backlog.add(id, Fact::Read { tool: tool.into(), args: args.clone(), place: place.clone() });
            FreeRead { reads: self.clone(), place }
        });
        drop(self.catch_up());
        read
    }

    /// Has the backlog written, in no hurry, and notes how that went.
    fn catch_up(&self) -> Pending<()> {
        let (job, mut pending) = self.run.job(|run| run.map(drop));
        let (keeps_up, inner) = (self.keeps_up.clone(), job.work);
        let work: Work = Box::new(move |run| {
            let has_room = run.as_ref().is_ok_and(|run| run.has_room());
            let reply = inner(run);
            Box::new(move |committed| {
                keeps_up.store(has_room && committed.is_ok(), Ordering::Relaxed);
                reply(committed);
            })
        });
        self.run.lane.push(Job { urgency: Urgency::Unhurried, work, ..job });
        pending.sleeper = Some(self.run.lane.thread.clone());
        pending
    }
}

impl FreeRead {
    /// Awaiting this hurries it. Otherwise it is committed within about 20 ms. See [`Run::record`] for failures.
    pub fn record(self, outcome: Outcome) -> Pending<()> {
        let Self { reads, place } = self;
        reads.run.lane.backlog.add(&reads.run.id, Fact::ReadEnded { place, outcome });
        reads.catch_up()
    }
}
