//! Attributes as exports write them: an object, OTLP's typed pairs, or Jaeger's tags.

use pathgate::{Text, Value};

use crate::json::{Json, key_bit};

#[derive(Default)]
pub(super) struct Attributes<'a> {
    pairs: Vec<(&'a str, Json<'a>)>,
    /// The `key_bit` of each name.
    names: u64,
    is_typed: bool,
}

impl<'a> Attributes<'a> {
    pub(super) fn new(json: Json<'a>) -> Self {
        let listed = json.items().map(|pair| (pair.get("key").str(), pair.get("value")));
        let pairs: Vec<_> = json.entries().chain(listed).collect();
        let names = pairs.iter().fold(0, |names, (name, _)| names | key_bit(name));
        Self { pairs, names, is_typed: json.is_list() }
    }

    /// The first of these attributes that is set.
    #[inline]
    pub(super) fn value(&self, names: &[&str]) -> Option<Value> {
        names.iter().filter(|name| self.names & key_bit(name) != 0).find_map(|name| self.find(name))
    }

    fn find(&self, name: &str) -> Option<Value> {
        let (_, value) = self.pairs.iter().find(|(key, value)| *key == name && value.exists())?;
        Some(self.decode(*value))
    }

    /// Empty when there is none.
    #[inline]
    pub(super) fn text(&self, names: &[&str]) -> Text {
        self.value(names).map(as_text).unwrap_or_default()
    }

    /// A list that was flattened into `PREFIX.INDEX.FIELD`, as each index, field and value still to be decoded.
    pub(super) fn flattened(&self, prefix: &str) -> impl Iterator<Item = (usize, &str, Json<'a>)> {
        self.pairs.iter().filter_map(move |(key, value)| {
            let (index, field) = key.strip_prefix(prefix)?.split_once('.')?;
            Some((index.parse().ok()?, field, *value))
        })
    }

    pub(super) fn decode(&self, value: Json) -> Value {
        if self.is_typed && value.is_map() { any_value(value) } else { value.value() }
    }
}

pub(super) fn as_text(value: Value) -> Text {
    match value {
        Value::Text(text) => text,
        other => other.to_string().into(),
    }
}

/// Structure is often written as JSON in a string.
pub(super) fn parsed(value: Value) -> Value {
    let structure = value.as_str().filter(|text| text.starts_with(['{', '[']));
    structure.and_then(|text| Value::from_json(text.as_bytes()).ok()).unwrap_or(value)
}

/// OTLP's `AnyValue`, in which a 64-bit integer may be a string.
fn any_value(typed: Json) -> Value {
    let Some((kind, value)) = typed.entries().find(|(_, value)| value.exists()) else { return Value::Null };
    let values = value.get("values").items();
    match kind {
        "intValue" | "int_value" => value.str().parse().map_or_else(|_| value.value(), Value::Number),
        "arrayValue" | "array_value" => Value::list(values.map(any_value)),
        "kvlistValue" | "kvlist_value" => {
            Value::map(values.map(|pair| (pair.get("key").str(), any_value(pair.get("value")))))
        }
        _ => value.value(),
    }
}
