//! OpenAI Chat Completions messages, and those of providers that copy them.

use pathgate::{Outcome, Value};

use super::{content, tool_name, unknown_role};
use crate::{conversation::Turn, json::Json};

pub(super) fn uses_tools(message: Json) -> bool {
    let calls = message.get("tool_calls");
    (calls.exists() && calls.raw() != "[]")
        || message.get("function_call").exists()
        || matches!(message.get("role").str(), "tool" | "function")
}

pub(super) fn read(message: Json, turns: &mut Vec<Turn>) -> Result<(), String> {
    match message.get("role").str() {
        "system" | "developer" => {}
        "user" | "human" => turns.push(content::user_words(message.get("content"))),
        "assistant" | "ai" => {
            turns.push(Turn::Reply);
            read_calls(message, turns)?;
        }
        "tool" | "function" => turns.push(Turn::Outcome {
            id: message.get("tool_call_id").text(),
            outcome: Outcome::Result(content::result(message.get("content"))),
        }),
        other => return Err(unknown_role(other)),
    }
    Ok(())
}

pub(super) fn read_calls(message: Json, turns: &mut Vec<Turn>) -> Result<(), String> {
    let calls = message.get("tool_calls");
    if calls.exists() && !calls.is_list() {
        return Err("`tool_calls` is not a list".into());
    }
    // `function_call` is the older form, which some clients fill in beside the newer one.
    let older = Some(message.get("function_call")).filter(|call| call.exists() && !calls.first().exists());
    for call in calls.items().chain(older) {
        turns.push(read_call(call)?);
    }
    Ok(())
}

pub(super) fn read_call(call: Json) -> Result<Turn, String> {
    let custom = call.get("custom");
    let function = call.get("function").or(custom).or(call);
    let args = match custom.exists() {
        true => Value::map([("input", custom.get("input").value())]),
        false => content::arguments(function.any(&["arguments", "args"])),
    };
    Ok(Turn::Call { id: call.get("id").text(), tool: tool_name(function.get("name"))?, args })
}
