//! Finds the source files that reports name, within a folder that the user gives.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::refusal::Refusal;

const MAX_FILES: usize = 1_000_000;
const MAX_FILE_BYTES: u64 = 64 << 20;

/// The files below a folder. A report's path only chooses among them, so it cannot lead elsewhere.
pub struct SourceFiles {
    folder: String,
    by_name: HashMap<String, Vec<PathBuf>>,
}

impl SourceFiles {
    pub fn below(folder: &str) -> Result<Self> {
        if !Path::new(folder).is_dir() {
            bail!(Refusal::NotAFolder(folder.into()));
        }
        let name = |entry: &DirEntry| entry.file_name().to_string_lossy().into_owned();
        let is_shown = |entry: &DirEntry| entry.depth() == 0 || !name(entry).starts_with('.');
        let entries = WalkDir::new(folder).into_iter().filter_entry(is_shown).flatten();
        let files =
            entries.filter(|entry| entry.path().is_file()).take(MAX_FILES + 1).collect_vec();
        if files.len() > MAX_FILES {
            bail!(Refusal::TooManySourceFiles { folder: folder.into(), max_files: MAX_FILES });
        }
        let by_name =
            files.into_iter().map(|file| (name(&file), file.into_path())).into_group_map();
        Ok(Self { folder: folder.to_owned(), by_name })
    }

    /// The files whose paths end most like `file`.
    fn like(&self, file: &str) -> Vec<&PathBuf> {
        let components = || file.rsplit(['/', '\\']);
        let same_name = self.by_name.get(components().next().unwrap_or(file)).into_iter().flatten();
        same_name.max_set_by_key(|path| {
            path.iter().rev().zip(components()).take_while(|(ours, theirs)| ours == theirs).count()
        })
    }

    /// The lines of `file`, without their indentation. There are none unless it is clear which file
    /// it is.
    pub fn read(&self, file: &str) -> Noted<Vec<String>> {
        let (mut bytes, mut notes) = (Vec::new(), Notes::default());
        match self.like(file)[..] {
            [] => {}
            [path] => {
                let outcome = std::fs::File::open(path).and_then(|file| {
                    let mut decoder = DecodeReaderBytesBuilder::new();
                    let decoded = decoder.utf8_passthru(true).strip_bom(true).build(file);
                    decoded.take(MAX_FILE_BYTES).read_to_end(&mut bytes)
                });
                if let Err(error) = outcome {
                    notes.push(Note::UnreadableSourceFile {
                        path: path.clone(),
                        error: error.to_string(),
                    });
                }
            }
            _ => notes
                .push(Note::AmbiguousSourceFile { folder: self.folder.clone(), file: file.into() }),
        }
        notes.with(
            String::from_utf8_lossy(&bytes).lines().map(|line| line.trim().to_owned()).collect(),
        )
    }
}
