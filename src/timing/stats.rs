//! The summary of a set of samples.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    pub min_us: f64,
    pub p25_us: f64,
    pub median_us: f64,
    pub p75_us: f64,
    #[serde(default)]
    pub p99_us: f64,
    #[serde(default)]
    pub max_us: f64,
    #[serde(default)]
    pub mean_us: f64,
    pub samples: u64,
}

impl Stats {
    /// Summarises times in microseconds. Quantiles interpolate between neighbours, as NumPy's do.
    pub fn of(mut samples: Vec<f64>) -> Self {
        let Some(last) = samples.len().checked_sub(1) else {
            return Self::default();
        };
        samples.sort_unstable_by(f64::total_cmp);
        // No clock here resolves a picosecond; further digits would only be rounding noise.
        let rounded = |us: f64| (us * 1e6).round() / 1e6;
        let quantile = |share: f64| {
            let position = share * last as f64;
            let (below, above) = (samples[position as usize], samples[position.ceil() as usize]);
            rounded(below + (above - below) * position.fract())
        };
        Self {
            min_us: quantile(0.0),
            p25_us: quantile(0.25),
            median_us: quantile(0.5),
            p75_us: quantile(0.75),
            p99_us: quantile(0.99),
            max_us: quantile(1.0),
            mean_us: rounded(samples.iter().sum::<f64>() / samples.len() as f64),
            samples: samples.len() as u64,
        }
    }

    /// The distance between the quartiles, as a share of the median.
    pub fn spread(&self) -> f64 {
        if self.median_us > 0.0 { (self.p75_us - self.p25_us) / self.median_us } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_interpolate() {
        let s = Stats::of(vec![4.0, 1.0, 3.0, 2.0]);
        assert_eq!([s.min_us, s.p25_us, s.median_us, s.p75_us, s.p99_us, s.max_us], [1.0, 1.75, 2.5, 3.25, 3.97, 4.0]);
        assert_eq!((s.mean_us, s.samples, s.spread()), (2.5, 4, 0.6));
        assert_eq!(Stats::of(vec![]).samples, 0);
    }
}
