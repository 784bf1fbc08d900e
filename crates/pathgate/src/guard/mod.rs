//! The guard: follows one run, and gives each call its verdict.

mod admission;
mod claims;
mod events;
mod explain;
pub(crate) mod judge;
pub(crate) mod levels;
mod reading;
mod reliance;
mod sightings;
mod start;
mod summary;
pub(crate) mod validity;

use std::sync::Arc;

use events::Logged;
pub use events::{Event, ResumeError, Saved, trace_of};
pub use explain::Explanation;
use foldhash::HashMap;
use judge::{Attempt, Finding, Offers};
pub use reading::UntrustedRead;
pub use sightings::Seen;
pub use start::{Start, StartError};
pub use summary::{Comparison, Summary};
use validity::{Invalid, validate};

use crate::{
    Code, Effect, Level, Mode, Outcome, Reference, Rules, Text, Value, Verdict,
    evidence::{self, Bound, NamedSteps, Observation, Origins},
    ledger::Ledger,
    limits,
    rules::{catalogue::ToolId, reference::Confirm},
};

/// Follows one run.
///
/// For each call: [`check`](Self::check) it; on an ask, [`approve`](Self::approve) or [`refuse`](Self::refuse) it;
/// run it only if the decision's `may_run` is set; then [`record`](Self::record) its outcome. Calls may overlap.
#[derive(Clone, Debug)]
pub struct Guard {
    rules: Rules,
    reference: Arc<Reference>,
    start: Start,
    /// The request with all that the user added, once they have.
    later_request: Option<String>,
    calls: Vec<Entry>,
    log: Vec<Logged>,
    /// The latest call of each id that has no outcome yet.
    ids: HashMap<Text, usize>,
    observations: Vec<Observation>,
    origins: Origins,
    named: NamedSteps,
    ledger: Ledger,
    steps_hit: Vec<bool>,
    sightings: sightings::WordIndex,
    /// After a panic the indexes may be half built, so nothing more is allowed.
    broken: bool,
}

/// The guard's answer to a call. [`Guard::explain`] puts it in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    /// The call's place in the run, from 0.
    pub call: usize,
    pub verdict: Verdict,
    pub code: Code,
    pub effect: Effect,
    /// The step that the call fits or is nearest to, from 0.
    pub step: Option<usize>,
    /// Whether the host should run the call: it is allowed, or the guard only observes.
    pub may_run: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    #[error("this run has no such call")]
    Unknown,
    #[error("the call is not waiting for an answer")]
    NotAsking,
    #[error("the call already has an outcome")]
    Finished,
}

/// Small, since fresh memory is a good part of what a check costs.
#[derive(Clone, Debug)]
struct Entry {
    tool: Option<ToolId>,
    /// The name of a tool that the catalogue lacks.
    unlisted: Option<Box<Text>>,
    args: Value,
    id: Option<Text>,
    finding: Finding,
    invalid: Option<Invalid>,
    state: State,
    outcome: Option<Box<Outcome>>,
    /// How many results the run had seen when the call was checked.
    observations_before: usize,
}

#[derive(Clone, Debug)]
enum State {
    Denied,
    Asking(Box<Offers>),
    Refused,
    /// Approved, but by then its step was used.
    Overtaken,
    Allowed {
        claim: Option<usize>,
        /// The named steps that its result will go to, with the arguments that each vouches for.
        names: Box<[(usize, Vec<Text>)]>,
        ambiguous: bool,
    },
}

