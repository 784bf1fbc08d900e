//! One module a command. Commands that need the event log or the network are behind the feature `serve`.

mod completions;

use crate::{Exit, Result};

/// A command's summary and example stand on its `Args`.
#[derive(clap::Subcommand)]
pub enum Command {
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Completions(args) => completions::run(args),
        }
    }
}
