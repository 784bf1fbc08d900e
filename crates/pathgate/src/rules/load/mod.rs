//! Turns the text of rules files into folders of compiled rules.

mod file;
mod matchers;
mod references;
mod steps;
mod tests;
mod tools;

use std::{collections::BTreeMap, sync::Arc};

use file::{At, Fields, File};
use foldhash::HashMap;

use super::{Folder, LoadError, Reference, Source, catalogue::Catalogue, keys};
use crate::{Text, Value, value::yaml, wording::quoted};

pub(super) const FORMAT_VERSION: i64 = 1;

pub(super) fn folders(sources: &[Source]) -> Result<BTreeMap<String, Folder>, LoadError> {
    let files: Vec<_> =
        sources.iter().map(|source| File::new(&source.path, without_bom(&source.text))).collect();
    let roots: Vec<_> = sources.iter().map(|source| yaml::parse(without_bom(&source.text))).collect();
    let mut by_folder: BTreeMap<&str, Option<Vec<Fields>>> = BTreeMap::new();
    for ((source, file), root) in sources.iter().zip(&files).zip(&roots) {
        let folder = by_folder.entry(&source.folder).or_insert_with(|| Some(Vec::new()));
        let top = match root {
            Ok(root) => top_level(file.at(root)),
            Err(error) => {
                file.report(error.at..error.at, format!("invalid YAML: {}", error.message), None);
                None
            }
        };
        // With a file unread, every name that it defines would be reported as unknown in the others.
        *folder = folder.take().zip(top).map(|(mut tops, top)| {
            tops.push(top);
            tops
        });
    }
    let mut steps_left = crate::limits::ALL_STEPS;
    let compile = |(path, tops): (&str, Option<Vec<Fields>>)| {
        Some((path.to_owned(), folder(path, &tops?, &mut steps_left)))
    };
    let folders = by_folder.into_iter().filter_map(compile).collect();
    let mut problems: Vec<_> = files.iter().flat_map(|file| file.problems.take()).collect();
    problems.sort();
    problems.dedup();
    if problems.is_empty() { Ok(folders) } else { Err(LoadError { problems }) }
}

pub(super) fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

fn top_level(root: At) -> Option<Fields> {
    let version = root.entries().into_iter().find(|(key, _)| key.name() == "pathgate");
    match version {
        Some((_, version)) if version.raw_value() != Value::from(FORMAT_VERSION) => version.error_with_help(
            format!("unknown format version {}", quoted(&version.raw_value().to_string())),
            format!("this pathgate reads version {FORMAT_VERSION}"),
        ),
        _ => Some(root.fields(keys::FILE)),
    }
}

fn folder(path: &str, files: &[Fields], steps_left: &mut usize) -> Folder {
    let known =
        Value::map(section(files, "known").into_iter().map(|(name, value)| (name.name(), value.value())));
    let tools =
        section(files, "tools").into_iter().map(|(name, tool)| tools::tool(name, tool, &known)).collect();
    let catalogue = Arc::new(Catalogue::new(tools, known));
    let written = section(files, "references");
    let names = Names::new(path, &written);
    Folder {
        references: references::compile(&written, &names, &catalogue, steps_left),
        tests: files
            .iter()
            .flat_map(|file| file.items("tests"))
            .filter_map(|at| tests::test(at, &names))
            .collect(),
        no_reference: Arc::new(Reference::none(catalogue.clone())),
        catalogue,
    }
}

/// One section of all the files of a folder.
fn section<'a>(files: &[Fields<'a>], key: &str) -> Vec<(At<'a>, At<'a>)> {
    let mut first_seen: HashMap<Text, At> = HashMap::default();
    let mut entries: Vec<_> = files.iter().flat_map(|file| file.entries(key)).collect();
    entries.retain(|(name, _)| match first_seen.insert(name.name(), *name) {
        Some(first) => name
            .error_with_help(
                format!("{} is defined twice", quoted(&name.name())),
                format!("see {}", first.place()),
            )
            .unwrap_or(false),
        None => true,
    });
    entries
}

/// The references of one folder, by name.
struct Names {
    prefix: String,
    positions: HashMap<Text, usize>,
}

impl Names {
    fn new(folder: &str, written: &[(At, At)]) -> Self {
        let positions =
            written.iter().enumerate().map(|(position, (name, _))| (name.name(), position)).collect();
        Self { prefix: if folder.is_empty() { String::new() } else { format!("{folder}/") }, positions }
    }

    fn id(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// Takes a name, or the id of a reference of this folder.
    fn find(&self, at: At, name: &str) -> Option<(usize, String)> {
        let name = name.strip_prefix(&self.prefix).unwrap_or(name);
        let found = self.positions.get(name).map(|position| (*position, self.id(name)));
        found.or_else(|| at.unknown("reference", name, self.positions.keys().map(Text::as_str)))
    }
}
