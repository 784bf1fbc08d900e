//! Which earlier writes a call relies on, where those could sit in several steps.

use std::collections::{BTreeSet, VecDeque};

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
        least_sets(limits::RELIANCES, |pins| {
            let fitted = self.fitter(attempt, Some(pins)).fit_pinned(step, choice)?;
            self.in_order(step, pins).map(|()| fitted)
        })
    }

    /// A least set of pins under which the step's `after` is met.
    pub(super) fn pins_for_order(&self, step: usize) -> Option<Vec<Pin>> {
        least_sets(1, |pins| self.in_order(step, pins)).pop().map(|(pins, ())| pins)
    }

    /// Whether the step's `after` is met. If not, the newest writes that would help.
    pub(super) fn in_order(&self, step: usize, pins: &[Pin]) -> Result<(), Vec<Pin>> {
        let Step { rule, base } = &self.reference.steps[step];
        rule.after.iter().map(|earlier| base + earlier).try_for_each(|earlier| {
            let named = self.named.get(earlier).ok_or(Vec::new())?;
            let needed = self.reference.steps[earlier].rule.min.max(1);
            let pinned = pins.iter().filter(|(_, step)| *step == earlier).count();
            if named.results.len() - named.ambiguous.len() + pinned >= needed {
                return Ok(());
            }
            let newest = named.ambiguous.iter().rev().take(needed.saturating_add(limits::RELIANCES));
            Err(newest.map(|call| (*call, earlier)).collect())
        })
    }
}

/// Sets that pass the test, smallest first, in which no write sits twice.
///
/// A test that fails gives the pins that it missed. Only those can change its answer, so no others are tried.
fn least_sets<T>(most: usize, mut test: impl FnMut(&[Pin]) -> Result<T, Vec<Pin>>) -> Vec<(Vec<Pin>, T)> {
    let (mut queue, mut queued) = (VecDeque::from([Vec::new()]), HashSet::default());
    let (mut found, mut ever_missed): (Vec<(Vec<Pin>, T)>, _) = (Vec::new(), BTreeSet::new());
    while found.len() < most
        && let Some(set) = queue.pop_front()
    {
        if found.iter().any(|(fewer, _)| fewer.iter().all(|pin| set.contains(pin))) {
            continue;
        }
        match test(&set) {
            Ok(passed) => found.push((set, passed)),
            Err(missed) if queued.len() < limits::PLACEMENTS => {
                let missed: BTreeSet<_> = missed.into_iter().collect();
                for pin in
                    missed.iter().rev().filter(|(call, _)| set.iter().all(|(pinned, _)| pinned != call))
                {
                    let mut larger = [set.as_slice(), &[*pin]].concat();
                    larger.sort_unstable();
                    queue.extend(queued.insert(larger.clone()).then_some(larger));
                }
                ever_missed.extend(missed);
            }
            Err(_) => {}
        }
    }
    // Past the limit, a step that needs many writes can still have the newest ones.
    if found.is_empty() && queued.len() >= limits::PLACEMENTS {
        let mut newest: Vec<_> = ever_missed.into_iter().rev().take(limits::PLACEMENTS).collect();
        newest.dedup_by_key(|(call, _)| *call);
        let mut sets = (2..=newest.len()).map(|count| &newest[..count]);
        found.extend(sets.find_map(|set| Some((set.to_vec(), test(set).ok()?))));
    }
    found
}
