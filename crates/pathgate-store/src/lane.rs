//! A lane is a thread with one connection and the guards of its share of the runs.
//! All that queued while it was busy goes into one transaction.

use std::collections::hash_map::Entry;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::Thread;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use pathgate::Rules;

use crate::backlog::Backlog;
use crate::cache::{RulesCache, RunCache};
use crate::database::{self, Cell, Changes, Cursor, Database, Head, IfAbsent, NewRun, Reply, Tail};
use crate::{Durability, EXPIRY, Error, Location, OpenRun, Options};

const QUEUE: usize = 8192;
const BATCH: usize = 512;
/// A job that has waited this long is refused: its caller has probably given up.
const PATIENCE: Duration = Duration::from_secs(15);
/// How long unhurried jobs are left to gather. Waking the thread for each would cost a read more than its check.
const LINGER: Duration = Duration::from_millis(20);
/// How often the lane looks for more of them before it sleeps. Waking it is a system call on a read's path.
const LINGERS: usize = 10;
/// How soon an idle lane tries its backlog again.
const RETRY: Duration = Duration::from_secs(1);

/// The way to a lane. Its thread ends when the last of these is dropped and its queue is empty.
#[derive(Clone)]
pub(crate) struct Queue {
    sender: mpsc::SyncSender<Job>,
    thread: Thread,
    pub backlog: Arc<Backlog>,
}

