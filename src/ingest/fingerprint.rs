//! Tells whether a file has changed without reading it.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use walkdir::WalkDir;

/// Some file systems keep times to the second, so a file this fresh could change unnoticed.
const TOO_FRESH: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileFingerprint {
    pub text: String,
    is_reliable: bool,
}

impl FileFingerprint {
    pub fn of_file(file: &Metadata) -> Self {
        let modified = file.modified().unwrap_or(UNIX_EPOCH);
        let age =
            SystemTime::now().duration_since(modified).unwrap_or_else(|ahead| ahead.duration());
        let nanoseconds = modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        // `cp -p` and `rsync` keep the time of modification, but not that of the change.
        #[cfg(unix)]
        let changed = std::os::unix::fs::MetadataExt::ctime(file);
        #[cfg(not(unix))]
        let changed = 0;
        Self {
            text: format!("{}:{nanoseconds}:{changed}", file.len()),
            is_reliable: file.is_file() && age > TOO_FRESH,
        }
    }

    /// Reporting on a VTune result rewrites its caches, so only the collected data counts. No
    /// collection is redone within a second, and reading one is slow, so the stamp is always kept.
    pub fn of_vtune_result(folder: &Path) -> Self {
        let is_data = |entry: &walkdir::DirEntry| {
            entry.depth() != 1 || entry.file_name().to_string_lossy().starts_with("data.")
        };
        let entries =
            WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_data).flatten();
        let files =
            entries.filter_map(|entry| entry.path().metadata().ok().filter(Metadata::is_file));
        let fingerprints: String = files.map(|file| Self::of_file(&file).text).collect();
        Self {
            text: format!("{:016x}", xxhash_rust::xxh3::xxh3_64(fingerprints.as_bytes())),
            is_reliable: true,
        }
    }

    /// The stamp to store.
    pub fn reliable(&self) -> Option<&str> {
        self.is_reliable.then_some(&self.text)
    }
}
