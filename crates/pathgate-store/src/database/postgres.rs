//! The event log in PostgreSQL. A batch takes two round trips, as its statements are pipelined.

use std::time::Duration;

use futures_util::future::try_join4;
use tokio::runtime::Runtime;
use tokio_postgres::Client;
use tokio_postgres::types::{ToSql, Type};

use super::{Cell, Changes, Cursor, Database, EventRow, Head, IfAbsent, NewRun, Reply, Row, Tail, tls};
use crate::{Error, PostgresUrl};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REPLY_TIMEOUT: Duration = Duration::from_secs(20);

/// A replica that hangs must not keep its runs locked, and a commit is durable whatever the server's default.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '30s'; SET LOCAL lock_timeout = '10s'; SET LOCAL jit = off;
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";

// Runs are added and locked in the order of their ids, so two batches cannot deadlock.
const ADD_RUNS: &str = "INSERT INTO pathgate_runs (id, started, rules, start)
    SELECT * FROM unnest($1, $2, $3, $4) ORDER BY 1 ON CONFLICT DO NOTHING";
const LOCK_RUNS: &str = "SELECT wanted.place, run.key,
        CASE WHEN run.key <> wanted.key THEN run.rules END, CASE WHEN run.key <> wanted.key THEN run.start END
    FROM unnest($1, $2) WITH ORDINALITY AS wanted (id, key, place) JOIN pathgate_runs run ON run.id = wanted.id
    WHERE run.id = ANY ($1) ORDER BY run.id FOR UPDATE OF run";
// A statement of its own, so that it sees what the last holder of each lock committed.
const READ_EVENTS: &str = "SELECT wanted.place, event.*
    FROM unnest($1, $2, $3) WITH ORDINALITY AS wanted (id, key, next_seq, place),
    LATERAL (SELECT key FROM pathgate_runs WHERE id = wanted.id LIMIT 1) run,
    LATERAL (SELECT * FROM pathgate_events WHERE run = run.key
        AND seq >= CASE WHEN run.key = wanted.key THEN wanted.next_seq ELSE 0 END ORDER BY seq) event
    ORDER BY wanted.place, event.seq";
const APPEND: &str = "INSERT INTO pathgate_events SELECT * FROM unnest($1, $2, $3, $4, $5, $6)";
const OPEN_ASKS: &str = "INSERT INTO pathgate_asks SELECT * FROM unnest($1, $2, $3)";
const CLOSE_ASKS: &str = "DELETE FROM pathgate_asks WHERE (run, call) IN (SELECT * FROM unnest($1, $2))";

pub(super) struct Postgres {
    client: Client,
    /// Drives the connection while a call blocks. Only `drop` takes it.
    runtime: Option<Runtime>,
}

impl Postgres {
    pub fn connect(url: &PostgresUrl, if_absent: IfAbsent) -> Result<Self, Error> {
        let tls = tls::connector(url)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(Error::unavailable)?;
        let (client, connection) = runtime.block_on(within(CONNECT_TIMEOUT, url.config.connect(tls)))?;
        runtime.spawn(connection);
        let mut postgres = Self { client, runtime: Some(runtime) };
        if !postgres.has_tables()? {
            if if_absent == IfAbsent::Fail {
                return Err(super::not_a_log());
            }
            postgres.create_tables()?;
        }
        super::check_version(&mut postgres)?;
        Ok(postgres)
    }

    fn has_tables(&mut self) -> Result<bool, Error> {
        let sql = "SELECT tablename::text FROM pg_tables
            WHERE tablename = 'pathgate_schema' AND schemaname = ANY (current_schemas(false))";
        Ok(!self.query(sql, &[])?.is_empty())
    }

    /// Replicas start together, so they take turns.
    fn create_tables(&mut self) -> Result<(), Error> {
        self.execute(&format!("{BEGIN}; SELECT pg_advisory_xact_lock(hashtext('pathgate_schema'))"))?;
        if !self.has_tables()? {
            self.execute(&super::schema("BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"))?;
        }
        self.execute("COMMIT")
    }

