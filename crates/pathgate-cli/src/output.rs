//! Standard output and error: colour only where it is wanted, and no complaint about a closed pipe.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Context;

use crate::Result;

/// Writes a report to standard output. Colours are dropped off a terminal and under `NO_COLOR`.
pub fn print(report: impl Display) -> Result<()> {
    let mut out = anstream::stdout().lock();
    finish(out.write_all(report.to_string().as_bytes()).and_then(|()| out.flush()))
}

/// The result of writing to standard output, where a reader that has left is no error.
pub fn finish(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

/// Writes `error: MESSAGE` to standard error.
pub fn error(message: impl Display) {
    let message = message.to_string();
    // Problems in rules files come with the word already.
    let message = message.strip_prefix("error: ").unwrap_or(&message);
    labelled(AnsiColor::Red.on_default().bold(), "error", message.trim_end());
}

fn labelled(style: Style, label: &str, message: impl Display) {
    // Nowhere is left to report a failure to print.
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}: {message}");
}