impl Guard {
    /// Gives the verdict, and reserves the step in the same move. An empty id is no id.
    pub fn check(&mut self, tool: &str, args: Value, id: Option<&str>) -> Decision {
        let id = id.filter(|id| !id.is_empty());
        let earlier = id.and_then(|id| self.ids.get(id)).copied();
        let is_same =
            |call: &usize| self.tool_name(&self.calls[*call]) == tool && self.calls[*call].args == args;
        let open = earlier.filter(|call| self.is_open(*call));
        let mut invalid = validate(tool, &args, id).err();
        if self.calls.len() > limits::CALLS {
            return self.decide(limits::CALLS);
        } else if let Some(call) = open.filter(is_same).filter(|_| invalid.is_none()) {
            return self.decide(call);
        } else if open.is_some() || self.calls.len() == limits::CALLS {
            invalid = invalid.or(Some(if open.is_some() { Invalid::OpenId } else { Invalid::TooManyCalls }));
        }
        let repeated = earlier.filter(is_same);
        let attempt = Attempt { tool: self.reference.catalogue.find(tool), args: &args };
        let (finding, state) = self.settle(attempt, invalid);
        // A denial holds no id, but the same call denied again is still one call.
        if let Some(call) = repeated.filter(|call| {
            self.calls[*call].finding.code == finding.code && finding.code.verdict() == Verdict::Deny
        }) {
            return self.decide(call);
        }
        let call = self.calls.len();
        let unlisted = attempt.tool.is_none().then(|| Box::new(tool.into()));
        let (tool, id, observations_before) = (attempt.tool, id.map(Text::new), self.observations.len());
        if let Some(id) = id.clone().filter(|_| open.is_none()) {
            self.ids.insert(id, call);
        }
        self.calls.push(Entry {
            tool,
            unlisted,
            args,
            id,
            finding,
            invalid,
            state,
            outcome: None,
            observations_before,
        });
        self.log.push(Logged::Checked(call));
        if self.start.mode == Mode::Observe {
            self.grant(call);
        }
        self.decide(call)
    }

    /// A person approved the ask. The verdict is `allow`, or `deny` if the step has been used meanwhile.
    pub fn approve(&mut self, call: usize) -> Result<Decision, CallError> {
        let entry = self.unfinished(call)?;
        match entry.state {
            State::Asking(_) => {
                self.log.push(Logged::Approved(call));
                self.grant(call);
            }
            State::Allowed { .. } | State::Overtaken if entry.finding.code.verdict() == Verdict::Ask => {}
            _ => return Err(CallError::NotAsking),
        }
        Ok(self.decide(call))
    }

    /// A person refused the ask, or nobody can answer it.
    pub fn refuse(&mut self, call: usize) -> Result<Decision, CallError> {
        match self.unfinished(call)?.state {
            State::Asking(_) => {
                self.log.push(Logged::Refused(call));
                self.calls[call].state = State::Refused;
            }
            State::Refused => {}
            _ => return Err(CallError::NotAsking),
        }
        Ok(self.decide(call))
    }

    /// Gives a call its outcome, and frees its id. The outcome of a call that was not allowed is never used.
    pub fn record(&mut self, call: usize, outcome: Outcome) -> Result<(), CallError> {
        self.unfinished(call)?;
        let entry = &mut self.calls[call];
        if let Some(id) = entry.id.as_ref().filter(|id| self.ids.get(*id) == Some(&call)) {
            self.ids.remove(id);
        }
        let catalogue = &self.reference.catalogue;
        match (&mut entry.state, &outcome) {
            (State::Allowed { names, ambiguous, .. }, Outcome::Result(result)) => {
                let observation = self.observations.len();
                self.observations.push(Observation::new(
                    call,
                    entry.tool,
                    entry.args.clone(),
                    result.clone(),
                ));
                let seen = evidence::Seen { catalogue, observations: &self.observations };
                for (step, vouched) in std::mem::take(names) {
                    self.named.bind(
                        step,
                        Bound { observation, live: true, ambiguous: *ambiguous, vouched },
                        seen,
                    );
                }
            }
            (State::Allowed { claim: Some(claim), .. }, Outcome::Error(_)) => {
                if catalogue.tool(entry.tool).atomic {
                    self.ledger.give_back(*claim)
                } else {
                    self.ledger.mark_failed(*claim)
                }
            }
            (state @ State::Asking(_), _) => *state = State::Refused,
            _ => {}
        }
        entry.outcome = Some(outcome.into());
        self.log.push(Logged::Recorded(call));
        Ok(())
    }

    /// The user spoke again. It counts as part of the request from now on.
    pub fn add_request(&mut self, text: &str) {
        let request = self.later_request.get_or_insert_with(|| self.start.request.clone());
        request.extend([if request.is_empty() { "" } else { "\n" }, text]);
        let text = Text::new(text);
        self.origins.add_request(text.clone());
        self.log.push(Logged::Said(text.into()));
    }

