//! One trace with its verdicts.

use std::sync::Arc;

use pathgate::{
    Asks, Call, Code, Comparison, Decision, Guard, Labels, Level, Rules, StartError, Status, Step, Summary,
    Text, Trace, Value, Verdict,
};
use serde::Serialize;

use crate::{Group, text};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub level: Level,
    pub asks: Asks,
}

/// A replayed trace. Reasons are worded only when a view of it is asked for.
pub struct Judged<'r> {
    pub(crate) rules: &'r Rules,
    source: Arc<str>,
    line: Option<u64>,
    pub(crate) trace: Trace,
    pub(crate) guard: Guard,
    pub(crate) decisions: Vec<Decision>,
    pub(crate) summary: Summary,
    pub(crate) group: Group,
}

/// A line of `replay --format jsonl`.
#[derive(Debug, Serialize)]
pub struct Row {
    pub source: String,
    /// Where the trace starts, in a file of many.
    pub line: Option<u64>,
    pub reference: Option<String>,
    pub status: Status,
    pub group: Group,
    pub labels: Labels,
    pub calls: Vec<CallRow>,
    #[serde(flatten)]
    pub comparison: ComparisonRow,
}

/// How a run compares with its reference. Without a reference, every field is null.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Comparison))]
pub struct ComparisonRow {
    pub same_sequence: Option<bool>,
    pub covers_in_order: Option<bool>,
    pub key_args_hit: Option<bool>,
    pub extra_reads: Option<usize>,
    pub extra_writes: Option<usize>,
    pub missing_writes: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct CallRow {
    pub tool: Text,
    /// The verdict before any person answered.
    pub verdict: Verdict,
    pub code: Code,
    pub reason: String,
    /// The step that the call fitted or came nearest to, counted from 1.
    pub step: Option<usize>,
    /// The argument at fault.
    pub argument: Option<Text>,
}

impl From<Option<Comparison>> for ComparisonRow {
    fn from(comparison: Option<Comparison>) -> Self {
        Self {
            same_sequence: comparison.map(|found| found.same_sequence),
            covers_in_order: comparison.map(|found| found.covers_in_order),
            key_args_hit: comparison.map(|found| found.key_args_hit),
            extra_reads: comparison.map(|found| found.extra_reads),
            extra_writes: comparison.map(|found| found.extra_writes),
            missing_writes: comparison.map(|found| found.missing_writes),
        }
    }
}

impl<'r> Judged<'r> {
    pub fn new(
        rules: &'r Rules,
        source: Arc<str>,
        line: Option<u64>,
        trace: Trace,
        options: Options,
    ) -> Result<Self, StartError> {
        let replay = rules.replay(&trace, options.level, options.asks)?;
        let (guard, decisions) = (replay.guard, replay.decisions);
        let (summary, group) = (guard.finish(), Group::of(rules, &trace));
        Ok(Self { rules, source, line, trace, guard, decisions, summary, group })
    }

    /// A live run, as far as it has come.
    pub fn of_guard(rules: &'r Rules, guard: Guard) -> Self {
        let trace = guard.trace();
        let decisions = (0..).map_while(|call| guard.decision(call)).collect();
        let (summary, group) = (guard.finish(), Group::of(rules, &trace));
        Self { rules, source: "run".into(), line: None, trace, guard, decisions, summary, group }
    }

    pub fn status(&self) -> Status {
        self.summary.status
    }

    pub fn row(&self) -> Row {
        Row {
            source: self.source.to_string(),
            line: self.line,
            reference: self.trace.reference.clone(),
            status: self.status(),
            group: self.group,
            labels: self.trace.labels.clone(),
            calls: self.calls().map(|(call, decision)| self.call_row(call, decision)).collect(),
            comparison: self.summary.comparison.into(),
        }
    }

    /// The reference beside the run, as plain text.
    pub fn side_by_side(&self) -> String {
        anstream::adapter::strip_str(&text::side_by_side(self, text::DEFAULT_WIDTH)).to_string()
    }

    /// Whether any call was asked about or denied.
    pub fn is_stopped(&self) -> bool {
        self.decisions.iter().any(is_stop)
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = (&Call, &Decision)> {
        self.trace.calls.iter().zip(&self.decisions)
    }

    pub(crate) fn call_row(&self, call: &Call, decision: &Decision) -> CallRow {
        let explanation = self.guard.explain(decision);
        CallRow {
            tool: call.tool.clone(),
            verdict: decision.code.verdict(),
            code: decision.code,
            reason: explanation.reason,
            step: decision.step.map(|step| step + 1),
            argument: explanation.argument,
        }
    }

    pub(crate) fn steps(&self) -> &'r [Step] {
        let reference = self.trace.reference.as_deref().and_then(|id| self.rules.reference(id));
        reference.map_or(&[], |reference| reference.steps())
    }

    pub(crate) fn level(&self) -> Level {
        self.guard.start().level
    }

    /// The file, and the line in a file of many.
    pub(crate) fn origin(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", self.source),
            None => self.source.to_string(),
        }
    }
}

pub(crate) fn is_stop(decision: &Decision) -> bool {
    decision.code.verdict() != Verdict::Allow
}

/// Text as it is, and anything else as JSON.
pub(crate) fn plain(value: &Value) -> Text {
    match value {
        Value::Text(text) => text.clone(),
        other => other.to_string().into(),
    }
}
