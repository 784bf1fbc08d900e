//! References from the expected calls that other tools keep.

mod tasks;

use std::{fs::File, path::Path};

use foldhash::HashMap;
use pathgate::{Source, Trace};

pub(crate) use self::tasks::holds_tasks;
use self::tasks::{Expected, Found, Task};
use super::{
    ComposeError, Names,
    catalogue::Catalogue,
    compile,
    outline::{self, Reference, Step},
    source,
};
use crate::{
    Format, Origin, ReadError, Reader, Recorded,
    assemble::Assembler,
    formats::{self, Part},
    input::{Frame, Splitter, Stream},
    json::Document,
    rules,
};

/// Rules files that load together with those already in their folder. Nothing has been written yet.
#[derive(Debug, Default)]
pub struct Import {
    /// Each with its path in the folder.
    pub files: Vec<Source>,
    pub references: usize,
    pub blank: usize,
    pub read_only: usize,
    pub steps: usize,
    pub guessed_tools: usize,
    /// Records that could not be read. The others are imported.
    pub errors: Vec<ReadError>,
}

const CATALOGUE_FILE: &str = "tools.yaml";
const CATALOGUE_HEAD: &str =
    "# Guessed from the tools' names and arguments by `pathgate import`. Review each line marked `guess`:
# a write that is listed as a read is never stopped.
pathgate: 1
";

/// Turns `file` into rules for `folder`. Tools that the folder already describes are used as they are.
pub fn import(file: &Path, folder: &Path) -> Result<Import, ComposeError> {
    let stem = stem(file);
    let path = folder.join(format!("{stem}.yaml"));
    let mut beside = rules::sources_beside(folder)?;
    beside.retain(|source| Path::new(&source.path) != path);
    let mut collector = Collector { catalogue: Catalogue::new(&beside), ..Collector::default() };
    collector.read(file)?;
    let Collector { catalogue, tasks, mut errors, .. } = collector;
    if tasks.is_empty() {
        return Err(errors
            .drain(..)
            .next()
            .unwrap_or_else(|| ReadError::new(file, "the file holds no task"))
            .into());
    }
    let mut names = Names::default();
    let reference = |task: &Task| Reference {
        name: names
            .unique(&task.name.as_deref().filter(|name| !name.is_empty()).unwrap_or(&stem).replace('/', "_")),
        description: task.description.clone(),
        steps: task.calls.as_ref().map(|calls| calls.iter().map(|call| step(call, &catalogue)).collect()),
        ..Reference::default()
    };
    let references: Vec<_> = tasks.iter().map(reference).collect();
    let mut files = vec![source(&path, format!("pathgate: 1\n{}", outline::section(&references)))];
    if catalogue.guessed_count() > 0 {
        let is_taken = folder.join(CATALOGUE_FILE).exists();
        let path =
            folder.join(if is_taken { format!("{stem}.{CATALOGUE_FILE}") } else { CATALOGUE_FILE.into() });
        files.push(source(&path, format!("{CATALOGUE_HEAD}{}", catalogue.section())));
    }
    compile(beside.iter().chain(&files))?;
    let steps = || references.iter().filter_map(|reference| reference.steps.as_ref());
    Ok(Import {
        files,
        references: references.len(),
        blank: references.len() - steps().count(),
        read_only: steps().filter(|steps| steps.is_empty()).count(),
        steps: steps().map(Vec::len).sum(),
        guessed_tools: catalogue.guessed_count(),
        errors,
    })
}

/// The file's name without its extensions, and never the catalogue's.
fn stem(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let endings = [".gz", ".zst", ".json", ".jsonl", ".ndjson", ".test", ".evalset"];
    match endings.iter().fold(name.trim_start_matches('.'), |name, ending| name.trim_end_matches(ending)) {
        "" | "tools" => "references".into(),
        stem => stem.into(),
    }
}

fn step(Expected { tool, args, compared }: &Expected, catalogue: &Catalogue) -> Step {
    let mut step = Step { tool: tool.clone(), ..Step::default() };
    for (name, value) in args.entries() {
        let is_key = catalogue.is_key(tool, name);
        let is_compared = compared.as_ref().is_none_or(|names| names.contains(name));
        if is_key && is_compared && !outline::is_unset(value) {
            step.args.push((name.clone(), outline::literal(value)));
            continue;
        }
        if is_key && !is_compared {
            step.args.push((name.clone(), outline::any()));
        }
        step.example.push((name.clone(), value.clone()));
    }
    step
}

