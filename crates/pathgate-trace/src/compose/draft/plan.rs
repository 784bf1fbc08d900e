//! The steps of a draft, each argument with its matchers to try.

use std::ops::RangeInclusive;

use foldhash::{HashMap, HashSet};
use pathgate::{Call, Effect, Text, Trace, Value};

use super::{
    lineup::{self, Made, line_up},
    origins::{self, Need, Proposal, Run, Sample},
};
use crate::compose::{
    Names,
    catalogue::Catalogue,
    outline::{self, Reference, Step},
};

pub(super) struct Plan {
    steps: Vec<PlannedStep>,
    /// The name that each step takes if another uses its result.
    names: Vec<String>,
    /// For each run, the step of each call.
    pub(super) steps_of: Vec<Vec<Option<usize>>>,
}

struct PlannedStep {
    tool: Text,
    /// For a write.
    times: Option<RangeInclusive<usize>>,
    repeats: bool,
    first_args: Value,
    args: Vec<Argument>,
}

pub(super) struct Argument {
    name: Text,
    /// Best last, so that one which fails is popped. None leaves the argument without a matcher.
    options: Vec<Option<Proposal>>,
}

impl Plan {
    pub(super) fn new(traces: &[Trace], catalogue: &Catalogue) -> Result<Self, String> {
        let (calls_of, steps_of) = line_up(traces, catalogue)?;
        let call = |(run, at): Made| &traces[run].calls[at];
        let mut names = Names::default();
        let names: Vec<_> =
            calls_of.iter().map(|calls| names.unique(&step_name(&call(calls[0]).tool))).collect();
        let runs: Vec<_> =
            traces.iter().zip(&steps_of).map(|(trace, steps)| Run::new(trace, steps)).collect();
        let plan_step = |calls: &Vec<Made>| {
            let Call { tool, args: first_args, .. } = call(calls[0]).clone();
            let effect = catalogue.effect(&tool);
            let mut samples: Vec<(&Text, Vec<Sample>)> = Vec::new();
            let mut positions = HashMap::default();
            for &(run, at) in calls.iter().filter(|_| effect != Effect::Read) {
                for (name, value) in
                    call((run, at)).args.entries().iter().filter(|(_, value)| !outline::is_unset(value))
                {
                    let position = *positions.entry(name).or_insert(samples.len());
                    if position == samples.len() {
                        samples.push((name, Vec::new()));
                    }
                    samples[position].1.push(Sample { run: &runs[run], call: at, value });
                }
            }
            let argument = |(name, samples): (&Text, Vec<Sample>)| {
                let mut options: Vec<_> = if catalogue.is_key(&tool, name) {
                    origins::proposals(name, &samples, &names).into_iter().rev().map(Some).collect()
                } else {
                    // Prose is left open, unless its links then make the run's own call ask.
                    vec![Some(origins::as_seen(&samples)), None]
                };
                for proposal in options.iter_mut().flatten().filter(|_| samples.len() < calls.len()) {
                    proposal.matcher = outline::optional(&proposal.matcher);
                }
                Argument { name: name.clone(), options }
            };
            let args = samples.into_iter().map(argument).collect();
            PlannedStep {
                times: (effect == Effect::Write).then(|| lineup::times(calls, traces.len())),
                repeats: false,
                tool,
                first_args,
                args,
            }
        };
        Ok(Self { steps: calls_of.iter().map(plan_step).collect(), names, steps_of })
    }

    /// Moves on to the next matcher for an argument, or for all if it is not known which failed. False if none is left.
    pub(super) fn give_up(&mut self, step: usize, argument: Option<&str>) -> bool {
        let args = &mut self.steps[step].args;
        let can_move = |arg: &Argument| arg.options.len() > 1;
        let named = argument.filter(|name| args.iter().any(|arg| arg.name == *name && can_move(arg)));
        let is_bound = |arg: &Argument| matches!(arg.options.last(), Some(Some(_)));
        let failed = args
            .iter_mut()
            .filter(|arg| can_move(arg) && named.map_or(is_bound(arg), |name| arg.name == name));
        failed.filter_map(|arg| arg.options.pop()).count() > 0
    }

    /// Whether the step is a loop that may not make the same write again.
    pub(super) fn forbids_repeats(&self, step: usize) -> bool {
        let PlannedStep { times, repeats, .. } = &self.steps[step];
        !repeats && times.as_ref().is_some_and(|times| *times.end() > 1)
    }

    pub(super) fn allow_repeats(&mut self, step: usize) {
        self.steps[step].repeats = true;
    }

    /// The steps whose results others use.
    pub(super) fn sources(&self) -> HashSet<usize> {
        let source = |need: &Need| match need {
            Need::Result { step, .. } => Some(*step),
            Need::Param(_) => None,
        };
        self.needs().filter_map(source).collect()
    }

    fn needs(&self) -> impl Iterator<Item = &Need> {
        self.steps
            .iter()
            .flat_map(|step| &step.args)
            .filter_map(Argument::chosen)
            .flat_map(|chosen| &chosen.needs)
    }

    /// The reference as it now stands. What it needs of guessed tools is added to the catalogue.
    pub(super) fn reference(&self, catalogue: &mut Catalogue) -> Reference {
        let (mut steps, mut params): (Vec<_>, _) =
            (self.steps.iter().map(PlannedStep::outline).collect(), Vec::new());
        for need in self.needs() {
            match need {
                Need::Param(name) if params.contains(name) => {}
                Need::Param(name) => params.push(name.clone()),
                Need::Result { step, is_yaml, trusted } => {
                    steps[*step].name = Some(self.names[*step].clone());
                    if let Some(guess) = catalogue.guess_mut(&steps[*step].tool) {
                        guess.has_yaml_result |= is_yaml;
                        guess.trusted.extend(trusted.clone());
                    }
                }
            }
        }
        Reference { params, is_draft: true, steps: Some(steps), ..Reference::default() }
    }
}

impl Argument {
    fn chosen(&self) -> Option<&Proposal> {
        self.options.last()?.as_ref()
    }
}

impl PlannedStep {
    fn outline(&self) -> Step {
        let matchers =
            self.args.iter().filter_map(|arg| Some((arg.name.clone(), arg.chosen()?.matcher.clone())));
        let args: Vec<_> = matchers.collect();
        let by_name: HashMap<_, _> = args.iter().map(|(name, matcher)| (name, matcher)).collect();
        let is_open = |(name, value): &&(Text, Value)| by_name.get(name) != Some(&&outline::literal(value));
        let example = self.first_args.entries().iter().filter(is_open).cloned().collect();
        Step {
            tool: self.tool.clone(),
            name: None,
            times: self.times.clone(),
            repeats: self.repeats,
            args,
            example,
        }
    }
}

/// The tool's name, without what a `$name` cannot hold, and clear of the names that rules give a meaning.
fn step_name(tool: &str) -> String {
    let name = tool.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let is_taken = matches!(name.as_str(), "value" | "args" | "request" | "task" | "known");
    if is_taken || !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        format!("step_{name}")
    } else {
        name
    }
}
