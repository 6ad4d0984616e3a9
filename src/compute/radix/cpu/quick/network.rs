//! Sorts a few vectors of keys without a branch: a bitonic network.
//!
//! The vectors are the rows of a table whose places are numbered down the columns. Most steps of the network compare
//! places that are near each other, and so compare whole rows, with no shuffle. At the end the table is transposed.

use super::bounds::Bounds;
use super::vectors::{Vectors, lanes, load, store};
use crate::compute::radix::order::Word;

const MOST_ROWS: usize = 16;
/// [`capacity`] for the widest vectors and the narrowest keys.
pub const MOST_KEYS: usize = MOST_ROWS * 16;

pub const fn capacity<V: Vectors, K>() -> usize {
    MOST_ROWS * lanes::<V, K>()
}

/// Sorts the first `len` keys of `from`, at most [`capacity`], into the start of `to`.
///
/// Whole vectors are moved: `from` must be as long as the capacity, and what follows the keys in `to` may be lost.
pub fn sort<V: Vectors, K: Word>(cpu: V, from: &[K], len: usize, bounds: Bounds<K>, to: &mut [K]) {
    let Some(offset) = cpu.offset_for_min_max(bounds.low, bounds.high) else {
        to[..len].copy_from_slice(&from[..len]);
        return to[..len].sort_unstable();
    };
    let input = Input { keys: from, len, padding: bounds.high, offset };
    if to.len() >= capacity::<V, K>() {
        return input.sort_into(cpu, to);
    }
    let mut room = [K::zeroed(); MOST_KEYS];
    input.sort_into(cpu, &mut room);
    to[..len].copy_from_slice(&room[..len]);
}

#[derive(Clone, Copy)]
struct Input<'a, K> {
    keys: &'a [K],
    len: usize,
    /// Fills the table after the keys, and is not below any.
    padding: K,
    /// Of [`Vectors::offset_for_min_max`].
    offset: K,
}

impl<K: Word> Input<'_, K> {
    fn sort_into<V: Vectors>(self, cpu: V, to: &mut [K]) {
        match self.len.div_ceil(lanes::<V, K>()) {
            0..=4 => self.sort_in_rows::<V, 4>(cpu, to),
            5..=8 => self.sort_in_rows::<V, 8>(cpu, to),
            _ => self.sort_in_rows::<V, MOST_ROWS>(cpu, to),
        }
    }

    fn sort_in_rows<V: Vectors, const ROWS: usize>(self, cpu: V, to: &mut [K]) {
        cpu.run(
            #[inline(always)]
            move || {
                let mut rows = self.load_rows::<V, ROWS>(cpu);
                sort_down_columns::<V, K, ROWS>(cpu, &mut rows);
                self.store_rows(cpu, transposed::<V, K, ROWS>(cpu, rows), to);
            },
        );
    }

    #[inline(always)]
    fn load_rows<V: Vectors, const ROWS: usize>(self, cpu: V) -> [V::Vector; ROWS] {
        let (keys, padding) = (&self.keys[..ROWS * lanes::<V, K>()], cpu.splat(self.padding));
        let mut rows = [padding; ROWS];
        for (number, row) in rows.iter_mut().enumerate() {
            let start = number * lanes::<V, K>();
            let padded = cpu.pad::<K>(load::<V, K>(keys, start), self.len as i32 - start as i32, padding);
            *row = cpu.add::<K>(padded, cpu.splat(self.offset));
        }
        rows
    }

    #[inline(always)]
    fn store_rows<V: Vectors, const ROWS: usize>(self, cpu: V, rows: [V::Vector; ROWS], to: &mut [K]) {
        let (to, back) = (&mut to[..ROWS * lanes::<V, K>()], cpu.splat(K::zeroed().minus(self.offset)));
        for (number, &row) in rows.iter().enumerate() {
            store::<V, K>(to, number * lanes::<V, K>(), cpu.add::<K>(row, back));
        }
    }
}

/// Two sorted runs are merged by comparing each key with its mirror image, and then with keys at ever shorter distances.
#[inline(always)]
fn sort_down_columns<V: Vectors, K: Word, const ROWS: usize>(cpu: V, rows: &mut [V::Vector; ROWS]) {
    macro_rules! merge {
        ($($merged_len:literal: $($distance:literal)*;)*) => {$(
            if const { $merged_len <= ROWS * lanes::<V, K>() } {
                exchange::<V, K, ROWS, { $merged_len - 1 }>(cpu, rows);
                $(exchange::<V, K, ROWS, $distance>(cpu, rows);)*
            }
        )*};
    }
    merge! {
        2: ;
        4: 1;
        8: 2 1;
        16: 4 2 1;
        32: 8 4 2 1;
        64: 16 8 4 2 1;
        128: 32 16 8 4 2 1;
        256: 64 32 16 8 4 2 1;
    }
}

/// Puts in order every two keys whose places differ in just `BITS`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn exchange<V: Vectors, K: Word, const ROWS: usize, const BITS: usize>(cpu: V, rows: &mut [V::Vector; ROWS]) {
    let (row_bits, lane_bits) = (BITS % ROWS, BITS / ROWS);
    for row in 0..ROWS {
        let other = row ^ row_bits;
        if other < row {
            continue;
        }
        if lane_bits == 0 {
            (rows[row], rows[other]) = cpu.min_max::<K>(rows[row], rows[other]);
            continue;
        }
        let (least, greatest) = cpu.min_max::<K>(rows[row], cpu.swap_lanes::<K>(rows[other], lane_bits));
        let later_lanes = 1 << lane_bits.ilog2();
        rows[row] = cpu.blend::<K>(later_lanes, least, greatest);
        if other != row {
            rows[other] = cpu.swap_lanes::<K>(cpu.blend::<K>(later_lanes, greatest, least), lane_bits);
        }
    }
}

/// Each round interleaves the table's halves, which moves one bit of a place's number from its row to its lane.
#[inline(always)]
fn transposed<V: Vectors, K: Word, const ROWS: usize>(cpu: V, mut rows: [V::Vector; ROWS]) -> [V::Vector; ROWS] {
    for _ in 0..ROWS.ilog2() {
        let before = rows;
        for row in 0..ROWS / 2 {
            (rows[2 * row], rows[2 * row + 1]) = cpu.interleave::<K>(before[row], before[row + ROWS / 2]);
        }
    }
    rows
}
