//! What a way of moving bytes must offer to be tested.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::reading::{Failure, Fault};
use crate::data::random;
use crate::error::{Cause, Context, Error, Result};

/// A link on which nothing arrives for this long has failed.
pub const QUIET: Duration = Duration::from_secs(2);

/// The distance at which the data repeats: a prime number of cache lines, so that a misplaced page or packet shows.
pub const PERIOD: usize = 64 * 257;

/// What one host brings.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Equipment {
    /// The devices that are up. One without a name is whichever reaches the other hosts.
    pub devices: Vec<String>,
    pub cpus: usize,
}

/// One host's part in one leg.
pub struct Turn<'a> {
    pub device: &'a str,
    pub sends: bool,
    /// The other host's place in the roster.
    pub partner: usize,
    /// How long data should flow.
    pub duration: Duration,
    /// The CPUs that every host has, so that all are tested alike.
    pub cpus: usize,
    /// The same at both ends, and another in each leg.
    pub seed: u64,
}

/// What one end saw. Each figure is known to at least one of the two.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Figures {
    pub gb_per_s: Option<f64>,
    pub latency_us: Option<f64>,
    /// See [`Hunger`].
    pub starved: f64,
}

pub type Seen = Result<Figures, Failure>;

/// Measures for what share of the time a thread is ready to run and has no CPU, which is no fault of a link.
pub struct Hunger {
    /// The thread's folder in /proc.
    thread: String,
    start: Instant,
    waited_before: Duration,
}

impl Hunger {
    /// `thread` is a process's id, or `thread-self`.
    pub fn of(thread: impl ToString) -> Self {
        let thread = thread.to_string();
        Self { waited_before: Self::waited(&thread), thread, start: Instant::now() }
    }

    pub fn share(&self) -> f64 {
        Self::waited(&self.thread).saturating_sub(self.waited_before).div_duration_f64(self.start.elapsed())
    }

    /// Zero on a kernel that does not count it.
    fn waited(thread: &str) -> Duration {
        let counts = std::fs::read_to_string(format!("/proc/{thread}/schedstat")).unwrap_or_default();
        Duration::from_nanos(counts.split(' ').nth(1).and_then(|ns| ns.parse().ok()).unwrap_or(0))
    }
}

/// An `Err` of any method is trouble of hpcx's own, which ends the run and blames nobody.
pub trait Transport {
    fn devices(&mut self) -> Result<Vec<String>>;

    /// The longest that [`Transport::prepare`] and [`Transport::measure`] take together, beyond the turn's duration.
    fn patience(&self) -> Duration;

    /// Gets ready, and says what the other end must know.
    fn prepare(&mut self, turn: &Turn) -> Result<Result<Value, Failure>>;

    /// Runs at both ends at once, each with what the other prepared.
    fn measure(&mut self, turn: &Turn, theirs: Value) -> Result<Seen>;

    /// Runs at both ends after a leg has failed at either, so that nothing of it lingers.
    fn recover(&mut self, turn: &Turn);
}

/// The first `length` bytes of what is sent.
pub fn pattern(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = random::bytes(seed, PERIOD).repeat(length.div_ceil(PERIOD));
    bytes.truncate(length);
    bytes
}

pub fn first_difference(arrived: &[u8], sent: &[u8]) -> Option<usize> {
    (arrived != sent).then(|| arrived.iter().zip(sent).take_while(|(a, b)| a == b).count())
}

/// A library that fails, hangs or crashes in a transfer shows a `fault` of the link. A kill from outside does not.
pub fn lost_worker(library: &str, fault: Fault, error: Error) -> Result<Failure> {
    match error.cause {
        Cause::Killed | Cause::ProcessLimit => Err(error).context(library),
        _ => Ok(fault.saying(format!("{library}: {error}"))),
    }
}
