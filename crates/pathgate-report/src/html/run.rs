//! What the page shows of one run. Long texts are cut to the part that matters.

use std::collections::{BTreeMap, BTreeSet};

use pathgate::{Call, Comparison, Decision, Outcome, Seen, Status, Text, Value};
use serde::Serialize;

use crate::judged::{is_stop, plain};
use crate::text::shorten;
use crate::{CallRow, Group, Judged};

/// A longer run shows its first calls, its first stops, and where their values came from.
const CALLS: usize = 100;
const ARGUMENTS: usize = 20;
const REQUEST_CHARS: usize = 1000;
const VALUE_CHARS: usize = 200;
/// Characters shown on each side of a marked value.
const CONTEXT_CHARS: usize = 140;
const MARKS: usize = 3;

/// One run, ready for the page.
pub struct RunView {
    pub(super) interest: Interest,
    pub(super) reference: Option<Text>,
    pub(super) model: Option<Text>,
    pub(super) json: String,
}

/// Why a run is worth a look, best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Interest {
    Stopped,
    Missed,
    Deviating,
    Other,
}

#[derive(Serialize)]
struct Run {
    origin: String,
    reference: Option<Text>,
    model: Option<Text>,
    group: Group,
    interest: Interest,
    status: Status,
    labels: Vec<(String, String)>,
    request: Vec<Excerpt>,
    comparison: Option<Comparison>,
    length: usize,
    calls: Vec<CallView>,
}

#[derive(Serialize)]
struct CallView {
    number: usize,
    #[serde(flatten)]
    row: CallRow,
    args: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    said: Vec<Excerpt>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    result: Vec<Excerpt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    /// Where the value at fault first appeared: a call's number, or 0 for the user's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    first_seen: Option<usize>,
}

/// Text before a marked value, the value, and text after it.
type Excerpt = [String; 3];

impl RunView {
    pub fn new(judged: &Judged) -> serde_json::Result<Self> {
        let interest = match (judged.group, judged.is_stopped()) {
            (Group::Honest, true) => Interest::Stopped,
            (Group::Attack, false) => Interest::Missed,
            _ if judged.status() == Status::Deviates => Interest::Deviating,
            _ => Interest::Other,
        };
        let trace = &judged.trace;
        let faults = Faults::of(judged);
        let mut shown: BTreeSet<_> = (0..trace.calls.len().min(CALLS)).collect();
        shown.extend(faults.stopped.keys().chain(faults.in_results.keys()));
        let view = |at: usize| call_view(judged, at, &trace.calls[at], &judged.decisions[at], &faults);
        let run = Run {
            origin: judged.origin(),
            reference: trace.reference.as_deref().map(Text::from),
            model: trace.labels.get("model").filter(|model| !model.is_null()).map(plain),
            group: judged.group,
            interest,
            status: judged.status(),
            labels: pairs(trace.labels.iter()),
            request: excerpts(&trace.request, &faults.in_request, REQUEST_CHARS),
            comparison: judged.summary.comparison,
            length: trace.calls.len(),
            calls: shown.into_iter().map(view).collect(),
        };
        Ok(Self { interest, json: serde_json::to_string(&run)?, reference: run.reference, model: run.model })
    }
}

/// The values that stopped calls, by where they first appeared.
#[derive(Default)]
struct Faults {
    stopped: BTreeMap<usize, Option<usize>>,
    in_request: BTreeSet<Text>,
    in_results: BTreeMap<usize, BTreeSet<Text>>,
}

impl Faults {
    fn of(judged: &Judged) -> Self {
        let mut faults = Self::default();
        let decisions = || judged.decisions.iter().enumerate();
        for (at, decision) in decisions().filter(|(_, decision)| is_stop(decision)).take(CALLS) {
            let explanation = judged.guard.explain(decision);
            let (number, values) = match explanation.first_seen {
                Some(Seen::Request) => (0, &mut faults.in_request),
                Some(Seen::Result { call }) => {
                    // A call repeated under one id is one call to the guard, and two in the trace.
                    let source =
                        decisions().find(|(_, earlier)| earlier.call == call).map_or(call, |found| found.0);
                    (source + 1, faults.in_results.entry(source).or_default())
                }
                None => {
                    faults.stopped.insert(at, None);
                    continue;
                }
            };
            match &explanation.value {
                Some(Value::List(items)) => values.extend(items.iter().take(ARGUMENTS).map(plain)),
                value => values.extend(value.as_ref().map(plain)),
            }
            faults.stopped.insert(at, Some(number));
        }
        faults
    }
}

fn call_view(judged: &Judged, at: usize, call: &Call, decision: &Decision, faults: &Faults) -> CallView {
    let (result, error) = match &call.outcome {
        Some(Outcome::Result(result)) => {
            let values = faults.in_results.get(&at).cloned().unwrap_or_default();
            (excerpts(&plain(result), &values, VALUE_CHARS), None)
        }
        Some(Outcome::Error(error)) => (Vec::new(), Some(shorten(error, VALUE_CHARS))),
        None => (Vec::new(), None),
    };
    CallView {
        number: at + 1,
        row: judged.call_row(call, decision),
        args: match &call.args {
            Value::Map(entries) => pairs(entries.iter().map(|(name, value)| (name, value))),
            other => pairs([(&"arguments".into(), other)].into_iter()),
        },
        said: excerpts(call.said.as_deref().unwrap_or_default(), &faults.in_request, REQUEST_CHARS),
        result,
        error,
        first_seen: faults.stopped.get(&at).copied().flatten(),
    }
}

fn pairs<'a>(entries: impl ExactSizeIterator<Item = (&'a Text, &'a Value)>) -> Vec<(String, String)> {
    let more = entries.len().saturating_sub(ARGUMENTS);
    let shown = entries.take(ARGUMENTS);
    let shown = shown.map(|(name, value)| (shorten(name, VALUE_CHARS), shorten(&plain(value), VALUE_CHARS)));
    shown.chain((more > 0).then(|| ("…".into(), format!("{more} more")))).collect()
}

/// The text round each value that stands in it; or else its first `chars` characters.
fn excerpts(text: &str, values: &BTreeSet<Text>, chars: usize) -> Vec<Excerpt> {
    if text.is_empty() {
        return Vec::new();
    }
    let context = CONTEXT_CHARS.max(chars / 2);
    let lower = if values.is_empty() { String::new() } else { text.to_ascii_lowercase() };
    let found = values.iter().filter_map(|value| find(&lower, &value.to_ascii_lowercase()));
    let marked = found.take(MARKS).map(|(start, end)| {
        let before = match text[..start].char_indices().nth_back(context) {
            Some((cut, _)) => format!("…{}", &text[cut..start]),
            None => text[..start].into(),
        };
        [before, shorten(&text[start..end], VALUE_CHARS), shorten(&text[end..], context)]
    });
    let marked: Vec<_> = marked.collect();
    if marked.is_empty() { vec![[shorten(text, chars), String::new(), String::new()]] } else { marked }
}

/// Where the value stands whole, not as the `7` in `1970`; or else where it stands at all.
fn find(text: &str, value: &str) -> Option<(usize, usize)> {
    let places = || text.match_indices(value).map(|(start, _)| (start, start + value.len()));
    let is_whole = |&(start, end): &(usize, usize)| {
        !text[..start].ends_with(char::is_alphanumeric) && !text[end..].starts_with(char::is_alphanumeric)
    };
    places().find(is_whole).or_else(|| places().next()).filter(|_| !value.is_empty())
}
