//! What is known of a stretch of keys, and the pivot that splits it.

use super::super::{TASK, extent_in_parallel, extent_of};
use super::network;
use super::vectors::Vectors;
use crate::compute::radix::order::Word;
use crate::data::random::mix;

/// Keys that have been through this many lopsided partitions defeat the samples, and go to the standard library's sort.
const MOST_LOPSIDED: u8 = 12;
/// A partition is lopsided if it takes away less than one key in this many.
const LOPSIDED_SHARE: usize = 8;
/// The keys that are sampled from a stretch that is longer than a task, and from a shorter one.
const MANY_SAMPLES: usize = 63;
const FEW_SAMPLES: usize = 15;

/// No key is below `low` or above `high`, but neither need be a key.
#[derive(Clone, Copy)]
pub struct Bounds<K> {
    pub low: K,
    pub high: K,
    /// How many lopsided partitions these keys were on the long side of.
    pub lopsided: u8,
}

pub enum Step<K> {
    AllEqual,
    /// The pivot is below the upper bound.
    Partition(K),
    GiveUp,
}

impl<K: Word> Bounds<K> {
    pub fn unknown() -> Self {
        Self { low: K::zeroed(), high: K::MAX, lopsided: 0 }
    }

    /// Those of the `lower` keys up to `pivot`, and of the rest of `len`.
    pub fn split(self, pivot: K, lower: usize, len: usize) -> (Self, Self) {
        let lopsided = |taken_away: usize| self.lopsided + u8::from(taken_away < len / LOPSIDED_SHARE);
        (
            Self { high: pivot, lopsided: lopsided(len - lower), ..self },
            Self { low: K::truncate(pivot.into() + 1), lopsided: lopsided(lower), ..self },
        )
    }

    /// For many keys: the median of a sample.
    pub fn step_by_sample<V: Vectors>(&mut self, cpu: V, keys: &[K]) -> Step<K> {
        let count = if keys.len() > TASK { MANY_SAMPLES } else { FEW_SAMPLES };
        if self.low == self.high {
            return Step::AllEqual;
        }
        let (mut drawn, mut samples) = ([K::zeroed(); network::MOST_KEYS], [K::zeroed(); network::MOST_KEYS]);
        // One from anywhere in each stratum, so that keys with a period are sampled fairly.
        let stratum = keys.len() / count;
        for (number, sample) in drawn[..count].iter_mut().enumerate() {
            let within = (u128::from(mix((keys.len() + number) as u64)) * stratum as u128) >> 64;
            *sample = keys[number * stratum + within as usize];
        }
        network::sort(cpu, &drawn, count, *self, &mut samples);
        self.step_around(cpu, keys, samples[count / 2], &samples[..count])
    }

    /// For keys in the L1 cache, where a sample costs as much as a partition. Such near neighbours in the order are
    /// taken to be evenly spread, until a partition shows that they are not.
    pub fn step_by_range<V: Vectors>(&mut self, cpu: V, keys: &[K]) -> Step<K> {
        if self.low == self.high {
            return Step::AllEqual;
        }
        if self.lopsided == 0 {
            return Step::Partition(self.middle(keys.len(), network::capacity::<V, K>()));
        }
        let samples: [K; 9] = std::array::from_fn(|number| keys[(2 * number + 1) * keys.len() / 18]);
        let median = |[a, b, c]: [K; 3]| a.min(b).max(a.max(b).min(c));
        let medians = std::array::from_fn(|third| median([samples[third], samples[third + 3], samples[third + 6]]));
        self.step_around(cpu, keys, median(medians), &samples)
    }

    /// Near the middle of the range, and placed so that even keys end in networks that are nearly full.
    fn middle(self, len: usize, network_capacity: usize) -> K {
        let networks = len.div_ceil(network_capacity * 7 / 8);
        let share = (networks / 2) as f64 / networks as f64;
        K::truncate(self.low.into() + (self.high.minus(self.low).into() as f64 * share) as u64)
    }

    /// The median and its equals join the shorter side. A common key thus ends up alone, where it needs no more work.
    fn step_around<V: Vectors>(&mut self, cpu: V, keys: &[K], median: K, samples: &[K]) -> Step<K> {
        let below = samples.iter().filter(|&&sample| sample < median).count();
        let above = samples.iter().filter(|&&sample| sample > median).count();
        if below + above == 0 {
            (self.low, self.high) = extent(cpu, keys);
        }
        if self.low == self.high {
            Step::AllEqual
        } else if self.lopsided >= MOST_LOPSIDED {
            Step::GiveUp
        } else if below > above || median == self.high {
            Step::Partition(median.minus(K::truncate(1)))
        } else {
            Step::Partition(median)
        }
    }
}

fn extent<V: Vectors, K: Word>(cpu: V, keys: &[K]) -> (K, K) {
    let extent = |keys: &[K]| {
        cpu.run(
            #[inline(always)]
            || extent_of(keys, |key| key),
        )
    };
    extent_in_parallel(keys, extent)
}
