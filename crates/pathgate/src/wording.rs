//! Small helpers for text that people read.

use std::borrow::Cow;

use crate::Value;

/// Escapes what a terminal would act on, or would not show: control, direction and zero-width characters.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() || is_invisible(c) || matches!(c, '\u{2028}' | '\u{2029}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unsafe(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}

/// The text up to where a password may start, if it reads as a database's address with one.
///
/// An address is easily given in place of a path, and paths are printed.
pub fn without_password(text: &str) -> Option<String> {
    let login = text.rsplit_once('@').and_then(|(login, _)| {
        let user = login.find("://").map_or(0, |scheme| scheme + "://".len());
        let is_drive = |start: &usize| *start == "C:".len() && text[*start..].starts_with(['/', '\\']);
        login[user..].match_indices(':').map(|(colon, _)| user + colon + 1).find(|start| !is_drive(start))
    });
    let lower = text.to_ascii_lowercase();
    let keys = ["password", "pwd"].into_iter().flat_map(|key| lower.match_indices(key));
    let values = keys.filter_map(|(at, key)| lower[at + key.len()..].trim_start().strip_prefix('='));
    let keyed = values.map(|value| text.len() - value.len());
    let start = login.into_iter().chain(keyed).min()?;
    Some(format!("{}…", &text[..start]))
}

pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// Text in backticks, cut to a length that fits a line.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN: usize = 120;
    match text.char_indices().nth(SHOWN) {
        Some((cut, _)) => format!("`{}…`", printable(&text[..cut])),
        None => format!("`{}`", printable(text)),
    }
}

/// A value in backticks. Text goes without JSON's quotes unless it could be taken for another type.
pub(crate) fn shown(value: &Value) -> String {
    match value {
        Value::Text(text) if !text.is_empty() && Value::from_json(text.as_bytes()).is_err() => quoted(text),
        other => quoted(&other.to_string()),
    }
}

/// Advice for a name that is not among the valid ones.
pub(crate) fn nearest<'a>(name: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let name: String = name.chars().take(200).collect();
    let mut ranked: Vec<_> =
        valid.into_iter().map(|other| (strsim::osa_distance(&name, other), other)).collect();
    ranked.sort_unstable();
    ranked.dedup();
    match ranked.as_slice() {
        [] => "none is defined".into(),
        [(distance, best), ..] if *distance <= (name.len() / 3).max(2) || ranked.len() == 1 => {
            format!("did you mean {}?", quoted(best))
        }
        [(_, best), others @ ..] => {
            let listed: Vec<_> = others.iter().take(12).map(|(_, other)| quoted(other)).collect();
            format!("the nearest is {}; others are {}", quoted(best), listed.join(", "))
        }
    }
}
