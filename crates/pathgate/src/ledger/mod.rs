//! Which steps the run has used.
//!
//! A call makes a *claim*: the ways in which it could be on the path. The ledger takes a claim if all claims can
//! then hold at once. Nearly always that is a matching problem. It is more only when a call relies on an earlier
//! write that fits several steps, and so needs it in one of them; then the choices are searched.

mod pins;
mod seating;
mod way;

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
pub(crate) use seating::Seat;
use seating::{Route, Seating, Seats};
use smallvec::smallvec;
use way::Quota;
pub(crate) use way::{Share, Way, Ways};

use crate::{Number, Step, limits};

#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    /// In the order of `seating`'s writes.
    claims: Vec<Claim>,
    seating: Seating,
    /// Claims that have a way with pins.
    conditional: BTreeSet<usize>,
    /// By their calls, the claims that could sit in several steps. Only those are ever pinned.
    ambiguous: HashMap<usize, usize>,
    /// The steps that those could sit in.
    contested: HashSet<usize>,
    /// Claims of writes that reported an error and may have taken effect.
    failed: BTreeSet<usize>,
    /// By step and quota. A write counts towards every step that it could sit in, which errs on the safe side.
    sums: HashMap<(usize, Quota), Number>,
}

#[derive(Clone, Debug)]
struct Claim {
    /// Empty once given back.
    ways: Ways,
    /// The way with pins that it now holds by; none if it holds by one without.
    held_by: Option<usize>,
}

/// How a claim would be taken. It is good only until the ledger changes.
pub(crate) struct Plan {
    ways: Ways,
    leaving: Option<usize>,
    moves: Moves,
}

enum Moves {
    Route(Route),
    /// By this way, whose seat is free, once these claims are confined to these of their seats.
    Pinned(usize, Vec<(usize, usize)>),
    Rebuilt(Box<Seating>, Held),
}

/// Claims, each with the way that it holds by.
type Held = Vec<(usize, Option<usize>)>;

impl Plan {
    /// Whether the call may end up in this step. Ways come in the order of their steps.
    pub(crate) fn has_step(&self, step: usize) -> bool {
        self.ways.binary_search_by_key(&step, |way| way.seat.step).is_ok()
    }

    /// The step that it would sit in for now.
    pub(crate) fn step(&self) -> Option<usize> {
        match &self.moves {
            Moves::Route(route) => self.ways.iter().filter(|way| way.pins().is_empty()).nth(route.last()?.1),
            Moves::Pinned(way, _) => self.ways.get(*way),
            Moves::Rebuilt(_, held) => self.ways.get(held.last()?.1.unwrap_or(0)),
        }
        .map(|way| way.seat.step)
    }
}

impl Ledger {
    pub(crate) fn new(steps: &[Step]) -> Self {
        let seating = Seating::new(steps.iter().map(|step| step.rule.max));
        Self {
            claims: Vec::new(),
            seating,
            conditional: BTreeSet::new(),
            ambiguous: HashMap::default(),
            contested: HashSet::default(),
            failed: BTreeSet::new(),
            sums: HashMap::default(),
        }
    }

    pub(crate) fn plan(&self, ways: Ways, steps: &[Step]) -> Option<Plan> {
        self.plan_without(ways, None, steps)
    }

    /// A plan that takes the place of a write that failed: one with the same key if there is one, else the oldest.
    pub(crate) fn plan_retry(&self, ways: &Ways, steps: &[Step]) -> Option<Plan> {
        let shares_key = |claim: &&usize| {
            self.claims[**claim]
                .ways
                .iter()
                .any(|own| own.seat.key.is_some() && ways.iter().any(|way| way.seat == own.seat))
        };
        let failed = self
            .failed
            .iter()
            .rev()
            .take(limits::PLACEMENTS)
            .find(shares_key)
            .into_iter()
            .chain(&self.failed);
        failed.take(limits::PLACEMENTS).find_map(|claim| self.plan_without(ways.clone(), Some(*claim), steps))
    }

