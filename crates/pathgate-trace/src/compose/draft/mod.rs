//! A first reference from good runs.
//!
//! Bindings are proposed loosely, then tried by replaying the runs: only the engine knows what a matcher accepts.

mod lineup;
mod origins;
mod plan;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use pathgate::{Asks, Code, Level, Replay, Rules, Source, Status, Text, Trace, Verdict};

use self::plan::Plan;
use super::{ComposeError, Names, catalogue::Catalogue, compile, outline, source};
use crate::rules;

#[derive(Debug)]
pub struct Draft {
    /// A rules file.
    pub text: String,
    pub references: usize,
    /// How many of the runs conform to it.
    pub conforming: usize,
    /// Calls that made no step, as they failed or their arguments are missing or invalid.
    pub calls_left_out: usize,
}

struct Task {
    name: String,
    traces: Vec<Trace>,
    plan: Plan,
}

const HEAD: &str =
    "# Drafted by `pathgate draft`. Runs that agree are not thereby right: review each step and each line
# marked `guess`, then remove `draft: true`. Until then this can be replayed, but not enforced.
pathgate: 1
";
/// Each round tries the next matcher of an argument of every step that failed.
const ROUNDS: usize = 64;

/// Drafts a reference for each `reference` that the traces name, or `task` if they name none.
///
/// Tools described in `described`, a rules file or folder, are used as they are and are not written again.
pub fn draft(traces: Vec<Trace>, described: Option<&Path>) -> Result<Draft, ComposeError> {
    let beside = described.map(rules::catalogue_sources).transpose()?.unwrap_or_default();
    let mut catalogue = Catalogue::new(&beside);
    let calls = || traces.iter().flat_map(|trace| &trace.calls);
    calls().filter(|call| !call.tool.is_empty()).for_each(|call| catalogue.note_call(&call.tool, &call.args));
    let calls_left_out = calls().filter(|call| !lineup::is_usable(call)).count();
    let mut tasks = tasks(traces, &catalogue, &beside)?;
    let mut round = 0;
    loop {
        let text = write(&tasks, catalogue.clone());
        let rules = compile(beside.iter().chain([&source(Path::new("draft"), text.clone())]))?;
        let (mut conforming, mut has_changed) = (0, false);
        for task in &mut tasks {
            let (count, changed) = task.try_out(&rules)?;
            (conforming, has_changed) = (conforming + count, has_changed | changed);
        }
        round += 1;
        if !has_changed || round == ROUNDS {
            return Ok(Draft { text, references: tasks.len(), conforming, calls_left_out });
        }
    }
}

fn replay(rules: &Rules, trace: &Trace) -> Result<Replay, ComposeError> {
    rules.replay(trace, Level::Path, Asks::Approve).map_err(|error| ComposeError::Other(error.to_string()))
}

/// A call that made no step must not take another's place. Without its tool it is denied, and what the user said stays.
fn without_unusable(trace: &Trace) -> Trace {
    let mut trace = trace.clone();
    trace
        .calls
        .iter_mut()
        .filter(|call| !lineup::is_usable(call))
        .for_each(|call| call.tool = Text::default());
    trace
}

fn tasks(traces: Vec<Trace>, catalogue: &Catalogue, beside: &[Source]) -> Result<Vec<Task>, ComposeError> {
    let mut by_reference = BTreeMap::<String, Vec<Trace>>::new();
    for trace in traces {
        let id = trace.reference.clone().filter(|id| !id.is_empty());
        by_reference.entry(id.unwrap_or("task".into())).or_default().push(trace);
    }
    // A new version of a reference must load beside the old one.
    let mut names = Names::default();
    if !beside.is_empty() {
        compile(beside)?.references().for_each(|reference| _ = names.unique(reference.id()));
    }
    let task = |(id, mut traces): (String, Vec<Trace>)| {
        let name = names.unique(id.rsplit('/').find(|part| !part.is_empty()).unwrap_or("task"));
        traces.iter_mut().for_each(|trace| trace.reference = Some(name.clone()));
        Ok(Task { plan: Plan::new(&traces, catalogue).map_err(ComposeError::Other)?, name, traces })
    };
    by_reference.into_iter().map(task).collect()
}

fn write(tasks: &[Task], mut catalogue: Catalogue) -> String {
    let reference = |task: &Task| outline::Reference {
        name: task.name.clone(),
        description: task.traces[0].request.lines().next().unwrap_or_default().chars().take(200).collect(),
        ..task.plan.reference(&mut catalogue)
    };
    let references: Vec<_> = tasks.iter().map(reference).collect();
    format!("{HEAD}{}{}", catalogue.section(), outline::section(&references))
}

impl Task {
    /// Gives up the matchers that stop one of the runs. Says how many conform, and whether anything changed.
    fn try_out(&mut self, rules: &Rules) -> Result<(usize, bool), ComposeError> {
        let (mut conforming, mut failed, mut repeated) = (0, BTreeSet::new(), BTreeSet::new());
        let sources = self.plan.sources();
        for (trace, steps) in self.traces.iter().zip(&self.plan.steps_of) {
            let whole = replay(rules, trace)?;
            conforming += usize::from(whole.guard.finish().status == Status::Conforms);
            let Replay { guard, decisions, .. } =
                if steps.contains(&None) { replay(rules, &without_unusable(trace))? } else { whole };
            // Explaining each call of a loop would be slow, and the next round shows what else fails.
            let mut stopped = BTreeSet::new();
            for (decision, step) in decisions.iter().zip(steps).filter(|(it, _)| it.verdict != Verdict::Allow)
            {
                let Some(step) = *step else { continue };
                if decision.code == Code::StepUsed && self.plan.forbids_repeats(step) {
                    repeated.insert(step);
                } else if stopped.insert(step) {
                    let explanation = guard.explain(decision);
                    failed.insert((
                        step,
                        explanation.argument.filter(|_| explanation.step.is_none_or(|at| at == step)),
                    ));
                }
                // A denied call gives no result, so what follows it says nothing yet.
                if decision.verdict == Verdict::Deny && sources.contains(&step) {
                    break;
                }
            }
        }
        repeated.iter().for_each(|step| self.plan.allow_repeats(*step));
        let changes =
            failed.into_iter().filter(|(step, argument)| self.plan.give_up(*step, argument.as_deref()));
        Ok((conforming, changes.count() + repeated.len() > 0))
    }
}
