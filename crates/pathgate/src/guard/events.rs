//! A guard's state is a function of its start and its events. Saving, resuming and traces all rest on that.

use serde::{Deserialize, Serialize};

use super::{CallError, Guard, Start, StartError};
use crate::{Call, Code, Mode, Outcome, Rules, Text, Trace, Value, Verdict};

const SAVED_VERSION: u32 = 1;

/// One thing that happened in a run. Calls are numbered from 0, in the order of their `Checked` events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Said { text: Text },
    Checked { tool: Text, args: Value, id: Option<Text>, code: Code },
    Approved { call: usize },
    Refused { call: usize },
    Recorded { call: usize, outcome: Outcome },
}

/// An event whose data the guard holds anyway.
#[derive(Clone, Debug)]
pub(super) enum Logged {
    Said(Box<Text>),
    Checked(usize),
    Approved(usize),
    Refused(usize),
    Recorded(usize),
}

/// A whole run, to be restored under the same rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    pub version: u32,
    pub digest: String,
    pub start: Start,
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ResumeError {
    #[error(transparent)]
    Start(#[from] StartError),
    #[error("the run's events are damaged: {0}")]
    Call(#[from] CallError),
    #[error("the run was saved in format {0}, and this pathgate reads format {SAVED_VERSION}")]
    Version(u32),
    #[error("the run began under other rules: restore it with the rules that it began with")]
    OtherRules,
    #[error("call {} was `{was}` and would now be `{now}`, so the run cannot go on", call + 1)]
    Diverged { call: usize, was: Code, now: Code },
}

impl Rules {
    /// The guard of a run that has had these events.
    pub fn resume(
        &self,
        start: Start,
        events: impl IntoIterator<Item = Event>,
    ) -> Result<Guard, ResumeError> {
        let mut guard = self.start(start)?;
        events.into_iter().try_for_each(|event| guard.apply(event))?;
        Ok(guard)
    }

    pub fn restore(&self, saved: &Saved) -> Result<Guard, ResumeError> {
        match saved.version {
            SAVED_VERSION if saved.digest == self.digest() => {
                self.resume(saved.start.clone(), saved.events.iter().cloned())
            }
            SAVED_VERSION => Err(ResumeError::OtherRules),
            other => Err(ResumeError::Version(other)),
        }
    }
}

impl Guard {
    /// Catches up with an event that another guard of this run had. After an error, drop the guard.
    pub fn apply(&mut self, event: Event) -> Result<(), ResumeError> {
        match event {
            Event::Said { text } => self.add_request(&text),
            Event::Checked { tool, args, id, code: was } => {
                let call = self.calls.len();
                let decision = self.check(&tool, args, id.as_deref());
                // A changed verdict could free a step that has been used.
                if (decision.call, decision.code) != (call, was) {
                    return Err(ResumeError::Diverged { call, was, now: decision.code });
                }
            }
            Event::Approved { call } => drop(self.approve(call)?),
            Event::Refused { call } => drop(self.refuse(call)?),
            Event::Recorded { call, outcome } => self.record(call, outcome)?,
        }
        Ok(())
    }

    pub fn event_count(&self) -> usize {
        self.log.len()
    }

    /// The events from this position on.
    pub fn events(&self, from: usize) -> impl Iterator<Item = Event> {
        self.log.get(from..).unwrap_or_default().iter().filter_map(|logged| {
            Some(match *logged {
                Logged::Said(ref text) => Event::Said { text: Text::clone(text) },
                Logged::Checked(call) => {
                    let entry = &self.calls[call];
                    Event::Checked {
                        tool: self.tool_name(entry).clone(),
                        args: entry.args.clone(),
                        id: entry.id.clone(),
                        code: entry.finding.code,
                    }
                }
                Logged::Approved(call) => Event::Approved { call },
                Logged::Refused(call) => Event::Refused { call },
                Logged::Recorded(call) => Event::Recorded { call, outcome: self.outcome(call)?.clone() },
            })
        })
    }

    pub fn save(&self) -> Saved {
        let digest = self.rules.digest().to_owned();
        Saved { version: SAVED_VERSION, digest, start: self.start.clone(), events: self.events(0).collect() }
    }

    pub fn trace(&self) -> Trace {
        trace_of(&self.start, self.events(0))
    }
}

/// A run as a native trace. Ids are left out: each call is paired with its outcome already.
pub fn trace_of(start: &Start, events: impl IntoIterator<Item = Event>) -> Trace {
    let (mut calls, mut said): (Vec<Call>, Option<String>) = (Vec::new(), None);
    for event in events {
        let checked = calls.len();
        match event {
            Event::Said { text } => {
                said = Some(said.map_or_else(|| text.to_string(), |earlier| format!("{earlier}\n{text}")))
            }
            Event::Checked { tool, args, code, .. } => {
                // Where verdicts are enforced, a denial is a refusal, and so is an ask that nobody answered.
                let approved =
                    (start.mode == Mode::Enforce && code.verdict() != Verdict::Allow).then_some(false);
                calls.push(Call { tool, args, said: said.take(), approved, ..Call::default() });
            }
            Event::Approved { call } | Event::Refused { call } if call < checked => {
                calls[call].approved = Some(matches!(event, Event::Approved { .. }));
            }
            Event::Recorded { call, outcome } if call < checked => {
                (calls[call].outcome, calls[call].overlaps) = (Some(outcome), checked - call - 1);
            }
            _ => {}
        }
    }
    let Start { reference, request, params, .. } = start.clone();
    Trace { reference, request, params, calls, ..Trace::default() }
}
