//! Rank tests of whether two variables go together.

use itertools::Itertools;
use statrs::distribution::{ChiSquared, ContinuousCDF};
use statrs::function::factorial::factorial;

use super::describe::{dot, mean};
use super::distributions::{LEAST_P, normal_quantile, t_tail};
use super::permutation::{self, Score, uncommon};
use super::{LEVEL, POWER};

/// Values that differ only by rounding, as 3/30 and 1/10 may, are tied.
fn are_tied(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-12 * a.abs().max(b.abs())
}

/// Ranks from 1; tied values share their mean rank.
pub fn ranks(values: &[f64]) -> Vec<f64> {
    let order: Vec<usize> =
        (0..values.len()).sorted_unstable_by(|&a, &b| values[a].total_cmp(&values[b])).collect();
    let mut ranks = vec![0.0; values.len()];
    let mut below = 0.0;
    for tied in order.chunk_by(|&a, &b| are_tied(values[a], values[b])) {
        tied.iter().for_each(|&index| ranks[index] = below + (tied.len() + 1) as f64 / 2.0);
        below += tied.len() as f64;
    }
    ranks
}

fn centred(values: &[f64]) -> Vec<f64> {
    let centre = mean(values);
    values.iter().map(|value| value - centre).collect()
}

/// NaN if either side is constant.
pub fn pearson(x: &[f64], y: &[f64]) -> f64 {
    if x.iter().all_equal() || y.iter().all_equal() {
        return f64::NAN;
    }
    let (x, y) = (centred(x), centred(y));
    (dot(&x, &y) / (dot(&x, &x) * dot(&y, &y)).sqrt()).clamp(-1.0, 1.0)
}

pub fn spearman(x: &[f64], y: &[f64]) -> f64 {
    pearson(&ranks(x), &ranks(y))
}

/// A third variable whose effect is to be removed.
pub enum Confounder {
    None,
    /// The members of each group.
    Groups(Vec<Vec<usize>>),
    Number(Vec<f64>),
}

impl Confounder {
    /// `values`, less what the confounder explains.
    pub(super) fn residuals(&self, values: &[f64]) -> Vec<f64> {
        match self {
            Self::None => centred(values),
            Self::Groups(groups) => within(groups, values, centred),
            Self::Number(confounder) => {
                let (own, other) = (centred(values), centred(&ranks(confounder)));
                let slope = dot(&own, &other) / dot(&other, &other).max(f64::MIN_POSITIVE);
                own.iter().zip(other).map(|(own, other)| own - slope * other).collect()
            }
        }
    }

    /// How much each of `n` values pulls what the confounder explains of it.
    pub(super) fn leverages(&self, n: usize) -> Vec<f64> {
        let even = |values: &[f64]| vec![1.0 / values.len() as f64; values.len()];
        match self {
            Self::None => even(&vec![0.0; n]),
            Self::Groups(groups) => within(groups, &vec![0.0; n], even),
            Self::Number(confounder) => {
                let other = centred(&ranks(confounder));
                let squares = dot(&other, &other).max(f64::MIN_POSITIVE);
                other.iter().map(|own| 1.0 / n as f64 + own * own / squares).collect()
            }
        }
    }

    /// The ranks of `values`, less what the confounder explains.
    pub fn residual_ranks(&self, values: &[f64]) -> Vec<f64> {
        let Self::Groups(groups) = self else { return self.residuals(&ranks(values)) };
        // Scaled so that groups of any size span the same range.
        within(groups, values, |own| {
            ranks(own).iter().map(|rank| rank / (own.len() + 1) as f64 - 0.5).collect()
        })
    }

    pub(super) fn degrees_used(&self) -> usize {
        match self {
            Self::None => 1,
            Self::Groups(groups) => groups.len(),
            Self::Number(_) => 2,
        }
    }

    /// The groups within which `values` vary, and so may be shuffled.
    fn strata<T: PartialEq>(&self, values: &[T]) -> Vec<Vec<usize>> {
        let Self::Groups(groups) = self else { return vec![(0..values.len()).collect()] };
        let varies = |members: &&Vec<usize>| !members.iter().map(|&own| &values[own]).all_equal();
        groups.iter().filter(varies).cloned().collect()
    }
}

/// What `change` makes of each group's values, in their places.
fn within(groups: &[Vec<usize>], values: &[f64], change: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
    let mut changed = vec![0.0; values.len()];
    for members in groups {
        let own = change(&members.iter().map(|&member| values[member]).collect_vec());
        members.iter().zip(own).for_each(|(&member, value)| changed[member] = value);
    }
    changed
}

/// Whether a `p` from a large-sample formula would count, though few instances are off the commonest
/// value of both variables. Without ties, that is under 12 instances.
fn needs_shuffling<T: Copy + PartialOrd>(
    p: f64,
    x: &[T],
    y: &[f64],
    strata: &[Vec<usize>],
) -> bool {
    let members = || strata.iter().flatten();
    let sparsity = || {
        uncommon(&members().map(|&own| x[own]).collect_vec()).1.len()
            * uncommon(&members().map(|&own| y[own]).collect_vec()).1.len()
    };
    p < LEVEL && sparsity() < 10 * members().count()
}

