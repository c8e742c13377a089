//! The wording of `record`'s warnings.

use crate::cli::console;
use crate::record::noise::TOLERATED_SPREAD;
use crate::record::warning::RecordWarning;
use crate::wording::{count, counted, list, rough_percent};

pub fn print(warning: RecordWarning) {
    console::warning(&match warning {
        RecordWarning::InputsChanged { paths } => format!(
            "{} changed since the runs that are there: {}\n  fix: add --replace to run all again, or give the new file another name",
            counted(paths.len(), "input", "has", "have"),
            list(paths, 3)
        ),
        RecordWarning::DamagedRun { folder, error } => {
            format!("{}: {}, so this run is made again", folder.display(), error.diagnostic.what)
        }
        RecordWarning::ResumesReplacement { runs } => format!(
            "an interrupted --replace had yet to replace {}, so this command does",
            count(runs, "run")
        ),
        RecordWarning::DropsRuns { runs, moved_to } => format!(
            "--replace also drops {} of the earlier command or build that this one does not make again; their files move to {}",
            count(runs, "run"),
            moved_to.display()
        ),
        RecordWarning::TooFewCores { jobs, cores, at_once } => {
            let verb = if cores == 1 { "is" } else { "are" };
            let effect = match at_once > cores {
                true => {
                    &format!("{at_once} jobs share them as hardware threads and slow each other")
                }
                false => "only as many run at once",
            };
            format!("--jobs is {jobs}, and there {verb} {}, so {effect}", count(cores, "core"))
        }
        RecordWarning::BusyMachine { busy_cores, cores } => format!(
            "other processes kept {busy_cores:.1} of {} busy meanwhile, so the times may be too long\n  fix: record on a quiet machine, with --replace",
            count(cores, "core")
        ),
        RecordWarning::RepeatsDiffer { widest_spread, wide_cases, cases, starts_cold } => {
            let (cause, fix) = match starts_cold {
                true => {
                    ("the first repeat is the slow one, as when caches are cold", "add --warmup 1")
                }
                false => (
                    "the machine is noisy, or the program's work varies",
                    "use a quiet machine and fewer --jobs, or more --repeats",
                ),
            };
            let [widest, tolerated] = [widest_spread, TOLERATED_SPREAD].map(rough_percent);
            format!(
                "repeats differ by up to {widest} in elapsed time, and by more than {tolerated} in {wide_cases} of {}\n  cause: {cause}\n  fix: {fix}",
                count(cases, "case")
            )
        }
    });
}
