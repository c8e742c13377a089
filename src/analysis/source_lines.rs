//! The hot source lines of one function.

use anyhow::Result;
use itertools::Itertools;

use super::{Analysis, cached, percent};
use crate::campaign::run_profile::RunProfile;
use crate::profile::table::Scope;
use crate::wording::list;

/// Finds a function, and notes its full name and its hottest lines.
pub fn introduce(analysis: &Analysis, typed: &str) -> Result<u32> {
    let group = analysis.find_function(typed)?;
    let label = analysis.label(group)?;
    if label.name() != typed {
        analysis.note(format!("the function is {}", label.qualified()));
    }
    note_lines(analysis, group).map(|()| group)
}

/// The source files that a run's reports give for a group.
fn files_of(analysis: &Analysis, profile: &RunProfile, group: u32) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for &symbol in profile.tables().flat_map(|table| table.symbols.iter().flatten()).unique() {
        if analysis.group_of(symbol)? == group {
            analysis
                .snapshot
                .each_symbol(symbol..=symbol, |_, parts| files.push(parts.file.to_owned()))?;
        }
    }
    Ok(files)
}

/// Lines come with their function, or else only with their file, which other functions may share.
fn note_lines(analysis: &Analysis, group: u32) -> Result<()> {
    const KIND: &str = "source-line";
    let with_lines =
        cached(&analysis.runs_with_lines, || analysis.snapshot.runs_with_breakdown(&[KIND]))?;
    let (mut own_lines, mut file_lines) = (Vec::new(), Vec::new());
    for run in analysis.runs.iter().filter(|run| with_lines.contains(&run.id)) {
        let profile = analysis.profile(run)?;
        let files = files_of(analysis, &profile, group)?;
        for series in
            profile.weight(Scope::Breakdown(KIND)).map(|weight| weight.parts).unwrap_or_default()
        {
            let groups = analysis.row_groups(&series)?;
            for (row, weight) in
                series.values.iter().enumerate().filter(|(_, weight)| **weight > 0.0)
            {
                let line = series.table.item(KIND, row).0;
                match groups.get(row) {
                    Some(&owner) if owner == group => own_lines.push((line, *weight)),
                    None if line
                        .rsplit_once(':')
                        .is_some_and(|(file, _)| files.iter().any(|own| own == file)) =>
                    {
                        file_lines.push((line, *weight))
                    }
                    _ => {}
                }
            }
        }
    }
    for (lines, whose) in [
        (own_lines, "its hottest source lines"),
        (file_lines, "the hottest source lines of its file"),
    ] {
        let sums = lines.into_iter().into_grouping_map().sum();
        let sums = sums
            .into_iter()
            .sorted_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)))
            .collect_vec();
        let total: f64 = sums.iter().map(|(_, weight)| weight).sum();
        if !sums.is_empty() {
            analysis.note(format!(
                "{whose}: {}",
                list(
                    sums.iter()
                        .map(|(line, weight)| format!("{line} ({})", percent(weight / total))),
                    8
                )
            ));
        }
    }
    Ok(())
}
