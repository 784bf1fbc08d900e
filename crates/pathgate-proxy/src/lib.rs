//! An MCP proxy: one guard between a client and its servers, over stdio or streamable HTTP.
//!
//! Messages stay raw JSON, so whatever the proxy does not know passes through as it came. A message from
//! the client goes through [`frame::classify`], then its `session`. A tool call goes on to the `gate`,
//! which asks the guard; all else goes to the `router`, which picks a `server`. The thread that
//! reads a `pipe` takes each message as far as it can go without waiting: see `inline`.
//!
//! [`Proxy`] serves clients. [`Client`] talks to servers with no client in front, for `init` and `run`.

mod catalogue;
mod client;
mod config;
mod exchange;
pub mod frame;
mod gate;
mod headers;
mod http;
mod inline;
mod json;
pub mod limits;
mod outcome;
mod peer;
mod pipe;
mod protocol;
mod router;
mod server;
mod session;
mod stdio;
mod watched;

pub use catalogue::catalogue;
pub use client::Client;
pub use config::ServerSpec;
pub use gate::{Launch, Proxy, question};
pub use http::{Access, serve_http};
pub use stdio::serve_stdio;

/// Why the proxy could not start, or a server could not be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Config(String),
    #[error("{0}")]
    Server(String),
    #[error(transparent)]
    Store(#[from] pathgate_store::Error),
    #[error(transparent)]
    Start(#[from] pathgate::StartError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// A line for the operator. Standard output belongs to the protocol.
fn note(message: impl std::fmt::Display) {
    use std::io::Write;
    let line = format!("pathgate: {}\n", pathgate::printable(&message.to_string()));
    // Nowhere is left to report a failure to print.
    let _ = std::io::stderr().write_all(line.as_bytes());
}
