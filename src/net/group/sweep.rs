//! Timing and verifying one collective at each size.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Group;
use crate::error::Result;
use crate::process::phase;
use crate::sink::{Sink, Unit};
use crate::timing::{Series, Stats};

/// Enough to go round a library's ring of buffers, whose first page faults would weigh on the average.
const WARM_UP: Series = Series { trials: None, fewest: 1, most: 10_000, budget: Duration::from_millis(20) };
const TIMED: Series = Series { trials: None, fewest: 8, most: 1000, budget: Duration::from_millis(150) };

/// The ranks meet after filling or checking this much, so that a huge message is not taken for a stall.
pub const STRIDE: usize = 64 << 20;

/// What is timed. Every rank makes the same calls.
pub trait Subject {
    fn group(&mut self) -> &mut dyn Group;

    /// Such as `a broadcast`.
    fn name(&self) -> &'static str;

    /// Runs it once on the data of `seed`. A wrong result is an error on every rank.
    fn verify(&mut self, size: usize, seed: u64) -> Result<()>;

    fn before_timing(&mut self, _size: usize) -> Result<()> {
        Ok(())
    }

    /// This rank's microseconds for one iteration, which all ranks begin together.
    fn time(&mut self, size: usize) -> Result<f64>;

    fn after_timing(&mut self, _size: usize, _mine: &Stats) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    pub sizes: Vec<usize>,
    pub iterations: Option<usize>,
    pub warmup: Option<usize>,
    /// Whether to report the time of each iteration.
    pub keep_iterations: bool,
}

#[derive(Serialize)]
pub struct SizeTiming {
    pub bytes: u64,
    /// Of the slowest rank's time in each iteration.
    #[serde(flatten)]
    pub stats: Stats,
    pub gb_per_s: f64,
    /// The mean of each rank's own mean.
    pub osu_avg_us: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub iterations_us: Vec<f64>,
}

impl Sweep {
    /// What a rank needs for its times, the slowest ones and a sorted copy.
    pub fn bytes_of_samples(&self) -> u128 {
        let lists = 3 + if self.keep_iterations { self.sizes.len() } else { 0 };
        8 * lists as u128 * self.iterations.max(self.warmup).unwrap_or(0) as u128
    }

    pub fn largest(&self) -> usize {
        self.sizes.iter().copied().max().unwrap_or(0)
    }

    pub fn run(&self, task: &str, subject: &mut dyn Subject, sink: &dyn Sink) -> Result<Vec<SizeTiming>> {
        let bar = (subject.group().rank() == 0).then(|| sink.progress(task, self.sizes.len() as u64, Unit::Steps));
        let mut seed = 0;
        let mut verify = |subject: &mut dyn Subject, size| {
            phase(format!("verifying {} of {size} bytes", subject.name()));
            seed += 1;
            subject.verify(size, seed)
        };
        let mut timings = Vec::new();
        for &size in &self.sizes {
            verify(subject, size)?;
            phase(format!("timing {} of {size} bytes", subject.name()));
            subject.before_timing(size)?;
            repeat(subject, size, Series { trials: self.warmup, ..WARM_UP })?;
            let mine = repeat(subject, size, Series { trials: self.iterations, ..TIMED })?;
            // Libraries change path once they have seen a buffer, so check the path that was timed too.
            for _ in 0..if size < STRIDE { 2 } else { 1 } {
                verify(subject, size)?;
            }
            timings.push(self.summarise(subject, size, mine)?);
            bar.iter().for_each(|bar| bar.advance(1));
        }
        Ok(timings)
    }

    fn summarise(&self, subject: &mut dyn Subject, size: usize, mine: Vec<f64>) -> Result<SizeTiming> {
        let slowest = subject.group().maximum(&mine)?;
        let mine = Stats::of(mine);
        subject.after_timing(size, &mine)?;
        let iterations_us = if self.keep_iterations { slowest.clone() } else { Vec::new() };
        let stats = Stats::of(slowest);
        Ok(SizeTiming {
            bytes: size as u64,
            stats,
            gb_per_s: if stats.median_us > 0.0 { size as f64 / stats.median_us / 1e3 } else { 0.0 },
            osu_avg_us: subject.group().mean(mine.mean_us)?,
            iterations_us,
        })
    }
}

/// This rank's time for each iteration.
fn repeat(subject: &mut dyn Subject, size: usize, series: Series) -> Result<Vec<f64>> {
    series.sample(|count| {
        let began = Instant::now();
        let times = (0..count).map(|_| subject.time(size)).collect::<Result<_>>()?;
        // Every rank must come to the same decision.
        let spent = subject.group().maximum(&[began.elapsed().as_secs_f64()])?[0];
        Ok((times, Duration::try_from_secs_f64(spent)?))
    })
}
