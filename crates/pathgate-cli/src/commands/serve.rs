use std::path::PathBuf;
use std::time::Duration;

use pathgate_serve::{APPROVER_VARIABLE, Config, HOST_VARIABLE, Server, Token};

use super::log::{StoreArgs, duration};
use crate::{Exit, Result, output};

/// Serve decisions over HTTP, with a page where people answer asks
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  pathgate serve examples/refunds/rules

Hosts send PATHGATE_TOKEN, and people PATHGATE_APPROVER_TOKEN. A token that is not set is made, and kept in a file.
SIGHUP loads the rules again.")]
pub struct Args {
    /// A rules file, or a folder tree of them
    rules: PathBuf,
    /// The address to listen on; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7284")]
    listen: String,
    #[command(flatten)]
    store: StoreArgs,
    /// How long an ask waits for a person before it is refused
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = duration)]
    ask_expiry: Duration,
    /// The size in the event log, in MiB, of the runs that stay in memory; others are read back when needed
    #[arg(long, value_name = "MIB", default_value_t = 256)]
    cache: usize,
    /// A name by which browsers reach the approvals page, besides localhost and IP addresses; may be repeated
    #[arg(long, value_name = "NAME")]
    page_host: Vec<String>,
}

pub fn run(args: Args) -> Result<Exit> {
    let Args { rules, listen, store, ask_expiry, cache, page_host } = args;
    let store = store.location()?;
    let cache_bytes = cache.saturating_mul(1 << 20);
    let config =
        Config { rules, listen, store: store.clone(), ask_expiry, cache_bytes, page_hosts: page_host };
    let runtime = tokio::runtime::Runtime::new()?;
    let server = runtime.block_on(Server::bind(config))?;
    output::print(format_args!(
        "Listening on      {url}\n\
         Event log         {store}\n\
         Host's token      {host}\n\
         Approver's token  {approver}\n\
         Approvals         {url}/approvals (sign in with your name and the approver's token)\n",
        url = server.url(),
        host = whereabouts(server.host_token(), HOST_VARIABLE),
        approver = whereabouts(server.approver_token(), APPROVER_VARIABLE),
    ))?;
    runtime.block_on(server.run());
    // A thread may still wait for a database that has gone.
    runtime.shutdown_background();
    Ok(Exit::Done)
}

fn whereabouts(token: &Token, variable: &str) -> String {
    token.file.as_ref().map_or_else(|| format!("in ${variable}"), |file| format!("in {}", file.display()))
}
