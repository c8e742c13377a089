//! Tells the runs that lost MPI ranks from those that were meant to have fewer.

use foldhash::HashMap;
use itertools::{Itertools, chain};

use crate::analysis::source::conditions::Conditions;
use crate::campaign::factors;
use crate::campaign::run::Run;
use crate::input::number::finite;

/// Something that the runs' ranks may be in proportion to, such as a factor.
struct Scale {
    of_runs: Vec<f64>,
    counts_workers: bool,
}

impl Scale {
    fn most_ranks_per_unit(&self, runs: &[&Run]) -> f64 {
        let per_unit = runs.iter().zip(&self.of_runs).map(|(run, unit)| run.ranks as f64 / unit);
        per_unit.fold(0.0, f64::max)
    }

    fn short_runs<'r>(&self, runs: &[&'r Run]) -> Vec<&'r Run> {
        let per_unit = self.most_ranks_per_unit(runs);
        let is_short = |(run, unit): &(&&Run, &f64)| run.ranks as f64 + 1e-6 < per_unit * **unit;
        runs.iter().zip(&self.of_runs).filter(is_short).map(|(run, _)| *run).collect()
    }
}

/// Each numeric factor and count of workers, their inverses, and the product of the factors.
fn scales(runs: &[&Run], conditions: &Conditions) -> Vec<Scale> {
    let scale = |value: &dyn Fn(&Run) -> Option<f64>, counts_workers| {
        let of_runs: Vec<f64> = runs
            .iter()
            .map(|run| value(run).filter(|value| *value > 0.0))
            .collect::<Option<_>>()?;
        (!of_runs.iter().all_equal()).then_some(Scale { of_runs, counts_workers })
    };
    let of_factors = factors::of(&runs[0].key.config).into_iter().filter_map(|(name, _)| {
        scale(&|run| finite(factors::value(&run.key.config, name)?), factors::counts_workers(name))
    });
    let mut scales = of_factors.collect_vec();
    let product = |run: usize| scales.iter().map(|scale| scale.of_runs[run]).product();
    let product = Scale { of_runs: (0..runs.len()).map(product).collect(), counts_workers: false };
    let of_tags = conditions.worker_counts.iter();
    scales.extend(of_tags.filter_map(|counts| scale(&|run| counts.get(&run.id).copied(), true)));
    let inverse = |scale: &Scale| Scale {
        of_runs: scale.of_runs.iter().map(|value| value.recip()).collect(),
        counts_workers: false,
    };
    let inverses = scales.iter().map(inverse).collect_vec();
    chain!(scales, inverses, [product]).collect()
}

/// The ids of the finished runs of one instance that have fewer ranks than the others lead one to
/// expect. `may_be_meant` gets a run and the most ranks of any, where no factor explains them.
pub fn too_few(
    runs: &[&Run],
    conditions: &Conditions,
    may_be_meant: impl Fn(&Run, usize) -> bool,
) -> Vec<i64> {
    let runs = runs.iter().copied().filter(|run| run.ranks > 0).collect_vec();
    let Some((least, most)) = runs.iter().map(|run| run.ranks).minmax().into_option() else {
        return Vec::new();
    };
    if least == most {
        return Vec::new();
    }
    let unexplained = runs.iter().filter(|run| run.ranks < most && !may_be_meant(run, most));
    let by_scales = scales(&runs, conditions).into_iter().filter_map(|scale| {
        let (short, is_exact) = (scale.short_runs(&runs), scale.most_ranks_per_unit(&runs) == 1.0);
        (is_exact || scale.counts_workers || short.is_empty()).then_some((is_exact, short))
    });
    // A scale that states the ranks is believed. Otherwise the fewest configs are to blame.
    let explanations = by_scales.chain([(false, unexplained.copied().collect_vec())]).collect_vec();
    let explains_all =
        explanations[..explanations.len() - 1].iter().any(|(_, short)| short.is_empty());
    let configs = |runs: &[&Run]| runs.iter().map(|run| &run.key.config).unique().count();
    let best = explanations.into_iter().min_by_key(|(is_exact, short)| (!is_exact, configs(short)));
    let short = best.into_iter().filter(|_| !explains_all).flat_map(|(_, short)| short);
    short.filter(|run| run.is_finished()).map(|run| run.id).collect()
}

/// For answers about all configs, some of which may be serial. A config may be meant to have a half or
/// a third of another's ranks, if it has that many in most of its runs and in all repeats. Where one
/// file states the ranks, any number may be meant.
pub fn is_usual_fraction<'c>(
    runs: &[&Run],
    conditions: &'c Conditions,
) -> impl Fn(&Run, usize) -> bool + use<'c> {
    let with_ranks = runs.iter().filter(|run| run.ranks > 0);
    let by_config = with_ranks.into_group_map_by(|run| run.key.config.clone());
    let describe = |runs: Vec<&&Run>| {
        let by_instance = runs.iter().map(|run| (run.key.instance.clone(), run.ranks));
        let most_by_instance = by_instance.into_grouping_map().max();
        let usual = runs.iter().map(|run| run.ranks).sorted().nth(runs.len() / 2).unwrap_or(0);
        (usual, most_by_instance)
    };
    let by_config: HashMap<_, _> =
        by_config.into_iter().map(|(config, runs)| (config, describe(runs))).collect();
    move |run, most| {
        let (usual, most_by_instance) = &by_config[&run.key.config];
        let has_lost = run.ranks < most_by_instance[&run.key.instance] || *usual == most;
        (most.is_multiple_of(run.ranks) || conditions.rank_counts.contains_key(&run.id))
            && !has_lost
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::runs;

    /// The configs that have too few ranks: between two sides, and among all configs.
    fn short(configs: &[(&str, usize)]) -> [String; 2] {
        let mut runs = runs(&configs.iter().map(|(name, _)| ("a", *name, "ok", 1.0)).collect_vec());
        runs.iter_mut().for_each(|run| run.ranks = configs[run.id as usize].1);
        let (runs, conditions) = (runs.iter().collect_vec(), Conditions::default());
        [
            too_few(&runs, &conditions, |_, _| false),
            too_few(&runs, &conditions, is_usual_fraction(&runs, &conditions)),
        ]
        .map(|ids| ids.iter().map(|id| configs[*id as usize].0).join(" "))
    }

    #[test]
    fn fewer_ranks_count_only_if_something_explains_them() {
        assert_eq!(short(&[("np=3", 3), ("np=4", 4)]), ["", ""]);
        assert_eq!(short(&[("threads=2", 12), ("threads=3", 8)]), ["", ""]);
        assert_eq!(short(&[("build=2", 4), ("build=3", 3)]), ["build=3", "build=3"]);
        assert_eq!(short(&[("ranks=4", 4), ("ranks=8", 6)]), ["ranks=8", "ranks=8"]);
        assert_eq!(short(&[("mpi", 4), ("serial", 1)]), ["serial", ""]);
        assert_eq!(short(&[("mpi", 4), ("mpi", 2)]), ["mpi", "mpi"]);
    }
}
