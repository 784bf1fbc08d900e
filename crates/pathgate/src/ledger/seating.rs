//! Assigns writes to steps: a maximum matching, kept up to date one augmenting path at a time.

use std::{
    collections::{BTreeSet, VecDeque},
    num::NonZeroU64,
};

use foldhash::{HashMap, HashSet};
use smallvec::{SmallVec, smallvec};

/// A step that a write could sit in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Seat {
    pub(crate) step: usize,
    /// No two writes with the same key share a step. None where that needs no check.
    pub(crate) key: Option<Key>,
}

/// A hash of what tells a write from others. A collision could only refuse a write as a repeat, never allow one.
pub(crate) type Key = NonZeroU64;

pub(super) type Seats = SmallVec<[Seat; 1]>;

/// Who moves to which of their seats. The newcomer is the write after the last.
pub(super) type Route = SmallVec<[(usize, usize); 2]>;

#[derive(Clone, Debug)]
pub(super) struct Seating {
    /// Each write's seats, and the one that it is in. A write that has left has none.
    writes: Vec<(Seats, usize)>,
    steps: Vec<Load>,
    keys: HashMap<(usize, Key), usize>,
}

#[derive(Clone, Debug)]
struct Load {
    room: usize,
    /// Only writes with another seat can make room, so a search never visits the rest.
    movable: BTreeSet<usize>,
    /// Whether such a write has ever had a seat here.
    is_refuge: bool,
}

impl Seating {
    pub(super) fn new(capacities: impl Iterator<Item = usize>) -> Self {
        let steps =
            capacities.map(|room| Load { room, movable: BTreeSet::new(), is_refuge: false }).collect();
        Self { writes: Vec::new(), steps, keys: HashMap::default() }
    }

    pub(super) fn seats(&self, write: usize) -> &Seats {
        &self.writes[write].0
    }

    pub(super) fn is_free(&self, seat: &Seat) -> bool {
        self.is_free_without(seat, None)
    }

    /// Which of its seats the write could take in this step with nobody else moving.
    pub(super) fn seat_in(&self, write: usize, step: usize) -> Option<usize> {
        let can_take =
            |seat: &Seat| seat.step == step && (self.current(write) == Some(seat) || self.is_free(seat));
        self.seats(write).iter().position(can_take)
    }

    /// Moves a write to one of its seats, which becomes its only one.
    pub(super) fn confine(&mut self, write: usize, seat: usize) {
        self.stand(write);
        self.writes[write].0 = smallvec![self.seats(write)[seat]];
        self.sit(write, 0);
    }

    /// The moves that would seat a newcomer, if `leaving` were gone.
    #[inline(always)]
    pub(super) fn route(&self, seats: &[Seat], leaving: Option<usize>) -> Option<Route> {
        let newcomer = self.writes.len();
        let is_free = |seat: &Seat| self.is_free_without(seat, leaving);
        if let Some(seat) = seats.iter().position(is_free) {
            return Some(smallvec![(newcomer, seat)]);
        }
        let has_refuge =
            || leaving.is_some() || self.steps.iter().any(|load| load.is_refuge && load.room > 0);
        if seats.iter().all(|seat| self.steps[seat.step].movable.is_empty()) || !has_refuge() {
            return None;
        }
        self.route_by_moves(seats, leaving)
    }

    fn route_by_moves(&self, seats: &[Seat], leaving: Option<usize>) -> Option<Route> {
        let (newcomer, is_free) = (self.writes.len(), |seat: &Seat| self.is_free_without(seat, leaving));
        // For each write reached: who would take its place, and by which seat.
        let mut displaced_by: HashMap<usize, (usize, usize)> = HashMap::default();
        let (mut queue, mut steps_searched) = (VecDeque::from([newcomer]), HashSet::default());
        while let Some(write) = queue.pop_front() {
            let own = if write == newcomer { seats } else { self.seats(write) };
            for (position, seat) in
                own.iter().enumerate().filter(|(_, seat)| Some(*seat) != self.current(write))
            {
                let holder = self.holder(seat, leaving);
                let others = (holder.is_none() && steps_searched.insert(seat.step))
                    .then(|| &self.steps[seat.step].movable);
                for other in holder.iter().chain(others.into_iter().flatten()).copied() {
                    if Some(other) == leaving || displaced_by.contains_key(&other) {
                        continue;
                    }
                    displaced_by.insert(other, (write, position));
                    if let Some(free) = self.seats(other).iter().position(is_free) {
                        let moves = std::iter::successors(Some((other, free)), |(moved, _)| {
                            displaced_by.get(moved).copied()
                        });
                        return Some(moves.collect());
                    }
                    queue.push_back(other);
                }
            }
        }
        None
    }

    /// Adds a write. With an empty route it has no seat, and only keeps the numbering.
    #[inline(always)]
    pub(super) fn add(&mut self, seats: Seats, route: &Route) {
        if seats.len() > 1 {
            seats.iter().for_each(|seat| self.steps[seat.step].is_refuge = true);
        }
        self.writes.push((seats, usize::MAX));
        for (write, seat) in route {
            self.stand(*write);
            self.sit(*write, *seat);
        }
    }

    /// Adds a write if there is room, and says whether there was.
    pub(super) fn try_add(&mut self, seats: Seats) -> bool {
        let route = self.route(&seats, None);
        self.add(seats, route.as_ref().unwrap_or(&Route::new()));
        route.is_some()
    }

    pub(super) fn remove(&mut self, write: usize) {
        self.stand(write);
        self.writes[write].0.clear();
    }

    fn is_free_without(&self, seat: &Seat, leaving: Option<usize>) -> bool {
        let is_vacated =
            || leaving.and_then(|write| self.current(write)).is_some_and(|left| left.step == seat.step);
        (self.steps[seat.step].room > 0 || is_vacated()) && self.holder(seat, leaving).is_none()
    }

    /// The write that has the seat's key in its step.
    fn holder(&self, seat: &Seat, leaving: Option<usize>) -> Option<usize> {
        let holder = seat.key.and_then(|key| self.keys.get(&(seat.step, key)));
        holder.copied().filter(|holder| Some(*holder) != leaving)
    }

    pub(super) fn current(&self, write: usize) -> Option<&Seat> {
        self.writes.get(write).and_then(|(seats, at)| seats.get(*at))
    }

    fn stand(&mut self, write: usize) {
        let Some(Seat { step, key }) = self.current(write).copied() else { return };
        self.steps[step].room += 1;
        self.steps[step].movable.remove(&write);
        if let Some(key) = key {
            self.keys.remove(&(step, key));
        }
        self.writes[write].1 = usize::MAX;
    }

    fn sit(&mut self, write: usize, position: usize) {
        let (seats, at) = &mut self.writes[write];
        *at = position;
        let Seat { step, key } = &seats[position];
        self.steps[*step].room -= 1;
        if seats.len() > 1 {
            self.steps[*step].movable.insert(write);
        }
        if let Some(key) = key {
            self.keys.insert((*step, *key), write);
        }
    }
}
