//! The file in which `record` describes one run. Later versions read it, so its fields only grow.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::output;
use crate::campaign::inputs;
use crate::campaign::run::{RunKey, STATUS_OK};
use crate::campaign::secrets::mask_recorded_run;
use crate::command_line::os_text::readable;
use crate::input::error::{Diagnostic, InputError, Result};
use crate::input::limits::SHEET_BYTES;
pub use crate::profile::report::tags_with_values;
use crate::profile::report::{
    ANSWER_TAG, COMMAND_TEMPLATE_TAG, EXIT_CODE_TAG, INPUT_HASH_TAG, PROFILER_TAG, RunInput,
    STARTED_TAG, STATUS_TAG, Tags,
};
use crate::readers::extract::Extraction;

pub const NAME: &str = "hotspotdb-run.json";
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunFile {
    pub format: u32,
    pub instance: String,
    pub config: String,
    /// The config as an earlier release wrote it, if that holds a secret.
    #[serde(skip)]
    pub unmasked_config: Option<String>,
    pub repeat: String,
    pub status: String,
    /// After a signal, 128 + its number, as in a shell. None if a limit ended the run.
    pub exit_code: Option<i64>,
    /// To the microsecond, so that it tells two executions of one run apart.
    pub started: String,
    /// None under a profiler that simulates the processor.
    pub usage: Option<Usage>,
    /// The rest of `usage` is of a launcher, or of only some ranks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_only_elapsed_time: bool,
    /// With `{profile}`: all that the launcher was to start.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ranks: Vec<Rank>,
    pub setup: Setup,
    pub input: Input,
    pub tags: Tags,
    /// By `NAME=REGEX`. None where the output has no match.
    pub extracted: BTreeMap<String, Option<f64>>,
    /// The `--answer` that the output was searched with. Any match is the tag `answer`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer_pattern: Option<String>,
    /// The names of the profiler's reports in the same folder.
    pub reports: Vec<String>,
    pub warnings: Vec<String>,
    /// By an extraction's name: its warning among `warnings`, which goes when it is redefined.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub extraction_warnings: BTreeMap<String, String>,
}

/// What the program and all its child processes used, in seconds and bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub elapsed_time: f64,
    pub user_time: f64,
    pub system_time: f64,
    pub peak_memory: u64,
    /// The sum over the threads. None where the kernel does not count it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub queued_time: Option<f64>,
    /// What that added to the elapsed time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub queue_delay: Option<f64>,
    /// The time in which no thread could run. Only the sampler measures it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked_time: Option<f64>,
    /// With `{profile}` inside a script: what its other steps and the launcher used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_time_outside_ranks: Option<f64>,
    /// The peak of such a script as a whole, with its ranks and without the launcher.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_memory_of_script: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rank {
    pub number: u32,
    /// It never started, or was killed with its wrapper.
    pub is_missing: bool,
    pub usage: Option<Usage>,
    /// Unless it is 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// The names of the profiler's reports in the rank's folder.
    pub reports: Vec<String>,
}

/// What all runs of a config have in common.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    /// With the factors filled in, and its secrets masked.
    pub command_template: String,
    /// Empty where each input is a program.
    pub program_hash: String,
    pub profiler: String,
}

/// The paths are empty for a table's row that names no file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// As the program got it, and packed as `os_text` says.
    pub path: String,
    pub absolute_path: String,
    /// The hash of its content, as `campaign::inputs` compares it. Empty if it has none.
    pub fingerprint: String,
    /// Stands for the sizes and times of its files, and so spares hashing them again.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stamp: String,
    /// The size of its files together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// With `--instances`: the cells of its row that the command uses, with their secrets masked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<Tags>,
}

impl Input {
    /// The tag `input_hash`, which covers the row and the content. Empty if it has neither.
    pub fn hash(&self) -> String {
        let Some(row) = &self.row else { return self.fingerprint.clone() };
        // No column has an empty name.
        let content = (!self.fingerprint.is_empty()).then(|| ("", self.fingerprint.clone()));
        inputs::row_hash(row.iter().map(|(name, value)| (&**name, value.clone())).chain(content))
    }

