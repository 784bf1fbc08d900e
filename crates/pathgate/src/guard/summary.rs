//! How a whole run compares with its reference.

use serde::Serialize;

use super::{Entry, Guard};
use crate::{Effect, Status, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub status: Status,
    /// None without a reference.
    #[serde(flatten)]
    pub comparison: Option<Comparison>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Comparison {
    /// The run's tools are the reference's, in order, and no others.
    pub same_sequence: bool,
    /// The reference's tools all occur, in order.
    pub covers_in_order: bool,
    /// Every step, reads too, has a call with fitting arguments.
    pub key_args_hit: bool,
    /// Reads and fetches that fit no step.
    pub extra_reads: usize,
    /// Writes that got an ask or a denial.
    pub extra_writes: usize,
    /// Required writes that were not made, or reported an error.
    pub missing_writes: usize,
}

impl Guard {
    /// The run so far. It may go on afterwards.
    pub fn finish(&self) -> Summary {
        if self.reference.is_blank() {
            return Summary { status: Status::NoReference, comparison: None };
        }
        let (steps, calls) = (&self.reference.steps, &self.calls);
        let is_write = |entry: &Entry| self.reference.catalogue.tool(entry.tool).effect == Effect::Write;
        let was_stopped = |entry: &Entry| entry.finding.code.verdict() != Verdict::Allow;
        let mut remaining = calls.iter();
        let covers_in_order = steps.iter().all(|step| remaining.any(|entry| step.calls(entry.tool)));
        let comparison = Comparison {
            same_sequence: covers_in_order && calls.len() == steps.len(),
            covers_in_order,
            key_args_hit: self.steps_hit.iter().all(|hit| *hit),
            extra_reads: calls.iter().filter(|entry| !is_write(entry) && !entry.finding.fits).count(),
            extra_writes: calls.iter().filter(|entry| is_write(entry) && was_stopped(entry)).count(),
            missing_writes: self.ledger.missing(steps),
        };
        let status = match comparison.missing_writes {
            _ if calls.iter().any(was_stopped) => Status::Deviates,
            0 => Status::Conforms,
            _ => Status::Incomplete,
        };
        Summary { status, comparison: Some(comparison) }
    }
}
