//! A file's identity: the normalised text under which the database stores its path.

use std::ffi::OsStr;
use std::fmt::Write;
use std::path::{Component, Path, PathBuf};

/// The absolute path without `..`. Links are not resolved.
pub fn identity(path: &Path) -> String {
    let mut clean = PathBuf::new();
    for component in std::path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        match component {
            Component::ParentDir => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    as_text(clean.as_os_str()).replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn folder_of(identity: &str) -> &str {
    identity.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name_of(identity: &str) -> &str {
    identity.rsplit_once('/').map_or("", |(_, name)| name)
}

/// A byte that is not UTF-8 is spelt like `%E9`, so that different names stay different.
pub fn as_text(name: &OsStr) -> String {
    let mut text = String::with_capacity(name.len());
    for chunk in name.as_encoded_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| write!(text, "%{byte:02X}").unwrap_or_default());
    }
    text
}

/// The path that has this identity.
pub fn path_of(identity: &str) -> PathBuf {
    let mut path = PathBuf::from(identity);
    if identity.contains('%') && !path.exists() {
        path.clear();
        for component in Path::new(identity) {
            let entries = path.read_dir().into_iter().flatten().flatten();
            let name =
                entries.map(|entry| entry.file_name()).find(|name| *as_text(name) == *component);
            path.push(name.as_deref().unwrap_or(component));
        }
    }
    path
}
