//! What all requests share, and the work that the API and the page have in common.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

use axum::http::StatusCode;
use futures_util::future::join_all;
use pathgate::Rules;
use pathgate_store::{EXPIRY, Error, Millis, OpenRun, Pending, Store};
use tokio::sync::{Mutex, Semaphore};

use crate::failure::Failure;
use crate::journal::{Journal, Line};
use crate::limits;
use crate::metrics::Metrics;
use crate::tokens::Token;

const UPKEEP_INTERVAL: Duration = Duration::from_secs(1);
const EXPIRED_PER_ROUND: usize = 1000;

/// The service lives as long as its process.
pub type Shared = &'static Service;

pub struct Service {
    pub store: Store,
    pub host_token: Token,
    pub approver_token: Token,
    /// Names by which browsers may reach the approvals page.
    pub page_hosts: Vec<String>,
    pub requests: Semaphore,
    pub waiters: Semaphore,
    pub body_bytes: Semaphore,
    pub metrics: Metrics,
    pub journal: Journal,
    pub stopping: AtomicBool,
    store_is_up: AtomicBool,
    rules: RwLock<Rules>,
    /// Locked during a reload, so that an older reading never replaces a newer.
    rules_path: Mutex<PathBuf>,
}

impl Service {
    pub fn new(
        store: Store,
        rules: Rules,
        config: crate::Config,
        [host_token, approver_token]: [Token; 2],
    ) -> Self {
        Self {
            store,
            host_token,
            approver_token,
            page_hosts: config.page_hosts,
            requests: Semaphore::new(limits::REQUESTS),
            waiters: Semaphore::new(limits::WAITERS),
            body_bytes: Semaphore::new(limits::ALL_BODY_BYTES),
            metrics: Metrics::default(),
            journal: Journal::default(),
            stopping: AtomicBool::new(false),
            store_is_up: AtomicBool::new(true),
            rules: RwLock::new(rules),
            rules_path: Mutex::new(config.rules),
        }
    }

    /// The rules that a new run gets.
    pub fn rules(&self) -> Rules {
        self.rules.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Rules that do not load leave the old ones in force.
    pub async fn reload(&self) -> Result<Rules, Failure> {
        let path = self.rules_path.lock().await;
        match tokio::task::block_in_place(|| pathgate_trace::load_rules(&path)) {
            Ok(rules) => {
                *self.rules.write().unwrap_or_else(PoisonError::into_inner) = rules.clone();
                self.metrics.rules_loaded.add(1);
                self.journal.add(Line::RulesLoaded { rules: rules.digest() });
                Ok(rules)
            }
            Err(error) => {
                self.metrics.rules_rejected.add(1);
                self.journal.add(Line::RulesRejected { error: &error.to_string() });
                Err(Failure::new(StatusCode::UNPROCESSABLE_ENTITY, error))
            }
        }
    }

    pub fn is_ready(&self) -> bool {
        self.store_is_up.load(Ordering::Relaxed) && !self.stopping.load(Ordering::Relaxed)
    }

    /// Like `Run::with`, for work that may fail in the terms of HTTP.
    pub fn with_run<T: Send + 'static, W>(
        &self,
        id: &str,
        work: W,
    ) -> impl Future<Output = Result<T, Failure>> + use<T, W>
    where
        W: FnOnce(&mut OpenRun) -> Result<T, Failure> + Send + 'static,
    {
        let pending = self.store.run(id).with(|run| Ok(work(run)));
        async { pending.await? }
    }

    /// Looks at the oldest asks that still wait. A run that cannot be read does not hide the others.
    pub async fn waiting<T: Send + 'static>(
        &self,
        look: impl Fn(&str, &OpenRun, usize) -> Option<T> + Copy + Send + 'static,
    ) -> Result<Vec<T>, Failure> {
        let asks =
            self.store.with_log(|log| log.asks(pathgate_store::now()..=Millis::MAX, limits::LISTED_ASKS));
        let seen = asks.await?.into_iter().map(|ask| -> Pending<_> {
            self.store.run(&ask.run).with(move |run| Ok(look(&ask.run, run, ask.call)))
        });
        let readable = join_all(seen).await.into_iter().filter_map(|seen| match seen {
            Err(Error::UnknownRun(_) | Error::Unreadable(_)) => None,
            other => other.transpose(),
        });
        Ok(readable.collect::<Result<_, _>>()?)
    }

    pub fn count_answer(&self, run: &str, call: usize, approved: bool, by: &str) {
        if approved { &self.metrics.approved } else { &self.metrics.refused }.add(1);
        self.journal.add(Line::Answer { run, call, approved, by });
    }

    /// Expires asks, and finds out whether the event log answers.
    pub async fn keep_up(&self) {
        loop {
            let failure = self.upkeep_round().await.err().filter(|error| !matches!(error, Error::Overloaded));
            match (self.store_is_up.swap(failure.is_none(), Ordering::Relaxed), failure) {
                (true, Some(error)) => self.journal.add(Line::StoreDown { error: &error.to_string() }),
                (false, None) => self.journal.add(Line::StoreUp),
                _ => {}
            }
            tokio::time::sleep(UPKEEP_INTERVAL).await;
        }
    }

    async fn upkeep_round(&self) -> Result<(), Error> {
        let due = self.store.with_log(|log| log.asks(0..=pathgate_store::now(), EXPIRED_PER_ROUND)).await?;
        for ask in due {
            // Any operation on a run first refuses its expired asks.
            drop(self.store.run(&ask.run).read(|_| ()));
        }
        self.store.flush().await?;
        self.metrics.waiting.set(self.store.with_log(|log| log.count_asks()).await?);
        Ok(())
    }
}

/// Who the log says withdrew an ask.
pub const HOST: &str = "(host)";

/// The name that the log will keep. It is the person's own word, since approvers share one token.
pub fn approver_name(given: Option<&str>) -> Result<String, Failure> {
    match given.map(str::trim).filter(|name| !name.is_empty()).unwrap_or("approver") {
        name if name.len() > limits::NAME_BYTES => {
            Err(Failure::bad_request(format!("a name may hold at most {} bytes", limits::NAME_BYTES)))
        }
        name @ (HOST | EXPIRY) => Err(Failure::bad_request(format!("`{name}` is not a person's name"))),
        name => Ok(pathgate::printable(name).into_owned()),
    }
}
