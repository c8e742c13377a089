//! Correlation, and rank tests of association between two variables.

use itertools::Itertools;
use statrs::distribution::{ChiSquared, ContinuousCDF};
use statrs::function::factorial::factorial;

use super::describe::{dot, mean};
use super::distributions::{LEAST_P, normal_quantile, t_tail};
use super::permutation::{self, Score, mode_and_others};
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

/// Pearson's r = Sxy / √(Sxx·Syy). NaN if either variable is constant.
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
    /// The residuals of `values` after regression on the confounder's groups or ranks.
    pub(super) fn residuals(&self, values: &[f64]) -> Vec<f64> {
        match self {
            Self::None => centred(values),
            Self::Groups(groups) => map_groups(groups, values, centred),
            Self::Number(confounder) => {
                let (x, y) = (centred(&ranks(confounder)), centred(values));
                let slope = dot(&y, &x) / dot(&x, &x).max(f64::MIN_POSITIVE);
                y.iter().zip(x).map(|(y, x)| y - slope * x).collect()
            }
        }
    }

    /// The leverages h in that regression of `n` values: 1 / group size, or 1/n + (x − x̄)² / Sxx.
    pub(super) fn leverages(&self, n: usize) -> Vec<f64> {
        let uniform = |size: usize| vec![1.0 / size as f64; size];
        match self {
            Self::None => uniform(n),
            Self::Groups(groups) => map_groups(groups, &vec![0.0; n], |group| uniform(group.len())),
            Self::Number(confounder) => {
                let x = centred(&ranks(confounder));
                let squares = dot(&x, &x).max(f64::MIN_POSITIVE);
                x.iter().map(|x| 1.0 / n as f64 + x * x / squares).collect()
            }
        }
    }

    /// The residuals of the ranks of `values`.
    pub fn residual_ranks(&self, values: &[f64]) -> Vec<f64> {
        let Self::Groups(groups) = self else { return self.residuals(&ranks(values)) };
        // Scaled so that groups of any size span the same range.
        map_groups(groups, values, |group| {
            ranks(group).iter().map(|rank| rank / (group.len() + 1) as f64 - 0.5).collect()
        })
    }

    /// The degrees of freedom that the regression on the confounder uses.
    pub(super) fn degrees_used(&self) -> usize {
        match self {
            Self::None => 1,
            Self::Groups(groups) => groups.len(),
            Self::Number(_) => 2,
        }
    }

    /// The strata of a permutation test: the groups in which `values` are not constant.
    fn strata<T: PartialEq>(&self, values: &[T]) -> Vec<Vec<usize>> {
        let Self::Groups(groups) = self else { return vec![(0..values.len()).collect()] };
        let varies = |group: &&Vec<usize>| !group.iter().map(|&member| &values[member]).all_equal();
        groups.iter().filter(varies).cloned().collect()
    }
}

fn gather<T: Copy>(values: &[T], members: &[usize]) -> Vec<T> {
    members.iter().map(|&member| values[member]).collect()
}

/// Applies `map` to each group's values separately. The results keep the order of `values`.
fn map_groups(groups: &[Vec<usize>], values: &[f64], map: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
    let mut results = vec![0.0; values.len()];
    for members in groups {
        for (&member, result) in members.iter().zip(map(&gather(values, members))) {
            results[member] = result;
        }
    }
    results
}

/// Whether an asymptotic `p` is significant but unreliable: kx·ky < 10n, where k counts the values
/// that differ from their variable's mode. Without ties, that means n < 12.
fn needs_permutation<T: Copy + PartialOrd>(
    p: f64,
    x: &[T],
    y: &[f64],
    strata: &[Vec<usize>],
) -> bool {
    p < LEVEL && {
        let members = strata.concat();
        let (_, x_others) = mode_and_others(&gather(x, &members));
        let (_, y_others) = mode_and_others(&gather(y, &members));
        x_others.len() * y_others.len() < 10 * members.len()
    }
}

