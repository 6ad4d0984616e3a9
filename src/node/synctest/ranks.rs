//! The barrier of an MPI job, and the ranks that hold it up.
//!
//! All ranks leave a barrier together, so its latency cannot tell who was late. What can is each rank's
//! time for a fixed piece of work, and the time that it spends off its CPU while the others spin.

use std::hint::black_box;
use std::time::{Duration, Instant};

use nix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use super::TAIL;
use crate::data::random::mix;
use crate::device::cpu;
use crate::error::{Context, Error, Result};
use crate::net::group::Identity;
use crate::net::mpi::World;
use crate::process::phase;
use crate::report::Measurement;
use crate::timing::{Series, Stats, timed};

/// A straggler must be late in most of this many parts of the run, so one hiccup does not make one.
const PARTS: usize = 10;
/// The length of the fixed piece of work: some tens of microseconds.
const STEPS: usize = 10_000;
/// A straggler's own time is this many times the typical rank's, and this much longer.
const RATIO: f64 = 2.0;
const MARGIN_US: f64 = 10.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Rank {
    pub rank: usize,
    pub host: String,
    /// Of its time in the barrier.
    #[serde(flatten)]
    pub stats: Stats,
    pub work_us: f64,
    /// For each barrier.
    pub off_cpu_us: f64,
    pub straggler: bool,
}

#[derive(Clone, Serialize)]
pub struct Job {
    pub library: Identity,
    pub oversubscribed: bool,
    pub ranks: Vec<Rank>,
    pub stragglers: Vec<usize>,
}

/// The measurement is of the slowest rank in each barrier.
pub fn measure(world: &World, trials: Option<usize>) -> Result<(Job, Measurement)> {
    phase("timing MPI's barrier");
    let barriers = |count: usize| (0..count).map(|_| Ok(timed(|| world.barrier())?.1)).collect::<Result<Vec<f64>>>();
    verify_barrier(world)?;
    barriers(2)?;
    let pace_us = world.maximum(&[Stats::of(barriers(TAIL.fewest)?).mean_us])?[0];
    let count = Series { trials, ..TAIL }.count_at(pace_us);
    let (mut waits, mut work, mut off_cpu) = (Vec::new(), Vec::new(), Vec::new());
    while waits.len() < count {
        for _ in 0..5 {
            work.push(timed(|| Ok((0..STEPS).fold(black_box(0), |bits, _| mix(bits))))?.1);
        }
        world.barrier()?;
        let (part, start, used) = (count.div_ceil(PARTS).min(count - waits.len()), Instant::now(), cpu_time()?);
        waits.extend(barriers(part)?);
        off_cpu.push(start.elapsed().saturating_sub(cpu_time()? - used).as_secs_f64() * 1e6 / part as f64);
    }
    let slowest = Stats::of(world.maximum(&waits)?);
    let mine = Rank {
        rank: world.rank(),
        host: world.hosts()[world.rank()].clone(),
        stats: Stats::of(waits),
        work_us: Stats::of(work).median_us,
        off_cpu_us: Stats::of(off_cpu).median_us,
        straggler: false,
    };
    let records = world.all_gather_uneven(&serde_json::to_vec(&mine)?)?;
    let ranks = records.iter().map(|record| serde_json::from_slice(record).context("MPI garbled the timings"));
    let mut ranks: Vec<Rank> = ranks.collect::<Result<_>>()?;
    let oversubscribed = world.oversubscribed();
    let stragglers = mark_stragglers(&mut ranks, oversubscribed);
    let measurement = Measurement::verified("mpi-barrier", world.size() as u64, 0, &cpu(), slowest);
    Ok((Job { library: world.identity().clone(), oversubscribed, ranks, stragglers }, measurement))
}

/// The first rank and then the last comes late, and no other may leave the barrier before it.
fn verify_barrier(world: &World) -> Result<()> {
    const DELAY: Duration = Duration::from_millis(10);
    for late in [0, world.size() - 1] {
        // No rank is through the reduction before all have read their clocks, so the clocks need not agree.
        let start = Instant::now();
        world.maximum(&[0.0])?;
        if world.rank() == late {
            std::thread::sleep(DELAY);
        }
        world.barrier()?;
        let left_early = start.elapsed() < DELAY.mul_f64(0.9);
        if world.maximum(&[f64::from(u8::from(left_early))])?[0] > 0.0 {
            return Err(Error::no(format!(
                "wrong result: a rank passed MPI's barrier before rank {late} had reached it"
            )));
        }
    }
    Ok(())
}

fn cpu_time() -> Result<Duration> {
    Ok(clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID)?.into())
}

fn mark_stragglers(ranks: &mut [Rank], oversubscribed: bool) -> Vec<usize> {
    // Ranks that share CPUs are off them by design.
    let own = |rank: &Rank| rank.work_us + if oversubscribed { 0.0 } else { rank.off_cpu_us };
    let mut times: Vec<f64> = ranks.iter().map(own).collect();
    times.sort_by(f64::total_cmp);
    let typical = times[(times.len() - 1) / 2];
    for rank in &mut *ranks {
        rank.straggler = own(rank) > (RATIO * typical).max(typical + MARGIN_US);
    }
    ranks.iter().filter(|rank| rank.straggler).map(|rank| rank.rank).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(times: &[(f64, f64)], oversubscribed: bool) -> Vec<usize> {
        let rank = |(rank, &(work_us, off_cpu_us))| Rank {
            rank,
            host: String::new(),
            stats: Stats::default(),
            work_us,
            off_cpu_us,
            straggler: false,
        };
        mark_stragglers(&mut times.iter().enumerate().map(rank).collect::<Vec<_>>(), oversubscribed)
    }

    #[test]
    fn a_slow_or_absent_rank_is_named_even_among_two() {
        assert_eq!(named(&[(30.0, 0.0), (90.0, 0.0)], false), [1]);
        assert_eq!(named(&[(30.0, 500.0), (31.0, 0.0), (35.0, 1.0)], false), [0]);
    }

    #[test]
    fn small_differences_and_shared_cpus_name_nobody() {
        assert!(named(&[(30.0, 0.0), (45.0, 2.0)], false).is_empty());
        assert!(named(&[(2.0, 0.0), (6.0, 0.0)], false).is_empty());
        assert!(named(&[(30.0, 500.0), (31.0, 0.0)], true).is_empty());
    }
}
