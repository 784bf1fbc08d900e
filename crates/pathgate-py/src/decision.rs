//! The answer to one call.

use std::sync::Arc;

use pathgate::{Code, Effect, Explanation, Verdict};
use pyo3::{prelude::*, sync::PyOnceLock, types::PyString};

use crate::{errors::FAILED, guard::Run};

/// Holds its run, so that the reason is worded only when it is read.
#[pyclass(module = "pathgate", frozen)]
pub struct Decision {
    pub run: Arc<Run>,
    pub made: pathgate::Decision,
}

/// The decision of a guard that has panicked. It has no place in the run.
pub const FAILURE: pathgate::Decision = pathgate::Decision {
    call: usize::MAX,
    verdict: Verdict::Deny,
    code: Code::Internal,
    effect: Effect::Write,
    step: None,
    may_run: false,
};

#[pymethods]
impl Decision {
    #[getter]
    fn verdict(&self, py: Python<'_>) -> &'static Py<PyString> {
        static WORDS: Interned = Interned::new(Verdict::WORDS);
        WORDS.get(py, self.made.verdict as usize)
    }

    #[getter]
    fn code(&self, py: Python<'_>) -> &'static Py<PyString> {
        static WORDS: Interned = Interned::new(Code::WORDS);
        WORDS.get(py, self.made.code as usize)
    }

    #[getter]
    fn effect(&self) -> &'static str {
        self.made.effect.as_str()
    }

    #[getter]
    fn may_run(&self) -> bool {
        self.made.may_run
    }

    #[getter]
    fn call(&self) -> usize {
        self.made.call
    }

    #[getter]
    fn reason(&self) -> String {
        self.explain().map_or_else(|| FAILED.into(), |explanation| explanation.reason)
    }

    #[getter]
    fn message(&self) -> String {
        self.explain().map_or_else(|| FAILED.into(), |explanation| explanation.message)
    }

    fn __bool__(&self) -> bool {
        self.made.verdict == Verdict::Allow
    }

    fn __repr__(&self) -> String {
        format!("<Decision {} ({}): {}>", self.made.verdict, self.made.code, self.reason())
    }
}

impl Decision {
    fn explain(&self) -> Option<Explanation> {
        self.run.with(|guard| guard.explain(&self.made)).ok()
    }
}

/// The words of one set as Python strings, made once.
struct Interned {
    words: &'static [&'static str],
    strings: PyOnceLock<Vec<Py<PyString>>>,
}

impl Interned {
    const fn new(words: &'static [&'static str]) -> Self {
        Self { words, strings: PyOnceLock::new() }
    }

    fn get(&self, py: Python<'_>, index: usize) -> &Py<PyString> {
        let intern = || self.words.iter().map(|word| PyString::intern(py, word).unbind()).collect();
        &self.strings.get_or_init(py, intern)[index]
    }
}
