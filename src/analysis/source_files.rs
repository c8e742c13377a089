//! Finds the source files that reports name, within a folder that the user gives.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::Analysis;
use crate::wording::excerpt;

const MAX_FILES: usize = 1_000_000;
const MAX_FILE_BYTES: u64 = 64 << 20;

/// The files below a folder, by name. A report's path only chooses among them, so it cannot lead elsewhere.
pub struct SourceFiles(HashMap<String, Vec<PathBuf>>);

impl SourceFiles {
    fn below(folder: &Path) -> Result<Self> {
        if !folder.is_dir() {
            bail!("--source: {} is not a folder", folder.display());
        }
        let name = |entry: &DirEntry| entry.file_name().to_string_lossy().into_owned();
        let is_shown = |entry: &DirEntry| entry.depth() == 0 || !name(entry).starts_with('.');
        let entries = WalkDir::new(folder).into_iter().filter_entry(is_shown).flatten();
        let files = entries.filter(|own| own.path().is_file()).take(MAX_FILES + 1).collect_vec();
        if files.len() > MAX_FILES {
            bail!(
                "--source: {} has more than {MAX_FILES} files\n  fix: name the program's own folder",
                folder.display()
            );
        }
        Ok(Self(files.into_iter().map(|own| (name(&own), own.into_path())).into_group_map()))
    }

    /// Those whose paths end most like `file`.
    fn like(&self, file: &str) -> Vec<&PathBuf> {
        let components = || file.rsplit(['/', '\\']);
        let namesakes = self.0.get(components().next().unwrap_or(file)).into_iter().flatten();
        namesakes.max_set_by_key(|path| {
            path.iter().rev().zip(components()).take_while(|(ours, theirs)| ours == theirs).count()
        })
    }
}

/// The lines of `file`, without their indentation. There are none unless it is clear which file it is.
pub fn read(analysis: &Analysis, folder: &str, file: &str) -> Result<Vec<String>> {
    let mut folders = analysis.source_folders.borrow_mut();
    if !folders.contains_key(folder) {
        folders.insert(folder.to_owned(), SourceFiles::below(folder.as_ref())?);
    }
    let path = match folders[folder].like(file)[..] {
        [] => return Ok(Vec::new()),
        [only] => only,
        _ => {
            analysis.note(format!("several files under {folder} could be {}, so none is shown; name a folder that has one", excerpt(file)));
            return Ok(Vec::new());
        }
    };
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| {
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        decoded.take(MAX_FILE_BYTES).read_to_end(&mut bytes)
    });
    if let Err(error) = read {
        analysis.note(format!("{} cannot be read: {error}", path.display()));
    }
    Ok(String::from_utf8_lossy(&bytes).lines().map(|line| line.trim().to_owned()).collect())
}
