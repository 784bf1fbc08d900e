//! LangChain's message dumps: `{type, data}`, `{lc, id, kwargs}` and flat.

use super::{anthropic, content, openai_chat, tool_name};
use crate::{
    conversation::{Turn, outcome},
    json::Json,
};

#[derive(Clone, Copy)]
enum Kind {
    Human,
    Ai,
    Tool,
    /// Its `role` says whose it is.
    Chat,
    Other,
}

pub(super) fn is_message(message: Json) -> bool {
    open(message).is_some()
}

/// The kind of message, and its fields.
fn open(message: Json<'_>) -> Option<(Kind, Json<'_>)> {
    let (name, fields) = match message.has("lc") {
        true => (message.get("id").items().last()?, message.get("kwargs")),
        false => (message.get("type"), message.get("data").or(message)),
    };
    let name = name.str();
    let name = name.strip_suffix("Chunk").unwrap_or(name);
    let kind = match name.strip_suffix("Message").unwrap_or(name) {
        "human" | "Human" => Kind::Human,
        "ai" | "AI" => Kind::Ai,
        "tool" | "Tool" | "function" | "Function" => Kind::Tool,
        "chat" | "Chat" => Kind::Chat,
        "system" | "System" | "remove" | "Remove" => Kind::Other,
        _ => return None,
    };
    (fields.has("content") || fields.has("tool_calls")).then_some((kind, fields))
}

pub(super) fn read(message: Json, turns: &mut Vec<Turn>) -> Result<(), String> {
    let Some((kind, fields)) = open(message) else { return Ok(()) };
    let content = fields.get("content");
    match kind {
        Kind::Human => turns.push(content::user_words(content)),
        Kind::Chat if matches!(fields.get("role").str(), "user" | "human") => {
            turns.push(content::user_words(content))
        }
        Kind::Ai => read_reply(fields, turns)?,
        Kind::Tool => turns.push(answer(fields, content)),
        Kind::Chat | Kind::Other => {}
    }
    Ok(())
}

fn read_reply(fields: Json, turns: &mut Vec<Turn>) -> Result<(), String> {
    turns.push(Turn::Reply);
    // Calls that the provider ran itself are only in the content. The others are there as copies.
    for block in fields.get("content").items() {
        match block.get("type").str() {
            "tool_use" => {}
            "server_tool_call" => turns.push(openai_chat::read_call(block)?),
            "server_tool_result" => turns.push(answer(block, block.get("output"))),
            _ => turns.extend(anthropic::read_block(block)?),
        }
    }
    let before = turns.len();
    for call in fields.get("tool_calls").items() {
        turns.push(openai_chat::read_call(call)?);
    }
    for call in fields.get("invalid_tool_calls").items() {
        let tool = tool_name(call.get("name")).unwrap_or_default();
        turns.push(Turn::Call { id: call.get("id").text(), tool, args: call.get("args").text().into() });
    }
    if turns.len() == before {
        openai_chat::read_calls(fields.get("additional_kwargs"), turns)?;
    }
    Ok(())
}

fn answer(fields: Json, content: Json) -> Turn {
    let failed = fields.get("status").str() == "error";
    Turn::Outcome {
        id: fields.get("tool_call_id").text(),
        outcome: outcome(content::result(content), failed),
    }
}
