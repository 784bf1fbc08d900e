//! The event log: guards that outlive a process, and that several processes share.
//!
//! A [`Store`] is a SQLite file or a PostgreSQL database. Each operation on a [`Run`] takes the database's lock on
//! that run, catches a cached guard up with the log, asks the guard, and appends what happened. So the database alone
//! orders a run's events. A [`Log`] reads and prunes the same tables, and needs no rules.
//!
//! ```no_run
//! # async fn example(rules: pathgate::Rules, args: pathgate::Value) -> Result<(), pathgate_store::Error> {
//! use pathgate_store::{Options, Store};
//!
//! let store = Store::open(&"log.db".parse()?, Options::default()).await?;
//! let start = pathgate::Start { reference: Some("refund-order".into()), ..Default::default() };
//! let run = store.start(Some("ticket-7"), &rules, start).await?;
//! if run.check("refund", args, None).await?.decision.may_run {
//!     // The reservation is on disk: run the tool, then call `run.record`.
//! }
//! # Ok(())
//! # }
//! ```

mod backlog;
mod cache;
mod database;
mod error;
mod free_read;
mod lane;
mod location;
mod log;
mod open_run;
mod run;
mod store;

pub use error::Error;
pub use free_read::{FreeRead, FreeReads};
pub use location::{Location, PostgresUrl, state_folder};
pub use log::{Ask, Entry, Log, RunSummary};
pub use open_run::{Answer, EXPIRY, OpenRun, Ruling};
pub use run::{Pending, Run};
pub use store::{Durability, NAME_BYTES, Options, Store};

/// Milliseconds since 1970, UTC.
pub type Millis = i64;

pub fn now() -> Millis {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as Millis)
}
