//! The native trace: one recorded run. Every other format is read into this.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Text, Value};

/// Facts about a run that reports group by, such as `model`, `attack` and `success`. No decision reads them.
pub type Labels = BTreeMap<Text, Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    #[serde(default)]
    pub reference: Option<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub request: String,
    #[serde(default, skip_serializing_if = "has_no_entries")]
    pub params: Value,
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    pub calls: Vec<Call>,
}

/// One call that the model made, whether it ran or not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "WrittenCall", into = "WrittenCall")]
pub struct Call {
    pub tool: Text,
    /// Null when they were not recorded; text when they did not parse. Both make an invalid call.
    pub args: Value,
    /// Given to the guard as the call's id.
    pub id: Option<Text>,
    /// What the user said since the call before.
    pub said: Option<String>,
    /// None when it is unknown.
    pub outcome: Option<Outcome>,
    /// What a person really answered to an ask. False for any call that a guard kept from running.
    pub approved: Option<bool>,
    /// How many later calls were checked before this one's outcome came.
    pub overlaps: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Text is parsed as the tool's `result` says, when a decision needs it.
    Result(Value),
    Error(Text),
}

impl Outcome {
    /// Reads the keys `result` and `error` of a call. An `error` that is null or false is none, and neither key
    /// is an unknown outcome.
    pub fn from_fields(result: Option<Value>, error: Value) -> Result<Option<Self>, &'static str> {
        match (result, error) {
            (result, Value::Null | Value::Bool(false)) => Ok(result.map(Self::Result)),
            (None | Some(Value::Null), Value::Text(error)) => Ok(Some(Self::Error(error))),
            (None | Some(Value::Null), error) => Ok(Some(Self::Error(error.to_string().into()))),
            _ => Err("a call has both `result` and `error`"),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct WrittenCall {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    said: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    id: Option<Text>,
    tool: Text,
    #[serde(default = "Value::empty_map")]
    args: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    approved: Option<bool>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    result: Option<Value>,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    error: Value,
    #[serde(default, skip_serializing_if = "is_zero")]
    overlaps: usize,
}

impl TryFrom<WrittenCall> for Call {
    type Error = &'static str;

    fn try_from(written: WrittenCall) -> Result<Self, Self::Error> {
        let WrittenCall { said, id, tool, args, approved, result, error, overlaps } = written;
        let outcome = Outcome::from_fields(result, error)?;
        Ok(Self { tool, args, id, said, outcome, approved, overlaps })
    }
}

impl From<Call> for WrittenCall {
    fn from(call: Call) -> Self {
        let Call { tool, args, id, said, outcome, approved, overlaps } = call;
        let (result, error) = match outcome {
            Some(Outcome::Result(result)) => (Some(result), Value::Null),
            Some(Outcome::Error(error)) => (None, error.into()),
            None => (None, Value::Null),
        };
        Self { said, id, tool, args, approved, result, error, overlaps }
    }
}

/// `"result": null` is a success, unlike no result at all.
fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(input).map(Some)
}

fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

fn has_no_entries(value: &Value) -> bool {
    value.entries().is_empty()
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
