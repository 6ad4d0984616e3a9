//! A stable radix sort on all cores.
//!
//! Keys are partitioned by the leading bits of their distance from the least key, until a part
//! fits in a core's cache. There two passes order the next 22 bits or so, which settles nearly all
//! keys of any width; those that still tie go round again.

mod histogram;
mod run;
mod scatter;

pub use histogram::histogram;

use bytemuck::Pod;
use rayon::prelude::*;

use super::order::{Order, Word, width};
use crate::report::Progress;
use run::Run;

/// Up to this many items are sorted by insertion.
const TINY: usize = 24;
/// The most bytes that are sorted without partitioning them first, and the bytes that a part should have.
const CACHED_BYTES: usize = 256 << 10;
const PART_BYTES: usize = 64 << 10;
const MOST_BITS: u32 = 11;
/// The fewest items that are worth another thread.
const TASK: usize = 1 << 16;

type Counters = [[u32; 1 << MOST_BITS]; 2];

/// `progress` advances by twice the length.
pub fn sort<K: Word, V: Pod + Send + Sync>(keys: &mut [K], values: &mut [V], order: Order, progress: &dyn Progress) {
    let run = Run { keys, values };
    if order.dtype.is_float() {
        Sorter::<true> { order, progress, len: run.len() }.start(run);
    } else {
        Sorter::<false> { order, progress, len: run.len() }.start(run);
    }
}

#[derive(Clone, Copy)]
struct Sorter<'a, const FLOAT: bool> {
    order: Order,
    progress: &'a dyn Progress,
    len: usize,
}

/// Which of two equally long runs is to hold the result.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Same,
    Spare,
}

impl Target {
    /// The same place, once the runs have changed roles.
    fn swapped(self) -> Self {
        if self == Self::Same { Self::Spare } else { Self::Same }
    }
}

impl<const FLOAT: bool> Sorter<'_, FLOAT> {
    #[inline(always)]
    fn ordinal<K: Word>(self, key: K) -> K {
        self.order.ordinal::<K, FLOAT>(key)
    }

    fn start<K: Word, V: Pod + Send + Sync>(self, run: Run<K, V>) {
        let in_order =
            |start: usize| run.keys[start..self.len.min(start + TASK + 1)].is_sorted_by_key(|&key| self.ordinal(key));
        if (0..self.len.div_ceil(TASK)).into_par_iter().all(|task| in_order(task * TASK)) {
            return self.progress.advance(2 * self.len as u64);
        }
        let (mut keys, mut values) = (bytemuck::zeroed_vec(self.len), bytemuck::zeroed_vec(self.len));
        self.sort(run, Run { keys: &mut keys, values: &mut values }, Target::Same);
    }

    fn sort<K: Word, V: Pod + Send + Sync>(self, mut run: Run<K, V>, mut spare: Run<K, V>, target: Target) {
        let (len, bytes) = (run.len(), run.len() * size_of::<(K, V)>());
        if bytes <= CACHED_BYTES {
            self.sort_in_cache(run, spare, target, &mut [[0; _]; 2]);
            return self.progress.advance(len as u64);
        }
        let extents = run.keys.par_chunks(TASK).map(|keys| self.extent(keys));
        let (low, high) = extents.reduce(|| (K::MAX, K::zeroed()), |a, b| (a.0.min(b.0), a.1.max(b.1)));
        let range = width(high.minus(low).into());
        if range == 0 {
            if target == Target::Spare {
                spare.copy_from(&run);
            }
            return self.progress.advance(len as u64);
        }
        let bits = width((bytes / PART_BYTES - 1) as u64).clamp(6, MOST_BITS).min(range);
        let part_of = move |key: K| (self.ordinal(key).minus(low) >> (range - bits)).into() as usize;
        let progress = if len == self.len { self.progress } else { &() };
        let lens = scatter::partition(&run, spare.part(0..len), 1 << bits, part_of, progress);
        let parts = lens.into_iter().filter(|&len| len > 0).map(|len| (spare.split_off(len), run.split_off(len)));
        parts.collect::<Vec<_>>().into_par_iter().for_each(|(run, spare)| self.sort(run, spare, target.swapped()));
    }

    fn extent<K: Word>(self, keys: &[K]) -> (K, K) {
        crate::device::vectorised(
            #[inline(always)]
            || {
                let (mut low, mut high) = (K::MAX, K::zeroed());
                for &key in keys {
                    (low, high) = (low.min(self.ordinal(key)), high.max(self.ordinal(key)));
                }
                (low, high)
            },
        )
    }

    fn sort_in_cache<'r, K: Word, V: Pod + Send + Sync>(
        self,
        mut run: Run<'r, K, V>,
        mut spare: Run<'r, K, V>,
        target: Target,
        counters: &mut Counters,
    ) {
        // Copying also brings the spare run into the cache, faster than scattered writes would.
        if target == Target::Spare {
            spare.copy_from(&run);
            std::mem::swap(&mut run, &mut spare);
        }
        let len = run.len();
        if len <= TINY {
            return self.sort_by_insertion(run);
        }
        let (low, high) = self.extent(run.keys);
        let range = width(high.minus(low).into());
        if range == 0 {
            return;
        }
        let bits = width(len as u64).min(MOST_BITS).min(range.div_ceil(2));
        let shift = range.saturating_sub(2 * bits);
        let prefix = move |key: K| (self.ordinal(key).minus(low) >> shift).into() as usize;
        scatter::two_passes(&mut run, &mut spare, bits, prefix, counters);
        if shift == 0 {
            return;
        }
        let mut start = 0;
        while let Some(skipped) = run.keys[start..].windows(2).position(|pair| prefix(pair[0]) == prefix(pair[1])) {
            start += skipped;
            let tied = prefix(run.keys[start]);
            let end = start + run.keys[start..].iter().take_while(|&&key| prefix(key) == tied).count();
            self.sort_in_cache(run.part(start..end), spare.part(start..end), Target::Same, counters);
            start = end;
        }
    }

    fn sort_by_insertion<K: Word, V: Pod>(self, Run { keys, values }: Run<K, V>) {
        for next in 1..keys.len() {
            let (key, value, mut at) = (keys[next], values[next], next);
            while at > 0 && self.ordinal(keys[at - 1]) > self.ordinal(key) {
                (keys[at], values[at]) = (keys[at - 1], values[at - 1]);
                at -= 1;
            }
            (keys[at], values[at]) = (key, value);
        }
    }
}