    pub fn described(&self) -> RunInput {
        RunInput {
            path: readable(&self.path),
            absolute_path: self.absolute_path.clone(),
            bytes: self.bytes.or_else(|| inputs::file_size(&self.fingerprint)),
        }
    }
}

impl Usage {
    pub fn cpu_time(&self) -> f64 {
        ((self.user_time + self.system_time) * 1e6).round() / 1e6
    }
}

impl Setup {
    pub const TAGS: [&str; 3] = [COMMAND_TEMPLATE_TAG, "program_hash", PROFILER_TAG];

    /// The setup in the tags of a stored run, if `record` made that run.
    pub fn among(tags: &Tags) -> Option<Self> {
        let [command, hash, profiler] = Self::TAGS.map(|name| tags.get(name).cloned());
        let program_hash = hash.unwrap_or_default();
        Some(Self { command_template: command?, program_hash, profiler: profiler? })
    }

    /// Whether nothing shows that the two differ.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.command_template == other.command_template
            && self.profiler == other.profiler
            && !inputs::differ(&self.program_hash, &other.program_hash)
    }

    /// Whether its hash is of the kind that covers only the files that the command names.
    pub fn is_partial(&self) -> bool {
        !self.program_hash.is_empty() && inputs::split(&self.program_hash).is_none()
    }

    /// The profiler without its flags.
    pub fn profiler_name(&self) -> &str {
        self.profiler.split(' ').next().unwrap_or_default()
    }
}