/// Spearman's partial ρ and its two-sided p, from t = ρ·√(df / (1 − ρ²)). `None` if a variable is
/// constant or df < 3.
pub fn spearman_test(x: &[f64], y: &[f64], confounder: &Confounder) -> Option<(f64, f64)> {
    let (x_ranks, y_ranks) = (confounder.residual_ranks(x), confounder.residual_ranks(y));
    let rho = pearson(&x_ranks, &y_ranks);
    let degrees = x.len().saturating_sub(confounder.degrees_used() + 1) as f64;
    if degrees < 3.0 || rho.is_nan() {
        return None;
    }
    let p = 2.0 * t_tail(rho.abs() * (degrees / (1.0 - rho * rho)).sqrt(), degrees);
    let strata = confounder.strata(x);
    if needs_permutation(p, x, y, &strata) {
        let scores = x_ranks.iter().map(|&weight| Score { category: 0, weight }).collect_vec();
        return Some((rho, permutation::p_value(&scores, &y_ranks, &strata)));
    }
    // An exact two-sided p is never below 2 / the number of permutations.
    let permutations: f64 = strata.iter().map(|stratum| factorial(stratum.len() as u64)).product();
    Some((rho, p.max(2.0 / permutations).max(LEAST_P)))
}

/// The smallest ρ that `n` pairs detect at `level` with [`POWER`], by Fisher's transformation:
/// tanh((z(1 − α/2) + z(power))·√(1.06 / (n − 3))).
pub fn detectable_rho(n: usize, level: f64) -> f64 {
    let z = normal_quantile(1.0 - level / 2.0) + normal_quantile(POWER);
    (z * (1.06 / (n as f64 - 3.0)).sqrt()).tanh()
}

/// The p of the Kruskal-Wallis test, corrected for ties: H = df·SS(between) / SS(total) of the
/// ranks, against χ². `None` if there is nothing to test.
pub fn kruskal_wallis(categories: &[usize], y: &[f64], confounder: &Confounder) -> Option<f64> {
    let residuals = confounder.residual_ranks(y);
    // A group with a single category says nothing about the categories.
    let strata = confounder.strata(categories);
    let members = strata.concat();
    let degrees_used = match confounder {
        Confounder::Groups(_) => strata.len(),
        _ => confounder.degrees_used(),
    };
    let by_category =
        members.iter().map(|&member| (categories[member], residuals[member])).into_group_map();
    let sorted = by_category.iter().sorted_by_key(|(category, _)| **category);
    let between: f64 = sorted.map(|(_, ranks)| mean(ranks).powi(2) * ranks.len() as f64).sum();
    let total: f64 = members.iter().map(|&member| residuals[member].powi(2)).sum();
    // With about one instance per category, the test has no power and its approximation fails.
    if total == 0.0 || members.len() < 2 * by_category.len() {
        return None;
    }
    let statistic = members.len().checked_sub(degrees_used)? as f64 * between / total;
    let p = ChiSquared::new(by_category.len() as f64 - 1.0).ok()?.sf(statistic);
    if needs_permutation(p, categories, y, &strata) {
        let scores = categories.iter().map(|&category| Score { category, weight: 1.0 });
        return Some(permutation::p_value(&scores.collect_vec(), &residuals, &strata));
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
    fn few_or_rare_values_get_the_p_of_a_permutation_test() {
        let five = [1.0, 2.0, 3.0, 4.0, 5.0];
        assert_near(spearman_test(&five, &five, &Confounder::None).unwrap().1, 2.0 / 120.0);

        // One instance of 30 has the flag, and it alone has the function.
        let rare = (0..30).map(|instance| usize::from(instance == 7)).collect_vec();
        let shares = rare.iter().map(|&flag| flag as f64).collect_vec();
        assert_near(spearman_test(&shares, &shares, &Confounder::None).unwrap().1, 1.0 / 30.0);
        let halves = (0..30).map(|instance| usize::from(instance < 10)).collect_vec();
        let two = (0..30).map(|instance| f64::from(instance < 2)).collect_vec();
        assert_near(kruskal_wallis(&halves, &two, &Confounder::None).unwrap(), 45.0 / 435.0);
    }
}