    /// Returns the claim's number.
    pub(crate) fn commit(&mut self, call: usize, plan: Plan) -> usize {
        let Plan { ways, leaving, moves } = plan;
        if let Some(claim) = leaving {
            self.give_back(claim);
        }
        let number = self.claims.len();
        if ways.iter().any(|way| !way.pins().is_empty()) {
            self.conditional.insert(number);
        }
        self.count_shares(&ways, Number::plus);
        if ways.windows(2).any(|pair| pair[0].seat.step != pair[1].seat.step) {
            self.ambiguous.insert(call, number);
            self.contested.extend(ways.iter().map(|way| way.seat.step));
        }
        self.claims.push(Claim { ways, held_by: None });
        match moves {
            Moves::Route(route) => self.seating.add(seats(&self.claims[number].ways, None), &route),
            Moves::Pinned(way, confined) => {
                confined.into_iter().for_each(|(claim, seat)| self.seating.confine(claim, seat));
                self.claims[number].held_by = Some(way);
                self.seating.add(seats(&self.claims[number].ways, Some(way)), &smallvec![(number, 0)]);
            }
            Moves::Rebuilt(seating, held) => {
                self.seating = *seating;
                held.into_iter().for_each(|(claim, way)| self.claims[claim].held_by = way);
            }
        }
        number
    }

    pub(crate) fn give_back(&mut self, claim: usize) {
        let ways = std::mem::take(&mut self.claims[claim].ways);
        self.count_shares(&ways, Number::minus);
        self.seating.remove(claim);
        self.failed.remove(&claim);
        // `conditional` keeps the claim, so that the seats that its pins closed are searched again.
        self.claims[claim].held_by = None;
    }

    pub(crate) fn mark_failed(&mut self, claim: usize) {
        self.failed.insert(claim);
    }

    /// Whether a recent claim says just this, so that another would add nothing.
    pub(crate) fn has_conditional(&self, ways: &Ways) -> bool {
        self.conditional.iter().rev().take(limits::PLACEMENTS).any(|claim| self.claims[*claim].ways == *ways)
    }

    /// The share with which the way would take a sum past its cap.
    pub(crate) fn exceeded<'a>(&self, way: &'a Way, leaving: Option<usize>) -> Option<&'a Share> {
        let step = way.seat.step;
        let left = leaving.and_then(|claim| self.claims[claim].ways.iter().find(|own| own.seat.step == step));
        way.shares().iter().find(|share| {
            let sum =
                self.sums.get(&(step, share.quota.clone())).unwrap_or(&Number::ZERO).plus(&share.amount);
            let freed = left.and_then(|left| left.shares().iter().find(|own| own.quota == share.quota));
            freed.map_or(sum.clone(), |freed| sum.minus(&freed.amount)) > share.cap
        })
    }

    /// Required writes that no write, failed ones aside, can stand for.
    pub(crate) fn missing(&self, steps: &[Step]) -> usize {
        let mut fewest = self.missing_in(&self.seating, steps);
        if fewest > 0 && !self.conditional.is_empty() {
            let nobody = Ways::new();
            let mut others = self.placements(&nobody, None, steps);
            while fewest > 0
                && let Some((seating, _)) = others.next()
            {
                fewest = fewest.min(self.missing_in(&seating, steps));
            }
        }
        fewest
    }

    fn missing_in(&self, placed: &Seating, steps: &[Step]) -> usize {
        let required = || steps.iter().map(|step| step.rule.min);
        let mut seating = Seating::new(required());
        let made = (0..self.claims.len()).filter(|claim| !self.failed.contains(claim));
        required().fold(0, usize::saturating_add)
            - made.filter(|claim| seating.try_add(placed.seats(*claim).clone())).count()
    }

    #[inline(always)]
    fn plan_without(&self, mut ways: Ways, leaving: Option<usize>, steps: &[Step]) -> Option<Plan> {
        if ways.iter().any(|way| !way.shares().is_empty()) {
            ways.retain(|way| self.exceeded(way, leaving).is_none());
        }
        let moves = match self.seating.route(&seats(&ways, None), leaving) {
            Some(route) => Moves::Route(route),
            None => self.by_pins(&ways, leaving, steps)?,
        };
        Some(Plan { ways, leaving, moves })
    }

    fn count_shares(&mut self, ways: &Ways, apply: fn(&Number, &Number) -> Number) {
        for (position, way) in ways.iter().enumerate().filter(|(_, way)| !way.shares().is_empty()) {
            if ways[..position].iter().all(|earlier| earlier.seat.step != way.seat.step) {
                for Share { quota, amount, .. } in way.shares() {
                    let sum = self.sums.entry((way.seat.step, quota.clone())).or_insert(Number::ZERO);
                    *sum = apply(sum, amount);
                }
            }
        }
    }
}

/// The seat of one way with pins, or else the seats of all the ways without.
#[inline(always)]
fn seats(ways: &[Way], held_by: Option<usize>) -> Seats {
    let is_held =
        |(position, way): &(usize, &Way)| held_by.map_or(way.pins().is_empty(), |held| held == *position);
    let mut seats = Seats::new();
    ways.iter().enumerate().filter(is_held).for_each(|(_, way)| seats.push(way.seat));
    seats
}
