//! Reading and atomic writing, and the errors for a failed write and for a file that `record` did
//! not make.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    folder.read_dir()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(value)? + "\n";
    rewrite(path, |file| file.write_all(text.as_bytes()))
}

/// Writes a temporary file, and renames it to `path`.
pub fn rewrite(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let written = || {
        let folder = path.parent().unwrap_or(path);
        let mut draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        write(draft.as_file_mut())?;
        Ok(draft.persist(path).map(drop)?)
    };
    written().map_err(|error| cannot_write(path, error))
}

pub fn cannot_write(path: &Path, error: io::Error) -> Error {
    anyhow!(
        "cannot write {}\n  cause: {error}\n  fix: make room or choose another --output; the same command then runs what is missing",
        path.display()
    )
}

pub fn not_ours(path: &Path, cause: &str) -> Error {
    anyhow!(
        "`record` did not make {}, and leaves it as it is\n  cause: {cause}\n  fix: move it away, or choose another --output or --config",
        path.display()
    )
}
