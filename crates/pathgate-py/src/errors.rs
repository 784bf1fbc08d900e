//! The exceptions of the package.

use std::fmt::Display;

use pyo3::{PyTypeInfo, create_exception, exceptions::PyException, prelude::*};

use crate::contained::Failed;

create_exception!(pathgate, PathgateError, PyException, "The base of pathgate's errors.");
create_exception!(pathgate, RulesError, PathgateError, "The rules could not be read or compiled.");
create_exception!(pathgate, StartError, PathgateError, "A run could not be started or restored.");
create_exception!(pathgate, TraceError, PathgateError, "A trace could not be read or replayed.");
create_exception!(pathgate, StuckError, PathgateError, "A reference could not be executed to its end.");

pub const FAILED: &str = "the guard has failed, and allows no more calls in this run";

/// The exception `E`, worded as `error` is.
pub fn raise<E: PyTypeInfo>(error: impl Display) -> PyErr {
    PyErr::new::<E, _>(error.to_string())
}

impl From<Failed> for PyErr {
    fn from(_: Failed) -> Self {
        PathgateError::new_err(FAILED)
    }
}
