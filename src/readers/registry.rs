//! The list of the profilers' readers.

use itertools::Itertools;

use super::reader::Reader;
use super::{callgrind, folded, gprof, gpu, hyperfine, logs, perf, pprof, uprof, vtune};

/// Add a new reader here. If two readers recognise a file, the earlier one reads it.
pub const READERS: &[&dyn Reader] = &[
    &vtune::VTune,
    &perf::Perf,
    &folded::Folded,
    &callgrind::Callgrind,
    &gprof::Gprof,
    &uprof::Uprof,
    &pprof::Pprof,
    &gpu::Gpu,
    &logs::Logs,
    &hyperfine::Hyperfine,
];

pub fn kind_words() -> impl Iterator<Item = &'static str> {
    READERS.iter().flat_map(|reader| reader.kind_words()).copied()
}

pub fn part_of_generated_name(name: &str) -> Option<&str> {
    READERS.iter().find_map(|reader| reader.part_of_generated_name(name))
}

/// The readers' export commands, joined as "`a` or `b`".
pub fn export_commands() -> String {
    let commands = READERS.iter().filter_map(|reader| reader.export_command());
    commands.map(|command| format!("`{command}`")).join(" or ")
}

/// Whether this is the name of a hidden, temporary or backup file, which a folder search skips.
pub fn is_unfinished(name: &str) -> bool {
    name.starts_with('.')
        || [".tmp", ".part", ".partial", "~"].iter().any(|ending| name.ends_with(ending))
        || READERS.iter().any(|reader| reader.is_backup(name))
}
