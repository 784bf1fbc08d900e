use std::path::PathBuf;

use pathgate::Audit;
use pathgate_report::text;
use pathgate_trace::load_rules;
use serde::Serialize;

use crate::{Exit, Result, output};

/// Audit rules: what they cover, and what each reference leaves open
///
/// The exit status is 1 if a step can never match, and 2 if the rules do not load.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  pathgate check examples/refunds/rules")]
pub struct Args {
    /// A rules file, or a folder tree of them
    rules: PathBuf,
    /// The form of the report
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
}

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    #[serde(flatten)]
    audit: &'a Audit,
}

pub fn run(args: Args) -> Result<Exit> {
    let audit = load_rules(&args.rules)?.audit();
    output::print(match args.format {
        Format::Table => text::audit(&audit, output::width()),
        Format::Json => output::json_document(&Document { version: 1, audit: &audit })?,
    })?;
    let is_sound = audit.folders.iter().all(|folder| folder.dead_steps.is_empty());
    Ok(if is_sound { Exit::Done } else { Exit::Failed })
}
