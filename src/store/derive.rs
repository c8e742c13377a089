//! Derives everything that the views show of a run, from its stored reports alone.

use anyhow::Result;
use itertools::Itertools;
use rusqlite::params;

use super::problems::WarningSource;
use super::ranking::Weights;
use super::report_record::StoredReport;
use super::row_items::RowItems;
use super::sources::BreakdownItem;
use super::writer::Store;
use crate::campaign::agreement::{ReportTotal, disagreement};
use crate::campaign::inlining::Inlining;
use crate::campaign::parts;
use crate::campaign::run::is_like_time;
use crate::campaign::run_profile::{RunProfile, RunReport, total};
use crate::campaign::run_tags::{self, Speller, Stated};
use crate::campaign::totals::{Totals, samples, whole_run_value};
use crate::campaign::user_tables::Listed;
use crate::input::dates;
use crate::input::error::Warning;
use crate::profile::event::Role;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{ELAPSED_TIME, RANK_COUNT};
use crate::profile::report::{STARTED_TAG, STATUS_TAG};
use crate::profile::table::{Scope, Table};

impl Store {
    pub(super) fn derive(&mut self, run_id: i64) -> Result<()> {
        let of_new_run = self.pending.new_runs.remove(&run_id);
        let is_new = of_new_run.is_some();
        self.pending.unchecked_runs.push(run_id);
        if !is_new {
            for table in ["_hotspot", "_run_metric", "_metric_source"] {
                self.db.execute(&format!("DELETE FROM {table} WHERE run_id = ?"), [run_id])?;
            }
            self.delete_pooled_tables(run_id)?;
            self.delete_ranking(run_id)?;
            self.db.execute("DELETE FROM _tag WHERE run_id = ? AND NOT listed", [run_id])?;
        }
        let reports = of_new_run.map_or_else(|| self.db.reports("run_id = ?", [run_id]), Ok)?;

        // Tags that the user gave override those in the content.
        let content_tags = || reports.iter().map(|report| &report.record.content_tags);
        let (mut stated, mut given) = (Vec::new(), Vec::new());
        for StoredReport { record, .. } in &reports {
            let part = &record.run_part.part;
            let speller = Speller::of_report(|kind| record.is_of_kind(kind));
            stated.push(Stated { part, speller, tags: &record.content_tags });
            given.push(Stated { part, speller: Speller::User, tags: &record.tags });
        }
        let stated =
            run_tags::combined(&stated).into_iter().filter(|(name, _)| *name != STATUS_TAG);
        for (name, text) in stated.chain(run_tags::combined(&given)) {
            let sql = "REPLACE INTO _tag VALUES (?1, ?2, false, ?3, ?3)";
            self.db.execute(sql, (run_id, name, text))?;
        }
        let profile = self.profile(&reports)?;
        let kinds: usize = reports.iter().map(|report| report.record.summary.kinds.len()).sum();
        if !is_new || reports.len() > 1 || kinds > 1 {
            self.write_run_warnings(&reports, &profile)?;
        }
        if !is_new {
            let listed = self.db.listed("id = ?", [run_id])?.remove(&run_id);
            self.write_ending(run_id, &reports, &listed.unwrap_or_default())?;
        } else if content_tags().any(|tags| tags.contains_key(STATUS_TAG)) {
            self.write_ending(run_id, &reports, &Listed::default())?;
        }
        let is_stale = reports.iter().any(|report| report.record.is_stale)
            || stale_parts(&reports, &profile).is_some();
        self.write_totals(run_id, &profile, is_stale)?;
        self.write_metrics(run_id, profile)
    }

    fn write_metrics(&mut self, run_id: i64, mut profile: RunProfile) -> Result<()> {
        // The views know functions, and not symbols.
        for symbol in profile.tables_mut().flat_map(Table::symbols_mut) {
            *symbol = self.db.function_id(*symbol)?;
        }
        let function_id = |table: &Table, row| table.symbols.as_ref().map_or(0, |ids| ids[row]);
        let mut functions = RowItems::new(&function_id);
        self.write_sources(run_id, &profile, Scope::Functions, &mut functions)?;
        self.write_hotspots(run_id, &profile, &mut functions)?;
        for kind in profile.breakdown_kinds() {
            let item = |table, row| BreakdownItem::from(Table::item(table, &kind, row));
            let mut items = RowItems::new(&item);
            self.write_sources(run_id, &profile, Scope::Breakdown(&kind), &mut items)?;
        }
        self.write_run_metrics(run_id, &profile)
    }

