//! Loads a file that holds several runs, or that says which part of a run it is. The reports in such
//! a file are its members, and they load together or not at all.

use anyhow::Result;
use foldhash::HashSet;
use itertools::Itertools;

use super::candidate::Candidate;
use super::event::Outcome;
use super::identity::{name_of, path_of};
use super::naming::{instance_in_name, unzipped};
use super::placement::conflict;
use super::request::Request;
use super::rereading;
use crate::campaign::run::{DEFAULT_CONFIG, DEFAULT_REPEAT, RunPart};
use crate::input::error::InputError;
use crate::profile::report::Place;
use crate::store::configs::LoadedConfig;
use crate::store::report_record::StoredReport;
use crate::store::{EncodedReport, Store};

pub struct Placed {
    pub run_part: RunPart,
    pub kind: String,
    pub outcome: Outcome,
}

struct Member {
    /// The file, with the names of this member's run.
    file: Candidate,
    report: EncodedReport,
    /// The stored report that this member replaces or confirms.
    earlier: Option<StoredReport>,
}

/// After the inner error, nothing has changed.
pub fn place(
    store: &mut Store,
    request: &Request,
    file: &Candidate,
    reports: Vec<(Place, EncodedReport)>,
    checksum: Option<String>,
) -> Result<Result<Vec<Placed>, InputError>> {
    store.begin()?;
    let mut of_this_file = file.earlier_reports(store)?;
    of_this_file.retain(|stored| stored.record.checksum == checksum);
    // Formats 1 and 2 did not record which names the user gave, so all names stay.
    if request.naming.gives_no_names()
        && of_this_file.iter().any(|stored| stored.record.given_names.is_none())
    {
        confirm(store, file, reports, checksum)?;
        let unchanged = |StoredReport { record, .. }| Placed {
            run_part: record.run_part,
            kind: record.summary.kind,
            outcome: Outcome::Unchanged,
        };
        return Ok(Ok(of_this_file.into_iter().map(unchanged).collect()));
    }
    let has_one_config = reports.iter().map(|(place, _)| &place.config).all_equal();
    let mut members = Vec::new();
    for (place, mut report) in reports {
        let is_alone = !unzipped(&file.identity).ends_with(&place.name_ending);
        report.report.warnings.extend(place.warning_if_alone.clone().filter(|_| is_alone));
        if let Some(warning) = report.report.warnings.first().filter(|_| request.strict) {
            return Ok(Err(warning.to_error()));
        }
        let member = Member::new(store, named_for(file, &place, has_one_config), report)?;
        if let Some(other) = member.conflicting().filter(|_| !request.replace) {
            let fix = "load each file with its own --instance or --repeat, or with --replace";
            return Ok(Err(conflict(&member.file, other, fix)));
        }
        members.push(member);
    }
    remove_outdated(store, file, of_this_file, &members)?;
    let names = members.iter().map(|member| &member.file.run_part.run.config).unique().cloned();
    let configs = names.map(|name| LoadedConfig { name, is_placed_by_name: false });
    store.add_configs(&configs.collect_vec())?;
    Ok(Ok(members.into_iter().map(|member| member.write(store, checksum.clone())).try_collect()?))
}

/// `file` with the names that `place` adds. `has_one_config` says that all members have one config.
fn named_for(file: &Candidate, place: &Place, has_one_config: bool) -> Candidate {
    let mut renamed = file.clone();
    let RunPart { run, part } = &mut renamed.run_part;
    let extend =
        |name: &mut String, default: &str, separator: &str, stated: &Option<String>| match stated {
            Some(stated) if name == default => name.clone_from(stated),
            Some(stated) => *name = format!("{name}{separator}{stated}"),
            None => {}
        };
    if !has_one_config || run.config == DEFAULT_CONFIG {
        extend(&mut run.config, DEFAULT_CONFIG, ": ", &place.config);
    }
    extend(&mut run.repeat, DEFAULT_REPEAT, ".", &place.repeat);
    extend(part, "", "-", &place.part);
    let file_name = name_of(unzipped(&file.identity));
    if let Some(shorter_name) = file_name.strip_suffix(&place.name_ending)
        && instance_in_name(file_name, false).as_ref() == Some(&run.instance)
        && let Some(instance) = instance_in_name(shorter_name, false)
    {
        run.instance = instance;
    }
    renamed
}

