//! What rules cover, what in them can never match, and what they leave open.

mod dead_steps;
mod exposure;

pub use exposure::{Exposure, ExposureKind};
use foldhash::HashSet;
use serde::Serialize;

use crate::{Place, Reference, Rules, Step, Text, rules::Folder};

#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    pub folders: Vec<FolderAudit>,
    pub references: Vec<ReferenceAudit>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FolderAudit {
    /// Its path below the top of the rules.
    pub folder: String,
    pub tools: usize,
    pub references: usize,
    pub combined: usize,
    pub blank: usize,
    pub drafts: usize,
    /// Arguments whose matcher only a run can settle. Each counts once, however often its step is included.
    pub symbolic_arguments: usize,
    pub unused_tools: Vec<Text>,
    pub dead_steps: Vec<DeadStep>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ReferenceAudit {
    pub id: String,
    pub folder: String,
    pub place: Place,
    pub blank: bool,
    pub draft: bool,
    pub includes: Vec<String>,
    /// It joins two parts or more. One that only includes another is just a second name for it.
    pub combined: bool,
    pub steps: usize,
    /// With those of included steps.
    pub symbolic_arguments: usize,
    /// The most writes that a run can make without an ask; none if there is no limit.
    pub max_writes: Option<usize>,
    pub exposure: Vec<Exposure>,
}

/// A step that no call can fit, or that no run can complete.
#[derive(Clone, Debug, Serialize)]
pub struct DeadStep {
    pub reference: String,
    /// From 0, and from 1 in JSON.
    #[serde(serialize_with = "from_one")]
    pub step: usize,
    pub place: Place,
    pub reason: String,
}

impl Rules {
    pub fn audit(&self) -> Audit {
        let mut audit = Audit { folders: Vec::new(), references: Vec::new() };
        for (path, folder) in self.folders() {
            let references: Vec<_> =
                folder.references.iter().map(|reference| self.audit_reference(path, reference)).collect();
            audit.folders.push(self.audit_folder(path, folder, &references));
            audit.references.extend(references);
        }
        audit
    }

    fn audit_folder(&self, path: &str, folder: &Folder, references: &[ReferenceAudit]) -> FolderAudit {
        let count =
            |has: fn(&ReferenceAudit) -> bool| references.iter().filter(|reference| has(reference)).count();
        let own_steps = || {
            folder.references.iter().flat_map(|reference| &reference.steps[self.included_steps(reference)..])
        };
        let used: HashSet<_> = own_steps().flat_map(Step::tools).collect();
        let tools = folder.catalogue.tools();
        let dead = |reference: &std::sync::Arc<Reference>| {
            dead_steps::find(reference, self.included_steps(reference))
        };
        FolderAudit {
            folder: path.to_owned(),
            tools: tools.len(),
            references: references.len(),
            combined: count(|reference| reference.combined),
            blank: count(|reference| reference.blank),
            drafts: count(|reference| reference.draft),
            symbolic_arguments: own_steps().map(symbolic_arguments).sum(),
            unused_tools: tools
                .iter()
                .map(|tool| tool.name.clone())
                .filter(|name| !used.contains(name.as_str()))
                .collect(),
            dead_steps: folder.references.iter().flat_map(dead).collect(),
        }
    }

    fn audit_reference(&self, folder: &str, reference: &Reference) -> ReferenceAudit {
        let has_own_steps = reference.steps.len() > self.included_steps(reference);
        ReferenceAudit {
            id: reference.id.clone(),
            folder: folder.to_owned(),
            place: reference.place.clone(),
            blank: reference.is_blank(),
            draft: reference.draft,
            includes: reference.includes.clone(),
            combined: reference.includes.len() + usize::from(has_own_steps) > 1,
            steps: reference.steps.len(),
            symbolic_arguments: reference.steps.iter().map(symbolic_arguments).sum(),
            max_writes: exposure::max_writes(reference),
            exposure: exposure::find(reference),
        }
    }

    fn included_steps(&self, reference: &Reference) -> usize {
        reference.includes.iter().filter_map(|id| self.reference(id)).map(|part| part.steps.len()).sum()
    }
}

fn symbolic_arguments(step: &Step) -> usize {
    let args = step.rule.choices.iter().flat_map(|choice| &choice.args);
    args.filter(|arg| arg.matcher.is_symbolic())
        .map(|arg| &arg.place)
        .collect::<std::collections::BTreeSet<_>>()
        .len()
}

/// Steps are numbered for people as reasons number them.
fn from_one<S: serde::Serializer>(
    step: &(impl Into<Option<usize>> + Copy),
    out: S,
) -> Result<S::Ok, S::Error> {
    (*step).into().map(|step| step + 1).serialize(out)
}
