//! A count of traces on standard error, when that is a terminal.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use console::Term;

const REDRAW: Duration = Duration::from_millis(100);

/// Has no total: folders are walked as they are read, and a file holds any number of traces.
pub struct Progress {
    traces: u64,
    began: Instant,
    /// None when it is not wanted.
    due: Option<Instant>,
    is_shown: bool,
}

impl Progress {
    /// A report that streams to the same terminal shows its own progress.
    pub fn new(report_streams: bool) -> Self {
        let is_wanted = io::stderr().is_terminal()
            && !console::is_dumb()
            && !(report_streams && io::stdout().is_terminal());
        let began = Instant::now();
        Self { traces: 0, began, due: is_wanted.then_some(began), is_shown: false }
    }

    pub fn advance(&mut self) {
        self.traces += 1;
        if self.due.is_some_and(|due| due <= Instant::now()) {
            let count = format!("\r{} traces in {} s", self.traces, self.began.elapsed().as_secs());
            self.is_shown = Term::stderr().write_str(&count).is_ok();
            self.due = Some(Instant::now() + REDRAW);
        }
    }

    /// Makes way for other text, until the count is next drawn.
    pub fn clear(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            // Nowhere is left to report a failure to print.
            let _ = Term::stderr().clear_line();
        }
    }
}
