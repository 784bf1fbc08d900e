//! Tells a record's format by its shape, and reads it into parts.

mod agentdojo;
mod anthropic;
mod bodies;
mod content;
mod langchain;
mod messages;
mod native;
mod openai_chat;
mod openai_responses;
pub(crate) mod spans;
pub(crate) mod tau_bench;

use std::{
    fmt,
    hash::{BuildHasher, Hash},
    str::FromStr,
};

pub(crate) use bodies::{Exchange, History};
pub(crate) use messages::Messages;
use pathgate::{Text, Trace, Value};

use crate::{
    Reader, compose,
    json::{Document, Json, SyntaxError},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Native,
    AgentDojo,
    OpenAiChat,
    OpenAiResponses,
    Anthropic,
    LangChain,
    /// OpenTelemetry GenAI and OpenInference.
    Spans,
    /// tau-bench and tau2-bench.
    TauBench,
}

impl Format {
    pub const ALL: [Self; 8] = [
        Self::Native,
        Self::AgentDojo,
        Self::OpenAiChat,
        Self::OpenAiResponses,
        Self::Anthropic,
        Self::LangChain,
        Self::Spans,
        Self::TauBench,
    ];

    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::AgentDojo => "agentdojo",
            Self::OpenAiChat => "openai-chat",
            Self::OpenAiResponses => "openai-responses",
            Self::Anthropic => "anthropic",
            Self::LangChain => "langchain",
            Self::Spans => "spans",
            Self::TauBench => "tau-bench",
        }
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let unknown =
            || format!("unknown format; the formats are {}", Self::ALL.map(Self::as_str).join(", "));
        Self::ALL.into_iter().find(|format| format.as_str() == word).ok_or_else(unknown)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.as_str())
    }
}

/// A run, or a piece of one.
pub(crate) enum Part {
    Trace(Trace, Format),
    /// The messages between two brackets make a run.
    Message(Messages),
    /// A list starts or ends.
    Bracket,
    Exchange(Box<Exchange>),
    Spans(Vec<spans::Span>),
    /// A task for `import`, where a run was wanted.
    References,
    Broken(String),
}

/// Stands for an id, or for a conversation so far.
pub(crate) type Key = u64;

fn key(of: impl Hash) -> Key {
    foldhash::quality::FixedState::default().hash_one(of)
}

/// Reads one record. With a syntax error, `found` is never called.
pub(crate) fn read(reader: &Reader, bytes: &[u8], found: &mut dyn FnMut(Part)) -> Result<(), SyntaxError> {
    if reader.reference_from.is_none()
        && reader.format.is_none_or(|format| format == Format::Native)
        && let Some(trace) = native::read_unindexed(bytes)
    {
        found(Part::Trace(trace, Format::Native));
    } else {
        read_value(reader, Document::parse(bytes)?.root(), found);
    }
    Ok(())
}

fn read_value(reader: &Reader, json: Json, found: &mut dyn FnMut(Part)) {
    if json.first().exists() && json.items().all(messages::is_message) && messages::are_allowed(reader) {
        // A list that is here in full needs no assembling, so its run stays on this worker.
        found(
            bodies::read_list(reader, json)
                .map_or_else(Part::Broken, |(trace, format)| Part::Trace(trace, format)),
        );
    } else if json.is_list() {
        found(Part::Bracket);
        json.items().for_each(|item| read_value(reader, item, found));
        found(Part::Bracket);
    } else if let Err(cause) = read_object(reader, json, found) {
        found(Part::Broken(cause));
    }
}

fn read_object(reader: &Reader, json: Json, found: &mut dyn FnMut(Part)) -> Result<(), String> {
    let allows = |format| reader.format.is_none_or(|wanted| wanted == format);
    let allows_messages = messages::are_allowed(reader);
    let mut whole = |mut trace: Trace, format, record| {
        if let Some(name) = &reader.reference_from {
            let label = trace.labels.get(name.as_str()).and_then(reference_id);
            trace.reference = find_reference(record, name).or(label);
        }
        found(Part::Trace(trace, format));
    };
    if allows(Format::AgentDojo) && agentdojo::is_run(json) {
        whole(agentdojo::read(json)?, Format::AgentDojo, json);
    } else if allows(Format::Native) && json.has("calls") {
        whole(native::read(json)?, Format::Native, json);
    } else if allows(Format::TauBench) && tau_bench::is_run(json) {
        whole(tau_bench::read(json)?, Format::TauBench, json);
    } else if allows(Format::TauBench) && json.get("simulations").is_list() {
        for run in json.get("simulations").items() {
            let read = tau_bench::is_run(run).then(|| read_value(reader, run, found));
            read.unwrap_or_else(|| found(Part::Broken("a simulation lacks `task_id` or `messages`".into())));
        }
    } else if allows(Format::Spans) && spans::is_export(json) {
        found(Part::Spans(spans::read(reader, json)?));
    } else if allows_messages && bodies::is_exchange(json) {
        found(Part::Exchange(Box::new(bodies::read_exchange(reader, json)?)));
    } else if allows_messages && messages::is_message(json) {
        let mut message = Messages::default();
        message.read(reader, json)?;
        found(Part::Message(message));
    } else if allows_messages && bodies::is_body(json) {
        let (trace, format) = bodies::read_body(reader, json)?;
        found(Part::Trace(trace, format));
    } else if allows_messages && let Some(nested) = messages::nested(json) {
        read_value(reader, Document::parse(nested.as_bytes()).map_err(|error| error.cause)?.root(), found);
    } else if compose::holds_tasks(json) {
        found(Part::References);
    } else {
        return Err(not_a_trace(reader, json));
    }
    Ok(())
}

fn not_a_trace(reader: &Reader, json: Json) -> String {
    let keys: Vec<_> = json.entries().take(8).map(|(key, _)| format!("`{key}`")).collect();
    let found = match keys.is_empty() {
        true => format!("`{}`", json.raw().chars().take(40).collect::<String>()),
        false => format!("an object with {}", keys.join(", ")),
    };
    match reader.format {
        Some(format) => format!("not a trace in the format `{format}`: found {found}"),
        None => format!("not a trace in any known format (a native one has `calls`): found {found}"),
    }
}

/// Looks at the top of a record, then in its `labels` and its `metadata`.
fn find_reference(record: Json, name: &str) -> Option<String> {
    let holders = [record, record.get("labels"), record.get("metadata")];
    holders.into_iter().find_map(|holder| reference_id(&holder.get(name).value()))
}

fn reference_id(value: &Value) -> Option<String> {
    match value {
        Value::Text(id) => Some(id.to_string()),
        Value::Number(id) => Some(id.to_string()),
        _ => None,
    }
}

/// Takes from `other` what `header` lacks of its reference, parameters and labels.
pub(crate) fn fill_header(header: &mut Trace, other: Trace) {
    header.reference = header.reference.take().or(other.reference);
    if header.params.is_null() {
        header.params = other.params;
    }
    for (name, label) in other.labels {
        header.labels.entry(name).or_insert(label);
    }
}

pub(crate) fn tool_name(name: Json) -> Result<Text, String> {
    if name.is_text() { Ok(name.text()) } else { Err("a tool call has no name".into()) }
}

fn unknown_role(role: &str) -> String {
    format!("a message has the unknown role `{role}`")
}
