//! Puts a run's spans in order of time, and tells the user's words from other text in the user's role.

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use pathgate::{Text, Trace, Value};

use super::{Activity, Deed};
use crate::{
    conversation::{self, Turn},
    formats::Key,
};

pub(crate) fn trace_of(header: Trace, mut activities: Vec<Activity>) -> Trace {
    drop_copies(&mut activities);
    activities.sort_by_key(|activity| (activity.start, matches!(activity.deed, Deed::Tool { .. })));
    let (mut speaker, mut input) = (Speaker::default(), None);
    let mut turns = Vec::with_capacity(2 * activities.len());
    for (at, Activity { trace, start, end, deed, .. }) in activities.into_iter().enumerate() {
        match deed {
            Deed::Tool { tool, args, outcome } => {
                speaker.note_tool(trace, end);
                let id = Text::from(at.to_string());
                turns.push((start, Turn::Call { id: id.clone(), tool, args }));
                turns.push((end, Turn::Outcome { id, outcome }));
            }
            Deed::Prompt(texts) => {
                turns.extend(speaker.new_words(trace, start, texts).map(|words| (start, Turn::User(words))))
            }
            Deed::Input(text) => input = input.or(Some(text).filter(|text| !text.is_empty())),
        }
    }
    turns.sort_by_key(|(time, _)| *time);
    let mut trace = conversation::trace_of(header, turns.into_iter().map(|(_, turn)| turn));
    if trace.request.is_empty() {
        trace.request = input.unwrap_or_default().into();
    }
    trace
}

/// A span may be exported twice, and a call traced by two libraries has one span directly inside the other.
fn drop_copies(activities: &mut Vec<Activity>) {
    fn tool_of(activity: &Activity) -> Option<(&Text, &Value)> {
        match &activity.deed {
            Deed::Tool { tool, args, .. } => Some((tool, args)),
            _ => None,
        }
    }
    let mut seen = HashSet::with_capacity(activities.len());
    let mut tools = HashMap::with_capacity(activities.len());
    let mut is_first = |activity| {
        let (&Activity { id, start, .. }, tool) = (activity, tool_of(activity));
        let is_first = id.is_none() || seen.insert((id, start, tool));
        tools.extend(id.zip(tool).filter(|_| is_first));
        is_first
    };
    let mut kept: Vec<bool> = activities.iter().map(&mut is_first).collect();
    for (activity, is_kept) in activities.iter().zip(&mut kept) {
        let outer = activity
            .parent
            .filter(|parent| Some(*parent) != activity.id)
            .and_then(|parent| tools.get(&parent));
        *is_kept &= !outer
            .zip(tool_of(activity))
            .is_some_and(|(outer, inner)| outer.0 == inner.0 && (outer.1 == inner.1 || inner.1.is_null()));
    }
    let mut kept = kept.into_iter();
    activities.retain(|_| kept.next() == Some(true));
}

/// A sub-agent's task and a tool's result can both reach a model in the user's role. Neither may join the request.
#[derive(Default)]
struct Speaker {
    /// The user's side of the main conversation, as last seen.
    known: Vec<Text>,
    traces: HashSet<Key>,
    tools_end: Option<i128>,
    has_tool_run: bool,
}

impl Speaker {
    fn note_tool(&mut self, trace: Key, end: i128) {
        self.traces.insert(trace);
        (self.tools_end, self.has_tool_run) = (self.tools_end.max(Some(end)), true);
    }

    /// A prompt has new words of the user's when it opens a trace, or carries the conversation on with no tool
    /// run since the last one.
    fn new_words(&mut self, trace: Key, start: i128, texts: Vec<Text>) -> Option<String> {
        let opens_trace = self.traces.insert(trace);
        let is_inside_tool = self.tools_end.is_some_and(|end| start < end);
        if is_inside_tool || !(opens_trace || (!self.known.is_empty() && texts.starts_with(&self.known))) {
            return None;
        }
        let has_tool_run = std::mem::take(&mut self.has_tool_run);
        let known = std::mem::replace(&mut self.known, texts);
        let new = match known.len() {
            0 => &self.known[..],
            _ if known == self.known || (has_tool_run && !opens_trace) => return None,
            _ => &self.known[self.known.len() - 1..],
        };
        Some(new.join("\n"))
    }
}
