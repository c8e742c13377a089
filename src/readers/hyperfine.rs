//! `hyperfine --export-json`: each command is a config, and each of its times a repeat.

use std::collections::HashMap;

use serde::Deserialize;

use super::Reader;
use super::lines::Lines;
use super::logs::Outcome;
use super::text::TextFormat;
use crate::campaign::ending::STATUS_FAILED;
use crate::campaign::run::{NAMES_OF_RUN, STATUS_OK};
use crate::campaign::secrets::mask_named_by_command;
use crate::input::error::{EXPORT_AGAIN, InputError, Warning};
use crate::input::limits::{RUNS_IN_A_FILE, SHEET_BYTES, TAGS_IN_A_FILE, TEXT_IN_A_FILE};
use crate::profile::kind::ReportKind;
use crate::profile::report::{Place, Report, Tags, second_report};
use crate::wording::excerpt;

pub struct Hyperfine;

impl Reader for Hyperfine {
    fn name(&self) -> &'static str {
        "hyperfine"
    }

    fn version(&self) -> u32 {
        1
    }

    fn text_formats(&self) -> &'static [TextFormat] {
        const { &[TextFormat { distinctive: false, ..TextFormat::new(starts, read) }] }
    }

    fn own_words(&self) -> &'static [&'static str] {
        &["hyperfine", "results", "times"]
    }
}

#[derive(Deserialize)]
struct Export {
    results: Vec<Benchmark>,
}

#[derive(Deserialize)]
struct Benchmark {
    command: String,
    times: Vec<f64>,
    mean: Option<f64>,
    user: Option<f64>,
    system: Option<f64>,
    /// A code is null where a signal ended the run.
    exit_codes: Option<Vec<Option<i64>>>,
    memory_usage_byte: Option<Vec<u64>>,
    #[serde(default)]
    parameters: Tags,
}

/// Other tools' `results` have no such keys. A file that is cut before its times has the mean.
fn starts(text: &str) -> bool {
    let start = &text[..text.floor_char_boundary(1 << 16)];
    let results =
        start.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with("\"results\""));
    results
        && start.contains("\"command\"")
        && ["\"times\"", "\"stddev\""].iter().any(|own| start.contains(own))
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let (mut text, lines_before) = (String::new(), lines.number());
    while let Some(line) = lines.next()? {
        text.extend([line.text, "\n"]);
        SHEET_BYTES.check(text.len())?;
        // hyperfine indents all but its outermost braces.
        if line.text.starts_with('}') && text.contains("\n ")
            || line.number == lines_before + 1 && line.text.trim_end().ends_with('}')
        {
            break;
        }
    }
    // JSON shows by itself whether it is whole.
    lines.excuse_cut();
    let mut export: Export = serde_json::from_str(&text).map_err(|error| {
        let message = error.to_string();
        InputError::damaged(message.split(" at line ").next().unwrap_or_default())
            .at(lines_before + error.line() as u64)
    })?;
    if !report.members.is_empty() {
        return Err(second_report("hyperfine"));
    }
    RUNS_IN_A_FILE.check(export.results.iter().map(|own| own.times.len()).sum())?;
    let parameters = |benchmark: &Benchmark| benchmark.times.len() * benchmark.parameters.len();
    TAGS_IN_A_FILE.check(export.results.iter().map(parameters).sum())?;
    TEXT_IN_A_FILE.check(
        export.results.iter().map(|benchmark| benchmark.times.len() * benchmark.text_bytes()).sum(),
    )?;
    for benchmark in &mut export.results {
        mask_named_by_command(&mut benchmark.command, &mut benchmark.parameters);
    }
    let mut seen: HashMap<&str, usize> = HashMap::new();
    for benchmark in &export.results {
        let count = *seen.entry(&benchmark.command).and_modify(|own| *own += 1).or_insert(1);
        let config = if count == 1 {
            benchmark.command.clone()
        } else {
            format!("{} #{count}", benchmark.command)
        };
        report.warnings.extend(benchmark.check()?);
        for repeat in 0..benchmark.times.len() {
            let place = Place {
                config: Some(config.clone()),
                repeat: Some((repeat + 1).to_string()),
                ..Place::default()
            };
            report.members.push((place, benchmark.run(repeat)?));
        }
    }
    Ok(())
}

impl Benchmark {
    /// What each of its runs has a copy of.
    fn text_bytes(&self) -> usize {
        let parameters = self.parameters.iter().map(|(name, value)| name.len() + value.len());
        self.command.len() + parameters.sum::<usize>()
    }

    fn check(&self) -> Result<Option<Warning>, InputError> {
        let (runs, command) = (self.times.len(), excerpt(&self.command));
        let lengths =
            [self.exit_codes.as_ref().map(Vec::len), self.memory_usage_byte.as_ref().map(Vec::len)];
        if runs == 0 || self.command.trim().is_empty() || self.times.iter().any(|own| *own < 0.0) {
            return Err(InputError::damaged(format!(
                "the command {command} has no name, no times or a negative one"
            )));
        } else if lengths.into_iter().flatten().any(|own| own != runs && own > 0) {
            return Err(InputError::damaged(format!("the lists of {command} differ in length")));
        }
        if let Some(name) = self.parameters.keys().find(|own| NAMES_OF_RUN.contains(&&***own)) {
            return Ok(Some(Warning::new(
                None,
                format!("the parameter `{name}` does not name the runs"),
                "a hyperfine file holds one instance, and each of its commands is a config",
                "write one file for each instance, and name the configs alike in all with -n",
            )));
        }
        let mean = self.times.iter().sum::<f64>() / runs as f64;
        Ok(self.mean.filter(|stated| (stated - mean).abs() > 1e-3 * mean).map(|stated| {
            let what =
                format!("the times of {command} have the mean {mean}, and the file says {stated}");
            Warning::new(None, what, "it was edited", EXPORT_AGAIN)
        }))
    }

    fn run(&self, repeat: usize) -> Result<Report, InputError> {
        let code = self.exit_codes.as_ref().and_then(|own| own.get(repeat)).copied();
        // These two are means, and so only a single run's own.
        let [user_time, system_time] =
            [self.user, self.system].map(|own| own.filter(|_| self.times.len() == 1));
        let memory = self.memory_usage_byte.as_ref().and_then(|own| own.get(repeat));
        let outcome = Outcome {
            status: Some(if code.is_none_or(|own| own == Some(0)) {
                STATUS_OK
            } else {
                STATUS_FAILED
            }),
            exit_code: code.flatten(),
            elapsed_time: Some(self.times[repeat]),
            user_time,
            system_time,
            peak_memory: memory.map(|own| *own as f64).filter(|own| *own > 0.0),
            ..Outcome::default()
        };
        let tags = self
            .parameters
            .clone()
            .into_iter()
            .filter(|(name, _)| !NAMES_OF_RUN.contains(&&**name));
        let mut report = Report { tags: tags.collect(), ..Report::default() };
        outcome.add_to(ReportKind::HYPERFINE, &mut report).map(|()| report)
    }
}
