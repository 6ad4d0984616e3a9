//! The two steps of a quicksort in AVX-512: partitions, and sorting networks.

use std::arch::x86_64::*;

use crate::compute::radix::order::Word;

/// The vectors that a network sorts, and that a partition in place reads at a time.
const ROWS: usize = 8;
const MOST_LANES: usize = 16;
const PREFETCH_BYTES: isize = 4096;

/// Proof that this CPU has the instructions.
#[derive(Clone, Copy)]
pub struct Avx512(());

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let has =
            [is_x86_feature_detected!("avx512f"), is_x86_feature_detected!("bmi2"), is_x86_feature_detected!("popcnt")];
        (has == [true; 3]).then_some(Self(()))
    }

    /// Moves the keys up to `pivot` before the rest, and returns their number. There must be two networks' worth.
    pub fn partition<K: Word>(self, keys: &mut [K], pivot: K) -> usize {
        // SAFETY: the features were detected.
        unsafe { partition(keys, pivot) }
    }

    /// The same for any number, into `to`, which is as long.
    pub fn partition_into<K: Word>(self, keys: &[K], to: &mut [K], pivot: K) -> usize {
        // SAFETY: as above.
        unsafe { partition_into(keys, to, pivot) }
    }

    /// Sorts up to [`network_len`] keys, where they are or into `to`.
    pub fn network<K: Word>(self, keys: &mut [K], to: Option<&mut [K]>) {
        // SAFETY: as above.
        unsafe {
            match keys.len().div_ceil(lanes::<K>()) {
                0..=2 => network::<K, 2>(keys, to),
                3..=4 => network::<K, 4>(keys, to),
                _ => network::<K, ROWS>(keys, to),
            }
        }
    }
}

pub const fn network_len<K>() -> usize {
    ROWS * lanes::<K>()
}

/// Low keys end at `left`, and high ones start at `right`.
struct Gap {
    left: usize,
    right: usize,
}

impl Gap {
    /// Adds the first `count` lanes to their sides. The other lanes must not be above the pivot.
    ///
    /// # Safety
    /// The gap must lie within `to`, and be `count` keys long or more.
    #[inline]
    #[target_feature(enable = "avx512f,bmi2,popcnt")]
    unsafe fn deal<K: Word>(&mut self, vector: __m512i, count: usize, pivot: __m512i, to: &mut [K]) {
        let high = greater::<K>(vector, pivot);
        let highs = high.count_ones() as usize;
        // SAFETY: both ranges are within the gap.
        unsafe {
            // What follows the low keys lands in the gap, where later stores replace it.
            store(to.get_unchecked_mut(self.left..self.left + count), compress::<K>(!high, vector));
            store(to.get_unchecked_mut(self.right - highs..self.right), compress::<K>(high, vector));
        }
        (self.left, self.right) = (self.left + count - highs, self.right - highs);
    }
}

#[target_feature(enable = "avx512f,bmi2,popcnt")]
fn partition_into<K: Word>(keys: &[K], to: &mut [K], pivot: K) -> usize {
    assert_eq!(keys.len(), to.len());
    let (pivot, mut gap) = (splat(pivot), Gap { left: 0, right: keys.len() });
    // SAFETY: the gap is as long as the keys still to be dealt.
    let mut deal = |keys: &[K]| unsafe { gap.deal(load(keys, pivot), keys.len(), pivot, to) };
    let whole = keys.chunks_exact(lanes::<K>());
    let rest = whole.remainder();
    whole.for_each(&mut deal);
    deal(rest);
    gap.left
}

/// A block from each end is put aside. Reading on at the end with less room then leaves room for a block at both.
#[target_feature(enable = "avx512f,bmi2,popcnt")]
fn partition<K: Word>(keys: &mut [K], pivot: K) -> usize {
    let (block, pivots, mut aside) = (network_len::<K>(), splat(pivot), [pivot; 3 * ROWS * MOST_LANES]);
    assert!(keys.len() >= 2 * block);
    let (mut gap, mut unread) = (Gap { left: 0, right: keys.len() }, block..keys.len() - block);
    aside[..block].copy_from_slice(&keys[..block]);
    aside[block..2 * block].copy_from_slice(&keys[unread.end..]);
    while unread.len() >= block {
        let from_left = unread.start - gap.left <= block;
        let start = if from_left { unread.start } else { unread.end - block };
        unread = if from_left { start + block..unread.end } else { unread.start..start };
        let (mut rows, ahead) = ([pivots; ROWS], if from_left { PREFETCH_BYTES } else { -PREFETCH_BYTES });
        for (row, keys) in rows.iter_mut().zip(keys[start..start + block].chunks_exact(lanes::<K>())) {
            *row = load(keys, pivots);
            _mm_prefetch::<_MM_HINT_T0>(keys.as_ptr().cast::<i8>().wrapping_offset(ahead));
        }
        for row in rows {
            // SAFETY: the gap is at least as long as the keys put aside.
            unsafe { gap.deal(row, lanes::<K>(), pivots, keys) };
        }
    }
    let aside = &mut aside[..2 * block + unread.len()];
    aside[2 * block..].copy_from_slice(&keys[unread]);
    gap.left + partition_into(aside, &mut keys[gap.left..gap.right], pivot)
}