    fn execute(&self, statements: &str) -> Result<(), Error> {
        self.wait(self.client.batch_execute(statements))
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T, Error> {
        self.runtime.as_ref().ok_or(Error::Internal)?.block_on(within(REPLY_TIMEOUT, work))
    }

    /// Sends columns as arrays, and nothing at all when there are no rows.
    async fn with_columns(
        &self,
        sql: &str,
        columns: &[Column<'_>],
    ) -> Result<Vec<tokio_postgres::Row>, tokio_postgres::Error> {
        if columns.iter().any(Column::is_empty) {
            return Ok(Vec::new());
        }
        self.client.query_typed(sql, &columns.iter().map(Column::typed).collect::<Vec<_>>()).await
    }
}

impl Database for Postgres {
    fn lock_and_read(&mut self, new: &[&NewRun], wanted: &[Cursor]) -> Result<Vec<Option<Tail>>, Error> {
        let new = [
            texts(new, |run| Some(&run.id)),
            integers(new, |run| Some(run.started)),
            texts(new, |run| Some(&run.head.rules)),
            texts(new, |run| Some(&run.head.start)),
        ];
        let cursors = [
            texts(wanted, |cursor| Some(&cursor.id)),
            integers(wanted, |cursor| Some(cursor.key)),
            integers(wanted, |cursor| Some(cursor.next_seq)),
        ];
        let ((), _, runs, events) = self.wait(try_join4(
            self.client.batch_execute(BEGIN),
            self.with_columns(ADD_RUNS, &new),
            self.with_columns(LOCK_RUNS, &cursors[..2]),
            self.with_columns(READ_EVENTS, &cursors),
        ))?;
        let place = |row: &tokio_postgres::Row| row.get::<_, i64>(0) as usize - 1;
        let mut tails: Vec<Option<Tail>> = wanted.iter().map(|_| None).collect();
        for row in &runs {
            let head = row.get::<_, Option<String>>(2).map(|rules| Head { rules, start: row.get(3) });
            tails[place(row)] = Some(Tail { key: row.get(1), version: None, head, events: Vec::new() });
        }
        for row in &events {
            if let Some(tail) = &mut tails[place(row)] {
                let (run, seq, at) = (row.get(1), row.get(2), row.get(3));
                let (answered_by, expires, body) = (row.get(4), row.get(5), row.get(6));
                tail.events.push(EventRow { run, seq, at, answered_by, expires, body });
            }
        }
        Ok(tails)
    }

    fn commit(&mut self, Changes { events, opened_asks, closed_asks }: &Changes) -> Result<(), Error> {
        let events = [
            integers(events, |event| Some(event.run)),
            integers(events, |event| Some(event.seq)),
            integers(events, |event| Some(event.at)),
            texts(events, |event| event.answered_by.as_deref()),
            integers(events, |event| event.expires),
            texts(events, |event| Some(&event.body)),
        ];
        let opened = [
            integers(opened_asks, |ask| Some(ask.0)),
            integers(opened_asks, |ask| Some(ask.1)),
            integers(opened_asks, |ask| Some(ask.2)),
        ];
        let closed = [integers(closed_asks, |ask| Some(ask.0)), integers(closed_asks, |ask| Some(ask.1))];
        self.wait(try_join4(
            self.with_columns(APPEND, &events),
            self.with_columns(OPEN_ASKS, &opened),
            self.with_columns(CLOSE_ASKS, &closed),
            self.client.batch_execute("COMMIT"),
        ))?;
        Ok(())
    }

    fn when_durable(&mut self, then: Reply) {
        then(Ok(()));
    }

    fn query(&mut self, sql: &str, params: &[Cell]) -> Result<Vec<Row>, Error> {
        let params = params.iter().map(|cell| -> (&(dyn ToSql + Sync), Type) {
            match cell {
                Cell::Null => (&None::<&str>, Type::TEXT),
                Cell::Integer(integer) => (integer, Type::INT8),
                Cell::Text(text) => (text, Type::TEXT),
            }
        });
        let rows = self.wait(self.client.query_typed(sql, &params.collect::<Vec<_>>()))?;
        rows.iter().map(|row| cells(row).map_err(Error::unavailable)).collect()
    }

    fn begin_pruning(&mut self) -> Result<&'static str, Error> {
        self.execute(BEGIN)?;
        Ok("FOR UPDATE SKIP LOCKED")
    }
}

impl Drop for Postgres {
    /// A runtime's own `drop` panics inside another runtime.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

enum Column<'a> {
    Integers(Vec<Option<i64>>),
    Texts(Vec<Option<&'a str>>),
}

impl Column<'_> {
    fn is_empty(&self) -> bool {
        match self {
            Self::Integers(integers) => integers.is_empty(),
            Self::Texts(texts) => texts.is_empty(),
        }
    }

    fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
        match self {
            Self::Integers(integers) => (integers, Type::INT8_ARRAY),
            Self::Texts(texts) => (texts, Type::TEXT_ARRAY),
        }
    }
}

fn integers<T>(rows: &[T], field: impl Fn(&T) -> Option<i64>) -> Column<'static> {
    Column::Integers(rows.iter().map(field).collect())
}

fn texts<'a, T>(rows: &'a [T], field: impl Fn(&'a T) -> Option<&'a str>) -> Column<'a> {
    Column::Texts(rows.iter().map(field).collect())
}

fn cells(row: &tokio_postgres::Row) -> Result<Row, tokio_postgres::Error> {
    let cells = row.columns().iter().enumerate().map(|(index, column)| {
        let cell = match *column.type_() {
            Type::INT8 => row.try_get::<_, Option<i64>>(index)?.map(Cell::Integer),
            _ => row.try_get::<_, Option<String>>(index)?.map(Cell::Text),
        };
        Ok(cell.unwrap_or(Cell::Null))
    });
    Ok(Row(cells.collect::<Result<Vec<_>, _>>()?.into_iter()))
}

async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T, Error> {
    let late = |_| Error::Unavailable(format!("PostgreSQL did not answer in {} seconds", limit.as_secs()));
    tokio::time::timeout(limit, work).await.map_err(late)?.map_err(Error::unavailable)
}
