//! The one text by which the database knows a path.

use std::ffi::OsStr;
use std::fmt::Write;
use std::path::{Component, Path, PathBuf};

/// An absolute path without `..`, in which a link keeps its own name.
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

pub fn folder_and_name(identity: &str) -> (&str, &str) {
    identity.rsplit_once('/').unwrap_or_default()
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
            let mut names =
                path.read_dir().into_iter().flatten().flatten().map(|own| own.file_name());
            path.push(
                names.find(|name| *as_text(name) == *component).as_deref().unwrap_or(component),
            );
        }
    }
    path
}
