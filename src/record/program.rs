//! Finds the program, and tells one build of it from another.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Error, Result, anyhow, bail};
use itertools::Itertools;
use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::command_line::mask_text;

const SCRIPT_EXTENSIONS: [&str; 11] =
    ["py", "sh", "bash", "jl", "jar", "r", "js", "rb", "pl", "lua", "php"];

/// The program, and what it is told to run: a script, or the program behind `env` or `mpirun`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Program {
    files: Vec<ProgramFile>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ProgramFile {
    path: PathBuf,
    /// The size and the time of modification.
    stamp: Option<(u64, SystemTime)>,
    hash: String,
}

/// The files that have been hashed so far, since most configs use the same files.
pub type HashCache = HashMap<PathBuf, ProgramFile>;

/// The file that a shell would run for `word`.
pub fn find(word: &str) -> Result<PathBuf> {
    if !word.contains('/') {
        return which::which(word).map_err(|_| cannot_start(word, Errno::ENOENT));
    }
    let errno = match access(word, AccessFlags::X_OK) {
        Ok(()) if Path::new(word).is_dir() => Errno::EISDIR,
        Ok(()) => return Ok(word.into()),
        Err(errno) => errno,
    };
    Err(cannot_start(word, errno))
}

pub fn cannot_start(word: &str, errno: Errno) -> Error {
    let (is_path, exists) = (word.contains('/'), Path::new(word).is_file());
    let (cause, fix): (&str, &str) = match errno {
        Errno::ENOENT if is_path && exists || which::which(word).is_ok() => (
            "its interpreter or its loader is missing",
            "check its #! line, which must not end in a carriage return",
        ),
        Errno::ENOENT if exists => ("it is not on the PATH", &format!("write ./{word}")),
        Errno::ENOENT if word.contains([' ', '=']) => (
            "there is no such program, and no shell reads the command",
            "give each argument as a word of its own, set variables with `env A=1`, or use `sh -c`",
        ),
        Errno::ENOENT if word.contains('{') => {
            ("there is no such program", "give each {NAME} in it a --param NAME=VALUE")
        }
        Errno::ENOENT => ("there is no such program", "check its path, or build it"),
        Errno::EACCES => ("it may not be executed", &format!("chmod +x {word}")),
        Errno::ENOEXEC => (
            "it is neither a script with a #! line nor a program for this machine",
            &format!("put its interpreter before it, as in `sh {word}`"),
        ),
        other => (other.desc(), "check its path and its arguments"),
    };
    anyhow!(mask_text(&format!("cannot start {word}\n  cause: {cause}\n  fix: {fix}")))
}

impl Program {
    /// `words` start every command of a config.
    pub fn of(words: &[String], cache: &mut HashCache) -> Result<Self> {
        let program = words.first().map(|word| find(word)).transpose()?;
        // What follows `-o` is written, and not run.
        let is_output_flag = |flag: &str| flag == "-o" || flag.starts_with("--out");
        let arguments = words.iter().tuple_windows().filter(|(flag, _)| !is_output_flag(flag));
        let others =
            arguments.map(|(_, word)| PathBuf::from(word)).filter(|path| is_runnable(path));
        let read = |path: PathBuf| {
            let known = cache.get(&path).cloned();
            let file = known.map_or_else(|| ProgramFile::read(path.clone()), Ok)?;
            anyhow::Ok(cache.entry(path).or_insert(file).clone())
        };
        Ok(Self { files: program.into_iter().chain(others).map(read).try_collect()? })
    }

    /// The SHA-256 of its one file, or of its files' hashes.
    pub fn hash(&self) -> String {
        match &self.files[..] {
            [] => String::new(),
            [only] => only.hash.clone(),
            files => hex(&Sha256::digest(files.iter().map(|file| &file.hash).join("\n"))),
        }
    }

    pub fn check_unchanged(&self) -> Result<()> {
        for file in self.files.iter().filter(|file| stamp(&file.path) != file.stamp) {
            if !ProgramFile::read(file.path.clone()).is_ok_and(|now| now.hash == file.hash) {
                bail!(
                    "{} has changed since the recording began, so the runs under way were dropped\n  fix: put that build back and repeat the command, or add --replace to start anew with this one",
                    file.path.display()
                );
            }
        }
        Ok(())
    }
}

/// Some file systems mark every file as executable, so the content must say so too.
fn is_runnable(path: &Path) -> bool {
    let Some(metadata) = path.metadata().ok().filter(Metadata::is_file) else { return false };
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut start = [0; 4];
    SCRIPT_EXTENSIONS.contains(&&*extension)
        || metadata.permissions().mode() & 0o111 != 0
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && (start == *b"\x7fELF" || start.starts_with(b"#!"))
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl ProgramFile {
    fn read(path: PathBuf) -> Result<Self> {
        let (stamp, mut hasher, mut block) = (stamp(&path), Sha256::new(), vec![0; 1 << 16]);
        let mut read = || {
            let mut file = File::open(&path)?;
            while let count @ 1.. = file.read(&mut block)? {
                hasher.update(&block[..count]);
            }
            std::io::Result::Ok(())
        };
        read().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path, stamp, hash: hex(&hasher.finalize()) })
    }
}
