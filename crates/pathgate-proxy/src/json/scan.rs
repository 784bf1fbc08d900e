//! Finds an object's members in one pass. serde_json checks each key and value, and only the punctuation between
//! them is read here. Its own `RawValue` would scan each value twice, and twice more for each level that is opened.

use std::collections::BTreeMap;

use bytes::Bytes;
use pathgate::Text;
use serde::de::{DeserializeOwned, Error, IgnoredAny};
use serde_json::value::RawValue;

use super::{Object, Raw};

/// Keys, each with a place for the object that stands under it.
type Inner<'a> = [(&'a str, Option<Object>)];

/// The object that these bytes are, if they are one. They must be UTF-8.
pub fn object(json: &Bytes, inner: &mut Inner<'_>) -> Option<Object> {
    let mut scanner = Scanner { json, at: 0 };
    scanner.object(inner).filter(|_| scanner.peek().is_none())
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
    fn object(&mut self, inner: &mut Inner<'_>) -> Option<Object> {
        let mut members = Vec::new();
        self.take(b'{')?;
        while self.take(b'}').is_none() {
            if !members.is_empty() {
                self.take(b',')?;
            }
            let key: Text = self.next()?;
            self.take(b':')?;
            self.peek();
            let start = self.at;
            let place = inner.iter_mut().find(|(name, found)| key == *name && found.is_none());
            let opened = place.and_then(|(_, found)| Some(found.insert(self.object(&mut [])?)));
            if opened.is_none() {
                self.at = start;
                self.next::<IgnoredAny>()?;
            }
            members.push((key, Raw(self.json.slice(start..self.at))));
        }
        Some(Object(members))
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
