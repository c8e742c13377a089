//! What comes before any speedup: a changed answer, else the series that no longer finish.

use super::answers::change;
use super::figures::NAMED;
use crate::analysis::patterns::sweep_faults::Faults;
use crate::analysis::terms::PairName;
use crate::answer::conclusion::{Conclusion, Figure};
use crate::wording::{excerpt, list};

pub fn most_urgent(Faults { tag, changed_answers, failures, .. }: &Faults) -> Option<Conclusion> {
    let place = |value: f64, series: &PairName| {
        format!("{} at `{tag}={value}`", excerpt(&series.to_string()))
    };
    let start = match (changed_answers.len(), failures.len()) {
        (0, 0) => return None,
        (0, series) => {
            let verbs = if series == 1 { "fails or times out" } else { "fail or time out" };
            Conclusion::new(format!("{series} series {verbs} as `{tag}` grows"))
                .next("find out why; the speedups leave out the runs that fail")
        }
        (series, _) => {
            Conclusion::new(format!("The answer changes on {series} series as `{tag}` grows"))
                .next("check the answers; no gain counts while they differ")
        }
    };
    let changed = changed_answers
        .iter()
        .map(|(value, changed)| format!("{} ({})", place(*value, &changed.pair), change(changed)));
    let failing = failures.iter().map(|(value, series)| place(*value, series));
    let figures =
        [("changed answers", list(changed, NAMED)), ("now failing", list(failing, NAMED))];
    let figures = figures.into_iter().filter(|(_, text)| !text.is_empty());
    Some(start.figures(figures.map(|(label, text)| Figure::new(label, text))))
}
