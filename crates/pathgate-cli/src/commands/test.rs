use std::path::PathBuf;

use pathgate::printable;
use pathgate_report::text::{BAD, DIM, GOOD, count, paint};
use pathgate_trace::load_rules;

use crate::{Exit, Result, output};

/// Run the tests that rules files hold
#[derive(clap::Args)]
#[command(after_help = "Example:\n  pathgate test examples/refunds/rules")]
pub struct Args {
    /// A rules file, or a folder tree of them
    rules: PathBuf,
}

pub fn run(args: Args) -> Result<Exit> {
    let results = load_rules(&args.rules)?.run_tests();
    if results.is_empty() {
        output::error(format_args!("`{}` holds no `tests`", printable(&args.rules.to_string_lossy())));
        return Ok(Exit::Failed);
    }
    let mut report = String::new();
    for result in &results {
        let name = printable(&result.name);
        if result.failures.is_empty() {
            report += &format!("{}    {name}\n", paint(GOOD, "ok"));
            continue;
        }
        let place = paint(DIM, printable(&result.place.to_string()));
        report += &format!("{}  {name}  {place}\n", paint(BAD.bold(), "FAIL"));
        for failure in &result.failures {
            report.extend(failure.to_string().lines().map(|line| format!("      {}\n", printable(line))));
        }
    }
    let failed = results.iter().filter(|result| !result.failures.is_empty()).count();
    let (tests, passed) = (count(results.len(), "test"), results.len() - failed);
    output::print(format_args!("{report}\n{tests}: {passed} passed, {failed} failed\n"))?;
    Ok(if failed == 0 { Exit::Done } else { Exit::Failed })
}
