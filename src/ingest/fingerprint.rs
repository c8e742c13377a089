//! Tells whether a file has changed without reading it.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use walkdir::WalkDir;

use crate::readers::Reader;
use crate::store::Fingerprint;

/// Some file systems keep times to the second, so a file this fresh could change unnoticed.
const TOO_FRESH: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct FileFingerprint {
    pub current: Fingerprint,
    /// Stays the same after a rename or a change of mode, and changes with every write.
    pub file_id: String,
    pub is_reliable: bool,
    /// The later of the file's mtime and ctime, in nanoseconds since 1970.
    last_change: i128,
}

impl FileFingerprint {
    pub fn of_file(file: &Metadata) -> Self {
        let modified = file.modified().unwrap_or(UNIX_EPOCH);
        let age =
            SystemTime::now().duration_since(modified).unwrap_or_else(|ahead| ahead.duration());
        let since_1970 = |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default();
        let (bytes, mtime) = (file.len(), since_1970(modified).as_nanos());
        // `cp -p` and `rsync` keep the mtime, but not the ctime.
        #[cfg(unix)]
        let (ctime, fraction, inode) = {
            use std::os::unix::fs::MetadataExt;
            (file.ctime(), file.ctime_nsec(), file.ino())
        };
        #[cfg(not(unix))]
        let (ctime, fraction, inode) = (0, 0, 0);
        let change = i128::from(ctime) * 1_000_000_000 + i128::from(fraction);
        // A new file may get the inode of one that was just deleted.
        let created = since_1970(file.created().unwrap_or(UNIX_EPOCH)).as_nanos();
        Self {
            current: Fingerprint::File(bytes, mtime, ctime),
            file_id: format!("{inode}:{bytes}:{mtime}:{created}"),
            is_reliable: file.is_file() && age > TOO_FRESH,
            last_change: change.max(mtime as i128),
        }
    }

    /// The fingerprint of the collected data in a recording's folder. It is trusted however fresh it
    /// is, since no collection is redone within a second and reading a recording is slow.
    pub fn of_folder(folder: &Path, reader: &Reader) -> Self {
        let is_data = |entry: &walkdir::DirEntry| {
            entry.depth() != 1 || (reader.is_folder_data)(&entry.file_name().to_string_lossy())
        };
        let entries =
            WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_data).flatten();
        let files =
            entries.filter_map(|entry| entry.path().metadata().ok().filter(Metadata::is_file));
        let (mut texts, mut file_ids) = (String::new(), String::new());
        for Self { current, file_id, .. } in files.map(|file| Self::of_file(&file)) {
            if let Fingerprint::File(bytes, mtime, ctime) = current {
                texts += &format!("{bytes}:{mtime}:{ctime}");
            }
            file_ids += &file_id;
        }
        let hash = |text: String| format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
        let current = Fingerprint::Folder(hash(texts));
        Self { current, file_id: hash(file_ids), is_reliable: true, last_change: i128::MAX }
    }

    /// Whether the file has the content that it had when `stored` was taken. A new owner or mode,
    /// which alters only the ctime, does not count.
    pub fn shows_no_edit_since(&self, stored: &Fingerprint) -> bool {
        match (stored, &self.current) {
            (Fingerprint::UnchangedSince(time), _) => self.last_change < *time,
            (Fingerprint::File(old_bytes, old_mtime, _), Fingerprint::File(bytes, mtime, _)) => {
                (old_bytes, old_mtime) == (bytes, mtime)
            }
            (stored, current) => stored == current,
        }
    }
}
