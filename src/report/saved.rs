//! Reading back what `--json` printed.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Deserializer;

use super::{Measurement, Report, SCHEMA};
use crate::data;
use crate::error::{Context, Error, Result, bail};

const SAVE_AGAIN: &str = "save a report with `hpcx COMMAND --json > FILE`, and keep stderr out of it";

/// Bounds on a time that is not zero, far beyond any real one. They keep ratios and throughputs finite.
const TIMES_US: std::ops::RangeInclusive<f64> = 1e-9..=1e15;

/// A row of `check`, of any version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedCheck {
    pub name: String,
    pub status: String,
    pub reason: Option<String>,
    pub device_id: Option<String>,
    pub figure: Option<f64>,
    pub unit: Option<String>,
}

impl<R: DeserializeOwned> Report<R> {
    /// The one report in a file; `-` is stdin. `R` is what is wanted of `result`.
    pub fn read(path: &Path) -> Result<Self> {
        match <[Self; 1]>::try_from(Self::read_all(path)?) {
            Ok([report]) => Ok(report),
            Err(all) => bail!("{}: it holds {} reports", crate::input::name(path), all.len(); "give a file with one"),
        }
    }

    /// The one or more reports in a file, such as the output of `srun`. Errors name the file.
    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
        data::with_text(path, &parse).with_context(|| crate::input::name(path))
    }
}

fn parse<R: DeserializeOwned>(text: &[u8]) -> Result<Vec<Report<R>>> {
    let reports: Vec<Report<R>> = match Deserializer::from_slice(text).into_iter().collect() {
        Ok(reports) => reports,
        Err(cause) => {
            // A newer report need not have this one's shape.
            #[derive(Deserialize)]
            struct Version {
                schema: u32,
            }
            let mut versions = Deserializer::from_slice(text).into_iter::<Version>().map_while(Result::ok);
            versions.try_for_each(|version| check_schema(version.schema))?;
            let fault = if cause.is_eof() { "the report is cut off" } else { "it is not a report of hpcx" };
            return Err(Error::new(format!("{fault}: {cause}")).hint(SAVE_AGAIN));
        }
    };
    if reports.is_empty() {
        bail!("it is empty"; "see whether the command that was to write it failed");
    }
    for report in &reports {
        check_schema(report.schema)?;
        report.measurements.iter().try_for_each(check_measurement)?;
    }
    Ok(reports)
}

fn check_schema(schema: u32) -> Result<()> {
    if schema > SCHEMA {
        bail!("it is of schema {schema}, newer than the {SCHEMA} that this hpcx reads"; "use a newer hpcx");
    } else if schema == 0 {
        bail!("it is not a report of hpcx: there is no schema 0"; "{SAVE_AGAIN}");
    }
    Ok(())
}

fn check_measurement(measurement: &Measurement) -> Result<()> {
    let Measurement { stats, items, verified, .. } = measurement;
    let times = [stats.p25_us, stats.median_us, stats.p75_us];
    if let Some(time) = times.iter().find(|&&time| time != 0.0 && !TIMES_US.contains(&time)) {
        bail!("{} at {items} items has an impossible time, {time:?} µs", measurement.label(); "{SAVE_AGAIN}");
    } else if !verified {
        bail!("{} at {items} items was not verified", measurement.label(); "{SAVE_AGAIN}");
    }
    Ok(())
}
