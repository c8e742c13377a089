//! The wording of the notes of `ingest`, `features` and `rebuild`.

use crate::explain;
use crate::ingest::{KeepReason, Note};
use crate::wording::{count, counted, excerpt, list};

pub fn text(note: &Note) -> String {
    match note {
        Note::NamesRestored { files, has_other_files } => {
            let (keeps, keep) = ("keeps the names that it was", "keep the names that they were");
            let files = counted(*files, "file", keeps, keep);
            let others = "; a new file needs the same --pattern or flags to be named like them";
            format!("{files} given earlier{}", if *has_other_files { others } else { "" })
        }
        Note::Renamed(names) => {
            let change = |[old, new]: &[String; 2]| format!("{} as {}", excerpt(old), excerpt(new));
            format!("an earlier `rename` loads {}", list(names.iter().map(change), 5))
        }
        Note::PatternInferred { pattern, odd_names } => {
            let odd =
                format!("; {} count too", list(odd_names.iter().map(|name| excerpt(name)), 5));
            let odd = if odd_names.is_empty() { "" } else { &odd };
            format!("the folders name the runs, as with --pattern '{pattern}'{odd}")
        }
        Note::MaybeParts { recordings } => format!(
            "{} are taken for different instances; if they are the nodes or ranks of one run, load them with --pattern '{{instance}}.{{part}}', or '{{instance}}.{{part}}/*' for the reports in them",
            list(recordings, 2)
        ),
        Note::IgnoredFolder { path, instance, folder, pattern } => format!(
            "{} is taken for the instance {}; if {} is a factor or a repeat, load with --pattern '{pattern}'",
            path.display(),
            excerpt(instance),
            excerpt(folder)
        ),
        Note::UnmatchedExtraction { name } => format!(
            "--extract found `{name}` in no file; the expression minds letter case, and `(?i)` at its start does not"
        ),
        Note::UnmatchedAnswer => String::from(
            "--answer found an answer in no file; the expression minds letter case, and `(?i)` at its start does not",
        ),
        Note::WrongAnswers(wrong) => explain::answers::wrong(wrong),
        Note::KeptAsStored { path, reason } => {
            format!("{} stays as it was read before: {}", path.display(), why_kept(reason))
        }
        Note::RunsListed { path, runs } => {
            format!("{}: {} listed", path.display(), count(*runs, "run"))
        }
        Note::RowsOfOneRun(runs) => format!(
            "rows without a config or a repeat apply only to {}, because the other runs have rows of their own",
            list(runs, 3)
        ),
        Note::FeaturesListed { path, features, instances } => {
            let features = count(*features, "feature");
            format!("{}: {features} of {}", path.display(), count(*instances, "instance"))
        }
        Note::FromTableReader { path, text } => format!("{}: {text}", path.display()),
        Note::UnmatchedKeys(keys) => {
            format!("keys that match no instance yet, or not just one: {}", list(keys, 10))
        }
        Note::InstancesWithoutFeatures(instances) => {
            format!("instances with no features: {}", list(instances, 10))
        }
    }
}

pub fn why_kept(reason: &KeepReason) -> String {
    match reason {
        KeepReason::FileGone => "the file is gone",
        KeepReason::FileInaccessible(cause) => cause,
        KeepReason::FileChanged => "the file has changed, which is a job for `ingest`",
        KeepReason::FileHasError => "it has an error",
        KeepReason::GivesOtherRuns => "it now gives other runs, which is a job for `ingest`",
        KeepReason::SymbolsLost => {
            "its symbols can no longer be resolved, as when the program is rebuilt"
        }
        KeepReason::RecordingUnreadable(diagnostic) => return diagnostic.summary(),
    }
    .to_owned()
}