#[derive(Default)]
struct Collector {
    catalogue: Catalogue,
    tasks: Vec<Task>,
    /// A results file repeats its task with every trial.
    by_name: HashMap<String, usize>,
    errors: Vec<ReadError>,
}

impl Collector {
    fn read(&mut self, file: &Path) -> Result<(), ReadError> {
        let mut stream = Stream::default();
        stream.open(File::open(file).map_err(|error| ReadError::new(file, error))?);
        let (mut splitter, origin) = (Splitter::new(&mut stream), Origin::from(file));
        let (mut assembler, mut position) = (Assembler::new(origin.clone()), 0);
        while !assembler.has_given_up()
            && let Some((line, frame)) = splitter.next()
        {
            let mut parts = Vec::new();
            let document = if let Frame::Record(bytes) = frame { Document::parse(bytes).ok() } else { None };
            let record = document.as_ref().map(Document::root);
            let found = record.and_then(|record| tasks::read(record, position));
            position += usize::from(matches!(frame, Frame::Record(_)));
            // Runs show tools that no reference calls, and a list of messages is itself a reference.
            if found.is_none() || record.is_some_and(formats::tau_bench::has_runs) {
                Reader::default().read_frame(line, frame, &mut |line, part| parts.push((line, part)));
            }
            match found.map(|found| found.and_then(|found| self.add_found(found))) {
                Some(Ok(())) => assembler.note_trace(),
                Some(Err(cause)) => parts.push((Some(line), Part::Broken(cause))),
                None => {}
            }
            for (line, part) in parts {
                assembler.add(line, part, &mut |read| self.add_run(read));
            }
        }
        assembler.finish(&mut |read| self.add_run(read));
        Ok(())
    }

    fn add_found(&mut self, found: Found) -> Result<(), String> {
        match (found, self.tasks.last_mut()) {
            (Found::Turn(turn), Some(task)) if task.name.is_none() => {
                if let Some(calls) = turn.calls {
                    calls.iter().try_for_each(|call| note_call(&mut self.catalogue, call))?;
                    task.calls.get_or_insert_default().extend(calls);
                }
                Ok(())
            }
            (Found::Turn(task), _) => self.add(task),
            (Found::Tasks(tasks), _) => tasks.into_iter().try_for_each(|task| self.add(task)),
        }
    }

    fn add_run(&mut self, read: Result<Recorded, ReadError>) {
        let added = read.and_then(|Recorded { origin, trace, format }| {
            let Trace { reference, request, calls, .. } = trace;
            if format == Format::TauBench {
                calls.iter().for_each(|call| self.catalogue.note_call(&call.tool, &call.args));
                return Ok(());
            }
            let calls =
                calls.into_iter().map(|call| Expected { tool: call.tool, args: call.args, compared: None });
            let task = Task { name: reference, description: request, calls: Some(calls.collect()) };
            self.add(task).map_err(|cause| ReadError::new(origin, cause))
        });
        self.errors.extend(added.err());
    }

    fn add(&mut self, task: Task) -> Result<(), String> {
        task.calls.iter().flatten().try_for_each(|call| note_call(&mut self.catalogue, call))?;
        if let Some(name) = &task.name {
            let first = *self.by_name.entry(name.clone()).or_insert(self.tasks.len());
            match self.tasks.get(first) {
                Some(earlier) if earlier.calls == task.calls => return Ok(()),
                Some(_) => {
                    return Err(format!("`{name}` is given again with other calls; the first is kept"));
                }
                None => {}
            }
        }
        self.tasks.push(task);
        Ok(())
    }
}

fn note_call(catalogue: &mut Catalogue, Expected { tool, args, .. }: &Expected) -> Result<(), String> {
    if args.as_map().is_none() || args.has_repeated_key() {
        return Err(format!("the arguments of `{tool}` are missing, are no object or repeat a key"));
    }
    catalogue.note_call(tool, args);
    Ok(())
}
