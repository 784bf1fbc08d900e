//! A count of traces on standard error, when that is a terminal.

use std::io::{self, IsTerminal};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Has no total: folders are walked as they are read, and a file holds any number of traces.
pub struct Progress(Option<ProgressBar>);

impl Progress {
    /// A report that streams to the same terminal shows its own progress.
    pub fn new(report_streams: bool) -> Self {
        let is_wanted = io::stderr().is_terminal() && !(report_streams && io::stdout().is_terminal());
        let style = ProgressStyle::with_template("{spinner} {human_pos} traces in {elapsed} ({per_sec:0})");
        let bar = |style| ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        Self(style.ok().filter(|_| is_wanted).map(bar))
    }

    pub fn advance(&self) {
        if let Some(bar) = &self.0 {
            bar.inc(1);
        }
    }

    pub fn suspend(&self, print: impl FnOnce()) {
        match &self.0 {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}
