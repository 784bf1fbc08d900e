//! The event log in one file.
//!
//! SQLite commits to its write-ahead log without syncing it, and a second thread syncs that file for the callers that
//! need it. This is what `synchronous = FULL` does, but the next batch need not wait, nor need a read.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, ToSql, params};

use super::{Cell, Changes, Cursor, Database, EventRow, Head, IfAbsent, NewRun, Reply, Row, Tail};
use crate::Error;

const LOCK_WAIT: Duration = Duration::from_secs(5);
/// SQLite's own back-off grows to 100 ms, and then a busy process starves the others.
const LOCK_POLL: Duration = Duration::from_micros(250);

pub(super) struct Sqlite {
    connection: Connection,
    path: PathBuf,
    syncer: Option<mpsc::Sender<Reply>>,
}

impl Sqlite {
    pub fn open(path: &Path, if_absent: IfAbsent) -> Result<Self, Error> {
        let unusable = |error: io::Error| Error::Unusable(error.to_string());
        if if_absent == IfAbsent::Create {
            create_private(path).map_err(unusable)?;
        }
        // SQLite names the write-ahead log after the file that links lead to.
        let path = fs::canonicalize(path).map_err(unusable)?;
        if !path.is_file() {
            return Err(super::not_a_log());
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(&path, flags)?;
        connection.busy_handler(Some(wait_for_lock))?;
        let mut sqlite = Self { connection, path, syncer: None };
        match sqlite.contents()? {
            Contents::Log => {}
            Contents::Nothing if if_absent == IfAbsent::Create => {}
            _ => return Err(super::not_a_log()),
        }
        if if_absent == IfAbsent::Create {
            sqlite.restrict_to_owner().map_err(unusable)?;
            sqlite.prepare_for_writing()?;
        }
        super::check_version(&mut sqlite)?;
        Ok(sqlite)
    }

    fn contents(&self) -> Result<Contents, Error> {
        let sql = "SELECT count(*), count(*) FILTER (WHERE name = 'pathgate_schema') FROM sqlite_schema";
        Ok(match self.connection.query_row(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))? {
            (0, 0) => Contents::Nothing,
            (_, 1) => Contents::Log,
            (_, _) => Contents::Other,
        })
    }

    fn prepare_for_writing(&self) -> Result<(), Error> {
        // Changing the journal mode does not call the busy handler, and another process may be doing the same.
        let began = Instant::now();
        let mode: String = loop {
            match self.connection.query_row("PRAGMA journal_mode = WAL", [], |row| row.get(0)) {
                Err(error) if is(&error, ErrorCode::DatabaseBusy) && began.elapsed() < LOCK_WAIT => {
                    std::thread::sleep(LOCK_POLL);
                }
                mode => break mode?,
            }
        };
        if mode != "wal" {
            return Err(Error::Unusable("its file system does not support SQLite's write-ahead log".into()));
        }
        self.connection.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 4096;
             PRAGMA journal_size_limit = 67108864; BEGIN IMMEDIATE",
        )?;
        if self.contents()? == Contents::Nothing {
            self.connection.execute_batch(&super::schema("INTEGER PRIMARY KEY AUTOINCREMENT"))?;
        }
        self.execute("COMMIT", [])
    }

    /// SQLite gives the side files the mode of the main one, but any of the three may be there already.
    fn restrict_to_owner(&self) -> io::Result<()> {
        #[cfg(unix)]
        for path in ["", "-wal", "-shm"].map(|suffix| self.beside(suffix)) {
            use std::os::unix::fs::PermissionsExt;
            if fs::metadata(&path).is_ok_and(|file| file.permissions().mode() & 0o077 != 0) {
                fs::set_permissions(&path, fs::Permissions::from_mode(0o600))?;
            }
        }
        Ok(())
    }

    fn beside(&self, suffix: &str) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(suffix);
        path.into()
    }

    fn execute(&self, sql: &str, params: impl rusqlite::Params) -> Result<(), Error> {
        self.connection.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    fn tail(&self, cursor: &Cursor, version: Option<i64>) -> rusqlite::Result<Option<Tail>> {
        if cursor.version == version {
            return Ok(Some(Tail { key: cursor.key, version, head: None, events: Vec::new() }));
        }
        let mut find = self.connection.prepare_cached("SELECT key FROM pathgate_runs WHERE id = ?")?;
        let Some(key) = find.query_row([&*cursor.id], |row| row.get(0)).optional()? else {
            return Ok(None);
        };
        let (head, from) =
            if key == cursor.key { (None, cursor.next_seq) } else { (Some(self.head(key)?), 0) };
        let mut read = self.connection.prepare_cached(
            "SELECT seq, at, answered_by, expires, body FROM pathgate_events WHERE run = ? AND seq >= ? ORDER BY seq",
        )?;
        let events = read.query_map([key, from], |row| {
            let (seq, at, answered_by, expires, body) = row.try_into()?;
            Ok(EventRow { run: key, seq, at, answered_by, expires, body })
        })?;
        Ok(Some(Tail { key, version, head, events: events.collect::<Result<_, _>>()? }))
    }

    fn head(&self, key: i64) -> rusqlite::Result<Head> {
        let mut read =
            self.connection.prepare_cached("SELECT rules, start FROM pathgate_runs WHERE key = ?")?;
        read.query_row([key], |row| Ok(Head { rules: row.get(0)?, start: row.get(1)? }))
    }

    /// Closing this handle is safe: SQLite keeps no POSIX lock on the write-ahead log.
    fn start_syncer(&self) -> io::Result<mpsc::Sender<Reply>> {
        let wal = File::options().write(true).open(self.beside("-wal"))?;
        let (sender, waiting) = mpsc::channel();
        std::thread::Builder::new().name("pathgate-sync".into()).spawn(move || sync_for(&waiting, &wal))?;
        Ok(sender)
    }
}

