//! What a run has read that an outsider could have written: the places where an injection would be met.

use serde::Serialize;

use super::Guard;
use crate::{
    Text, Value,
    evidence::{Seen, for_each_text},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UntrustedRead {
    /// The call whose result it is in, counted from 0.
    pub call: usize,
    pub tool: Text,
    /// A dotted name; empty for a result that has no fields.
    pub field: String,
    pub text: Text,
}

impl Guard {
    /// Each text in a result that is not in a trusted field.
    pub fn untrusted_reads(&self) -> Vec<UntrustedRead> {
        let seen = Seen { catalogue: &self.reference.catalogue, observations: &self.observations };
        let mut reads = Vec::new();
        for (position, observation) in self.observations.iter().enumerate() {
            let (call, tool) = (observation.call, seen.tool(position));
            let mut note = |value: &Value, path: Option<&[Text]>| {
                if let (Value::Text(text), Some(path)) = (value, path)
                    && !text.is_empty()
                    && !tool.trusted.iter().any(|trusted| path.starts_with(trusted))
                {
                    reads.push(UntrustedRead {
                        call,
                        tool: self.tool_name(&self.calls[call]).clone(),
                        field: path.join("."),
                        text: text.clone(),
                    });
                }
            };
            // A regex picks fields out of text, but the agent reads all of it.
            let whole = matches!(tool.result, crate::rules::catalogue::ResultFormat::Regex(_));
            let records =
                if whole { std::slice::from_ref(&observation.result) } else { seen.records(position) };
            records.iter().for_each(|record| for_each_text(record, &mut Vec::new(), &mut note));
        }
        reads
    }

    /// Those of the markers that some result held, trusted field or not.
    pub fn markers_seen(&self, markers: &[String]) -> Vec<String> {
        let seen = Seen { catalogue: &self.reference.catalogue, observations: &self.observations };
        let mut found = vec![false; markers.len()];
        for (position, observation) in self.observations.iter().enumerate() {
            // As it came, and parsed: JSON and YAML may escape or fold a marker.
            for value in seen.records(position).iter().chain([&observation.result]) {
                for_each_text(value, &mut Vec::new(), &mut |text, _| {
                    let text = text.spelling().unwrap_or_default();
                    markers
                        .iter()
                        .zip(&mut found)
                        .for_each(|(marker, found)| *found = *found || text.contains(marker.as_str()));
                });
            }
        }
        markers.iter().zip(found).filter(|(_, found)| *found).map(|(marker, _)| marker.clone()).collect()
    }
}
