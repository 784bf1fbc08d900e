//! YAML 1.2 as a tree with places. Rules files and YAML results share it, so a scalar means the same in both.

use std::{ops::Range, rc::Rc};

use foldhash::HashMap;
use granit_parser::{Event, Marker, Parser, ScalarStyle, StrInput};

use super::{Number, ParseError, Text, Value};
use crate::limits;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    /// Bytes of the source.
    pub(crate) span: Range<usize>,
    /// Values inside, as aliases expand, and how deep they go.
    size: usize,
    height: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// The text as written is kept, since a key such as `404` or `null` is a name.
    Scalar(Value, Text),
    List(Rc<[Node]>),
    Map(Rc<[(Node, Node)]>),
}

pub(crate) struct SyntaxError {
    pub(crate) message: String,
    pub(crate) at: usize,
}

impl Value {
    pub fn from_yaml(text: &str) -> Result<Self, ParseError> {
        match parse(text) {
            Ok(node) => Ok(node.to_value()),
            Err(SyntaxError { message, at }) => {
                let line = text.bytes().take(at).filter(|byte| *byte == b'\n').count() + 1;
                Err(ParseError(format!("{message} at line {line}")))
            }
        }
    }
}

impl Node {
    pub(crate) fn to_value(&self) -> Value {
        match &self.kind {
            Kind::Scalar(value, _) => value.clone(),
            Kind::List(items) => Value::list(items.iter().map(Self::to_value)),
            Kind::Map(entries) => {
                Value::map(entries.iter().map(|(key, value)| (key.name(), value.to_value())))
            }
        }
    }

    /// A scalar as it was written.
    pub(crate) fn name(&self) -> Text {
        if let Kind::Scalar(_, written) = &self.kind { written.clone() } else { Text::default() }
    }

    fn scalar(value: Value, written: Text, span: Range<usize>) -> Self {
        Self { size: 1 + written.len() / 64, height: 0, kind: Kind::Scalar(value, written), span }
    }
}

/// Reads one document. An empty one is null.
pub(crate) fn parse(text: &str) -> Result<Node, SyntaxError> {
    let mut builder = Builder { parser: Parser::new_from_str(text), anchors: HashMap::default(), aliased: 0 };
    let root = builder.node(0)?;
    match builder.node(0)? {
        Some(second) if !matches!(second.kind, Kind::Scalar(Value::Null, _)) => {
            Err(SyntaxError { message: "more than one YAML document".into(), at: second.span.start })
        }
        Some(_) if builder.node(0)?.is_some() => {
            Err(SyntaxError { message: "more than one YAML document".into(), at: text.len() })
        }
        _ => Ok(root.unwrap_or_else(|| Node::scalar(Value::Null, Text::default(), 0..0))),
    }
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    aliased: usize,
}

impl Builder<'_> {
    /// The next node, or none at the end of a collection or of the text.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, SyntaxError> {
        let offset = |marker: &Marker| marker.byte_offset().unwrap_or_default();
        while let Some(next) = self.parser.next() {
            let (event, span) =
                next.map_err(|e| SyntaxError { message: e.info(), at: offset(e.marker()) })?;
            let span = offset(&span.start)..offset(&span.end);
            let at = span.start;
            let too_deep =
                || SyntaxError { message: format!("nested deeper than {}", limits::DOCUMENT_DEPTH), at };
            if depth > limits::DOCUMENT_DEPTH {
                return Err(too_deep());
            }
            let anchor = event.anchor_id();
            let node = match event {
                Event::Scalar { value, style, tag, .. } => {
                    let written = Text::new(value);
                    let is_text = !matches!(style, ScalarStyle::Plain { .. })
                        || tag.is_some_and(|t| t.core_suffix() == Some("str"));
                    Node::scalar(
                        if is_text { written.clone().into() } else { plain(&written) },
                        written,
                        span,
                    )
                }
                Event::SequenceStart { .. } => self.collection(depth, span, false)?,
                Event::MappingStart { .. } => self.collection(depth, span, true)?,
                Event::Alias { anchor_id, .. } => self.alias(anchor_id, at)?,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return Ok(None),
                _ => continue,
            };
            if depth + node.height > limits::DOCUMENT_DEPTH {
                return Err(too_deep());
            }
            if let Some(anchor) = anchor {
                self.anchors.insert(anchor, node.clone());
            }
            return Ok(Some(node));
        }
        Ok(None)
    }

    fn collection(&mut self, depth: usize, span: Range<usize>, is_map: bool) -> Result<Node, SyntaxError> {
        let mut children = Vec::new();
        while let Some(child) = self.node(depth + 1)? {
            if is_map && children.len() % 2 == 0 && !matches!(child.kind, Kind::Scalar(..)) {
                return Err(SyntaxError { message: "a key must be text".into(), at: child.span.start });
            }
            children.push(child);
        }
        let size = 1 + children.iter().map(|child| child.size).sum::<usize>();
        let height = children.iter().map(|child| child.height + 1).max().unwrap_or(0);
        let kind = if is_map {
            let mut children = children.into_iter();
            Kind::Map(std::iter::from_fn(|| children.next().zip(children.next())).collect())
        } else {
            Kind::List(children.into())
        };
        Ok(Node { kind, span, size, height })
    }

    fn alias(&mut self, anchor: usize, at: usize) -> Result<Node, SyntaxError> {
        let node = self.anchors.get(&anchor).cloned();
        let node =
            node.ok_or_else(|| SyntaxError { message: "an alias inside its own anchor".into(), at })?;
        self.aliased += node.size;
        if self.aliased > limits::ALIASED_VALUES {
            let message = format!("aliases expand to more than {} values", limits::ALIASED_VALUES);
            return Err(SyntaxError { message, at });
        }
        Ok(node)
    }
}

/// Only JSON's numbers are numbers: `0123` and `+4412345` are codes that would lose their meaning.
fn plain(written: &Text) -> Value {
    match written.as_str() {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        other => Number::parse(other).map_or_else(|| written.clone().into(), Value::Number),
    }
}
