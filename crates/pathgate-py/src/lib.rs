//! `pathgate._native`: converts, calls the engine, and maps the error. `_native.pyi` documents it.

mod contained;
mod convert;
mod decision;
mod errors;
mod execute;
mod guard;
mod replay;
mod rules;

use pyo3::prelude::*;

/// A check makes a few small allocations, and reading traces makes many.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        convert::{args_json, result_json},
        decision::Decision,
        errors::{PathgateError, RulesError, StartError, StuckError, TraceError},
        execute::{Executor, UntrustedRead},
        guard::{Guard, Summary},
        replay::{departure, departures, replay_rows},
        rules::{Rules, load, loads},
    };

    /// Runs the `pathgate` command, and gives its exit status.
    #[cfg(feature = "command")]
    #[pyo3::pyfunction]
    fn run_command(py: pyo3::Python<'_>, argv: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| pathgate_cli::run(argv))
    }

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
