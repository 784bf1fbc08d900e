//! Values to and from JSON, with numbers exact both ways.

use std::fmt;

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
            Err(Failure::Limit(error)) => Err(error),
        }
    }
}

/// Open collections share two stacks, so each finished one costs a single allocation.
struct Reader<'a> {
    json: Jiter<'a>,
    items: Vec<Value>,
    entries: Vec<(Text, Value)>,
}

enum Failure {
    Syntax(JiterError),
    Limit(ParseError),
}

impl From<JiterError> for Failure {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

impl Reader<'_> {
    fn value(&mut self, peek: Peek, room: usize) -> Result<Value, Failure> {
        if room == 0 {
            return Err(Failure::Limit(ParseError(format!("nested deeper than {}", limits::DOCUMENT_DEPTH))));
        }
        Ok(match peek {
            Peek::Null => self.json.known_null().map(|()| Value::Null)?,
            Peek::True | Peek::False => self.json.known_bool(peek)?.into(),
            Peek::String => self.json.known_str()?.into(),
            Peek::Array => {
                let start = self.items.len();
                let mut next = self.json.known_array()?;
                while let Some(peek) = next {
                    let item = self.value(peek, room - 1)?;
                    self.items.push(item);
                    next = self.json.array_step()?;
                }
                Value::List(self.items.drain(start..).collect())
            }
            Peek::Object => {
                let start = self.entries.len();
                let mut next = self.json.known_object()?.map(Text::new);
                while let Some(key) = next {
                    let peek = self.json.peek()?;
                    let value = self.value(peek, room - 1)?;
                    self.entries.push((key, value));
                    next = self.json.next_key()?.map(Text::new);
                }
                Value::Map(self.entries.drain(start..).collect())
            }
            _ => {
                let digits = String::from_utf8_lossy(self.json.known_number_bytes(peek)?);
                Value::Number(digits.parse().map_err(Failure::Limit)?)
            }
        })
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
