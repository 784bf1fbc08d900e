//! One pass over a record gives an index of its values. Readers then build only those that they need.

use jiter::{Jiter, JiterError, LinePosition, Peek};
use pathgate::{Text, Value, limits::DOCUMENT_DEPTH};

use crate::{input, limits};

pub(crate) struct Document<'a> {
    source: &'a str,
    nodes: Vec<Node>,
    /// The strings that have escapes. Finding where one ends costs nearly as much as decoding it, so both are done at once.
    decoded: Vec<Text>,
}

/// A value, or a key. In an object, each key is followed by its value.
#[derive(Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
    /// This node and all those inside it.
    size: u32,
    /// Its place in `decoded`, or `AS_WRITTEN`.
    decoded: u32,
    /// For an object, the `key_bit` of each key. Telling formats apart mostly asks for keys that are not there.
    keys: u64,
}

const AS_WRITTEN: u32 = u32::MAX;

pub(crate) struct SyntaxError {
    /// Lines from the start of the record.
    pub(crate) lines_down: u64,
    pub(crate) cause: String,
}

/// A value in a document, or the lack of one: asking for what is not there gives a missing value.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a> {
    document: &'a Document<'a>,
    nodes: &'a [Node],
}

impl<'a> Document<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self, SyntaxError> {
        // Python writes NaN, and one in a field that nobody reads should not lose the run.
        let json = Jiter::new(bytes).with_allow_inf_nan();
        let nodes = Vec::with_capacity((bytes.len() / 16).min(1 << 16));
        let mut indexer = Indexer { json, bytes, nodes, decoded: Vec::new() };
        let fail = |at: usize, cause: &str| {
            let LinePosition { line, column } = LinePosition::find(bytes, at);
            SyntaxError { lines_down: line as u64 - 1, cause: format!("{cause} (column {column})") }
        };
        let source =
            simdutf8::compat::from_utf8(bytes).map_err(|e| fail(e.valid_up_to(), input::NOT_UTF8))?;
        match indexer.document() {
            Ok(()) => Ok(Self { source, nodes: indexer.nodes, decoded: indexer.decoded }),
            Err(Failure::Syntax(error)) => {
                Err(fail(error.index, &format!("invalid JSON: {}", error.error_type)))
            }
            Err(Failure::Limit(cause)) => Err(fail(indexer.json.current_index(), &cause)),
        }
    }

    pub(crate) fn root(&self) -> Json<'_> {
        Json { document: self, nodes: &self.nodes }
    }
}

struct Indexer<'a> {
    json: Jiter<'a>,
    bytes: &'a [u8],
    nodes: Vec<Node>,
    decoded: Vec<Text>,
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
        let (start, mut decoded) = (self.json.current_index(), AS_WRITTEN);
        match peek {
            Peek::Array | Peek::Object => return self.collection(peek, depth),
            Peek::String => {
                let text = self.json.known_str()?;
                if lent_from(self.bytes, text).is_none() {
                    decoded = keep(&mut self.decoded, text);
                }
            }
            _ => self.json.known_skip(peek)?,
        }
        self.nodes.push(Node::leaf(start, self.json.current_index(), decoded));
        Ok(())
    }

    fn collection(&mut self, peek: Peek, depth: usize) -> Result<(), Failure> {
        if depth >= DOCUMENT_DEPTH {
            return Err(Failure::Limit(format!("nested deeper than {DOCUMENT_DEPTH}")));
        }
        let (at, start, mut keys) = (self.nodes.len(), self.json.current_index() as u32, 0);
        self.nodes.push(Node { start, end: 0, size: 0, decoded: AS_WRITTEN, keys });
        if peek == Peek::Array {
            let mut next = self.json.known_array()?;
            while let Some(peek) = next {
                self.value(peek, depth + 1)?;
                next = self.json.array_step()?;
            }
        } else {
            let mut next = self.json.known_object()?;
            while let Some(key) = next {
                keys |= key_bit(key);
                self.nodes.push(match lent_from(self.bytes, key) {
                    // The key comes without its quotes, and its node has them.
                    Some(at) => Node::leaf(at - 1, at + key.len() + 1, AS_WRITTEN),
                    // Nothing asks how a key was written.
                    None => Node::leaf(0, 0, keep(&mut self.decoded, key)),
                });
                let peek = self.json.peek()?;
                self.value(peek, depth + 1)?;
                next = self.json.next_key()?;
            }
        }
        let (end, size) = (self.json.current_index() as u32, (self.nodes.len() - at) as u32);
        self.nodes[at] = Node { start, end, size, decoded: AS_WRITTEN, keys };
        Ok(())
    }
}

