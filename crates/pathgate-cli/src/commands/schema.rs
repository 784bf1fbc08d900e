use crate::{Exit, Result, output};

/// Print the JSON Schema of rules files, for editors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  pathgate schema > pathgate.schema.json")]
pub struct Args {}

pub fn run(_: Args) -> Result<Exit> {
    output::print(format_args!("{}\n", pathgate::json_schema().trim_end()))?;
    Ok(Exit::Done)
}
