//! Estimates with 95% intervals from Student's t.

use statrs::distribution::{ContinuousCDF, StudentsT};

#[derive(Debug, Clone, Copy)]
pub struct Interval {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// The bounds are NaN without a degree of freedom.
    fn around(value: f64, standard_error: f64, degrees: f64) -> Self {
        let t = StudentsT::new(0.0, 1.0, degrees).map_or(f64::NAN, |t| t.inverse_cdf(0.975));
        Self { value, low: value - t * standard_error, high: value + t * standard_error }
    }

    pub fn exp(self) -> Self {
        Self { value: self.value.exp(), low: self.low.exp(), high: self.high.exp() }
    }
}

/// The means and centred sums of squares and products of pairs, in constant memory (Welford).
#[derive(Debug, Clone, Copy, Default)]
pub struct Moments {
    pub n: usize,
    mean_x: f64,
    mean_y: f64,
    xx: f64,
    yy: f64,
    xy: f64,
}

impl Moments {
    pub fn add_pair(&mut self, x: f64, y: f64) {
        self.n += 1;
        let (dx, dy) = (x - self.mean_x, y - self.mean_y);
        self.mean_x += dx / self.n as f64;
        self.mean_y += dy / self.n as f64;
        self.xx += dx * (x - self.mean_x);
        self.yy += dy * (y - self.mean_y);
        self.xy += dx * (y - self.mean_y);
    }

    pub fn add(&mut self, y: f64) {
        self.add_pair(0.0, y);
    }

    /// The mean of y.
    pub fn mean(&self) -> Interval {
        let n = self.n as f64;
        let mean = if self.n == 0 { f64::NAN } else { self.mean_y };
        Interval::around(mean, (self.yy / (n - 1.0) / n).sqrt(), n - 1.0)
    }

    /// The least-squares slope of y on x, unless x is constant.
    pub fn slope(&self) -> Option<Interval> {
        let (slope, degrees) = (self.xy / self.xx, self.n as f64 - 2.0);
        let unexplained = (self.yy - slope * self.xy).max(0.0);
        (self.xx > 0.0)
            .then(|| Interval::around(slope, (unexplained / degrees / self.xx).sqrt(), degrees))
    }

    /// The part of y's variance that the slope explains.
    pub fn r_squared(&self) -> f64 {
        (self.xy * self.xy / (self.xx * self.yy)).clamp(0.0, 1.0)
    }
}
