//! The summary of a gate: for a terminal, a pull request or a program.

use std::io::Write;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::markdown::prose;
use super::text::printable;
use super::{Format, Screen};
use crate::analysis::Analysis;
use crate::analysis::compare::Verdict;
use crate::analysis::gate::{Finding, Gate, Outcome};
use crate::answer::{Answer, Heading, Row, Style};
use crate::row;

/// People see this many rows of each table, which keeps a pull request's comment short.
const SHOWN_ROWS: usize = 20;

pub struct Summary {
    gate: Gate,
    instances: Answer,
    functions: Answer,
    notes: Vec<String>,
}

fn table(columns: &[(&str, Style)], rows: Vec<Row>) -> Answer {
    let headings = columns.iter().map(|&(name, style)| Heading::new(name, style));
    Answer { headings: headings.collect(), rows, ..Answer::default() }
}

fn objects(table: &Answer) -> Vec<Map<String, Value>> {
    let names = || table.headings.iter().map(|heading| heading.name.clone());
    table.rows.iter().map(|row| names().zip(row.iter().map(|cell| json!(cell))).collect()).collect()
}

impl Summary {
    pub fn new(gate: Gate, analysis: Analysis) -> Result<Self> {
        use Style::{Number, Share, Text};
        let of_instance = |own: &Finding| {
            let [ratio, low, high] =
                own.ratio.map_or([f64::NAN; 3], |own| [own.value, own.low, own.high]);
            row![
                &*own.instance,
                &*own.what,
                ratio,
                low,
                high,
                own.function.clone(),
                own.config.clone()
            ]
        };
        let ratio = [("ratio", Number), ("low", Number), ("high", Number)];
        let columns = [
            &[("instance", Text), ("finding", Text)],
            &ratio[..],
            &[("function", Text), ("config", Text)],
        ];
        let instances = table(&columns.concat(), gate.instances.iter().map(of_instance).collect());
        let mut rows = Vec::new();
        for own in &gate.functions {
            let (name, ratio) = (analysis.name(own.group)?, own.ratio.interval().exp());
            rows.push(row![
                name,
                own.verdict.map(Verdict::name),
                ratio.value,
                ratio.low,
                ratio.high,
                own.change
            ]);
        }
        let columns = [&[("function", Text), ("verdict", Text)], &ratio[..], &[("change", Share)]];
        Ok(Self {
            gate,
            instances,
            functions: table(&columns.concat(), rows),
            notes: analysis.into_notes()?,
        })
    }

    pub fn exit_status(&self) -> u8 {
        match self.gate.outcome {
            Outcome::Pass => 0,
            Outcome::Fail => 3,
            Outcome::Undecided => 4,
        }
    }

    /// The lines that `format` has no place for.
    pub fn unwritten(&self, format: Format) -> Vec<String> {
        let notes = self.notes.iter().map(|note| format!("note: {note}"));
        match format {
            Format::Table => notes.collect(),
            Format::Csv | Format::Tsv | Format::Parquet => {
                [self.gate.sentence.clone()].into_iter().chain(notes).collect()
            }
            Format::Json | Format::Markdown => Vec::new(),
        }
    }

    pub fn write(&self, out: &mut dyn Write, format: Format, screen: Screen) -> Result<()> {
        let write_rows = |out: &mut dyn Write, table: &Answer, most: usize| {
            let mut rows = table.rows.iter().take(most).cloned().map(Ok);
            super::write(out, format, screen, &table.headings, &mut rows).map(drop)
        };
        match format {
            Format::Json => return Ok(writeln!(out, "{:#}", self.as_json())?),
            Format::Csv | Format::Tsv | Format::Parquet => {
                return write_rows(out, &self.instances, usize::MAX);
            }
            Format::Table => writeln!(out, "{}", printable(&self.gate.sentence))?,
            Format::Markdown => {
                let (word, rest) = self.gate.sentence.split_once(':').unwrap_or_default();
                writeln!(out, "**{word}**:{}", prose(rest))?;
            }
        }
        for table in
            [&self.instances, &self.functions].into_iter().filter(|own| !own.rows.is_empty())
        {
            writeln!(out)?;
            write_rows(out, table, SHOWN_ROWS)?;
            if let more @ 1.. = table.rows.len().saturating_sub(SHOWN_ROWS) {
                writeln!(out, "\nand {more} more, which --format json lists")?;
            }
        }
        if format == Format::Markdown && !self.notes.is_empty() {
            writeln!(
                out,
                "\n{}",
                self.notes.iter().map(|note| format!("- {}", prose(note))).join("\n")
            )?;
        }
        Ok(())
    }

    fn as_json(&self) -> Value {
        let Gate { outcome, sentence, metric, n, ratio, verdict, .. } = &self.gate;
        json!({
            "outcome": match outcome {
                Outcome::Pass => "pass",
                Outcome::Fail => "fail",
                Outcome::Undecided => "undecided",
            },
            "exit_status": self.exit_status(),
            "summary": sentence,
            "metric": metric,
            "n": n,
            "ratio": ratio.value,
            "low": ratio.low,
            "high": ratio.high,
            "verdict": verdict.map(Verdict::name),
            "instances": objects(&self.instances),
            "functions": objects(&self.functions),
            "notes": self.notes,
        })
    }
}
