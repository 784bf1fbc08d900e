use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, Exit, Result, output};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  pathgate completions bash > ~/.local/share/bash-completion/completions/pathgate"
)]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(args: Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "pathgate", &mut script);
    output::print(String::from_utf8(script)?)?;
    Ok(Exit::Done)
}
