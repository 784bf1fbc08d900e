//! What a tool's name and arguments suggest about it. In doubt, the strictest reading.

use pathgate::{Effect, Value};

const READS: [&str; 17] = [
    "get",
    "list",
    "search",
    "find",
    "read",
    "lookup",
    "look",
    "show",
    "describe",
    "view",
    "count",
    "retrieve",
    "check",
    "calculate",
    "think",
    "fetch",
    "browse",
];
const WRITES: [&str; 34] = [
    "add", "and", "append", "apply", "book", "buy", "cancel", "clear", "create", "delete", "edit", "execute",
    "in", "invite", "mark", "modify", "move", "or", "out", "pay", "post", "put", "refund", "remove",
    "replace", "reset", "run", "save", "send", "set", "share", "transfer", "update", "write",
];
const OUTSIDE: [&str; 9] = ["fetch", "browse", "web", "webpage", "website", "url", "uri", "http", "internet"];
const PROSE: [&str; 11] = [
    "body",
    "comment",
    "content",
    "description",
    "memo",
    "message",
    "note",
    "reason",
    "subject",
    "summary",
    "text",
];

/// A read has a reading verb first, or after one word such as its server's name.
pub(super) fn effect<'a>(tool: &'a str, args: impl Iterator<Item = &'a str>) -> Effect {
    let name = words(tool);
    let has = |words: &[String], list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    if has(&name, &WRITES) || !has(&name[..name.len().min(2)], &READS) {
        Effect::Write
    } else if has(&name, &OUTSIDE) || args.map(words).any(|argument| has(&argument, &OUTSIDE)) {
        Effect::Fetch
    } else {
        Effect::Read
    }
}

pub(super) fn is_prose(argument: &str, value: &Value) -> bool {
    words(argument).last().is_some_and(|word| PROSE.contains(&word.as_str())) && has_spaces(value)
}

pub(super) fn has_spaces(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains(char::is_whitespace))
}

/// The words of `snake_case`, `kebab-case` or `camelCase`, in lower case.
pub(super) fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut was_lower) = (String::new(), false);
    for c in name.chars() {
        if was_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        was_lower = c.is_lowercase();
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
}
