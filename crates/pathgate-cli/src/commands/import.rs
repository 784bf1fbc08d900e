use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use pathgate::printable;

use crate::{Exit, Result, output};

/// Write references from an ADK evalset, tau-bench or tau2-bench tasks or results, or a list of messages
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  pathgate import results.json --out rules\n  pathgate replay rules results.json"
)]
pub struct Args {
    /// The file with the expected calls, plain or compressed
    file: PathBuf,
    /// The rules folder to write to. Tools that it already describes are used, and the rest are guessed
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace the references of an earlier import of this file, even if they were edited
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let import = pathgate_trace::import(&args.file, &args.out)?;
    for file in &import.files {
        let is_same = || fs::read(&file.path).is_ok_and(|old| old == file.text.as_bytes());
        if Path::new(&file.path).exists() && !is_same() && !args.force {
            bail!("{} exists with other contents; give --force to replace it", printable(&file.path));
        }
    }
    fs::create_dir_all(&args.out)
        .with_context(|| format!("cannot make the folder {}", args.out.display()))?;
    let mut report = String::new();
    for file in &import.files {
        fs::write(&file.path, &file.text)
            .with_context(|| format!("cannot write {}", printable(&file.path)))?;
        report += &format!("wrote {}\n", printable(&file.path));
    }
    report += &format!(
        "references: {} (read-only: {}, blank: {}), steps: {}\n",
        import.references, import.read_only, import.blank, import.steps
    );
    if import.guessed_tools > 0 {
        report += &format!("tools guessed: {}; review each line marked `guess`\n", import.guessed_tools);
    }
    output::print(report)?;
    import.errors.iter().for_each(output::error);
    Ok(if import.errors.is_empty() { Exit::Done } else { Exit::BadInput })
}
