//! The hot source lines: of all functions, or of one.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;

use super::places::{checksums, file_name, file_of_symbol, split, symbols};
use super::run_shares::Shares;
use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::selection::instances::Instance;
use crate::analysis::selection::{Selection, rules};
use crate::analysis::source::Source;
use crate::campaign::run::Run;
use crate::campaign::run_profile::{RunProfile, total};
use crate::profile::metric::SOURCE_LINE;
use crate::profile::table::Scope;

/// One row of a report by source line.
struct Line {
    /// `FILE:LINE`, or what the profiler prints for code without one.
    place: String,
    /// Unless the report gives only the file.
    group: Option<u32>,
    weight: f64,
}

/// The names of the source files that a run's reports give for a group.
fn files_of_group(source: &Source, profile: &RunProfile, group: u32) -> Result<HashSet<String>> {
    let mut files = HashSet::new();
    for symbol in symbols(profile).unique() {
        if source.group_of(symbol)? == group {
            files.insert(file_of_symbol(source, symbol)?);
        }
    }
    Ok(files)
}

/// A run's lines, and the total weight of all of them. A line that comes without its function is
/// attributed to `only` if it is in that function's file, which other functions may share.
fn read_lines(
    source: &Source,
    profile: &RunProfile,
    only: Option<u32>,
) -> Result<(Vec<Line>, f64)> {
    let weight = profile.weight(Scope::Breakdown(SOURCE_LINE));
    let (parts, mut lines) = (weight.map(|weight| weight.parts).unwrap_or_default(), Vec::new());
    for series in &parts {
        let groups = source.row_groups(series)?;
        let files = match only {
            Some(group) if groups.is_empty() => files_of_group(source, profile, group)?,
            _ => HashSet::new(),
        };
        for (row, &weight) in series.values.iter().enumerate().filter(|(_, weight)| **weight > 0.0)
        {
            let group = groups.get(row).copied();
            if only.is_some() && group.is_some() && group != only {
                continue;
            }
            let (place, _) = series.table.item(SOURCE_LINE, row);
            let is_in_file =
                || split(&place).is_some_and(|(file, _)| files.contains(file_name(file)));
            if only.is_none() || group.is_some() || is_in_file() {
                lines.push(Line { place: place.into_owned(), group, weight });
            }
        }
    }
    Ok((lines, total(&parts)))
}

/// The names of the groups' source files. They tell which function a line may belong to, if its
/// report does not.
#[derive(Default)]
pub struct GroupFiles {
    seen_symbols: HashSet<u32>,
    pub pairs: BTreeSet<(u32, String)>,
}

/// A line of one version of a file.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub group: Option<u32>,
    pub file: String,
    pub line: usize,
    pub checksum: Option<String>,
}

/// One run's shares by place. If a line has no group, the run adds to `files`.
pub fn of_run(source: &Source, run: &Run, files: &mut GroupFiles) -> Result<Shares<Place>> {
    if run.hides_inlined_code || !source.runs_with_lines()?.contains(&run.id) {
        return Ok(None);
    }
    let profile = source.profile(run)?;
    let (lines, total) = read_lines(source, &profile, None)?;
    if lines.iter().any(|line| line.group.is_none()) {
        for symbol in symbols(&profile).filter(|symbol| files.seen_symbols.insert(*symbol)) {
            let (group, file) = (source.group_of(symbol)?, file_of_symbol(source, symbol)?);
            files.pairs.extend((!file.is_empty()).then_some((group, file)));
        }
    }
    let checksums = checksums(source, run)?;
    let share = |Line { place, group, weight }| {
        let (file, line) = split(&place)?;
        let checksum = checksums.get(file).cloned();
        Some((Place { group, file: file.to_owned(), line, checksum }, weight / total))
    };
    Ok((total > 0.0).then(|| lines.into_iter().filter_map(share).collect()))
}

/// One line's share of one instance. Code without a line has no file.
pub struct LineShare {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub checksum: Option<String>,
    pub group: Option<u32>,
    pub share: f64,
}

pub fn of_instance(
    source: &Source,
    instance: &Instance,
    only: Option<u32>,
) -> Result<Noted<Vec<LineShare>>> {
    let (mut sums, mut runs, mut notes) = (IndexMap::<_, f64>::new(), 0.0, Notes::default());
    for (run, part) in instance.weighted() {
        let (lines, total) = read_lines(source, &source.profile(run)?, only)?;
        let checksums = checksums(source, run)?;
        runs += if total > 0.0 { part } else { 0.0 };
        for Line { place, group, weight } in lines {
            let (file, line) = split(&place).unzip();
            let checksum = file.and_then(|file| checksums.get(file).cloned());
            *sums.entry((file.map(str::to_owned), line, checksum, group)).or_default() +=
                part * weight / total;
        }
    }
    if let Some(group) = only.filter(|_| sums.keys().any(|(.., group)| group.is_none())) {
        notes.push(Note::LinesOfWholeFile { function: source.name(group)? });
    }
    let share = |((file, line, checksum, group), sum): (_, f64)| LineShare {
        file,
        line,
        checksum,
        group,
        share: sum / runs,
    };
    Ok(notes.with(sums.into_iter().map(share).collect()))
}

/// The function that `typed` was found to mean, with notes on its full name and its hottest lines.
pub fn describe_function(selection: &Selection, typed: &str, group: u32) -> Result<Noted<u32>> {
    let (source, mut notes) = (&selection.source, Notes::default());
    let label = source.label(group)?;
    notes.push_if(label.name() != typed, Note::FunctionFound(label.described()));
    let (mut of_function, mut of_file) = (IndexMap::<String, f64>::new(), IndexMap::new());
    for run in rules::for_lines(&selection.all_runs(), source.runs_with_lines()?).runs {
        let (lines, _) = read_lines(source, &source.profile(run)?, Some(group))?;
        for Line { place, group, weight } in lines {
            let sums = if group.is_some() { &mut of_function } else { &mut of_file };
            *sums.entry(place).or_default() += weight;
        }
    }
    for (sums, are_of_whole_file) in [(of_function, false), (of_file, true)] {
        if sums.keys().any(|place| split(place).is_some()) {
            let total: f64 = sums.values().sum();
            let hottest =
                sums.sorted_by(|place_a, a, place_b, b| b.total_cmp(a).then(place_a.cmp(place_b)));
            let shares = hottest.map(|(place, weight)| (place, weight / total)).collect();
            notes.push(Note::HottestLines { shares, are_of_whole_file });
        }
    }
    Ok(notes.with(group))
}
