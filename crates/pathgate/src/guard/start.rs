//! How a run begins.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Guard;
use crate::{
    Level, Mode, Reference, Rules, Text, Value,
    evidence::Origins,
    ledger::Ledger,
    wording::{nearest, quoted},
};

/// What the host knows when a run begins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Start {
    pub reference: Option<String>,
    /// The user's own words, without quoted documents.
    pub request: String,
    /// A mapping, or null for none.
    pub params: Value,
    pub level: Level,
    pub mode: Mode,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StartError {
    #[error("unknown reference {}: {help}", quoted(id))]
    UnknownReference { id: String, help: String },
    #[error("reference {} needs the parameter {}", quoted(id), quoted(name))]
    MissingParameter { id: String, name: Text },
    #[error("the parameters must be an object that has no key twice")]
    InvalidParameters,
    #[error(
        "reference {} is a draft, and cannot be enforced: review it, then remove `draft: true`",
        quoted(id)
    )]
    Draft { id: String },
}

impl Rules {
    /// A guard for a new run. With no reference, reads pass and each write asks.
    pub fn start(&self, start: Start) -> Result<Guard, StartError> {
        if let Some(id) = &start.reference {
            let unknown = || StartError::UnknownReference {
                id: id.clone(),
                help: nearest(id, self.references().map(Reference::id)),
            };
            if self.reference(id).ok_or_else(unknown)?.draft && start.mode == Mode::Enforce {
                return Err(StartError::Draft { id: id.clone() });
            }
        }
        self.start_any(start)
    }

    /// For recorded runs, which may name a draft, or a reference that is not there.
    pub(crate) fn start_any(&self, mut start: Start) -> Result<Guard, StartError> {
        let reference = self.checked_reference(start.reference.as_deref(), &start.params)?.clone();
        if start.params.is_null() {
            start.params = Value::empty_map();
        }
        Ok(Guard {
            rules: self.clone(),
            origins: Origins::new(&start.request, &start.params, &reference.catalogue.known),
            ledger: Ledger::new(&reference.steps),
            steps_hit: vec![false; reference.steps.len()],
            reference,
            start,
            later_request: None,
            calls: Vec::new(),
            log: Vec::new(),
            ids: Default::default(),
            observations: Vec::new(),
            named: Default::default(),
            sightings: Default::default(),
            broken: false,
        })
    }

    pub(crate) fn checked_reference(
        &self,
        id: Option<&str>,
        params: &Value,
    ) -> Result<&Arc<Reference>, StartError> {
        if !matches!(params, Value::Null | Value::Map(_)) || params.has_repeated_key() {
            return Err(StartError::InvalidParameters);
        }
        let reference = self.reference_or_none(id);
        match reference.params.iter().find(|name| params.get(name).is_none()) {
            Some(name) => Err(StartError::MissingParameter { id: reference.id.clone(), name: name.clone() }),
            None => Ok(reference),
        }
    }
}
