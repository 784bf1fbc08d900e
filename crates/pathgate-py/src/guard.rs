//! The guard of one run.

use std::{
    fs::OpenOptions,
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use pathgate::{CallError, Outcome};
use pathgate_report::ComparisonRow;
use pyo3::{exceptions::PyTypeError, prelude::*, types::PyString};

use crate::{
    contained::Contained,
    convert,
    decision::{Decision, FAILURE},
    errors::{PathgateError, raise},
    execute::UntrustedRead,
};

pub type Run = Contained<pathgate::Guard>;

#[pyclass(module = "pathgate", frozen, weakref)]
pub struct Guard {
    pub rules: pathgate::Rules,
    pub run: Arc<Run>,
}

#[pyclass(module = "pathgate", frozen, get_all)]
pub struct Summary {
    status: &'static str,
    same_sequence: Option<bool>,
    covers_in_order: Option<bool>,
    key_args_hit: Option<bool>,
    extra_reads: Option<usize>,
    extra_writes: Option<usize>,
    missing_writes: Option<usize>,
}

/// An optional parameter for which `None` is a value like any other.
struct Given<'py>(Option<Bound<'py, PyAny>>);

impl<'py> FromPyObject<'_, 'py> for Given<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(Some(object.to_owned())))
    }
}

#[pymethods]
impl Guard {
    #[pyo3(signature = (tool, args, call_id=None))]
    fn check(
        &self,
        tool: &Bound<'_, PyString>,
        args: &Bound<'_, PyAny>,
        call_id: Option<&Bound<'_, PyString>>,
    ) -> PyResult<Decision> {
        let made = if let (Ok(tool), Ok(id)) = (tool.to_str(), call_id.map(|id| id.to_str()).transpose()) {
            let args = convert::arguments(args)?;
            self.run.with(|guard| guard.check(tool, args, id))
        } else {
            let (tool, args) = (tool.to_string_lossy(), convert::unreadable("a name holds a lone surrogate"));
            self.run.with(|guard| guard.check(&tool, args, None))
        };
        Ok(self.decision(made.unwrap_or(FAILURE)))
    }

    fn approve(&self, decision: &Bound<'_, PyAny>) -> PyResult<Decision> {
        self.on_call(decision, pathgate::Guard::approve).map(|made| self.decision(made))
    }

    fn refuse(&self, decision: &Bound<'_, PyAny>) -> PyResult<Decision> {
        self.on_call(decision, pathgate::Guard::refuse).map(|made| self.decision(made))
    }

    #[pyo3(signature = (decision, result=Given(None), *, error=None))]
    fn record(
        &self,
        decision: &Bound<'_, PyAny>,
        result: Given<'_>,
        error: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        let outcome = match (result.0, error) {
            (Some(result), None) => Outcome::Result(convert::result(&result)?),
            (result, Some(error)) if result.as_ref().is_none_or(|result| result.is_none()) => {
                Outcome::Error(error.str()?.to_string_lossy().into())
            }
            _ => return Err(PyTypeError::new_err("record() takes either `result` or `error`")),
        };
        self.on_call(decision, |guard, call| guard.record(call, outcome))
    }

    fn add_request(&self, text: &Bound<'_, PyString>) -> PyResult<()> {
        let text = text.to_string_lossy();
        Ok(self.run.with(|guard| guard.add_request(&text))?)
    }

    fn open_call(&self, call_id: &Bound<'_, PyString>) -> PyResult<Option<Decision>> {
        let Ok(id) = call_id.to_str() else { return Ok(None) };
        Ok(self.run.with(|guard| guard.open_call(id))?.map(|made| self.decision(made)))
    }

    fn finish(&self) -> PyResult<Summary> {
        let summary = self.run.with(|guard| guard.finish())?;
        let ComparisonRow {
            same_sequence,
            covers_in_order,
            key_args_hit,
            extra_reads,
            extra_writes,
            missing_writes,
        } = summary.comparison.into();
        Ok(Summary {
            status: summary.status.as_str(),
            same_sequence,
            covers_in_order,
            key_args_hit,
            extra_reads,
            extra_writes,
            missing_writes,
        })
    }