impl Database for Sqlite {
    fn lock_and_read(&mut self, new: &[&NewRun], wanted: &[Cursor]) -> Result<Vec<Option<Tail>>, Error> {
        self.execute("BEGIN IMMEDIATE", [])?;
        for run in new {
            self.execute(
                "INSERT INTO pathgate_runs (id, started, rules, start) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                params![&*run.id, run.started, run.head.rules, run.head.start],
            )?;
        }
        let version =
            self.connection.prepare_cached("PRAGMA data_version")?.query_row([], |row| row.get(0))?;
        Ok(wanted.iter().map(|cursor| self.tail(cursor, Some(version))).collect::<Result<_, _>>()?)
    }

    fn commit(&mut self, changes: &Changes) -> Result<(), Error> {
        let mut append =
            self.connection.prepare_cached("INSERT INTO pathgate_events VALUES (?, ?, ?, ?, ?, ?)")?;
        for event in &changes.events {
            append.execute(params![
                event.run,
                event.seq,
                event.at,
                event.answered_by,
                event.expires,
                event.body
            ])?;
        }
        for &ask in &changes.opened_asks {
            self.execute("INSERT INTO pathgate_asks VALUES (?, ?, ?)", ask)?;
        }
        for &ask in &changes.closed_asks {
            self.execute("DELETE FROM pathgate_asks WHERE run = ? AND call = ?", ask)?;
        }
        self.execute("COMMIT", [])
    }

    fn when_durable(&mut self, then: Reply) {
        let syncer = match self.syncer.take().map_or_else(|| self.start_syncer(), Ok) {
            Ok(syncer) => self.syncer.insert(syncer),
            Err(error) => return then(Err(Error::unavailable(error))),
        };
        if let Err(mpsc::SendError(then)) = syncer.send(then) {
            then(Err(Error::Internal));
        }
    }

    fn query(&mut self, sql: &str, params: &[Cell]) -> Result<Vec<Row>, Error> {
        let mut statement = self.connection.prepare(sql)?;
        let columns = statement.column_count();
        let rows = statement.query_map(rusqlite::params_from_iter(params), |row| {
            let cells = (0..columns).map(|column| match row.get_ref(column)? {
                ValueRef::Null => Ok(Cell::Null),
                ValueRef::Integer(integer) => Ok(Cell::Integer(integer)),
                _ => row.get(column).map(Cell::Text),
            });
            Ok(Row(cells.collect::<Result<Vec<_>, _>>()?.into_iter()))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn begin_pruning(&mut self) -> Result<&'static str, Error> {
        self.connection.execute_batch("PRAGMA secure_delete = ON; BEGIN IMMEDIATE")?;
        Ok("")
    }
}

#[derive(PartialEq)]
enum Contents {
    Nothing,
    Log,
    Other,
}

/// One sync serves all who came while the last was under way.
fn sync_for(waiting: &mpsc::Receiver<Reply>, wal: &File) {
    let mut result = Ok(());
    while let Ok(first) = waiting.recv() {
        let replies: Vec<Reply> = std::iter::once(first).chain(waiting.try_iter()).collect();
        // After a failed sync the system may have dropped the pages, and a later success would prove nothing.
        result = result.and_then(|()| wal.sync_data().map_err(Error::unavailable));
        replies.into_iter().for_each(|reply| reply(result.clone()));
    }
}

/// Never opens a file that exists: closing it would drop the POSIX locks of this process's other connections.
fn create_private(path: &Path) -> io::Result<()> {
    let (mut folder, mut file) = (fs::DirBuilder::new(), File::options());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    if let Some(parent) = path.parent() {
        folder.recursive(true).create(parent)?;
    }
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn wait_for_lock(tries: i32) -> bool {
    std::thread::sleep(LOCK_POLL);
    LOCK_POLL * tries.unsigned_abs() < LOCK_WAIT
}

fn is(error: &rusqlite::Error, code: ErrorCode) -> bool {
    error.sqlite_error_code() == Some(code)
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        if is(&error, ErrorCode::NotADatabase) {
            super::not_a_log()
        } else {
            Self::Unavailable(error.to_string())
        }
    }
}

impl ToSql for Cell {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => rusqlite::types::Null.to_sql(target),
            Self::Integer(integer) => integer.to_sql(target),
            Self::Text(text) => text.to_sql(target),
        }
    }
}
