//! Reaches into records by dotted names, which pass through lists.

use crate::{
    Text, Value, limits,
    rules::catalogue::{Path, Tool},
};

/// Visits each value at the path. A list at its end is one value.
pub(crate) fn for_each_at<'a>(value: &'a Value, path: &[Text], visit: &mut impl FnMut(&'a Value)) {
    match (value, path) {
        (_, []) => visit(value),
        (Value::List(items), _) => items.iter().for_each(|item| for_each_at(item, path, visit)),
        (_, [key, rest @ ..]) => value.get(key).into_iter().for_each(|inner| for_each_at(inner, rest, visit)),
    }
}

/// The lists that the path gives: each that it ends at, or else all its values as one.
pub(crate) fn lists_at(record: &Value, path: &[Text]) -> Vec<Value> {
    let mut found = Vec::new();
    for_each_at(record, path, &mut |value| found.push(value.clone()));
    if found.len() <= 1 || found.iter().all(|value| value.as_list().is_some()) {
        return found;
    }
    vec![Value::list(found)]
}

/// Visits each scalar and each key inside a value that lies at `path`, with its own path. A key has none.
pub(crate) fn for_each_text(value: &Value, path: &mut Path, visit: &mut impl FnMut(&Value, Option<&[Text]>)) {
    match value {
        Value::List(items) => items.iter().for_each(|item| for_each_text(item, path, visit)),
        Value::Map(entries) => {
            for (key, inner) in entries.iter() {
                visit(&key.clone().into(), None);
                path.push(key.clone());
                for_each_text(inner, path, visit);
                path.pop();
            }
        }
        leaf => visit(leaf, Some(path)),
    }
}

/// A record with only the trusted fields that `keep` accepts. A list goes whole if one of its values does.
pub(crate) fn trusted_part(
    value: &Value,
    tool: &Tool,
    path: &mut Path,
    keep: &mut impl FnMut(&Value, &[Text]) -> bool,
) -> Option<Value> {
    let leads_to_trusted = tool.trusts(path) || tool.trusted.iter().any(|trusted| trusted.starts_with(path));
    match value {
        _ if !leads_to_trusted && !path.is_empty() => None,
        Value::List(items) => items
            .iter()
            .map(|item| trusted_part(item, tool, path, keep))
            .collect::<Option<_>>()
            .map(Value::List),
        Value::Map(entries) => Some(Value::map(entries.iter().filter_map(|(key, inner)| {
            path.push(key.clone());
            let kept = trusted_part(inner, tool, path, keep);
            path.pop();
            Some((key.clone(), kept?))
        }))),
        leaf => (tool.trusts(path) && keep(leaf, path)).then(|| leaf.clone()),
    }
}

/// One record for each way to take a single element of each list at these paths, outermost first.
pub(super) fn narrowed(record: &Value, lists: &[Path]) -> Vec<Value> {
    lists.iter().fold(vec![record.clone()], |records, list| {
        records.iter().flat_map(|record| with_one_element(record, list)).take(limits::RECORDS).collect()
    })
}

fn with_one_element(value: &Value, path: &[Text]) -> Vec<Value> {
    match (value, path) {
        (Value::List(items), _) if !items.is_empty() => {
            items.iter().flat_map(|item| with_one_element(item, path)).collect()
        }
        (_, [key, rest @ ..]) if let Some(inner) = value.get(key) => {
            let with = |one: Value| {
                let entries = value.entries().iter();
                Value::map(
                    entries.map(|(name, old)| (name.clone(), if name == key { &one } else { old }.clone())),
                )
            };
            with_one_element(inner, rest).into_iter().map(with).collect()
        }
        _ => vec![value.clone()],
    }
}
