//! Rank tests of whether two variables go together.

use itertools::Itertools;
use statrs::distribution::{ChiSquared, ContinuousCDF, StudentsT};

use super::describe::mean;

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

fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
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
    /// The ranks of `values`, less what the confounder explains.
    fn residual_ranks(&self, values: &[f64]) -> Vec<f64> {
        match self {
            Self::None => centred(&ranks(values)),
            Self::Groups(groups) => {
                let mut residuals = vec![0.0; values.len()];
                for members in groups {
                    let own = ranks(&members.iter().map(|&member| values[member]).collect_vec());
                    // Scaled so that groups of any size span the same range.
                    members.iter().zip(own).for_each(|(&member, rank)| {
                        residuals[member] = rank / (members.len() + 1) as f64 - 0.5
                    });
                }
                residuals
            }
            Self::Number(confounder) => {
                let (own, other) = (centred(&ranks(values)), centred(&ranks(confounder)));
                let slope = if dot(&other, &other) > 0.0 {
                    dot(&own, &other) / dot(&other, &other)
                } else {
                    0.0
                };
                own.iter().zip(other).map(|(own, other)| own - slope * other).collect()
            }
        }
    }

    fn degrees_used(&self) -> usize {
        match self {
            Self::None => 1,
            Self::Groups(groups) => groups.len(),
            Self::Number(_) => 2,
        }
    }
}

/// Spearman's rho and its two-sided p by the t test, unless there is nothing to test.
pub fn spearman_test(x: &[f64], y: &[f64], confounder: &Confounder) -> Option<(f64, f64)> {
    let rho = pearson(&confounder.residual_ranks(x), &confounder.residual_ranks(y));
    let degrees = x
        .len()
        .checked_sub(confounder.degrees_used() + 1)
        .filter(|degrees| *degrees >= 3 && !rho.is_nan())? as f64;
    let t = rho.abs() * (degrees / (1.0 - rho * rho)).sqrt();
    Some((
        rho,
        if t.is_finite() { 2.0 * StudentsT::new(0.0, 1.0, degrees).ok()?.sf(t) } else { 0.0 },
    ))
}

/// The p of the Kruskal-Wallis test, corrected for ties, unless there is nothing to test.
pub fn kruskal_wallis(categories: &[usize], y: &[f64], confounder: &Confounder) -> Option<f64> {
    let residuals = confounder.residual_ranks(y);
    // A group with a single category says nothing about the categories.
    let (members, groups): (Vec<usize>, usize) = match confounder {
        Confounder::Groups(groups) => {
            let mixed = groups
                .iter()
                .filter(|members| !members.iter().map(|&member| categories[member]).all_equal());
            (mixed.clone().flatten().copied().collect(), mixed.count())
        }
        _ => ((0..y.len()).collect(), confounder.degrees_used()),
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
    let statistic = members.len().checked_sub(groups)? as f64 * between / all;
    Some(ChiSquared::new(by_category.len() as f64 - 1.0).ok()?.sf(statistic))
}

/// The false discovery rate at which each p would count as a finding.
pub fn benjamini_hochberg(p: &[f64]) -> Vec<f64> {
    let mut q = vec![0.0; p.len()];
    let mut least: f64 = 1.0;
    for (rank, index) in (0..p.len()).sorted_by(|&a, &b| p[a].total_cmp(&p[b])).enumerate().rev() {
        least = least.min(p[index] * p.len() as f64 / (rank + 1) as f64);
        q[index] = least;
    }
    q
}

#[cfg(test)]
mod tests {
    use super::*;

    const X: [f64; 8] = [1.0, 2.0, 2.0, 4.0, 5.0, 6.0, 7.0, 7.0];
    const Y: [f64; 8] = [0.0, 0.0, 3.0, 1.0, 3.0, 9.0, 4.0, 8.0];

    fn assert_close(got: f64, expected: f64) {
        assert!((got - expected).abs() < 1e-9, "{got} is not {expected}");
    }

    #[test]
    fn spearman_with_ties_agrees_with_scipy() {
        let (rho, p) = spearman_test(&X, &Y, &Confounder::None).unwrap();
        assert_close(rho, 0.841463414634);
        assert_close(p, 0.008814685479);
    }

    #[test]
    fn kruskal_wallis_with_ties_agrees_with_scipy() {
        assert_close(
            kruskal_wallis(&[0, 0, 0, 1, 1, 2, 2, 2], &Y, &Confounder::None).unwrap(),
            0.065806504999,
        );
    }

    #[test]
    fn benjamini_hochberg_never_falls_as_p_rises() {
        // 0.01 * 3 / 1, then 0.03 * 3 / 2 capped by 0.04 * 3 / 3.
        for (q, expected) in
            benjamini_hochberg(&[0.04, 0.01, 0.03]).into_iter().zip([0.04, 0.03, 0.04])
        {
            assert_close(q, expected);
        }
    }
}
