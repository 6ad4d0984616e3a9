//! Rules for stopping where [`Sampler`]'s will not do: for a tail, and for jobs that several processes run in step.

use std::time::{Duration, Instant};

use super::{Sampler, Stats};
use crate::error::Result;

/// How many samples to take: `trials` of them, or else what fits `budget`, from `fewest` to `most`.
#[derive(Clone, Copy, Debug)]
pub struct Series {
    pub trials: Option<usize>,
    pub fewest: usize,
    pub most: usize,
    pub budget: Duration,
}

impl Series {
    /// The number of samples of a job that takes `pace_us` each time.
    pub fn count_at(&self, pace_us: f64) -> usize {
        self.trials.unwrap_or(((self.budget.as_secs_f64() * 1e6 / pace_us) as usize).clamp(self.fewest, self.most))
    }

    /// Samples `once`, which returns microseconds, after a run a tenth as long that warms up and sets the pace.
    pub fn sample_each(&self, mut once: impl FnMut() -> Result<f64>) -> Result<Stats> {
        once()?;
        let (start, mut warm_ups) = (Instant::now(), 0);
        while warm_ups < self.most / 10 && start.elapsed() < self.budget / 10 {
            once()?;
            warm_ups += 1;
        }
        Sampler::new(self.trials.or(Some((10 * warm_ups).max(self.fewest)))).sample(once)
    }

    /// The times of batches that double in length.
    ///
    /// `batch` does the job so many times, and returns the microseconds of each and how long the whole batch took.
    /// Ranks that agree on the latter all stop together.
    pub fn sample(&self, mut batch: impl FnMut(usize) -> Result<(Vec<f64>, Duration)>) -> Result<Vec<f64>> {
        let most = self.trials.unwrap_or(self.most);
        let (mut times, mut spent) = (Vec::with_capacity(most), Duration::ZERO);
        while times.len() < most && (times.len() < self.fewest || spent < self.budget) {
            let (more, took) = batch(self.trials.unwrap_or(times.len().clamp(1, most - times.len())))?;
            times.extend(more);
            spent += took;
        }
        Ok(times)
    }
}

/// For a job that is costly to start, so that a short batch would read slow: batches of one length.
#[derive(Clone, Copy, Debug)]
pub struct EvenBatches {
    /// How often to do the job in all, in place of the budget.
    pub trials: Option<usize>,
    /// The most that one batch can hold.
    pub longest: usize,
}

impl EvenBatches {
    /// A batch is sized to take about this long: far below any deadline, far above the cost of starting it.
    const BATCH_US: f64 = 10_000.0;
    const BUDGET: Duration = Duration::from_millis(100);
    const FEWEST_BATCHES: usize = 3;
    const SHORTEST: usize = 16;

    /// Samples the time for one job. `batch` does so many, and returns the microseconds of each or of all together.
    pub fn sample(&self, mut batch: impl FnMut(usize) -> Result<Vec<f64>>) -> Result<Vec<f64>> {
        let length = self.warm_up(&mut batch)?;
        let (mut samples, mut done, mut batches, began) = (Vec::new(), 0, 0, Instant::now());
        loop {
            let count = match self.trials.map(|trials| trials - done) {
                Some(0) => return Ok(samples),
                Some(left) => left / left.div_ceil(length),
                None if batches >= Self::FEWEST_BATCHES && began.elapsed() >= Self::BUDGET => return Ok(samples),
                None => length,
            };
            let times = batch(count)?;
            let jobs_in_each = (count / times.len().max(1)) as f64;
            samples.extend(times.into_iter().map(|us| us / jobs_in_each));
            (done, batches) = (done + count, batches + 1);
        }
    }

    /// Runs batches that grow until they take long enough, and returns the length to keep to.
    fn warm_up(&self, batch: &mut impl FnMut(usize) -> Result<Vec<f64>>) -> Result<usize> {
        let longest = self.longest.min(self.trials.unwrap_or(usize::MAX));
        let (mut count, mut best_us) = (1, f64::INFINITY);
        loop {
            best_us = best_us.min(batch(count)?.iter().sum::<f64>() / count as f64);
            let fitting = ((Self::BATCH_US / best_us) as usize).clamp(Self::SHORTEST.min(longest), longest);
            if 2 * count >= fitting {
                return Ok(fitting);
            }
            count = fitting.min(16 * count);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SERIES: Series = Series { trials: None, fewest: 3, most: 100, budget: Duration::from_millis(10) };

    fn batches(series: Series, each_us: u32) -> Vec<usize> {
        let mut counts = Vec::new();
        let times = series.sample(|count| {
            counts.push(count);
            Ok((vec![each_us.into(); count], Duration::from_micros(each_us.into()) * count as u32))
        });
        assert_eq!(times.unwrap().len(), counts.iter().sum::<usize>());
        counts
    }

    #[test]
    fn batches_double_until_the_budget_or_a_bound_stops_them() {
        assert_eq!(batches(SERIES, 1000), [1, 1, 2, 4, 8]);
        assert_eq!(batches(SERIES, 1), [1, 1, 2, 4, 8, 16, 32, 36]);
        assert_eq!(batches(SERIES, 1_000_000), [1, 1, 2]);
        assert_eq!(batches(Series { trials: Some(500), ..SERIES }, 1000), [500]);
        assert_eq!([1.0, 1000.0, 1e6].map(|pace| SERIES.count_at(pace)), [100, 10, 3]);
    }

    #[test]
    fn fixed_trials_are_shared_evenly_among_batches() {
        let mut counts = Vec::new();
        let samples = EvenBatches { trials: Some(250), longest: 1000 }.sample(|count| {
            counts.push(count);
            Ok(vec![100.0 * count as f64])
        });
        assert_eq!((samples.unwrap(), counts), (vec![100.0; 3], vec![1, 16, 100, 83, 83, 84]));
    }
}
