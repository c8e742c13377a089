//! The page's words for the hints that name a flag. Its reader has controls, and no command line.

use itertools::Itertools;

use crate::analysis::notes::Note;
use crate::analysis::refusal::Refusal;
use crate::answer::conclusion::{Conclusion, Figure};
use crate::explain::importance::fact;
use crate::explain::terms::quoted_list;
use crate::wording::{count, excerpt, list};

const AT_THE_TOP: &str = "in the filters at the top";
const SEE_BELOW: &str = "see the warnings below";

fn reworded(note: &Note) -> Option<String> {
    Some(match note {
        Note::PooledConfigs(configs) => format!(
            "this pools {} configs ({}); choose one {AT_THE_TOP}",
            configs.len(),
            quoted_list(configs, 3)
        ),
        Note::PooledFactors(pooled) => {
            let names = list(pooled.iter().map(|(name, _)| format!("`{name}`")), 4);
            format!("this pools all values of {names}; choose one of each {AT_THE_TOP}")
        }
        Note::NoBaseTime { tag, instances } => format!(
            "no speed-up for lack of a time at the smallest `{tag}`, which a filter can leave out: {}",
            list(instances.iter().dedup(), 10)
        ),
        Note::Warnings { warnings, runs } => format!(
            "this rests on reports with {}, in {}; {SEE_BELOW}",
            count(*warnings, "warning"),
            count(*runs, "run")
        ),
        Note::FailedFiles { files, runs } => format!(
            "this rests on {} of which {} did not load; {SEE_BELOW}",
            count(*runs, "run"),
            count(*files, "file")
        ),
        Note::LostRuns(instances) => format!(
            "this lacks {} whose files did not load ({}); {SEE_BELOW}",
            count(instances.len(), "run"),
            list(instances.iter().dedup(), 5)
        ),
        Note::ExcludedRuns(runs) => {
            format!("the page's author has excluded {} from all answers", count(*runs, "run"))
        }
        Note::Foldable(function) => {
            format!("rows such as {} differ only by build, clone or line", excerpt(function))
        }
        Note::SeveralElapsedTimes { used, other } => {
            format!("elapsed time is `{used}` here, and not `{other}`")
        }
        Note::FamilyIs(feature) => {
            format!("instances with the same `{feature}` count as one family")
        }
        Note::OrderedByName => {
            "builds that were loaded at one time are in the order of their names".into()
        }
        _ => return None,
    })
}

pub fn note(note: &Note) -> String {
    reworded(note).unwrap_or_else(|| note.to_string())
}

/// `notes` are those of the conclusion's answer, of which some are among its figures.
pub fn conclusion(mut conclusion: Conclusion, notes: &[Note]) -> Conclusion {
    for (usual, text) in notes.iter().filter_map(|note| fact(note).zip(reworded(note))) {
        if let Some(figure) = conclusion.figures.iter_mut().find(|figure| **figure == usual) {
            *figure = Figure { text, ..usual };
        }
    }
    Conclusion { next: conclusion.next_on_page.take().or(conclusion.next), ..conclusion }
}

/// What to do on the page about a refusal, if that differs from what a command says.
pub fn fix(refusal: &Refusal) -> Option<String> {
    use Refusal::*;
    Some(match refusal {
        TooFewInstances { .. } | TooFewValues { .. } => {
            "widen any selection; otherwise the page needs more runs".into()
        }
        NoFactorVaries => "widen any selection; otherwise the page needs several configs".into(),
        UnlikeProcessors(_) => format!("choose one `cpu` {AT_THE_TOP}"),
        TagVariesWithinInstances(tag) => format!("choose one `{tag}` {AT_THE_TOP}"),
        UnlikeSources { .. } | NoCommonScale | UnlikeConfigs(_) | IndistinctConfigs { .. } => {
            format!("choose one config {AT_THE_TOP}")
        }
        NothingToScore(_) | TooManyFactors(_) => format!("choose fewer configs {AT_THE_TOP}"),
        UnknownTimeLimit { .. } | LimitInOtherUnit(_) => {
            "the page's author can give the limit, with `hotspotdb report --timeout`".into()
        }
        _ => return None,
    })
}
