//! What is wrong in a rules file, and where.

use std::fmt;

use serde::Serialize;

use crate::{Text, printable};

/// A place in a rules file. Lines and columns count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub path: Text,
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}:{}", printable(&self.path), self.line, self.column)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    pub place: Place,
    pub message: String,
    pub help: Option<String>,
    #[serde(skip)]
    pub(super) line_text: Text,
    /// Bytes of the line that the caret marks.
    #[serde(skip)]
    pub(super) marked: (usize, usize),
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
        let path = printable(&self.place.path);
        let snippet = Snippet::source(self.line_text.as_str())
            .path(path.as_ref())
            .line_start(self.place.line)
            .annotation(AnnotationKind::Primary.span(self.marked.0..self.marked.1));
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        let report = Level::ERROR.primary_title(&self.message).element(snippet).elements(help);
        out.write_str(&Renderer::plain().render(&[report]))
    }
}

/// Rules that did not compile. Displays each problem with its line and a caret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError {
    pub problems: Vec<Problem>,
}

impl fmt::Display for LoadError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<_> = self.problems.iter().map(Problem::to_string).collect();
        out.write_str(&shown.join("\n\n"))
    }
}

impl std::error::Error for LoadError {}
