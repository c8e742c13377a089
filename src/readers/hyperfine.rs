//! `hyperfine --export-json`: each command is a config, and each of its times a repeat.

use std::collections::HashMap;

use serde::Deserialize;

use super::lines::Lines;
use super::logs::Outcome;
use super::reader::Reader;
use super::text_format::TextFormat;
use crate::campaign::ending::STATUS_FAILED;
use crate::campaign::run::{NAMES_OF_RUN, STATUS_OK};
use crate::campaign::secrets::mask_named_by_command;
use crate::input::error::{EXPORT_AGAIN, InputError, Result, Warning};
use crate::input::limits::{RUNS_IN_A_FILE, SHEET_BYTES, TAGS_IN_A_FILE, TEXT_IN_A_FILE};
use crate::profile::kind::ReportKind;
use crate::profile::report::{Place, Report, Tags, second_report};
use crate::wording::excerpt;

pub const READER: Reader = Reader {
    text_formats: &[TextFormat { is_distinctive: false, ..TextFormat::new(starts, read) }],
    suffix_words: &["hyperfine", "results", "times"],
    ..Reader::new("hyperfine", 1)
};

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

/// Other tools also write `results`, but without these keys. `stddev` comes before `times`, so a
/// truncated file is recognised too.
fn starts(text: &str) -> bool {
    let start = &text[..text.floor_char_boundary(1 << 16)];
    start.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with("\"results\""))
        && start.contains("\"command\"")
        && ["\"times\"", "\"stddev\""].iter().any(|key| start.contains(key))
}

fn read_json(lines: &mut Lines<'_>) -> Result<Export> {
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
    // The JSON parser detects a truncated file.
    lines.allow_missing_line_end();
    serde_json::from_str(&text).map_err(|error| {
        // The parser counts lines from the start of the JSON, which may not start the file.
        InputError::damaged(format!("{error} of the JSON")).at(lines_before + error.line() as u64)
    })
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<()> {
    let mut benchmarks = read_json(lines)?.results;
    if !report.members.is_empty() {
        return Err(second_report("hyperfine"));
    }
    let over_all_runs = |size_of_run: fn(&Benchmark) -> usize| -> usize {
        benchmarks.iter().map(|benchmark| benchmark.times.len() * size_of_run(benchmark)).sum()
    };
    RUNS_IN_A_FILE.check(over_all_runs(|_| 1))?;
    TAGS_IN_A_FILE.check(over_all_runs(|benchmark| benchmark.parameters.len()))?;
    TEXT_IN_A_FILE.check(over_all_runs(Benchmark::text_bytes))?;
    for benchmark in &mut benchmarks {
        mask_named_by_command(&mut benchmark.command, &mut benchmark.parameters);
    }
    let mut occurrences: HashMap<&str, usize> = HashMap::new();
    for benchmark in &benchmarks {
        let command = &benchmark.command;
        let count = *occurrences.entry(command).and_modify(|count| *count += 1).or_insert(1);
        let config = if count == 1 { command.clone() } else { format!("{command} #{count}") };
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
    /// The size of the text that is copied to each run.
    fn text_bytes(&self) -> usize {
        let parameters = self.parameters.iter().map(|(name, value)| name.len() + value.len());
        self.command.len() + parameters.sum::<usize>()
    }

    fn check(&self) -> Result<Option<Warning>> {
        let (runs, command) = (self.times.len(), excerpt(&self.command));
        let lengths =
            [self.exit_codes.as_ref().map(Vec::len), self.memory_usage_byte.as_ref().map(Vec::len)];
        let has_negative_time = self.times.iter().any(|time| *time < 0.0);
        if runs == 0 || self.command.trim().is_empty() || has_negative_time {
            let what = format!("the command {command} has no name, no times or a negative one");
            return Err(InputError::damaged(what));
        } else if lengths.into_iter().flatten().any(|length| length != runs && length > 0) {
            return Err(InputError::damaged(format!("the lists of {command} differ in length")));
        }
        let mut names = self.parameters.keys();
        if let Some(name) = names.find(|name| NAMES_OF_RUN.contains(&name.as_str())) {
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

    fn run(&self, repeat: usize) -> Result<Report> {
        let code = self.exit_codes.as_ref().and_then(|codes| codes.get(repeat)).copied();
        // These two are means over the runs, so they describe a run only if it is the only one.
        let [user_time, system_time] =
            [self.user, self.system].map(|mean| mean.filter(|_| self.times.len() == 1));
        let memory = self.memory_usage_byte.as_ref().and_then(|peaks| peaks.get(repeat));
        let has_succeeded = matches!(code, None | Some(Some(0)));
        let outcome = Outcome {
            status: Some(if has_succeeded { STATUS_OK } else { STATUS_FAILED }),
            exit_code: code.flatten(),
            elapsed_time: Some(self.times[repeat]),
            user_time,
            system_time,
            peak_memory: memory.map(|bytes| *bytes as f64).filter(|bytes| *bytes > 0.0),
            ..Outcome::default()
        };
        let mut report = Report { tags: self.parameters.clone(), ..Report::default() };
        report.tags.retain(|name, _| !NAMES_OF_RUN.contains(&name.as_str()));
        outcome.add_to(ReportKind::HYPERFINE, &mut report).map(|()| report)
    }
}
