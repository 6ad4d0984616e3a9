//! A stable radix sort on all cores.
//!
//! Keys are partitioned by the leading bits of their distance from the least key, until a part
//! fits in a core's cache. There two passes order the next 22 bits or so, which settles nearly all
//! keys of any width; those that still tie go round again.
//!
//! For keys without values, on a CPU with AVX2 or AVX-512, [`quick`] is faster and needs no second copy.

mod histogram;
#[cfg(target_arch = "x86_64")]
mod quick;
mod run;
mod scatter;

pub use histogram::histogram;

use bytemuck::Pod;

use super::order::{Order, Word, width};
use crate::device::vectorised;
use crate::error::Result;
use crate::process::{parallel, require_memory};
use crate::sink::Progress;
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
pub fn sort<K: Word, V: Pod + Send + Sync>(
    keys: &mut [K],
    values: &mut [V],
    order: Order,
    progress: &dyn Progress,
) -> Result<()> {
    let run = Run { keys, values };
    if order.dtype.is_float() {
        Sorter::<true> { order, progress, len: run.len() }.start(run)
    } else {
        Sorter::<false> { order, progress, len: run.len() }.start(run)
    }
}

/// The least and the greatest ordinal.
fn extent<K: Word>(keys: &[K], ordinal: impl Fn(K) -> K + Copy + Sync) -> (K, K) {
    let extent = |keys: &[K]| {
        vectorised(
            #[inline(always)]
            || extent_of(keys, ordinal),
        )
    };
    extent_in_parallel(keys, extent)
}

/// That of all the keys, from what `extent` finds of each stretch.
fn extent_in_parallel<K: Word>(keys: &[K], extent: impl Fn(&[K]) -> (K, K) + Sync) -> (K, K) {
    if keys.len() <= TASK {
        return extent(keys);
    }
    parallel::map(keys.chunks(TASK), extent).into_iter().fold((K::MAX, K::zeroed()), widest)
}

/// The same on this thread, in the caller's instructions.
#[inline(always)]
fn extent_of<K: Word>(keys: &[K], ordinal: impl Fn(K) -> K) -> (K, K) {
    let (mut low, mut high) = (K::MAX, K::zeroed());
    for &key in keys {
        (low, high) = (low.min(ordinal(key)), high.max(ordinal(key)));
    }
    (low, high)
}

fn widest<K: Word>(a: (K, K), b: (K, K)) -> (K, K) {
    (a.0.min(b.0), a.1.max(b.1))
}

#[derive(Clone, Copy)]
struct Sorter<'a, const FLOAT: bool> {
    order: Order,
    progress: &'a dyn Progress,
    len: usize,
}

/// Ordinals are within `bits` bits above `low`.
#[derive(Clone, Copy)]
struct Bounds<K> {
    low: K,
    bits: u32,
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

    fn start<K: Word, V: Pod + Send + Sync>(self, run: Run<K, V>) -> Result<()> {
        let in_order =
            |start: usize| run.keys[start..self.len.min(start + TASK + 1)].is_sorted_by_key(|&key| self.ordinal(key));
        if parallel::find_first(self.len.div_ceil(TASK), &|task| (!in_order(task * TASK)).then_some(task)).is_none() {
            self.progress.advance(2 * self.len as u64);
            return Ok(());
        }
        #[cfg(target_arch = "x86_64")]
        if size_of::<V>() == 0 && quick::sort(run.keys, self.order, self.progress) {
            return Ok(());
        }
        let bytes = size_of_val(run.keys) + size_of_val(run.values);
        require_memory(bytes as u128, format_args!("the scratch for sorting {} keys", self.len))?;
        let (mut keys, mut values) = (bytemuck::zeroed_vec(self.len), bytemuck::zeroed_vec(self.len));
        self.sort(run, Run { keys: &mut keys, values: &mut values }, Target::Same, None);
        Ok(())
    }

    /// The `bounds` that a partition knows may be loose, but save reading the keys for them.
    fn sort<K: Word, V: Pod + Send + Sync>(
        self,
        mut run: Run<K, V>,
        mut spare: Run<K, V>,
        target: Target,
        bounds: Option<Bounds<K>>,
    ) {
        let (len, bytes) = (run.len(), run.len() * (size_of::<K>() + size_of::<V>()));
        let known = bounds.filter(|bounds| bytes <= CACHED_BYTES || bounds.bits == 0);
        let bounds = known.unwrap_or_else(|| self.bounds(run.keys));
        if bytes <= CACHED_BYTES || bounds.bits == 0 {
            self.finish(run, spare, target, bounds, &mut [[0; _]; 2]);
            return self.progress.advance(len as u64);
        }
        let bits = width((bytes / PART_BYTES - 1) as u64).clamp(6, MOST_BITS).min(bounds.bits);
        let shift = bounds.bits - bits;
        let progress = if len == self.len { self.progress } else { &() };
        let lens = scatter::partition(&run, spare.part(0..len), 1 << bits, self.prefix(bounds.low, shift), progress);
        let parts = (0..).zip(lens).filter(|&(_, len)| len > 0).map(|(part, len): (u64, _)| {
            let low = K::truncate(bounds.low.into() + (part << shift));
            (spare.split_off(len), run.split_off(len), Some(Bounds { low, bits: shift }))
        });
        parallel::each(parts, |(run, spare, bounds)| self.sort(run, spare, target.swapped(), bounds));
    }

    fn prefix<K: Word>(self, low: K, shift: u32) -> impl Fn(K) -> usize + Copy + Send + Sync {
        let order = self.order;
        move |key| (order.ordinal::<K, FLOAT>(key).minus(low) >> shift).into() as usize
    }

    fn bounds<K: Word>(self, keys: &[K]) -> Bounds<K> {
        let (low, high) = extent(keys, move |key| self.ordinal(key));
        Bounds { low, bits: width(high.minus(low).into()) }
    }

    /// Sorts items that fit in the cache, or whose keys are all equal.
    fn finish<'r, K: Word, V: Pod + Send + Sync>(
        self,
        mut run: Run<'r, K, V>,
        mut spare: Run<'r, K, V>,
        target: Target,
        bounds: Bounds<K>,
        counters: &mut Counters,
    ) {
        if bounds.bits == 0 || run.len() <= TINY {
            if bounds.bits > 0 {
                self.sort_by_insertion(run.part(0..run.len()));
            }
            if target == Target::Spare {
                spare.copy_from(&run);
            }
            return;
        }
        let bits = width(run.len() as u64).min(MOST_BITS).min(bounds.bits.div_ceil(2));
        let shift = bounds.bits.saturating_sub(2 * bits);
        let prefix = self.prefix(bounds.low, shift);
        scatter::copy_and_count(&run, &mut spare, bits, prefix, counters);
        if target == Target::Spare {
            std::mem::swap(&mut run, &mut spare);
        }
        scatter::two_passes(&mut run, &mut spare, bits, prefix, counters);
        if shift == 0 {
            return;
        }
        let mut start = 0;
        while let Some(skipped) = run.keys[start..].windows(2).position(|pair| prefix(pair[0]) == prefix(pair[1])) {
            start += skipped;
            let tied = prefix(run.keys[start]);
            let end = start + run.keys[start..].iter().take_while(|&&key| prefix(key) == tied).count();
            let bounds = self.bounds(&run.keys[start..end]);
            self.finish(run.part(start..end), spare.part(start..end), Target::Same, bounds, counters);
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
