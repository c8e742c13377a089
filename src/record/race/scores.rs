//! What a run costs its config in a race.
//!
//! A time in seconds is set against the time limit, and a metric in any other unit cannot be. Where the
//! unit is not known, the runs are scored in both ways, and the race decides only what holds in both.

use itertools::Itertools;

use crate::record::race_rules::RaceRules;
use crate::stats::describe::mean;
use crate::stats::race::{Costs, MAX_RATIO};

/// As if the metric were in seconds, and as if it were not.
pub const READINGS: usize = 2;
/// In another unit than seconds, an unfinished run costs this many times the worst value of its instance.
/// For a time, that factor is from 2 to 10,000 as far as the bets can tell, and this is about its middle.
const PENALTY_FACTOR: f64 = 100.0;
/// A value of more than this many time limits is not a time.
const MOST_LIMITS: f64 = 100.0;
/// A time of 0 costs at most this part of the limit, below which the bets tell no times apart.
const LEAST_PART_OF_LIMIT: f64 = 2.0 / MAX_RATIO;
/// A metric is taken to be in seconds on an instance if it is such a part of each finished run's time.
const PART_OF_ELAPSED_TIME: std::ops::Range<f64> = 0.5..1.1;

#[derive(Clone, Copy)]
pub struct Value {
    pub number: f64,
    /// None for a number that the program printed.
    pub is_in_seconds: Option<bool>,
}

#[derive(Clone, Copy)]
pub struct Score {
    pub config: usize,
    /// None if the run counts as unfinished.
    pub value: Option<Value>,
    pub elapsed_time: Option<f64>,
}

/// None if the runs of one instance do not show it.
fn is_in_seconds(runs: &[Score], rules: &RaceRules) -> Option<bool> {
    let numbers = runs.iter().filter_map(|run| Some(run.value?.number));
    let is_too_large = numbers.fold(0.0, f64::max) > MOST_LIMITS * rules.time_limit;
    let unit = |run: &Score| {
        let Value { number, is_in_seconds } = run.value?;
        let is_like_elapsed_time =
            run.elapsed_time.is_some_and(|time| PART_OF_ELAPSED_TIME.contains(&(number / time)));
        let shown = if is_too_large { Some(false) } else { is_like_elapsed_time.then_some(true) };
        Some(rules.is_in_seconds.or(is_in_seconds).or(shown))
    };
    runs.iter().filter_map(unit).all_equal_value().ok().flatten()
}

/// A time of 0 was rounded, but any other 0 has no ratio to the other values of its instance.
pub fn has_exact_zero(runs: &[Score], rules: &RaceRules) -> bool {
    let mut are_zero = runs.iter().filter_map(|run| Some(run.value?.number == 0.0));
    !are_zero.all_equal() && (rules.prefers_higher() || is_in_seconds(runs, rules) == Some(false))
}

/// The costs of `configs` on the instance with these runs, in each reading.
pub fn costs(runs: &[Score], configs: usize, rules: &RaceRules) -> [Costs; READINGS] {
    let is_in_seconds = is_in_seconds(runs, rules);
    let values = runs.iter().map(|run| Some(run.value?.number)).collect_vec();
    [true, false].map(|supposed| {
        let has_limit = is_in_seconds.unwrap_or(supposed) && !rules.prefers_higher();
        let limit = has_limit.then_some(rules.time_limit);
        let of_runs = log_costs(&values, limit, rules.prefers_higher());
        let mut logs = vec![f64::NAN; configs];
        for (config, of_config) in runs.iter().map(|run| run.config).zip(of_runs).into_group_map() {
            logs[config] = mean(&of_config);
        }
        Costs { logs, penalty: limit.map(|limit| 2.0 * limit) }
    })
}

