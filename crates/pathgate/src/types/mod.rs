//! How values compare under each [`Type`].

pub(crate) mod datetime;
mod path;
mod patterns;
mod url;

use std::{borrow::Cow, cmp::Ordering, mem::discriminant};

pub(crate) use path::without_dots;
pub(crate) use patterns::{fits_glob, fits_regex};
pub(crate) use url::Scheme;

use crate::{ListKind, Number, Text, Type, Value};

/// Software that formats an amount or a time uses the narrow ones.
pub(crate) const SPACES: [char; 4] = [' ', '\u{a0}', '\u{202f}', '\u{2009}'];

/// A value with its spelling removed.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub(crate) key: Key,
    /// Kept out of the key, because a URL without a scheme equals both `http` and `https`.
    pub(crate) scheme: Scheme,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub(crate) value: Value,
    /// A value that is not of its type equals only the very same value, and fits no pattern.
    pub(crate) valid: bool,
}

impl Item {
    pub(crate) fn new(value: &Value, ty: Type) -> Self {
        let mut scheme = Scheme::Unstated;
        let canonical = match (ty, value) {
            (Type::Json, _) | (Type::Number, Value::Number(_)) => Some(value.clone()),
            (Type::Number, Value::Text(text)) => Number::parse(text).map(Value::Number),
            (Type::Email, Value::Text(text)) => is_address(text).then(|| fold_case(text).into()),
            (Type::Name, Value::Text(text)) => Some(fold_name(text).into()),
            (Type::Path, Value::Text(text)) => path::resolve(text).map(Value::from),
            (Type::Datetime, Value::Text(text)) => datetime::canonical(text).map(Value::from),
            (Type::Date, Value::Text(text)) => datetime::day(text).map(Value::from),
            (Type::Url, Value::Text(text)) => url::canonical(text).map(|(stated, rest)| {
                scheme = stated;
                rest.into()
            }),
            _ => None,
        };
        let valid = canonical.is_some();
        Self { key: Key { value: canonical.unwrap_or_else(|| value.clone()), valid }, scheme }
    }

    pub(crate) fn same(&self, other: &Self) -> bool {
        self.key == other.key && self.scheme.agrees(other.scheme)
    }

    pub(crate) fn valid_value(&self) -> Option<&Value> {
        self.key.valid.then_some(&self.key.value)
    }
}

#[derive(Debug)]
pub(crate) struct ItemSet(foldhash::HashSet<(Key, Scheme)>);

impl ItemSet {
    pub(crate) fn has(&self, item: &Item) -> bool {
        let has_with = |scheme| item.scheme.agrees(scheme) && self.0.contains(&(item.key.clone(), scheme));
        Scheme::ALL.into_iter().any(has_with)
    }
}

impl FromIterator<Item> for ItemSet {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        Self(items.into_iter().map(|item| (item.key, item.scheme)).collect())
    }
}

pub(crate) fn same(left: &Value, right: &Value, ty: Type) -> bool {
    left == right || (ty != Type::Json && Item::new(left, ty).same(&Item::new(right, ty)))
}

/// One spelling for all the values that may be the same to a tool.
#[inline]
pub(crate) fn canonical(value: &Value, ty: Type) -> Cow<'_, Value> {
    match (ty, value) {
        // Most tools read `13` and `"13"` alike, and both stand in a request that says 13.
        (Type::Json | Type::Number, Value::Text(text)) if let Some(number) = Number::parse(text) => {
            Cow::Owned(number.into())
        }
        (Type::Json | Type::Number, _) => Cow::Borrowed(value),
        _ => Cow::Owned(Item::new(value, ty).key.value),
    }
}

/// The value that an expression should see. Other types stay as written, since the records beside them do.
pub(crate) fn as_read(value: &Value, ty: Type) -> Value {
    if matches!(ty, Type::Number | Type::Path) { Item::new(value, ty).key.value } else { value.clone() }
}

/// Whether an expression may judge the value. One that is not of its type could be read another way by the tool.
pub(crate) fn is_sound(value: &Value, ty: Type) -> bool {
    let mut sound = true;
    value.for_each_leaf(&mut |leaf| {
        sound &= ty == Type::Json || leaf.is_null() || Item::new(leaf, ty).key.valid
    });
    sound
}

