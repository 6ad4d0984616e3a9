//! Figures in Prometheus's text format, as node_exporter's text-file collector reads it.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use super::Measurement;

/// A gauge's name and its help.
pub type Gauge = (&'static str, &'static str);

const SECONDS: Gauge = ("hpcx_benchmark_seconds", "The time of one verified run of a benchmark.");
const RATE: Gauge = ("hpcx_benchmark_bytes_per_second", "The least traffic that the job needs, over its median time.");
const PEAK: Gauge = ("hpcx_benchmark_peak_bytes_per_second", "The most that the measured path can carry.");
const SAMPLES: Gauge = ("hpcx_benchmark_samples", "How many runs were timed.");

/// The values of each gauge, by their labels.
#[derive(Default)]
pub struct Metrics(BTreeMap<Gauge, BTreeMap<String, f64>>);

impl Metrics {
    pub fn of(command: &str, measurements: &[Measurement]) -> Self {
        let mut metrics = Self::default();
        for m in measurements {
            let (params, items, stats) = (m.params_text(), m.items.to_string(), &m.stats);
            let labels = [
                ("command", command),
                ("name", &m.name),
                ("params", &params),
                ("items", &items),
                ("device", &m.device),
                ("device_id", &m.device_id),
            ];
            let times =
                [("min", stats.min_us), ("p25", stats.p25_us), ("median", stats.median_us), ("p75", stats.p75_us)];
            for (statistic, us) in times.into_iter().chain([("p99", stats.p99_us), ("max", stats.max_us)]) {
                metrics.set(SECONDS, &[&labels[..], &[("statistic", statistic)]].concat(), us / 1e6);
            }
            metrics.set(SAMPLES, &labels, stats.samples as f64);
            if m.bytes > 0 {
                metrics.set(RATE, &labels, (m.gb_per_s * 1e9).round());
            }
            if let Some(peak) = m.peak_gb_per_s {
                metrics.set(PEAK, &labels, (peak * 1e9).round());
            }
        }
        metrics
    }

    /// Prometheus refuses a file that has a series twice, so a later value replaces an earlier one.
    pub fn set(&mut self, gauge: Gauge, labels: &[(&str, &str)], value: f64) {
        let spelt = |&(name, text): &(&str, &str)| {
            let text = crate::spelling::printable(text).replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
            format!("{name}=\"{text}\"")
        };
        let labels: Vec<String> = labels.iter().filter(|(_, text)| !text.is_empty()).map(spelt).collect();
        let labels = if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        self.0.entry(gauge).or_default().insert(labels, value);
    }
}

impl Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for ((name, help), series) in &self.0 {
            writeln!(f, "# HELP {name} {help}\n# TYPE {name} gauge")?;
            series.iter().try_for_each(|(labels, value)| writeln!(f, "{name}{labels} {value}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_inside_its_label_and_no_series_repeats() {
        let mut metrics = Metrics::default();
        for value in [1.0, 2.5] {
            metrics.set(("a", "Help."), &[("b", "\"} 9\n\\"), ("empty", "")], value);
        }
        assert_eq!(metrics.to_string(), "# HELP a Help.\n# TYPE a gauge\na{b=\"\\\"} 9\\n\\\\\"} 2.5\n");
    }
}
