use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Context;
use pathgate::{Level, Mode, Start};
use pathgate_proxy::{Access, Launch, Proxy, limits, serve_http, serve_stdio};
use pathgate_store::{Options, Store};
use tokio::net::TcpListener;

use super::log::StoreArgs;
use crate::mcp::{ServerArgs, TaskArgs, block_on, interrupted};
use crate::{Exit, Result};

/// Guard the tool calls between an MCP client and its servers
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  pathgate proxy rules/ --reference tidy-notes --param note=/notes/a.md -- npx -y @modelcontextprotocol/server-filesystem /notes

Without --reference, the host binds a task on each call, or the person picks one as a prompt.")]
pub struct Args {
    /// A rules file, or a folder tree of them
    rules: PathBuf,
    /// Bind every call to this reference
    #[arg(long, value_name = "ID")]
    reference: Option<String>,
    #[command(flatten)]
    task: TaskArgs,
    /// How strictly a run is held to its reference: exact, sequence, tools, path or writes
    #[arg(long, default_value_t)]
    level: Level,
    /// Log the verdicts, and block nothing
    #[arg(long)]
    observe: bool,
    /// Serve streamable HTTP, not stdio: a port on loopback, or HOST:PORT; port 0 takes a free one
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    /// Refuse the calls of a run once it has logged this many MiB, all of which its guard keeps in memory
    #[arg(long, value_name = "MIB", default_value_t = limits::RUN_MIB)]
    run_limit: NonZeroUsize,
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    servers: ServerArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let rules = pathgate_trace::load_rules(&args.rules)?;
    let mode = if args.observe { Mode::Observe } else { Mode::Enforce };
    let start = Start { level: args.level, mode, ..args.task.start(args.reference)? };
    let log = args.store.location()?;
    let launch = Launch {
        servers: args.servers.specs(Some(&log))?,
        start,
        run: args.task.run,
        timeout: args.servers.timeout,
    };
    let token = std::env::var("PATHGATE_TOKEN").ok();
    let http =
        args.listen.map(|at| Access::new(at, token.as_deref()).map(|access| (at, access))).transpose()?;
    block_on(async {
        let run_bytes = args.run_limit.get().saturating_mul(1 << 20);
        let store = Store::open(&log, Options { run_bytes, ..Options::default() }).await?;
        let proxy = Proxy::new(rules, store.clone(), launch).await?;
        match http {
            None => serve_stdio(proxy, interrupted()?).await?,
            Some((at, access)) => {
                let listener =
                    TcpListener::bind(at).await.with_context(|| format!("cannot listen on {at}"))?;
                serve_http(proxy, listener, access, interrupted()?).await?;
            }
        }
        store.finish().await?;
        Ok(Exit::Done)
    })
}

fn address(text: &str) -> Result<SocketAddr> {
    match text.parse() {
        Ok(port) => Ok((Ipv4Addr::LOCALHOST, port).into()),
        Err(_) => text.to_socket_addrs()?.next().context("the host has no address"),
    }
}
