//! The hot source lines of one function.

use anyhow::Result;
use itertools::Itertools;

use super::percent;
use crate::analysis::Analysis;
use crate::profile::table::Scope;
use crate::wording::list;

/// Lines come with their function, or else only with their file, which other functions may share.
pub fn note(analysis: &Analysis, group: u32) -> Result<()> {
    const KIND: &str = "source-line";
    let mut has_lines =
        analysis.connection().prepare("SELECT 1 FROM _item WHERE run_id = ? AND kind = ?")?;
    let (mut own_lines, mut file_lines) = (Vec::new(), Vec::new());
    for run in &analysis.runs {
        if !has_lines.exists((run.id, KIND))? {
            continue;
        }
        let profile = analysis.profile(run)?;
        let files = analysis.files_of(&profile, group)?;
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
