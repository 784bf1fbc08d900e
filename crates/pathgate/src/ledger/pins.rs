//! Seats a claim when earlier writes must be in given steps, for its sake or for an earlier claim's.

use std::collections::BTreeSet;

use super::{Held, Ledger, Moves, Seating, Seats, Way, Ways, seats};
use crate::{Step, fit::Pin, limits};

const RECENT_CLAIMS: usize = 4;
/// However long the run.
const FEWEST_TRIES: usize = 16;

impl Ledger {
    /// For ways that the matching alone cannot seat.
    pub(super) fn by_pins(&self, ways: &Ways, leaving: Option<usize>, steps: &[Step]) -> Option<Moves> {
        let has_pins = !self.conditional.is_empty() || ways.iter().any(|way| !way.pins().is_empty());
        // Whoever fills a step that no ambiguous write could sit in has nowhere else to go.
        let may_open = |way: &Way| {
            leaving.is_some() || self.contested.contains(&way.seat.step) || self.seating.is_free(&way.seat)
        };
        if !has_pins || !ways.iter().any(may_open) {
            return None;
        }
        let directly = |(position, way)| Some(Moves::Pinned(position, self.confinement(way)?));
        let rebuilt = |(seating, held)| Moves::Rebuilt(Box::new(seating), held);
        ways.iter()
            .enumerate()
            .find_map(directly)
            .or_else(|| self.placements(ways, leaving, steps).next().map(rebuilt))
    }

    /// The pins that the latest claims now hold by, sorted. Relying on them again takes nothing from any step.
    pub(crate) fn recent_pins(&self) -> Vec<Pin> {
        let recent = self.conditional.iter().rev().take(RECENT_CLAIMS).map(|claim| &self.claims[*claim]);
        let pins: BTreeSet<_> =
            recent.filter_map(|claim| claim.ways.get(claim.held_by?)).flat_map(Way::pins).collect();
        pins.into_iter().copied().collect()
    }

    /// The usual case: the way's seat is free, and its pinned writes are in their steps, but for one that can walk in.
    fn confinement(&self, way: &Way) -> Option<Vec<(usize, usize)>> {
        let mut walkers = 0;
        let confined = way.pins().iter().map(|&(call, step)| {
            let claim = *self.ambiguous.get(&call)?;
            walkers += usize::from(self.seating.current(claim)?.step != step);
            Some((claim, self.seating.seat_in(claim, step)?)).filter(|_| step != way.seat.step)
        });
        let confined: Vec<_> = confined.collect::<Option<_>>()?;
        (!confined.is_empty() && walkers <= 1 && self.seating.is_free(&way.seat)).then_some(confined)
    }

    /// Each combination of ways with pins under which all claims and a newcomer sit, starting from the present one.
    pub(super) fn placements<'a>(
        &'a self,
        ways: &'a Ways,
        leaving: Option<usize>,
        steps: &'a [Step],
    ) -> impl Iterator<Item = (Seating, Held)> {
        let newcomer = self.claims.len();
        let ways_of = move |claim: usize| {
            if Some(claim) == leaving {
                &[]
            } else {
                self.claims.get(claim).map_or(ways, |c| &c.ways).as_slice()
            }
        };
        let options = |claim: usize| {
            let pinned = ways_of(claim)
                .iter()
                .enumerate()
                .filter(|(_, way)| !way.pins().is_empty())
                .map(|(at, _)| Some(at));
            let plain = ways_of(claim).iter().any(|way| way.pins().is_empty()).then_some(None);
            let mut options: Vec<_> = plain.into_iter().chain(pinned).collect();
            let present = self
                .claims
                .get(claim)
                .and_then(|claim| options.iter().position(|option| *option == claim.held_by));
            options.rotate_left(present.unwrap_or(0));
            (claim, options)
        };
        let dials: Vec<_> = self
            .conditional
            .iter()
            .copied()
            .chain([newcomer])
            .map(options)
            .filter(|(_, o)| !o.is_empty())
            .collect();
        let combinations =
            dials.iter().fold(1, |count: usize, (_, options)| count.saturating_mul(options.len()));
        let affordable = (limits::PLACED_WRITES / (newcomer + 1)).max(FEWEST_TRIES);
        (0..combinations.min(affordable)).filter_map(move |mut combination| {
            let mut held: Vec<_> = dials
                .iter()
                .rev()
                .map(|(claim, options)| {
                    let option = options[combination % options.len()];
                    combination /= options.len();
                    (*claim, option)
                })
                .collect();
            held.reverse();
            let mut open: Vec<Seats> = (0..=newcomer).map(|claim| seats(ways_of(claim), None)).collect();
            held.iter().for_each(|(claim, way)| open[*claim] = seats(ways_of(*claim), *way));
            for (claim, way) in &held {
                for (call, step) in way.iter().flat_map(|way| ways_of(*claim)[*way].pins()) {
                    open[*self.ambiguous.get(call)?].retain(|seat| seat.step == *step);
                }
            }
            let mut seating = Seating::new(steps.iter().map(|step| step.rule.max));
            let all_sit = open
                .into_iter()
                .enumerate()
                .all(|(claim, seats)| seating.try_add(seats) || ways_of(claim).is_empty());
            all_sit.then_some((seating, held))
        })
    }
}
