//! The `pathgate` command, as a library so that the Python package can offer it too.
//!
//! Each command is a module of `commands`, with a clap `Args` and a `run`.

mod commands;
mod inputs;
#[cfg(feature = "serve")]
mod mcp;
mod output;
mod passwords;

use std::ffi::OsString;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;

/// Runs the command line, whose first item is the program's name, and gives the exit status.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let args: Vec<OsString> = args.into_iter().map(Into::into).collect();
    let exit = match Cli::command().try_get_matches_from(&args) {
        Ok(matches) => run_command(&matches).unwrap_or_else(|error| exit_for(&error)),
        Err(usage) => {
            let hidden = Cli::command().try_get_matches_from(passwords::hidden(args));
            let usage = hidden.err().unwrap_or_else(|| clap::Error::new(usage.kind()));
            // Nowhere is left to report a failure to print.
            let _ = usage.print();
            if usage.use_stderr() { Exit::BadInput } else { Exit::Done }
        }
    };
    exit as u8
}

/// How a command ended. An `Err` is printed, and ends as `BadInput`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    /// A check or a threshold failed.
    Failed = 1,
    /// Bad usage, or a file that could not be read.
    BadInput = 2,
}

type Result<T> = anyhow::Result<T>;

/// Holds an agent's tool calls against the task's legitimate path
#[derive(Parser)]
#[command(name = "pathgate", bin_name = "pathgate", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Example:
  pathgate replay examples/refunds/rules examples/refunds/traces

Exit status: 0 done, 1 a check or a threshold failed, 2 bad usage or a file that could not be read.";

fn run_command(matches: &ArgMatches) -> Result<Exit> {
    passwords::refuse_misplaced(matches)?;
    Cli::from_arg_matches(matches)?.command.run()
}

fn exit_for(error: &anyhow::Error) -> Exit {
    output::error(format_args!("{error:#}"));
    Exit::BadInput
}
