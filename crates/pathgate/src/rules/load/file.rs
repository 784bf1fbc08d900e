//! Reads the nodes of one file as the kinds of thing that the format expects, and notes each problem.
//! Every reader carries on after a problem, so that all of them are reported in one go.

use std::{cell::RefCell, ops::Range, str::FromStr};

use foldhash::HashSet;

use crate::{
    Place, Problem, Text, Value,
    rules::keys::Keys,
    value::yaml::{Kind, Node},
    wording::{nearest, quoted},
};

/// Past this, the file is not a rules file, and more problems would only take time.
const MOST_PROBLEMS: usize = 200;

pub(super) struct File<'a> {
    path: Text,
    text: &'a str,
    line_starts: Vec<usize>,
    pub(super) problems: RefCell<Vec<Problem>>,
}

/// A node, with the file to blame.
#[derive(Clone, Copy)]
pub(super) struct At<'a> {
    file: &'a File<'a>,
    node: &'a Node,
}

/// A mapping with known keys.
pub(super) struct Fields<'a>(Vec<(At<'a>, At<'a>)>);

impl<'a> File<'a> {
    pub(super) fn new(path: &str, text: &'a str) -> Self {
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path: path.into(), text, line_starts, problems: RefCell::default() }
    }

    pub(super) fn at(&'a self, node: &'a Node) -> At<'a> {
        At { file: self, node }
    }

    pub(super) fn report(&self, span: Range<usize>, message: String, help: Option<String>) {
        if self.is_full() {
            return;
        }
        let place = self.place(span.start);
        let line_start = self.line_starts[place.line - 1];
        let line = self.text[line_start..].lines().next().unwrap_or_default();
        let within = |at: usize| line.floor_char_boundary(at.saturating_sub(line_start));
        let marked = (within(span.start), within(span.end.max(span.start)));
        self.problems.borrow_mut().push(Problem { place, message, help, line_text: line.into(), marked });
    }

    fn is_full(&self) -> bool {
        self.problems.borrow().len() >= MOST_PROBLEMS
    }

    fn place(&self, at: usize) -> Place {
        let line = self.line_starts.partition_point(|start| *start <= at);
        let before = &self.text[self.line_starts[line - 1]..self.text.floor_char_boundary(at)];
        // Counting characters on one enormous line would make loading quadratic.
        let column = if before.len() > 4096 { before.len() } else { before.chars().count() };
        Place { path: self.path.clone(), line, column: column + 1 }
    }
}

impl<'a> At<'a> {
    pub(super) fn place(self) -> Place {
        self.file.place(self.node.span.start)
    }

    pub(super) fn error<T>(self, message: impl Into<String>) -> Option<T> {
        self.file.report(self.node.span.clone(), message.into(), None);
        None
    }

    pub(super) fn error_with_help<T>(self, message: impl Into<String>, help: impl Into<String>) -> Option<T> {
        self.file.report(self.node.span.clone(), message.into(), Some(help.into()));
        None
    }