impl RunFile {
    fn bytes(folder: &Path) -> std::io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        std::fs::File::open(folder.join(NAME))?.take(SHEET_BYTES.max).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The error for a run that a newer release has recorded, if this is one.
    pub fn too_new(folder: &Path) -> Option<InputError> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let Version { format } = serde_json::from_slice(&Self::bytes(folder).ok()?).ok()?;
        (format > FORMAT).then(|| {
            InputError::new(
                format!("{NAME} has format {format}, and this hotspotdb reads up to {FORMAT}"),
                "a newer hotspotdb recorded the run",
                "upgrade hotspotdb",
            )
        })
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let mut file = match serde_json::from_slice::<Self>(&Self::bytes(folder)?) {
            Ok(file) if file.format <= FORMAT => file,
            parsed => {
                let cause = parsed.err().map(|error| error.to_string()).unwrap_or_default();
                return Err(Self::too_new(folder).unwrap_or_else(|| damaged(NAME, cause)));
            }
        };
        // Earlier releases did not mask them.
        file.mask_secrets();
        file.index_old_extraction_warnings();
        let is_negative = |used: Usage| {
            let optional = [
                used.queued_time,
                used.queue_delay,
                used.blocked_time,
                used.cpu_time_outside_ranks,
            ]
            .into_iter()
            .flatten();
            optional
                .chain([used.elapsed_time, used.user_time, used.system_time])
                .any(|time| time < 0.0)
        };
        if [&file.instance, &file.config, &file.repeat, &file.status].contains(&&String::new()) {
            Err(damaged(NAME, "a name or the status is empty"))
        } else if file
            .ranks
            .iter()
            .map(|rank| rank.usage)
            .chain([file.usage])
            .flatten()
            .any(is_negative)
        {
            Err(damaged(NAME, "a time is negative"))
        } else if !file.ranks.is_sorted_by(|a, b| a.number < b.number) {
            Err(damaged(NAME, "its ranks are out of order"))
        } else {
            Ok(file)
        }
    }

    /// Earlier releases had no `extraction_warnings`, and started each such warning like this.
    fn index_old_extraction_warnings(&mut self) {
        for warning in &self.warnings {
            if let Some((name, _)) =
                warning.strip_prefix('`').and_then(|rest| rest.split_once("` is left out: "))
            {
                self.extraction_warnings.insert(name.to_owned(), warning.clone());
            }
        }
    }

    /// Sets the result of `extraction`, in place of the result of any other with the same name.
    pub fn set_extracted(
        &mut self,
        extraction: &Extraction,
        found: Result<Option<f64>, Diagnostic>,
    ) {
        let name = &extraction.name;
        self.extracted
            .retain(|text, _| text.split_once('=').is_none_or(|(other, _)| other != name));
        if let Some(outdated) = self.extraction_warnings.remove(name) {
            self.warnings.retain(|warning| *warning != outdated);
        }
        if let Err(warning) = &found {
            self.warnings.push(warning.to_string());
            self.extraction_warnings.insert(name.clone(), warning.to_string());
        }
        self.extracted.insert(extraction.text().to_owned(), found.unwrap_or(None));
    }

    /// Searches the output in `folder`, if `extractions` have another `--answer` than the last.
    pub fn find_answer(&mut self, folder: &Path, extractions: &[Extraction]) -> Result<()> {
        let is_new = |given: &&Extraction| {
            given.is_of_answer() && self.answer_pattern.as_deref() != Some(given.pattern())
        };
        let Some(extraction) = extractions.iter().find(is_new) else { return Ok(()) };
        self.answer_pattern = Some(extraction.pattern().to_owned());
        self.tags.remove(ANSWER_TAG);
        self.tags.extend(tags_with_values([(ANSWER_TAG, output::answer(folder, extraction)?)]));
        Ok(())
    }

    /// What `--answer` found, else the exit codes other than 0 that mean success.
    pub fn answer(&self) -> Option<String> {
        let code = self.exit_code.filter(|code| *code != 0 && self.status == STATUS_OK);
        self.stated_answer().or(code.map(|code| code.to_string()))
    }

    /// The answer, unless the run's exit code gives it. Ranks with different codes answer with all of them.
    fn stated_answer(&self) -> Option<String> {
        let codes = self.ranks.iter().filter_map(|rank| rank.exit_code).sorted().dedup();
        let codes = codes.collect_vec();
        let do_ranks_disagree = codes.len() > 1 && self.status == STATUS_OK;
        let of_ranks = do_ranks_disagree.then(|| codes.iter().join(" and "));
        self.tags.get(ANSWER_TAG).cloned().or(of_ranks)
    }

    fn mask_secrets(&mut self) {
        let template = std::mem::take(&mut self.setup.command_template);
        self.tags.insert(COMMAND_TEMPLATE_TAG.to_owned(), template);
        let written_config = self.config.clone();
        mask_recorded_run(&mut self.config, &mut self.tags);
        self.unmasked_config = (written_config != self.config).then_some(written_config);
        self.setup.command_template = self.tags.remove(COMMAND_TEMPLATE_TAG).unwrap_or_default();
    }

    pub fn key(&self) -> RunKey {
        let [instance, config, repeat] =
            [&self.instance, &self.config, &self.repeat].map(String::clone);
        RunKey { instance, config, repeat }
    }

    pub fn all_tags(&self) -> Tags {
        let filled = |text: &String| (!text.is_empty()).then(|| text.clone());
        let [command_tag, hash_tag, profiler_tag] = Setup::TAGS;
        let from_fields = tags_with_values([
            (command_tag, filled(&self.setup.command_template)),
            (hash_tag, filled(&self.setup.program_hash)),
            (profiler_tag, filled(&self.setup.profiler)),
            (STATUS_TAG, Some(self.status.clone())),
            (EXIT_CODE_TAG, self.exit_code.map(|code| code.to_string())),
            (INPUT_HASH_TAG, filled(&self.input.hash())),
            (STARTED_TAG, Some(self.started.clone())),
            (ANSWER_TAG, self.stated_answer()),
        ]);
        self.tags.clone().into_iter().chain(from_fields).collect()
    }
}

pub fn damaged(file: &str, cause: impl std::fmt::Display) -> InputError {
    InputError::new(
        format!("{file} is not as `hotspotdb record` wrote it"),
        cause,
        "copy the folder again; or delete it and repeat the `record` command, which runs what is missing",
    )
}
