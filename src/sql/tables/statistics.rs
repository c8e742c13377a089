//! The statistics that SQL expresses badly.

use super::{ComputedTable, Rows, labelled, labelled_or_total};
use crate::analysis::advice;
use crate::analysis::correlate::{self, Correlation};
use crate::analysis::scaling::{self, Fit, PowerLaw};
use crate::analysis::similarity::{self, Distance, Membership};
use crate::analysis::stability::{self, Stability};
use crate::row;
use crate::stats::estimate::Interval;

pub const CORRELATIONS: ComputedTable = ComputedTable {
    name: "correlations",
    arguments: &["function", "feature", "metric", "within", "functions"],
    columns: "function, module, feature, n, rho, p, q, p_strict, finding, basis",
    about: "Rank tests of one function, or of the hottest `functions`, against one feature or all.",
    rows: Rows::All(|analysis, arguments| {
        let request = correlate::Request {
            function: arguments.text(0),
            feature: arguments.text(1),
            metric: arguments.text(2).unwrap_or_else(|| "share".into()),
            within: arguments.text(3),
            functions: arguments.number(4, 20.0)? as usize,
        };
        let row = |own: Correlation| {
            let (test, finding, basis) = (&own.evidence, own.finding(), own.basis());
            let figures =
                row![&*own.feature, test.n, test.rho, test.p, own.q, test.p_strict, finding, basis];
            labelled_or_total(analysis, own.group, figures)
        };
        correlate::test_all(analysis, request)?.into_iter().map(row).collect()
    }),
};

pub const SCALING_FITS: ComputedTable = ComputedTable {
    name: "scaling_fits",
    arguments: &["feature", "metric"],
    columns: "function, module, mean_share, n, exponent, low, high, r_squared, method",
    about: "The log-log slope of each function's time on a feature, hottest first; or that of a metric of whole runs.",
    rows: Rows::Paged(|analysis, arguments, page| {
        let row = |Fit { group, law: PowerLaw { n, exponent, r_squared, method } }| {
            let (group, mean_share) = group.unzip();
            let Interval { value, low, high } = exponent;
            labelled_or_total(
                analysis,
                group,
                row![mean_share, n, value, low, high, r_squared, method],
            )
        };
        let laws =
            scaling::fit(analysis, &arguments.required(0)?, arguments.text(1).as_deref(), page)?;
        laws.map(|laws| laws.into_iter().map(row).collect()).transpose()
    }),
};

pub const GAIN_CAVEATS: ComputedTable = ComputedTable {
    name: "gain_caveats",
    arguments: &["function"],
    columns: "unit, meaning, elapsed",
    about: "What a gain in a function is a gain in; what its time means if it is waiting or has no name; and how elapsed time differs, if it does.",
    rows: Rows::All(|analysis, arguments| {
        let meaning = advice::caveat(analysis, analysis.find_function(&arguments.required(0)?)?)?;
        Ok(vec![row![advice::unit(analysis)?, meaning, advice::elapsed_caveat(analysis)?]])
    }),
};

pub const INSTANCE_CLUSTERS: ComputedTable = ComputedTable {
    name: "instance_clusters",
    arguments: &["count"],
    columns: "function, module, share, mean_share, instance, medoid, distance",
    about: "Each instance's medoid, of `count` or of the groups that are apart, and the function that marks its cluster.",
    rows: Rows::All(|analysis, arguments| {
        let count = Some(arguments.number(0, 0.0)? as usize).filter(|count| *count > 0);
        let row = |Membership { instance, medoid, distance, marker }| {
            let figures = row![marker.share, marker.usual_share, instance, medoid, distance];
            labelled(analysis, marker.group, figures)
        };
        similarity::clusters(analysis, count)?.into_iter().map(row).collect()
    }),
};

pub const INSTANCE_DISTANCES: ComputedTable = ComputedTable {
    name: "instance_distances",
    arguments: &[],
    columns: "function, module, share, median_share, instance, distance, noise, samples",
    about: "Each instance's distance from the median profile, the part that sampling would explain, and the function most above its median.",
    rows: Rows::All(|analysis, _| {
        let row = |Distance { instance, distance, noise, marker }| {
            let (name, samples) = (instance.name(), instance.samples().round() as usize);
            let figures = row![marker.share, marker.usual_share, name, distance, noise, samples];
            labelled(analysis, marker.group, figures)
        };
        similarity::distances(analysis)?.into_iter().map(row).collect()
    }),
};

pub const RESAMPLED_SHARES: ComputedTable = ComputedTable {
    name: "resampled_shares",
    arguments: &[],
    columns: "function, module, rank, rank_low, rank_high, mean_share, low, high, instance_sd, repeat_sd, n",
    about: "Bootstrap intervals of the mean share and rank of the 100 hottest functions.",
    rows: Rows::All(|analysis, _| {
        let (ranked, n) = (stability::resample_ranking(analysis)?, analysis.instances()?.len());
        let row = |(rank, own): (usize, Stability)| {
            let Stability { group, mean_share, ranks, means, instance_sd, repeat_sd } = own;
            let figures = row![
                rank,
                ranks[0],
                ranks[1],
                mean_share,
                means[0],
                means[1],
                instance_sd,
                repeat_sd,
                n
            ];
            labelled(analysis, group, figures)
        };
        (1..).zip(ranked).map(row).collect()
    }),
};
