//! The quicksort's steps in AVX2. None uses a masked store, which is slow on AMD's processors.

use std::arch::x86_64::{__m256d, __m256i};

use bytemuck::cast;
use pulp::x86::V3;

use super::vectors::{Vectors, lanes, narrow, orders_with_high_last, words};
use crate::compute::radix::order::Word;

static NARROW_ORDERS: [[u8; 8]; 256] = orders_with_high_last();
static WIDE_ORDERS: [[u8; 8]; 16] = orders_with_high_last();
const WORD_NUMBERS: [i32; 8] = [0, 1, 2, 3, 4, 5, 6, 7];

impl Vectors for V3 {
    type Vector = __m256i;

    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        self.vectorize(work)
    }

    #[inline(always)]
    fn splat<K: Word>(self, key: K) -> __m256i {
        if narrow::<K>() { cast([key.into() as u32; 8]) } else { cast([key.into(); 4]) }
    }

    /// AVX2 compares only signed numbers, so the signs are flipped.
    #[inline(always)]
    fn above<K: Word>(self, keys: __m256i, pivots: __m256i) -> u32 {
        let signs = self.splat(K::SIGN);
        let (keys, pivots) = (self.avx2._mm256_xor_si256(keys, signs), self.avx2._mm256_xor_si256(pivots, signs));
        if narrow::<K>() {
            self.avx._mm256_movemask_ps(cast(self.avx2._mm256_cmpgt_epi32(keys, pivots))) as u32
        } else {
            self.avx._mm256_movemask_pd(cast(self.avx2._mm256_cmpgt_epi64(keys, pivots))) as u32
        }
    }

    #[inline(always)]
    unsafe fn deal<K: Word>(self, keys: __m256i, high: u32, left: *mut K, right: *mut K) {
        let order = if narrow::<K>() { NARROW_ORDERS[high as usize % 256] } else { WIDE_ORDERS[high as usize % 16] };
        let order = self.avx2._mm256_cvtepu8_epi32(cast([order, [0; 8]]));
        let keys = self.avx2._mm256_permutevar8x32_epi32(keys, order);
        // SAFETY: the caller lends a vector's room at each end.
        unsafe {
            left.cast::<__m256i>().write_unaligned(keys);
            right.sub(lanes::<Self, K>()).cast::<__m256i>().write_unaligned(keys);
        }
    }

    #[inline(always)]
    fn pad<K: Word>(self, keys: __m256i, count: i32, padding: __m256i) -> __m256i {
        let kept = self.avx2._mm256_cmpgt_epi32(cast([count * words::<K>() as i32; 8]), cast(WORD_NUMBERS));
        self.avx2._mm256_blendv_epi8(padding, keys, kept)
    }

    /// AVX2 has no minimum of 64-bit integers. It has one of doubles, and the positive normal ones rise with their bits.
    #[inline(always)]
    fn offset_for_min_max<K: Word>(self, low: K, high: K) -> Option<K> {
        if narrow::<K>() {
            return Some(K::zeroed());
        }
        let (least, greatest) = (f64::MIN_POSITIVE.to_bits(), f64::MAX.to_bits());
        (high.minus(low).into() <= greatest - least).then_some(K::truncate(least).minus(low))
    }

    #[inline(always)]
    fn add<K: Word>(self, a: __m256i, b: __m256i) -> __m256i {
        if narrow::<K>() { self.avx2._mm256_add_epi32(a, b) } else { self.avx2._mm256_add_epi64(a, b) }
    }

    #[inline(always)]
    fn min_max<K: Word>(self, a: __m256i, b: __m256i) -> (__m256i, __m256i) {
        if narrow::<K>() {
            return (self.avx2._mm256_min_epu32(a, b), self.avx2._mm256_max_epu32(a, b));
        }
        let (a, b): (__m256d, __m256d) = (cast(a), cast(b));
        (cast(self.avx._mm256_min_pd(a, b)), cast(self.avx._mm256_max_pd(a, b)))
    }

    #[inline(always)]
    fn swap_lanes<K: Word>(self, keys: __m256i, bits: usize) -> __m256i {
        let partners = self.avx2._mm256_xor_si256(cast(WORD_NUMBERS), cast([(bits * words::<K>()) as i32; 8]));
        self.avx2._mm256_permutevar8x32_epi32(keys, partners)
    }

    #[inline(always)]
    fn blend<K: Word>(self, bit: usize, clear: __m256i, set: __m256i) -> __m256i {
        match bit * words::<K>() {
            1 => self.avx2._mm256_blend_epi32::<0xAA>(clear, set),
            2 => self.avx2._mm256_blend_epi32::<0xCC>(clear, set),
            _ => self.avx2._mm256_blend_epi32::<0xF0>(clear, set),
        }
    }

    /// Unpacking works within each half of a vector, so the halves are then put in order.
    #[inline(always)]
    fn interleave<K: Word>(self, a: __m256i, b: __m256i) -> (__m256i, __m256i) {
        let avx2 = self.avx2;
        let (low, high) = if narrow::<K>() {
            (avx2._mm256_unpacklo_epi32(a, b), avx2._mm256_unpackhi_epi32(a, b))
        } else {
            (avx2._mm256_unpacklo_epi64(a, b), avx2._mm256_unpackhi_epi64(a, b))
        };
        (avx2._mm256_permute2x128_si256::<0x20>(low, high), avx2._mm256_permute2x128_si256::<0x31>(low, high))
    }
}
