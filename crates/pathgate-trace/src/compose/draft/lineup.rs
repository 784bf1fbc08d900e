//! Gives each call of several runs its place in one list of steps.

use std::ops::RangeInclusive;

use foldhash::{HashMap, HashSet};
use pathgate::{Call, Effect, Outcome, Text, Trace, Value, limits};

use crate::compose::{catalogue::Catalogue, outline};

/// A run that calls one tool more often than this is in a loop. A step for each call could not be reviewed,
/// and steps with the same bindings would all be tried on every call.
const MOST_ALIKE: usize = 50;

/// A run's place in the list, and a call's place in the run.
pub(super) type Made = (usize, usize);

pub(super) fn is_usable(call: &Call) -> bool {
    !call.tool.is_empty()
        && call.approved != Some(false)
        && call.args.as_map().is_some()
        && !call.args.has_repeated_key()
        && !matches!(call.outcome, Some(Outcome::Error(_)))
}

/// The fewest and the most of a step's calls that one run makes.
pub(super) fn times(calls: &[Made], runs: usize) -> RangeInclusive<usize> {
    let counts = || calls.chunk_by(|left, right| left.0 == right.0).map(<[Made]>::len);
    let fewest = counts().min().filter(|_| counts().count() == runs);
    fewest.unwrap_or(0)..=counts().max().unwrap_or(0)
}

type LinedUp = (Vec<Vec<Made>>, Vec<Vec<Option<usize>>>);

/// All reads of one tool share a step, and so do a loop's calls that set the same key arguments. Any other call
/// takes a step that its run has not used, with the same arguments if there is one.
pub(super) fn line_up(traces: &[Trace], catalogue: &Catalogue) -> Result<LinedUp, String> {
    let (mut calls_of, mut steps_of): LinedUp = Default::default();
    let looped = looped(traces);
    let mut effects: HashMap<&Text, Effect> = HashMap::default();
    let mut by_kind: HashMap<(&Text, Vec<&Text>), Shelf> = HashMap::default();
    let mut by_call: HashMap<(&Text, &Value), Shelf> = HashMap::default();
    for (run, trace) in traces.iter().enumerate() {
        let mut steps = vec![None; trace.calls.len()];
        for (at, call) in trace.calls.iter().enumerate().filter(|(_, call)| is_usable(call)) {
            let is_read =
                *effects.entry(&call.tool).or_insert_with(|| catalogue.effect(&call.tool)) == Effect::Read;
            let in_loop = !is_read && looped.contains(&call.tool);
            let keys = if in_loop { keys_set(call, catalogue) } else { Vec::new() };
            let known = by_kind.entry((&call.tool, keys)).or_default();
            let same = (&call.tool, &call.args);
            let step = match is_read || in_loop {
                true => known.steps.first().copied(),
                false => by_call
                    .get_mut(&same)
                    .and_then(|same| same.first_unused(run, &calls_of))
                    .or_else(|| known.first_unused(run, &calls_of)),
            };
            let step = step.unwrap_or(calls_of.len());
            if step == limits::STEPS {
                return Err(format!("the runs need more than {} steps", limits::STEPS));
            } else if step == calls_of.len() {
                calls_of.push(Vec::new());
                known.steps.push(step);
                by_call.entry(same).or_default().steps.push(step);
            }
            calls_of[step].push((run, at));
            steps[at] = Some(step);
        }
        steps_of.push(steps);
    }
    Ok((calls_of, steps_of))
}

/// Steps in order, which a run goes through once.
#[derive(Default)]
struct Shelf {
    steps: Vec<usize>,
    /// The latest run to look, and how many of the first steps it is known to have used.
    run: usize,
    used: usize,
}

impl Shelf {
    fn first_unused(&mut self, run: usize, calls_of: &[Vec<Made>]) -> Option<usize> {
        if self.run != run {
            (self.run, self.used) = (run, 0);
        }
        let is_used = |step: &&usize| calls_of[**step].last().is_some_and(|(last_run, _)| *last_run == run);
        self.used += self.steps[self.used..].iter().take_while(is_used).count();
        self.steps.get(self.used).copied()
    }
}

fn keys_set<'a>(call: &'a Call, catalogue: &Catalogue) -> Vec<&'a Text> {
    let set = call.args.entries().iter().filter(|(_, value)| !outline::is_unset(value));
    let mut names: Vec<_> =
        set.map(|(name, _)| name).filter(|name| catalogue.is_key(&call.tool, name)).collect();
    names.sort_unstable();
    names
}

fn looped(traces: &[Trace]) -> HashSet<&Text> {
    let mut counts: HashMap<(usize, &Text), usize> = HashMap::default();
    for (run, trace) in traces.iter().enumerate() {
        for call in trace.calls.iter().filter(|call| is_usable(call)) {
            *counts.entry((run, &call.tool)).or_default() += 1;
        }
    }
    counts.into_iter().filter(|(_, count)| *count > MOST_ALIKE).map(|((_, tool), _)| tool).collect()
}
