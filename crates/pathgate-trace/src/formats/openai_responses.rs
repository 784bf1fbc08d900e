//! Items of OpenAI's Responses API. Its plain messages read as Chat's do.

use pathgate::{Text, Value};

use super::{content, tool_name};
use crate::{
    conversation::{Turn, outcome},
    json::Json,
};

/// What a built-in tool's item holds besides the call's arguments.
const NOT_ARGUMENTS: [&str; 10] =
    ["type", "id", "call_id", "status", "caller", "created_by", "error", "result", "results", "outputs"];

pub(super) fn is_item(item: Json) -> bool {
    let kind = item.get("type").str();
    !kind.is_empty()
        && !item.has("role")
        && (is_call(kind) || kind.ends_with("_output") || is_inert(item, kind))
}

fn is_call(kind: &str) -> bool {
    (kind.ends_with("_call") && kind != "tool_call") || kind == "program"
}

fn is_inert(item: Json, kind: &str) -> bool {
    let prefixes = [
        "reasoning",
        "mcp_",
        "compaction",
        "item_reference",
        "configuration_",
        "current_time",
        "additional_",
    ];
    prefixes.iter().any(|prefix| kind.starts_with(prefix)) && !item.has("messages")
}

pub(super) fn read(item: Json, turns: &mut Vec<Turn>) -> Result<(), String> {
    let (kind, status) = (item.get("type").str(), item.get("status").str());
    let error = item.get("error");
    let ended = |id| {
        let content = content::result(error.or(item.any(&["output", "result", "results", "outputs"])));
        Turn::Outcome { id, outcome: outcome(content, error.exists() || status == "failed") }
    };
    if kind.ends_with("_output") {
        // A local shell's output is the one that names its call in `id`.
        turns.push(ended(item.get(if kind == "local_shell_call_output" { "id" } else { "call_id" }).text()));
    } else if kind == "item_reference" {
        return Err("an `item_reference` stands for an item that the file lacks".into());
    } else if is_call(kind) {
        let id = item.get(if kind == "function_call" { "call_id" } else { "id" });
        let id = item.get("call_id").or(id).text();
        turns.push(Turn::Call { id: id.clone(), tool: tool(item, kind)?, args: arguments(item, kind) });
        // A hosted tool has no `call_id` to answer, and its outcome is in the same item.
        let is_hosted =
            !item.get("call_id").exists() && !matches!(kind, "function_call" | "custom_tool_call");
        if is_hosted && (matches!(status, "completed" | "failed") || error.or(item.get("output")).exists()) {
            turns.push(ended(id));
        }
    }
    Ok(())
}

fn tool(item: Json, kind: &str) -> Result<Text, String> {
    if !matches!(kind, "function_call" | "custom_tool_call" | "mcp_call") {
        return Ok(kind.trim_end_matches("_call").into());
    }
    Ok(content::in_namespace(item.get("namespace"), tool_name(item.get("name"))?))
}

fn arguments(item: Json, kind: &str) -> Value {
    let given = item.any(&["arguments", "action", "operation"]);
    match kind {
        "function_call" | "mcp_call" => content::arguments(given),
        "custom_tool_call" => Value::map([("input", item.get("input").value())]),
        _ if given.is_map() => given.value(),
        _ => {
            let fields = item.entries().filter(|(name, _)| !NOT_ARGUMENTS.contains(name));
            Value::map(fields.map(|(name, value)| (name, value.value())))
        }
    }
}
