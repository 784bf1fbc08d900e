//! Runs the `tests` of rules files.

use std::fmt;

use crate::{
    Asks, Code, Level, Place, Replay, Rules, Text, Trace, Value, Verdict, printable, wording::quoted,
};

#[derive(Debug)]
pub(crate) struct Test {
    pub(crate) name: Text,
    pub(crate) place: Place,
    pub(crate) level: Level,
    pub(crate) asks: Asks,
    pub(crate) trace: Trace,
    /// One for each call.
    pub(crate) expected: Vec<Expectation>,
    pub(crate) outcome: Vec<(Text, Value)>,
}

#[derive(Debug)]
pub(crate) struct Expectation {
    pub(crate) verdict: Option<Verdict>,
    pub(crate) code: Option<Code>,
    pub(crate) place: Place,
}

#[derive(Clone, Debug)]
pub struct TestResult {
    pub name: String,
    pub place: Place,
    /// Empty if it passed.
    pub failures: Vec<TestFailure>,
}

/// Displays as the call, what was expected, what came, and why.
#[derive(Clone, Debug)]
pub struct TestFailure {
    pub place: Place,
    /// A call, or a field of the outcome.
    pub subject: String,
    pub expected: String,
    pub got: String,
    pub reason: Option<String>,
}

impl fmt::Display for TestFailure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}\n  expected {}, got {}", self.subject, self.expected, self.got)?;
        self.reason.iter().try_for_each(|reason| write!(out, "\n  reason: {reason}"))
    }
}

impl Rules {
    pub fn run_tests(&self) -> Vec<TestResult> {
        let tests = self.folders().values().flat_map(|folder| &folder.tests);
        tests
            .map(|test| TestResult {
                name: test.name.to_string(),
                place: test.place.clone(),
                failures: test.run(self),
            })
            .collect()
    }
}

impl Test {
    fn run(&self, rules: &Rules) -> Vec<TestFailure> {
        match rules.replay(&self.trace, self.level, self.asks) {
            Ok(replay) => self.wrong_calls(&replay).chain(self.wrong_outcome(&replay)).collect(),
            Err(error) => {
                vec![self.failure("the start of the run".into(), "a run".into(), error.to_string())]
            }
        }
    }

    fn wrong_calls(&self, replay: &Replay) -> impl Iterator<Item = TestFailure> {
        let calls = self.trace.calls.iter().zip(&self.expected).zip(&replay.decisions).enumerate();
        calls.filter_map(|(position, ((call, expected), decision))| {
            let Expectation { verdict, code, place } = expected;
            let is_wrong =
                verdict.is_some_and(|v| v != decision.verdict) || code.is_some_and(|c| c != decision.code);
            let verdict = verdict.or(code.map(Code::verdict))?;
            is_wrong.then(|| TestFailure {
                place: place.clone(),
                subject: format!(
                    "call {}: {} {}",
                    position + 1,
                    printable(&call.tool),
                    quoted(&call.args.to_string())
                ),
                expected: code.map_or_else(|| verdict.to_string(), |code| format!("{verdict} ({code})")),
                got: format!("{} ({})", decision.verdict, decision.code),
                reason: Some(replay.guard.explain(decision).reason),
            })
        })
    }

    fn wrong_outcome(&self, replay: &Replay) -> impl Iterator<Item = TestFailure> {
        let summary =
            serde_json::to_vec(&replay.guard.finish()).ok().and_then(|json| Value::from_json(&json).ok());
        self.outcome.iter().filter_map(move |(field, expected)| {
            let got = summary.as_ref().and_then(|summary| summary.get(field)).unwrap_or(&Value::Null);
            (got != expected)
                .then(|| self.failure(format!("outcome `{field}`"), expected.to_string(), got.to_string()))
        })
    }

    fn failure(&self, subject: String, expected: String, got: String) -> TestFailure {
        TestFailure { place: self.place.clone(), subject, expected, got, reason: None }
    }
}
