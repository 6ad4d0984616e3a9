//! CandyBox: the expected scores of boxes of candies after random swaps, as a dynamic program, as a
//! matrix power and in closed form.

mod bench;

pub use bench::benchmark;

use std::fmt::{self, Display};

use super::matpow::{self, Plan, Power, Staging};
use crate::device::{Device, Job};
use crate::error::{Error, Result, bail};
use crate::sink::Sink;
use crate::spelling::Float;

/// The most swaps × boxes² that the dynamic program takes on.
const MOST_DP_WORK: u128 = 10_000_000_000;
/// No sum or difference of scores up to this overflows.
const HIGHEST_SCORE: f64 = 1e290;
/// How far a method may be from the closed form, as a share of the largest score.
const TOLERANCE: f64 = 1e-10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Exact,
    Matpow,
    Dp,
}

impl Method {
    pub const ALL: [Self; 3] = [Self::Exact, Self::Matpow, Self::Dp];
}

impl Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["exact", "matpow", "dp"][*self as usize])
    }
}

#[derive(Debug)]
pub struct Problem {
    /// In each box.
    candies: u64,
    swaps: u64,
    scores: Vec<f64>,
}

impl Problem {
    pub fn new(candies: u64, swaps: u64, scores: Vec<f64>) -> Result<Self> {
        if candies == 0 || scores.is_empty() {
            bail!("there are no candies"; "give at least one box, and --candies of 1 or more");
        }
        if candies == 1 && scores.len() == 1 && swaps > 0 {
            bail!("a swap takes two candies, and there is only one"; "add a box, raise --candies, or use --swaps 0");
        }
        if let Some(&score) = scores.iter().find(|score| score.is_nan() || score.abs() > HIGHEST_SCORE) {
            bail!("{} cannot be a score", Float(score); "scores are numbers within ±{}", Float(HIGHEST_SCORE));
        }
        Ok(Self { candies, swaps, scores })
    }

    /// Boxes whose scores are 1, 3, 5 and so on.
    pub fn example(candies: u64, swaps: u64, boxes: usize) -> Result<Self> {
        Self::new(candies, swaps, crate::data::random::generate(boxes, |index| (2 * index + 1) as f64)?)
    }

    /// Each box's expected score per candy, checked against the closed form. Only `matpow` uses the device.
    pub fn solve(&self, method: Method, device: &Device, sink: &dyn Sink) -> Result<Vec<f64>> {
        let scores = match method {
            Method::Exact => return Ok(self.exact()),
            Method::Dp => self.dp()?,
            Method::Matpow => Matrices::new(self, device, sink)?.solve()?,
        };
        self.verify(method, &scores).map(|()| scores)
    }

    /// What `--device auto` goes by for `matpow`.
    pub fn job(&self) -> Job {
        self.power().job::<f64>(false)
    }

    fn power(&self) -> Power {
        Power { side: self.scores.len(), exponent: self.swaps, stochastic: true }
    }

    /// How many candies any one can be swapped with.
    fn partners(&self) -> f64 {
        (self.scores.len() as u128 * u128::from(self.candies) - 1) as f64
    }

    /// The share of a box's candies that one swap takes from each other box.
    fn exchange(&self) -> f64 {
        if self.scores.len() == 1 { 0.0 } else { 2.0 / (self.scores.len() as f64 * self.partners()) }
    }

    /// Each swap shrinks every score's distance from the mean by the same factor.
    fn exact(&self) -> Vec<f64> {
        if self.swaps == 0 || self.scores.len() == 1 {
            return self.scores.clone();
        }
        // Two lone candies change places every time, and an f64 would lose the parity of a huge count.
        if self.partners() == 1.0 {
            let odd = (self.swaps % 2) as usize;
            return vec![self.scores[odd], self.scores[1 - odd]];
        }
        let mean = self.scores.iter().sum::<f64>() / self.scores.len() as f64;
        // The factor itself is too near 1 to be held, so work with its logarithm.
        let decay = self.swaps as f64 * (-2.0 / self.partners()).ln_1p();
        let (kept, lost) = (decay.exp(), -decay.exp_m1());
        // Starting from the nearer end avoids cancellation.
        let expected =
            |&score: &f64| if kept > 0.5 { score + (mean - score) * lost } else { mean + (score - mean) * kept };
        self.scores.iter().map(expected).collect()
    }

    fn check_dp_work(&self) -> Result<()> {
        let work = u128::from(self.swaps).saturating_mul((self.scores.len() as u128).pow(2));
        if work > MOST_DP_WORK {
            bail!(
                "dp would take {work} steps (swaps x boxes x boxes), and its limit is {MOST_DP_WORK}";
                "use --method matpow or --method exact"
            );
        }
        Ok(())
    }

    fn dp(&self) -> Result<Vec<f64>> {
        self.check_dp_work()?;
        if self.scores.len() == 1 {
            return Ok(self.scores.clone());
        }
        let exchange = self.exchange();
        let (mut now, mut next) = (self.scores.clone(), self.scores.clone());
        for _ in 0..self.swaps {
            for (next, own) in next.iter_mut().zip(&now) {
                *next = own + exchange * now.iter().map(|other| other - own).sum::<f64>();
            }
            std::mem::swap(&mut now, &mut next);
        }
        Ok(now)
    }

