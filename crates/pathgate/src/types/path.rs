//! Paths, resolved as text: the engine has no file system.

/// Resolves `.` and `..`. None for a path with a backslash, which some systems take for a separator.
pub(super) fn resolve(path: &str) -> Option<String> {
    if path.is_empty() || path.contains(|c: char| c == '\\' || c.is_control()) || path.trim() != path {
        return None;
    }
    // An object store takes `.`, `..` and `//` as they stand, where another tool would resolve them.
    if let Some((_, place)) =
        path.split_once("://").filter(|(scheme, _)| scheme.len() > 1 && !scheme.contains('/'))
    {
        let place = place.strip_prefix('/').unwrap_or(place);
        let is_plain = !place.contains("//") && !place.split('/').any(|part| matches!(part, "." | ".."));
        return is_plain.then(|| path.strip_suffix('/').filter(|_| !place.is_empty()).unwrap_or(path).into());
    }
    // In `//host/share`, `..` could cancel the host.
    let may_leave_share = is_shared(path) && path.split('/').any(|part| part == "..");
    (!may_leave_share).then(|| without_dots(path))
}

fn is_shared(path: &str) -> bool {
    path.starts_with("//") && !path.starts_with("///")
}

/// What a tool that tidies paths makes of any text.
pub(crate) fn without_dots(path: &str) -> String {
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
        _ if is_shared(path) => "//",
        _ if absolute => "/",
        Some(first) if is_root(first) && !rooted => "./",
        None => ".",
        Some(_) => "",
    };
    format!("{prefix}{}", parts.join("/"))
}
