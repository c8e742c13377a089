//! The summary of a gate: for a terminal, a pull request or a program.

use std::convert::identity;
use std::io::Write;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::conclusion::{markdown_figures, text};
use super::format::{Format, Screen};
use super::markdown::prose;
use crate::analysis::decisions::function_changes::Change;
use crate::analysis::decisions::gate::{Decision, Finding, Gate};
use crate::analysis::notes::{Note, Noted, strings};
use crate::analysis::terms::ChangedAnswer;
use crate::analysis::total::Total;
use crate::answer::Style::{Number, Share, Text};
use crate::answer::conclusion::Conclusion;
use crate::answer::{Answer, Columns, Style};
use crate::stats::estimate::Interval;
use crate::{columns, explain};

/// People see this many rows of each table, which keeps a pull request's comment short.
const SHOWN_ROWS: usize = 20;

pub struct Summary {
    gate: Gate,
    /// Its headline follows the decision.
    conclusion: Conclusion,
    pub notes: Vec<Note>,
}

/// Gives the interval to show of a ratio.
type ShownInterval = fn(Interval) -> Interval;

/// People get no ends of an interval that says nothing.
fn for_people(ratio: Interval) -> Interval {
    if ratio.says_nothing() { Interval { low: f64::NAN, high: f64::NAN, ..ratio } } else { ratio }
}

fn instance_table(Gate { findings, total, .. }: &Gate, shown: ShownInterval) -> Answer {
    let columns: Columns<(&Finding, &Total, Option<Interval>), Style> = columns! { |(finding, total, ratio)|
        instance: Text = &*finding.pair.instance,
        finding: Text = explain::gate::finding(&finding.kind, total),
        ratio: Number = ratio.map(|ratio| ratio.value),
        low: Number = ratio.map(|ratio| ratio.low),
        high: Number = ratio.map(|ratio| ratio.high),
        function: Text = finding.function.clone(),
        config: Text = finding.pair.other_factors.clone(),
    };
    columns.answer(findings.iter().map(|finding| (finding, total, finding.ratio.map(shown))))
}

fn function_table(gate: &Gate, shown: ShownInterval) -> Answer {
    let columns: Columns<(&(String, Change), Interval), Style> = columns! { |((name, change), ratio)|
        function: Text = name.clone(),
        verdict: Text = change.verdict.map(explain::comparison::verdict),
        ratio: Number = ratio.value,
        low: Number = ratio.low,
        high: Number = ratio.high,
        change: Share = change.part,
    };
    let ratios = gate.functions.iter().map(|(_, change)| shown(change.log_ratio.interval().exp()));
    columns.answer(gate.functions.iter().zip(ratios))
}

fn objects(table: &Answer) -> Vec<Map<String, Value>> {
    let names = || table.headings.iter().map(|heading| heading.name.clone());
    table.rows.iter().map(|row| names().zip(row.iter().map(|cell| json!(cell))).collect()).collect()
}

impl Summary {
    pub fn new(Noted { value: gate, notes }: Noted<Gate>) -> Self {
        let notes = explain::notes::shown(notes);
        let conclusion =
            explain::gate::conclusion(&gate).figures(explain::importance::facts(&notes));
        Self { gate, conclusion, notes }
    }

    fn decision(&self) -> &'static str {
        explain::gate::decision(self.gate.grounds.decision())
    }

    /// The conclusion, with a headline that starts with the decision.
    pub fn with_decision(&self) -> Conclusion {
        let headline = format!("{}: {}", self.decision(), self.conclusion.headline);
        Conclusion { headline: Conclusion::new(headline).headline, ..self.conclusion.clone() }
    }

    pub fn exit_status(&self) -> u8 {
        match self.gate.grounds.decision() {
            Decision::Pass => 0,
            Decision::Fail => 3,
            Decision::Undecided => 4,
        }
    }

    /// CSV, TSV and Parquet have no place for the conclusion. Only JSON and Markdown hold the notes.
    pub fn write(&self, out: &mut dyn Write, format: Format, screen: Screen) -> Result<()> {
        let write_rows = |out: &mut dyn Write, table: &Answer, most: usize| {
            let mut rows = table.rows.iter().take(most).cloned().map(Ok);
            super::write(out, format, screen, &table.headings, &mut rows).map(drop)
        };
        match format {
            Format::Json => return Ok(writeln!(out, "{:#}", self.as_json())?),
            Format::Csv | Format::Tsv | Format::Parquet => {
                return write_rows(out, &instance_table(&self.gate, identity), usize::MAX);
            }
            Format::Table => writeln!(out, "{}", text(&self.with_decision(), screen.width))?,
            Format::Markdown => {
                let headline = prose(&self.conclusion.headline);
                let figures = markdown_figures(&self.conclusion);
                writeln!(out, "**{}**: {}\n\n{figures}", self.decision(), headline.trim_start())?;
            }
        }
        let tables = [instance_table, function_table].map(|table| table(&self.gate, for_people));
        for table in tables.iter().filter(|table| !table.rows.is_empty()) {
            writeln!(out)?;
            write_rows(out, table, SHOWN_ROWS)?;
            if let more @ 1.. = table.rows.len().saturating_sub(SHOWN_ROWS) {
                writeln!(out, "\nand {more} more, which --format json lists")?;
            }
        }
        if format == Format::Markdown && !self.notes.is_empty() {
            let bullets =
                self.notes.iter().map(|note| format!("- {}", prose(&note.to_string()))).join("\n");
            writeln!(out, "\nNotes:\n\n{bullets}")?;
        }
        Ok(())
    }

    fn as_json(&self) -> Value {
        let Gate { metric, total, .. } = &self.gate;
        let ratio = total.log_ratio().interval().exp();
        let conclusion = self.with_decision();
        json!({
            "outcome": self.decision().to_lowercase(),
            "exit_status": self.exit_status(),
            "summary": text(&conclusion, None),
            "headline": conclusion.headline,
            "figures": conclusion.figures,
            "next": conclusion.next,
            "metric": metric,
            "n": total.counted_pairs(),
            "ratio": ratio.value,
            "low": ratio.low,
            "high": ratio.high,
            "other_clock": total.other_clock.as_ref().map(|other| {
                let Interval { value, low, high } = other.finished.interval().exp();
                json!({"metric": other.measure.to_string(), "ratio": value, "low": low, "high": high})
            }),
            "verdict": explain::comparison::verdict_columns(total.verdict(), total.is_directed)[0],
            "changed_answers": total.changed_answers.iter().map(|changed| {
                let ChangedAnswer { pair, answers: [base, new], expected } = changed;
                json!({"instance": pair.instance, "config": pair.other_factors, "base": base, "new": new, "expected": expected})
            }).collect_vec(),
            "instances": objects(&instance_table(&self.gate, identity)),
            "functions": objects(&function_table(&self.gate, identity)),
            "notes": strings(&self.notes),
        })
    }
}
