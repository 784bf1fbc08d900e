//! The answer to one call.

use std::sync::Arc;

use pathgate::{Code, Effect, Verdict, printable};
use pyo3::{prelude::*, sync::PyOnceLock, types::PyString};

use crate::{convert::UNREADABLE, errors::FAILED, guard::Run};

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
        let reason = self.run.with(|guard| {
            let args = guard.call(self.made.call).and_then(|(_, args)| args.as_str());
            match args.and_then(|text| text.strip_prefix(UNREADABLE)?.strip_suffix('>')) {
                Some(cause) => format!("the call is invalid, as it cannot be read: {}", printable(cause)),
                None => guard.explain(&self.made).reason,
            }
        });
        reason.unwrap_or_else(|_| FAILED.into())
    }

    #[getter]
    fn message(&self) -> String {
        self.run.with(|guard| guard.explain(&self.made).message).unwrap_or_else(|_| FAILED.into())
    }

    fn __bool__(&self) -> bool {
        self.made.verdict == Verdict::Allow
    }

    fn __repr__(&self) -> String {
        format!("<Decision {} ({}): {}>", self.made.verdict, self.made.code, self.reason())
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
