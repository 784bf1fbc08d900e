//! Which values have a trusted origin: the request, parameters, constants and trusted fields.

use super::{Index, Lookup, Seen, for_each_at, for_each_text, planted::Planted};
use crate::{
    Text, Type, Value,
    rules::expression::{self, Converted},
};

#[derive(Clone, Debug)]
pub(crate) struct Origins {
    /// Each thing that the user said.
    utterances: Values,
    /// Each whole trusted value met so far.
    trusted: Values,
    observations_read: usize,
    pub(crate) planted: Planted,
    request_for_expressions: Option<Converted>,
}

/// Values, with an index for each kind of lookup that has been asked of them.
#[derive(Clone, Debug, Default)]
struct Values {
    all: Vec<Value>,
    indexes: Vec<(Index, usize)>,
}

impl Origins {
    pub(crate) fn new(request: &str, params: &Value, known: &Value) -> Self {
        let mut trusted = Values::default();
        for given in [params, known].into_iter().flat_map(Value::entries) {
            given.1.for_each_leaf(&mut |leaf| trusted.all.push(leaf.clone()));
        }
        let utterances = Values { all: vec![request.into()], indexes: Vec::new() };
        Self {
            utterances,
            trusted,
            observations_read: 0,
            planted: Planted::default(),
            request_for_expressions: None,
        }
    }

    pub(crate) fn add_request(&mut self, text: Text) {
        self.utterances.all.push(text.into());
        self.request_for_expressions = None;
    }

    pub(crate) fn in_request(&mut self, value: &Value, ty: Type) -> bool {
        self.utterances.contains(value, Lookup::within(ty, value))
    }

    /// A list has a trusted origin if its elements all do. A mapping has none: its keys could be anything.
    pub(crate) fn has(&mut self, value: &Value, ty: Type, seen: Seen) -> bool {
        match value {
            Value::List(items) => !items.is_empty() && items.iter().all(|item| self.has(item, ty, seen)),
            Value::Map(_) | Value::Null => false,
            _ => {
                self.in_request(value, ty) || {
                    self.read_observations(seen);
                    self.trusted.contains(value, Lookup::Equal(ty))
                }
            }
        }
    }

    /// Whether a value in a result may be the agent's own: from that call's arguments, or from an earlier write's.
    pub(crate) fn is_echo(
        &mut self,
        seen: Seen,
        observation: usize,
        (path, value): (&[Text], &Value),
        vouched: &[Text],
    ) -> bool {
        seen.repeats_argument(observation, value, vouched)
            || self.planted.could_be_in((path, value), observation, &seen.observations[observation])
    }

    pub(crate) fn request_for_expressions(&mut self, request: &str) -> Option<Converted> {
        if self.request_for_expressions.is_none() {
            self.request_for_expressions = expression::convert(&request.into());
        }
        self.request_for_expressions.clone()
    }

    fn read_observations(&mut self, seen: Seen) {
        for observation in self.observations_read..seen.observations.len() {
            for path in &seen.tool(observation).trusted {
                let mut inner = path.clone();
                for record in seen.records(observation) {
                    for_each_at(record, path, &mut |field| {
                        for_each_text(field, &mut inner, &mut |leaf, own| {
                            if own.is_some_and(|own| !self.is_echo(seen, observation, (own, leaf), &[])) {
                                self.trusted.all.push(leaf.clone());
                            }
                        });
                    });
                }
            }
        }
        self.observations_read = seen.observations.len();
    }
}

impl Values {
    fn contains(&mut self, value: &Value, lookup: Lookup) -> bool {
        let position =
            self.indexes.iter().position(|(index, _)| index.lookup == lookup).unwrap_or_else(|| {
                self.indexes.push((Index::new(lookup), 0));
                self.indexes.len() - 1
            });
        let (index, added) = &mut self.indexes[position];
        self.all[*added..].iter().for_each(|value| index.add(0, value, true));
        *added = self.all.len();
        index.contains(value)
    }
}
