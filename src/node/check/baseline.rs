//! Expectations taken from the saved report of a good node.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Probe;
use super::row::Grade;
use crate::data;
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
struct Saved {
    name: String,
    status: Grade,
    figure: Option<f64>,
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

    /// The least figure that `probe` had on any device.
    pub fn least(&self, probe: Probe) -> Option<f64> {
        let name = probe.to_string();
        self.checks.iter().filter(|row| row.name == name).filter_map(|row| row.figure).reduce(f64::min)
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
