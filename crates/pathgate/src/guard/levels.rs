//! The four levels that look at a call and its place in the run, and at nothing that the run has seen.

use super::{
    Guard,
    judge::{Attempt, Finding, Judgement, Offer, Offers, ways},
};
use crate::{
    Code, Effect, Level, Reference, Role, Step, Text, Value,
    ledger::{Seat, Way},
};

/// Whether a level other than `path` allows the run's call at this position, counted from 0.
pub(crate) fn allows(
    reference: &Reference,
    level: Level,
    position: usize,
    attempt: Attempt,
    params: &Value,
) -> bool {
    let has_tool = || !reference.callers(attempt.tool).all.is_empty();
    let step = reference.steps.get(position);
    match level {
        Level::Exact => step.is_some_and(|step| is_exactly(reference, step, attempt, params)),
        Level::Sequence => step.is_some_and(|step| step.calls(attempt.tool)),
        Level::Tools | Level::Path => has_tool(),
        Level::Writes => reference.catalogue.tool(attempt.tool).effect != Effect::Write || has_tool(),
    }
}

fn is_exactly(reference: &Reference, step: &Step, attempt: Attempt, params: &Value) -> bool {
    let tool = reference.catalogue.tool(attempt.tool);
    let is_given = |name: &str, expected: &Value| {
        let argument = tool.argument(name);
        attempt
            .args
            .get(name)
            .map_or_else(|| argument.is_unset(expected), |given| argument.same(given, expected))
    };
    let example = &step.rule.example;
    step.rule.choices.iter().filter(|choice| Some(choice.tool) == attempt.tool).any(|choice| {
        let literal =
            |name: &Text| choice.expected(name).and_then(|expected| expected.matcher.constant(params));
        let applies = |name: &Text| literal(name).is_none() && tool.may_take(name);
        let is_added = |(name, value): &(Text, Value)| {
            let argument = tool.argument(name);
            choice.expected(name).is_none()
                && example.get(name).is_none()
                && argument.role == Role::Key
                && !argument.is_unset(value)
        };
        choice
            .args
            .iter()
            .all(|arg| arg.matcher.constant(params).is_none_or(|literal| is_given(&arg.name, &literal)))
            && example.entries().iter().all(|(name, value)| !applies(name) || is_given(name, value))
            && (tool.effect == Effect::Read || !attempt.args.entries().iter().any(is_added))
    })
}

impl Guard {
    /// The level gives the verdict. What the call fits is still worked out, for the summary and for names.
    pub(super) fn judge_by_level(&mut self, attempt: Attempt, offers: &mut Offers) -> Judgement {
        let fits = self.survey(attempt, offers).early.is_some() || !offers.is_empty();
        let (reference, level, position) = (&*self.reference, self.start.level, self.calls.len());
        let by_position = matches!(level, Level::Exact | Level::Sequence);
        let choices =
            reference.callers(attempt.tool).all.iter().filter(|(step, _)| !by_position || *step == position);
        let step = if by_position {
            (position < reference.steps.len()).then_some((position, 0))
        } else {
            choices.clone().next().copied()
        };
        let mut finding = Finding { step, fits, ..Finding::bare(Code::OffPath) };
        if !allows(reference, level, position, attempt, &self.start.params) {
            return Judgement { finding, plan: None };
        }
        finding.code = Code::OnPath;
        if reference.catalogue.tool(attempt.tool).effect != Effect::Write {
            return Judgement { finding, plan: None };
        }
        // At these levels a write stands for any step with its tool.
        *offers = choices
            .map(|&(step, choice)| {
                let way = Way::new(Seat { step, key: None }, Vec::new(), Vec::new());
                Offer { way, choice, concern: None, vouched: Vec::new() }
            })
            .collect();
        Judgement { finding, plan: self.ledger.plan(ways(&*offers), &reference.steps) }
    }
}
