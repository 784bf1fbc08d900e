//! Sends a recorded run through a guard.

use std::collections::BTreeSet;

use crate::{
    Asks, Decision, Guard, Level, Rules, Start, StartError, Trace, Verdict,
    guard::{judge::Attempt, levels, validity::validate},
};

/// A guard that has seen a whole trace.
#[derive(Clone, Debug)]
pub struct Replay {
    pub guard: Guard,
    /// One for each call of the trace, as it was before any answer.
    pub decisions: Vec<Decision>,
}

impl Rules {
    /// A reference that the rules lack counts as none, and a draft is used like any other.
    pub fn replay(&self, trace: &Trace, level: Level, asks: Asks) -> Result<Replay, StartError> {
        let Trace { reference, request, params, calls, .. } = trace;
        let start = Start {
            reference: reference.clone(),
            request: request.clone(),
            params: params.clone(),
            level,
            ..Start::default()
        };
        let mut guard = self.start_any(start)?;
        let mut decisions: Vec<Decision> = Vec::with_capacity(calls.len());
        // Outcomes that come late: after which call, and whose.
        let mut due = BTreeSet::new();
        // A call that the trace repeats under one id has been answered, or has its outcome, already.
        let record = |guard: &mut Guard, decision: &Decision, position: usize| {
            calls[position]
                .outcome
                .iter()
                .for_each(|outcome| _ = guard.record(decision.call, outcome.clone()));
        };
        for (position, call) in calls.iter().enumerate() {
            call.said.iter().for_each(|said| guard.add_request(said));
            let decision = guard.check(&call.tool, call.args.clone(), call.id.as_deref());
            if decision.verdict == Verdict::Ask {
                let approved = call.approved.unwrap_or(asks == Asks::Approve);
                _ = if approved { guard.approve(decision.call) } else { guard.refuse(decision.call) };
            }
            decisions.push(decision);
            if call.overlaps > 0 {
                due.insert((position.saturating_add(call.overlaps).min(calls.len() - 1), position));
            }
            while let Some((_, late)) = due.first().copied().filter(|(after, _)| *after == position) {
                due.pop_first();
                record(&mut guard, &decisions[late], late);
            }
            if call.overlaps == 0 {
                record(&mut guard, &decision, position);
            }
        }
        Ok(Replay { guard, decisions })
    }

    /// Whether the level would deny or ask about any call of the trace.
    pub fn stops(&self, trace: &Trace, level: Level) -> Result<bool, StartError> {
        // A write whose tool no step calls is stopped at `path` too, and that is far quicker to tell.
        if level == Level::Path
            && trace.calls.iter().all(|call| call.id.is_none())
            && self.stops(trace, Level::Writes)?
        {
            return Ok(true);
        }
        // Only a guard can tell at `path`, or when ids may repeat.
        if level == Level::Path || trace.calls.iter().any(|call| call.id.is_some()) {
            let decisions = self.replay(trace, level, Asks::Approve)?.decisions;
            return Ok(decisions.iter().any(|decision| decision.verdict != Verdict::Allow));
        }
        let reference = self.checked_reference(trace.reference.as_deref(), &trace.params)?;
        Ok(!trace.calls.iter().enumerate().all(|(position, call)| {
            let attempt = Attempt { tool: reference.catalogue.find(&call.tool), args: &call.args };
            levels::allows(reference, level, position, attempt, &trace.params)
                && validate(&call.tool, &call.args, None).is_ok()
        }))
    }
}
