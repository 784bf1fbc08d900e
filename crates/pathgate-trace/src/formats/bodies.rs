//! Objects that hold messages: request and response bodies, and logged pairs of them.

use pathgate::{Outcome, Text, Trace};

use super::{Key, Messages, content, fill_header, find_reference, key, messages};
use crate::{
    Format, Reader,
    conversation::Turn,
    json::{Document, Json},
};

/// One request to a model, and its response.
pub(crate) struct Exchange {
    pub(crate) header: Trace,
    pub(crate) messages: Messages,
    pub(crate) history: History,
    /// How a later request can go on from this one.
    pub(crate) ends: Vec<Key>,
}

/// Where a request's earlier turns are.
pub(crate) enum History {
    /// In the request, which may go on from any of these beginnings.
    Repeated(Vec<Key>),
    /// With the provider, under `previous_response_id`.
    Response(Key, Text),
    /// With the provider, under `conversation`.
    Conversation(Key),
}

pub(super) fn is_body(json: Json) -> bool {
    json.has("messages")
        || json.get("outputs").has("messages")
        || json.get("choices").is_list()
        || json.get("output").first().has("type")
        || json.get("input").is_list()
        || (json.get("input").is_text() && json.has("model"))
}

pub(super) fn is_exchange(json: Json) -> bool {
    let request = json.get("request");
    is_body(request.get("body").or(request)) || messages::nested(request.get("body").or(request)).is_some()
}

pub(super) fn read_body(reader: &Reader, body: Json) -> Result<(Trace, Format), String> {
    if body.get("previous_response_id").exists() {
        return Err(
            "`previous_response_id` hides the earlier turns; give a log of requests and responses".into()
        );
    }
    let mut messages = Messages::default();
    read_request(reader, body, &mut messages)?;
    read_response(reader, body.get("response").or(body), &mut messages)?;
    Ok(messages.into_trace(header(reader, body)))
}

pub(super) fn read_list(reader: &Reader, list: Json) -> Result<(Trace, Format), String> {
    let mut messages = Messages::default();
    messages.read(reader, list)?;
    Ok(messages.into_trace(Trace::default()))
}

pub(super) fn read_exchange(reader: &Reader, pair: Json) -> Result<Exchange, String> {
    let (mut header, mut messages) = (header(reader, pair), Messages::default());
    let (previous, conversation) = with_body(pair.get("request"), |request| {
        if !is_body(request) {
            return Err("a logged request has no `messages` or `input`".into());
        }
        read_request(reader, request, &mut messages)?;
        fill_header(&mut header, self::header(reader, request));
        let conversation = request.get("conversation");
        Ok((request.get("previous_response_id").text(), conversation.get("id").or(conversation).text()))
    })?;
    let mut starts = beginnings(&messages.turns);
    // A request that ends with the user's words, and repeats all of an earlier run, is a second run.
    if matches!(messages.turns.last(), Some(Turn::User(words)) if !words.is_empty()) {
        starts.pop();
    }
    let response = with_body(pair.get("response"), |response| {
        read_response(reader, response, &mut messages)?;
        Ok(response.get("id").text())
    })?;
    let mut ends: Vec<Key> = (!response.is_empty()).then(|| key(&response)).into_iter().collect();
    let history = if !previous.is_empty() {
        History::Response(key(&previous), previous)
    } else if !conversation.is_empty() {
        ends.push(key(&conversation));
        History::Conversation(key(&conversation))
    } else {
        ends.extend(beginnings(&messages.turns).last());
        History::Repeated(starts)
    };
    Ok(Exchange { header, messages, history, ends })
}

/// A logged body may be under `body`, and may be text.
fn with_body<T>(logged: Json, read: impl FnOnce(Json) -> Result<T, String>) -> Result<T, String> {
    let body = logged.get("body").or(logged);
    match messages::nested(body) {
        Some(text) => read(Document::parse(text.as_bytes()).map_err(|error| error.cause)?.root()),
        None if body.is_text() && body.str().contains("data:") => {
            Err("a response is a stream of events; log the final message instead".into())
        }
        None => read(body),
    }
}

fn read_request(reader: &Reader, body: Json, messages: &mut Messages) -> Result<(), String> {
    let (listed, input) = (body.get("messages").or(body.get("outputs").get("messages")), body.get("input"));
    if listed.exists() || input.is_list() {
        return messages.read(reader, listed.or(input));
    }
    messages.turns.push(content::user_words(input));
    Ok(())
}

fn read_response(reader: &Reader, body: Json, messages: &mut Messages) -> Result<(), String> {
    let (choice, output) = (body.get("choices").first().get("message"), body.get("output"));
    if choice.exists() {
        messages.read(reader, choice)
    } else if messages::is_message(output.first()) {
        messages.read(reader, output)
    } else if messages::is_message(body) || body.is_list() {
        messages.read(reader, body)
    } else {
        Ok(())
    }
}

/// A key for the conversation up to each turn. Ids are left out, as clients replace empty ones.
fn beginnings(turns: &[Turn]) -> Vec<Key> {
    let mut so_far = 0;
    let keys = turns.iter().filter_map(|turn| {
        so_far = match turn {
            Turn::Reply => return None,
            Turn::User(words) if words.is_empty() => return None,
            Turn::User(words) => key((so_far, words)),
            Turn::Call { tool, args, .. } => key((so_far, tool, args)),
            Turn::Outcome { outcome: Outcome::Result(result), .. } => key((so_far, result)),
            Turn::Outcome { outcome: Outcome::Error(error), .. } => key((so_far, error)),
        };
        Some(so_far)
    });
    keys.collect()
}

/// A record may carry `reference`, `params` and `labels` as a native trace does. Its `metadata` gives labels too.
fn header(reader: &Reader, record: Json) -> Trace {
    let model = Some(("model", record.get("model")));
    let labels =
        model.into_iter().chain(record.get("metadata").entries()).chain(record.get("labels").entries());
    let labels = labels.filter(|(_, label)| label.exists() && !label.is_map() && !label.is_list());
    Trace {
        reference: find_reference(record, reader.reference_from.as_deref().unwrap_or("reference")),
        params: record.get("params").value(),
        labels: labels.map(|(name, label)| (name.into(), label.value())).collect(),
        ..Trace::default()
    }
}