/// An email address in lower case; any other text as it is.
pub(crate) fn fold_address(text: &Text) -> Text {
    if is_address(text) && !text.contains('/') { fold_case(text) } else { text.clone() }
}

/// A value's place in a range. Only ranks of one kind compare.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Number(Number),
    LocalTime(Text),
    UtcTime(Text),
}

impl Rank {
    pub(crate) fn of(value: &Value, ty: Type) -> Option<Self> {
        match Item::new(value, ty).valid_value()? {
            Value::Number(number) => Some(Self::Number(number.clone())),
            Value::Text(time) if is_time(ty) => Some(
                time.strip_suffix('Z')
                    .map_or_else(|| Self::LocalTime(time.clone()), |utc| Self::UtcTime(utc.into())),
            ),
            _ => None,
        }
    }

    /// A bound may be a number spelt as text, whatever the type of the value.
    pub(crate) fn of_bound(bound: &Value, ty: Type) -> Option<Self> {
        Self::of(bound, if is_time(ty) { ty } else { Type::Number })
    }

    pub(crate) fn order(&self, other: &Self) -> Option<Ordering> {
        (discriminant(self) == discriminant(other)).then(|| self.cmp(other))
    }
}

fn is_time(ty: Type) -> bool {
    matches!(ty, Type::Datetime | Type::Date)
}

/// The order of two numbers, or of two times that both have an offset or both lack one.
pub(crate) fn order(value: &Value, bound: &Value, ty: Type) -> Option<Ordering> {
    Rank::of(value, ty)?.order(&Rank::of_bound(bound, ty)?)
}

/// Text as a template compares it.
pub(crate) fn fold_text(text: &str, ty: Type) -> Text {
    if matches!(ty, Type::Name | Type::Email) { fold_name(text) } else { text.into() }
}

/// The list that a tool will read from this value.
pub(crate) fn elements(value: &Value) -> Cow<'_, [Value]> {
    match value {
        Value::Null => Cow::Borrowed(&[]),
        Value::List(items) => Cow::Borrowed(items),
        Value::Text(text) if text.trim_start().starts_with('[') => {
            // Python's single quotes mean the same as JSON's as long as nothing is escaped.
            let json = if text.contains(['"', '\\']) { text.to_string() } else { text.replace('\'', "\"") };
            match Value::from_json(json.as_bytes()) {
                Ok(Value::List(items)) if !items.iter().any(Value::has_repeated_key) => items.to_vec().into(),
                _ => std::slice::from_ref(value).into(),
            }
        }
        lone => std::slice::from_ref(lone).into(),
    }
}

pub(crate) fn same_lists(left: &[Item], right: &[Item], kind: ListKind) -> bool {
    match kind {
        ListKind::Ordered => left.len() == right.len() && left.iter().zip(right).all(|(a, b)| a.same(b)),
        ListKind::Set => is_subset(left, right) && is_subset(right, left),
    }
}

fn is_subset(part: &[Item], whole: &[Item]) -> bool {
    if whole.len() <= 8 {
        return part.iter().all(|item| whole.iter().any(|other| item.same(other)));
    }
    let known: ItemSet = whole.iter().cloned().collect();
    part.iter().all(|item| known.has(item))
}

/// One bare address. A display name or a separator could hide a second recipient, and `%` or `!` a relay.
fn is_address(text: &str) -> bool {
    let is_plain = |part: &str| {
        !part.is_empty()
            && !part.contains(|c: char| c.is_whitespace() || c.is_control() || "@,;:<>()[]\"\\%!".contains(c))
    };
    text.split_once('@').is_some_and(|(local, host)| is_plain(local) && is_plain(host))
}

/// Lower case, but only where the change can be undone: the Kelvin sign must not become `k`.
fn fold_case(text: &str) -> Text {
    if text.is_ascii() {
        return smol_str::StrExt::to_ascii_lowercase_smolstr(text);
    }
    let fold = |c: char| c.to_lowercase().next().filter(|lower| lower.to_uppercase().eq([c])).unwrap_or(c);
    text.chars().map(fold).collect()
}

pub(crate) fn fold_name(text: &str) -> Text {
    fold_case(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}