/// The logarithms of the costs of one instance's runs. A run that did not finish has no value.
///
/// With a `limit`, it costs twice that, as does a value above the limit. A value may pass even twice the
/// limit, and then an unfinished run costs twice that value.
fn log_costs(values: &[Option<f64>], limit: Option<f64>, is_better_higher: bool) -> Vec<f64> {
    let positive = values.iter().flatten().copied().filter(|value| *value > 0.0);
    let usual = limit.unwrap_or(1.0);
    let (least, most) = positive.minmax().into_option().unwrap_or((usual, usual));
    let cost = |value: &Option<f64>| match (*value, limit) {
        (None, _) if is_better_higher => PENALTY_FACTOR / least,
        // A rounded value of 0 has no logarithm.
        (Some(0.0), _) if is_better_higher => 2.0 / least,
        (Some(value), _) if is_better_higher => value.recip(),
        (Some(0.0), Some(limit)) => (least / 2.0).min(limit * LEAST_PART_OF_LIMIT),
        (Some(0.0), None) => least / 2.0,
        (Some(value), Some(limit)) if value > limit => value.max(2.0 * limit),
        (Some(value), _) => value,
        (None, Some(limit)) if most <= 2.0 * limit => 2.0 * limit,
        (None, Some(_)) => 2.0 * most,
        (None, None) => PENALTY_FACTOR * most,
    };
    values.iter().map(|value| cost(value).ln()).collect()
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::stats::race::Contest;

    /// The values of two configs on one instance.
    type Row = [Option<f64>; 2];

    const RULES: RaceRules = RaceRules {
        metric: None,
        is_better_higher: Some(false),
        is_in_seconds: None,
        time_limit: 10.0,
    };

    fn scores(row: &[Option<f64>], elapsed_time: Option<f64>) -> Vec<Score> {
        let values =
            row.iter().map(|number| number.map(|number| Value { number, is_in_seconds: None }));
        values.enumerate().map(|(config, value)| Score { config, value, elapsed_time }).collect()
    }

    #[test]
    fn an_unfinished_run_never_costs_less_than_a_finished_one() {
        let rounded = |row: &[Option<f64>], elapsed_time, rules: &RaceRules| {
            let cost = |log: &f64| (log.exp() * 100.0).round() / 100.0;
            costs(&scores(row, elapsed_time), row.len(), rules)
                .map(|costs| costs.logs.iter().map(cost).collect_vec())
        };
        let row = [Some(4.0), Some(11.0), None, Some(0.0)];
        assert_eq!(rounded(&row, None, &RULES), [[4.0, 20.0, 20.0, 0.0], [4.0, 11.0, 1100.0, 2.0]]);
        assert_eq!(
            rounded(&[Some(500.0), Some(700.0), None], None, &RULES),
            [[500.0, 700.0, 1400.0], [500.0, 700.0, 70_000.0]]
        );
        assert_eq!(rounded(&[Some(3.0), None], Some(3.2), &RULES), [[3.0, 20.0]; 2]);
        assert_eq!(rounded(&[Some(2000.0), None], None, &RULES), [[2000.0, 200_000.0]; 2]);
        let higher = RaceRules { is_better_higher: Some(true), ..RULES };
        assert_eq!(rounded(&[Some(50.0), Some(4.0), None], None, &higher), [[0.02, 0.25, 25.0]; 2]);
    }

    #[test]
    fn a_zero_beside_other_values_is_exact_unless_it_may_be_a_time() {
        let is_exact = |row: &[f64], rules| {
            has_exact_zero(
                &scores(&row.iter().map(|value| Some(*value)).collect_vec(), None),
                rules,
            )
        };
        let higher = RaceRules { is_better_higher: Some(true), ..RULES };
        assert!(is_exact(&[0.0, 1e6], &RULES) && is_exact(&[0.0, 5.0], &higher));
        assert!(!is_exact(&[0.0, 5.0], &RULES) && !is_exact(&[0.0, 0.0], &higher));
    }

    /// Whether the second config is dropped or shown to be worse, and whether the first is.
    fn losers(table: &[Row], factor: f64, readings: usize) -> [bool; 2] {
        let mut contest = Contest::new(2, table.len(), readings);
        while !contest.is_over() {
            let row = table[contest.counted()].map(|value| Some(value? * factor));
            contest.add(&costs(&scores(&row, None), 2, &RULES)[..readings]);
        }
        let last = contest.standings().pop().unwrap();
        [1, 0].map(|config| !contest.is_live(config) || last.contestant == config && last.is_worse)
    }

    #[test]
    fn no_factor_on_the_metric_makes_a_worse_config_win() {
        // The second config is the better in each, with an unfinished run at 100 times the worst value.
        let kinds: [fn(usize) -> Row; 3] = [
            // It fails on a tenth of the instances, and is 3 times as good on the rest.
            |instance| [Some(3.0), (instance % 10 > 0).then_some(1.0)],
            // Its lead is among large values, which may all lie between the limit and twice that.
            |instance| {
                if instance % 2 == 0 { [Some(19.0), Some(10.5)] } else { [Some(1.0), Some(1.3)] }
            },
            // Its lead is among small values, which may all lie below the floor of the bets.
            |instance| {
                if instance % 2 == 0 { [Some(0.01), Some(1e-5)] } else { [Some(1.0), Some(5.0)] }
            },
        ];
        let (mut random, mut wrong_in_seconds) = (ChaCha8Rng::seed_from_u64(3), 0);
        for kind in kinds {
            let mut right = 0;
            for exponent in -36..=36 {
                let mut noisy = |value: Option<f64>| Some(value? * random.random_range(0.98..1.02));
                let mut table =
                    (0..300).map(|instance| kind(instance).map(&mut noisy)).collect_vec();
                rand::seq::SliceRandom::shuffle(&mut table[..], &mut random);
                let factor = 10_f64.powf(f64::from(exponent) / 4.0);
                let [is_wrong, is_right] = losers(&table, factor, READINGS);
                assert!(!is_wrong, "the worse config wins at a factor of {factor}");
                right += usize::from(is_right);
                wrong_in_seconds += usize::from(losers(&table, factor, 1)[0]);
            }
            assert!(right >= 30, "the better config wins at only {right} factors");
        }
        assert!(wrong_in_seconds > 0, "these tables do not depend on the unit");
    }
}
