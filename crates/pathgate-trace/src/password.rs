//! A database's address is easily given in place of a path, and paths are printed.

use std::path::Path;

/// The text up to where a password may start, if it reads as an address with one and names no file.
pub fn without_password(text: &str) -> Option<String> {
    const KEY: &str = "password=";
    let login = text.rsplit_once('@').and_then(|(login, _)| {
        let user = login.find("://").map_or(0, |scheme| scheme + "://".len());
        // One letter before the colon is a drive.
        login[user..].match_indices(':').map(|(colon, _)| user + colon + 1).find(|start| *start > "C:".len())
    });
    let keyed = text.to_ascii_lowercase().find(KEY).map(|key| key + KEY.len());
    let start = login.into_iter().chain(keyed).min().filter(|_| !Path::new(text).exists())?;
    Some(format!("{}…", &text[..start]))
}
