//! The conclusions and labels of `correlate`, `scaling`, `clusters`, `effects` and `table`.

use super::figures::factor;
use super::terms::{function_or_runs, percent};
use crate::analysis::patterns::correlate::{self, Basis, Correlation, Correlations, Trend};
use crate::analysis::patterns::effects::{Effects, Levels, Origin};
use crate::analysis::patterns::grid::{Content, Grid};
use crate::analysis::patterns::scaling::{self, Leader, Method, NOTABLE_SHARE, Scaling, Workers};
use crate::analysis::patterns::similarity::{Cluster, Clusters};
use crate::analysis::terms::Predicted;
use crate::answer::conclusion::{Conclusion, Figure};
use crate::stats::estimate::Interval;
use crate::stats::medoids::SMALLEST_GROUP;
use crate::wording::{count, counted, excerpt, rough_percent};

/// A wider interval of an exponent says nothing, if it includes 0.
const MAX_SPAN_OF_EXPONENT: f64 = 6.0;
const MORE_INSTANCES: &str = "add more instances of one kind, over a wider range";
const SHOWN_CLUSTERS: usize = 4;

pub fn finding(test: &Correlation) -> Option<&'static str> {
    Some(match test.finding()? {
        Trend::Rises => "rises",
        Trend::Falls => "falls",
        Trend::Differs => "differs",
    })
}

/// Where a finding holds, if families were told apart.
pub fn basis(test: &Correlation) -> Option<&'static str> {
    test.finding().and(match test.evidence.basis {
        Basis::WithinFamilies => Some("within families"),
        Basis::BetweenFamilies => Some("between families"),
        Basis::Instances | Basis::Nothing => None,
    })
}

pub fn correlations(Correlations { tests, predicted, conclusion }: &Correlations) -> Conclusion {
    let all = count(tests.len(), "test");
    let whose =
        if matches!(predicted, Predicted::OfFunctions(_)) { "a function's" } else { "the runs'" };
    let nothing = Conclusion::new(format!("No feature clearly predicts {whose} {predicted}"));
    match conclusion {
        correlate::Conclusion::Strongest { test, function, findings } => {
            let (test, function) = (&tests[*test], function_or_runs(function));
            let basis = basis(test).map(|basis| format!(" {basis}")).unwrap_or_default();
            let (trend, feature) = (finding(test).unwrap_or_default(), &test.feature);
            let rank = match findings {
                1 => format!("this is the only one in {all}"),
                _ => format!("this is the strongest of {findings} in {all}"),
            };
            Conclusion::new(format!(
                "The {predicted} of {function} {trend} with `{feature}`{basis}"
            ))
            .figure("findings", rank)
        }
        correlate::Conclusion::OnlyWithFamilies { test, function } => {
            let (function, feature) = (function_or_runs(function), &tests[*test].feature);
            nothing
                .figure(
                    "closest",
                    format!(
                        "`{feature}`, for {function}, but perhaps only because the families differ"
                    ),
                )
                .next("add more families, or a wider range of the feature within each")
        }
        correlate::Conclusion::Nothing { instances, detectable_rho, has_basis } => {
            let missed = match detectable_rho {
                ..0.9 if !has_basis => "a strong trend".into(),
                ..0.9 => format!("a correlation of up to about {detectable_rho:.1}"),
                _ => "even a strong trend".into(),
            };
            let weak = nothing
                .figure("evidence", format!("{all} on {instances} instances could miss {missed}"));
            match tests.len() {
                0 | 1 => weak.next("add more instances"),
                _ => weak.step(super::steps::TEST_LESS),
            }
        }
    }
}

/// Plain least squares has no label.
pub fn method(method: Method) -> Option<&'static str> {
    match method {
        Method::LeastSquares => None,
        Method::Censored => Some("censored"),
        Method::Counts => Some("counts"),
        Method::PerInstance => Some("per instance"),
    }
}

pub fn scaling(Scaling { conclusion, .. }: &Scaling) -> Conclusion {
    let unfitted = conclusion.unfitted.as_ref().map(|(function, share)| {
        let text = format!("{}, the hottest function ({})", excerpt(function), percent(*share));
        Figure::new("no exponent", text)
    });
    match &conclusion.leader {
        Some(leader) => growth(conclusion, leader),
        None => Conclusion::new(format!(
            "No function with {} of the time has a clear exponent in `{}`",
            rough_percent(NOTABLE_SHARE),
            conclusion.feature
        ))
        .next(MORE_INSTANCES),
    }
    .figures(unfitted)
}

