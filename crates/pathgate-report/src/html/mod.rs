//! The report as one page that needs nothing else.
//!
//! Traces enter the page only as JSON, and the script puts them in text nodes. The page's content
//! security policy admits that one script and that one stylesheet, and no request.

mod run;

use std::collections::{BTreeMap, BinaryHeap};

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashMap;
use pathgate::{Rules, Text};
use run::Interest;
pub use run::RunView;
use serde::Serialize;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::Report;

const STYLE: &str = include_str!("page.css");
const BODY: &str = include_str!("body.html");
const SCRIPT: &str = concat!(
    include_str!("dom.js"),
    include_str!("ladder.js"),
    include_str!("task.js"),
    include_str!("run.js"),
    include_str!("page.js"),
);

/// Keeps the runs most worth a look, spread evenly over tasks and models.
pub struct Page {
    max_runs: usize,
    kept: BinaryHeap<Kept>,
    seen: HashMap<(Interest, Option<Text>, Option<Text>), u64>,
    offered: BTreeMap<Interest, u64>,
}

/// The greatest is the first to go.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Kept {
    interest: Interest,
    /// How many runs of its interest, task and model came before it.
    turn: u64,
    position: u64,
    reference: Option<Text>,
    json: String,
}

#[derive(Serialize)]
struct Data<'a> {
    report: &'a Report,
    references: BTreeMap<&'a str, ReferenceView<'a>>,
    runs: Vec<&'a RawValue>,
    max_runs: usize,
    left_out: BTreeMap<Interest, u64>,
}

#[derive(Serialize)]
struct ReferenceView<'a> {
    description: Option<&'a str>,
    steps: Vec<StepView>,
}

#[derive(Serialize)]
struct StepView {
    text: String,
    place: String,
    is_write: bool,
    is_optional: bool,
}

impl Page {
    pub fn new(max_runs: usize) -> Self {
        Self { max_runs, kept: BinaryHeap::new(), seen: HashMap::default(), offered: BTreeMap::new() }
    }

    pub fn add(&mut self, RunView { interest, reference, model, json }: RunView) {
        let turn = self.seen.entry((interest, reference.clone(), model)).or_default();
        self.kept.push(Kept {
            interest,
            turn: *turn,
            position: self.offered.values().sum(),
            reference,
            json,
        });
        *turn += 1;
        *self.offered.entry(interest).or_default() += 1;
        if self.kept.len() > self.max_runs {
            self.kept.pop();
        }
    }

    pub fn render(self, rules: &Rules, report: &Report) -> serde_json::Result<String> {
        let (mut kept, mut left_out) = (self.kept.into_vec(), self.offered);
        kept.sort_by_key(|run| (run.interest, run.position));
        for run in &kept {
            left_out.entry(run.interest).and_modify(|count| *count -= 1);
        }
        let ids = report.tasks.iter().map(|task| &task.name).chain(kept.iter().map(|run| &run.reference));
        let references = ids.filter_map(|id| rules.reference(id.as_deref()?));
        let references: BTreeMap<_, _> = references.map(|reference| (reference.id(), reference)).collect();
        let data = Data {
            report,
            references: references
                .into_iter()
                .map(|(id, reference)| (id, ReferenceView::new(reference)))
                .collect(),
            runs: kept.iter().map(|run| serde_json::from_str(&run.json)).collect::<Result<_, _>>()?,
            max_runs: self.max_runs,
            left_out,
        };
        // Only `<` can end a script element or open a comment in it, and JSON has it only inside strings.
        let data = serde_json::to_string(&data)?.replace('<', "\\u003c");
        // A browser hashes the text after it has turned CRLF, as a checkout on Windows has it, into LF.
        let (script, style) = (SCRIPT.replace('\r', ""), STYLE.replace('\r', ""));
        let (script_hash, style_hash) = (hash(&script), hash(&style));
        Ok(format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; script-src '{script_hash}'; style-src '{style_hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>pathgate replay</title>
<style>{style}</style>
</head>
<body>
{BODY}<script type="application/json" id="data">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"#
        ))
    }
}

impl<'a> ReferenceView<'a> {
    fn new(reference: &'a pathgate::Reference) -> Self {
        let steps = reference.steps().iter().map(|step| StepView {
            text: step.to_string(),
            place: step.place().to_string(),
            is_write: step.is_write(),
            is_optional: step.is_optional(),
        });
        Self { description: reference.description(), steps: steps.collect() }
    }
}

fn hash(source: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(source)))
}
