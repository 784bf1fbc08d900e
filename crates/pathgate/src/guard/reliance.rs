//! Which earlier writes a call relies on, where those could sit in several steps.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::{Guard, judge::Attempt};
use crate::{
    Step,
    fit::{Fitted, Pin},
    limits,
};

impl Guard {
    /// Whether the step reads or comes after a write that could equally sit elsewhere.
    pub(super) fn may_rely_on_ambiguous(&self, step: usize) -> bool {
        let steps = &self.reference.steps;
        let is_ambiguous =
            |needed: &usize| self.named.get(*needed).is_some_and(|named| !named.ambiguous.is_empty());
        steps[step].dependencies(steps).iter().any(is_ambiguous)
    }

    /// The least sets of pins under which the call fits the step in order.
    pub(super) fn reliances(
        &mut self,
        attempt: Attempt,
        step: usize,
        choice: usize,
    ) -> Vec<(Vec<Pin>, Fitted)> {
        let (steps, mut held) = (&self.reference.steps, self.ledger.recent_pins());
        let needed = steps[step].dependencies(steps);
        held.retain(|(_, step)| needed.contains(step));
        least_sets(limits::RELIANCES, held, |pins| {
            let fitted = self.fitter(attempt, Some(pins)).fit_pinned(step, choice)?;
            self.in_order(step, pins).map(|()| fitted)
        })
    }

    /// A least set of pins under which the step's `after` is met.
    pub(super) fn pins_for_order(&self, step: usize) -> Option<Vec<Pin>> {
        least_sets(1, Vec::new(), |pins| self.in_order(step, pins)).pop().map(|(pins, ())| pins)
    }

    /// Whether the step's `after` is met. If not, the newest writes that would help.
    pub(super) fn in_order(&self, step: usize, pins: &[Pin]) -> Result<(), Vec<Pin>> {
        let Step { rule, base } = &self.reference.steps[step];
        let mut lacking = None;
        for earlier in rule.after.iter().map(|earlier| base + earlier) {
            let named = self.named.get(earlier).ok_or(Vec::new())?;
            let needed = self.reference.steps[earlier].rule.min.max(1);
            let pinned = pins.iter().filter(|(_, step)| *step == earlier).count();
            if named.results.len() - named.ambiguous.len() + pinned < needed {
                let newest = named.ambiguous.iter().rev().take(needed.saturating_add(limits::RELIANCES));
                let helpful: Vec<_> = newest.map(|call| (*call, earlier)).collect();
                // The scarcest first, or a step with many to choose from would take the few that another needs.
                lacking = lacking.into_iter().chain([helpful]).min_by_key(Vec::len);
            }
        }
        lacking.map_or(Ok(()), Err)
    }
}

/// Sets that pass the test, in which no write sits twice: first one that builds on the pins that are `held`, then the smallest.
///
/// A test that fails gives pins of which it needs one. No others are tried.
fn least_sets<T>(
    most: usize,
    held: Vec<Pin>,
    mut test: impl FnMut(&[Pin]) -> Result<T, Vec<Pin>>,
) -> Vec<(Vec<Pin>, T)> {
    let mut found: Vec<(Vec<Pin>, T)> = Vec::new();
    if !held.is_empty() {
        found.extend(with_newest(held, &mut test).map(|passed| without_needless(passed, &mut test)));
    }
    let (mut queue, mut queued) = (VecDeque::from([Vec::new()]), HashSet::default());
    while found.len() < most
        && let Some(set) = queue.pop_front()
    {
        if found.iter().any(|(fewer, _)| fewer.iter().all(|pin| set.contains(pin))) {
            continue;
        }
        match test(&set) {
            Ok(passed) => found.push((set, passed)),
            Err(missed) if queued.len() < limits::PLACEMENTS => {
                queue.extend(larger_sets(&set, missed).filter(|larger| queued.insert(larger.clone())));
            }
            Err(_) => {}
        }
    }
    // Past the limit, a step that needs many writes can still have the newest ones.
    if found.is_empty() && queued.len() >= limits::PLACEMENTS {
        found.extend(with_newest(Vec::new(), &mut test));
    }
    found
}

/// Adds the newest pin that the test misses until it passes.
fn with_newest<T>(
    mut set: Vec<Pin>,
    test: &mut impl FnMut(&[Pin]) -> Result<T, Vec<Pin>>,
) -> Option<(Vec<Pin>, T)> {
    while set.len() <= limits::PLACEMENTS {
        let larger = match test(&set) {
            Ok(passed) => return Some((set, passed)),
            Err(missed) => larger_sets(&set, missed).next()?,
        };
        set = larger;
    }
    None
}

fn without_needless<T>(
    mut least: (Vec<Pin>, T),
    test: &mut impl FnMut(&[Pin]) -> Result<T, Vec<Pin>>,
) -> (Vec<Pin>, T) {
    for at in (0..least.0.len()).rev() {
        let fewer = [&least.0[..at], &least.0[at + 1..]].concat();
        if let Ok(passed) = test(&fewer) {
            least = (fewer, passed);
        }
    }
    least
}

/// The set with each one of the pins, newest first. A set is sorted.
fn larger_sets(set: &[Pin], mut pins: Vec<Pin>) -> impl Iterator<Item = Vec<Pin>> {
    pins.sort_unstable();
    pins.dedup();
    pins.into_iter().rev().filter_map(|pin| {
        let at = set.binary_search_by_key(&pin.0, |(call, _)| *call).err()?;
        Some([&set[..at], &[pin], &set[at..]].concat())
    })
}