/// Spearman's rho and its two-sided p, unless there is nothing to test.
pub fn spearman_test(x: &[f64], y: &[f64], confounder: &Confounder) -> Option<(f64, f64)> {
    let (x_ranks, y_ranks) = (confounder.residual_ranks(x), confounder.residual_ranks(y));
    let rho = pearson(&x_ranks, &y_ranks);
    let degrees = x
        .len()
        .checked_sub(confounder.degrees_used() + 1)
        .filter(|degrees| *degrees >= 3 && !rho.is_nan())? as f64;
    let p = 2.0 * t_tail(rho.abs() * (degrees / (1.0 - rho * rho)).sqrt(), degrees);
    let strata = confounder.strata(x);
    if needs_shuffling(p, x, y, &strata) {
        let scores = x_ranks.iter().map(|&factor| Score { sum: 0, factor }).collect_vec();
        return Some((rho, permutation::p(&scores, &y_ranks, &strata)));
    }
    // No order of the instances is rarer than one among all orders.
    let orders: f64 = strata.iter().map(|own| factorial(own.len() as u64)).product();
    Some((rho, p.max(2.0 / orders).max(LEAST_P)))
}

/// The least correlation that `n` pairs show at `level` four times in five, by Fisher's z.
pub fn detectable_rho(n: usize, level: f64) -> f64 {
    let z = normal_quantile(1.0 - level / 2.0) + normal_quantile(POWER);
    (z * (1.06 / (n as f64 - 3.0)).sqrt()).tanh()
}

/// The p of the Kruskal-Wallis test, corrected for ties, unless there is nothing to test.
pub fn kruskal_wallis(categories: &[usize], y: &[f64], confounder: &Confounder) -> Option<f64> {
    let residuals = confounder.residual_ranks(y);
    // A group with a single category says nothing about the categories.
    let strata = confounder.strata(categories);
    let members = strata.concat();
    let used = match confounder {
        Confounder::Groups(_) => strata.len(),
        _ => confounder.degrees_used(),
    };
    let by_category =
        members.iter().map(|&member| (categories[member], residuals[member])).into_group_map();
    let sorted = by_category.iter().sorted_by_key(|(category, _)| **category);
    let between: f64 = sorted.map(|(_, own)| mean(own).powi(2) * own.len() as f64).sum();
    let all: f64 = members.iter().map(|&member| residuals[member].powi(2)).sum();
    // With about one instance per category, the test has no power and its approximation fails.
    if all == 0.0 || members.len() < 2 * by_category.len() {
        return None;
    }
    let statistic = members.len().checked_sub(used)? as f64 * between / all;
    let p = ChiSquared::new(by_category.len() as f64 - 1.0).ok()?.sf(statistic);
    if needs_shuffling(p, categories, y, &strata) {
        let scores = categories.iter().map(|&sum| Score { sum, factor: 1.0 }).collect_vec();
        return Some(permutation::p(&scores, &residuals, &strata));
    }
    Some(p.max(LEAST_P))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    const X: [f64; 8] = [1.0, 2.0, 2.0, 4.0, 5.0, 6.0, 7.0, 7.0];
    const Y: [f64; 8] = [0.0, 0.0, 3.0, 1.0, 3.0, 9.0, 4.0, 8.0];

    /// Twenty exceedances give a p to within about a quarter.
    #[track_caller]
    fn assert_near(p: f64, exact: f64) {
        assert!((0.6..1.6).contains(&(p / exact)), "{p} is not near {exact}");
    }

    #[test]
    fn spearman_with_ties_agrees_with_scipy() {
        let (rho, p) =
            spearman_test(&[X; 3].concat(), &[Y; 3].concat(), &Confounder::None).unwrap();
        assert_close(rho, 0.841463414634);
        assert_close(p, 2.581008797e-07);
    }

    #[test]
    fn kruskal_wallis_with_ties_agrees_with_scipy() {
        assert_close(
            kruskal_wallis(&[0, 0, 0, 1, 1, 2, 2, 2], &Y, &Confounder::None).unwrap(),
            0.065806504999,
        );
    }

    #[test]
    fn few_or_rare_values_get_the_p_of_counting_their_orders() {
        let five = [1.0, 2.0, 3.0, 4.0, 5.0];
        assert_near(spearman_test(&five, &five, &Confounder::None).unwrap().1, 2.0 / 120.0);

        // One instance of 30 has the flag, and it alone has the function.
        let rare = (0..30).map(|own| usize::from(own == 7)).collect_vec();
        let shares = rare.iter().map(|&own| own as f64).collect_vec();
        assert_near(spearman_test(&shares, &shares, &Confounder::None).unwrap().1, 1.0 / 30.0);
        let halves = (0..30).map(|own| usize::from(own < 10)).collect_vec();
        let two = (0..30).map(|own| f64::from(own < 2)).collect_vec();
        assert_near(kruskal_wallis(&halves, &two, &Confounder::None).unwrap(), 45.0 / 435.0);
    }
}