impl Member {
    fn new(store: &mut Store, file: Candidate, report: EncodedReport) -> Result<Self> {
        let in_run = store.reports_in(&file.run_part)?;
        let (same_path, others): (Vec<_>, Vec<_>) =
            in_run.iter().partition(|stored| stored.record.path == file.identity);
        let earlier = store.counterpart(&others, &report)?.or(same_path.first().copied()).cloned();
        Ok(Self { file, report, earlier })
    }

    /// The earlier report, if it has other numbers and came from another file.
    fn conflicting(&self) -> Option<&StoredReport> {
        self.earlier.as_ref().filter(|StoredReport { record, .. }| {
            record.summary.hash != self.report.summary.hash && record.path != self.file.identity
        })
    }

    fn write(self, store: &mut Store, checksum: Option<String>) -> Result<Placed> {
        let Self { file, report, earlier } = self;
        let kind = report.summary.kind.clone();
        let outcome = match earlier {
            Some(stored) if stored.record.summary.hash == report.summary.hash => {
                if stored.record.path == file.identity || !path_of(&stored.record.path).exists() {
                    rereading::confirm(store, &stored, &file, report, checksum)?;
                }
                Outcome::Unchanged
            }
            earlier => {
                earlier.iter().try_for_each(|stored| store.remove_report(stored))?;
                store.add_report(file.record(&report, checksum), report)?;
                earlier.map_or(Outcome::Added, |_| Outcome::Replaced)
            }
        };
        Ok(Placed { run_part: file.run_part, kind, outcome })
    }
}

/// Removes what `file` gave earlier under other names, and the repeats that it no longer has.
fn remove_outdated(
    store: &mut Store,
    file: &Candidate,
    of_this_file: Vec<StoredReport>,
    members: &[Member],
) -> Result<()> {
    let kept: HashSet<i64> =
        members.iter().filter_map(|member| Some(member.earlier.as_ref()?.id)).collect();
    let series: HashSet<_> =
        members.iter().map(|member| series_of(&member.file.run_part)).collect();
    let mut of_this_path = store.all_from(&file.identity)?;
    of_this_path.retain(|stored| series.contains(&series_of(&stored.record.run_part)));
    let earlier = of_this_file.into_iter().chain(of_this_path).unique_by(|stored| stored.id);
    let mut outdated = earlier.filter(|stored| !kept.contains(&stored.id));
    outdated.try_for_each(|stored| store.remove_report(&stored))
}

/// A run's names, without the repeat that its file added.
fn series_of(RunPart { run, part }: &RunPart) -> [String; 4] {
    let given_repeat = run.repeat.rsplit_once('.').map_or("", |(given, _)| given);
    [&*run.instance, &run.config, given_repeat, part].map(str::to_owned)
}

/// Records that the unchanged file was read again. Returns whether it gave every stored report.
pub fn confirm(
    store: &mut Store,
    file: &Candidate,
    reports: Vec<(Place, EncodedReport)>,
    checksum: Option<String>,
) -> Result<bool> {
    let reports = reports.into_iter().map(|(_, report)| report);
    let mut by_hash = reports.into_group_map_by(|report| report.summary.hash.clone());
    let mut has_all = true;
    let of_this_path = store.all_from(&file.identity)?;
    for stored in of_this_path.iter().rev().filter(|stored| stored.record.checksum == checksum) {
        let file = file.clone().as_stored(&stored.record);
        match by_hash.get_mut(&stored.record.summary.hash).and_then(Vec::pop) {
            Some(report) => rereading::confirm(store, stored, &file, report, checksum.clone())?,
            None => has_all = false,
        }
    }
    Ok(has_all)
}
