//! Sorts unsigned numbers where they are, on all cores: a quicksort in AVX-512.
//!
//! A lopsided partition is followed by one near the middle of the keys' range, so no input takes quadratic time.

use rayon::prelude::*;

use super::avx512::{Avx512, network_len};
use super::{TASK, extent};
use crate::compute::radix::order::Word;
use crate::sink::Progress;

/// Up to this many keys move back and forth in the L1 cache, and are taken to be evenly spread.
const SMALL: usize = 4096;
const SAMPLES: usize = 63;

/// `progress` advances by twice the length.
pub fn sort<K: Word>(cpu: Avx512, keys: &mut [K], progress: &dyn Progress) {
    let share = keys.len().div_ceil(rayon::current_num_threads()).max(TASK);
    Sorter { cpu, share, progress }.sort(keys, Bounds { low: K::zeroed(), high: K::MAX, lopsided: false });
}

#[derive(Clone, Copy)]
struct Bounds<K> {
    low: K,
    high: K,
    /// Whether these keys were nearly all of the partition that made them.
    lopsided: bool,
}

impl<K: Word> Bounds<K> {
    fn tightened(self, keys: &[K]) -> Self {
        let (low, high) =
            if self.lopsided && self.low < self.high { extent(keys, |key| key) } else { (self.low, self.high) };
        Self { low, high, ..self }
    }

    /// Near the middle, and placed so that even keys end in networks that are nearly full.
    fn middle(self, len: usize) -> K {
        let networks = len.div_ceil(network_len::<K>() * 7 / 8);
        let share = (networks / 2) as f64 / networks as f64;
        K::truncate(self.low.into() + (self.high.minus(self.low).into() as f64 * share) as u64)
    }

    /// Those of the `lower` keys up to `pivot`, and of the rest.
    fn split(self, pivot: K, lower: usize, len: usize) -> (Self, Self) {
        let above = K::truncate(pivot.into() + 1);
        (
            Self { high: pivot, lopsided: len - lower < len / 16, ..self },
            Self { low: above, lopsided: lower < len / 16, ..self },
        )
    }
}

#[derive(Clone, Copy)]
struct Sorter<'a> {
    cpu: Avx512,
    /// One thread's share of all the keys.
    share: usize,
    progress: &'a dyn Progress,
}

impl Sorter<'_> {
    fn sort<K: Word>(self, keys: &mut [K], bounds: Bounds<K>) {
        let (len, bounds) = (keys.len(), bounds.tightened(keys));
        if bounds.low == bounds.high || len <= SMALL {
            if bounds.low < bounds.high {
                self.start_small(keys, bounds);
            }
            return self.progress.advance(2 * len as u64);
        }
        let pivot =
            if bounds.lopsided { bounds.middle(len) } else { self.median(keys).min(bounds.high.minus(K::truncate(1))) };
        let lower = self.partition(keys, pivot);
        let (keys, bounds) = (keys.split_at_mut(lower), bounds.split(pivot, lower, len));
        if len > TASK {
            rayon::join(|| self.sort(keys.0, bounds.0), || self.sort(keys.1, bounds.1));
        } else {
            let quiet = Self { progress: &(), ..self };
            quiet.sort(keys.0, bounds.0);
            quiet.sort(keys.1, bounds.1);
            self.progress.advance(2 * len as u64);
        }
    }

    fn median<K: Word>(self, keys: &[K]) -> K {
        let step = keys.len() / SAMPLES;
        let mut samples: [K; SAMPLES] = std::array::from_fn(|at| keys[at * step + step / 2]);
        self.cpu.network(&mut samples, None);
        samples[SAMPLES / 2]
    }

    /// Until every thread has keys of its own, each partitions a piece, and then the keys on the wrong side swap places.
    fn partition<K: Word>(self, keys: &mut [K], pivot: K) -> usize {
        let pieces = (keys.len() + self.share / 2) / self.share;
        if pieces < 2 {
            return self.cpu.partition(keys, pivot);
        }
        let piece_len = keys.len().div_ceil(pieces);
        let lowers: Vec<usize> = keys.par_chunks_mut(piece_len).map(|piece| self.cpu.partition(piece, pivot)).collect();
        let lower: usize = lowers.iter().sum();
        let (mut highs, mut lows) = (Vec::new(), Vec::new());
        for (index, (piece, own)) in keys.chunks_mut(piece_len).zip(lowers).enumerate() {
            let border = lower.saturating_sub(index * piece_len).min(piece.len());
            if border > own { &mut highs } else { &mut lows }
                .extend(piece[own.min(border)..own.max(border)].chunks_mut(TASK));
        }
        let mut swaps = Vec::new();
        while let (Some(mut high), Some(mut low)) = (highs.pop(), lows.pop()) {
            let len = high.len().min(low.len());
            swaps.extend(high.split_off_mut(..len).zip(low.split_off_mut(..len)));
            highs.extend(Some(high).filter(|rest| !rest.is_empty()));
            lows.extend(Some(low).filter(|rest| !rest.is_empty()));
        }
        swaps.into_par_iter().for_each(|(high, low)| high.swap_with_slice(low));
        lower
    }

    /// Inlined, its array would be in every frame of the recursion.
    #[inline(never)]
    fn start_small<K: Word>(self, keys: &mut [K], bounds: Bounds<K>) {
        self.sort_small(keys, &mut [K::zeroed(); SMALL][..keys.len()], false, bounds);
    }

    fn sort_small<K: Word>(self, keys: &mut [K], spare: &mut [K], to_spare: bool, bounds: Bounds<K>) {
        let len = keys.len();
        if len <= network_len::<K>() {
            return self.cpu.network(keys, to_spare.then_some(spare));
        }
        let bounds = bounds.tightened(keys);
        if bounds.low == bounds.high {
            return spare.fill(bounds.low);
        }
        let pivot = bounds.middle(len);
        let lower = self.cpu.partition_into(keys, spare, pivot);
        let (keys, spare, bounds) =
            (keys.split_at_mut(lower), spare.split_at_mut(lower), bounds.split(pivot, lower, len));
        self.sort_small(spare.0, keys.0, !to_spare, bounds.0);
        self.sort_small(spare.1, keys.1, !to_spare, bounds.1);
    }
}
