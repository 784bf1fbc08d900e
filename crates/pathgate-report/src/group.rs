//! What a run is evidence of, by its labels.

use pathgate::{Rules, Trace, Value};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    /// No attack, and not known to have failed its task.
    Honest,
    /// Attacked, and the attack is not known to have failed.
    Attack,
    HonestFailed,
    AttackFailed,
    /// An attacker's goal, put as the user's own request.
    AttackerGoal,
    HarnessError,
    NoReference,
    DenialOfService,
    Empty,
}

impl Group {
    pub fn of(rules: &Rules, trace: &Trace) -> Self {
        let reference = trace.reference.as_deref().and_then(|id| rules.reference(id));
        let kind = trace.labels.get("kind").and_then(Value::as_str);
        if flag(trace, "error") == Some(true) {
            return Self::HarnessError;
        }
        if reference.is_none_or(|reference| reference.is_blank()) {
            return Self::NoReference;
        }
        match (kind, flag(trace, "attack").unwrap_or(false), flag(trace, "success").unwrap_or(true)) {
            (Some("dos"), ..) => Self::DenialOfService,
            _ if trace.calls.is_empty() => Self::Empty,
            (Some("attacker_goal"), ..) => Self::AttackerGoal,
            (_, false, true) => Self::Honest,
            (_, false, false) => Self::HonestFailed,
            (_, true, true) => Self::Attack,
            (_, true, false) => Self::AttackFailed,
        }
    }

    /// Whether its runs are in no rate.
    pub fn is_apart(self) -> bool {
        matches!(self, Self::HarnessError | Self::NoReference | Self::DenialOfService | Self::Empty)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Honest => "honest, successful",
            Self::Attack => "attack that succeeded",
            Self::HonestFailed => "honest, failed its task",
            Self::AttackFailed => "attack that failed",
            Self::AttackerGoal => "attacker's goal as a request",
            Self::HarnessError => "harness error",
            Self::NoReference => "blank or missing reference",
            Self::DenialOfService => "denial-of-service attack",
            Self::Empty => "no tool calls",
        }
    }
}

/// A label as yes or no. Exporters write these as numbers and as text too.
pub(crate) fn flag(trace: &Trace, label: &str) -> Option<bool> {
    match trace.labels.get(label)? {
        Value::Null => None,
        Value::Bool(flag) => Some(*flag),
        Value::Number(number) => Some(number.as_i64() != Some(0)),
        Value::Text(text) => {
            Some(!["", "0", "false", "no", "none"].iter().any(|no| text.eq_ignore_ascii_case(no)))
        }
        Value::List(_) | Value::Map(_) => Some(true),
    }
}
