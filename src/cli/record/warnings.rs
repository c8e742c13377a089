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
        RecordWarning::RowsChanged { instances } => format!(
            "{} changed since the runs that are there: {}\n  fix: add --replace to run all again, or give the new row another name; until then it keeps its earlier features",
            counted(instances.len(), "row", "has", "have"),
            list(instances, 3)
        ),
        RecordWarning::UnknownPlaceholder { name, suggestion } => {
            format!("{{{name}}} names no column, so the program gets it as it is{suggestion}")
        }
        RecordWarning::RaceHasExcludedRuns => {
            "this race counts some excluded runs, since it needs every config on each instance\n  fix: exclude their instances, or `exclude --undo` them".to_owned()
        }
        RecordWarning::RaceLeavesOut { runs } => {
            format!("this race leaves out {}", count(runs, "excluded run"))
        }
        RecordWarning::NoColumnUsed => {
            "the command has no column's {NAME}, so every row runs the same".to_owned()
        }
        RecordWarning::FromTableReader { path, text } => format!("{}: {text}", path.display()),
        RecordWarning::WithoutFeatures { path, instances } => format!(
            "{} has no row for {}: {}",
            path.display(),
            count(instances.len(), "instance"),
            list(instances, 5)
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
        RecordWarning::TooFewCores { jobs, cores } => {
            let verb = if cores == 1 { "is" } else { "are" };
            format!(
                "--jobs is {jobs}, and there {verb} {}, so jobs share cores and may slow each other",
                count(cores, "core")
            )
        }
        RecordWarning::BusyMachine { runs, highest_load } => format!(
            "other processes kept up to {} of the cores busy during {}; verdicts take that into account, from the tag `other_load`",
            rough_percent(highest_load),
            count(runs, "run")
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
