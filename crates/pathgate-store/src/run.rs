//! The handle through which a host uses one run.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::Instant;

use pathgate::{Guard, Outcome, Text, Value};
use tokio::sync::oneshot;

use crate::backlog::Fact;
use crate::lane::{self, Job, Queue, Urgency};
use crate::{Error, OpenRun, Ruling};

/// Each method queues its operation at once, so operations happen in the order of the calls, awaited or not.
#[derive(Clone)]
pub struct Run {
    pub(crate) id: Arc<str>,
    pub(crate) lane: Queue,
}

/// The result of a queued operation, given once it is committed. Dropping this does not cancel the operation.
pub struct Pending<T>(oneshot::Receiver<Result<T, Error>>);

impl Run {
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn check(&self, tool: &str, args: Value, id: Option<&str>) -> Pending<Ruling> {
        let (tool, id) = (Text::from(tool), id.map(Text::from));
        self.with(move |run| run.check(&tool, args, id.as_deref()))
    }

    /// Approves or refuses an ask. The log keeps `by` and the time.
    pub fn answer(&self, call: usize, approve: bool, by: &str) -> Pending<Ruling> {
        let by = by.to_owned();
        self.with(move |run| run.answer(call, approve, &by))
    }

    /// If the log fails, the outcome is kept and tried again, and no later call of the run is checked without it.
    pub fn record(&self, call: usize, outcome: Outcome) -> Pending<()> {
        let refusal = Arc::new(OnceLock::new());
        if crate::store::is_name(&self.id) {
            self.lane.backlog.add(&self.id, Fact::Ended { call, outcome, refusal: refusal.clone() });
        }
        self.with(move |_| refusal.get().map_or(Ok(()), |error| Err((*error).into())))
    }

    pub fn add_request(&self, text: &str) -> Pending<()> {
        let text = text.to_owned();
        self.with(move |run| run.add_request(&text))
    }

    pub fn read<T: Send + 'static>(&self, look: impl FnOnce(&Guard) -> T + Send + 'static) -> Pending<T> {
        self.with(|run| Ok(look(run.guard())))
    }

    /// Does several things in one move. Other runs wait for `work`, so it must not block.
    pub fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut OpenRun) -> Result<T, Error> + Send + 'static,
    ) -> Pending<T> {
        let (job, pending) = self.job(|run| work(run?));
        if crate::store::is_name(&self.id) {
            self.lane.push(job);
        } else {
            lane::fail([job], &Error::UnknownRun(self.id.chars().take(crate::NAME_BYTES).collect()));
        }
        pending
    }

    pub(crate) fn job<T: Send + 'static>(
        &self,
        work: impl FnOnce(Result<&mut OpenRun, Error>) -> Result<T, Error> + Send + 'static,
    ) -> (Job, Pending<T>) {
        let (sender, receiver) = oneshot::channel();
        let work: lane::Work = Box::new(move |run| {
            let result = work(run);
            Box::new(move |committed| drop(sender.send(committed.and(result))))
        });
        (
            Job { run: self.id.clone(), new: None, urgency: Urgency::Prompt, queued: Instant::now(), work },
            Pending(receiver),
        )
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context).map(|received| received.unwrap_or(Err(Error::Internal)))
    }
}
