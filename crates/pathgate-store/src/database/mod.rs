//! What the event log needs of a database. Both kinds have the same tables.

mod postgres;
mod sqlite;
mod tls;

use std::sync::Arc;

pub(crate) use tls::Verify;

use crate::{Error, Location, Millis};

const SCHEMA_VERSION: i64 = 1;

/// Calls block, so each connection belongs to a thread that may.
pub(crate) trait Database: Send {
    /// Begins a transaction, adds the new runs, and locks the wanted ones against every other process.
    /// Gives what each wanted run's cache lacks, or `None` if there is no such run.
    fn lock_and_read(&mut self, new: &[&NewRun], wanted: &[Cursor]) -> Result<Vec<Option<Tail>>, Error>;

    fn commit(&mut self, changes: &Changes) -> Result<(), Error>;

    /// Calls `then`, perhaps on another thread, when all that is committed would survive a power cut.
    fn when_durable(&mut self, then: Reply);

    /// Runs a statement that both dialects accept.
    fn query(&mut self, sql: &str, params: &[Cell]) -> Result<Vec<Row>, Error>;

    /// Begins a transaction, and gives the clause that makes a `SELECT` in it take only runs that nobody is using.
    fn begin_pruning(&mut self) -> Result<&'static str, Error>;
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IfAbsent {
    Create,
    Fail,
}

pub(crate) fn connect(location: &Location, if_absent: IfAbsent) -> Result<Box<dyn Database>, Error> {
    Ok(match location {
        Location::File(path) => Box::new(sqlite::Sqlite::open(path, if_absent)?),
        Location::Postgres(url) => Box::new(postgres::Postgres::connect(url, if_absent)?),
    })
}

pub(crate) type Reply = Box<dyn FnOnce(Result<(), Error>) + Send>;

pub(crate) struct NewRun {
    pub id: Arc<str>,
    pub head: Head,
    pub started: Millis,
}

pub(crate) struct Head {
    /// The digest of the rules.
    pub rules: String,
    /// `Start`, as JSON.
    pub start: String,
}

/// How much of a run is cached. Keys are never used again, so a pruned run's name can be. No run has key 0.
pub(crate) struct Cursor {
    pub id: Arc<str>,
    pub key: i64,
    pub next_seq: i64,
    /// The last tail's.
    pub version: Option<i64>,
}

pub(crate) struct Tail {
    pub key: i64,
    /// Changes when another connection writes to the log, if the database can tell.
    pub version: Option<i64>,
    /// Given when the key is not the cursor's. The events are then all of the run's.
    pub head: Option<Head>,
    pub events: Vec<EventRow>,
}

pub(crate) struct EventRow {
    pub run: i64,
    pub seq: i64,
    pub at: Millis,
    pub answered_by: Option<String>,
    /// Of an ask that waits for a person.
    pub expires: Option<Millis>,
    pub body: String,
}

#[derive(Default)]
pub(crate) struct Changes {
    pub events: Vec<EventRow>,
    /// Run, call, and when it expires.
    pub opened_asks: Vec<(i64, i64, Millis)>,
    /// Run and call.
    pub closed_asks: Vec<(i64, i64)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Cell {
    Null,
    Integer(i64),
    Text(String),
}

/// Its cells are taken from left to right.
pub(crate) struct Row(std::vec::IntoIter<Cell>);

impl Row {
    pub fn integer(&mut self) -> Result<i64, Error> {
        match self.0.next() {
            Some(Cell::Integer(integer)) => Ok(integer),
            _ => Err(Error::unreadable("a column holds no integer")),
        }
    }

    pub fn text(&mut self) -> Result<String, Error> {
        self.optional_text().ok_or_else(|| Error::unreadable("a column holds no text"))
    }

    pub fn optional_text(&mut self) -> Option<String> {
        match self.0.next() {
            Some(Cell::Text(text)) => Some(text),
            _ => None,
        }
    }
}

/// `key` is the dialect's way to declare an ever-growing primary key.
fn schema(key: &str) -> String {
    format!(
        "{}\nINSERT INTO pathgate_schema VALUES ({SCHEMA_VERSION});",
        include_str!("schema.sql").replace("$KEY", key)
    )
}

fn check_version(database: &mut dyn Database) -> Result<(), Error> {
    let row = database.query("SELECT version FROM pathgate_schema", &[])?.pop();
    match row.map_or(Ok(0), |mut row| row.integer())? {
        SCHEMA_VERSION => Ok(()),
        version => Err(Error::Unusable(format!(
            "the event log has schema version {version}, and this pathgate reads version {SCHEMA_VERSION}"
        ))),
    }
}

fn not_a_log() -> Error {
    Error::Unusable("it is not a pathgate event log".into())
}
