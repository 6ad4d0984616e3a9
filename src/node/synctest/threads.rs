//! Barriers between CPU threads.

use std::sync::Barrier;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use super::sample;
use crate::device::cpu;
use crate::error::{Context, Error, Result};
use crate::process::together;
use crate::report::Measurement;
use crate::timing::{Stats, timed};

/// A waiting thread gives way after this many turns, in case the one that it waits for shares its CPU.
const SPINS: usize = 2000;

/// A counter on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicUsize);

/// A barrier whose threads spin, as OpenMP's do, and one whose threads sleep.
pub fn measure(threads: usize, trials: Option<usize>) -> Result<[Measurement; 2]> {
    let (arrived, opened) = (Counter::default(), Counter::default());
    let spin = |round: usize| {
        if arrived.0.fetch_add(1, AcqRel) + 1 == round * threads {
            return opened.0.store(round, Release);
        }
        for turn in (0..).take_while(|_| opened.0.load(Acquire) < round) {
            if turn < SPINS { std::hint::spin_loop() } else { thread::yield_now() }
        }
    };
    let sleeping = Barrier::new(threads);
    let sleep = |_| {
        sleeping.wait();
    };
    let row = |wait: &str, stats| {
        Measurement::verified("thread-barrier", threads as u64, 0, &cpu(), stats).param("wait", wait)
    };
    Ok([row("spin", time(threads, trials, &spin)?), row("sleep", time(threads, trials, &sleep)?)])
}

/// Times `barrier`, which takes the number of the round, from 1, on the first of `threads`.
fn time(threads: usize, trials: Option<usize>, barrier: &(dyn Fn(usize) + Sync)) -> Result<Stats> {
    let reached: Vec<Counter> = (0..threads).map(|_| Counter::default()).collect();
    let (last_round, leaked) = (AtomicUsize::new(usize::MAX), AtomicBool::new(false));
    let pass = |thread: usize, round: usize| {
        reached[thread].0.store(round, Relaxed);
        let waited = timed(|| {
            barrier(round);
            Ok(())
        });
        // Looking costs a cache miss, so it is done too seldom to reach the 99th percentile.
        if round % 256 == 1 && reached.iter().any(|other| other.0.load(Relaxed) < round) {
            leaked.store(true, Relaxed);
        }
        Ok(waited?.1)
    };
    let follow = |follower: usize| {
        let rounds = (1..).take_while(|&round| round <= last_round.load(Relaxed));
        rounds.for_each(|round| drop(pass(1 + follower, round)));
    };
    let lead = || {
        let mut round = 0;
        let stats = sample("a barrier between threads", trials, || {
            round += 1;
            pass(0, round)
        });
        last_round.store(round + 1, Relaxed);
        pass(0, round + 1).and(stats)
    };
    let (_, stats) = together(threads - 1, follow, lead).with_context(|| format!("a barrier of {threads} threads"))?;
    if leaked.into_inner() {
        return Err(Error::no("wrong result: a thread passed the barrier before all had reached it"));
    }
    Ok(stats)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_barrier_that_does_not_hold_is_caught() {
        // The second thread stays in its first round until the first thread is well past that.
        let (leader, released) = (thread::current().id(), Barrier::new(2));
        let leaky = |round| {
            if round == if thread::current().id() == leader { 300 } else { 1 } {
                released.wait();
            }
        };
        assert!(time(2, Some(400), &leaky).unwrap_err().message.contains("before all had reached it"));
    }
}
