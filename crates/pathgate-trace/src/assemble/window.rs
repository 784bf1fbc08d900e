//! The runs that may still grow. When they weigh too much, the one left alone for longest is taken as finished.

use std::collections::BTreeMap;

use crate::limits;

/// Counts up in the order that runs first appear.
pub(super) type RunId = u64;

pub(super) struct Window<Run> {
    runs: BTreeMap<RunId, Held<Run>>,
    by_age: BTreeMap<u64, RunId>,
    weight: usize,
    clock: u64,
}

struct Held<Run> {
    /// The tree moves its values about.
    run: Box<Run>,
    weight: usize,
    touched: u64,
}

/// The bookkeeping for one run.
const RUN_WEIGHT: usize = 1024;

impl<Run> Default for Window<Run> {
    fn default() -> Self {
        Self { runs: BTreeMap::new(), by_age: BTreeMap::new(), weight: 0, clock: 0 }
    }
}

impl<Run> Window<Run> {
    pub(super) fn new_id(&mut self) -> RunId {
        self.clock += 1;
        self.clock
    }

    pub(super) fn put(&mut self, id: RunId, run: Box<Run>, weight: usize) {
        let touched = self.new_id();
        self.weight += RUN_WEIGHT + weight;
        self.by_age.insert(touched, id);
        self.runs.insert(id, Held { run, weight, touched });
    }

    pub(super) fn take(&mut self, id: RunId) -> Option<(Box<Run>, usize)> {
        let Held { run, weight, touched } = self.runs.remove(&id)?;
        self.by_age.remove(&touched);
        self.weight -= RUN_WEIGHT + weight;
        Some((run, weight))
    }

    pub(super) fn overflow(&mut self) -> Option<(RunId, Run)> {
        let room = if self.runs.len() > 1 { limits::OPEN_RUN_BYTES } else { limits::RECORD_BYTES };
        let id = *self.by_age.values().next().filter(|_| self.weight > room)?;
        self.take(id).map(|(run, _)| (id, *run))
    }

    pub(super) fn into_runs(self) -> impl Iterator<Item = Run> {
        self.runs.into_values().map(|held| *held.run)
    }
}
