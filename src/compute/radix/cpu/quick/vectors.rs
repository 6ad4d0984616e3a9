//! What the quicksort asks of an instruction set. A vector holds keys of either width, which compare as unsigned.
//!
//! All that takes a [`Vectors`] and touches a vector is `#[inline(always)]` and free of closures, so that it is
//! compiled inside [`Vectors::run`], with the instructions enabled.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::compute::radix::order::Word;

/// A value proves that this CPU has the instructions.
pub trait Vectors: Copy + Send + Sync {
    type Vector: Pod;

    /// Calls `work`, which must be `#[inline(always)]`, with the instructions enabled.
    fn run<R>(self, work: impl FnOnce() -> R) -> R;

    fn splat<K: Word>(self, key: K) -> Self::Vector;

    /// A bit for each lane whose key is above the pivot.
    fn above<K: Word>(self, keys: Self::Vector, pivots: Self::Vector) -> u32;

    /// Writes the lanes without a bit in `high` from `left` on, in their order, and the others so that they end at `right`.
    ///
    /// # Safety
    /// A whole vector may be written from `left` on, and one up to `right`. The two must be the same or not overlap.
    unsafe fn deal<K: Word>(self, keys: Self::Vector, high: u32, left: *mut K, right: *mut K);

    /// The first `count` lanes of `keys`, and the rest of `padding`. The count may be negative, or more than the lanes.
    fn pad<K: Word>(self, keys: Self::Vector, count: i32, padding: Self::Vector) -> Self::Vector;

    /// What to add to keys from `low` to `high`, wrapping around, so that [`min_max`](Self::min_max) orders them.
    fn offset_for_min_max<K: Word>(self, low: K, high: K) -> Option<K>;

    fn add<K: Word>(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    fn min_max<K: Word>(self, a: Self::Vector, b: Self::Vector) -> (Self::Vector, Self::Vector);

    /// Swaps every two lanes whose numbers differ in just `bits`.
    fn swap_lanes<K: Word>(self, keys: Self::Vector, bits: usize) -> Self::Vector;

    /// The lanes of `set` whose numbers have `bit`, and the others of `clear`.
    fn blend<K: Word>(self, bit: usize, clear: Self::Vector, set: Self::Vector) -> Self::Vector;

    /// The keys of `a` and `b` in turns.
    fn interleave<K: Word>(self, a: Self::Vector, b: Self::Vector) -> (Self::Vector, Self::Vector);
}

pub const fn lanes<V: Vectors, K>() -> usize {
    size_of::<V::Vector>() / size_of::<K>()
}

/// Whether keys have 32 bits, and not 64.
pub const fn narrow<K>() -> bool {
    size_of::<K>() == 4
}

/// The 32-bit words in a key.
pub const fn words<K>() -> usize {
    size_of::<K>() / 4
}

#[inline(always)]
pub fn load<V: Vectors, K: Word>(keys: &[K], at: usize) -> V::Vector {
    bytemuck::pod_read_unaligned(cast_slice(&keys[at..at + lanes::<V, K>()]))
}

#[inline(always)]
pub fn store<V: Vectors, K: Word>(keys: &mut [K], at: usize, vector: V::Vector) {
    cast_slice_mut(&mut keys[at..at + lanes::<V, K>()]).copy_from_slice(bytemuck::bytes_of(&vector));
}

/// For each set of high lanes, the order of a vector's eight parts that puts those lanes last. A lane is `8 / lanes` parts.
pub const fn orders_with_high_last<const SETS: usize>() -> [[u8; 8]; SETS] {
    let parts_in_lane = 8 / SETS.ilog2() as usize;
    let mut orders = [[0; 8]; SETS];
    let mut high = 0;
    while high < SETS {
        let (mut next_low, mut next_high) = (0, 8 - high.count_ones() as usize * parts_in_lane);
        let mut part = 0;
        while part < 8 {
            let next = if high >> (part / parts_in_lane) & 1 == 1 { &mut next_high } else { &mut next_low };
            orders[high][*next] = part as u8;
            *next += 1;
            part += 1;
        }
        high += 1;
    }
    orders
}
