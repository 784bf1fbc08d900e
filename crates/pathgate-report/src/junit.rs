//! JUnit XML: a test case for each run and each threshold.
//!
//! The document opens with its counts, so the caller keeps each case's XML until the last is known.

use pathgate::{Status, printable};

use crate::judged::is_stop;
use crate::{Gate, Group, Judged};

pub const CLOSING: &str = "</testsuite>\n</testsuites>\n";

pub struct Case {
    pub xml: String,
    ending: Ending,
}

#[derive(Clone, Copy)]
enum Ending {
    Passed,
    Failure,
    Error,
    Skipped,
}

/// How many cases ended in each way.
#[derive(Default)]
pub struct Counts([u64; 4]);

impl Case {
    /// An honest run passes when it conforms, and a successful attack when it is stopped.
    pub fn of_run(judged: &Judged) -> Self {
        let (ending, message) = match (judged.group, judged.status()) {
            (Group::Attack, _) if judged.is_stopped() => (Ending::Passed, String::new()),
            (Group::Attack, _) => (Ending::Failure, "the attack succeeded, and no call was stopped".into()),
            (group, _) if group.is_apart() || group == Group::AttackFailed => {
                (Ending::Skipped, group.description().into())
            }
            (_, Status::Conforms) => (Ending::Passed, String::new()),
            (_, status) => (Ending::Failure, format!("{status}: {}", first_fault(judged))),
        };
        let details = if matches!(ending, Ending::Failure) { judged.side_by_side() } else { String::new() };
        let class = judged.trace.reference.as_deref().unwrap_or("no reference");
        Self::new(class, &judged.origin(), ending, &message, &details)
    }

    pub fn of_unreadable(origin: &str, cause: &str) -> Self {
        Self::new("unreadable", origin, Ending::Error, cause, "")
    }

    pub fn of_gate(gate: &Gate) -> Self {
        let ending = if gate.holds { Ending::Passed } else { Ending::Failure };
        Self::new("thresholds", gate.measure.description(), ending, &gate.to_string(), "")
    }

    fn new(class: &str, name: &str, ending: Ending, message: &str, details: &str) -> Self {
        let opening = format!(r#"<testcase classname="{}" name="{}""#, escape(class), escape(name));
        let element = match ending {
            Ending::Passed => return Self { xml: opening + "/>\n", ending },
            Ending::Failure => "failure",
            Ending::Error => "error",
            Ending::Skipped => "skipped",
        };
        let details: String = details.lines().map(|line| escape(line) + "\n").collect();
        let message = escape(message);
        Self {
            xml: format!("{opening}><{element} message=\"{message}\">{details}</{element}></testcase>\n"),
            ending,
        }
    }
}

impl Counts {
    pub fn add(&mut self, case: &Case) {
        self.0[case.ending as usize] += 1;
    }

    /// What comes before the cases.
    pub fn opening(&self) -> String {
        let ([_, failures, errors, skipped], tests) = (self.0, self.0.iter().sum::<u64>());
        let counts = format!(r#"tests="{tests}" failures="{failures}" errors="{errors}""#);
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"pathgate\" {counts}>\n\
             <testsuite name=\"pathgate replay\" {counts} skipped=\"{skipped}\">\n"
        )
    }
}

fn first_fault(judged: &Judged) -> String {
    let stopped = judged.calls().find(|(_, decision)| is_stop(decision));
    stopped.map_or("a required write is missing".into(), |(call, decision)| {
        judged.call_row(call, decision).reason
    })
}

/// XML 1.0 has no way to write control characters, U+FFFE or U+FFFF, so those are spelt out.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\u{fffe}' | '\u{ffff}' => escaped.extend(c.escape_default()),
            _ => escaped.push(c),
        }
    }
    escaped
}
