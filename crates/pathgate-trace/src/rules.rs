//! Reads a rules file, or a folder tree of them.

use std::{fs::File, io::Read, path::Path};

use pathgate::{LoadError, Rules, Source};

use crate::{ReadError, input, limits};

#[derive(Debug, thiserror::Error)]
pub enum RulesError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Load(#[from] LoadError),
}

/// Compiles one file, or every `.yaml` and `.yml` file below a folder. Hidden names are passed over.
pub fn load_rules(root: &Path) -> Result<Rules, RulesError> {
    let mut sources = Vec::new();
    let mut room = limits::RULES_BYTES;
    for path in input::files(root, &["yaml", "yml"], &[]) {
        let path = path?;
        let text = read_text(&path, room)?;
        room -= text.len();
        sources.push(Source { path: path.to_string_lossy().into(), folder: folder_below(root, &path), text });
    }
    Ok(Rules::compile(sources)?)
}

fn read_text(path: &Path, room: usize) -> Result<String, ReadError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| input::decoded(file).take(room as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| ReadError::new(path, error))?;
    if bytes.len() > room {
        return Err(ReadError::new(path, format!("the rules are larger than {} MB", limits::RULES_BYTES >> 20)));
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
