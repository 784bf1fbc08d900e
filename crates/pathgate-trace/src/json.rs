//! One pass over a record gives an index of its values. Readers then decode only those that they need.

use std::borrow::Cow;

use jiter::{Jiter, JiterError, LinePosition, Peek};
use pathgate::{Text, Value, limits::DOCUMENT_DEPTH};

use crate::{input, limits};

pub(crate) struct Document<'a> {
    source: &'a str,
    nodes: Vec<Node>,
}

/// A value, or a key. In an object, each key is followed by its value.
#[derive(Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
    /// This node and all those inside it.
    size: u32,
    is_escaped_key: bool,
}

pub(crate) struct SyntaxError {
    /// Lines from the start of the record.
    pub(crate) lines_down: u64,
    pub(crate) cause: String,
}

/// A value in a document, or the lack of one: asking for what is not there gives a missing value.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a> {
    source: &'a str,
    nodes: &'a [Node],
}

impl<'a> Document<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self, SyntaxError> {
        // Python writes NaN, and one in a field that nobody reads should not lose the run.
        let json = Jiter::new(bytes).with_allow_inf_nan();
        let nodes = Vec::with_capacity((bytes.len() / 16).min(1 << 16));
        let mut indexer = Indexer { json, base: bytes.as_ptr().addr(), nodes };
        let fail = |at: usize, cause: &str| {
            let LinePosition { line, column } = LinePosition::find(bytes, at);
            SyntaxError { lines_down: line as u64 - 1, cause: format!("{cause} (column {column})") }
        };
        let source =
            simdutf8::compat::from_utf8(bytes).map_err(|e| fail(e.valid_up_to(), input::NOT_UTF8))?;
        match indexer.document() {
            Ok(()) => Ok(Self { source, nodes: indexer.nodes }),
            Err(Failure::Syntax(error)) => {
                Err(fail(error.index, &format!("invalid JSON: {}", error.error_type)))
            }
            Err(Failure::Limit(cause)) => Err(fail(indexer.json.current_index(), &cause)),
        }
    }

    pub(crate) fn root(&self) -> Json<'_> {
        Json { source: self.source, nodes: &self.nodes }
    }
}

struct Indexer<'a> {
    json: Jiter<'a>,
    base: usize,
    nodes: Vec<Node>,
}

enum Failure {
    Syntax(JiterError),
    Limit(String),
}

impl From<JiterError> for Failure {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

impl Indexer<'_> {
    fn document(&mut self) -> Result<(), Failure> {
        let peek = self.json.peek()?;
        self.value(peek, 0)?;
        Ok(self.json.finish()?)
    }

    #[inline(always)]
    fn value(&mut self, peek: Peek, depth: usize) -> Result<(), Failure> {
        if self.nodes.len() >= limits::RECORD_VALUES {
            return Err(Failure::Limit(format!("a record has more than {} values", limits::RECORD_VALUES)));
        }
        let start = self.json.current_index() as u32;
        match peek {
            Peek::Array | Peek::Object => return self.collection(peek, depth),
            Peek::String => drop(self.json.known_bytes()?),
            _ => self.json.known_skip(peek)?,
        }
        self.nodes.push(Node {
            start,
            end: self.json.current_index() as u32,
            size: 1,
            is_escaped_key: false,
        });
        Ok(())
    }

    fn collection(&mut self, peek: Peek, depth: usize) -> Result<(), Failure> {
        if depth >= DOCUMENT_DEPTH {
            return Err(Failure::Limit(format!("nested deeper than {DOCUMENT_DEPTH}")));
        }
        let at = self.nodes.len();
        self.nodes.push(Node {
            start: self.json.current_index() as u32,
            end: 0,
            size: 0,
            is_escaped_key: false,
        });
        if peek == Peek::Array {
            let mut next = self.json.known_array()?;
            while let Some(peek) = next {
                self.value(peek, depth + 1)?;
                next = self.json.array_step()?;
            }
        } else {
            let mut next = self.json.next_object_bytes()?;
            while let Some(key) = next {
                // The key comes without its quotes, and its node has them.
                let start = (key.as_ptr().addr() - self.base - 1) as u32;
                let end = start + key.len() as u32 + 2;
                let is_escaped_key = key.iter().fold(false, |found, byte| found | (*byte == b'\\'));
                self.nodes.push(Node { start, end, size: 1, is_escaped_key });
                let peek = self.json.peek()?;
                self.value(peek, depth + 1)?;
                next = self.json.next_key_bytes()?;
            }
        }
        self.nodes[at].end = self.json.current_index() as u32;
        self.nodes[at].size = (self.nodes.len() - at) as u32;
        Ok(())
    }
}

