//! What commands say: one report type and its renderers.

mod measurement;
mod metrics;
pub mod plot;
mod saved;
mod table;

pub use measurement::{Measurement, measurement_table};
pub use metrics::{Gauge, Metrics};
pub use saved::SavedCheck;
pub use table::Table;

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// The version of the JSON format. Reports of every earlier version must keep opening.
pub const SCHEMA: u32 = 1;

/// What `--json` prints, and what `compare` reads back.
#[derive(Debug, Serialize, Deserialize)]
pub struct Report<R> {
    pub schema: u32,
    pub hpcx: String,
    pub command: String,
    pub host: String,
    /// When it was made, as in RFC 3339. Released reports do not say.
    pub time: Option<String>,
    pub result: R,
    #[serde(default)]
    pub measurements: Vec<Measurement>,
}

impl<R> Report<R> {
    pub fn new(command: &str, result: R, measurements: Vec<Measurement>) -> Self {
        Self {
            schema: SCHEMA,
            hpcx: env!("CARGO_PKG_VERSION").to_owned(),
            command: command.to_owned(),
            host: crate::process::host_name(),
            time: Some(humantime::format_rfc3339_seconds(SystemTime::now().max(SystemTime::UNIX_EPOCH)).to_string()),
            result,
            measurements,
        }
    }
}