impl Queue {
    pub fn push(&self, job: Job) {
        let hurried = job.urgency != Urgency::Unhurried;
        if let Err(mpsc::TrySendError::Full(job)) = self.sender.try_send(job) {
            fail([job], &Error::Overloaded);
        }
        if hurried {
            self.thread.unpark();
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Urgency {
    Unhurried,
    Prompt,
    /// Prompt, and waits for the disk whatever it does.
    Durable,
}

pub(crate) struct Job {
    pub run: Arc<str>,
    /// Adds the run, unless it is there.
    pub new: Option<Box<(NewRun, Rules)>>,
    pub urgency: Urgency,
    pub queued: Instant,
    pub work: Work,
}

impl Job {
    /// Does nothing of its own. Like any job, it has the run's earlier facts logged first.
    pub fn for_backlog(run: Arc<str>, until: Instant) -> Self {
        Self {
            run,
            new: None,
            urgency: Urgency::Unhurried,
            queued: until,
            work: Box::new(|_| Box::new(drop)),
        }
    }
}

/// Runs under the lock. Its reply is called when the transaction has ended.
pub(crate) type Work = Box<dyn FnOnce(Result<&mut OpenRun, Error>) -> Reply + Send>;

/// What the lanes of a store share.
pub(crate) struct Common {
    pub location: Location,
    pub options: Options,
    pub rules: RulesCache,
    pub expired_asks: AtomicU64,
}

pub(crate) struct Lane {
    common: Arc<Common>,
    runs: RunCache,
    backlog: Arc<Backlog>,
    /// Whether it has been reported that the backlog cannot be written.
    is_behind: bool,
    /// Whether facts came during the last batch. No job may follow for them.
    has_more: bool,
    database: Option<Box<dyn Database>>,
    /// Digests of rules that this connection has seen in the log. Rules are never pruned.
    stored_rules: HashSet<String>,
}

type Locked = HashMap<Arc<str>, Result<Box<OpenRun>, Error>>;

impl Lane {
    pub fn spawn(common: Arc<Common>, cache_bytes: usize) -> Result<Queue, Error> {
        let (sender, queue) = mpsc::sync_channel(QUEUE);
        let runs = RunCache::new(cache_bytes);
        let backlog = Arc::<Backlog>::default();
        let lane = Self {
            common,
            runs,
            backlog: backlog.clone(),
            is_behind: false,
            has_more: false,
            database: None,
            stored_rules: HashSet::default(),
        };
        let serve = move || lane.serve(&queue);
        let spawned = std::thread::Builder::new().name("pathgate-log".into()).spawn(serve);
        Ok(Queue { sender, thread: spawned.map_err(Error::unavailable)?.thread().clone(), backlog })
    }

    fn serve(mut self, queue: &mpsc::Receiver<Job>) {
        let mut gathered = None;
        loop {
            let wait = if std::mem::take(&mut self.has_more) { LINGER } else { RETRY };
            let first = match gathered.take().map_or_else(|| queue.recv_timeout(wait), Ok) {
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    return self.run_batch(self.with_backlog(Vec::new(), Instant::now()));
                }
                received => received.ok(),
            };
            let now = Instant::now();
            let jobs: Vec<Job> = first.into_iter().chain(queue.try_iter()).take(BATCH).collect();
            let is_all = jobs.len() < BATCH;
            // No fact may overtake a job that is still in the queue.
            let until = if is_all { now } else { jobs[BATCH - 1].queued };
            let jobs = self.with_backlog(jobs, until);
            let lingers =
                is_all && !jobs.is_empty() && jobs.iter().all(|job| job.urgency == Urgency::Unhurried);
            self.run_batch(jobs);
            if lingers && !self.has_more {
                gathered = (0..LINGERS).find_map(|_| {
                    std::thread::park_timeout(LINGER);
                    queue.try_recv().ok()
                });
            }
        }
    }

    fn with_backlog(&self, mut jobs: Vec<Job>, until: Instant) -> Vec<Job> {
        let late = jobs.iter().take_while(|job| job.queued.elapsed() > PATIENCE).count();
        fail(jobs.drain(..late), &Error::Overloaded);
        jobs.extend(self.backlog.runs().into_iter().map(|run| Job::for_backlog(run, until)));
        jobs
    }

    fn run_batch(&mut self, jobs: Vec<Job>) {
        if jobs.is_empty() {
            return;
        }
        // A connection may have died while it was idle, so a failure on an old one earns a second try.
        let was_connected = self.database.is_some();
        let locked =
            self.lock(&jobs).or_else(|error| if was_connected { self.lock(&jobs) } else { Err(error) });
        let (mut database, mut locked) = match locked {
            Ok(locked) => locked,
            Err(error) => {
                self.fall_behind(&error);
                return fail(jobs, &error);
            }
        };

        let mut changes = Changes::default();
        let (mut at_commit, mut at_sync) = (Vec::new(), Vec::new());
        for Job { run: id, urgency, queued, work, .. } in jobs {
            let Some(slot) = locked.get_mut(&id) else { continue };
            let run = slot.as_deref_mut().map_err(|error| error.clone());
            let work = || work(run.and_then(|run| self.backlog.apply(&id, run, queued).map(|()| run)));
            let Ok(reply) = catch_unwind(AssertUnwindSafe(work)) else {
                *slot = Err(Error::Internal);
                continue;
            };
            let lets_a_write_run = slot.as_mut().is_ok_and(|run| run.hand_over(&mut changes));
            let waits = urgency == Urgency::Durable
                || lets_a_write_run
                || self.common.options.durability == Durability::All;
            if waits { &mut at_sync } else { &mut at_commit }.push(reply);
        }

        if let Err(error) = database.commit(&changes) {
            self.fall_behind(&error);
            return at_commit.into_iter().chain(at_sync).for_each(|reply| reply(Err(error.clone())));
        }
        self.settle_backlog(&mut locked);
        if !at_sync.is_empty() {
            database
                .when_durable(Box::new(|synced| at_sync.into_iter().for_each(|reply| reply(synced.clone()))));
        }
        at_commit.into_iter().for_each(|reply| reply(Ok(())));
        self.database = Some(database);
        let expired = changes.events.iter().filter(|event| event.answered_by.as_deref() == Some(EXPIRY));
        self.common.expired_asks.fetch_add(expired.count() as u64, Ordering::Relaxed);
        self.runs.put(locked.into_iter().filter_map(|(id, run)| Some((id, run.ok()?))));
    }

    fn fall_behind(&mut self, error: &Error) {
        let runs = self.backlog.runs();
        runs.iter().for_each(|run| self.backlog.tell_readers(run, false));
        if !self.is_behind && !runs.is_empty() {
            self.is_behind = true;
            (self.common.options.report)(&format!(
                "reads or outcomes are not logged yet, and will be tried again: {error}"
            ));
        }
    }

    /// Forgets what was committed, and what belongs to a run that can take no further call.
    fn settle_backlog(&mut self, locked: &mut Locked) {
        self.is_behind = false;
        for (id, run) in locked {
            self.backlog.tell_readers(id, run.as_ref().is_ok_and(|run| run.has_room()));
            match run {
                Ok(run) => {
                    self.has_more |= self.backlog.remove(id, std::mem::take(&mut run.uncommitted_facts))
                }
                Err(error @ (Error::UnknownRun(_) | Error::Unreadable(_))) => {
                    let lost = self.backlog.count(id);
                    if lost > 0 {
                        (self.common.options.report)(&format!("reads or outcomes were not logged: {error}"));
                        self.has_more |= self.backlog.remove(id, lost);
                    }
                }
                Err(_) => {}
            }
        }
    }

    /// On failure the connection is dropped, which rolls its transaction back.
    fn lock(&mut self, jobs: &[Job]) -> Result<(Box<dyn Database>, Locked), Error> {
        let mut database = self.database.take().map_or_else(|| self.connect(), Ok)?;
        let mut new = Vec::new();
        for (run, rules) in jobs.iter().filter_map(|job| job.new.as_deref()) {
            self.store_rules(&mut *database, rules)?;
            new.push(run);
        }

        let mut locked = Locked::default();
        let (mut cursors, mut cached) = (Vec::new(), Vec::new());
        for job in jobs {
            if let Entry::Vacant(slot) = locked.entry(job.run.clone()) {
                slot.insert(Err(Error::Internal));
                let run = self.runs.take(&job.run);
                let (key, next_seq) = run.as_ref().map_or((0, 0), |run| run.position());
                let version = run.as_ref().and_then(|run| run.version);
                cursors.push(Cursor { id: job.run.clone(), key, next_seq, version });
                cached.push(run);
            }
        }
        let tails = database.lock_and_read(&new, &cursors)?;
        let now = crate::now();
        for ((Cursor { id, .. }, cached), tail) in cursors.into_iter().zip(cached).zip(tails) {
            let open = || {
                let Tail { key, version, head, events } =
                    tail.ok_or_else(|| Error::UnknownRun(id.to_string()))?;
                let mut run = match head {
                    Some(head) => self.restart(&mut *database, key, &head)?,
                    None => cached.ok_or(Error::Internal)?,
                };
                run.catch_up(events, now)?;
                run.version = version;
                Ok(run)
            };
            match catch_unwind(AssertUnwindSafe(open)).unwrap_or(Err(Error::Internal)) {
                Err(error @ Error::Unavailable(_)) => return Err(error),
                run => locked.insert(id, run),
            };
        }
        Ok((database, locked))
    }

    /// The database may have been restored or have failed over meanwhile, so nothing that was cached is kept.
    fn connect(&mut self) -> Result<Box<dyn Database>, Error> {
        self.runs.clear();
        self.stored_rules.clear();
        database::connect(&self.common.location, IfAbsent::Create)
    }

    fn store_rules(&mut self, database: &mut dyn Database, rules: &Rules) -> Result<(), Error> {
        self.common.rules.put(rules);
        if !self.stored_rules.contains(rules.digest()) {
            let sources = serde_json::to_string(rules.sources()).map_err(|_| Error::Internal)?;
            let row = [Cell::Text(rules.digest().into()), Cell::Text(sources)];
            database.query("INSERT INTO pathgate_rules VALUES ($1, $2) ON CONFLICT DO NOTHING", &row)?;
            self.stored_rules.insert(rules.digest().into());
        }
        Ok(())
    }

    /// The run as it was before its first event, under the rules that it began with.
    fn restart(&self, database: &mut dyn Database, key: i64, head: &Head) -> Result<Box<OpenRun>, Error> {
        let rules =
            self.common.rules.get(&head.rules).map_or_else(|| self.load_rules(database, &head.rules), Ok)?;
        let start = serde_json::from_str(&head.start).map_err(Error::unreadable)?;
        let guard = rules.start(start).map_err(Error::unreadable)?;
        Ok(Box::new(OpenRun::new(key, guard, head.start.len(), self.common.options)))
    }

    fn load_rules(&self, database: &mut dyn Database, digest: &str) -> Result<Rules, Error> {
        let sql = "SELECT sources FROM pathgate_rules WHERE digest = $1";
        let row = database.query(sql, &[Cell::Text(digest.into())])?.pop();
        let sources = row.ok_or_else(|| Error::unreadable("its rules are missing"))?.text()?;
        let rules = Rules::compile(serde_json::from_str(&sources).map_err(Error::unreadable)?);
        rules.inspect(|rules| self.common.rules.put(rules)).map_err(Error::unreadable)
    }
}

pub(crate) fn fail(jobs: impl IntoIterator<Item = Job>, error: &Error) {
    for job in jobs {
        (job.work)(Err(error.clone()))(Err(error.clone()));
    }
}
