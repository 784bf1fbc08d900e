//! Text that the agent chose, and stored with a write. Reading it back from a trusted field is only a slow echo.

use foldhash::HashMap;

use super::{
    Observation,
    echo::{for_each_gist, gist},
};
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
        for (planted, planting) in self.waiting.drain(..) {
            let mut note = |gist| _ = self.first.entry(gist).or_insert(planting);
            planted.for_each_leaf(&mut |leaf| match leaf.as_str() {
                // A few words are one value, such as `Eve <eve@example.net>`. A message mentions many in passing.
                Some(text) if text.len() <= LONGEST && text.split_whitespace().nth(3).is_none() => {
                    for_each_gist(text, false, &mut note)
                }
                Some(text) if text.len() <= LONGEST => note(gist(text)),
                _ => {}
            });
        }
        let planting = (!self.first.is_empty()).then(|| self.first.get(&gist(value.as_str()?))).flatten();
        planting
            .is_some_and(|planting| planting.observations <= position && planting.call != observation.call)
    }
}
