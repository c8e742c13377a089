//! The hot source lines: of all functions, or of one.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, bail};
use indexmap::IndexMap;
use itertools::Itertools;

use super::run_shares::Shares;
use super::selection::Instance;
use super::{Analysis, cached, percent};
use crate::campaign::run::Run;
use crate::campaign::run_profile::{RunProfile, total};
use crate::profile::table::Scope;
use crate::wording::{count, excerpt, list};

const KIND: &str = "source-line";
const COLLECT_LINES: &str = "build with -g, then load a `perf.data`, `perf report --stdio --sort sym,srcline`, or `vtune -report hotspots -group-by function,source-line`";

/// One row of a report by source line.
struct Line {
    /// `FILE:LINE`, or what the profiler prints for code without one.
    place: String,
    /// Unless the report gives only the file.
    group: Option<u32>,
    weight: f64,
}

/// Finds a function, and notes its full name and its hottest lines.
pub fn introduce(analysis: &Analysis, typed: &str) -> Result<u32> {
    let group = analysis.find_function(typed)?;
    let label = analysis.label(group)?;
    if label.name() != typed {
        analysis.note(format!("the function is {}", label.qualified()));
    }
    note_lines(analysis, group).map(|()| group)
}

fn ids_with_lines(analysis: &Analysis) -> Result<&HashSet<i64>> {
    cached(&analysis.runs_with_lines, || analysis.snapshot.runs_with_breakdown(&[KIND]))
}

fn runs_with_lines(analysis: &Analysis) -> Result<impl Iterator<Item = &Run>> {
    let with_lines = ids_with_lines(analysis)?;
    Ok(analysis.runs.iter().filter(|run| with_lines.contains(&run.id)))
}

