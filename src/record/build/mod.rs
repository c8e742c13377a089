//! Tells one build of a program from another.
//!
//! A build is checked before and after each run, and a change stops the recording. A run that generates
//! its program can avoid that by starting it with a computed name, such as `$(echo ./generated)`.

mod elf;
mod libraries;
mod search;
mod shell;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use xxhash_rust::xxh3::xxh3_128;

use super::hashes::{self, Hashes};
use super::template::Template;
use super::{machine, program};
use crate::campaign::inputs::{differ, whole_hash};
use crate::command_line::os_text::unpack;
use crate::profile::report::Tags;
use search::{Search, is_output_flag, is_runnable};

/// The files that every run of a config runs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Build {
    /// What the partial hash covers: the program, and the runnable arguments before the input.
    named: Vec<Part>,
    /// All else is found by searching: libraries, interpreters, and what shells and wrappers run.
    found: Vec<Part>,
    /// The programs and libraries that `host` lacks. A compute node may have them.
    absent: BTreeSet<String>,
    host: Option<String>,
    /// The first launcher whose ranks are not its children: outside a Slurm job, and in one.
    remote_launchers: [Option<String>; 2],
}

#[derive(Clone, Serialize, Deserialize)]
struct Part {
    path: String,
    stamp: String,
    hash: String,
}

impl Build {
    pub fn of(template: &Template, factors: &Tags, hashes: &mut Hashes) -> Result<Self> {
        Self::without(BTreeSet::new(), template, factors, hashes)
    }

    fn without(
        ignored: BTreeSet<String>,
        template: &Template,
        factors: &Tags,
        hashes: &mut Hashes,
    ) -> Result<Self> {
        let template = template.without_wrapper(factors);
        let fixed = template.fixed_words(factors);
        let Some(first) = fixed.first() else { return Ok(Self::default()) };
        let arguments = fixed.iter().tuple_windows().filter(|(flag, _)| !is_output_flag(flag));
        let others =
            arguments.map(|(_, word)| PathBuf::from(unpack(word))).filter(|path| is_runnable(path));
        let named = [program::find(first)?].into_iter().chain(others).collect_vec();

        let mut values = factors.clone();
        values.extend(template.varying_names().map(|name| (name.into(), shell::UNKNOWN.into())));
        let Search { mut files, absent, remote_launchers, .. } =
            Search::of(&template.words(&values), ignored);
        for real in named.iter().flat_map(|path| path.canonicalize()) {
            files.shift_remove(&real);
        }
        let named = named.iter().map(|path| Part::read(path, "sha256", sha256, hashes));
        let named = named.try_collect()?;
        let quick = |path: &Path| hashes::of_all_bytes(path).map(|hash| format!("{hash:x}"));
        let found = files.values().map(|path| Part::read(path, "xxh3", quick, hashes));
        Ok(Self {
            named,
            found: found.try_collect()?,
            absent,
            host: machine::host(),
            remote_launchers,
        })
    }

    pub fn remote_launcher(&self, is_in_slurm_job: bool) -> Option<&str> {
        self.remote_launchers[usize::from(is_in_slurm_job)].as_deref()
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.named.iter().chain(&self.found)
    }

    /// It depends on contents alone, so a build may move. Empty where each input is a program.
    pub fn hash(&self) -> String {
        let partial = match &self.named[..] {
            [] => return String::new(),
            [only] => only.hash.clone(),
            parts => hex(&Sha256::digest(parts.iter().map(|part| &part.hash).join("\n"))),
        };
        whole_hash(&partial, xxh3_128(self.parts().map(|part| &part.hash).join("\n").as_bytes()))
    }

    pub fn remember_in(&self, hashes: &mut Hashes) {
        self.parts().for_each(|part| hashes.remember(&part.stamp, &part.hash));
    }

    /// Searches again, since a new file may hide one of the build. `hash` is the config's.
    pub fn check_unchanged(
        &self,
        hash: &str,
        template: &Template,
        factors: &Tags,
        hashes: &mut Hashes,
    ) -> Result<()> {
        let is_elsewhere = self.host != machine::host();
        let ignored = if is_elsewhere { self.absent.clone() } else { BTreeSet::new() };
        let now = Self::without(ignored, template, factors, hashes);
        if now.as_ref().is_ok_and(|now| !differ(&now.hash(), hash)) {
            return Ok(());
        }
        let now = now.unwrap_or_default();
        let is_in = |build: &Self, part: &Part| build.parts().any(|other| other.hash == part.hash);
        let changed = self.parts().find(|part| !is_in(&now, part));
        let changed = changed.or_else(|| now.parts().find(|part| !is_in(self, part)));
        bail!(
            "{} has changed since the recording began, so the runs under way were dropped\n  fix: put that build back and repeat the command, or add --replace to start anew with this one",
            changed.map_or("the build", |part| &part.path)
        )
    }
}

impl Part {
    fn read(
        path: &Path,
        kind: &str,
        hash: impl FnOnce(&Path) -> std::io::Result<String>,
        hashes: &mut Hashes,
    ) -> Result<Self> {
        let read = || {
            let file = path.metadata()?;
            let stamp = hashes::stamp(kind, path, &file);
            let hash = hashes.of_file(&stamp, &file, || hash(path))?;
            std::io::Result::Ok(Self { path: path.display().to_string(), stamp, hash })
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

fn sha256(path: &Path) -> std::io::Result<String> {
    let mut hasher = Sha256::new();
    hashes::read_blocks(path, |block| hasher.update(block)).map(|()| hex(&hasher.finalize()))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
