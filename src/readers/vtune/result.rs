//! A result directory, which only `vtune` can read.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::command_line::quoted;
use crate::input::error::InputError;
use crate::profile::report::Report;
use crate::readers::tool::{self, Outcome};

pub const AS_CSV: [&str; 4] = ["-format", "csv", "-csv-delimiter", "comma"];

pub fn program() -> Option<PathBuf> {
    which::which("vtune").or_else(|_| which::which("amplxe-cl")).ok()
}

pub fn read(folder: &Path, report: &mut Report) -> Result<(), InputError> {
    let Some(vtune) = program() else {
        let command = format!(
            "vtune -report hotspots -r {} {} -report-output {}",
            quoted(folder),
            AS_CSV.join(" "),
            quoted(&folder.join("hotspots.csv"))
        );
        return Err(tool::not_installed("a VTune result directory", "vtune", &command));
    };
    let folder = std::path::absolute(folder)?;
    for kind in ["summary", "hotspots", "hw-events", "top-down"] {
        let mut command = Command::new(&vtune);
        command.args(["-report", kind, "-r"]).arg(&folder).args(AS_CSV);
        let mut own = Report { symbols: std::mem::take(&mut report.symbols), ..Report::default() };
        let outcome = tool::read_output(command, &mut own)?;
        report.symbols = own.symbols;
        match outcome {
            // Only some analyses collect events or stacks, and VTune fails for the others.
            Outcome::Failed(_) if matches!(kind, "hw-events" | "top-down") => continue,
            Outcome::Failed(error) => return Err(error),
            Outcome::Read(_) => {}
        }
        report.tables.extend(own.tables);
        report.tags.extend(own.tags);
        report.warnings.extend(own.warnings);
    }
    Ok(())
}
