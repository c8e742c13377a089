//! What a recorded program printed. It is searched for `--extract`, and never for reports.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use itertools::Itertools;

use crate::input::error::InputError;
use crate::readers::extract::{Extraction, Extractor, Match};
use crate::readers::lines::Lines;

pub const STDOUT: &str = "stdout.txt";
pub const STDERR: &str = "stderr.txt";

/// Each extraction's last match in standard output, else in standard error.
pub fn search(folder: &Path, extractions: &[Extraction]) -> Result<Vec<Match>, InputError> {
    let mut matches = vec![None; extractions.len()];
    for name in [STDOUT, STDERR] {
        if matches.iter().all(Option::is_some) {
            break;
        }
        // The output may have been deleted to save space.
        let file = match File::open(folder.join(name)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
            opened => opened?,
        };
        let size = file.metadata()?.len();
        let mut lines = Lines::new(file, size, Extractor::new(extractions));
        lines.pass_rest()?;
        for (known, found) in matches.iter_mut().zip(lines.extractor.matches()) {
            let found = found.map(|value| value.map_err(|error| super::within(name, &error)));
            *known = known.take().or(found);
        }
    }
    Ok(matches)
}

/// The last lines of a file that are not blank, trimmed.
pub fn ending(path: &Path) -> String {
    const BYTES: u64 = 4096;
    let mut end = Vec::new();
    drop(File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(BYTES)))?;
        file.take(BYTES).read_to_end(&mut end)
    }));
    String::from_utf8_lossy(&end).lines().map(str::trim).filter(|own| !own.is_empty()).join("\n")
}
