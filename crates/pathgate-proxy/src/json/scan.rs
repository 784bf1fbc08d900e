//! Finds an object's members in one pass. serde_json checks each key and value, and only the punctuation between
//! them is read here. Its own `RawValue` would scan each value twice, and twice more for each level that is opened.

use std::collections::BTreeMap;

use bytes::Bytes;
use pathgate::Text;
use serde::de::{DeserializeOwned, Error, IgnoredAny};
use serde_json::value::RawValue;

use super::{Object, Raw};

/// Which members of an object are kept.
#[derive(Clone, Copy)]
pub enum Keep {
    /// A key that is no Unicode text, such as half a surrogate pair, fails the object.
    All,
    /// The first of each of these names. Other keys may be anything.
    Only(&'static [&'static str]),
}

/// Keys, each with a place for the object that stands under it.
type Inner<'a> = [(&'a str, Keep, Option<Object>)];

/// The object that these bytes are, if they are one. They must be UTF-8.
pub fn object(json: &Bytes, keep: Keep, inner: &mut Inner<'_>) -> Option<Object> {
    let mut scanner = Scanner { json, at: 0 };
    scanner.object(keep, inner).filter(|_| scanner.peek().is_none())
}

/// Why bytes are no object. It is in the category `Data` if they start as other JSON.
#[cold]
pub fn complaint(json: &[u8]) -> serde_json::Error {
    let error = serde_json::from_slice::<BTreeMap<Text, &RawValue>>(json).err();
    error.filter(|error| !error.is_data()).unwrap_or_else(|| Error::custom("expected an object"))
}

struct Scanner<'a> {
    json: &'a Bytes,
    at: usize,
}

impl Scanner<'_> {
    fn object(&mut self, keep: Keep, inner: &mut Inner<'_>) -> Option<Object> {
        let mut object = Object::default();
        self.take(b'{')?;
        let mut has_more = self.peek()? != b'}';
        while has_more {
            let key = match keep {
                Keep::All => Some(self.next::<Text>()?),
                Keep::Only(names) => {
                    self.any_key()?.filter(|key| names.contains(&key.as_str()) && object.get(key).is_none())
                }
            };
            self.take(b':')?;
            self.peek();
            let start = self.at;
            let place =
                inner.iter_mut().find(|(name, _, found)| key.as_deref() == Some(name) && found.is_none());
            let opened = place.and_then(|(_, keep, found)| Some(found.insert(self.object(*keep, &mut [])?)));
            if opened.is_none() {
                self.at = start;
                self.next::<IgnoredAny>()?;
            }
            object.0.extend(key.map(|key| (key, Raw(self.json.slice(start..self.at)))));
            has_more = self.take(b',').is_some();
        }
        self.take(b'}').map(|()| object)
    }

    /// `Some(None)` for a string that is no Unicode text.
    fn any_key(&mut self) -> Option<Option<Text>> {
        self.peek().filter(|first| *first == b'"')?;
        self.next().map(Some).or_else(|| self.next::<IgnoredAny>().map(|_| None))
    }

    fn next<T: DeserializeOwned>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_slice(&self.json[self.at..]).into_iter();
        let value = values.next()?.ok()?;
        self.at += values.byte_offset();
        Some(value)
    }

    fn take(&mut self, mark: u8) -> Option<()> {
        (self.peek()? == mark).then(|| self.at += 1)
    }

    /// Goes to the next byte that is not spacing.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.json.get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                other => return Some(other),
            }
        }
    }
}
