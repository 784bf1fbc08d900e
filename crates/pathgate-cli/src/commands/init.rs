use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;

use crate::mcp::ServerArgs;
use crate::{Exit, Result, output};

/// Write a tool catalogue from what MCP servers list
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  pathgate init --out rules/tools.yaml -- npx -y @modelcontextprotocol/server-filesystem /notes")]
pub struct Args {
    /// Write to this new file, not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    servers: ServerArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let log = std::env::var("PATHGATE_STORE").ok().and_then(|log| log.parse().ok());
    let tools = args.servers.with_client(log.as_ref(), async |client| Ok(client.tools().await?))?;
    let catalogue = pathgate_proxy::catalogue(&tools);
    let Some(path) = args.out else { return output::print(catalogue).map(|()| Exit::Done) };
    let write = || {
        path.parent().map(fs::create_dir_all).transpose()?;
        File::create_new(&path)?.write_all(catalogue.as_bytes())
    };
    write().with_context(|| format!("cannot create {}", path.display()))?;
    output::print(format_args!(
        "Wrote {}. Check each tool's effect before you rely on it.\n",
        path.display()
    ))?;
    Ok(Exit::Done)
}
