//! An open event log, shared by all of a process's runs.

use std::hash::BuildHasher;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pathgate::{Rules, Start, printable};

use crate::cache::RulesCache;
use crate::database::{Head, NewRun};
use crate::lane::{Common, Job, Lane, Queue, Urgency};
use crate::{Error, Location, Log, Run};

/// The longest name of a run.
pub const NAME_BYTES: usize = 256;
/// SQLite takes one writer. PostgreSQL takes many, and they hide each other's round trips.
const POSTGRES_LANES: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub durability: Durability,
    /// With a lifetime, asks are listed by [`Log::asks`], and are refused when it ends.
    pub ask_expiry: Option<Duration>,
    /// Once a run's events are this large, it takes no new calls.
    pub run_bytes: usize,
    /// The size in the log of the runs whose guards stay in memory. Each counts as 16 KiB at least.
    pub cache_bytes: usize,
    /// Told when free reads or outcomes cannot be logged, since nobody may be waiting. By default, it prints.
    pub report: fn(&str),
}

/// What must be able to survive a power cut before its caller is answered. All else survives the death of the process.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Durability {
    /// A decision that lets a write or a fetch run, with all that came before it.
    Writes,
    All,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            durability: Durability::Writes,
            ask_expiry: None,
            run_bytes: usize::MAX,
            cache_bytes: 256 << 20,
            report: |problem| _ = writeln!(std::io::stderr(), "pathgate: {}", printable(problem)),
        }
    }
}

#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    common: Arc<Common>,
    lanes: Vec<Queue>,
    hasher: foldhash::fast::RandomState,
    /// A connection for listings, opened on first use.
    log: Mutex<Option<Log>>,
}

impl Store {
    /// Creates the file, its folder or the tables, if need be.
    pub async fn open(location: &Location, options: Options) -> Result<Self, Error> {
        let count = if matches!(location, Location::File(_)) { 1 } else { POSTGRES_LANES };
        let (rules, expired_asks) = (RulesCache::new(), AtomicU64::new(0));
        let common = Arc::new(Common { location: location.clone(), options, rules, expired_asks });
        let lanes = (0..count).map(|_| Lane::spawn(common.clone(), options.cache_bytes / count));
        let lanes = lanes.collect::<Result<_, _>>()?;
        let shared = Shared { common, lanes, hasher: Default::default(), log: Mutex::default() };
        let store = Self(Arc::new(shared));
        store.flush().await.map_err(|error| error.opening(location))?;
        Ok(store)
    }

    /// Starts a run with a random id, or with a name. If a run has that name, it is resumed, under its own rules.
    pub async fn start(&self, name: Option<&str>, rules: &Rules, start: Start) -> Result<Run, Error> {
        let run = match name {
            Some(name) if !is_name(name) => return Err(Error::BadName),
            Some(name) => self.run(name),
            None => self.run(&random_id()?),
        };
        let start = rules.start(start)?.start().clone();
        let json = serde_json::to_string(&start).map_err(|_| Error::Internal)?;
        let head = Head { rules: rules.digest().into(), start: json };
        let new = NewRun { id: run.id.clone(), head, started: crate::now() };
        let id = run.id.clone();
        let (job, pending) = run.job(move |run| match difference(run?.guard().start(), &start) {
            Some(part) => Err(Error::OtherTask(id.to_string(), part)),
            None => Ok(()),
        });
        run.lane.push(Job { new: Some(Box::new((new, rules.clone()))), ..job });
        pending.await.map(|()| run)
    }

    /// The handle of a run. Whether there is one shows when it is used.
    pub fn run(&self, id: &str) -> Run {
        let lane = self.0.hasher.hash_one(id) as usize % self.0.lanes.len();
        Run { id: id.into(), lane: self.0.lanes[lane].clone() }
    }

    /// Waits until all that was queued is on disk. It also shows that the database takes transactions.
    pub async fn flush(&self) -> Result<(), Error> {
        let flushes = self.0.lanes.iter().map(|lane| {
            let nobody = Run { id: "".into(), lane: lane.clone() };
            let (job, pending) = nobody.job(|_| Ok(()));
            lane.push(Job { urgency: Urgency::Durable, ..job });
            pending
        });
        futures_util::future::try_join_all(flushes).await.map(drop)
    }

    /// The last [`flush`](Self::flush) of a process. It fails if reads or outcomes would be lost, and counts them.
    pub async fn finish(&self) -> Result<(), Error> {
        let unlogged = || {
            let of_lane =
                |lane: &Queue| lane.backlog.runs().iter().map(|run| lane.backlog.count(run)).sum::<usize>();
            self.0.lanes.iter().map(of_lane).sum::<usize>()
        };
        let flushed = self.flush().await;
        match unlogged() {
            0 => flushed,
            count => Err(Error::Unusable(format!(
                "the event log lacks the last {count} of the reads and outcomes, which are now lost: {}",
                flushed.err().unwrap_or(Error::Internal)
            ))),
        }
    }

    /// How many asks this store has refused because their time was up.
    pub fn expired_asks(&self) -> u64 {
        self.0.common.expired_asks.load(Ordering::Relaxed)
    }

    /// Reads the log on a connection and a thread of its own.
    pub async fn with_log<T: Send + 'static>(
        &self,
        read: impl Fn(&mut Log) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let shared = self.0.clone();
        let work = move || {
            let mut log = shared.log.lock().unwrap_or_else(PoisonError::into_inner);
            // The kept connection may have died.
            log.as_mut()
                .and_then(|log| read(log).ok())
                .map_or_else(|| read(log.insert(Log::open(&shared.common.location)?)), Ok)
        };
        tokio::task::spawn_blocking(work).await.unwrap_or(Err(Error::Internal))
    }
}

pub(crate) fn is_name(name: &str) -> bool {
    (1..=NAME_BYTES).contains(&name.len()) && printable(name) == name && !name.contains(char::is_control)
}

/// The time comes first, which keeps new ids together in the index.
fn random_id() -> Result<String, Error> {
    let mut random = [0; 16];
    getrandom::fill(&mut random).map_err(Error::unavailable)?;
    Ok(format!("{:012x}{:020x}", crate::now(), u128::from_le_bytes(random) >> 48))
}

fn difference(stored: &Start, given: &Start) -> Option<&'static str> {
    let parts = [
        ("reference", stored.reference == given.reference),
        ("request", stored.request == given.request),
        ("set of parameters", stored.params == given.params),
        ("level", stored.level == given.level),
        ("mode", stored.mode == given.mode),
    ];
    parts.into_iter().find(|(_, same)| !same).map(|(part, _)| part)
}
