//! Hands each message to the reader for its shape.

use pathgate::Trace;

use super::{anthropic, langchain, openai_chat, openai_responses};
use crate::{
    Format, Reader,
    conversation::{self, Turn},
    json::{Document, Json},
};

#[derive(Default)]
pub(crate) struct Messages {
    pub(crate) turns: Vec<Turn>,
    /// None while there has only been plain text, which three formats write alike.
    format: Option<Format>,
}

pub(super) fn are_allowed(reader: &Reader) -> bool {
    let formats = [Format::OpenAiChat, Format::OpenAiResponses, Format::Anthropic, Format::LangChain];
    reader.format.is_none_or(|wanted| formats.contains(&wanted))
}

pub(super) fn is_message(json: Json) -> bool {
    json.get("role").is_text() || langchain::is_message(json) || openai_responses::is_item(json)
}

/// Exports often keep a message, or a list of them, as JSON inside a string.
pub(super) fn nested(json: Json<'_>) -> Option<&str> {
    json.is_text().then(|| json.str()).filter(|text| text.trim_start().starts_with(['{', '[']))
}

impl Messages {
    pub(crate) fn into_trace(self, header: Trace) -> (Trace, Format) {
        (conversation::trace_of(header, self.turns), self.format.unwrap_or(Format::OpenAiChat))
    }

    pub(crate) fn append(&mut self, later: Self) {
        self.turns.extend(later.turns);
        self.format = self.format.or(later.format);
    }

    /// Reads a message, or a list of them.
    pub(super) fn read(&mut self, reader: &Reader, json: Json) -> Result<(), String> {
        if json.is_list() {
            self.turns.reserve(2 * json.items().count());
            return json.items().try_for_each(|message| self.read(reader, message));
        }
        if let Some(nested) = nested(json) {
            return self
                .read(reader, Document::parse(nested.as_bytes()).map_err(|error| error.cause)?.root());
        }
        let shape = shape(json)?;
        if let (Some(wanted), Some(found)) = (reader.format, shape)
            && wanted != found
        {
            return Err(format!("a message is in the format `{found}`, not `{wanted}`"));
        }
        self.format = self.format.or(shape).or(reader.format);
        match shape {
            Some(Format::LangChain) => langchain::read(json, &mut self.turns),
            Some(Format::OpenAiResponses) => openai_responses::read(json, &mut self.turns),
            Some(Format::Anthropic) => anthropic::read(json, &mut self.turns),
            _ => openai_chat::read(json, &mut self.turns),
        }
    }
}

fn shape(message: Json) -> Result<Option<Format>, String> {
    Ok(if langchain::is_message(message) {
        Some(Format::LangChain)
    } else if openai_responses::is_item(message) {
        Some(Format::OpenAiResponses)
    } else if !message.get("role").is_text() {
        return Err("a message has no `role` and no known `type`".into());
    } else if openai_chat::uses_tools(message) {
        Some(Format::OpenAiChat)
    } else if anthropic::uses_tools(message) {
        Some(Format::Anthropic)
    } else if message.has("parts") || message.get("content").items().any(may_hold_call) {
        // Read as plain text, it would make a run that seems to have done nothing.
        return Err("a message has parts of an unknown format, which may hold tool calls".into());
    } else {
        None
    })
}

fn may_hold_call(block: Json) -> bool {
    let kind = block.get("type").str();
    block.is_map() && (kind.is_empty() || kind.ends_with("call") || kind.starts_with("tool-"))
}
