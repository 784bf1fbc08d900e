//! JSON data as the guard needs it: exact numbers, repeated keys kept, and cheap to clone.

mod json;
mod number;
pub(crate) mod yaml;

use std::{
    hash::{BuildHasher, Hash, Hasher},
    sync::Arc,
};

use foldhash::{HashMap, HashSet};
pub use number::Number;

/// Text that is cheap to clone.
pub type Text = smol_str::SmolStr;

/// An argument or a result. Mappings keep their order, and compare without it.
///
/// `Serialize` and `Deserialize` work with `serde_json` alone, and not under `untagged` or `flatten`.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    Text(Text),
    List(Arc<[Value]>),
    /// May repeat a key: parsers disagree on which one wins, so the guard must see both.
    Map(Arc<[(Text, Value)]>),
}

/// Why text could not be read as a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub(crate) String);

/// Up to this size, scanning a mapping beats hashing it.
const SMALL_MAP: usize = 16;

impl Value {
    pub fn map<K: Into<Text>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        // Through a `Vec`: collecting straight into an `Arc` copies each entry piecemeal, which is slower.
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect::<Vec<_>>().into())
    }

    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::List(items.into_iter().collect())
    }

    pub fn empty_map() -> Self {
        Self::Map(Arc::default())
    }

    /// Stands in for a result, or a part of one, that cannot be held. It is a mapping, so that it equals no text,
    /// number or null, and no amount or address.
    pub fn unreadable(cause: &str) -> Self {
        Self::map([("<unreadable>", cause.into())])
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(*flag) } else { None }
    }

    pub fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub fn as_map(&self) -> Option<&[(Text, Value)]> {
        if let Self::Map(entries) = self { Some(entries) } else { None }
    }

    /// A mapping's entries; none for anything else.
    pub fn entries(&self) -> &[(Text, Value)] {
        self.as_map().unwrap_or_default()
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Whether any mapping inside has a key twice.
    pub fn has_repeated_key(&self) -> bool {
        match self {
            Self::List(items) => items.iter().any(Self::has_repeated_key),
            Self::Map(entries) => repeats_key(entries) || entries.iter().any(|(_, v)| v.has_repeated_key()),
            _ => false,
        }
    }

    /// Visits every scalar inside.
    pub(crate) fn for_each_leaf<'a>(&'a self, visit: &mut impl FnMut(&'a Value)) {
        match self {
            Self::List(items) => items.iter().for_each(|item| item.for_each_leaf(visit)),
            Self::Map(entries) => entries.iter().for_each(|(_, value)| value.for_each_leaf(visit)),
            leaf => visit(leaf),
        }
    }

    /// A scalar as it would stand in prose.
    pub(crate) fn spelling(&self) -> Option<Text> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::Number(number) => Some(smol_str::format_smolstr!("{number}")),
            _ => None,
        }
    }
}

pub(crate) fn repeats_key(entries: &[(Text, Value)]) -> bool {
    if entries.len() <= SMALL_MAP {
        return (1..entries.len()).any(|at| entries[..at].iter().any(|(key, _)| *key == entries[at].0));
    }
    let mut seen = HashSet::default();
    !entries.iter().all(|(key, _)| seen.insert(key))
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Number(left), Self::Number(right)) => left == right,
            (Self::Text(left), Self::Text(right)) => left == right,
            (Self::List(left), Self::List(right)) => left == right,
            (Self::Map(left), Self::Map(right)) => same_entries(left, right),
            _ => false,
        }
    }
}

impl Eq for Value {}

fn same_entries(left: &[(Text, Value)], right: &[(Text, Value)]) -> bool {
    if left.len() != right.len() {
        return false;
    }
    if left.iter().zip(right).all(|(a, b)| a.0 == b.0) {
        return left == right;
    }
    let by_key: HashMap<&Text, &Value> = right.iter().map(|(key, value)| (key, value)).collect();
    !repeats_key(left) && left.iter().all(|(key, value)| by_key.get(key) == Some(&value))
}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::Null => {}
            Self::Bool(flag) => flag.hash(state),
            Self::Number(number) => number.hash(state),
            Self::Text(text) => text.hash(state),
            Self::List(items) => items.hash(state),
            Self::Map(entries) => {
                let each = foldhash::quality::FixedState::default();
                state.write_u64(entries.iter().fold(0, |sum: u64, e| sum.wrapping_add(each.hash_one(e))));
            }
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}

value_from!(&str => Text, String => Text, Text => Text, bool => Bool, i64 => Number, Number => Number);
