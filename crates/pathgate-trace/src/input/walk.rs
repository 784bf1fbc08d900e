//! Lists the files below a folder, lazily and in order.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::ReadError;

/// `root` itself if it is no folder. Otherwise the files below it that have one of the extensions, perhaps
/// followed by a `packed` one. Finding none is an error.
pub(crate) fn files(
    root: &Path,
    extensions: &'static [&str],
    packed: &'static [&str],
) -> impl Iterator<Item = Result<PathBuf, ReadError>> + Send + use<> {
    let root = root.to_owned();
    let mut found = WalkDir::new(&root)
        .follow_links(true)
        // Siblings differ only in their last part, and comparing whole paths as bytes is cheaper.
        .sort_by(|left, right| left.path().as_os_str().cmp(right.path().as_os_str()))
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path()))
        .filter_map(move |entry| match entry {
            Ok(entry) if entry.file_type().is_dir() => None,
            Ok(entry) if entry.depth() == 0 => Some(Ok(entry.into_path())),
            Ok(entry) => (entry.file_type().is_file() && has_extension(entry.path(), extensions, packed))
                .then(|| Ok(entry.into_path())),
            // An editor's lock file is a hidden link to nowhere, and a loop leads to files already listed.
            Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => None,
            Err(error) => Some(Err(ReadError::new(error.path().unwrap_or(Path::new("")), error.io_error()?))),
        });
    let mut is_first = true;
    std::iter::from_fn(move || match (found.next(), std::mem::take(&mut is_first)) {
        (None, true) => {
            Some(Err(ReadError::new(&*root, format!("the folder has no .{} file", extensions.join(" or .")))))
        }
        (next, _) => next,
    })
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn has_extension(path: &Path, extensions: &[&str], packed: &[&str]) -> bool {
    let is_among =
        |part: &[u8], list: &[&str]| list.iter().any(|known| part.eq_ignore_ascii_case(known.as_bytes()));
    let mut parts = path.as_os_str().as_encoded_bytes().rsplit(|byte| *byte == b'.');
    parts.find(|part| !is_among(part, packed)).is_some_and(|part| is_among(part, extensions))
}