impl<'a> Json<'a> {
    pub(crate) const MISSING: Self = Self { source: "", nodes: &[] };

    /// As it was written.
    pub(crate) fn raw(self) -> &'a str {
        self.nodes.first().map_or("", |node| &self.source[node.start as usize..node.end as usize])
    }

    fn first_byte(self) -> u8 {
        self.nodes.first().map_or(b'n', |node| self.source.as_bytes()[node.start as usize])
    }

    /// Neither missing nor null.
    pub(crate) fn exists(self) -> bool {
        self.first_byte() != b'n'
    }

    pub(crate) fn is_map(self) -> bool {
        self.first_byte() == b'{'
    }

    pub(crate) fn is_list(self) -> bool {
        self.first_byte() == b'['
    }

    pub(crate) fn is_text(self) -> bool {
        self.first_byte() == b'"'
    }

    pub(crate) fn is_true(self) -> bool {
        self.first_byte() == b't'
    }

    pub(crate) fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    fn children(self, bracket: u8) -> impl Iterator<Item = Self> {
        let mut rest = if self.first_byte() == bracket { &self.nodes[1..] } else { &[] };
        std::iter::from_fn(move || {
            let nodes;
            (nodes, rest) = rest.split_at(rest.first()?.size as usize);
            Some(Self { source: self.source, nodes })
        })
    }

    /// A list's items; none for anything else.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        self.children(b'[')
    }

    pub(crate) fn first(self) -> Self {
        self.items().next().unwrap_or(Self::MISSING)
    }

    /// An object's entries; none for anything else.
    pub(crate) fn entries(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let mut children = self.children(b'{');
        std::iter::from_fn(move || Some((children.next()?.str(), children.next()?)))
    }

    /// Readers spend much of their time here, so it walks the nodes itself.
    pub(crate) fn get(self, name: &str) -> Self {
        let mut rest = if self.is_map() { &self.nodes[1..] } else { &[] };
        while let [key, value, ..] = rest {
            let (start, end, after) = (key.start as usize + 1, key.end as usize - 1, 1 + value.size as usize);
            let is_named = match key.is_escaped_key {
                true => Self { nodes: &rest[..1], ..self }.str() == name,
                false => self.source.as_bytes()[start..end] == *name.as_bytes(),
            };
            if is_named {
                return Self { nodes: &rest[1..after], ..self };
            }
            rest = &rest[after..];
        }
        Self::MISSING
    }

    /// The first of these keys that has a value.
    pub(crate) fn any(self, names: &[&str]) -> Self {
        names.iter().map(|name| self.get(name)).find(|value| value.exists()).unwrap_or(Self::MISSING)
    }

    /// Whether the key is there, even as null.
    pub(crate) fn has(self, name: &str) -> bool {
        !self.get(name).nodes.is_empty()
    }

    /// Text, decoded. A missing value is empty, and any other is as it was written.
    pub(crate) fn str(self) -> Cow<'a, str> {
        let raw = self.raw();
        match self.first_byte() {
            b'n' => "".into(),
            b'"' if memchr::memchr(b'\\', raw.as_bytes()).is_none() => raw[1..raw.len() - 1].into(),
            b'"' => self.with_str(str::to_owned).into(),
            _ => raw.into(),
        }
    }

    /// Lends what `str` would give, which saves a copy of long text.
    pub(crate) fn with_str<T>(self, borrow: impl FnOnce(&str) -> T) -> T {
        if !self.is_text() {
            return borrow(&self.str());
        }
        let raw = self.raw().as_bytes();
        // The escapes were checked when the document was indexed.
        borrow(Jiter::with_tape(raw, Vec::with_capacity(raw.len())).next_str().unwrap_or_default())
    }

    pub(crate) fn text(self) -> Text {
        self.str().into()
    }

    /// What a value cannot hold, such as NaN, leaves the whole as text, which is invalid as arguments.
    pub(crate) fn value(self) -> Value {
        if !self.exists() {
            return Value::Null;
        }
        Value::from_json(self.raw().as_bytes()).unwrap_or_else(|_| self.raw().into())
    }
}
