//! The middle of a fleet's times, and how far from it a healthy one may lie.

use std::collections::HashMap;

use super::load::{Run, Sample};

/// A bound on the share of healthy fleets in which any time at all is beyond its allowance.
const FALSE_ALARMS: f64 = 0.02;
/// Few hosts tell little about their scatter. That doubt alone raises the allowance no further than this many percent,
/// which is six times the 2% by which healthy nodes differ, and still well short of a fifth.
const WIDEST_FOR_DOUBT: f64 = 12.0;
/// However widely a fleet scatters, a time that is further than this many percent from the median stands out.
const WIDEST: f64 = 20.0;

#[derive(Clone, Copy)]
pub struct Centre<'a> {
    pub median: &'a Sample,
    pub allowed_percent: f64,
}

impl<'a> Centre<'a> {
    /// Each host counts once, however many GPUs it has. `judged` times are judged in all, of every measurement,
    /// and each is another chance for a false alarm.
    pub fn of(samples: &[&'a Sample], runs: &[Run], judged: usize) -> Self {
        let mut times_of_host = HashMap::<usize, f64>::new();
        samples.iter().for_each(|sample| *times_of_host.entry(runs[sample.run].voter).or_default() += 1.0);
        let weight = |sample: &Sample| 1.0 / times_of_host[&runs[sample.run].voter];
        let mut weighted: Vec<_> = samples.iter().map(|&sample| (sample, weight(sample))).collect();
        let median = lower_median(&mut weighted, |sample| sample.point.median_us);
        let distance = |sample: &Sample| (sample.point.median_us / median.point.median_us).ln().abs();
        // The median distance, scaled to the standard deviation of normal values.
        let deviation = 1.4826 * distance(lower_median(&mut weighted, distance));
        Self { median, allowed_percent: (10.0 * allowance(deviation, times_of_host.len(), judged)).round() / 10.0 }
    }
}

/// Of two middle times the faster is taken, so that where half of a fleet is slow, that half is named.
fn lower_median<'a>(weighted: &mut [(&'a Sample, f64)], key: impl Fn(&Sample) -> f64) -> &'a Sample {
    const ROUNDING: f64 = 1e-6;
    weighted.sort_unstable_by(|a, b| key(a.0).total_cmp(&key(b.0)));
    let mut left = weighted.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
    let reaches_half = |(_, weight): &&(_, f64)| {
        left -= weight;
        left < ROUNDING
    };
    weighted.iter().find(reaches_half).expect("there are samples").0
}

/// Percent, given the `deviation` of the logarithms that so many hosts show.
fn allowance(deviation: f64, hosts: usize, judged: usize) -> f64 {
    // A median distance tells as much as a standard deviation of two fifths as many values.
    let freedom = (0.4 * (hosts as f64 - 1.0)).max(1.0);
    let surprise = (judged as f64 / FALSE_ALARMS).ln();
    // Where the tails of the normal distribution, and of Student's, have fallen below 1 in e^surprise.
    let normal = (2.0 * surprise).sqrt();
    let student = (freedom * (2.0 * surprise / freedom).exp_m1()).sqrt();
    let percent = |deviations: f64| 100.0 * (deviations * deviation).exp_m1();
    let at_most = percent(student).min(WIDEST_FOR_DOUBT);
    let at_least = percent(normal / (1.0 + 2.0 / freedom));
    at_most.max(at_least).min(WIDEST)
}