fn growth(conclusion: &scaling::Conclusion, leader: &Leader) -> Conclusion {
    let scaling::Conclusion { feature, family, measure, summed_over, .. } = conclusion;
    let Leader { law, function, grows, fits } = leader;
    let (name, metric) =
        (function_or_runs(function), measure.as_ref().map_or("time".into(), ToString::to_string));
    let summed = match summed_over {
        Some(Workers::Ranks) => ", summed over ranks,",
        Some(Workers::Threads) => ", summed over threads,",
        None => "",
    };
    let Interval { value, low, high } = law.exponent;
    let within =
        family.as_ref().map(|family| format!(", within each `{family}`")).unwrap_or_default();
    let exponent = format!("{value:.2} ({low:.2} to {high:.2}){within}");
    let poor_fit = (law.r_squared < 0.5).then(|| {
        Figure::new(
            "fit",
            format!("it explains only {:.0}% of the variation", 100.0 * law.r_squared),
        )
    });
    match grows {
        true => {
            let rank = format!("the steepest clear growth among {fits} hot functions");
            Conclusion::new(format!(
                "The {metric} of {name}{summed} grows as `{feature}` to the power {value:.2}"
            ))
            .figure("exponent", exponent)
            .figures((*fits > 1).then(|| Figure::new("rank", rank)))
            .figures(poor_fit)
        }
        false if high < 0.0 => {
            Conclusion::new(format!("The {metric} of {name}{summed} falls with `{feature}`"))
                .figure("exponent", exponent)
                .figures(
                    (*fits > 1).then(|| Figure::new("others", "no hot function clearly grows")),
                )
                .figures(poor_fit)
        }
        false if high - low <= MAX_SPAN_OF_EXPONENT => {
            Conclusion::new(format!("No clear growth with `{feature}`"))
                .figure("exponent", format!("{exponent}, for {name}"))
                .next(MORE_INSTANCES)
        }
        false => Conclusion::new(format!("Too few instances to show growth with `{feature}`"))
            .next(MORE_INSTANCES),
    }
}

pub fn clusters(
    Clusters { memberships, clusters, max_error, possible_groups: possible }: &Clusters,
) -> Conclusion {
    let all = memberships.len();
    if let Some(error) = max_error {
        let medoids = counted(clusters.len(), "instance", "represents", "represent");
        let error =
            format!("at most {:.1} percentage points in any function's mean share", 100.0 * error);
        return Conclusion::new(format!("{medoids} all {all}"))
            .figure("error", error)
            .figure("groups", "--count set their number, so the groups may overlap");
    }
    let described = |(number, Cluster { size, medoid, function }): (usize, &Cluster)| {
        let text =
            format!("{size} like {}, with more time in {}", excerpt(medoid), excerpt(function));
        Figure::new(format!("group {number}"), text)
    };
    match clusters.len() {
        1 if all < 2 * SMALLEST_GROUP => {
            Conclusion::new(format!("{all} instances are too few to show groups"))
                .next(format!("add more instances; each group needs {SMALLEST_GROUP}"))
        }
        1 if *possible > 1 => Conclusion::new(format!("No clear groups among the {all} instances"))
            .figure("possible", format!("{possible} groups, but chance can leave such gaps"))
            .next(format!("add more instances, or split them anyway with --count {possible}")),
        1 => Conclusion::new(format!("The {all} instances form no separate groups"))
            .next("`outliers` finds single unusual instances, and --count splits them anyway"),
        groups => Conclusion::new(format!("The {all} instances form {groups} separate groups"))
            .figures((1..).zip(clusters).take(SHOWN_CLUSTERS).map(described)),
    }
}

pub fn origin(origin: &Origin) -> String {
    match origin {
        Origin::Factor(name) => name.clone(),
        Origin::Interaction(first, second) => format!("{first} × {second}"),
        Origin::SharedByFactors => "(shared by factors)".into(),
        Origin::OtherInteractions => "(other interactions)".into(),
        Origin::Repeats => "(repeats)".into(),
        Origin::Noise => "(noise)".into(),
    }
}

pub fn level(value: &Option<String>) -> &str {
    value.as_deref().unwrap_or("(none)")
}

pub fn effects(effects: &Effects) -> Conclusion {
    let Effects { parts, total_squares, measure, instances, is_directed } = effects;
    let largest = parts.iter().max_by(|a, b| a.squares.total_cmp(&b.squares)).unwrap_or(&parts[0]);
    let name = origin(&largest.origin);
    let part = percent(largest.squares / total_squares);
    let explaining = |headline: String| {
        Conclusion::new(headline)
            .figure("explains", format!("{part} of the variation in {measure} within instances"))
    };
    match (&largest.origin, &largest.levels) {
        (Origin::Repeats, _) => {
            explaining("Noise between repeats matters more than any factor".into())
        }
        (Origin::Noise, _) => explaining("Noise matters more than any factor".into())
            .next("add repeats, to tell noise from effects that differ between instances"),
        (Origin::SharedByFactors, _) => {
            explaining("The effects of the factors cannot be told apart".into())
                .next("run the missing combinations of the factors")
        }
        (_, None) => {
            explaining(format!("The interaction `{name}` matters more than any single factor"))
        }
        (_, Some(Levels { best, worst, ratio, is_significant, .. })) => {
            let [best, worst] = [best, worst].map(|value| format!("`{name}={}`", level(value)));
            let [least, most] =
                if *is_directed { ["best", "worst"] } else { ["lowest", "highest"] };
            let range =
                format!("{}× from the {least}, {best}, to the {most}, {worst}", factor(*ratio));
            match is_significant {
                true => explaining(format!("`{name}` matters most")).figure("effect", range),
                false => Conclusion::new("No factor has a clear effect")
                    .figure(
                        "largest",
                        format!("`{name}`, with {part} of the variation in {measure}"),
                    )
                    .figure("measured", range)
                    .next(if *instances > 1 { "add more instances" } else { "add more repeats" }),
            }
        }
    }
}

pub fn grid(Grid { content, runs_per_cell: (least, most), .. }: &Grid) -> Conclusion {
    let content = match content {
        Content::Mean(measure) => format!("the mean of {measure}"),
        Content::WeightedMean(measure) => format!("the weighted mean of {measure}"),
        Content::ShareOf(function) => format!("the mean share of {}", excerpt(function)),
    };
    let runs = if least == most { count(*most, "run") } else { format!("{least} to {most} runs") };
    Conclusion::new(format!("Each cell is {content} over {runs}"))
}
