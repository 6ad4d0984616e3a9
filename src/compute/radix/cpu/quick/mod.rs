//! Sorts keys without values where they are, on all cores: a quicksort of their ordinals, in AVX-512 or AVX2.
//!
//! | Keys | Are split | Around |
//! |---|---|---|
//! | More than a thread's share | In place, by several threads | The median of a sample |
//! | More than a batch | In place | The same |
//! | A batch, which fits the L1 cache | Back and forth between two buffers | The middle of their range |
//! | Up to 16 vectors | Not at all: a network sorts them | |

mod avx2;
mod avx512;
mod bounds;
mod network;
mod ordinals;
mod partition;
#[cfg(test)]
mod tests;
mod vectors;

use std::ops::Range;

use pulp::x86::V3;

use super::TASK;
use crate::compute::radix::order::{Order, Word};
use crate::process::parallel;
use crate::sink::Progress;
use bounds::{Bounds, Step};
use vectors::Vectors;

const BATCH_BYTES: usize = 16 << 10;

/// Does nothing and returns false on a CPU without the instructions. `progress` advances by twice the length.
pub fn sort<K: Word>(keys: &mut [K], order: Order, progress: &dyn Progress) -> bool {
    if let Some(cpu) = avx512::detect() {
        sort_with(cpu, keys, order, progress);
    } else if let Some(cpu) = V3::try_new() {
        sort_with(cpu, keys, order, progress);
    } else {
        return false;
    }
    true
}

fn sort_with<V: Vectors, K: Word>(cpu: V, keys: &mut [K], order: Order, progress: &dyn Progress) {
    let noted = ordinals::from_keys(cpu, keys, order);
    let share = keys.len().div_ceil(rayon::current_num_threads()).max(TASK);
    Sorter { cpu, order, share, progress }.sort_on_all_threads(keys, Bounds::unknown());
    noted.restore(keys, order);
}

/// Takes ordinals, and turns them back into keys as soon as they are in their places, while they are in the cache.
#[derive(Clone, Copy)]
struct Sorter<'a, V> {
    cpu: V,
    order: Order,
    /// One thread's share of all the keys.
    share: usize,
    progress: &'a dyn Progress,
}

impl<V: Vectors> Sorter<'_, V> {
    fn sort_on_all_threads<K: Word>(self, keys: &mut [K], mut bounds: Bounds<K>) {
        let len = keys.len();
        if len <= TASK {
            let buffer_len = len.min(BATCH_BYTES / size_of::<K>()) + network::capacity::<V, K>();
            self.sort_on_this_thread(keys, bounds, &mut vec![K::zeroed(); 2 * buffer_len]);
            return self.progress.advance(2 * len as u64);
        }
        match bounds.step_by_sample(self.cpu, keys) {
            Step::AllEqual => {}
            Step::GiveUp => keys.sort_unstable(),
            Step::Partition(pivot) => {
                let lower = match (len + self.share / 2) / self.share {
                    0 | 1 => partition::in_place(self.cpu, keys, pivot),
                    pieces => partition::in_pieces(self.cpu, keys, pivot, pieces),
                };
                let (keys, bounds) = (keys.split_at_mut(lower), bounds.split(pivot, lower, len));
                rayon::join(
                    || self.sort_on_all_threads(keys.0, bounds.0),
                    || self.sort_on_all_threads(keys.1, bounds.1),
                );
                return;
            }
        }
        if ordinals::differ(self.order) {
            parallel::each(keys.chunks_mut(TASK), |keys| ordinals::to_keys(self.cpu, keys, self.order));
        }
        self.progress.advance(2 * len as u64);
    }

    fn sort_on_this_thread<K: Word>(self, keys: &mut [K], mut bounds: Bounds<K>, buffers: &mut [K]) {
        let len = keys.len();
        if size_of_val(keys) <= BATCH_BYTES {
            let (from, spare) = buffers.split_at_mut(buffers.len() / 2);
            from[..len].copy_from_slice(keys);
            self.sort_batch(from, spare, 0..len, Bounds { lopsided: 0, ..bounds }, keys);
            return ordinals::to_keys(self.cpu, keys, self.order);
        }
        match bounds.step_by_sample(self.cpu, keys) {
            Step::AllEqual => {}
            Step::GiveUp => keys.sort_unstable(),
            Step::Partition(pivot) => {
                let lower = partition::in_place(self.cpu, keys, pivot);
                let (keys, bounds) = (keys.split_at_mut(lower), bounds.split(pivot, lower, len));
                self.sort_on_this_thread(keys.0, bounds.0, buffers);
                return self.sort_on_this_thread(keys.1, bounds.1, buffers);
            }
        }
        ordinals::to_keys(self.cpu, keys, self.order);
    }

    /// Sorts that `range` of `from` into the same of `to`. It goes from left to right, as a network spoils what follows.
    fn sort_batch<K: Word>(
        self,
        from: &mut [K],
        spare: &mut [K],
        range: Range<usize>,
        mut bounds: Bounds<K>,
        to: &mut [K],
    ) {
        let (keys, len) = (&from[range.clone()], range.len());
        if len <= network::capacity::<V, K>() {
            return network::sort(self.cpu, &from[range.start..], len, bounds, &mut to[range.start..]);
        }
        match bounds.step_by_range(self.cpu, keys) {
            Step::AllEqual => to[range].copy_from_slice(keys),
            Step::GiveUp => {
                to[range.clone()].copy_from_slice(keys);
                to[range].sort_unstable();
            }
            Step::Partition(pivot) => {
                let lower = partition::into(self.cpu, keys, &mut spare[range.clone()], pivot);
                let (border, bounds) = (range.start + lower, bounds.split(pivot, lower, len));
                self.sort_batch(spare, from, range.start..border, bounds.0, to);
                self.sort_batch(spare, from, border..range.end, bounds.1, to);
            }
        }
    }
}
