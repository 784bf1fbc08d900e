//! What reading gives: a trace or an error, each with its place.

use std::{fmt, path::Path, sync::Arc};

use pathgate::{Trace, printable};

use crate::{Format, without_password};

/// A trace, and where it came from.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub origin: Origin,
    pub trace: Trace,
    pub format: Format,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// `-` for standard input.
    pub path: Arc<str>,
    /// None for a file as a whole.
    pub line: Option<u64>,
}

/// A file, or one trace in it, that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{origin}: {cause}")]
pub struct ReadError {
    pub origin: Origin,
    /// Safe to print on a terminal.
    pub cause: String,
}

impl Origin {
    pub(crate) fn at(&self, line: Option<u64>) -> Self {
        Self { path: self.path.clone(), line }
    }
}

impl From<&Path> for Origin {
    fn from(path: &Path) -> Self {
        Self { path: path.to_string_lossy().into(), line: None }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&printable(&self.path))?;
        self.line.map_or(Ok(()), |line| write!(out, ":{line}"))
    }
}

impl ReadError {
    pub fn new(origin: impl Into<Origin>, cause: impl fmt::Display) -> Self {
        // A cause may quote the file, which may say anything at any length.
        const SHOWN: usize = 400;
        let mut cause = cause.to_string();
        if let Some((cut, _)) = cause.char_indices().nth(SHOWN) {
            cause.replace_range(cut.., "…");
        }
        let mut origin = origin.into();
        if let Some(shown) = without_password(&origin.path) {
            origin.path = shown.into();
        }
        Self { origin, cause: printable(&cause).into_owned() }
    }
}