/// A file's name and a line's number, if `place` has both.
fn split(place: &str) -> Option<(&str, usize)> {
    let (file, line) = place.rsplit_once(':')?;
    Some((file, line.parse().ok().filter(|line| *line > 0)?))
        .filter(|_| !["", "??"].contains(&file))
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The names of the source files that a run's reports give for a group.
fn files_of(analysis: &Analysis, profile: &RunProfile, group: u32) -> Result<HashSet<String>> {
    let mut files = HashSet::new();
    for &symbol in profile.tables().flat_map(|table| table.symbols.iter().flatten()).unique() {
        if analysis.group_of(symbol)? == group {
            analysis.snapshot.each_symbol(symbol..=symbol, |_, parts| {
                files.insert(file_name(parts.file).to_owned());
            })?;
        }
    }
    Ok(files)
}

/// A run's lines, and the total of all of them. Lines that come without their function are taken for
/// those of `only` if they are in its file, which other functions may share.
fn lines_of(analysis: &Analysis, run: &Run, only: Option<u32>) -> Result<(Vec<Line>, f64)> {
    let (profile, mut lines) = (analysis.profile(run)?, Vec::new());
    let parts = profile.weight(Scope::Breakdown(KIND)).map(|own| own.parts).unwrap_or_default();
    for series in &parts {
        let groups = analysis.row_groups(series)?;
        let files = only.filter(|_| groups.is_empty()).map(|own| files_of(analysis, &profile, own));
        let files = files.transpose()?.unwrap_or_default();
        for (row, &weight) in series.values.iter().enumerate().filter(|own| *own.1 > 0.0) {
            let group = groups.get(row).copied();
            if only.is_some() && group.is_some() && group != only {
                continue;
            }
            let place = series.table.item(KIND, row).0;
            let is_in_file = || split(&place).is_some_and(|own| files.contains(file_name(own.0)));
            if only.is_none() || group.is_some() || is_in_file() {
                lines.push(Line { place, group, weight });
            }
        }
    }
    Ok((lines, total(&parts)))
}

/// The names of the groups' source files, which tell whose a line may be if its report does not.
#[derive(Default)]
pub struct Files {
    seen: HashSet<u32>,
    pairs: BTreeSet<(u32, String)>,
}

impl Files {
    pub fn into_pairs(self) -> impl Iterator<Item = (u32, String)> {
        self.pairs.into_iter().filter(|own| !own.1.is_empty())
    }
}

/// One run's shares by group, file and line. If a line has no group, the run adds to `files`.
pub fn of_run(
    analysis: &Analysis,
    run: &Run,
    files: &mut Files,
) -> Result<Shares<(Option<u32>, String, usize)>> {
    if !ids_with_lines(analysis)?.contains(&run.id) {
        return Ok(None);
    }
    let (lines, total) = lines_of(analysis, run, None)?;
    if lines.iter().any(|own| own.group.is_none()) {
        let profile = analysis.profile(run)?;
        let symbols = profile.tables().flat_map(|table| table.symbols.iter().flatten());
        for &symbol in symbols.filter(|own| files.seen.insert(**own)) {
            let group = analysis.group_of(symbol)?;
            analysis.snapshot.each_symbol(symbol..=symbol, |_, parts| {
                files.pairs.insert((group, file_name(parts.file).to_owned()));
            })?;
        }
    }
    let share = |Line { place, group, weight }| {
        split(&place).map(|(file, line)| ((group, file.to_owned(), line), weight / total))
    };
    Ok((total > 0.0).then(|| lines.into_iter().filter_map(share).collect()))
}

/// One line's share of one instance.
pub struct LineShare {
    /// The file and the line, unless the code has none.
    pub place: Option<(String, usize)>,
    pub group: Option<u32>,
    pub share: f64,
}

/// The instances that have lines, and the function whose lines are wanted.
pub struct Selection {
    pub instances: Vec<Instance>,
    only: Option<u32>,
}

impl Selection {
    pub fn new(analysis: &Analysis, function: Option<&str>) -> Result<Self> {
        let instances = Instance::of(runs_with_lines(analysis)?);
        let runs = || instances.iter().flat_map(|own| own.iter());
        if instances.is_empty() {
            bail!("no selected run has source lines\n  fix: {COLLECT_LINES}");
        } else if let without @ 1.. = analysis.runs.len() - runs().count() {
            analysis.note(format!("left out for lack of source lines: {}", count(without, "run")));
        }
        analysis.note_pooled_configs(runs());
        Ok(Self { only: function.map(|own| analysis.find_function(own)).transpose()?, instances })
    }

    pub fn shares(&self, analysis: &Analysis, instance: &Instance) -> Result<Vec<LineShare>> {
        let (mut sums, mut runs) = (IndexMap::<_, f64>::new(), 0.0);
        for run in instance.iter() {
            let (lines, total) = lines_of(analysis, run, self.only)?;
            runs += f64::from(total > 0.0);
            for Line { place, group, weight } in lines {
                let place = split(&place).map(|(file, line)| (file.to_owned(), line));
                *sums.entry((place, group)).or_default() += weight / total;
            }
        }
        if let Some(group) = self.only.filter(|_| sums.keys().any(|own| own.1.is_none())) {
            analysis.note(format!(
                "some reports do not give a line's function, so these are all the lines of the file of {}",
                excerpt(&analysis.name(group)?)
            ));
        }
        let share = |((place, group), sum): (_, f64)| LineShare { place, group, share: sum / runs };
        Ok(sums.into_iter().map(share).collect())
    }
}

fn note_lines(analysis: &Analysis, group: u32) -> Result<()> {
    let mut sums = [IndexMap::<String, f64>::new(), IndexMap::new()];
    for run in runs_with_lines(analysis)? {
        for line in lines_of(analysis, run, Some(group))?.0 {
            *sums[usize::from(line.group.is_none())].entry(line.place).or_default() += line.weight;
        }
    }
    for (sums, whose) in
        sums.iter().zip(["its hottest source lines", "the hottest source lines of its file"])
    {
        let total: f64 = sums.values().sum();
        let hottest = sums.iter().sorted_by(|a, b| b.1.total_cmp(a.1).then(a.0.cmp(b.0)));
        let shown = hottest.map(|(line, weight)| format!("{line} ({})", percent(weight / total)));
        if sums.keys().any(|own| split(own).is_some()) {
            analysis.note(format!("{whose}: {}", list(shown, 8)));
        }
    }
    Ok(())
}