    /// Whether `check` would allow this read whatever the run has done, so that a host need not wait for the run's log.
    pub fn always_allows(&self, tool: &str, args: &Value) -> bool {
        let id = self.reference.catalogue.find(tool);
        let listed = self.reference.catalogue.tool(id);
        let never_asks =
            |(step, _): &(usize, usize)| matches!(self.reference.steps[*step].rule.confirm, Confirm::Never);
        (listed.effect == Effect::Read && !listed.private && !self.broken && self.calls.len() < limits::CALLS)
            && matches!(self.start.level, Level::Path | Level::Writes)
            && self.reference.callers(id).all.iter().all(never_asks)
            && validate(tool, args, None).is_ok()
    }

    /// The latest call with this id that has no outcome yet.
    pub fn open_call(&self, id: &str) -> Option<Decision> {
        self.ids.get(id).map(|call| self.decide(*call))
    }

    /// The decision on a call as it stands now, after any answer.
    pub fn decision(&self, call: usize) -> Option<Decision> {
        (call < self.calls.len()).then(|| self.decide(call))
    }

    /// A call's tool and arguments.
    pub fn call(&self, call: usize) -> Option<(&str, &Value)> {
        self.calls.get(call).map(|entry| (self.tool_name(entry).as_str(), &entry.args))
    }

    /// A call's outcome, once it is recorded.
    pub fn outcome(&self, call: usize) -> Option<&Outcome> {
        self.calls.get(call)?.outcome.as_deref()
    }

    /// Whether this is an allowed read whose result may replace that of an earlier one. If the host has such a result
    /// and cannot give it, it must record [`Value::unreadable`], or the earlier one stays in force.
    pub fn is_reread(&self, call: usize) -> bool {
        let has_result = |entry: &Entry| matches!(entry.outcome.as_deref(), Some(Outcome::Result(_)));
        let is_read = |it: Decision| it.may_run && it.effect != Effect::Write && it.step.is_some();
        self.decision(call).is_some_and(is_read)
            && self.calls.iter().any(|other| other.tool == self.calls[call].tool && has_result(other))
    }

    pub fn call_count(&self) -> usize {
        self.calls.len()
    }

    /// The user's words so far.
    pub fn request(&self) -> &str {
        self.later_request.as_ref().unwrap_or(&self.start.request)
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    /// What the run is held to. With no reference, it is a blank one.
    pub fn reference(&self) -> &Reference {
        &self.reference
    }

    pub fn effect(&self, tool: &str) -> Effect {
        self.reference.catalogue.tool(self.reference.catalogue.find(tool)).effect
    }

    pub(crate) fn shared_reference(&self) -> Arc<Reference> {
        self.reference.clone()
    }

    fn tool_name<'a>(&'a self, entry: &'a Entry) -> &'a Text {
        entry.unlisted.as_deref().unwrap_or(&self.reference.catalogue.tool(entry.tool).name)
    }

    fn decide(&self, call: usize) -> Decision {
        let Entry { finding, state, tool, .. } = &self.calls[call];
        let observes = self.start.mode == Mode::Observe;
        let (verdict, code) = match state {
            _ if observes => (finding.code.verdict(), finding.code),
            State::Allowed { .. } => (Verdict::Allow, finding.code),
            State::Asking(_) => (Verdict::Ask, finding.code),
            State::Denied | State::Refused => (Verdict::Deny, finding.code),
            State::Overtaken => (Verdict::Deny, Code::StepUsed),
        };
        let (effect, step) =
            (self.reference.catalogue.tool(*tool).effect, finding.step.map(|(step, _)| step));
        Decision { call, verdict, code, effect, step, may_run: observes || verdict == Verdict::Allow }
    }

    fn is_open(&self, call: usize) -> bool {
        matches!(self.calls[call].state, State::Asking(_) | State::Allowed { .. })
    }

    fn unfinished(&self, call: usize) -> Result<&Entry, CallError> {
        let entry = self.calls.get(call).ok_or(CallError::Unknown)?;
        if entry.outcome.is_some() { Err(CallError::Finished) } else { Ok(entry) }
    }
}
