//! The decision service: guards over HTTP for hosts, and a page where people answer asks.
//!
//! It keeps nothing of its own. Runs live in the event log, so any number of replicas can share them.

mod api;
mod body;
mod failure;
mod journal;
mod limits;
mod metrics;
mod page;
mod server;
mod service;
mod tokens;

pub use api::openapi;
pub use server::{Config, Server};
pub use tokens::{APPROVER_VARIABLE, HOST_VARIABLE, Token};

/// Why the service could not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Rules(#[from] pathgate_trace::RulesError),
    #[error(transparent)]
    Store(#[from] pathgate_store::Error),
    #[error("{0}")]
    Token(String),
    #[error("cannot {0}: {1}")]
    System(String, std::io::Error),
}

/// RFC 3339, in UTC.
pub fn timestamp(time: pathgate_store::Millis) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(time).unwrap_or(jiff::Timestamp::MAX))
}
