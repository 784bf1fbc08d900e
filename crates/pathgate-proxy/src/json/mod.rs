//! JSON that is opened one level at a time, and is otherwise kept byte for byte.

mod scan;

use bytes::Bytes;
use pathgate::{Text, Value};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

pub use self::scan::Keep;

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
        scan::object(&self.0, Keep::All, &mut [])
    }

    /// The members with these names, if this is an object.
    pub fn pick(&self, names: &'static [&'static str]) -> Object {
        scan::object(&self.0, Keep::Only(names), &mut []).unwrap_or_default()
    }

    pub fn items(&self) -> Vec<Raw> {
        let items: Vec<&RawValue> = serde_json::from_slice(&self.0).unwrap_or_default();
        items.into_iter().map(|item| Self(self.0.slice_ref(item.get().as_bytes()))).collect()
    }

    /// The engine's value. What the engine cannot read stays text, which it refuses as arguments.
    pub fn value(&self) -> Value {
        Value::from_json(&self.0).unwrap_or_else(|_| self.lossy_text())
    }

    /// The JSON itself, as text.
    pub fn lossy_text(&self) -> Value {
        String::from_utf8_lossy(&self.0).as_ref().into()
    }
}

impl Object {
    pub fn parse(json: &Bytes) -> serde_json::Result<Self> {
        Self::parse_opening(json, []).map(|(object, [])| object)
    }

    /// Also gives the objects under these keys, with no second pass over them.
    pub fn parse_opening<const N: usize>(
        json: &Bytes,
        keys: [(&str, Keep); N],
    ) -> serde_json::Result<(Self, [Option<Self>; N])> {
        let mut inner = keys.map(|(key, keep)| (key, keep, None));
        let object =
            simdutf8::basic::from_utf8(json).ok().and_then(|_| scan::object(json, Keep::All, &mut inner));
        Ok((object.ok_or_else(|| scan::complaint(json))?, inner.map(|(.., object)| object)))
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
