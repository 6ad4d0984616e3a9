//! Timing and verifying broadcasts of each size.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Group, Layout};
use crate::data::random::bits;
use crate::device::Hardware;
use crate::error::{Error, Result};
use crate::process::phase;
use crate::report::Measurement;
use crate::sink::{Sink, Unit};
use crate::timing::Stats;

/// How often to repeat a broadcast when the user has not said: fewer times if it is slow.
struct Repeats {
    fewest: usize,
    most: usize,
    budget: Duration,
}

/// Enough to go round a library's ring of buffers, whose first page faults would weigh on the average.
const WARM_UP: Repeats = Repeats { fewest: 1, most: 10_000, budget: Duration::from_millis(20) };
const TIMED: Repeats = Repeats { fewest: 8, most: 1000, budget: Duration::from_millis(150) };

/// The ranks meet after filling or checking this much, so that a huge message is not taken for a stall.
const STRIDE: usize = 64 << 20;

/// A slow rank takes this many times as long as the typical one. A tree's deepest leaf takes twice as long.
const SLOW_RATIO: f64 = 3.0;
/// And this many microseconds longer: with a CPU for each rank, and without.
const SLOW_MARGIN_US: [f64; 2] = [10.0, 1000.0];
/// And it does so over at least this many iterations, at this many sizes or all of them.
const SLOW_ITERATIONS: usize = 5;
const SLOW_SIZES: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
pub struct Sweep {
    pub sizes: Vec<usize>,
    pub iterations: Option<usize>,
    pub warmup: Option<usize>,
    /// Whether to report the time of each iteration.
    pub keep_iterations: bool,
}

#[derive(Serialize)]
pub struct Timings {
    pub sizes: Vec<SizeTiming>,
    pub slow_ranks: Vec<SlowRank>,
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

/// The figures are those of the largest size at which the rank was slow.
#[derive(Serialize)]
pub struct SlowRank {
    pub rank: usize,
    pub host: String,
    pub bytes: u64,
    pub median_us: f64,
    pub typical_us: f64,
}

/// One rank's own times at one size.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Own {
    p25_us: f64,
    median_us: f64,
    mean_us: f64,
}

impl Sweep {
    /// What a rank needs for its times, the slowest ones and a sorted copy.
    pub(super) fn bytes_of_samples(&self) -> u128 {
        let lists = 3 + if self.keep_iterations { self.sizes.len() } else { 0 };
        8 * lists as u128 * self.iterations.max(self.warmup).unwrap_or(0) as u128
    }

    pub(super) fn run(&self, group: &mut dyn Group, sink: &dyn Sink) -> Result<Timings> {
        let bar = (group.rank() == 0).then(|| sink.progress("bcast", self.sizes.len() as u64, Unit::Steps));
        let mut sizes = Vec::new();
        let mut slow = BTreeMap::<usize, Vec<SlowRank>>::new();
        let mut seed = 0;
        for &size in &self.sizes {
            seed += 1;
            verify(group, size, seed)?;
            phase(format!("timing a broadcast of {size} bytes"));
            repeat(group, size, self.warmup, &WARM_UP)?;
            let mine = repeat(group, size, self.iterations, &TIMED)?;
            // Libraries change path once they have seen a buffer, so check the path that was timed too.
            for _ in 0..if size < STRIDE { 2 } else { 1 } {
                seed += 1;
                verify(group, size, seed)?;
            }

            let slowest = group.maximum(&mine)?;
            let Stats { p25_us, median_us, mean_us, .. } = Stats::of(mine);
            let owns = group.exchange(&Own { p25_us, median_us, mean_us })?;
            if slowest.len() >= SLOW_ITERATIONS {
                for rank in slow_ranks(group.layout(), size, &owns) {
                    slow.entry(rank.rank).or_default().push(rank);
                }
            }
            let iterations_us = if self.keep_iterations { slowest.clone() } else { Vec::new() };
            let stats = Stats::of(slowest);
            sizes.push(SizeTiming {
                bytes: size as u64,
                stats,
                gb_per_s: if stats.median_us > 0.0 { size as f64 / stats.median_us / 1e3 } else { 0.0 },
                osu_avg_us: owns.iter().map(|own| own.mean_us).sum::<f64>() / owns.len() as f64,
                iterations_us,
            });
            bar.iter().for_each(|bar| bar.advance(1));
        }
        let persistent = slow.into_values().filter(|sightings| sightings.len() >= SLOW_SIZES.min(sizes.len()));
        Ok(Timings { slow_ranks: persistent.filter_map(|mut sightings| sightings.pop()).collect(), sizes })
    }
}

impl Timings {
    pub fn measurements(&self, layout: &Layout) -> Vec<Measurement> {
        let hardware = Hardware::on_host(layout.medium());
        let measurement = |size: &SizeTiming| {
            Measurement::verified("bcast", size.bytes, size.bytes, &hardware, size.stats)
                .param("backend", layout.backend)
                .param("ranks", layout.ranks)
                .param("root", layout.root)
        };
        self.sizes.iter().map(measurement).collect()
    }
}

