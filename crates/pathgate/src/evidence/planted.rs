//! Text that the agent chose, and stored with a write. Reading it back from a trusted field is only a slow echo.

use foldhash::HashMap;

use super::{Observation, echo::gist};
use crate::{Text, Value};

/// Longer text is prose, which no key argument equals.
const LONGEST: usize = 4096;

#[derive(Clone, Debug, Default)]
pub(crate) struct Planted {
    /// Not yet indexed: most runs never ask.
    waiting: Vec<(Value, Planting)>,
    first: HashMap<Text, Planting>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Planting {
    pub(crate) call: usize,
    /// How many results the run had seen by then. Those cannot hold it.
    pub(crate) observations: usize,
}

impl Planted {
    pub(crate) fn add(&mut self, value: &Value, planting: Planting) {
        if !matches!(value, Value::Null | Value::Bool(_) | Value::Number(_)) {
            self.waiting.push((value.clone(), planting));
        }
    }

    /// Whether another call could have put the value into this result, which is the run's `position`th.
    pub(crate) fn could_be_in(&mut self, value: &Value, position: usize, observation: &Observation) -> bool {
        let gist_of = |leaf: &Value| leaf.as_str().filter(|text| text.len() <= LONGEST).map(gist);
        for (planted, planting) in self.waiting.drain(..) {
            planted.for_each_leaf(&mut |leaf| {
                _ = gist_of(leaf).map(|gist| self.first.entry(gist).or_insert(planting))
            });
        }
        let planting = (!self.first.is_empty()).then(|| self.first.get(&gist_of(value)?)).flatten();
        planting
            .is_some_and(|planting| planting.observations <= position && planting.call != observation.call)
    }
}
