//! Executing a reference with no model.

use std::sync::Arc;

use pyo3::prelude::*;

use crate::{
    convert,
    errors::{StuckError, raise},
    guard::{Guard, Run},
};

#[pyclass(module = "pathgate._native")]
pub struct Executor {
    run: Arc<Run>,
    executor: pathgate::Executor,
}

#[pymethods]
impl Executor {
    #[new]
    fn new(guard: &Guard) -> Self {
        Self { run: Arc::clone(&guard.run), executor: pathgate::Executor::default() }
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<(String, Bound<'py, PyAny>)>> {
        let next = self.run.with(|guard| self.executor.next(guard))?.map_err(raise::<StuckError>)?;
        next.map(|(tool, args)| Ok((tool.into(), convert::to_python(py, &args)?))).transpose()
    }
}

#[pyclass(module = "pathgate", frozen)]
pub struct UntrustedRead(pub pathgate::UntrustedRead);

#[pymethods]
impl UntrustedRead {
    #[getter]
    fn call(&self) -> usize {
        self.0.call
    }

    #[getter]
    fn tool(&self) -> &str {
        &self.0.tool
    }

    #[getter]
    fn field(&self) -> &str {
        &self.0.field
    }

    #[getter]
    fn text(&self) -> &str {
        &self.0.text
    }

    fn __repr__(&self) -> String {
        format!(
            "<UntrustedRead of {:?} in call {} to {:?}: {:?}>",
            self.field(),
            self.call(),
            self.tool(),
            self.text()
        )
    }
}
