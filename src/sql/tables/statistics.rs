//! The statistics that SQL expresses badly.

use super::{ComputedTable, Rows, labelled};
use crate::analysis::compare::{self, Change};
use crate::analysis::correlate::{self, Correlation};
use crate::analysis::scaling::{self, PowerLaw};
use crate::analysis::similarity::{self, Distance, Membership};
use crate::analysis::stability::{self, Stability};
use crate::answer::Cell;
use crate::row;
use crate::stats::estimate::Interval;

pub const CORRELATIONS: ComputedTable = ComputedTable {
    name: "correlations",
    arguments: &["function", "feature", "metric", "within", "functions"],
    columns: "function, module, feature, n, rho, p, q",
    about: "Rank tests of one function, or of the hottest `functions`, against one feature or all.",
    rows: Rows::All(|analysis, arguments| {
        let request = correlate::Request {
            function: arguments.text(0),
            feature: arguments.text(1),
            metric: arguments.text(2).unwrap_or_else(|| "share".into()),
            within: arguments.text(3),
            functions: arguments.number(4, 20.0)? as usize,
        };
        let row = |Correlation { group, feature, n, rho, p, q }| {
            labelled(analysis, group, row![feature, n, rho, p, q])
        };
        correlate::test_all(analysis, request)?.into_iter().map(row).collect()
    }),
};

pub const SCALING_FITS: ComputedTable = ComputedTable {
    name: "scaling_fits",
    arguments: &["feature"],
    columns: "function, module, mean_share, n, exponent, low, high, r_squared",
    about: "The log-log slope of each function's time on a feature, over the instances where it appears.",
    rows: Rows::All(|analysis, arguments| {
        let row = |PowerLaw { group, mean_share, n, exponent, r_squared }| {
            let Interval { value, low, high } = exponent;
            labelled(analysis, group, row![mean_share, n, value, low, high, r_squared])
        };
        scaling::fit(analysis, &arguments.required(0)?)?.into_iter().map(row).collect()
    }),
};

pub const COMPARISON: ComputedTable = ComputedTable {
    name: "comparison",
    arguments: &["base", "new", "metric"],
    columns: "function, module, is_total, n, ratio, low, high, change, base, new",
    about: "The paired ratio of two configs, in total and, for CPU time, per function.",
    rows: Rows::All(|analysis, arguments| {
        let configs = [arguments.required(0)?, arguments.required(1)?];
        let row = |Change { group, n, ratio, change, sums: [base, new] }| {
            let Interval { value, low, high } = ratio;
            let figures =
                row![usize::from(group.is_none()), n, value, low, high, change, base, new];
            match group {
                None => Ok([row!["(total)", Cell::Null], figures].concat()),
                Some(group) => labelled(analysis, group, figures),
            }
        };
        compare::compare(analysis, &configs, arguments.text(2))?.into_iter().map(row).collect()
    }),
};

pub const INSTANCE_CLUSTERS: ComputedTable = ComputedTable {
    name: "instance_clusters",
    arguments: &["count"],
    columns: "function, module, share, mean_share, instance, medoid, distance",
    about: "Each instance's medoid, of `count` or of the best number, and the function that marks its cluster.",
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
