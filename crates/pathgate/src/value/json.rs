//! Values to and from JSON, with numbers exact both ways.

use std::{fmt, sync::Arc};

use jiter::{Jiter, JiterError, Peek};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use super::{ParseError, Text, Value};
use crate::limits;

impl Value {
    pub fn from_json(json: &[u8]) -> Result<Self, ParseError> {
        Self::from_wrapped_json(json, 0)
    }

    /// The outer `wrapping` levels do not count against the limit on nesting.
    pub(crate) fn from_wrapped_json(json: &[u8], wrapping: usize) -> Result<Self, ParseError> {
        let room = limits::DOCUMENT_DEPTH + wrapping + 1;
        let mut reader = Reader { json: Jiter::new(json), items: Vec::new(), entries: Vec::new() };
        let value = reader.json.peek().map_err(Failure::from).and_then(|peek| reader.value(peek, room));
        match value.and_then(|value| Ok(reader.json.finish().map(|()| value)?)) {
            Ok(value) => Ok(value),
            Err(Failure::Syntax(error)) => Err(ParseError(error.description(&reader.json))),
            Err(Failure::Limit(error)) => Err(*error),
        }
    }
}

/// Open collections share two stacks, so each finished one costs a single allocation.
struct Reader<'a> {
    json: Jiter<'a>,
    items: Vec<Value>,
    entries: Vec<(Text, Value)>,
}

/// Boxed, so that it does not make every step's result large.
enum Failure {
    Syntax(Box<JiterError>),
    Limit(Box<ParseError>),
}

impl Failure {
    fn limit(error: ParseError) -> Self {
        Self::Limit(error.into())
    }
}

impl From<JiterError> for Failure {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error.into())
    }
}

impl Reader<'_> {
    /// Inlined, a scalar goes straight to its stack, and is not copied through a `Result`.
    #[inline(always)]
    fn value(&mut self, peek: Peek, room: usize) -> Result<Value, Failure> {
        if room == 0 {
            return Err(Failure::limit(ParseError(format!("nested deeper than {}", limits::DOCUMENT_DEPTH))));
        }
        Ok(match peek {
            Peek::Null => self.json.known_null().map(|()| Value::Null)?,
            Peek::True | Peek::False => self.json.known_bool(peek)?.into(),
            Peek::String => self.json.known_str()?.into(),
            Peek::Array => Value::List(self.list(room - 1)?),
            Peek::Object => Value::Map(self.map(room - 1)?),
            _ => {
                let digits = String::from_utf8_lossy(self.json.known_number_bytes(peek)?);
                Value::Number(digits.parse().map_err(Failure::limit)?)
            }
        })
    }

    fn list(&mut self, room: usize) -> Result<Arc<[Value]>, Failure> {
        let start = self.items.len();
        let mut next = self.json.known_array()?;
        while let Some(peek) = next {
            let item = self.value(peek, room)?;
            self.items.push(item);
            next = self.json.array_step()?;
        }
        Ok(self.items.drain(start..).collect())
    }

    fn map(&mut self, room: usize) -> Result<Arc<[(Text, Value)]>, Failure> {
        let start = self.entries.len();
        let mut next = self.json.known_object()?;
        while let Some(key) = next {
            let (key, peek) = (Text::new(key), self.json.peek()?);
            let value = self.value(peek, room)?;
            self.entries.push((key, value));
            next = self.json.next_key()?;
        }
        Ok(self.entries.drain(start..).collect())
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_unit(),
            Self::Bool(flag) => out.serialize_bool(*flag),
            Self::Number(number) => match number.as_i64() {
                Some(integer) => out.serialize_i64(integer),
                None => RawValue::from_string(number.to_string()).map_err(ser::Error::custom)?.serialize(out),
            },
            Self::Text(text) => out.serialize_str(text),
            Self::List(items) => out.collect_seq(items.iter()),
            Self::Map(entries) => out.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::from_json(Box::<RawValue>::deserialize(input)?.get().as_bytes()).map_err(de::Error::custom)
    }
}

/// Compact JSON.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
