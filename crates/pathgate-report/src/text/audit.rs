//! What `check` prints: each reference's exposure, and then the coverage of each folder.

use std::collections::BTreeSet;

use foldhash::HashMap;
use pathgate::{Audit, Exposure, FolderAudit, ReferenceAudit, printable};

use super::{BAD, BOLD, DIM, Table, WARN, count, paint, paragraph};

pub fn audit(audit: &Audit, width: usize) -> String {
    let mut text = paint(BOLD, "Exposure: what someone who controls the agent can still do") + "\n";
    let by_id = audit.references.iter().map(|reference| (reference.id.as_str(), reference)).collect();
    text.extend(audit.references.iter().map(|reference| exposure(reference, &by_id, width)));
    text + "\n" + &coverage(audit, width)
}

fn exposure(reference: &ReferenceAudit, by_id: &HashMap<&str, &ReferenceAudit>, width: usize) -> String {
    let writes = match reference.max_writes {
        _ if reference.blank => "blank, so every write asks".into(),
        Some(0) => "no write without an ask".into(),
        Some(most) => format!("at most {}", count(most, "write")),
        None => "any number of writes".into(),
    };
    let draft = if reference.draft { ", a draft" } else { "" };
    let mut text = format!("  {}: {writes}{draft}\n", paint(BOLD, printable(&reference.id)));

    // A finding is spelt out once, under the reference that has the step.
    let key =
        |found: &Exposure| (found.place.clone(), found.kind, found.tool.clone(), found.argument.clone());
    let parts = reference.includes.iter().filter_map(|id| by_id.get(id.as_str()));
    let parts: Vec<_> = parts.filter(|part| !part.exposure.is_empty()).collect();
    let inherited: BTreeSet<_> = parts.iter().flat_map(|part| &part.exposure).map(key).collect();
    if !parts.is_empty() {
        text += &listed("the findings of", parts.iter().map(|part| part.id.as_str()), 4, width);
    }
    let own: Vec<_> = reference.exposure.iter().filter(|found| !inherited.contains(&key(found))).collect();
    for alike in
        own.chunk_by(|a, b| (a.kind, &a.place, &a.help, a.asks) == (b.kind, &b.place, &b.help, b.asks))
    {
        let found = alike[0];
        let asks = if found.asks { " (a person is asked first)" } else { "" };
        let place = paint(DIM, printable(&found.place.to_string()));
        text += &format!(
            "    {}{asks}  {place}\n",
            paint(WARN, format!("{} in {}", found.kind, printable(&found.tool)))
        );
        text.extend(alike.iter().map(|found| paragraph(&printable(&found.message), 6, width)));
        text += &paragraph(&format!("help: {}", printable(&found.help)), 6, width);
    }
    text
}

fn coverage(audit: &Audit, width: usize) -> String {
    let headers = ["folder", "tools", "references", "combined", "blank", "drafts", "symbolic\narguments"];
    let mut table = Table::new(&headers);
    for folder in &audit.folders {
        let FolderAudit { tools, references, combined, blank, drafts, symbolic_arguments, .. } = folder;
        let counts = [tools, references, combined, blank, drafts, symbolic_arguments].map(usize::to_string);
        table.push([name(folder)].into_iter().chain(counts));
    }
    let mut remarks = String::new();
    let blank = audit.references.iter().filter(|reference| reference.blank);
    remarks += &listed("Blank:", blank.map(|reference| reference.id.as_str()), 2, width);
    for folder in &audit.folders {
        let place = if audit.folders.len() > 1 { format!(" in {}", name(folder)) } else { String::new() };
        let unused = folder.unused_tools.iter().map(|tool| tool.as_str());
        remarks += &listed(&format!("Tools that no reference uses{place}:"), unused, 2, width);
    }
    for dead in audit.folders.iter().flat_map(|folder| &folder.dead_steps) {
        let title = format!("Step {} of {} can never match", dead.step + 1, printable(&dead.reference));
        remarks += &format!("  {}  {}\n", paint(BAD, title), paint(DIM, printable(&dead.place.to_string())));
        remarks += &paragraph(&printable(&dead.reason), 4, width);
    }
    let gap = if remarks.is_empty() { "" } else { "\n" };
    format!("{}\n{table}{gap}{remarks}", paint(BOLD, "Coverage"))
}

/// Nothing at all without names.
fn listed<'a>(opening: &str, names: impl Iterator<Item = &'a str>, indent: usize, width: usize) -> String {
    let names: Vec<_> = names.map(printable).collect();
    if names.is_empty() {
        String::new()
    } else {
        paragraph(&format!("{opening} {}", names.join(", ")), indent, width)
    }
}

fn name(folder: &FolderAudit) -> String {
    if folder.folder.is_empty() { ".".into() } else { printable(&folder.folder).into() }
}
