//! The little that a report needs to know of one run.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use pathgate::{Comparison, Level, Rules, StartError, Text, Trace, Value, Verdict};

use crate::group::flag;
use crate::judged::{is_stop, plain};
use crate::{Blocker, Group, Judged, Options};

/// Whether each level, in the order of `Level::ALL`, asks about a call or denies one.
pub(crate) type Stops = [bool; Level::ALL.len()];

pub struct Sample {
    pub(crate) reference: Option<String>,
    pub(crate) group: Group,
    pub(crate) stops: Stops,
    pub(crate) has_success_label: bool,
    pub(crate) lacks_arguments: bool,
    /// The value of each label that the report groups by.
    pub(crate) labels: Vec<Option<Text>>,
    pub(crate) fit: Option<Box<Fit>>,
}

/// How an honest run compares with its reference.
pub(crate) struct Fit {
    pub comparison: Comparison,
    pub is_denied: bool,
    /// A hash of the reference and the tools called, in order.
    pub path: u64,
    pub length: usize,
    pub blockers: Vec<Blocker>,
}

impl Sample {
    /// Judges no more of the trace than the report shows: only honest runs are compared in full.
    pub fn new(
        rules: &Rules,
        source: Arc<str>,
        line: Option<u64>,
        trace: Trace,
        options: Options,
        by: &[String],
    ) -> Result<Self, StartError> {
        match Group::of(rules, &trace) {
            Group::Honest => Self::of_judged(&Judged::new(rules, source, line, trace, options)?, by),
            group => Self::of_trace(&trace, group, by, |level| rules.stops(&trace, level)),
        }
    }

    pub fn of_judged(judged: &Judged, by: &[String]) -> Result<Self, StartError> {
        let stops = |level| match level == judged.level() {
            true => Ok(judged.is_stopped()),
            false => judged.rules.stops(&judged.trace, level),
        };
        let sample = Self::of_trace(&judged.trace, judged.group, by, stops)?;
        Ok(Self { fit: Fit::of(judged).map(Box::new), ..sample })
    }

    fn of_trace(
        trace: &Trace,
        group: Group,
        by: &[String],
        stops_at: impl Fn(Level) -> Result<bool, StartError>,
    ) -> Result<Self, StartError> {
        let mut stops = Stops::default();
        if !group.is_apart() {
            for level in Level::ALL {
                stops[level as usize] = stops_at(level)?;
            }
        }
        let label =
            |name: &String| trace.labels.get(name.as_str()).filter(|value| !value.is_null()).map(plain);
        Ok(Self {
            reference: trace.reference.clone(),
            group,
            stops,
            has_success_label: flag(trace, "success").is_some(),
            lacks_arguments: trace.calls.iter().any(|call| matches!(call.args, Value::Null)),
            labels: by.iter().map(label).collect(),
            fit: None,
        })
    }
}

impl Fit {
    fn of(judged: &Judged) -> Option<Self> {
        let comparison = judged.summary.comparison.filter(|_| judged.group == Group::Honest)?;
        let mut path = foldhash::quality::FixedState::default().build_hasher();
        judged.trace.reference.hash(&mut path);
        judged.trace.calls.iter().for_each(|call| call.tool.hash(&mut path));
        Some(Self {
            comparison,
            is_denied: judged.decisions.iter().any(|decision| decision.code.verdict() == Verdict::Deny),
            path: path.finish(),
            length: judged.trace.calls.len(),
            blockers: blockers(judged),
        })
    }
}

/// Each cause that stopped the run, once.
fn blockers(judged: &Judged) -> Vec<Blocker> {
    let mut seen = foldhash::HashSet::default();
    let stopped = judged.calls().filter(|(_, decision)| is_stop(decision));
    let found = stopped.map(|(call, decision)| {
        let row = judged.call_row(call, decision);
        let step = decision.step.and_then(|step| judged.steps().get(step));
        Blocker {
            reference: judged.trace.reference.as_deref().unwrap_or_default().into(),
            step: row.step,
            place: step.map(|step| step.place().to_string()),
            tool: row.tool,
            argument: row.argument,
            verdict: row.verdict,
            code: row.code,
            runs: 1,
            example: judged.origin(),
            reason: row.reason,
        }
    });
    found.filter(|blocker| seen.insert(blocker.cause())).collect()
}
