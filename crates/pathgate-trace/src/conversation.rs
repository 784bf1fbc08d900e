//! The one event model: every format gives turns, and turns make a trace.

use std::collections::VecDeque;

use foldhash::HashMap;
use pathgate::{Call, Outcome, Text, Trace, Value};

#[derive(Clone, Debug)]
pub(crate) enum Turn {
    /// The user's own words, and never a tool's.
    User(String),
    /// The model starts a message. Calls that follow it together were made in parallel.
    Reply,
    Call {
        id: Text,
        tool: Text,
        args: Value,
    },
    Outcome {
        id: Text,
        outcome: Outcome,
    },
}

impl Turn {
    /// Roughly the memory that it holds.
    pub(crate) fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::User(text) => text.len(),
                Self::Reply => 0,
                Self::Call { args: value, .. } | Self::Outcome { outcome: Outcome::Result(value), .. } => {
                    weight(value)
                }
                Self::Outcome { outcome: Outcome::Error(text), .. } => text.len(),
            }
    }
}

pub(crate) fn weight(value: &Value) -> usize {
    size_of::<(Text, Value)>()
        + match value {
            Value::Text(text) => text.len(),
            Value::List(items) => items.iter().map(weight).sum(),
            other => other.entries().iter().map(|(key, value)| key.len() + weight(value)).sum(),
        }
}

/// Arguments that came as JSON text. Empty text is a call without any; what is no object stays text.
pub(crate) fn parse_arguments(text: &str) -> Value {
    if text.trim().is_empty() {
        return Value::empty_map();
    }
    Value::from_json(text.as_bytes())
        .ok()
        .filter(|args| args.as_map().is_some())
        .unwrap_or_else(|| text.into())
}

pub(crate) fn outcome(content: Value, failed: bool) -> Outcome {
    match content {
        content if !failed => Outcome::Result(content),
        Value::Text(error) => Outcome::Error(error),
        other => Outcome::Error(other.to_string().into()),
    }
}

/// Adds turns to a trace that has its reference and labels.
pub(crate) fn trace_of(header: Trace, turns: impl IntoIterator<Item = Turn>) -> Trace {
    let (turns, mut conversation) =
        (turns.into_iter(), Conversation { trace: header, ..Conversation::default() });
    // A call mostly takes two turns.
    conversation.trace.calls.reserve(turns.size_hint().0 / 2);
    conversation.made.reserve(turns.size_hint().0 / 2);
    turns.for_each(|turn| conversation.add(turn));
    conversation.trace
}

#[derive(Default)]
struct Conversation {
    trace: Trace,
    said: Option<String>,
    /// For each call: its id, and the first of the calls made together with it.
    made: Vec<(Text, usize)>,
    /// The first of the parallel calls that are being made now.
    batch: Option<usize>,
    /// The first call of the latest batch that has no outcome.
    next_open: usize,
    /// Built only when outcomes come out of order.
    by_id: HashMap<Text, VecDeque<usize>>,
    indexed: usize,
}

impl Conversation {
    fn add(&mut self, turn: Turn) {
        let batch = self.batch.take();
        match turn {
            Turn::Reply => {}
            Turn::User(text) if text.is_empty() => {}
            Turn::User(text) => {
                let words = if self.made.is_empty() {
                    &mut self.trace.request
                } else {
                    self.said.get_or_insert_default()
                };
                if words.is_empty() { *words = text } else { words.extend(["\n", &text]) }
            }
            Turn::Call { id, tool, args } => {
                let first = batch.unwrap_or(self.made.len());
                (self.batch, self.next_open) = (Some(first), first);
                self.made.push((id, first));
                self.trace.calls.push(Call { tool, args, said: self.said.take(), ..Call::default() });
            }
            Turn::Outcome { id, outcome } => {
                let Some(at) = self.answered_by(&id) else { return };
                let calls = &mut self.trace.calls;
                (calls[at].outcome, calls[at].overlaps) = (Some(outcome), calls.len() - 1 - at);
                while calls.get(self.next_open).is_some_and(|call| call.outcome.is_some()) {
                    self.next_open += 1;
                }
            }
        }
    }

    /// The first open call in the latest batch that has this id. An empty or unknown id goes by position.
    fn answered_by(&mut self, id: &Text) -> Option<usize> {
        let by_position = self.made.get(self.next_open).map(|(open, _)| (self.next_open, open == id));
        if id.is_empty() || matches!(by_position, Some((_, true))) {
            return by_position.map(|(at, _)| at);
        }
        for (at, (id, batch)) in self.made.iter().enumerate().skip(self.indexed) {
            let calls = self.by_id.entry(id.clone()).or_default();
            if calls.back().is_some_and(|earlier| earlier < batch) {
                calls.clear();
            }
            calls.push_back(at);
        }
        self.indexed = self.made.len();
        match self.by_id.get_mut(id) {
            Some(calls) => {
                std::iter::from_fn(|| calls.pop_front()).find(|at| self.trace.calls[*at].outcome.is_none())
            }
            None => by_position.map(|(at, _)| at),
        }
    }
}
