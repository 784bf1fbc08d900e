//! The messages in the user's role that a model's span was given.

use std::collections::BTreeMap;

use pathgate::{Text, Value};

use super::{
    Deed,
    attributes::{Attributes, as_text, parsed},
    exports::RawSpan,
};

pub(super) fn read(span: &RawSpan) -> Option<Deed> {
    let attributes = &span.attributes;
    let listed = attributes.value(&["gen_ai.input.messages", "gcp.vertex.agent.llm_request"]).map(parsed);
    let listed = listed.as_ref().and_then(|listed| listed.get("contents").unwrap_or(listed).as_list());
    let mut texts: Vec<Text> = listed.unwrap_or_default().iter().filter_map(message_words).collect();
    if texts.is_empty() {
        texts = flattened(attributes, "llm.input_messages.");
    }
    if texts.is_empty() {
        texts = flattened(attributes, "gen_ai.prompt.");
    }
    if texts.is_empty() {
        let events = span.json.any(&["events", "span_events"]).items();
        let events = events.filter(|event| event.any(&["name", "event_name"]).str() == "gen_ai.user.message");
        texts = events
            .filter_map(|event| words(Attributes::new(event.get("attributes")).value(&["content"])?))
            .collect();
    }
    if !texts.is_empty() {
        return Some(Deed::Prompt(texts));
    }
    if attributes.text(&["gen_ai.operation.name", "openinference.span.kind"]).is_empty() {
        return None;
    }
    let is_root = span.ids().1.is_none();
    let input =
        is_root.then(|| attributes.text(&["input.value"])).filter(|text| !text.starts_with(['{', '[', '_']));
    Some(Deed::Input(input.unwrap_or_default()))
}

fn message_words(message: &Value) -> Option<Text> {
    if message.get("role")?.as_str() != Some("user") {
        return None;
    }
    words(message.get("parts").or(message.get("content"))?.clone())
}

/// Text, or the text among a list of parts: tools' results are parts of a user's message too.
fn words(content: Value) -> Option<Text> {
    let parts = match parsed(content.clone()) {
        Value::List(parts) if parts.iter().all(|part| part.as_map().is_some()) => parts,
        _ => {
            return content
                .as_str()
                .filter(|text| !text.is_empty() && *text != "__REDACTED__")
                .map(Text::new);
        }
    };
    let is_text = |part: &&Value| {
        part.get("type").is_none_or(|kind| matches!(kind.as_str(), Some("text" | "input_text")))
    };
    let texts: Vec<_> = parts
        .iter()
        .filter(is_text)
        .filter_map(|part| part.get("text").or(part.get("content"))?.as_str())
        .collect();
    // That is how ADK passes on what other agents said and what their tools returned.
    (!texts.first()?.starts_with("For context:")).then(|| texts.join("\n").into())
}

fn flattened(attributes: &Attributes, prefix: &str) -> Vec<Text> {
    let mut messages = BTreeMap::<usize, (bool, bool, Vec<_>)>::new();
    for (index, field, value) in attributes.flattened(prefix) {
        let (is_users, is_result, contents) = messages.entry(index).or_default();
        match field.trim_start_matches("message.") {
            "role" => *is_users = matches!(as_text(attributes.decode(value)).as_str(), "user" | "human"),
            "tool_call_id" => *is_result = true,
            field if field == "content" || field.ends_with(".message_content.text") => contents.push(value),
            _ => {}
        }
    }
    let users = messages.into_values().filter(|(is_users, is_result, _)| *is_users && !is_result);
    let texts = users.map(|(.., contents)| {
        contents.into_iter().filter_map(|value| words(attributes.decode(value))).collect()
    });
    texts.filter(|texts: &Vec<Text>| !texts.is_empty()).map(|texts| texts.join("\n").into()).collect()
}