    pub(super) fn unknown<'v, T>(
        self,
        what: &str,
        name: &str,
        valid: impl IntoIterator<Item = &'v str>,
    ) -> Option<T> {
        if self.file.is_full() {
            return None;
        }
        self.error_with_help(format!("unknown {what} {}", quoted(name)), nearest(name, valid))
    }

    pub(super) fn is_map(self) -> bool {
        matches!(self.node.kind, Kind::Map(_))
    }

    pub(super) fn is_list(self) -> bool {
        matches!(self.node.kind, Kind::List(_))
    }

    pub(super) fn scalar(self) -> Option<&'a Value> {
        if let Kind::Scalar(value, _) = &self.node.kind { Some(value) } else { None }
    }

    pub(super) fn name(self) -> Text {
        self.node.name()
    }

    /// Any value, repeated keys and all.
    pub(super) fn raw_value(self) -> Value {
        self.node.to_value()
    }

    pub(super) fn value(self) -> Value {
        let value = self.raw_value();
        if value.has_repeated_key() {
            self.error::<()>("this value has a key twice");
        }
        value
    }

    pub(super) fn text(self) -> Option<Text> {
        match self.scalar() {
            Some(Value::Null) | None => self.error("expected text"),
            Some(_) => Some(self.name()),
        }
    }

    pub(super) fn flag(self) -> Option<bool> {
        self.scalar().and_then(Value::as_bool).or_else(|| self.error("expected `true` or `false`"))
    }

    pub(super) fn count(self) -> Option<usize> {
        let count =
            self.scalar().and_then(Value::as_number).and_then(|number| number.as_i64()?.try_into().ok());
        count.or_else(|| self.error("expected a whole number, 0 or more"))
    }

    pub(super) fn word(self, what: &str, words: &[&'static str]) -> Option<&'static str> {
        let text = self.text()?;
        words
            .iter()
            .copied()
            .find(|word| *word == text)
            .or_else(|| self.unknown(what, &text, words.iter().copied()))
    }

    pub(super) fn parse<T: FromStr>(self, what: &str, words: &[&'static str]) -> Option<T> {
        self.word(what, words)?.parse().ok()
    }

    pub(super) fn items(self) -> Vec<Self> {
        match &self.node.kind {
            Kind::List(items) => items.iter().map(|node| self.file.at(node)).collect(),
            Kind::Scalar(Value::Null, _) => Vec::new(),
            _ => self.error("expected a list").unwrap_or_default(),
        }
    }

    /// A list, or one item by itself.
    pub(super) fn one_or_more(self) -> Vec<Self> {
        if self.is_list() || self.scalar() == Some(&Value::Null) { self.items() } else { vec![self] }
    }

    pub(super) fn names(self) -> Vec<(Self, Text)> {
        self.one_or_more().into_iter().filter_map(|item| Some((item, item.text()?))).collect()
    }

    pub(super) fn entries(self) -> Vec<(Self, Self)> {
        let entries = match &self.node.kind {
            Kind::Map(entries) => entries,
            Kind::Scalar(Value::Null, _) => return Vec::new(),
            _ => return self.error("expected a mapping").unwrap_or_default(),
        };
        let mut seen = HashSet::default();
        let entries = entries.iter().map(|(key, value)| (self.file.at(key), self.file.at(value)));
        let first_of_its_name = |(key, _): &(Self, Self)| {
            seen.insert(key.name())
                || key.error(format!("{} is given twice", quoted(&key.name()))).unwrap_or(false)
        };
        entries.filter(first_of_its_name).collect()
    }

    pub(super) fn fields(self, keys: Keys) -> Fields<'a> {
        let valid = || keys.iter().map(|(name, ..)| *name);
        let mut entries = self.entries();
        entries.retain(|(key, _)| {
            valid().any(|name| name == key.name())
                || key.unknown("key", &key.name(), valid()).unwrap_or(false)
        });
        Fields(entries)
    }
}

impl<'a> Fields<'a> {
    pub(super) fn get(&self, name: &str) -> Option<At<'a>> {
        self.0.iter().find(|(key, _)| key.name() == name).map(|(_, value)| *value)
    }

    pub(super) fn key(&self, name: &str) -> Option<At<'a>> {
        self.0.iter().map(|(key, _)| *key).find(|key| key.name() == name)
    }

    pub(super) fn all(&self) -> &[(At<'a>, At<'a>)] {
        &self.0
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        self.get(name).and_then(At::flag).unwrap_or(false)
    }

    pub(super) fn text(&self, name: &str) -> Option<Text> {
        self.get(name)?.text()
    }

    pub(super) fn names(&self, name: &str) -> Vec<(At<'a>, Text)> {
        self.get(name).map(At::names).unwrap_or_default()
    }

    pub(super) fn items(&self, name: &str) -> Vec<At<'a>> {
        self.get(name).map(At::items).unwrap_or_default()
    }

    pub(super) fn entries(&self, name: &str) -> Vec<(At<'a>, At<'a>)> {
        self.get(name).map(At::entries).unwrap_or_default()
    }
}
