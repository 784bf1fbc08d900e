//! Reads a rules file, or a folder tree of them.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use pathgate::{LoadError, Rules, Source};

use crate::{ReadError, input, limits};

#[derive(Debug, thiserror::Error)]
pub enum RulesError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Load(#[from] LoadError),
}

const EXTENSIONS: [&str; 2] = ["yaml", "yml"];

/// Compiles one file, or every `.yaml` and `.yml` file below a folder. Hidden names are passed over.
pub fn load_rules(root: &Path) -> Result<Rules, RulesError> {
    Ok(Rules::compile(read_sources(root)?)?)
}

/// One file, or those at the top of a folder: the ones that would share their tools with a new file.
pub(crate) fn catalogue_sources(root: &Path) -> Result<Vec<Source>, ReadError> {
    let mut sources = read_sources(root)?;
    sources.retain(|source| source.folder.is_empty());
    Ok(sources)
}

/// The same, for a folder that may be new or empty.
pub(crate) fn sources_beside(folder: &Path) -> Result<Vec<Source>, ReadError> {
    let has_rules = input::files(folder, &EXTENSIONS, &[]).any(|file| file.is_ok());
    if has_rules && folder.is_dir() { catalogue_sources(folder) } else { Ok(Vec::new()) }
}

fn read_sources(root: &Path) -> Result<Vec<Source>, ReadError> {
    let mut room = limits::RULES_BYTES;
    let read = |path: Result<PathBuf, ReadError>| {
        let path = path?;
        let text = read_text(&path, room)?;
        room -= text.len();
        Ok(Source { path: path.to_string_lossy().into(), folder: folder_below(root, &path), text })
    };
    input::files(root, &EXTENSIONS, &[]).map(read).collect()
}

fn read_text(path: &Path, room: usize) -> Result<String, ReadError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| input::decoded(file).take(room as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| ReadError::new(path, error))?;
    if bytes.len() > room {
        return Err(ReadError::new(
            path,
            format!("the rules are larger than {} MB", limits::RULES_BYTES >> 20),
        ));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = 1 + input::count_lines(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        ReadError::new(crate::Origin::from(path).at(Some(line)), input::NOT_UTF8)
    })
}

fn folder_below(root: &Path, file: &Path) -> String {
    let folder = file.strip_prefix(root).ok().and_then(Path::parent).unwrap_or(Path::new(""));
    folder.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/")
}
