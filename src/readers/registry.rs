//! The list of the profilers' readers.

use itertools::Itertools;

use super::reader::Reader;
use super::{
    caliper, callgrind, cprofile, cube, folded, gprof, gpu, hyperfine, logs, perf, pprof,
    speedscope, tau, uprof, vtune,
};

/// Add a new reader here. If two readers recognise a file, the earlier one reads it.
pub const READERS: &[Reader] = &[
    vtune::READER,
    perf::READER,
    folded::READER,
    callgrind::READER,
    gprof::READER,
    uprof::READER,
    caliper::READER,
    cube::READER,
    tau::READER,
    cprofile::READER,
    speedscope::READER,
    pprof::READER,
    gpu::READER,
    logs::READER,
    hyperfine::READER,
];

pub fn kind_words() -> impl Iterator<Item = &'static str> {
    READERS.iter().flat_map(|reader| reader.kind_words).copied()
}

pub fn part_of_generated_name(name: &str) -> Option<&str> {
    READERS.iter().find_map(|reader| (reader.part_of_generated_name)(name))
}

pub fn part_of_file_name(name: &str) -> Option<(&str, String)> {
    READERS.iter().find_map(|reader| (reader.part_of_file_name)(name))
}

/// The readers' export commands, joined as "`a` or `b`".
pub fn export_commands() -> String {
    let commands = READERS.iter().filter_map(|reader| reader.export_command);
    commands.map(|command| format!("`{command}`")).join(" or ")
}

/// Whether this is the name of a hidden, temporary or backup file, which a folder search skips.
pub fn is_unfinished(name: &str) -> bool {
    let backups = READERS.iter().filter_map(|reader| reader.backup_ending);
    let mut endings = [".tmp", ".part", ".partial", "~"].into_iter().chain(backups);
    name.starts_with('.') || endings.any(|ending| name.ends_with(ending))
}
