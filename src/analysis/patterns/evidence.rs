//! Tests one feature against one function's values. It needs only numbers.

use indexmap::IndexSet;
use itertools::Itertools;

use crate::analysis::selection::features::Feature;
use crate::answer::Cell;
use crate::stats::association::{Confounder, kruskal_wallis, spearman_test};
use crate::stats::describe::mean;
use crate::stats::distributions::LEAST_P;
use crate::stats::regression::{analysis_of_variance, robust_slope};

pub const MIN_INSTANCES: usize = 5;

/// A feature with each category numbered. NaN is a missing value.
pub struct Variable {
    values: Vec<f64>,
    is_category: bool,
}

impl Variable {
    pub fn of(feature: &Feature) -> Self {
        let Some(numbers) = feature.numbers() else { return Self::categories(&feature.values) };
        Self {
            values: numbers.iter().map(|number| number.unwrap_or(f64::NAN)).collect(),
            is_category: false,
        }
    }

    pub fn categories(values: &[Cell]) -> Self {
        let mut categories = IndexSet::new();
        let number = |value: &Cell| {
            let (position, _) =
                (*value != Cell::Null).then(|| categories.insert_full(value.to_string()))?;
            Some(position as f64)
        };
        Self {
            values: values.iter().map(number).map(|number| number.unwrap_or(f64::NAN)).collect(),
            is_category: true,
        }
    }

    /// Each instance's family, unless no two share one or all do. An instance without a family forms
    /// one by itself.
    pub fn families(values: &[Cell]) -> Option<Self> {
        let mut families = Self::categories(values);
        for (family, number) in
            families.values.iter_mut().zip(1..).filter(|(family, _)| family.is_nan())
        {
            *family = -f64::from(number);
        }
        (2..values.len()).contains(&groups(&families.values).len()).then_some(families)
    }
}

/// The positions of equal values.
fn groups(values: &[f64]) -> Vec<Vec<usize>> {
    let by_value = (0..values.len()).into_group_map_by(|&index| values[index].to_bits());
    by_value.into_values().sorted().collect()
}

/// What else may explain a trend.
#[derive(Clone, Copy)]
pub enum Control<'v> {
    None,
    /// A confounder to remove.
    Within(&'v Variable),
    /// The instances of a family are alike, so they are not independent evidence.
    Families(&'v Variable),
}

/// The test that a finding rests on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Basis {
    Instances,
    WithinFamilies,
    BetweenFamilies,
    /// The feature cannot be told from the family.
    Nothing,
}

pub struct Evidence {
    pub n: usize,
    /// NaN for a category.
    pub rho: f64,
    pub p: f64,
    /// The p that findings rest on, the test that gave it, and that test's rho.
    pub p_strict: f64,
    pub basis: Basis,
    pub strict_rho: f64,
    /// What `p_strict` would be if all instances were unrelated.
    pub p_without_families: f64,
}

/// The rho and p of a rank test, and the larger of that p and the p from the values themselves.
struct Test {
    rho: f64,
    p: f64,
    p_strict: f64,
}

/// Sampling biases the ranks of a ratio, such as a share, though not its mean.
fn test(x: &[f64], is_category: bool, y: &[f64], is_ratio: bool, by: &Confounder) -> Option<Test> {
    let (rho, p, of_values) = if x.len() < MIN_INSTANCES {
        return None;
    } else if is_category {
        let categories = x.iter().map(|&category| category as usize).collect_vec();
        (f64::NAN, kruskal_wallis(&categories, y, by)?, analysis_of_variance(&categories, y, by))
    } else {
        let (rho, p) = spearman_test(x, y, by)?;
        let slope = robust_slope(&by.residual_ranks(x), y, by);
        (rho, p, slope.scaled(rho.signum()).p_above(0.0))
    };
    let of_values = if of_values.is_nan() { 1.0 } else { of_values.max(LEAST_P) };
    Some(Test { rho, p, p_strict: if is_ratio { p.max(of_values) } else { p } })
}

/// `None` if there is nothing to test. NaN in `y` is unknown.
pub fn weigh(x: &Variable, y: &[f64], is_ratio: bool, control: Control<'_>) -> Option<Evidence> {
    let has_control =
        |index: usize| !matches!(control, Control::Within(within) if within.values[index].is_nan());
    let is_known = |&index: &usize| !(x.values[index] + y[index]).is_nan() && has_control(index);
    let known = (0..y.len()).filter(is_known).collect_vec();
    let pick = |values: &[f64]| known.iter().map(|&index| values[index]).collect_vec();
    let confounder = match control {
        Control::Within(within) => {
            let values = pick(&within.values);
            let groups = groups(&values);
            // A number with few values, such as a thread count, need not act in one direction.
            let is_grouped = within.is_category || 3 * groups.len() <= values.len();
            if is_grouped { Confounder::Groups(groups) } else { Confounder::Number(values) }
        }
        _ => Confounder::None,
    };
    let (is_category, x, y) = (x.is_category, pick(&x.values), pick(y));
    let Test { rho, p, p_strict } = test(&x, is_category, &y, is_ratio, &confounder)?;
    let (n, basis) = (known.len(), Basis::Instances);
    let plain =
        Evidence { n, rho, p, p_strict, basis, strict_rho: rho, p_without_families: p_strict };
    let Control::Families(families) = control else { return Some(plain) };
    let families = groups(&pick(&families.values));
    let means = |values: &[f64]| {
        let of_family = |members: &Vec<usize>| {
            mean(&members.iter().map(|&member| values[member]).collect_vec())
        };
        families.iter().map(of_family).collect_vec()
    };
    let between =
        (!is_category).then(|| test(&means(&x), false, &means(&y), is_ratio, &Confounder::None));
    let within = test(&x, is_category, &y, is_ratio, &Confounder::Groups(families));
    let tests = [(Basis::WithinFamilies, within), (Basis::BetweenFamilies, between.flatten())];
    let tests = tests.into_iter().filter_map(|(basis, test)| Some((basis, test?))).collect_vec();
    Some(match tests.iter().min_by(|(_, a), (_, b)| a.p_strict.total_cmp(&b.p_strict)) {
        Some((basis, best)) => {
            let p_strict = (best.p_strict * tests.len() as f64).min(1.0);
            Evidence { p_strict, basis: *basis, strict_rho: best.rho, ..plain }
        }
        None => Evidence { p_strict: 1.0, basis: Basis::Nothing, ..plain },
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::assert_close;

    #[test]
    fn a_feature_that_is_constant_within_two_families_is_no_evidence() {
        let size = Variable { values: [[1.0; 4], [2.0; 4]].concat(), is_category: false };
        let families =
            Variable::families(&["a", "a", "a", "a", "b", "b", "b", "b"].map(Cell::from)).unwrap();
        let times = [[10.0; 4], [20.0; 4]].concat();
        let evidence = weigh(&size, &times, false, Control::Families(&families)).unwrap();
        assert_close(evidence.rho, 1.0);
        assert_eq!((evidence.basis, evidence.p_strict), (Basis::Nothing, 1.0));
    }
}
