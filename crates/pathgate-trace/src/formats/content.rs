//! What the message formats share: content that is text or a list of blocks, and arguments.

use pathgate::{Text, Value};

use crate::{
    conversation::{Turn, parse_arguments},
    json::Json,
};

/// Text blocks only: documents, images and tool results ride in a user's message too.
pub(super) fn user_words(content: Json) -> Turn {
    Turn::User(match text_of(content) {
        Some(text) => text.into(),
        None => content.items().filter_map(text_of).collect::<Vec<_>>().join("\n"),
    })
}

/// Text, with its blocks joined. Content that is not all text keeps its structure.
pub(super) fn result(content: Json) -> Value {
    if content.is_text() {
        return content.value();
    }
    let blocks: Option<Vec<_>> =
        content.items().map(|block| text_of(block).filter(|_| block.is_map())).collect();
    match blocks {
        Some(texts) if !texts.is_empty() => texts.join("\n").into(),
        _ => content.value(),
    }
}

pub(super) fn arguments(args: Json) -> Value {
    if args.is_text() { parse_arguments(args.str()) } else { args.value() }
}

/// Tools of one name in two namespaces are two tools.
pub(super) fn in_namespace(namespace: Json, tool: Text) -> Text {
    if namespace.exists() { format!("{}.{tool}", namespace.str()).into() } else { tool }
}

fn text_of(block: Json<'_>) -> Option<&str> {
    if block.is_text() {
        return Some(block.str());
    }
    matches!(block.get("type").str(), "text" | "input_text" | "output_text").then(|| block.get("text").str())
}
