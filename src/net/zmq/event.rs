//! What happens to a link, and when.

use std::fmt::{self, Display};
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::error::Result;

#[derive(Debug, Serialize)]
pub struct Event<'a> {
    pub elapsed_s: f64,
    pub event: &'a str,
    #[serde(flatten)]
    pub value: Value,
    pub address: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<&'a str>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    Nothing {},
    Descriptor { fd: i32 },
    Failure { code: i32, error: &'static str },
    Retry { retry_ms: i32 },
    Step { step: &'static str },
    Death { reason: &'static str, detection_s: f64 },
    Return { down_s: f64 },
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing {} => Ok(()),
            Self::Descriptor { fd } => write!(f, "fd {fd}"),
            Self::Failure { error, .. } => f.write_str(error),
            Self::Retry { retry_ms } => write!(f, "retry in {retry_ms} ms"),
            Self::Step { step } => f.write_str(step),
            Self::Death { reason, detection_s } => write!(f, "{reason}, detected in {detection_s:.3} s"),
            Self::Return { down_s } => write!(f, "after {down_s:.3} s"),
        }
    }
}

/// Stamps events and hands them on.
pub struct Journal<'a> {
    start: Instant,
    output: &'a dyn Fn(&Event) -> Result<()>,
}

impl<'a> Journal<'a> {
    pub fn new(output: &'a dyn Fn(&Event) -> Result<()>) -> Self {
        Self { start: Instant::now(), output }
    }

    pub(super) fn record(&self, event: &str, value: Value, address: &str, peer: Option<&str>) -> Result<()> {
        (self.output)(&Event { elapsed_s: seconds(self.start.elapsed()), event, value, address, peer })
    }
}

/// To the microsecond.
pub(super) fn seconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e6
}
