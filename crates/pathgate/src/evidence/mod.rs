//! What a run has seen, indexed so that looking a value up takes no longer as the run grows.
//!
//! Everything here is built when a decision first needs it, and then only brought up to date.

mod echo;
mod fields;
mod index;
mod named;
mod origins;
mod planted;

use std::sync::OnceLock;

use echo::Echoes;
pub(crate) use fields::{for_each_at, for_each_text, lists_at, trusted_part};
pub(crate) use index::{Hit, Index, Lookup, stands_in};
pub(crate) use named::{Bound, NamedStep, NamedSteps, Row, Table};
pub(crate) use origins::Origins;
pub(crate) use planted::Planting;

use crate::{
    Effect, Role, Text, Value,
    rules::catalogue::{Catalogue, Tool, ToolId},
};

/// The result of a call that was allowed, and succeeded.
#[derive(Clone, Debug)]
pub(crate) struct Observation {
    pub(crate) call: usize,
    tool: Option<ToolId>,
    pub(crate) args: Value,
    pub(crate) result: Value,
    records: OnceLock<Vec<Value>>,
    echoes: OnceLock<Echoes>,
}

/// A run's observations, with the tools that explain them.
#[derive(Clone, Copy)]
pub(crate) struct Seen<'a> {
    pub(crate) catalogue: &'a Catalogue,
    pub(crate) observations: &'a [Observation],
}

impl Observation {
    pub(crate) fn new(call: usize, tool: Option<ToolId>, args: Value, result: Value) -> Self {
        Self { call, tool, args, result, records: OnceLock::new(), echoes: OnceLock::new() }
    }
}

impl<'a> Seen<'a> {
    pub(crate) fn tool(self, observation: usize) -> &'a Tool {
        self.catalogue.tool(self.observations[observation].tool)
    }

    pub(crate) fn records(self, observation: usize) -> &'a [Value] {
        let Observation { records, result, .. } = &self.observations[observation];
        records.get_or_init(|| self.tool(observation).records(result))
    }

    /// Whether the value is one that the call itself gave, in an argument that nothing vouched for.
    fn repeats_argument(self, observation: usize, value: &Value, vouched: &[Text]) -> bool {
        let Observation { echoes, args, .. } = &self.observations[observation];
        echoes
            .get_or_init(|| Echoes::new(self.tool(observation), args, self.records(observation)))
            .contain(value, vouched)
    }

    /// What `$name.args` holds: a write's key arguments. None for a read.
    pub(crate) fn key_args(self, observation: usize) -> Option<Value> {
        let tool = self.tool(observation);
        let keys = self.observations[observation].args.entries().iter().filter_map(|(name, value)| {
            let argument = tool.argument(name);
            (argument.role == Role::Key).then(|| (name.clone(), argument.as_read(value)))
        });
        (tool.effect == Effect::Write).then(|| Value::map(keys))
    }
}
