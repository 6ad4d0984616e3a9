//! Whether two times differ, given their spread.

use serde::Serialize;

use crate::report::plot::Point;

/// The spread, as a share of the median, that is assumed of a time with too few samples to show its own.
const UNKNOWN_SPREAD: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Slower,
    Faster,
    Unclear,
    Same,
}

impl Verdict {
    pub const ALL: [Self; 4] = [Self::Slower, Self::Faster, Self::Unclear, Self::Same];

    pub fn name(self) -> &'static str {
        ["slower", "faster", "unclear", "same"][self as usize]
    }

    /// What `other` is beside `reference`, where a change of up to `threshold` percent is none.
    pub fn of(reference: &Point, other: &Point, threshold: f64) -> Self {
        let difference = other.median_us - reference.median_us;
        // How far a median may be from the true one: the notch of a box plot.
        let notch = |point: &Point| 1.57 * spread(point) / (point.samples.max(1) as f64).sqrt();
        if difference == 0.0 {
            Self::Same
        } else if reference.median_us == 0.0 || other.median_us == 0.0 {
            // One of the clocks was too coarse to tell.
            Self::Unclear
        } else if change(reference, other).abs() <= threshold {
            let doubt = 100.0 * notch(reference).hypot(notch(other)) / reference.median_us;
            if doubt <= threshold { Self::Same } else { Self::Unclear }
        } else if difference.abs() <= (spread(reference) + spread(other)) / 2.0 {
            Self::Unclear
        } else if difference > 0.0 {
            Self::Slower
        } else {
            Self::Faster
        }
    }
}

/// By how many percent `other` takes longer.
pub fn change(reference: &Point, other: &Point) -> f64 {
    let ratio = if other.median_us == reference.median_us { 1.0 } else { other.median_us / reference.median_us };
    // Without rounding, 105 would be more than 5% above 100.
    ((ratio - 1.0) * 1e8).round() / 1e6
}

fn spread(point: &Point) -> f64 {
    let shown = (point.p75_us - point.p25_us).abs();
    if point.samples < 3 { shown.max(UNKNOWN_SPREAD * point.median_us) } else { shown }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    fn point(median_us: f64, spread: f64, samples: u64) -> Point {
        let (p25_us, p75_us) = (median_us - spread / 2.0, median_us + spread / 2.0);
        Point { items: 1, bytes: 1, p25_us, median_us, p75_us, samples, peak_gb_per_s: None }
    }

    #[test]
    fn a_difference_must_pass_both_threshold_and_spread() {
        let cases = [
            (105.0, 1.0, 21, Same),
            (105.1, 1.0, 21, Slower),
            (94.0, 1.0, 21, Faster),
            (120.0, 30.0, 21, Unclear),
            (131.0, 30.0, 21, Slower),
            (101.0, 30.0, 21, Unclear),
            (101.0, 30.0, 2100, Same),
            (100.0, 30.0, 21, Same),
            (120.0, 0.0, 1, Unclear),
            (200.0, 0.0, 1, Slower),
            (0.0, 0.0, 21, Unclear),
        ];
        for (median, spread, samples, expected) in cases {
            let found = Verdict::of(&point(100.0, spread, samples), &point(median, spread, samples), 5.0);
            assert_eq!(found, expected, "median {median}, spread {spread}, {samples} samples");
        }
    }
}
