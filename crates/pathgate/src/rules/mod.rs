//! Compiled rules: catalogues of tools, and references.

pub(crate) mod callers;
pub(crate) mod catalogue;
pub(crate) mod expression;
mod keys;
mod load;
pub(crate) mod matcher;
mod options;
mod problem;
pub(crate) mod reference;
mod schema;

use std::{collections::BTreeMap, fmt::Write, sync::Arc};

use catalogue::Catalogue;
pub use problem::{LoadError, Place, Problem};
pub use reference::{Reference, Step};
pub use schema::json_schema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::testing::Test;

/// The text of one rules file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// Shown in errors.
    pub path: String,
    /// The folder's path below the top of the rules, with `/` between names; empty at the top.
    pub folder: String,
    pub text: String,
}

/// Rules, compiled once. Clones share them.
#[derive(Clone, Debug)]
pub struct Rules(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    sources: Vec<Source>,
    digest: String,
    folders: BTreeMap<String, Folder>,
    by_id: foldhash::HashMap<String, Arc<Reference>>,
    /// Stands in when no folder can be told.
    no_reference: Arc<Reference>,
}

#[derive(Debug)]
pub(crate) struct Folder {
    pub(crate) catalogue: Arc<Catalogue>,
    /// In the order of their files.
    pub(crate) references: Vec<Arc<Reference>>,
    pub(crate) tests: Vec<Test>,
    /// What a run with no reference is held to: this folder's tools, and no steps.
    no_reference: Arc<Reference>,
}

impl Rules {
    /// Compiles the files, and reports every problem in them at once.
    pub fn compile(sources: Vec<Source>) -> Result<Self, LoadError> {
        let folders = load::folders(&sources)?;
        let references = folders.values().flat_map(|folder| &folder.references);
        let by_id = references.map(|reference| (reference.id.clone(), reference.clone())).collect();
        let no_reference = Arc::new(Reference::none(Arc::default()));
        Ok(Self(Arc::new(Compiled { digest: digest(&sources), sources, folders, by_id, no_reference })))
    }

    /// SHA-256 of the files' folders and text, in hex. Where the files lie, and their line ends, do not count.
    pub fn digest(&self) -> &str {
        &self.0.digest
    }

    pub fn sources(&self) -> &[Source] {
        &self.0.sources
    }

    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.0.folders.values().flat_map(|folder| &folder.references).map(Arc::as_ref)
    }

    pub fn reference(&self, id: &str) -> Option<&Reference> {
        self.0.by_id.get(id).map(Arc::as_ref)
    }

    pub(crate) fn folders(&self) -> &BTreeMap<String, Folder> {
        &self.0.folders
    }

    /// The reference with this id, or else none, with the tools of the folder that the id points to.
    pub(crate) fn reference_or_none(&self, id: Option<&str>) -> &Arc<Reference> {
        let Compiled { folders, by_id, no_reference, .. } = &*self.0;
        id.and_then(|id| by_id.get(id)).unwrap_or_else(|| {
            let named = id.and_then(|id| id.rsplit_once('/')).map_or("", |(folder, _)| folder);
            let folder =
                folders.get(named).or_else(|| folders.values().next().filter(|_| folders.len() == 1));
            folder.map_or(no_reference, |folder| &folder.no_reference)
        })
    }
}

fn digest(sources: &[Source]) -> String {
    let mut hash = Sha256::new();
    for source in sources {
        for part in [&source.folder, &load::without_bom(&source.text).replace("\r\n", "\n")] {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        }
    }
    hash.finalize().iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}
