//! Writes rules: from other tools' expected calls, and from good runs.

mod catalogue;
mod draft;
mod guess;
mod import;
mod outline;
mod yaml;

use std::path::Path;

pub use draft::{Draft, draft};
pub(crate) use import::holds_tasks;
pub use import::{Import, import};
use pathgate::{LoadError, Rules, Source};

use crate::{ReadError, RulesError};

#[derive(Debug, thiserror::Error)]
pub enum ComposeError {
    #[error(transparent)]
    Rules(#[from] RulesError),
    /// What was composed does not load, alone or beside the rules that are already there.
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("{0}")]
    Other(String),
}

impl From<ReadError> for ComposeError {
    fn from(error: ReadError) -> Self {
        Self::Rules(error.into())
    }
}

fn source(path: &Path, text: String) -> Source {
    Source { path: path.to_string_lossy().into(), folder: String::new(), text }
}

fn compile<'a>(sources: impl IntoIterator<Item = &'a Source>) -> Result<Rules, LoadError> {
    Rules::compile(sources.into_iter().cloned().collect())
}

/// Gives each name once: `pay`, then `pay_2`.
#[derive(Default)]
struct Names(foldhash::HashMap<String, usize>);

impl Names {
    fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.0.contains_key(&name) {
            let count = self.0.entry(wanted.into()).or_default();
            *count += 1;
            name = format!("{wanted}_{count}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}
