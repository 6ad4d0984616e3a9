//! When to stop sampling, for every command, and the statistics of the samples.

mod gpu;
mod series;
mod stats;

pub use gpu::GpuTimer;
pub use series::{EvenBatches, Series};
pub use stats::Stats;

use std::time::{Duration, Instant};

use crate::error::Result;

const WARM_UPS: usize = 3;
/// Samples are taken in rounds of this many, until a round no longer moves the quartiles.
const ROUND: usize = 21;
const SETTLED: f64 = 0.01;
const FEWEST: usize = 3;
const MOST: usize = 100 * ROUND;

#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// A fixed number of samples (`--trials`), in place of the rule for stopping.
    pub trials: Option<usize>,
    /// Wall-clock time after which a job stops being sampled, settled or not.
    pub budget: Duration,
}

impl Sampler {
    pub fn new(trials: Option<usize>) -> Self {
        Self { trials, budget: Duration::from_secs(1) }
    }

    /// Samples `once`, which does the job and returns the microseconds that it took.
    pub fn sample(&self, mut once: impl FnMut() -> Result<f64>) -> Result<Stats> {
        self.warm_up_and_sample(&mut once)
    }

    fn warm_up_and_sample(&self, once: &mut dyn FnMut() -> Result<f64>) -> Result<Stats> {
        let start = Instant::now();
        for _ in 0..WARM_UPS.min(self.trials.unwrap_or(WARM_UPS)) {
            once()?;
            if start.elapsed() > self.budget / 4 {
                break;
            }
        }
        let start = Instant::now();
        let mut samples: Vec<f64> = Vec::new();
        loop {
            samples.push(once()?);
            let enough = match self.trials {
                Some(trials) => samples.len() >= trials,
                None => samples.len() >= FEWEST && (start.elapsed() >= self.budget || settled(&samples)),
            };
            if enough {
                return Ok(Stats::of(samples));
            }
        }
    }

    /// Samples the wall-clock time of `job`.
    pub fn wall(&self, mut job: impl FnMut() -> Result<()>) -> Result<Stats> {
        self.sample(|| Ok(timed(&mut job)?.1))
    }

    /// The median of a few samples of `once`: for a figure that only accompanies the main one.
    pub fn glance(mut once: impl FnMut() -> Result<f64>) -> Result<f64> {
        median_of_a_few(&mut once)
    }
}

fn median_of_a_few(once: &mut dyn FnMut() -> Result<f64>) -> Result<f64> {
    let start = Instant::now();
    let mut samples = vec![once()?];
    while samples.len() < 5 && start.elapsed() < Duration::from_millis(200) {
        samples.push(once()?);
    }
    Ok(Stats::of(samples).median_us)
}

/// What `job` returns, and the microseconds that it took.
pub fn timed<T>(job: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    let result = std::hint::black_box(job()?);
    Ok((result, start.elapsed().as_nanos() as f64 / 1e3))
}

fn settled(samples: &[f64]) -> bool {
    if !samples.len().is_multiple_of(ROUND) {
        return false;
    }
    let now = Stats::of(samples.to_vec());
    if samples.len() == ROUND {
        return now.spread() <= SETTLED;
    }
    let before = Stats::of(samples[..samples.len() - ROUND].to_vec());
    let moved = [now.p25_us - before.p25_us, now.median_us - before.median_us, now.p75_us - before.p75_us];
    samples.len() >= MOST || moved.iter().all(|step| step.abs() <= SETTLED * now.median_us)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATIENT: Sampler = Sampler { trials: None, budget: Duration::MAX };

    fn fake(mut time_of: impl FnMut(usize) -> f64) -> impl FnMut() -> Result<f64> {
        let mut calls = 0;
        move || {
            calls += 1;
            Ok(time_of(calls))
        }
    }

    #[test]
    fn warm_ups_are_left_out_and_a_steady_job_takes_one_round() {
        let stats = PATIENT.sample(fake(|call| if call <= WARM_UPS { 900.0 } else { 5.0 })).unwrap();
        assert_eq!((stats.samples, stats.max_us), (ROUND as u64, 5.0));
    }

    #[test]
    fn a_drifting_job_is_sampled_longer_but_not_for_ever() {
        let stats = PATIENT.sample(fake(|call| 1.01f64.powi(call as i32))).unwrap();
        assert_eq!(stats.samples, MOST as u64);
    }

    #[test]
    fn the_budget_stops_sampling_unless_trials_are_fixed() {
        let hurried = Sampler { trials: None, budget: Duration::ZERO };
        assert_eq!(hurried.sample(fake(|_| 1.0)).unwrap().samples, FEWEST as u64);
        let fixed = Sampler { trials: Some(50), ..hurried };
        assert_eq!(fixed.sample(fake(|_| 1.0)).unwrap().samples, 50);
    }
}