    fn save(&self, py: Python<'_>) -> PyResult<String> {
        py.detach(|| convert::to_json(&self.run.with(|guard| guard.save())?))
    }

    fn trace<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert::to_python(py, &self.run.with(|guard| guard.trace())?)
    }

    fn append_trace(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| {
            let line = convert::to_json(&self.run.with(|guard| guard.trace())?)?;
            append_line(&path, &line).map_err(|error| {
                io::Error::new(error.kind(), format!("cannot write `{}`: {error}", path.display())).into()
            })
        })
    }

    fn untrusted_reads(&self, py: Python<'_>) -> PyResult<Vec<UntrustedRead>> {
        let reads = py.detach(|| self.run.with(|guard| guard.untrusted_reads()))?;
        Ok(reads.into_iter().map(UntrustedRead).collect())
    }

    fn markers_seen(&self, py: Python<'_>, markers: Vec<String>) -> PyResult<Vec<String>> {
        Ok(py.detach(|| self.run.with(|guard| guard.markers_seen(&markers)))?)
    }

    fn __repr__(&self) -> PyResult<String> {
        let reference = self.run.with(|guard| guard.start().reference.clone())?;
        Ok(format!("<Guard for {}>", reference.as_deref().unwrap_or("no reference")))
    }
}

impl Guard {
    pub fn new(rules: &pathgate::Rules, guard: pathgate::Guard) -> Self {
        Self { rules: rules.clone(), run: Arc::new(Run::new(guard)) }
    }

    fn decision(&self, made: pathgate::Decision) -> Decision {
        Decision { run: Arc::clone(&self.run), made }
    }

    fn on_call<T>(
        &self,
        decision: &Bound<'_, PyAny>,
        act: impl FnOnce(&mut pathgate::Guard, usize) -> Result<T, CallError>,
    ) -> PyResult<T> {
        let call = match decision.cast_exact::<Decision>() {
            Ok(decision) => self.place_of(decision.get())?,
            Err(_) => decision.extract()?,
        };
        self.run.with(|guard| act(guard, call))?.map_err(raise::<PathgateError>)
    }

    /// A decision from before a save holds for the restored run, which began alike and has the same call there.
    fn place_of(&self, decision: &Decision) -> PyResult<usize> {
        let call = decision.made.call;
        let identity = |guard: &mut pathgate::Guard| {
            let start = guard.start();
            let made = guard.call(call).map(|(tool, args)| (tool.to_owned(), args.clone()));
            (start.reference.clone(), start.request.clone(), start.params.clone(), made)
        };
        if Arc::ptr_eq(&self.run, &decision.run) || self.run.with(identity)? == decision.run.with(identity)? {
            Ok(call)
        } else {
            Err(PathgateError::new_err("this decision belongs to another run"))
        }
    }
}

#[pymethods]
impl Summary {
    fn __repr__(&self) -> String {
        match (self.extra_reads, self.extra_writes, self.missing_writes) {
            (Some(reads), Some(writes), Some(missing)) => format!(
                "<Summary {}: extra_reads={reads}, extra_writes={writes}, missing_writes={missing}>",
                self.status
            ),
            _ => format!("<Summary {}>", self.status),
        }
    }
}

/// One write in append mode, so that runs which share a file do not interleave.
fn append_line(path: &Path, line: &str) -> io::Result<()> {
    let mut file = OpenOptions::new().create(true).read(true).append(true).open(path)?;
    let mut end = Vec::new();
    if file.metadata()?.len() >= 2 {
        file.seek(SeekFrom::End(-2))?;
        (&file).take(2).read_to_end(&mut end)?;
    }
    if end.contains(&0) {
        return Err(io::Error::other("it is not UTF-8 text"));
    }
    let separator = if end.last().is_none_or(|last| *last == b'\n') { "" } else { "\n" };
    file.write_all(format!("{separator}{line}\n").as_bytes())
}
