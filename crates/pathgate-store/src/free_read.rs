//! Reads that are allowed whatever the run has done. They may go ahead while the log catches up with them.

use std::sync::{Arc, OnceLock};

use pathgate::{Guard, Outcome, Text, Value};

use crate::lane::{Job, Urgency};
use crate::{Error, OpenRun, Pending, Run};

#[derive(Clone)]
pub struct FreeReads {
    run: Run,
    /// Only its rules and level are used, so it cannot go stale.
    guard: Arc<Guard>,
}

/// A read that may run. Its check is queued.
pub struct FreeRead {
    run: Run,
    call: Arc<OnceLock<usize>>,
    checked: Pending<()>,
}

impl Run {
    pub async fn free_reads(&self) -> Result<FreeReads, Error> {
        Ok(FreeReads { run: self.clone(), guard: self.read(|guard| Arc::new(guard.clone())).await? })
    }

    fn unhurried(
        &self,
        work: impl FnOnce(&mut OpenRun) -> Result<(), Error> + Send + 'static,
    ) -> Pending<()> {
        let (job, mut pending) = self.job(|run| work(run?));
        self.lane.push(Job { urgency: Urgency::Unhurried, ..job });
        pending.sleeper = Some(self.lane.thread.clone());
        pending
    }
}

impl FreeReads {
    /// `None` if the verdict could depend on the run: use [`Run::check`] then.
    pub fn check(&self, tool: &str, args: &Value) -> Option<FreeRead> {
        self.guard.always_allows(tool, args).then(|| {
            let (tool, args, call) = (Text::from(tool), args.clone(), Arc::new(OnceLock::new()));
            let number = call.clone();
            let checked = self.run.unhurried(move |run| {
                let checked = run.check(&tool, args, None)?.decision.call;
                number.set(checked).map_err(|_| Error::Internal)
            });
            FreeRead { run: self.run.clone(), call, checked }
        })
    }
}

impl FreeRead {
    /// Awaiting this hurries it. Otherwise it is committed within a few milliseconds.
    pub fn record(self, outcome: Outcome) -> Pending<()> {
        let Self { run, call, mut checked } = self;
        run.unhurried(move |run| {
            // A check that was rolled back has given its number away. One in this same batch has no result yet.
            checked.result_so_far().transpose()?;
            run.record(*call.get().ok_or(Error::Internal)?, outcome)
        })
    }
}
