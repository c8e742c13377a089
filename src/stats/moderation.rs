//! Steadies variances that rest on few values with those of their peers (Smyth, 2004).

use statrs::function::gamma::digamma;

use super::LEVEL;
use super::distributions::f_tail;
use super::moments::Moments;

/// Fewer peers say too little about how much true variances differ.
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

/// What the `peers` have in common, fitted to the mean and variance of their logarithms. The more
/// alike they are, the more degrees of freedom it has.
pub fn prior(peers: &[Variance]) -> Option<Variance> {
    let usable = || peers.iter().filter(|own| own.value > 0.0 && own.degrees > 0.0);
    let bias = |degrees: f64| digamma(degrees / 2.0) - (degrees / 2.0).ln();
    let logs: Moments = usable().map(|own| own.value.ln() - bias(own.degrees)).collect();
    if logs.n < FEWEST_PEERS {
        return None;
    }
    let by_chance = usable().map(|own| trigamma(own.degrees / 2.0)).sum::<f64>() / logs.n as f64;
    let spread = logs.sample().variance() - by_chance;
    // Peers that look alike by luck must not be worth more than one degree of freedom each.
    let (mut low, mut high) = (1e-3, logs.n as f64);
    for _ in 0..60 {
        let middle = (low + high) / 2.0;
        *(if trigamma(middle / 2.0) > spread { &mut low } else { &mut high }) = middle;
    }
    Some(Variance { value: (logs.sample().mean + bias(high)).exp(), degrees: high })
}

/// `own` joined with the `prior`, unless it is too large to be one of its kind.
pub fn moderated(own: Variance, prior: Variance) -> Option<Variance> {
    let degrees = own.degrees + prior.degrees;
    let value = (own.value * own.degrees + prior.value * prior.degrees) / degrees;
    let is_alike = f_tail(own.value / prior.value, [own.degrees, prior.degrees]) > LEVEL;
    is_alike.then_some(Variance { value, degrees })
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
    fn a_variance_far_above_its_peers_stays_its_own() {
        let prior = Variance { value: 1.0, degrees: 18.0 };
        let joined = moderated(Variance { value: 2.0, degrees: 2.0 }, prior).unwrap();
        assert_close(joined.value, 22.0 / 20.0);
        assert!(moderated(Variance { value: 9.0, degrees: 2.0 }, prior).is_none());
    }
}
