//! One module a command. Commands that need the event log or the network are behind the feature `serve`.

mod check;
mod completions;
mod replay;
mod schema;
mod test;

use crate::{Exit, Result};

/// A command's summary and example stand on its `Args`.
#[derive(clap::Subcommand)]
pub enum Command {
    Check(check::Args),
    Test(test::Args),
    Replay(replay::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Check(args) => check::run(args),
            Self::Test(args) => test::run(args),
            Self::Replay(args) => replay::run(args),
            Self::Schema(args) => schema::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
