//! Scales, with round numbers for ticks.

const MOST_STEPS: f64 = 9.0;

pub struct Axis {
    logarithmic: bool,
    /// Rising. The first and last are the ends of the axis.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Powers of two, spelt as flags take them. A size of 0 stands where a half would.
    pub fn sizes(sizes: impl Iterator<Item = f64>) -> Self {
        let (low, high) = range(sizes.map(|size| size.max(0.5).log2()));
        let (low, high) = if low == high { ((low - 1.0).max(-1.0), high + 1.0) } else { (low, high) };
        let label = |power: i32| match usize::try_from(power) {
            Ok(power) => format!("{}{}", 1 << (power % 10), ["", "K", "M", "G", "T", "P", "E", "Z"][power / 10]),
            Err(_) => "0".to_owned(),
        };
        let ticks = whole_steps(low, high).map(|power| (2f64.powi(power), label(power)));
        Self { logarithmic: true, ticks: ticks.collect() }
    }

    /// Covers the `values` that are above zero.
    pub fn logarithmic(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = range(values.map(f64::log10));
        let mut ticks: Vec<f64> = whole_steps(low - 0.01, high + 0.01).map(|power| 10f64.powi(power)).collect();
        if high - low < 2.0 {
            ticks = ticks.iter().flat_map(|decade| [1.0, 2.0, 5.0].map(|step| step * decade)).collect();
            let first = ticks.partition_point(|tick| tick.log10() < low).saturating_sub(1);
            let last = ticks.partition_point(|tick| tick.log10() <= high).min(ticks.len() - 1);
            ticks = ticks[first..=last].to_vec();
        }
        Self { logarithmic: true, ticks: ticks.into_iter().map(|tick| (tick, spelt(tick))).collect() }
    }

    /// Covers `values` and zero.
    pub fn linear(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = range(values.chain([0.0]));
        let high = if high - low < 1e-9 { 1.0 } else { high };
        let least = (high - low) / MOST_STEPS;
        let decade = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|step| step * decade >= least).unwrap_or(10.0) * decade;
        let ticks = ((low / step).floor() as i32..=(high / step).ceil() as i32).map(|count| f64::from(count) * step);
        Self { logarithmic: false, ticks: ticks.map(|tick| (tick, spelt(tick))).collect() }
    }

    /// Where `value` falls between the pixels of the axis's ends. What is beyond an end is put on it.
    pub fn pixel(&self, value: f64, (start, end): (i32, i32)) -> i32 {
        let scaled = |value: f64| if self.logarithmic { value.ln() } else { value };
        let (low, high) = (scaled(self.ticks[0].0), scaled(self.ticks[self.ticks.len() - 1].0));
        start + (((scaled(value) - low) / (high - low)).clamp(0.0, 1.0) * f64::from(end - start)).round() as i32
    }
}

/// The least and greatest of the values that are finite, or zeros.
fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let finite = values.filter(|value| value.is_finite()).map(|value| (value, value));
    finite.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
}

/// Evenly spaced integers, from `low` or below to `high` or above.
fn whole_steps(low: f64, high: f64) -> impl Iterator<Item = i32> {
    let (low, span) = (low.floor(), high.ceil() - low.floor());
    let step = (span / MOST_STEPS).ceil().max(1.0);
    (0..=(span / step).ceil() as i32).map(move |count| low as i32 + count * step as i32)
}

fn spelt(tick: f64) -> String {
    // Single precision sheds the rounding noise of 3 × 0.1.
    let tick = tick as f32;
    if tick == 0.0 || (1e-4..1e6).contains(&tick.abs()) { tick.to_string() } else { format!("{tick:e}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis) -> String {
        axis.ticks.into_iter().map(|tick| tick.1).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(labels(Axis::sizes([0.0, 3.0].into_iter())), "0 1 2 4");
        assert_eq!(labels(Axis::sizes([1024.0].into_iter())), "512 1K 2K");
        assert_eq!(labels(Axis::sizes([256.0, 6e7].into_iter())), "256 1K 4K 16K 64K 256K 1M 4M 16M 64M");
        assert_eq!(labels(Axis::logarithmic([0.0, 3.0, 30.0].into_iter())), "2 5 10 20 50");
        assert_eq!(labels(Axis::logarithmic([0.3, 4e3].into_iter())), "0.1 1 10 100 1000 10000");
        assert_eq!(labels(Axis::logarithmic([10.0].into_iter())), "5 10 20");
        assert_eq!(labels(Axis::linear([0.61].into_iter())), "0 0.1 0.2 0.3 0.4 0.5 0.6 0.7");
        assert_eq!(labels(Axis::linear([-7.0, 31.0].into_iter())), "-10 -5 0 5 10 15 20 25 30 35");
    }

    #[test]
    fn sizes_are_spaced_by_their_logarithm() {
        let axis = Axis::sizes([1.0, 256.0].into_iter());
        assert_eq!([0.0, 1.0, 16.0, 256.0].map(|size| axis.pixel(size, (100, 500))), [100, 100, 300, 500]);
        assert_eq!(labels(Axis::sizes([0.0, u64::MAX as f64].into_iter())).split(' ').next_back(), Some("2Z"));
    }
}
