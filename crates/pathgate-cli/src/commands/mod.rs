//! One module a command. Commands that need the event log or the network are behind the feature `serve`.

mod check;
mod completions;
mod draft;
mod import;
#[cfg(feature = "serve")]
mod init;
#[cfg(feature = "serve")]
pub(crate) mod log;
#[cfg(feature = "serve")]
mod proxy;
mod replay;
#[cfg(feature = "serve")]
mod run;
mod schema;
#[cfg(feature = "serve")]
mod serve;
mod test;

use crate::{Exit, Result};

/// A command's summary and example stand on its `Args`.
#[derive(clap::Subcommand)]
pub enum Command {
    Check(check::Args),
    Test(test::Args),
    Replay(replay::Args),
    Import(import::Args),
    Draft(draft::Args),
    Schema(schema::Args),
    #[cfg(feature = "serve")]
    Init(init::Args),
    #[cfg(feature = "serve")]
    Proxy(proxy::Args),
    #[cfg(feature = "serve")]
    Run(run::Args),
    #[cfg(feature = "serve")]
    Serve(serve::Args),
    #[cfg(feature = "serve")]
    Log(log::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Check(args) => check::run(args),
            Self::Test(args) => test::run(args),
            Self::Replay(args) => replay::run(args),
            Self::Import(args) => import::run(args),
            Self::Draft(args) => draft::run(args),
            Self::Schema(args) => schema::run(args),
            #[cfg(feature = "serve")]
            Self::Init(args) => init::run(args),
            #[cfg(feature = "serve")]
            Self::Proxy(args) => proxy::run(args),
            #[cfg(feature = "serve")]
            Self::Run(args) => run::run(args),
            #[cfg(feature = "serve")]
            Self::Serve(args) => serve::run(args),
            #[cfg(feature = "serve")]
            Self::Log(args) => log::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