    fn verify(&self, method: Method, scores: &[f64]) -> Result<()> {
        // The dynamic program rounds once a swap.
        let drift = if method == Method::Dp { self.swaps as f64 * f64::EPSILON } else { 0.0 };
        let largest = self.scores.iter().fold(f64::MIN_POSITIVE, |largest, score| score.abs().max(largest));
        for (index, (&score, expected)) in scores.iter().zip(self.exact()).enumerate() {
            if score.is_nan() || (score - expected).abs() > (TOLERANCE + drift) * largest {
                let (place, score, expected) = (index + 1, Float(score), Float(expected));
                return Err(Error::no(format!(
                    "{method} gave {score} for box {place}, and the closed form {expected}"
                )));
            }
        }
        Ok(())
    }
}

/// The `matpow` method, with whatever a GPU needs allocated beforehand.
struct Matrices<'a> {
    problem: &'a Problem,
    on_gpu: Option<(Plan<'a, f64>, Staging<f64>)>,
}

impl<'a> Matrices<'a> {
    fn new(problem: &'a Problem, device: &'a Device, sink: &dyn Sink) -> Result<Self> {
        let power = problem.power();
        let on_gpu = match device {
            _ if problem.swaps == 0 => None,
            Device::Cpu => power.require_memory::<f64>(3).map(|()| None)?,
            Device::Gpu(gpu) => Some((Plan::new(gpu, power, sink)?, Staging::new(gpu, power)?)),
        };
        Ok(Self { problem, on_gpu })
    }

    fn solve(&mut self) -> Result<Vec<f64>> {
        let Problem { swaps, scores, .. } = self.problem;
        if *swaps == 0 {
            return Ok(scores.clone());
        }
        let (boxes, exchange) = (scores.len(), self.problem.exchange());
        let write_step = |cells: &mut [f64]| {
            cells.fill(exchange);
            cells.iter_mut().step_by(boxes + 1).for_each(|cell| *cell = 1.0 - (boxes - 1) as f64 * exchange);
        };
        let Some((plan, staging)) = &mut self.on_gpu else {
            let mut step = vec![0.0; boxes * boxes];
            write_step(&mut step);
            return Ok(matpow::apply(&matpow::raise_on_cpu(&step, self.problem.power(), &())?, scores));
        };
        write_step(&mut staging.base);
        plan.raise_staged(staging)?;
        Ok(matpow::apply(&staging.result, scores))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::random;
    use crate::sink::Quiet;

    fn solved(candies: u64, swaps: u64, scores: &[f64], method: Method) -> Vec<f64> {
        Problem::new(candies, swaps, scores.to_vec()).unwrap().solve(method, &Device::Cpu, &Quiet).unwrap()
    }

    /// The mean over every sequence of swaps of each candy's value.
    fn enumerated(candies: &[f64], swaps: u64) -> Vec<f64> {
        if swaps == 0 {
            return candies.to_vec();
        }
        let pairs: Vec<_> = (0..candies.len()).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
        let mut means = vec![0.0; candies.len()];
        for &(a, b) in &pairs {
            let mut swapped = candies.to_vec();
            swapped.swap(a, b);
            for (mean, value) in means.iter_mut().zip(enumerated(&swapped, swaps - 1)) {
                *mean += value / pairs.len() as f64;
            }
        }
        means
    }

    #[test]
    fn every_method_matches_trying_every_sequence_of_swaps() {
        for (boxes, each, swaps) in [(1, 1, 0), (1, 3, 2), (2, 1, 3), (2, 1, 4), (3, 1, 2), (2, 3, 3), (4, 2, 2)] {
            let scores = random::uniform::<f64>(boxes, swaps).unwrap();
            let candies: Vec<f64> = scores.iter().flat_map(|&score| vec![score; each]).collect();
            let expected = enumerated(&candies, swaps);
            for method in Method::ALL {
                for (score, candies) in solved(each as u64, swaps, &scores, method).iter().zip(expected.chunks(each)) {
                    let mean = candies.iter().sum::<f64>() / each as f64;
                    assert!((score - mean).abs() < 1e-12, "{method}: {boxes} x {each}, {swaps} swaps");
                }
            }
        }
    }

    #[test]
    fn huge_counts_keep_their_precision() {
        const HUGE: u64 = 1_000_000_000_000_000_000;
        for method in [Method::Exact, Method::Matpow] {
            assert_eq!(solved(1, HUGE + 1, &[1.0, 10.0], method), [10.0, 1.0]);
            assert!((solved(100, u64::MAX, &[1.0, 2.0, 6.0], method)[0] - 3.0).abs() < 1e-12);
            // One swap changes nothing that an f64 can hold, and yet the distance from the mean falls by e.
            assert!((solved(HUGE, HUGE, &[1.0, -1.0], method)[0] - (-1f64).exp()).abs() < 1e-12);
        }
    }

    #[test]
    fn a_wrong_score_is_caught() {
        let problem = Problem::example(10, 5, 3).unwrap();
        for error in [1e-8, f64::NAN] {
            let mut scores = problem.exact();
            scores[2] += error;
            assert!(problem.verify(Method::Matpow, &scores).is_err());
        }
    }
}
