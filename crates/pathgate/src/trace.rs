//! The native trace: one recorded run. Every other format is read into this.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{ParseError, Text, Value, value::repeats_key};

/// Facts about a run that reports group by, such as `model`, `attack` and `success`. No decision reads them.
pub type Labels = BTreeMap<Text, Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Trace {
    pub reference: Option<String>,
    pub request: String,
    #[serde(skip_serializing_if = "has_no_entries")]
    pub params: Value,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    pub calls: Vec<Call>,
}

/// One call that the model made, whether it ran or not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "WrittenCall")]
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

impl Trace {
    /// Reads the text once, where serde would pass over each result twice.
    pub fn from_json(json: &[u8]) -> Result<Self, ParseError> {
        // A result that a guard took lies inside the trace, its `calls` and a call.
        Value::from_wrapped_json(json, 3)?.try_into()
    }
}

impl Outcome {
    /// Reads the keys `result` and `error` of a call. An `error` that is null or false is none, and neither key
    /// is an unknown outcome.
    pub fn from_fields(result: Option<Value>, error: Value) -> Result<Option<Self>, ParseError> {
        match (result, error) {
            (result, Value::Null | Value::Bool(false)) => Ok(result.map(Self::Result)),
            (None | Some(Value::Null), Value::Text(error)) => Ok(Some(Self::Error(error))),
            (None | Some(Value::Null), error) => Ok(Some(Self::Error(error.to_string().into()))),
            _ => Err(ParseError("a call has both `result` and `error`".into())),
        }
    }
}

impl TryFrom<Value> for Trace {
    type Error = ParseError;

    fn try_from(written: Value) -> Result<Self, ParseError> {
        let fields = Fields::of(&written, "a trace", &["reference", "request", "params", "labels", "calls"])?;
        let labels = fields.optional("labels", "an object", Value::as_map)?.unwrap_or_default();
        let listed = fields.required("calls", "a list", Value::as_list)?;
        let mut calls = Vec::with_capacity(listed.len());
        for (number, call) in (1..).zip(listed) {
            let numbered = |cause| ParseError(format!("{cause} (call {number})"));
            calls.push(Call::try_from(call.clone()).map_err(numbered)?);
        }
        Ok(Self {
            reference: fields.optional("reference", "text", Value::as_str)?.map(String::from),
            request: fields.optional("request", "text", Value::as_str)?.unwrap_or_default().into(),
            params: written.get("params").cloned().unwrap_or_default(),
            labels: labels.iter().cloned().collect(),
            calls,
        })
    }
}

impl TryFrom<Value> for Call {
    type Error = ParseError;

    fn try_from(written: Value) -> Result<Self, ParseError> {
        let names = ["tool", "args", "id", "said", "result", "error", "approved", "overlaps"];
        let fields = Fields::of(&written, "a call", &names)?;
        let count = |value: &Value| usize::try_from(value.as_number()?.as_i64()?).ok();
        // `"result": null` is a success, unlike no result at all.
        let (result, error) = (written.get("result").cloned(), written.get("error").cloned());
        Ok(Self {
            tool: fields.required("tool", "text", Value::as_str)?.into(),
            args: written.get("args").map_or_else(Value::empty_map, Value::clone),
            id: fields.optional("id", "text", Value::as_str)?.map(Text::new),
            said: fields.optional("said", "text", Value::as_str)?.map(String::from),
            outcome: Outcome::from_fields(result, error.unwrap_or_default())?,
            approved: fields.optional("approved", "true or false", Value::as_bool)?,
            overlaps: fields.optional("overlaps", "a count", count)?.unwrap_or_default(),
        })
    }
}

/// An object's fields, among which null is as good as absent.
struct Fields<'a>(&'a Value);

impl<'a> Fields<'a> {
    /// Only the `names` are read, so other keys may repeat.
    fn of(written: &'a Value, what: &str, names: &[&str]) -> Result<Self, ParseError> {
        let entries = written.as_map().ok_or_else(|| ParseError(format!("{what} must be an object")))?;
        let is_repeated = |name: &&&str| entries.iter().filter(|(key, _)| key == **name).nth(1).is_some();
        match repeats_key(entries).then(|| names.iter().find(is_repeated)).flatten() {
            Some(name) => Err(ParseError(format!("{what} has `{name}` twice"))),
            None => Ok(Self(written)),
        }
    }

    fn optional<T>(
        &self,
        name: &str,
        kind: &str,
        read: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<Option<T>, ParseError> {
        let given = self.0.get(name).filter(|value| !value.is_null());
        given
            .map(|value| read(value).ok_or_else(|| ParseError(format!("`{name}` must be {kind}"))))
            .transpose()
    }

    fn required<T>(
        &self,
        name: &str,
        kind: &str,
        read: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<T, ParseError> {
        self.optional(name, kind, read)?.ok_or_else(|| ParseError(format!("missing field `{name}`")))
    }
}

#[derive(Serialize)]
struct WrittenCall {
    #[serde(skip_serializing_if = "Option::is_none")]
    said: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Text>,
    tool: Text,
    args: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    approved: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Value>,
    #[serde(skip_serializing_if = "Value::is_null")]
    error: Value,
    #[serde(skip_serializing_if = "is_zero")]
    overlaps: usize,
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

fn has_no_entries(value: &Value) -> bool {
    value.entries().is_empty()
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