impl Node {
    fn leaf(start: usize, end: usize, decoded: u32) -> Self {
        Self { start: start as u32, end: end as u32, size: 1, decoded, keys: 0 }
    }
}

/// Where text stands in the record. The parser lends it from there unless it has escapes.
fn lent_from(record: &[u8], text: &str) -> Option<usize> {
    Some(text.as_ptr().addr().wrapping_sub(record.as_ptr().addr())).filter(|at| *at < record.len())
}

fn keep(decoded: &mut Vec<Text>, text: &str) -> u32 {
    decoded.push(Text::new(text));
    decoded.len() as u32 - 1
}

/// A set of these bits tells at once that most keys are not among some others.
#[inline]
pub(crate) fn key_bit(key: &str) -> u64 {
    let key = key.as_bytes();
    let [first, last] = [key.first(), key.last()].map(|byte| byte.map_or(0, |byte| usize::from(*byte)));
    1 << ((key.len() + 3 * first + 7 * last) % 64)
}

static EMPTY: Document = Document { source: "", nodes: Vec::new(), decoded: Vec::new() };

impl<'a> Json<'a> {
    pub(crate) const MISSING: Self = Self { document: &EMPTY, nodes: &[] };

    /// As it was written.
    pub(crate) fn raw(self) -> &'a str {
        self.nodes.first().map_or("", |node| &self.document.source[node.start as usize..node.end as usize])
    }

    fn first_byte(self) -> u8 {
        self.nodes.first().map_or(b'n', |node| self.document.source.as_bytes()[node.start as usize])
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
            Some(Self { nodes, ..self })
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
    pub(crate) fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let mut children = self.children(b'{');
        std::iter::from_fn(move || Some((children.next()?.str(), children.next()?)))
    }

    #[inline]
    pub(crate) fn get(self, name: &str) -> Self {
        match self.nodes.first() {
            Some(node) if node.keys & key_bit(name) != 0 => self.find(name),
            _ => Self::MISSING,
        }
    }

    /// Readers spend much of their time here, so it walks the nodes itself.
    fn find(self, name: &str) -> Self {
        let mut rest = &self.nodes[1..];
        while let [key, value, ..] = rest {
            let (start, end, after) = (key.start as usize, key.end as usize, 1 + value.size as usize);
            let is_named = match key.decoded {
                AS_WRITTEN => self.document.source.as_bytes()[start + 1..end - 1] == *name.as_bytes(),
                place => self.document.decoded[place as usize] == name,
            };
            if is_named {
                return Self { nodes: &rest[1..after], ..self };
            }
            rest = &rest[after..];
        }
        Self::MISSING
    }

    /// The first of these keys that has a value.
    #[inline]
    pub(crate) fn any(self, names: &[&str]) -> Self {
        names.iter().map(|name| self.get(name)).find(|value| value.exists()).unwrap_or(Self::MISSING)
    }

    /// Whether the key is there, even as null.
    #[inline]
    pub(crate) fn has(self, name: &str) -> bool {
        !self.get(name).nodes.is_empty()
    }

    /// Text, decoded. A missing value is empty, and any other is as it was written.
    #[inline]
    pub(crate) fn str(self) -> &'a str {
        match (self.first_byte(), self.decoded()) {
            (_, Some(decoded)) => decoded,
            (b'n', None) => "",
            (b'"', None) => &self.raw()[1..self.raw().len() - 1],
            _ => self.raw(),
        }
    }

    pub(crate) fn text(self) -> Text {
        match self.decoded() {
            Some(decoded) => decoded.clone(),
            None if self.exists() => Text::new(self.str()),
            None => Text::default(),
        }
    }

    fn decoded(self) -> Option<&'a Text> {
        self.document.decoded.get(self.nodes.first()?.decoded as usize)
    }

    /// What a value cannot hold, such as NaN, leaves the whole as text, which is invalid as arguments.
    pub(crate) fn value(self) -> Value {
        match self.first_byte() {
            b'n' => Value::Null,
            b'"' => self.text().into(),
            _ => Value::from_json(self.raw().as_bytes()).unwrap_or_else(|_| self.raw().into()),
        }
    }
}
