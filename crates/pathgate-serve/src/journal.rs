//! The service's own log: a JSON object a line, on standard error. It never holds arguments, results or reasons.
//!
//! A thread writes the lines in batches. If nobody reads them they are dropped and counted, and decisions go on.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pathgate::{Code, Verdict};
use serde::Serialize;

const BACKLOG_BYTES: usize = 4 << 20;
pub const WRITE_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Line<'a> {
    Listening { url: &'a str, store: &'a str, rules: &'a str },
    RunStarted { run: &'a str, reference: Option<&'a str> },
    Decision { run: &'a str, call: usize, tool: &'a str, verdict: Verdict, code: Code, micros: u64 },
    Answer { run: &'a str, call: usize, approved: bool, by: &'a str },
    RulesLoaded { rules: &'a str },
    RulesRejected { error: &'a str },
    StoreDown { error: &'a str },
    StoreUp,
    AcceptFailed { error: &'a str },
    Stopping,
}

#[derive(Default)]
pub struct Journal {
    backlog: Mutex<Vec<u8>>,
    pub dropped: AtomicU64,
}

impl Journal {
    pub fn add(&self, line: Line<'_>) {
        #[derive(Serialize)]
        struct Stamped<'a> {
            time: String,
            level: &'static str,
            #[serde(flatten)]
            line: Line<'a>,
        }
        let level = match line {
            Line::RulesRejected { .. } | Line::StoreDown { .. } | Line::AcceptFailed { .. } => "error",
            _ => "info",
        };
        let stamped = Stamped { time: crate::timestamp(pathgate_store::now()), level, line };
        let mut backlog = self.backlog();
        if backlog.len() < BACKLOG_BYTES && serde_json::to_writer(&mut *backlog, &stamped).is_ok() {
            backlog.push(b'\n');
        } else {
            self.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Blocks while standard error does.
    pub fn write(&self) {
        let mut stderr = std::io::stderr().lock();
        let lines = std::mem::take(&mut *self.backlog());
        // Nowhere is left to report a failure to print.
        let _ = stderr.write_all(&lines);
    }

    fn backlog(&self) -> MutexGuard<'_, Vec<u8>> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
