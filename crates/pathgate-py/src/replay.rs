//! Recorded runs against rules.

use std::{ops::ControlFlow, path::PathBuf};

use pathgate::Status;
use pathgate_report::{Judged, Options};
use pathgate_trace::{Input, ReadError, Reader, Recorded};
use pyo3::prelude::*;

use crate::{
    convert,
    guard::Guard,
    rules::{Rules, word},
};

/// What a row's `source` says of a trace that came as data.
const IN_MEMORY: &str = "<data>";
const TRACES_BETWEEN_SIGNAL_CHECKS: usize = 256;

#[pyfunction]
pub fn replay_rows<'py>(
    py: Python<'py>,
    rules: &Rules,
    traces: Vec<Bound<'py, PyAny>>,
    reference: Option<String>,
    level: &str,
    asks: &str,
) -> PyResult<(Bound<'py, PyAny>, Vec<String>)> {
    let replay = Replay { rules, reference, options: Options { level: word(level)?, asks: word(asks)? } };
    let found = replay.each(py, &traces, |judged| serde_json::value::to_raw_value(&judged.row()).ok())?;
    Ok((convert::to_python(py, &found.results)?, found.problems))
}

/// For each trace, its side-by-side view unless it conforms.
#[pyfunction]
pub fn departures(
    py: Python<'_>,
    rules: &Rules,
    traces: Vec<Bound<'_, PyAny>>,
    reference: Option<String>,
    level: &str,
) -> PyResult<(Vec<Option<String>>, Vec<String>)> {
    let replay = Replay { rules, reference, options: Options { level: word(level)?, ..Options::default() } };
    replay.each(py, &traces, view_unless_conforming).map(|found| (found.results, found.problems))
}

#[pyfunction]
pub fn departure(guard: &Guard) -> PyResult<Option<String>> {
    Ok(guard.run.with(|run| view_unless_conforming(&Judged::of_guard(&guard.rules, run.clone())))?)
}

fn view_unless_conforming(judged: &Judged) -> Option<String> {
    (judged.status() != Status::Conforms).then(|| judged.side_by_side())
}

struct Replay<'a> {
    rules: &'a Rules,
    reference: Option<String>,
    options: Options,
}

struct Found<T> {
    results: Vec<T>,
    problems: Vec<String>,
}

impl<T> Found<T> {
    fn add(&mut self, result: Result<T, ReadError>) {
        match result {
            Ok(result) => self.results.push(result),
            Err(problem) => self.problems.push(problem.to_string()),
        }
    }
}

impl Replay<'_> {
    fn each<T: Send>(
        &self,
        py: Python<'_>,
        traces: &[Bound<'_, PyAny>],
        view: impl Fn(&Judged) -> T + Sync,
    ) -> PyResult<Found<T>> {
        let work = |recorded| self.judge(recorded).map(|judged| view(&judged));
        let mut found = Found { results: Vec::new(), problems: Vec::new() };
        let mut paths = Vec::new();
        for trace in traces {
            if let Ok(path) = trace.extract::<PathBuf>() {
                paths.push(path);
                continue;
            }
            read_files(py, std::mem::take(&mut paths), &work, &mut found)?;
            let json = convert::result_json(trace)?;
            for recorded in Reader::default().read_bytes(IN_MEMORY, json.as_bytes()) {
                found.add(recorded.and_then(work));
            }
        }
        read_files(py, paths, &work, &mut found)?;
        Ok(found)
    }

    fn judge(&self, Recorded { origin, mut trace, .. }: Recorded) -> Result<Judged<'_>, ReadError> {
        trace.reference = self.reference.clone().or(trace.reference);
        Judged::new(&self.rules.0, origin.path.clone(), origin.line, trace, self.options)
            .map_err(|error| ReadError::new(origin, error))
    }
}

fn read_files<T: Send>(
    py: Python<'_>,
    paths: Vec<PathBuf>,
    work: &(impl Fn(Recorded) -> Result<T, ReadError> + Sync),
    found: &mut Found<T>,
) -> PyResult<()> {
    if paths.is_empty() {
        return Ok(());
    }
    py.detach(|| {
        let (mut delivered, mut signals) = (0, Ok(()));
        Reader::default().read(paths.into_iter().map(Input::Path).collect(), work, |result| {
            found.add(result.flatten());
            delivered += 1;
            if delivered % TRACES_BETWEEN_SIGNAL_CHECKS == 0 {
                signals = Python::attach(|py| py.check_signals());
            }
            if signals.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        signals
    })
}
