//! OpenTelemetry GenAI and OpenInference spans.

mod attributes;
mod exports;
mod prompts;
mod timeline;
mod tools;

pub(super) use exports::is_export;
use pathgate::{Outcome, Text, Trace, Value};
pub(crate) use timeline::trace_of;

use self::exports::RawSpan;
use super::{Key, key, reference_id};
use crate::{Reader, conversation::weight, json::Json};

/// The little that is kept of a span.
pub(crate) struct Span {
    trace: Key,
    conversation: Option<Key>,
    pub(crate) header: Trace,
    pub(crate) activity: Option<Activity>,
}

/// Something that an agent did, with its times in nanoseconds.
pub(crate) struct Activity {
    trace: Key,
    id: Option<Key>,
    parent: Option<Key>,
    start: i128,
    end: i128,
    deed: Deed,
}

enum Deed {
    Tool {
        tool: Text,
        args: Value,
        outcome: Outcome,
    },
    /// A model was asked, with these messages in the user's role.
    Prompt(Vec<Text>),
    /// The agent as a whole was given this text.
    Input(Text),
}

impl Span {
    /// Spans that share either of these belong to one run.
    pub(crate) fn keys(&self) -> [Option<Key>; 2] {
        [Some(self.trace), self.conversation]
    }
}

impl Activity {
    pub(crate) fn weight(&self) -> usize {
        2 * size_of::<Self>()
            + match &self.deed {
                Deed::Tool { args, outcome: Outcome::Result(result), .. } => weight(args) + weight(result),
                Deed::Tool { args, outcome: Outcome::Error(error), .. } => weight(args) + error.len(),
                Deed::Prompt(texts) => texts.iter().map(|text| size_of::<Text>() + text.len()).sum(),
                Deed::Input(text) => text.len(),
            }
    }
}

pub(super) fn read(reader: &Reader, export: Json) -> Result<Vec<Span>, String> {
    let mut spans = Vec::new();
    exports::for_each(export, &mut |raw| {
        spans.extend(read_span(reader, &raw)?);
        Ok(())
    })?;
    Ok(spans)
}

fn read_span(reader: &Reader, span: &RawSpan) -> Result<Option<Span>, String> {
    let attributes = &span.attributes;
    let deed = if tools::is_tool(span) { tools::read(span) } else { prompts::read(span) };
    let conversation =
        attributes.text(&["gen_ai.conversation.id", "session.id", "gcp.vertex.agent.session_id"]);
    let header = header(reader, span);
    if deed.is_none() && conversation.is_empty() && header == Trace::default() {
        return Ok(None);
    }
    let (trace, (id, parent)) = (key(("trace", span.trace_id())), span.ids());
    let activity = match deed {
        Some(deed) => {
            span.times().map(|(start, end)| Some(Activity { trace, id, parent, start, end, deed }))?
        }
        None => None,
    };
    let conversation = (!conversation.is_empty()).then(|| key(("conversation", conversation)));
    Ok(Some(Span { trace, conversation, header, activity }))
}

fn header(reader: &Reader, span: &RawSpan) -> Trace {
    let find = |name: &str| span.attributes.value(&[name]).or_else(|| span.resource.value(&[name]));
    let structured = |name| find(name).map(attributes::parsed).unwrap_or_default();
    let reference = match &reader.reference_from {
        // OpenInference keeps an application's own keys in `metadata`.
        Some(name) => find(name).or_else(|| structured("metadata").get(name).cloned()),
        None => find("pathgate.reference"),
    };
    let model =
        span.attributes.value(&["gen_ai.request.model", "llm.model_name"]).map(|name| ("model".into(), name));
    Trace {
        reference: reference.as_ref().and_then(reference_id),
        params: structured("pathgate.params"),
        labels: model.into_iter().chain(structured("pathgate.labels").entries().iter().cloned()).collect(),
        ..Trace::default()
    }
}
