//! The folder through which a run's ranks and the watcher of their launcher talk. They may be on
//! different nodes, and share nothing but the file system. A folder is always listed, since NFS may
//! remember for a while that a name did not exist.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::command_line::os_text;
use crate::record::files::{names_in, read_json, write_json};

/// The link to this program, on the board. Its name tells the program to be a wrapper.
pub const WRAPPER: &str = "hotspotdb-profile";
const NOTICES: &str = "notices";
const SHORTEST_INTERVAL: Duration = Duration::from_millis(50);
/// So a large run asks little of the file system.
const INTERVAL_PER_RANK: Duration = Duration::from_millis(2);

#[derive(Clone, Serialize, Deserialize)]
pub struct Board {
    /// An absolute path.
    #[serde(with = "os_text::path")]
    pub path: PathBuf,
}

/// What concerns all ranks.
#[derive(Clone, Copy, PartialEq)]
pub enum Notice {
    Timeout,
    Memout,
    /// A script has used up the time limit, though its ranks have not.
    Overdue,
    /// A rank's program has ended with a signal, or with another code than 0.
    UnusualEnd,
    /// A rank cannot be recorded. The file holds the message.
    Error,
    /// Such ranks may exit now. Until then they wait, since a launcher would kill the others before
    /// those have written their profiles.
    Release,
}

/// What a rank says of itself.
#[derive(Clone, Copy)]
pub enum Entry {
    /// It holds the number of all ranks, if the launcher gives that.
    Started,
    /// Its peak so far, in bytes.
    Memory,
    Ended,
    /// The code of `--ok-exit` with which its program has ended.
    OkCode,
    Result,
}

/// How often a process may look at the board of a run with this many ranks.
pub fn polling_interval(ranks: usize) -> Duration {
    SHORTEST_INTERVAL.max(INTERVAL_PER_RANK * ranks as u32)
}

impl Notice {
    const ALL: [Self; 6] =
        [Self::Timeout, Self::Memout, Self::Overdue, Self::UnusualEnd, Self::Error, Self::Release];

    fn name(self) -> &'static str {
        ["timeout", "memout", "overdue", "unusual-end", "error", "release"][self as usize]
    }

    pub fn is_limit(&self) -> bool {
        matches!(self, Self::Timeout | Self::Memout | Self::Overdue)
    }
}

impl Entry {
    fn ending(self) -> &'static str {
        [".started", ".memory", ".ended", ".ok-code", ".result"][self as usize]
    }
}

/// The entries of all ranks at one moment.
pub struct Listing(Vec<String>);

impl Listing {
    pub fn ranks_with(&self, entry: Entry) -> impl Iterator<Item = u32> {
        self.0.iter().filter_map(move |name| name.strip_suffix(entry.ending())?.parse().ok())
    }

    pub fn count(&self, entry: Entry) -> usize {
        self.ranks_with(entry).count()
    }
}

impl Board {
    pub fn create(path: PathBuf) -> io::Result<Self> {
        fs::create_dir_all(path.join(NOTICES)).map(|()| Self { path })
    }

    fn of_notice(&self, notice: Notice) -> PathBuf {
        self.path.join(NOTICES).join(notice.name())
    }

    fn of_entry(&self, rank: u32, entry: Entry) -> PathBuf {
        self.path.join(format!("{rank}{}", entry.ending()))
    }

    /// A notice that cannot be written costs only time, or a profile that is then known to be missing.
    pub fn post(&self, notice: Notice) {
        drop(File::create(self.of_notice(notice)));
    }

    pub fn post_error(&self, message: &str) -> Result<()> {
        write_json(&self.of_notice(Notice::Error), &message)
    }

    pub fn error(&self) -> Option<String> {
        read_json(&self.of_notice(Notice::Error)).ok()
    }

    /// None once the board is gone.
    pub fn notices(&self) -> Option<Vec<Notice>> {
        let names = names_in(&self.path.join(NOTICES)).ok()?;
        let is_posted = |notice: &Notice| names.iter().any(|name| name == notice.name());
        Some(Notice::ALL.into_iter().filter(is_posted).collect())
    }

    /// It fails if another process has started as this rank.
    pub fn start(&self, rank: u32, all_ranks: Option<u32>) -> io::Result<()> {
        let mut file = File::create_new(self.of_entry(rank, Entry::Started))?;
        file.write_all(&serde_json::to_vec(&all_ranks)?)
    }

    pub fn write(&self, rank: u32, entry: Entry, value: &impl Serialize) -> Result<()> {
        write_json(&self.of_entry(rank, entry), value)
    }

    pub fn read<T: serde::de::DeserializeOwned>(&self, rank: u32, entry: Entry) -> Option<T> {
        read_json(&self.of_entry(rank, entry)).ok()
    }

    pub fn listing(&self) -> Listing {
        Listing(names_in(&self.path).unwrap_or_default())
    }
}
