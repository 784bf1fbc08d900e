//! A database's address is easily given in place of a path, and paths are printed.

use std::path::Path;

/// The text up to where a password may start, if it reads as an address with one and names no file.
pub fn without_password(text: &str) -> Option<String> {
    let login = text.rsplit_once('@').and_then(|(login, _)| {
        let user = login.find("://").map_or(0, |scheme| scheme + "://".len());
        let is_drive = |start: &usize| *start == "C:".len() && text[*start..].starts_with(['/', '\\']);
        login[user..].match_indices(':').map(|(colon, _)| user + colon + 1).find(|start| !is_drive(start))
    });
    let lower = text.to_ascii_lowercase();
    let mut values = lower
        .match_indices("password")
        .filter_map(|(at, key)| lower[at + key.len()..].trim_start().strip_prefix('='));
    let keyed = values.next().map(|value| text.len() - value.len());
    let start = login.into_iter().chain(keyed).min().filter(|_| !Path::new(text).exists())?;
    Some(format!("{}…", &text[..start]))
}
