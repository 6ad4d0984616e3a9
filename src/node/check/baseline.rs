//! Expectations taken from the saved report of a good node.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::row::Grade;
use crate::error::{Result, bail};
use crate::report::{Measurement, Report};
use crate::timing::Stats;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Baseline {
    checks: Vec<Saved>,
    measurements: Vec<Measurement>,
}

/// Names are text, so that a later version's probes do no harm.
#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    name: String,
    status: Grade,
    pub figure: Option<f64>,
    #[serde(default)]
    pub parts: BTreeMap<String, f64>,
    #[serde(default)]
    pub reason: String,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Rows {
            #[serde(default)]
            checks: Vec<Saved>,
        }

        const SAVE: &str = "save one on a good node with `hpcx check --json > FILE`";
        let (Report { command, result, measurements, .. }, file) =
            (Report::<Option<Rows>>::read(path)?, crate::input::name(path));
        let checks = result.map(|rows| rows.checks).unwrap_or_default();
        if command != "check" {
            bail!("{file}: it is a report of {command}, not of check"; "{SAVE}");
        } else if let Some(failed) = checks.iter().find(|row| row.status == Grade::Fail) {
            bail!("{file}: it is no baseline, since its node failed {}", failed.name; "{SAVE}");
        } else if checks.iter().all(|row| row.status == Grade::Skip) {
            bail!("{file}: it is no baseline, since nothing was checked"; "{SAVE}");
        }
        Ok(Self { checks, measurements })
    }

    pub fn is_given(&self) -> bool {
        !self.checks.is_empty()
    }

    /// The row of a probe that has the least figure.
    pub fn row(&self, probe: &str) -> Option<&Saved> {
        let figures = self.checks.iter().filter(|row| row.name == probe).filter_map(|row| Some((row.figure?, row)));
        figures.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, row)| row)
    }

    pub fn gpu_count(&self) -> Option<usize> {
        Some(self.row("gpu-count")?.figure? as usize)
    }

    /// The typical time of the same work on the same model of device.
    pub fn median_us(&self, now: &Measurement) -> Option<f64> {
        let same = |m: &&Measurement| {
            (&m.name, &m.params, m.items, &m.device) == (&now.name, &now.params, now.items, &now.device)
        };
        let times = self.measurements.iter().filter(same).map(|m| m.stats.median_us);
        Some(Stats::of(times.collect()).median_us).filter(|&us| us > 0.0)
    }
}
