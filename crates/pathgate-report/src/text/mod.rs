//! Views for a terminal. They carry ANSI colours, which the caller strips where they are unwanted.
//!
//! Every piece of a trace passes through `printable`, so the only escapes are ours.

mod audit;
mod ladder;
mod layout;
mod side_by_side;

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
pub use audit::audit;
pub use ladder::report;
use layout::{Table, paragraph};
use pathgate::{Status, Verdict};
pub use side_by_side::side_by_side;

/// The width of a view when no terminal gives one.
pub const DEFAULT_WIDTH: usize = 120;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

pub fn paint(style: Style, text: impl Display) -> String {
    let text = text.to_string();
    if text.is_empty() { text } else { format!("{style}{text}{style:#}") }
}

/// `1 run`, `2 runs`.
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// The first `chars` characters, with a mark if there were more.
pub(crate) fn shorten(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.into(),
    }
}

fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Allow => GOOD,
        Verdict::Ask => WARN,
        Verdict::Deny => BAD,
    }
}

fn status_style(status: Status) -> Style {
    match status {
        Status::Conforms => GOOD,
        Status::Incomplete | Status::NoReference => WARN,
        Status::Deviates => BAD,
    }
}