/// This rank's time for each of `count` broadcasts, or else of as many as `default` allows.
fn repeat(group: &mut dyn Group, size: usize, count: Option<usize>, default: &Repeats) -> Result<Vec<f64>> {
    let most = count.unwrap_or(default.most);
    let mut times = Vec::with_capacity(most);
    let began = Instant::now();
    while times.len() < most {
        for _ in 0..count.unwrap_or(times.len().clamp(1, most - times.len())) {
            times.push(group.time_broadcast(size)?.as_nanos() as f64 / 1e3);
        }
        // Every rank must come to the same decision.
        let spent = group.maximum(&[began.elapsed().as_secs_f64()])?[0];
        if times.len() >= default.fewest && spent >= default.budget.as_secs_f64() {
            break;
        }
    }
    Ok(times)
}

/// Broadcasts the bytes of `seed` to ranks that hold their complement, so that no byte is right by luck.
fn verify(group: &mut dyn Group, size: usize, seed: u64) -> Result<()> {
    phase(format!("verifying a broadcast of {size} bytes"));
    let strides = || (0..size).step_by(STRIDE).map(|start| start..size.min(start + STRIDE));
    let flip = if group.is_root() { 0 } else { u64::MAX };
    for stride in strides() {
        fill(&mut group.message(size)[stride.clone()], seed, stride.start, flip);
        group.barrier()?;
    }
    group.broadcast(size)?;
    let mut wrong = None;
    for stride in strides() {
        wrong = wrong.or_else(|| first_wrong(&group.message(size)[stride.clone()], seed, stride.start));
        group.barrier()?;
    }
    group.agree(wrong.map_or(Ok(()), |offset| {
        Err(Error::no(format!("a broadcast of {size} bytes delivered a wrong byte at offset {offset}")))
    }))
}

/// Writes the part of a pattern that begins at `offset`, a multiple of 8.
fn fill(bytes: &mut [u8], seed: u64, offset: usize, flip: u64) {
    let word = |index: usize| (bits(seed, (offset / 8 + index) as u64) ^ flip).to_le_bytes();
    let (words, tail) = bytes.as_chunks_mut();
    words.iter_mut().enumerate().for_each(|(index, bytes)| *bytes = word(index));
    tail.copy_from_slice(&word(words.len())[..tail.len()]);
}

fn first_wrong(bytes: &[u8], seed: u64, offset: usize) -> Option<usize> {
    let mut expected = [0; 4096];
    bytes.chunks(expected.len()).zip((offset..).step_by(expected.len())).find_map(|(block, offset)| {
        let expected = &mut expected[..block.len()];
        fill(expected, seed, offset, 0);
        (block != expected).then(|| offset + block.iter().zip(expected).take_while(|(a, b)| a == b).count())
    })
}

/// The receivers that are far behind the typical one in three iterations out of four. The root is
/// left out: it either waits for nobody or for everybody.
fn slow_ranks(layout: &Layout, size: usize, owns: &[Own]) -> Vec<SlowRank> {
    let receivers = || owns.iter().enumerate().filter(|&(rank, _)| rank != layout.root);
    let mut medians: Vec<f64> = receivers().map(|(_, own)| own.median_us).collect();
    medians.sort_unstable_by(f64::total_cmp);
    let Some(&typical_us) = medians.get(medians.len().saturating_sub(1) / 2) else {
        return Vec::new();
    };
    let limit = (SLOW_RATIO * typical_us).max(typical_us + SLOW_MARGIN_US[usize::from(layout.oversubscribed)]);
    let describe = |(rank, own): (usize, &Own)| {
        let host = layout.hosts[rank].clone();
        SlowRank { rank, host, bytes: size as u64, median_us: own.median_us, typical_us }
    };
    receivers().filter(|(_, own)| own.p25_us > limit).map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pattern_does_not_depend_on_how_it_is_cut() {
        let mut whole = vec![0; 10_003];
        fill(&mut whole, 7, 0, 0);
        assert_eq!(first_wrong(&whole[4104..], 7, 4104), None);
        assert!(first_wrong(&whole, 8, 0).is_some_and(|offset| offset < 8));
        for offset in [0, 4095, 4096, 10_002] {
            whole[offset] ^= 1;
            assert_eq!(first_wrong(&whole, 7, 0), Some(offset));
            whole[offset] ^= 1;
        }
    }

    #[test]
    fn only_a_receiver_that_is_nearly_always_far_behind_is_slow() {
        let slow = |oversubscribed, times: &[(f64, f64)]| {
            let hosts = (0..times.len()).map(|rank| format!("node{rank}")).collect();
            let layout = Layout { ranks: times.len(), backend: "mpi", library: None, root: 0, hosts, oversubscribed };
            let own = |&(p25_us, median_us)| Own { p25_us, median_us, mean_us: median_us };
            let owns: Vec<Own> = times.iter().map(own).collect();
            slow_ranks(&layout, 8, &owns).into_iter().map(|slow| slow.host).collect::<Vec<_>>()
        };
        let times = [(900.0, 900.0), (9.0, 10.0), (80.0, 90.0), (10.0, 90.0), (9.0, 10.0), (20.0, 20.0)];
        assert_eq!(slow(false, &times), ["node2"]);
        assert!(slow(true, &times).is_empty());
        assert!(slow(false, &times[..1]).is_empty() && slow(false, &times[1..3]).is_empty());
        assert!(slow(false, &[(0.1, 0.1), (0.2, 0.2), (5.0, 5.0)]).is_empty());
    }
}
