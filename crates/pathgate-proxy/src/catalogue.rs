//! A first tool catalogue, from what servers say of their tools.

use std::fmt::Write;

use foldhash::HashSet;
use pathgate::{Effect, Value, printable};

const HEADER: &str = "\
# Proposed by `pathgate init` from the servers' own hints. Check each tool before you rely on it:
#   effect    a `read` is always allowed; add `private: true` if it returns secrets
#   trusted   add the result fields that an outsider cannot write
#   args      each is a `key`, the strictest role; make prose `text`, and what does not matter `free`
# A tool that is not listed here is a write.
pathgate: 1
";
const DESCRIPTION_CHARS: usize = 160;

/// A rules file with the `tools` of a `tools/list`.
pub fn catalogue(tools: &[Value]) -> String {
    let mut file = format!("{HEADER}\ntools:{}\n", if tools.is_empty() { " {}" } else { "" });
    let mut seen = HashSet::default();
    for tool in tools {
        let Some(name) = tool.get("name").and_then(Value::as_str).filter(|name| seen.insert(*name)) else {
            continue;
        };
        let description = tool.get("description").and_then(Value::as_str).unwrap_or_default();
        if let Some(line) = description.lines().map(str::trim).find(|line| !line.is_empty()) {
            let sentence = line.split_inclusive(". ").next().unwrap_or(line).trim();
            let start: String = sentence.chars().take(DESCRIPTION_CHARS).collect();
            let _ = writeln!(file, "  # {}", printable(&start.replace(['\u{fffe}', '\u{ffff}'], "")));
        }
        let (effect, remark) = effect(tool);
        let _ = writeln!(file, "  {}:\n    effect: {effect}{remark}", key(name));
        file += &arguments(tool);
    }
    file
}

/// Hints are proposals. Whatever they leave open is taken the stricter way.
fn effect(tool: &Value) -> (Effect, &'static str) {
    let hint = |name| tool.get("annotations")?.get(name)?.as_bool();
    match (hint("readOnlyHint"), hint("destructiveHint"), hint("openWorldHint")) {
        (Some(true), Some(true), _) => (Effect::Write, "  # said to be both read-only and destructive"),
        (Some(true), _, Some(false)) => (Effect::Read, ""),
        (Some(true), ..) => (Effect::Fetch, "  # said to be read-only, but it may reach outsiders"),
        (Some(false), ..) => (Effect::Write, ""),
        (None, ..) => (Effect::Write, "  # the server gives no hint"),
    }
}

fn arguments(tool: &Value) -> String {
    let properties = tool.get("inputSchema").and_then(|schema| schema.get("properties"));
    let mut lines = String::new();
    let mut seen = HashSet::default();
    for (name, schema) in properties.map(Value::entries).unwrap_or_default() {
        if !seen.insert(name) {
            continue;
        }
        let _ = match schema.get("default") {
            Some(default @ (Value::Bool(_) | Value::Number(_))) => {
                writeln!(lines, "      {}: {{default: {default}}}", key(name))
            }
            // Text that starts with `$` would be read as a name.
            Some(Value::Text(text)) if !text.starts_with('$') => {
                writeln!(lines, "      {}: {{default: {}}}", key(name), quoted(text))
            }
            _ => writeln!(lines, "      {}: key", key(name)),
        };
    }
    if lines.is_empty() { lines } else { format!("    args:\n{lines}") }
}

fn key(name: &str) -> String {
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        && !["true", "false", "null"].iter().any(|word| name.eq_ignore_ascii_case(word));
    if is_word { name.into() } else { quoted(name) }
}

/// A YAML string. The server chose this text, so nothing in it may be invisible or end the line.
fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.into(),
        _ if c.is_alphanumeric() => c.into(),
        _ => format!("\\U{:08X}", u32::from(c)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
