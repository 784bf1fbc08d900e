//! Anthropic's Messages.

use super::{content, tool_name};
use crate::{
    conversation::{Turn, outcome},
    json::Json,
};

pub(super) fn uses_tools(message: Json) -> bool {
    message.get("content").items().any(|block| {
        let kind = block.get("type").str();
        kind.ends_with("tool_use") || kind.ends_with("tool_result")
    })
}

pub(super) fn read(message: Json, turns: &mut Vec<Turn>) -> Result<(), String> {
    let (role, blocks) = (message.get("role").str(), message.get("content"));
    if role == "assistant" {
        turns.push(Turn::Reply);
    }
    for block in blocks.items() {
        turns.extend(read_block(block)?);
    }
    if role == "user" {
        turns.push(content::user_words(blocks));
    }
    Ok(())
}

/// Server and MCP tools have kinds of their own, with the same endings.
pub(super) fn read_block(block: Json) -> Result<Option<Turn>, String> {
    let (kind, status) = (block.get("type").str(), block.get("status").str());
    Ok(if kind.ends_with("tool_use") {
        let tool = content::in_namespace(block.get("toolset_name"), tool_name(block.get("name"))?);
        Some(Turn::Call { id: block.get("id").text(), tool, args: content::arguments(block.get("input")) })
    } else if kind.ends_with("tool_result") && status != "running" {
        let result = block.get("content");
        let failed = block.get("is_error").is_true()
            || status == "failed"
            || result.get("type").str().ends_with("_error");
        Some(Turn::Outcome {
            id: block.get("tool_use_id").text(),
            outcome: outcome(content::result(result), failed),
        })
    } else {
        None
    })
}
