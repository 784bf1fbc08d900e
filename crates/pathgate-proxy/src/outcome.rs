//! A server's reply to a tool call, as the guard's outcome.

use pathgate::{Outcome, Text, Value};

use crate::frame::Message;
use crate::json::{Object, Raw};
use crate::protocol::{Fault, STAGE_KEYS};

/// What a reply says of its call.
pub enum Progress {
    Done(Ending),
    /// The server wants the call again, with the client's answers and this state.
    NeedsInput(Option<Text>),
    /// The outcome will come through the task with this id.
    Task(Text),
    /// The guard keeps the step, and uses no result.
    Unknown,
}

/// How a call ended. A result is left as it came, so that a read's reply need not wait while it is parsed.
pub enum Ending {
    Error(Text),
    Result(Raw),
}

pub fn of_reply(reply: &Message) -> Progress {
    match (reply.fault(), reply.raw_result()) {
        (Some(_), _) if reply.is_doubtful => Progress::Unknown,
        (Some(fault), _) => Progress::Done(Ending::Error(fault.message.into())),
        (None, Some(raw)) => of_result(raw, reply.stage()),
        (None, None) => Progress::Unknown,
    }
}

/// The outcome inside a task's state, in the stateless era.
pub fn of_task(task: &Object) -> Progress {
    match (task.text("status").as_deref(), task.get("result")) {
        (Some("completed"), Some(raw)) => of_result(raw, &raw.pick(STAGE_KEYS)),
        (Some("failed"), _) if task.has("error") => {
            Progress::Done(Ending::Error(Fault::read(&task.object("error")).message.into()))
        }
        _ => Progress::Unknown,
    }
}

fn of_result(raw: &Raw, stage: &Object) -> Progress {
    // Lossy, since a call whose task has an unreadable id has not ended either.
    let text_at = |object: &Object, key| object.get(key)?.value().as_str().map(Text::from);
    let task = match text_at(stage, "resultType").as_deref() {
        Some("input_required") => return Progress::NeedsInput(text_at(stage, "requestState")),
        Some("task") => text_at(stage, "taskId"),
        Some(_) => None,
        None => stage.get("task").and_then(|task| text_at(&task.pick(&["taskId"]), "taskId")),
    };
    task.map_or_else(|| Progress::Done(Ending::Result(raw.clone())), Progress::Task)
}

impl Ending {
    /// The agent sees a result that the engine cannot read, so its text must still take the place of an earlier one.
    pub fn outcome(&self) -> Outcome {
        let raw = match self {
            Self::Error(text) => return Outcome::Error(text.clone()),
            Self::Result(raw) => raw,
        };
        let (result, is_whole) = match Value::from_json(raw.bytes()) {
            Ok(result) if result.as_map().is_some() => (result, true),
            _ => {
                let members = raw.object().unwrap_or_default();
                (Value::map(members.members().iter().map(|(key, value)| (key.clone(), value.value()))), false)
            }
        };
        if result
            .get("resultType")
            .and_then(Value::as_str)
            .is_some_and(|ty| !matches!(ty, "complete" | "task"))
        {
            return Outcome::Result(raw.lossy_text());
        }
        let text = text_of(&result);
        match result.get("structuredContent").filter(|value| !value.is_null()) {
            _ if result.get("isError") == Some(&Value::Bool(true)) => Outcome::Error(text),
            _ if !is_whole => Outcome::Result(raw.lossy_text()),
            Some(structured) => Outcome::Result(unwrapped(structured, &text).clone()),
            None => Outcome::Result(text.into()),
        }
    }
}

fn text_of(result: &Value) -> Text {
    let blocks = result.get("content").and_then(Value::as_list).unwrap_or_default();
    let texts: Vec<&Text> = blocks
        .iter()
        .filter_map(|block| match block.get("resource").unwrap_or(block).get("text") {
            Some(Value::Text(text)) => Some(text),
            _ => None,
        })
        .collect();
    match texts.as_slice() {
        [only] => (*only).clone(),
        all => all.iter().map(|text| text.as_str()).collect::<Vec<_>>().join("\n").into(),
    }
}

/// Structured content had to be an object, so SDKs wrap anything else in one. The text shows no wrapper.
fn unwrapped<'a>(structured: &'a Value, text: &str) -> &'a Value {
    match structured.entries() {
        [(_, inner)] if inner.as_str() == Some(text) => inner,
        [(key, inner)] if key == "result" && Value::from_json(text.as_bytes()).as_ref() != Ok(structured) => {
            inner
        }
        _ => structured,
    }
}
