//! Standard output and error: colour only where it is wanted, and no complaint about a closed pipe.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Context;
use pathgate::printable;
use serde::Serialize;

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

/// Writes `note: MESSAGE` to standard error.
pub fn note(message: impl Display) {
    labelled(Style::new().bold(), "note", message);
}

fn labelled(style: Style, label: &str, message: impl Display) {
    // Nowhere is left to report a failure to print.
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}: {message}");
}

/// The columns that a report may take.
pub fn width() -> usize {
    let columns = console::Term::stdout().size_checked().map(|(_, columns)| usize::from(columns));
    columns.unwrap_or(pathgate_report::text::DEFAULT_WIDTH)
}

/// JSON on one line, ended.
pub fn json_line(value: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string(value).map(inert)
}

/// Indented JSON, ended.
pub fn json_document(value: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string_pretty(value).map(inert)
}

/// JSON escapes only the ASCII controls. Terminals act on others too, and some readers end a line at U+2028.
fn inert(json: String) -> String {
    if json.is_ascii() {
        return json + "\n";
    }
    let mut escaped = String::with_capacity(json.len() + 1);
    for c in json.chars() {
        if c.is_ascii() || matches!(printable(c.encode_utf8(&mut [0; 4])), Cow::Borrowed(_)) {
            escaped.push(c);
        } else {
            escaped.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    escaped + "\n"
}
