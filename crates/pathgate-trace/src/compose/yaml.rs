//! Values as YAML on one line. Whatever text holds, it reads back as that text.

use std::borrow::Cow;

use pathgate::{Value, printable};

/// Words that YAML 1.2 or 1.1 would take for something else.
const RESERVED: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];

pub(super) fn flow(value: &Value) -> String {
    match value {
        Value::Text(content) => text(content),
        Value::List(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Map(entries) => {
            let entries: Vec<_> =
                entries.iter().map(|(key, value)| format!("{}: {}", text(key), flow(value))).collect();
            format!("{{{}}}", entries.join(", "))
        }
        other => other.to_string(),
    }
}

pub(super) fn text(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic() || "_$".contains(first))
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.@/$".contains(c))
        && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain {
        return text.into();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        let is_visible = matches!(printable(c.encode_utf8(&mut [0; 4])), Cow::Borrowed(_));
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            _ if is_visible && !matches!(c, '\u{fffe}' | '\u{ffff}') => quoted.push(c),
            '\0'..='\u{ffff}' => quoted += &format!("\\u{:04x}", u32::from(c)),
            _ => quoted += &format!("\\U{:08x}", u32::from(c)),
        }
    }
    quoted + "\""
}
