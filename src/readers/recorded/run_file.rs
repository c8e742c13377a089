//! The file in which `record` describes one run. Later versions read it, so its fields only grow.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::campaign::run::RunKey;
use crate::campaign::secrets::mask_recorded_run;
use crate::input::error::InputError;
use crate::input::limits::SHEET_BYTES;
use crate::profile::report::{
    COMMAND_TEMPLATE_TAG, EXIT_CODE_TAG, INPUT_HASH_TAG, STATUS_TAG, Tags,
};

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
    /// 128 and its number for a signal, as in a shell. None if a limit ended the run.
    pub exit_code: Option<i64>,
    /// To the microsecond, so that it tells two executions of one run apart.
    pub started: String,
    /// None under a profiler that simulates the processor.
    pub usage: Option<Usage>,
    pub setup: Setup,
    pub input: Input,
    pub tags: Tags,
    /// By `NAME=REGEX`. None where the output has no match.
    pub extracted: BTreeMap<String, Option<f64>>,
    /// The names of the profiler's reports in the same folder.
    pub reports: Vec<String>,
    pub warnings: Vec<String>,
}

/// Of the program and all that it started, in seconds and bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub elapsed_time: f64,
    pub user_time: f64,
    pub system_time: f64,
    pub peak_memory: u64,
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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// As the program got it.
    pub path: String,
    pub absolute_path: String,
    /// Of the size and both ends of a file. Empty for a folder.
    pub fingerprint: String,
}

impl Usage {
    pub fn cpu_time(&self) -> f64 {
        ((self.user_time + self.system_time) * 1e6).round() / 1e6
    }
}

impl Setup {
    pub const TAGS: [&str; 3] = [COMMAND_TEMPLATE_TAG, "program_hash", "profiler"];

    /// That of a stored report, if it is of a recorded run.
    pub fn among(tags: &Tags) -> Option<Self> {
        let [command, hash, profiler] = Self::TAGS.map(|name| tags.get(name).cloned());
        Some(Self {
            command_template: command?,
            program_hash: hash.unwrap_or_default(),
            profiler: profiler?,
        })
    }

    /// Without its flags.
    pub fn profiler_name(&self) -> &str {
        self.profiler.split(' ').next().unwrap_or_default()
    }

    fn tags(&self) -> impl Iterator<Item = (String, String)> {
        let values = [&self.command_template, &self.program_hash, &self.profiler];
        let named = Self::TAGS.into_iter().zip(values).filter(|(_, value)| !value.is_empty());
        named.map(|(name, value)| (name.to_owned(), value.clone()))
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

    pub fn read(folder: &Path) -> Result<Self, InputError> {
        let mut file = match serde_json::from_slice::<Self>(&Self::bytes(folder)?) {
            Ok(file) if file.format <= FORMAT => file,
            parsed => {
                let cause = parsed.err().map(|error| error.to_string()).unwrap_or_default();
                return Err(Self::too_new(folder).unwrap_or_else(|| damaged(NAME, cause)));
            }
        };
        // Earlier releases wrote them as they were.
        file.mask_secrets();
        let has_empty_name = [&file.instance, &file.config, &file.repeat, &file.status]
            .iter()
            .any(|name| name.is_empty());
        let is_negative =
            |own: &Usage| own.elapsed_time.min(own.user_time).min(own.system_time) < 0.0;
        match () {
            () if has_empty_name => Err(damaged(NAME, "a name or the status is empty")),
            () if file.usage.as_ref().is_some_and(is_negative) => {
                Err(damaged(NAME, "a time is negative"))
            }
            () => Ok(file),
        }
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
        let own = [
            (STATUS_TAG, Some(self.status.clone())),
            (EXIT_CODE_TAG, self.exit_code.map(|code| code.to_string())),
            (INPUT_HASH_TAG, Some(self.input.fingerprint.clone()).filter(|own| !own.is_empty())),
            ("started", Some(self.started.clone())),
        ];
        let own = own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        self.tags.clone().into_iter().chain(self.setup.tags()).chain(own).collect()
    }
}

pub fn damaged(file: &str, cause: impl std::fmt::Display) -> InputError {
    InputError::new(
        format!("{file} is not as `hotspotdb record` wrote it"),
        cause,
        "copy the folder again; or delete it and repeat the `record` command, which runs what is missing",
    )
}
