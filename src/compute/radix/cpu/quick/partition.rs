//! Moves the keys up to a pivot before the rest. Each function returns how many they are.

use super::super::TASK;
use super::vectors::{Vectors, lanes, load};
use crate::compute::radix::order::Word;
use crate::device::prefetch_after;
use crate::process::parallel;

/// The vectors that a partition in place reads at a time.
const BLOCK_ROWS: usize = 8;
const MOST_LANES: usize = 16;
const PREFETCH_BYTES: usize = 4096;
const CACHE_LINE_BYTES: usize = 64;

/// The room between the low keys, which end at `left`, and the high ones, which start at `right`.
struct Gap {
    left: usize,
    right: usize,
}

impl Gap {
    /// Adds the first `count` lanes to their sides.
    ///
    /// # Safety
    /// The gap must lie within `to`, and be as long as one vector exactly or as two at least.
    #[inline(always)]
    unsafe fn deal<V: Vectors, K: Word>(&mut self, cpu: V, keys: V::Vector, count: usize, pivot: K, to: &mut [K]) {
        let high = cpu.above::<K>(keys, cpu.splat(pivot)) & ((1 << count) - 1);
        let (to, highs) = (to.as_mut_ptr(), high.count_ones() as usize);
        // SAFETY: a vector at each end is within the gap. What is written beside the keys is replaced by later ones.
        unsafe { cpu.deal(keys, high, to.add(self.left), to.add(self.right)) };
        (self.left, self.right) = (self.left + count - highs, self.right - highs);
    }
}

/// Into `to`, which is as long. There must be two vectors of keys or more.
pub fn into<V: Vectors, K: Word>(cpu: V, keys: &[K], to: &mut [K], pivot: K) -> usize {
    assert!(keys.len() == to.len() && keys.len() >= 2 * lanes::<V, K>());
    cpu.run(
        #[inline(always)]
        move || {
            let (mut gap, odd) = (Gap { left: 0, right: keys.len() }, keys.len() % lanes::<V, K>());
            // SAFETY: the gap is as long as the keys still to be dealt: two vectors or more, and then whole ones.
            unsafe {
                gap.deal(cpu, load::<V, K>(keys, 0), odd, pivot, to);
                for row in keys[odd..].chunks_exact(lanes::<V, K>()) {
                    gap.deal(cpu, load::<V, K>(row, 0), lanes::<V, K>(), pivot, to);
                }
            }
            gap.left
        },
    )
}

/// A block from each end is put aside. Reading on at the end with less room then leaves room for a block at both.
pub fn in_place<V: Vectors, K: Word>(cpu: V, keys: &mut [K], pivot: K) -> usize {
    cpu.run(
        #[inline(always)]
        move || {
            let (block, mut aside) = (BLOCK_ROWS * lanes::<V, K>(), [pivot; 3 * BLOCK_ROWS * MOST_LANES]);
            assert!(keys.len() >= 2 * block);
            let (mut gap, mut unread) = (Gap { left: 0, right: keys.len() }, block..keys.len() - block);
            aside[..block].copy_from_slice(&keys[..block]);
            aside[block..2 * block].copy_from_slice(&keys[unread.end..]);
            while unread.len() >= block {
                let from_left = unread.start - gap.left <= block;
                let start = if from_left { unread.start } else { unread.end - block };
                unread = if from_left { start + block..unread.end } else { unread.start..start };
                let ahead = if from_left { PREFETCH_BYTES } else { PREFETCH_BYTES.wrapping_neg() };
                for row in read_block(cpu, &keys[start..start + block], ahead) {
                    // SAFETY: the gap is at least as long as the two blocks put aside.
                    unsafe { gap.deal(cpu, row, lanes::<V, K>(), pivot, keys) };
                }
            }
            let aside = &mut aside[..2 * block + unread.len()];
            aside[2 * block..].copy_from_slice(&keys[unread]);
            gap.left + into(cpu, aside, &mut keys[gap.left..gap.right], pivot)
        },
    )
}

/// Also prefetches the block that is `ahead` bytes on, wrapping around.
#[inline(always)]
fn read_block<V: Vectors, K: Word>(cpu: V, block: &[K], ahead: usize) -> [V::Vector; BLOCK_ROWS] {
    for line in 0..size_of_val(block) / CACHE_LINE_BYTES {
        prefetch_after(block.as_ptr(), ahead.wrapping_add(line * CACHE_LINE_BYTES));
    }
    let mut rows = [cpu.splat(K::zeroed()); BLOCK_ROWS];
    for (number, row) in rows.iter_mut().enumerate() {
        *row = load::<V, K>(block, number * lanes::<V, K>());
    }
    rows
}

/// Each of several threads partitions a piece, and then the keys on the wrong side of the border swap places.
pub fn in_pieces<V: Vectors, K: Word>(cpu: V, keys: &mut [K], pivot: K, pieces: usize) -> usize {
    let piece_len = keys.len().div_ceil(pieces);
    let lowers = parallel::map(keys.chunks_mut(piece_len), |piece| in_place(cpu, piece, pivot));
    let lower: usize = lowers.iter().sum();
    let (mut stray_highs, mut stray_lows) = (Vec::new(), Vec::new());
    for (index, (piece, own_border)) in keys.chunks_mut(piece_len).zip(lowers).enumerate() {
        let border = lower.saturating_sub(index * piece_len).min(piece.len());
        let strays = if border > own_border { &mut stray_highs } else { &mut stray_lows };
        strays.extend(piece[own_border.min(border)..own_border.max(border)].chunks_mut(TASK));
    }
    let mut swaps = Vec::new();
    while let (Some(mut high), Some(mut low)) = (stray_highs.pop(), stray_lows.pop()) {
        let len = high.len().min(low.len());
        swaps.extend(high.split_off_mut(..len).zip(low.split_off_mut(..len)));
        stray_highs.extend(Some(high).filter(|rest| !rest.is_empty()));
        stray_lows.extend(Some(low).filter(|rest| !rest.is_empty()));
    }
    parallel::each(swaps, |(high, low)| high.swap_with_slice(low));
    lower
}
