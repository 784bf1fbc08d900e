//! What a call takes when it is allowed: its seat, and the names that its result will go to.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{
    Entry, Guard, State,
    judge::{Attempt, Finding, Judgement, Offer, Offers, ways},
    validity::Invalid,
};
use crate::{
    Code, Effect, Level, Role, Verdict,
    evidence::Planting,
    ledger::{Plan, Ways},
};

impl Guard {
    /// Judges the next call, and admits it if it is allowed.
    pub(super) fn settle(&mut self, attempt: Attempt, invalid: Option<Invalid>) -> (Finding, State) {
        let deny = |code| (Finding::bare(code), State::Denied);
        if invalid.is_some() || self.broken {
            return deny(if invalid.is_some() { Code::InvalidCall } else { Code::Internal });
        }
        let settled = catch_unwind(AssertUnwindSafe(|| {
            let mut offers = Offers::new();
            let Judgement { finding, plan } = match self.start.level {
                Level::Path => self.judge(attempt, &mut offers),
                _ => self.judge_by_level(attempt, &mut offers),
            };
            let state = match finding.code.verdict() {
                Verdict::Allow => self.admit(self.calls.len(), attempt, &mut offers, plan),
                Verdict::Ask => State::Asking(offers.into()),
                Verdict::Deny => State::Denied,
            };
            (finding, state)
        }));
        self.broken = settled.is_err();
        settled.unwrap_or_else(|_| deny(Code::Internal))
    }

    /// Takes an ask as approved, if its step is still open.
    pub(super) fn grant(&mut self, call: usize) {
        let Entry { state: State::Asking(offers), finding, tool, args, .. } = &self.calls[call] else {
            return;
        };
        let (mut offers, steps) = (Offers::clone(offers), &self.reference.steps);
        let retry =
            || (finding.code == Code::Retry).then(|| self.ledger.plan_retry(&ways(&offers), steps))?;
        self.calls[call].state = match self.ledger.plan(ways(&offers), steps).or_else(retry) {
            None if !offers.is_empty() => State::Overtaken,
            plan => self.admit(call, Attempt { tool: *tool, args: &args.clone() }, &mut offers, plan),
        };
    }

    fn admit(
        &mut self,
        call: usize,
        Attempt { tool, args }: Attempt,
        offers: &mut Offers,
        plan: Option<Plan>,
    ) -> State {
        let steps = &self.reference.steps;
        let (mut claim, mut ambiguous) = (None, false);
        let tool = self.reference.catalogue.tool(tool);
        if tool.effect == Effect::Write {
            for (name, value) in args.entries() {
                let is_open = |offer: &Offer| {
                    steps[offer.way.seat.step].rule.choices[offer.choice]
                        .expected(name)
                        .is_none_or(|expected| expected.is_open)
                };
                if offers.iter().all(is_open) && (tool.argument(name).role != Role::Key || !offers.is_empty())
                {
                    self.origins.planted.add(
                        name,
                        value,
                        Planting { call, observations: self.observations.len() },
                    );
                }
            }
            if plan.is_none() || offers.len() > 1 {
                offers.retain(|offer| plan.as_ref().is_some_and(|plan| plan.has_step(offer.way.seat.step)));
            }
            ambiguous = offers.windows(2).any(|pair| pair[0].way.seat.step != pair[1].way.seat.step);
            claim = plan.map(|plan| self.ledger.commit(call, plan));
        } else if offers.iter().any(|offer| !offer.way.pins().is_empty()) {
            // A read takes no seat, but what it relied on must stay where it is.
            let groups = offers.chunk_by(|left, right| left.way.seat.step == right.way.seat.step);
            let holds = |group: &&[Offer]| {
                let ways: Ways = ways(*group);
                ways.iter().any(|way| way.pins().is_empty())
                    || self.ledger.has_conditional(&ways)
                    || self.ledger.plan(ways, steps).map(|plan| self.ledger.commit(call, plan)).is_some()
            };
            *offers = groups.filter(holds).flatten().cloned().collect();
        }
        let mut names: Vec<(usize, _)> = Vec::new();
        for Offer { way, vouched, .. } in offers {
            let step = way.seat.step;
            if steps[step].rule.name.is_some() && names.last().is_none_or(|(last, _)| *last != step) {
                names.push((step, std::mem::take(vouched)));
            }
        }
        State::Allowed { claim, names: names.into(), ambiguous }
    }
}
