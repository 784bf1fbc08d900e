//! JSON that is opened one level at a time, and is otherwise kept byte for byte.

use std::fmt;

use bytes::Bytes;
use pathgate::{Text, Value};
use serde::de::{DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// The bytes of one valid JSON value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Raw(Bytes);

/// An object's members in order, with any repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Object(Vec<(Text, Raw)>);

impl Raw {
    pub const NULL: Self = Self(Bytes::from_static(b"null"));

    pub fn of(value: impl serde::Serialize) -> Self {
        serde_json::to_vec(&value).map_or(Self::NULL, |json| Self(json.into()))
    }

    pub fn list(items: impl IntoIterator<Item = Raw>) -> Self {
        let items: Vec<_> = items.into_iter().map(|item| item.0).collect();
        Self([b"[", items.join(&b',').as_slice(), b"]"].concat().into())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&self.0).ok()
    }

    /// A whole number that is not negative.
    pub fn number(&self) -> Option<u64> {
        self.0.iter().try_fold(0_u64, |number, digit| {
            number.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into())
        })
    }

    pub fn text(&self) -> Option<Text> {
        self.parse()
    }

    pub fn object(&self) -> Option<Object> {
        Object::parse(&self.0).ok()
    }

    /// Shows each member of an object, and keeps none. False if this is no object.
    pub fn each_member(&self, mut visit: impl FnMut(Text, Raw)) -> bool {
        each_member(&self.0, &mut visit).is_ok()
    }

    pub fn items(&self) -> Vec<Raw> {
        let items: Vec<&RawValue> = serde_json::from_slice(&self.0).unwrap_or_default();
        items.into_iter().map(|item| Self::within(&self.0, item)).collect()
    }

    /// The engine's value. What the engine cannot read stays text, which it refuses as arguments.
    pub fn value(&self) -> Value {
        Value::from_json(&self.0).unwrap_or_else(|_| self.lossy_text())
    }

    /// The JSON itself, as text.
    pub fn lossy_text(&self) -> Value {
        String::from_utf8_lossy(&self.0).as_ref().into()
    }

    fn within(whole: &Bytes, part: &RawValue) -> Self {
        Self(whole.slice_ref(part.get().as_bytes()))
    }
}

impl Object {
    pub fn parse(json: &Bytes) -> serde_json::Result<Self> {
        let mut members = Vec::new();
        each_member(json, &mut |key, value| members.push((key, value))).map(|()| Self(members))
    }

    pub fn of(value: impl serde::Serialize) -> Self {
        Raw::of(value).object().unwrap_or_default()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| key.as_str())
    }

    pub fn members(&self) -> &[(Text, Raw)] {
        &self.0
    }

    pub fn get(&self, key: &str) -> Option<&Raw> {
        self.0.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// Whether the key is there, and not null.
    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| *value != Raw::NULL)
    }

    pub fn text(&self, key: &str) -> Option<Text> {
        self.get(key)?.text()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.bytes() == b"true")
    }

    /// The object under a key; empty if there is none.
    pub fn object(&self, key: &str) -> Object {
        self.get(key).and_then(Raw::object).unwrap_or_default()
    }

    pub fn items(&self, key: &str) -> Vec<Raw> {
        self.get(key).map(Raw::items).unwrap_or_default()
    }

    pub fn set(&mut self, key: &str, value: impl Into<Raw>) {
        match self.0.iter_mut().find(|(name, _)| name == key) {
            Some((_, old)) => *old = value.into(),
            None => self.0.push((key.into(), value.into())),
        }
    }

    pub fn with(mut self, key: &str, value: impl Into<Raw>) -> Self {
        self.set(key, value);
        self
    }

    pub fn remove(&mut self, key: &str) -> Option<Raw> {
        let first = self.get(key)?.clone();
        self.0.retain(|(name, _)| name != key);
        Some(first)
    }

    /// Appends the JSON, with room for a line's ending. `changed` replaces the member of its name, or comes last.
    pub fn write(&self, changed: Option<(&str, &[u8])>, json: &mut Vec<u8>) {
        let members = self
            .0
            .iter()
            .map(|(key, value)| changed.filter(|(name, _)| name == key).unwrap_or((key, value.bytes())));
        let members = members.chain(changed.filter(|(name, _)| self.get(name).is_none()));
        json.reserve(members.clone().map(|(key, value)| key.len() + value.len() + 4).sum::<usize>() + 4);
        json.push(b'{');
        for (at, (key, value)) in members.enumerate() {
            if at > 0 {
                json.push(b',');
            }
            // Writing a string to a vector cannot fail.
            let _ = serde_json::to_writer(&mut *json, key);
            json.push(b':');
            json.extend_from_slice(value);
        }
        json.push(b'}');
    }
}

impl From<Object> for Raw {
    fn from(object: Object) -> Self {
        let mut json = Vec::new();
        object.write(None, &mut json);
        Self(json.into())
    }
}

impl From<&str> for Raw {
    fn from(text: &str) -> Self {
        Self::of(text)
    }
}

impl From<serde_json::Value> for Raw {
    fn from(value: serde_json::Value) -> Self {
        Self::of(value)
    }
}

fn each_member(json: &Bytes, visit: &mut dyn FnMut(Text, Raw)) -> serde_json::Result<()> {
    let mut input = serde_json::Deserializer::from_slice(json);
    input.deserialize_map(Members(json, visit))?;
    input.end()
}

struct Members<'a>(&'a Bytes, &'a mut dyn FnMut(Text, Raw));

impl<'de> Visitor<'de> for Members<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            self.1(key, Raw::within(self.0, value));
        }
        Ok(())
    }
}