/// A bitonic sort of the keys in up to `N` vectors.
#[target_feature(enable = "avx512f,bmi2,popcnt")]
fn network<K: Word, const N: usize>(keys: &mut [K], to: Option<&mut [K]>) {
    let len = keys.len();
    assert!(len <= N * lanes::<K>());
    let row = |row: usize| len.min(row * lanes::<K>())..len.min((row + 1) * lanes::<K>());
    let mut rows = [splat(K::MAX); N];
    for (at, vector) in rows.iter_mut().enumerate() {
        *vector = load(&keys[row(at)], *vector);
    }
    macro_rules! stages {
        ($($run:literal: $($distance:literal)*;)*) => {$(
            if $run <= N * lanes::<K>() {
                exchange::<K, N, { $run - 1 }>(&mut rows);
                $(exchange::<K, N, $distance>(&mut rows);)*
            }
        )*};
    }
    stages!(2:; 4: 1; 8: 2 1; 16: 4 2 1; 32: 8 4 2 1; 64: 16 8 4 2 1; 128: 32 16 8 4 2 1;);
    let to = &mut to.unwrap_or(keys)[..len];
    for (at, &vector) in rows.iter().enumerate() {
        store(&mut to[row(at)], vector);
    }
}

/// Puts in order every two keys whose places differ in just the bits of `BITS`.
#[inline]
#[target_feature(enable = "avx512f")]
fn exchange<K: Word, const N: usize, const BITS: usize>(rows: &mut [__m512i; N]) {
    let (row_bits, lane_bits) = (BITS / lanes::<K>(), BITS % lanes::<K>());
    let words = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    let words = _mm512_xor_si512(words, _mm512_set1_epi32((lane_bits * size_of::<K>() / 4) as i32));
    let across = |vector| if lane_bits == 0 { vector } else { _mm512_permutexvar_epi32(words, vector) };
    for row in 0..N {
        let other = (row ^ row_bits) % N;
        let (own, partner) = (rows[row], across(rows[other]));
        if row == other {
            rows[row] = max_in::<K>(const { upper_lanes(BITS) }, min::<K>(own, partner), own, partner);
        } else if row < other {
            (rows[row], rows[other]) = (min::<K>(own, partner), across(max_in::<K>(!0, own, own, partner)));
        }
    }
}

/// The lanes that come after their partners.
const fn upper_lanes(bits: usize) -> u16 {
    [0xAAAA, 0xCCCC, 0xF0F0, 0xFF00][bits.ilog2() as usize % 4]
}

const fn lanes<K>() -> usize {
    size_of::<__m512i>() / size_of::<K>()
}

/// Defines a function that takes the first instruction for 32-bit keys, and the second for 64-bit ones.
macro_rules! by_width {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $narrow:expr, $wide:expr;)*) => {$(
        #[inline]
        #[target_feature(enable = "avx512f")]
        fn $name<K: Word>($($argument: $type),*) -> $result {
            if size_of::<K>() == 4 { $narrow } else { $wide }
        }
    )*};
}

by_width! {
    splat(key: K) -> __m512i = _mm512_set1_epi32(key.into() as i32), _mm512_set1_epi64(key.into() as i64);
    greater(a: __m512i, b: __m512i) -> u16 = _mm512_cmpgt_epu32_mask(a, b), _mm512_cmpgt_epu64_mask(a, b).into();
    min(a: __m512i, b: __m512i) -> __m512i = _mm512_min_epu32(a, b), _mm512_min_epu64(a, b);
    max_in(lanes: u16, rest: __m512i, a: __m512i, b: __m512i) -> __m512i =
        _mm512_mask_max_epu32(rest, lanes, a, b), _mm512_mask_max_epu64(rest, lanes as u8, a, b);
    compress(lanes: u16, a: __m512i) -> __m512i =
        _mm512_mask_compress_epi32(a, lanes, a), _mm512_mask_compress_epi64(a, lanes as u8, a);
}

/// A bit for each 32-bit word of the first vector's worth of keys.
#[inline(always)]
fn words_of<K>(keys: &[K]) -> u16 {
    ((1u32 << (size_of_val(keys) / 4).min(MOST_LANES)) - 1) as u16
}

/// Up to a vector of keys, and `padding` in the other lanes.
#[inline]
#[target_feature(enable = "avx512f")]
fn load<K: Word>(keys: &[K], padding: __m512i) -> __m512i {
    // SAFETY: the mask covers only the slice.
    unsafe { _mm512_mask_loadu_epi32(padding, words_of(keys), keys.as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn store<K: Word>(keys: &mut [K], vector: __m512i) {
    // SAFETY: the mask covers only the slice, and any bits are a key.
    unsafe { _mm512_mask_storeu_epi32(keys.as_mut_ptr().cast(), words_of(keys), vector) }
}
