//! Empirical Bayes moderation: shrinks variances of few values towards their peers' (Smyth, 2004).

use statrs::function::gamma::digamma;

use super::LEVEL;
use super::distributions::f_tail;
use super::moments::Moments;

/// The minimum number of peers for estimating the prior.
const FEWEST_PEERS: usize = 8;

#[derive(Debug, Clone, Copy)]
pub struct Variance {
    pub value: f64,
    pub degrees: f64,
}

fn trigamma(x: f64) -> f64 {
    if x < 8.0 {
        return trigamma(x + 1.0) + 1.0 / (x * x);
    }
    let square = 1.0 / (x * x);
    1.0 / x + square / 2.0 + square / x * (1.0 / 6.0 - square * (1.0 / 30.0 - square / 42.0))
}

/// The prior (s₀², d₀), by the method of moments on e = ln s² − ψ(d/2) + ln(d/2):
/// ψ′(d₀/2) = var(e) − mean(ψ′(d/2)), and ln s₀² = mean(e) + ψ(d₀/2) − ln(d₀/2).
pub fn prior(peers: &[Variance]) -> Option<Variance> {
    let usable = || peers.iter().filter(|peer| peer.value > 0.0 && peer.degrees > 0.0);
    let bias = |degrees: f64| digamma(degrees / 2.0) - (degrees / 2.0).ln();
    let logs: Moments = usable().map(|peer| peer.value.ln() - bias(peer.degrees)).collect();
    if logs.n < FEWEST_PEERS {
        return None;
    }
    let by_chance = usable().map(|peer| trigamma(peer.degrees / 2.0)).sum::<f64>() / logs.n as f64;
    let spread = logs.sample().variance() - by_chance;
    // Bisection. The number of peers caps d₀, since their variances may be similar by chance.
    let (mut low, mut high) = (1e-3, logs.n as f64);
    for _ in 0..60 {
        let middle = (low + high) / 2.0;
        *(if trigamma(middle / 2.0) > spread { &mut low } else { &mut high }) = middle;
    }
    Some(Variance { value: (logs.sample().mean + bias(high)).exp(), degrees: high })
}

/// The posterior variance (d·s² + d₀·s₀²) / (d + d₀). `None` if an F test finds `observed`
/// significantly larger than the `prior`.
pub fn moderated(observed: Variance, prior: Variance) -> Option<Variance> {
    let degrees = observed.degrees + prior.degrees;
    let value = (observed.value * observed.degrees + prior.value * prior.degrees) / degrees;
    let is_consistent =
        f_tail(observed.value / prior.value, [observed.degrees, prior.degrees]) > LEVEL;
    is_consistent.then_some(Variance { value, degrees })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    #[test]
    fn the_prior_agrees_with_one_solved_by_scipy() {
        let peers = [0.01, 0.1, 0.3, 1.0, 1.0, 2.0, 5.0, 40.0];
        let prior = prior(&peers.map(|value| Variance { value, degrees: 2.0 })).unwrap();
        assert_close(prior.degrees, 1.0353891);
        assert_close(prior.value, 0.4032551);
    }

    #[test]
    fn a_variance_far_above_its_peers_is_not_moderated() {
        let prior = Variance { value: 1.0, degrees: 18.0 };
        let joined = moderated(Variance { value: 2.0, degrees: 2.0 }, prior).unwrap();
        assert_close(joined.value, 22.0 / 20.0);
        assert!(moderated(Variance { value: 9.0, degrees: 2.0 }, prior).is_none());
    }
}
