//! Tells a misplaced address from a file that only looks like one.

use std::path::Path;

/// How to show a path that is really an address with a password.
pub fn without_password(path: &str) -> Option<String> {
    pathgate::without_password(path).filter(|_| !Path::new(path).exists())
}
