//! Derives everything that the views show of a run, from its stored reports alone.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use rusqlite::params;

use super::ranking::Weights;
use super::report_record::{self, ReportRecord, StoredReport};
use super::row_items::RowItems;
use super::tables;
use super::writer::Store;
use crate::campaign::agreement::{ReportTotal, disagreement};
use crate::campaign::ending::Ending;
use crate::campaign::parts;
use crate::campaign::run_profile::{RunProfile, RunReport, total};
use crate::campaign::totals::{Totals, samples};
use crate::profile::event::Role;
use crate::profile::report::STATUS_TAG;
use crate::profile::table::{Scope, Table};

impl Store {
    pub(super) fn derive(&mut self, run_id: i64) -> Result<()> {
        let of_new_run = self.pending.new_runs.remove(&run_id);
        let is_new = of_new_run.is_some();
        if !is_new {
            self.delete_plain_rows(run_id)?;
            self.delete_sources(run_id)?;
            self.delete_ranking(run_id)?;
            self.execute("DELETE FROM _tag WHERE run_id = ? AND NOT listed", [run_id])?;
        }
        let reports = of_new_run
            .map_or_else(|| report_record::find(&self.connection, "r.id = ?", [run_id]), Ok)?;

        // Tags that the user gave override those in the content.
        let content_tags = || reports.iter().map(|report| &report.record.content_tags);
        self.write_tags(run_id, content_tags().flatten().filter(|(name, _)| *name != STATUS_TAG))?;
        self.write_tags(run_id, reports.iter().flat_map(|report| &report.record.tags))?;
        let profile = self.profile(&reports)?;
        if !is_new
            || reports.len() > 1
            || reports.iter().any(|report| report.record.has_several_kinds())
        {
            self.write_run_warnings(&reports, &profile)?;
        }
        self.write_totals(run_id, &profile, Ending::of(content_tags()))?;
        self.write_metrics(run_id, profile)
    }

    fn write_metrics(&mut self, run_id: i64, mut profile: RunProfile) -> Result<()> {
        // The views know functions, and not symbols.
        for symbol in profile.tables_mut().flat_map(Table::symbols_mut) {
            *symbol = self.dictionary.function_id(&self.connection, *symbol)?;
        }
        let function_id = |table: &Table, row| table.symbols.as_ref().map_or(0, |ids| ids[row]);
        let mut functions = RowItems::new(&function_id);
        self.write_sources(run_id, &profile, Scope::Functions, &mut functions)?;
        self.write_hotspots(run_id, &profile, &mut functions)?;
        for kind in profile.breakdown_kinds() {
            let item = |table: &Table, row| table.item(&kind, row);
            self.write_sources(
                run_id,
                &profile,
                Scope::Breakdown(&kind),
                &mut RowItems::new(&item),
            )?;
        }
        self.write_run_metrics(run_id, &profile)
    }

    fn profile(&mut self, reports: &[StoredReport]) -> Result<RunProfile> {
        let mut contents = Vec::new();
        for StoredReport { id, record, .. } in reports {
            let tables = match self.pending.tables.remove(id) {
                Some(tables) => tables,
                None => tables::read(&self.connection, &mut self.dictionary, *id)?,
            };
            contents.push(RunReport {
                part: record.run_part.part.clone(),
                hash: record.summary.hash.clone(),
                tables,
            });
        }
        self.dictionary.profile(&self.connection, contents)
    }

    fn write_totals(
        &mut self,
        run_id: i64,
        profile: &RunProfile,
        ending: Ending<'_>,
    ) -> Result<()> {
        let Totals { cpu_time, elapsed_time, clockticks, instructions, cpi, peak_memory } =
            Totals::of(profile);
        let weight = profile.weight(Scope::Functions);
        let (metric, sum) =
            weight.as_ref().map(|weight| (weight.metric, total(&weight.parts))).unzip();
        let samples = weight.as_ref().map_or(0.0, samples);
        let truncated =
            weight.iter().flat_map(|weight| &weight.parts).any(|series| series.table.truncated);
        let has_stacks = profile.stacks().is_some_and(|stacks| total(&stacks.parts) > 0.0);
        self.execute(
            "UPDATE _run SET logged_status = ?1, status = coalesce(listed_status, ?1, 'ok'), exit_code = ?, \
             peak_memory = ?, cpu_time = ?, elapsed_time = ?, clockticks = ?, instructions = ?, cpi = ?, \
             weight_metric = ?, weight = ?, samples = ?, truncated = ?, has_stacks = ? WHERE id = ?",
            params![ending.status, ending.exit_code, peak_memory, cpu_time, elapsed_time, clockticks, instructions, cpi, metric, sum, samples, truncated, has_stacks, run_id],
        )?;
        let Some((weight, sum)) = weight.zip(sum) else { return Ok(()) };
        let weights = Weights::of_run(&weight);
        self.count_shares(&weights, sum, 1)?;
        self.execute("INSERT INTO _ranking VALUES (?, ?)", params![run_id, weights.as_stored()])
    }

    fn write_run_warnings(&mut self, reports: &[StoredReport], profile: &RunProfile) -> Result<()> {
        // The warning on missing parts is stored with the first report of the first part.
        let is_whole = reports.iter().any(|report| report.record.run_part.part.is_empty())
            && profile.is_profiled_throughout();
        let mut missing =
            parts::missing(&profile.parts_showing(Scope::Functions)).filter(|_| !is_whole);
        let by_part = reports.iter().into_group_map_by(|report| &report.record.run_part.part);
        let of_parts = profile.total_of_parts(Role::CpuTime).filter(|_| by_part.len() > 1);
        for (part, reports) in by_part.into_iter().sorted_by_key(|(part, _)| *part) {
            let totals = reports.iter().map(|report| &report.record).flat_map(ReportRecord::totals);
            let of_parts = part.is_empty().then(|| ReportTotal::of_parts(of_parts));
            let mut found = disagreement(&totals.chain(of_parts).collect_vec());
            for report in reports.into_iter().sorted_by_key(|report| &report.record.path) {
                let disagreement = found.take_if(|(path, _)| *path == report.record.path);
                let warnings =
                    disagreement.map(|(_, warning)| warning).into_iter().chain(missing.take());
                self.set_derived_warnings(report, warnings.collect())?;
            }
        }
        Ok(())
    }

    /// Where reports differ on a tag, as the hosts of parts do, the tag lists their values.
    fn write_tags<'t>(
        &self,
        run_id: i64,
        tags: impl Iterator<Item = (&'t String, &'t String)>,
    ) -> Result<()> {
        let mut values: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (name, value) in tags {
            values.entry(name).or_default().insert(value);
        }
        values.into_iter().try_for_each(|(name, texts)| {
            self.write_tag(run_id, name, &texts.iter().join(", "), false)
        })
    }

    pub(super) fn write_tag(
        &self,
        run_id: i64,
        name: &str,
        text: &str,
        is_from_run_table: bool,
    ) -> Result<()> {
        let values = params![run_id, name, is_from_run_table, text];
        self.execute("REPLACE INTO _tag VALUES (?1, ?2, ?3, ?4, ?4)", values)
    }
}
