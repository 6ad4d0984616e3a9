//! One timed, verified figure.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Table;
use crate::device::Hardware;
use crate::spelling::figure;
use crate::timing::Stats;

/// `name`, `params` and `items` identify a measurement across reports.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurement {
    pub name: String,
    #[serde(default)]
    pub params: BTreeMap<String, Value>,
    pub items: u64,
    /// The least traffic that the job needs.
    pub bytes: u64,
    pub device: String,
    #[serde(default)]
    pub device_id: String,
    #[serde(flatten)]
    pub stats: Stats,
    pub gb_per_s: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_gb_per_s: Option<f64>,
    /// The same job from host memory to host memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with_copies_us: Option<f64>,
    /// The same job on our CPU path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_us: Option<f64>,
    /// The memory that the data structure under test takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table_bytes: Option<u64>,
    pub verified: bool,
}

impl Measurement {
    /// Make one only once the result has been checked; a wrong result is an [`Error::no`](crate::error::Error::no).
    pub fn verified(name: &str, items: u64, bytes: u64, hardware: &Hardware, stats: Stats) -> Self {
        Self {
            name: name.to_owned(),
            params: BTreeMap::new(),
            items,
            bytes,
            device: hardware.name.clone(),
            device_id: hardware.id.clone(),
            gb_per_s: if stats.median_us > 0.0 { bytes as f64 / stats.median_us / 1e3 } else { 0.0 },
            peak_gb_per_s: hardware.peak_gb_per_s,
            stats,
            with_copies_us: None,
            cpu_us: None,
            table_bytes: None,
            verified: true,
        }
    }

    pub fn param(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.params.insert(name.to_owned(), value.into());
        self
    }

    /// The parameters as `dtype=i32 op=sum`.
    pub fn params_text(&self) -> String {
        let pair = |(name, value): (&String, &Value)| match value {
            Value::String(text) => format!("{name}={text}"),
            other => format!("{name}={other}"),
        };
        self.params.iter().map(pair).collect::<Vec<_>>().join(" ")
    }

    /// The name and the parameters.
    pub fn label(&self) -> String {
        format!("{} {}", self.name, self.params_text()).trim_end().to_owned()
    }
}

/// One row a measurement: exact and named as in JSON for CSV, rounded for people otherwise.
pub fn measurement_table(measurements: &[Measurement], exact: bool) -> Table {
    if exact { exact_table(measurements) } else { rounded_table(measurements) }
}

fn exact_table(measurements: &[Measurement]) -> Table {
    let mut table = Table::new([
        "name",
        "params",
        "device",
        "device_id",
        "items",
        "bytes",
        "samples",
        "min_us",
        "p25_us",
        "median_us",
        "p75_us",
        "p99_us",
        "max_us",
        "mean_us",
        "gb_per_s",
        "peak_gb_per_s",
        "with_copies_us",
        "cpu_us",
        "table_bytes",
    ]);
    for m in measurements {
        let s = &m.stats;
        let texts = [m.name.clone(), m.params_text(), m.device.clone(), m.device_id.clone()];
        let counts = [m.items, m.bytes, s.samples].map(|count| count.to_string());
        let times = [s.min_us, s.p25_us, s.median_us, s.p75_us, s.p99_us, s.max_us, s.mean_us, m.gb_per_s];
        let figures = times.map(Some).into_iter().chain([
            m.peak_gb_per_s,
            m.with_copies_us,
            m.cpu_us,
            m.table_bytes.map(|bytes| bytes as f64),
        ]);
        let figures = figures.map(|value| value.map(|value| value.to_string()).unwrap_or_default());
        table.row(texts.into_iter().chain(counts).chain(figures));
    }
    table
}

fn rounded_table(measurements: &[Measurement]) -> Table {
    let mut table = Table::new([
        "benchmark",
        "device",
        "items",
        "min µs",
        "p25",
        "median",
        "p75",
        "GB/s",
        "of peak",
        "with copies µs",
        "vs CPU",
        "table bytes",
    ]);
    for m in measurements {
        let s = &m.stats;
        let rate = (m.bytes > 0).then_some(m.gb_per_s);
        let extras = [
            rate.map(figure),
            rate.zip(m.peak_gb_per_s).map(|(rate, peak)| format!("{:.0}%", 100.0 * rate / peak)),
            m.with_copies_us.map(figure),
            m.cpu_us.map(|cpu| figure(cpu / s.median_us) + "×"),
            m.table_bytes.map(|bytes| bytes.to_string()),
        ];
        table.row(
            [m.label(), m.device.clone(), m.items.to_string()]
                .into_iter()
                .chain([s.min_us, s.p25_us, s.median_us, s.p75_us].map(figure))
                .chain(extras.map(Option::unwrap_or_default)),
        );
    }
    if measurements.windows(2).any(|pair| pair[0].items != pair[1].items) {
        // Work that moves no bytes has only its time to show.
        let timed_only = measurements.iter().all(|m| m.bytes == 0);
        table.bars(measurements.iter().map(|m| if timed_only { m.stats.median_us } else { m.gb_per_s }));
    }
    table
}
