//! Paths, resolved as text: the engine has no file system.

/// Resolves `.` and `..`. None for a path with a backslash, which some systems take for a separator.
pub(super) fn resolve(path: &str) -> Option<String> {
    if path.is_empty() || path.contains(|c: char| c == '\\' || c.is_control()) || path.trim() != path {
        return None;
    }
    let absolute = path.starts_with('/');
    let mut parts: Vec<&str> = Vec::new();
    // A home folder or a drive is a place of its own, which `..` must not cancel.
    let is_root = |part: &str| part.starts_with(['~', '$']) || part.ends_with(':');
    let rooted = path.split('/').next().is_some_and(is_root);
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.len() > usize::from(rooted) && parts.last() != Some(&"..") => drop(parts.pop()),
            ".." if absolute => {}
            part => parts.push(part),
        }
    }
    let prefix = match parts.first() {
        _ if path.starts_with("//") && !path.starts_with("///") => "//",
        _ if absolute => "/",
        Some(first) if is_root(first) && !rooted => "./",
        None => ".",
        Some(_) => "",
    };
    Some(format!("{prefix}{}", parts.join("/")))
}
