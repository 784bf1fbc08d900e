//! Seats a claim when earlier writes must be in given steps, for its sake or for an earlier claim's.

use super::{Ledger, Moves, Seating, Seats, Way, Ways, seats};
use crate::{Step, limits};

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
        ways.iter().enumerate().find_map(directly).or_else(|| self.search(ways, leaving, steps))
    }

    /// The usual case: the way's seat is free, and its one pinned write is in its step or can walk in.
    fn confinement(&self, way: &Way) -> Option<(usize, usize)> {
        let [(call, step)] = *way.pins() else { return None };
        let claim = *self.ambiguous.get(&call)?;
        let seat = self.seating.seat_in(claim, step)?;
        (step != way.seat.step && self.seating.is_free(&way.seat)).then_some((claim, seat))
    }

    /// Tries the combinations of ways with pins, starting from the present one.
    fn search(&self, ways: &Ways, leaving: Option<usize>, steps: &[Step]) -> Option<Moves> {
        let newcomer = self.claims.len();
        let ways_of = |claim: usize| {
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
        let affordable =
            (limits::PLACED_WRITES / (newcomer + 1)).clamp(limits::RELIANCES, limits::PLACEMENTS);
        (0..combinations.min(affordable)).find_map(|mut combination| {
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
            all_sit.then(|| Moves::Rebuilt(Box::new(seating), held))
        })
    }
}
