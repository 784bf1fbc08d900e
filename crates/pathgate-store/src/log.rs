//! Reading and pruning an event log. It needs no rules, and runs may go on meanwhile.

use pathgate::{Event, Start, Trace};

use crate::database::{self, Cell, Database, IfAbsent, Row};
use crate::{Error, Location, Millis};

/// Runs that one statement lists or deletes: few enough that live runs hardly wait.
const PAGE: usize = 200;
const LAST_ACTIVE: &str =
    "coalesce((SELECT at FROM pathgate_events WHERE run = key ORDER BY seq DESC LIMIT 1), started)";

/// Its calls block. From async code, use [`Store::with_log`](crate::Store::with_log).
pub struct Log(Box<dyn Database>);

#[derive(Clone, Debug)]
pub struct RunSummary {
    pub id: String,
    pub started: Millis,
    pub last_active: Millis,
    /// The digest of the rules that the run began with.
    pub rules: String,
    pub start: Start,
    pub events: usize,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub at: Millis,
    pub answered_by: Option<String>,
    pub event: Event,
}

/// A call that waits for a person.
#[derive(Clone, Debug, PartialEq)]
pub struct Ask {
    pub run: String,
    pub call: usize,
    pub expires: Millis,
}

impl Log {
    /// Never creates anything.
    pub fn open(location: &Location) -> Result<Self, Error> {
        database::connect(location, IfAbsent::Fail).map(Self).map_err(|error| error.opening(location))
    }

    /// Every run, oldest first.
    pub fn runs(self) -> impl Iterator<Item = Result<RunSummary, Error>> + Send {
        self.for_each_run(|_, run| Ok(run))
    }

    /// Every run's id and trace, oldest first.
    pub fn traces(self) -> impl Iterator<Item = Result<(String, Trace), Error>> + Send {
        self.for_each_run(|log, run| {
            let events = log.entries(&run.id)?.into_iter().map(|entry| entry.event);
            Ok((run.id, pathgate::trace_of(&run.start, events)))
        })
    }

    pub fn entries(&mut self, run: &str) -> Result<Vec<Entry>, Error> {
        let found =
            self.0.query("SELECT key FROM pathgate_runs WHERE id = $1", &[Cell::Text(run.into())])?.pop();
        let key = found.ok_or_else(|| Error::UnknownRun(run.into()))?.integer()?;
        let sql = "SELECT at, answered_by, body FROM pathgate_events WHERE run = $1 ORDER BY seq";
        let entry = |mut row: Row| {
            let (at, answered_by) = (row.integer()?, row.optional_text());
            Ok(Entry {
                at,
                answered_by,
                event: serde_json::from_str(&row.text()?).map_err(Error::unreadable)?,
            })
        };
        self.0.query(sql, &[Cell::Integer(key)])?.into_iter().map(entry).collect()
    }

    /// Unanswered asks that expire within `expiring`, soonest first.
    pub fn asks(
        &mut self,
        expiring: std::ops::RangeInclusive<Millis>,
        limit: usize,
    ) -> Result<Vec<Ask>, Error> {
        let sql = "SELECT id, call, expires FROM pathgate_asks JOIN pathgate_runs ON key = run
            WHERE expires BETWEEN $1 AND $2 ORDER BY expires, run, call LIMIT $3";
        let params = [*expiring.start(), *expiring.end(), limit as i64].map(Cell::Integer);
        let ask = |mut row: Row| {
            Ok(Ask { run: row.text()?, call: row.integer()? as usize, expires: row.integer()? })
        };
        self.0.query(sql, &params)?.into_iter().map(ask).collect()
    }

    pub fn count_asks(&mut self) -> Result<u64, Error> {
        Ok(self.integers("SELECT count(*) FROM pathgate_asks")?.into_iter().sum::<i64>() as u64)
    }

    /// Deletes the runs in which nothing has happened since `cutoff`, and counts them.
    pub fn prune(&mut self, cutoff: Millis) -> Result<usize, Error> {
        let (mut pruned, mut after) = (0, 0);
        loop {
            let lock = self.0.begin_pruning()?;
            let idle = format!("{LAST_ACTIVE} < {cutoff}");
            let locked = self.integers(&format!(
                "SELECT key FROM pathgate_runs WHERE key > {after} AND {idle} ORDER BY key LIMIT {PAGE} {lock}"
            ))?;
            // Asked again under the lock: a run may have woken since the first statement began.
            let keys = list(&locked);
            let deleted = self.integers(&format!(
                "DELETE FROM pathgate_runs WHERE key IN {keys} AND {idle} RETURNING key"
            ))?;
            for table in ["pathgate_events", "pathgate_asks"] {
                self.0.query(&format!("DELETE FROM {table} WHERE run IN {}", list(&deleted)), &[])?;
            }
            self.0.query("COMMIT", &[])?;
            pruned += deleted.len();
            match locked.last() {
                Some(&last) => after = last,
                None => return Ok(pruned),
            }
        }
    }

    fn integers(&mut self, sql: &str) -> Result<Vec<i64>, Error> {
        self.0.query(sql, &[])?.iter_mut().map(Row::integer).collect()
    }

    fn page(&mut self, after: i64) -> Result<Vec<Row>, Error> {
        let events = "coalesce((SELECT max(seq) + 1 FROM pathgate_events WHERE run = key), 0)";
        let sql = format!(
            "SELECT key, id, started, {LAST_ACTIVE}, rules, start, {events} FROM pathgate_runs
            WHERE key > {after} ORDER BY key LIMIT {PAGE}"
        );
        self.0.query(&sql, &[])
    }

    /// A run that cannot be read is an error among the others. A page that cannot be read is the last item.
    fn for_each_run<T>(
        mut self,
        read: impl Fn(&mut Self, RunSummary) -> Result<T, Error> + Send,
    ) -> impl Iterator<Item = Result<T, Error>> + Send {
        let mut page = Vec::new().into_iter();
        let mut after = Some(0);
        std::iter::from_fn(move || {
            if page.len() == 0 {
                match self.page(after.take()?) {
                    Ok(rows) => page = rows.into_iter(),
                    Err(error) => return Some(Err(error)),
                }
            }
            let mut row = page.next()?;
            after = row.integer().ok();
            Some(summary(row).and_then(|run| read(&mut self, run)))
        })
    }
}

fn summary(mut row: Row) -> Result<RunSummary, Error> {
    Ok(RunSummary {
        id: row.text()?,
        started: row.integer()?,
        last_active: row.integer()?,
        rules: row.text()?,
        start: serde_json::from_str(&row.text()?).map_err(Error::unreadable)?,
        events: row.integer()? as usize,
    })
}

/// An SQL list, which may not be empty. No run has key 0.
fn list(keys: &[i64]) -> String {
    format!("(0{})", keys.iter().map(|key| format!(", {key}")).collect::<String>())
}
