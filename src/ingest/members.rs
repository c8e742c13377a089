//! A file that holds several runs, or that says which part of one it is. It loads whole or not at all.

use anyhow::Result;
use itertools::Itertools;

use super::candidate::Candidate;
use super::identity::{folder_and_name, path_of};
use super::naming::{stem_instance, unzipped};
use super::placement::conflict;
use super::{Outcome, Request, rereading};
use crate::campaign::run::{DEFAULT_CONFIG, DEFAULT_REPEAT, RunPart};
use crate::input::error::InputError;
use crate::profile::report::Place;
use crate::store::configs::LoadedConfig;
use crate::store::reports::StoredReport;
use crate::store::{EncodedReport, Store};

/// The file as if it were the only report of its place. `has_one_config` is of all its members.
fn at_place(file: &Candidate, place: &Place, has_one_config: bool) -> Candidate {
    let mut own = file.clone();
    let RunPart { run, part } = &mut own.run_part;
    let within = |named: &mut String, default: &str, separator: &str, stated: &Option<String>| {
        match stated {
            Some(stated) if named == default => named.clone_from(stated),
            Some(stated) => *named = format!("{named}{separator}{stated}"),
            None => {}
        }
    };
    if !has_one_config || run.config == DEFAULT_CONFIG {
        within(&mut run.config, DEFAULT_CONFIG, ": ", &place.config);
    }
    within(&mut run.repeat, DEFAULT_REPEAT, ".", &place.repeat);
    within(part, "", "-", &place.part);
    let name = folder_and_name(unzipped(&file.identity)).1;
    let shorter = name
        .strip_suffix(&place.name_ending)
        .filter(|_| stem_instance(name, false).as_ref() == Some(&run.instance));
    run.instance =
        shorter.and_then(|own| stem_instance(own, false)).unwrap_or(run.instance.clone());
    own
}

pub struct Placed {
    pub run_part: RunPart,
    pub kind: String,
    pub outcome: Outcome,
}

/// The inner error has changed nothing.
pub fn place(
    store: &mut Store,
    request: &Request,
    file: &Candidate,
    members: Vec<(Place, EncodedReport)>,
    checksum: Option<String>,
) -> Result<Result<Vec<Placed>, InputError>> {
    store.begin()?;
    let mut of_this_file = file.earlier_reports(store)?;
    of_this_file.retain(|stored| stored.record.checksum == checksum);
    // Formats 1 and 2 did not record which names the user gave, so all of them stay.
    if request.naming.gives_no_names()
        && of_this_file.iter().any(|stored| stored.record.given_names.is_none())
    {
        confirm(store, file, members, checksum)?;
        let unchanged = |StoredReport { record, .. }| Placed {
            run_part: record.run_part,
            kind: record.summary.kind,
            outcome: Outcome::Unchanged,
        };
        return Ok(Ok(of_this_file.into_iter().map(unchanged).collect()));
    }
    let has_one_config = members.iter().map(|(place, _)| &place.config).all_equal();
    let mut steps = Vec::new();
    for (place, mut report) in members {
        let is_alone = !unzipped(&file.identity).ends_with(&place.name_ending);
        report.report.warnings.extend(place.warning_if_alone.clone().filter(|_| is_alone));
        if let Some(warning) = report.report.warnings.first().filter(|_| request.strict) {
            return Ok(Err(warning.to_error()));
        }
        let own = at_place(file, &place, has_one_config);
        let here = store.reports_in(&own.run_part)?;
        let (earlier, others): (Vec<_>, Vec<_>) =
            here.iter().partition(|stored| stored.record.path == file.identity);
        let earlier = store.rival(&others, &report)?.or(earlier.first().copied()).cloned();
        let is_same = earlier
            .as_ref()
            .is_some_and(|stored| stored.record.summary.hash == report.summary.hash);
        match &earlier {
            Some(other) if !is_same && other.record.path != file.identity && !request.replace => {
                return Ok(Err(conflict(
                    &own,
                    other,
                    "load each file with its own --instance or --repeat, or with --replace",
                )));
            }
            _ => steps.push((own, report, earlier, is_same)),
        }
    }
    // What this file gave before and gives no longer: under other names, or as repeats that are gone.
    let kept: foldhash::HashSet<i64> =
        steps.iter().filter_map(|step| Some(step.2.as_ref()?.id)).collect();
    let series: foldhash::HashSet<_> =
        steps.iter().map(|step| series_of(&step.0.run_part)).collect();
    let mut of_this_path = store.all_from(&file.identity)?;
    of_this_path.retain(|stored| series.contains(&series_of(&stored.record.run_part)));
    let earlier = of_this_file.into_iter().chain(of_this_path).unique_by(|stored| stored.id);
    let outdated = earlier.filter(|stored| !kept.contains(&stored.id)).collect_vec();
    outdated.iter().try_for_each(|stored| store.remove_report(stored))?;
    let configs = steps.iter().map(|step| &step.0.run_part.run.config).unique();
    store.add_configs(
        &configs
            .map(|name| LoadedConfig { name: name.clone(), is_placed_by_name: false })
            .collect_vec(),
    )?;
    let mut placed = Vec::new();
    for (own, report, earlier, is_same) in steps {
        let (run_part, kind) = (own.run_part.clone(), report.summary.kind.clone());
        let outcome = match earlier {
            Some(stored) if is_same => {
                if stored.record.path == file.identity || !path_of(&stored.record.path).exists() {
                    rereading::confirm(store, &stored, &own, report, checksum.clone())?;
                }
                Outcome::Unchanged
            }
            earlier => {
                earlier.iter().try_for_each(|stored| store.remove_report(stored))?;
                store.add_report(own.record(&report, checksum.clone()), report)?;
                earlier.map_or(Outcome::Added, |_| Outcome::Replaced)
            }
        };
        placed.push(Placed { run_part, kind, outcome });
    }
    Ok(Ok(placed))
}

/// A run's names, less the repeat that its file gave it.
fn series_of(own: &RunPart) -> [String; 4] {
    let named_repeat = own.run.repeat.rsplit_once('.').map_or("", |own| own.0);
    [&*own.run.instance, &own.run.config, named_repeat, &own.part].map(str::to_owned)
}

/// Records that the unchanged file was read again. Says whether it gave all that is stored.
pub fn confirm(
    store: &mut Store,
    file: &Candidate,
    members: Vec<(Place, EncodedReport)>,
    checksum: Option<String>,
) -> Result<bool> {
    let mut by_hash =
        members.into_iter().map(|(_, own)| (own.summary.hash.clone(), own)).into_group_map();
    let mut has_all = true;
    for stored in
        store.all_from(&file.identity)?.iter().rev().filter(|own| own.record.checksum == checksum)
    {
        let file = file.clone().as_stored(&stored.record);
        match by_hash.get_mut(&stored.record.summary.hash).and_then(Vec::pop) {
            Some(report) => rereading::confirm(store, stored, &file, report, checksum.clone())?,
            None => has_all = false,
        }
    }
    Ok(has_all)
}
