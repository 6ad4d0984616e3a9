//! One measurement of one direction of a link.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// Why a link is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// Its first time, while all other hosts are busy too.
    Sweep,
    /// It read low, and so did too many others to give each a turn alone.
    Again,
    /// It is a suspect, and nothing else runs.
    Alone,
    /// It is healthy, and shows what a link gives just now while nothing else runs.
    Control,
}

/// Hosts and rails go by their places in the roster.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leg {
    pub from: usize,
    pub to: usize,
    pub rail: usize,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Speed {
    pub gb_per_s: f64,
    /// Half the median round trip.
    pub latency_us: f64,
    /// The share of the time for which one end was ready to run and had no CPU.
    pub starved: f64,
}

/// In rising order of how much it tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Dead,
    /// It stopped, or was closed, after data had flowed.
    Broke,
    DropsLargePackets,
    WrongBytes,
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dead => "nothing gets through",
            Self::Broke => "the transfer broke off",
            Self::DropsLargePackets => "small packets pass but large ones are dropped (look at the MTU)",
            Self::WrongBytes => "wrong bytes arrived",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub fault: Fault,
    /// What the system or the library said.
    pub detail: Option<String>,
}

impl Fault {
    pub fn saying(self, detail: impl Display) -> Failure {
        Failure { fault: self, detail: Some(detail.to_string()) }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self { fault, detail: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub leg: Leg,
    pub found: Result<Speed, Failure>,
}

impl Reading {
    /// Zero if it failed.
    pub fn gb_per_s(&self) -> f64 {
        self.found.as_ref().map_or(0.0, |speed| speed.gb_per_s)
    }

    /// The most that it could have read if both ends had had a CPU whenever they wanted one.
    pub fn gb_per_s_unstarved(&self) -> f64 {
        self.found.as_ref().map_or(0.0, |speed| speed.gb_per_s / (1.0 - speed.starved).max(0.01))
    }

    pub fn fault(&self) -> Option<Fault> {
        self.found.as_ref().err().map(|failure| failure.fault)
    }
}

/// The value that this share of `values` lies below; of two candidates, the higher. Zero if there are none.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((last as f64 * share).ceil() as usize, f64::total_cmp).1
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}