    fn profile(&mut self, reports: &[StoredReport]) -> Result<RunProfile> {
        let mut contents = Vec::new();
        for StoredReport { id, record, .. } in reports {
            let mut tables =
                self.pending.tables.remove(id).map_or_else(|| self.db.tables(*id), Ok)?;
            Inlining::Reported.apply(&mut tables);
            let (part, hash) = (record.run_part.part.clone(), record.summary.hash.clone());
            contents.push(RunReport { part, hash, tables });
        }
        self.db.profile(contents)
    }

    fn write_totals(&mut self, run_id: i64, profile: &RunProfile, is_stale: bool) -> Result<()> {
        let Totals {
            cpu_time,
            whole_cpu_time,
            elapsed_time,
            clockticks,
            instructions,
            cpi,
            peak_memory,
        } = Totals::of(profile);
        let weight = profile.weight(Scope::Functions);
        let (metric, sum) =
            weight.as_ref().map(|weight| (weight.metric, total(&weight.parts))).unzip();
        let samples = weight.as_ref().map_or(0.0, samples);
        let truncated =
            weight.iter().flat_map(|weight| &weight.parts).any(|series| series.table.truncated);
        let has_stacks = profile.stacks().is_some_and(|stacks| total(&stacks.parts) > 0.0);
        let ranks = match parts::count_ranks(profile.parts_showing(Scope::Functions).into_keys()) {
            0 => whole_run_value(profile, RANK_COUNT).unwrap_or(0.0) as u32 as usize,
            parts => parts,
        };
        let lacks_ranks = missing_parts(profile).is_some();
        self.db.execute(
            "UPDATE _run SET ranks = ?, lacks_ranks = ?, is_stale = ?, is_like_time = ?, \
             peak_memory = ?, cpu_time = ?, whole_cpu_time = ?, \
             elapsed_time = ?, clockticks = ?, instructions = ?, cpi = ?, \
             weight_metric = ?, weight = ?, samples = ?, truncated = ?, has_stacks = ? WHERE id = ?",
            params![ranks, lacks_ranks, is_stale, metric.is_some_and(is_like_time), peak_memory, cpu_time, whole_cpu_time, elapsed_time, clockticks, instructions, cpi, metric, sum, samples, truncated, has_stacks, run_id],
        )?;
        let Some((weight, sum)) = weight.zip(sum) else { return Ok(()) };
        let weights = Weights::of_run(&weight);
        self.count_shares(&weights, sum, 1)?;
        self.db.execute("INSERT INTO _ranking VALUES (?, ?)", params![run_id, weights.as_stored()])
    }

    fn write_run_warnings(&mut self, reports: &[StoredReport], profile: &RunProfile) -> Result<()> {
        // The warning on missing parts is stored with the first report of the first part.
        let mut missing = missing_parts(profile).or_else(|| stale_parts(reports, profile));
        let by_part = reports.iter().into_group_map_by(|report| &report.record.run_part.part);
        // The reader of a recorded run has compared each rank's profile with its measured time.
        let is_compared = profile.tables().any(|table| table.kind == ReportKind::RECORDED_RANK);
        let of_parts =
            profile.total_of_parts(Role::CpuTime).filter(|_| by_part.len() > 1 && !is_compared);
        for (part, reports) in by_part.into_iter().sorted_by_key(|(part, _)| *part) {
            let totals = reports.iter().flat_map(|report| report.record.totals());
            // A report of the whole run must agree with the sum over the parts.
            let sum = ReportTotal { cpu_time: of_parts, ..ReportTotal::default() };
            let of_parts = part.is_empty().then_some(sum);
            let mut found = disagreement(&totals.chain(of_parts).collect_vec());
            for report in reports.into_iter().sorted_by_key(|report| &report.record.path) {
                let disagreement = found.take_if(|(path, _)| *path == report.record.path);
                let warnings =
                    disagreement.map(|(_, warning)| warning).into_iter().chain(missing.take());
                self.set_warnings(report, WarningSource::Run, warnings.collect())?;
            }
        }
        Ok(())
    }
}

/// TAU writes each run's files over those of the last one, and leaves the rest.
fn stale_parts(reports: &[StoredReport], profile: &RunProfile) -> Option<Warning> {
    let of_tau = reports.iter().filter(|report| report.record.is_of_kind(&ReportKind::TAU));
    let starts =
        of_tau.filter_map(|report| dates::read(report.record.content_tags.get(STARTED_TAG)?)[0]);
    let (first, last) = starts.minmax().into_option()?;
    parts::apart_in_time((last - first) as f64 / 1e6, whole_run_value(profile, ELAPSED_TIME)?)
}

fn missing_parts(profile: &RunProfile) -> Option<Warning> {
    let of_reports =
        || parts::missing(&profile.profiled_parts()).filter(|_| !profile.needs_no_parts());
    parts::lost(&profile.missing_ranks()).or_else(of_reports)
}
