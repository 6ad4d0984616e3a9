//! The quicksort's steps in AVX-512.

use std::arch::x86_64::*;

use bytemuck::cast;
use pulp::x86::V4;

use super::vectors::{Vectors, lanes, narrow, orders_with_high_last, words};
use crate::compute::radix::order::Word;
use crate::process::library::Loaded;

static WIDE_ORDERS: [[u8; 8]; 256] = orders_with_high_last();
const WORD_NUMBERS: [i32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// None also where `GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F` has turned the instructions off.
pub fn detect() -> Option<V4> {
    static ALLOWED: std::sync::LazyLock<bool> = std::sync::LazyLock::new(allowed_by_glibc);
    V4::try_new().filter(|_| *ALLOWED)
}

/// `CPU_FEATURE_ACTIVE(AVX512F)` of `<sys/platform/x86.h>`, which came with glibc 2.33.
fn allowed_by_glibc() -> bool {
    #[repr(C)]
    struct Leaf {
        present: [u32; 4],
        active: [u32; 4],
    }
    const CPUID_INDEX_7: u32 = 1;
    const EBX: usize = 1;
    const AVX512F: u32 = 1 << 16;
    let Ok(glibc) = Loaded::open_apart("libc.so.6".as_ref()) else { return true };
    // SAFETY: this is the function's signature in that header, and it returns a pointer to static data.
    unsafe {
        let leaf = glibc.symbol::<unsafe extern "C" fn(u32) -> *const Leaf>("__x86_get_cpuid_feature_leaf");
        leaf.map_or(true, |leaf| (*leaf(CPUID_INDEX_7)).active[EBX] & AVX512F != 0)
    }
}

impl Vectors for V4 {
    type Vector = __m512i;

    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        self.vectorize(work)
    }

    #[inline(always)]
    fn splat<K: Word>(self, key: K) -> __m512i {
        if narrow::<K>() { cast([key.into() as u32; 16]) } else { cast([key.into(); 8]) }
    }

    #[inline(always)]
    fn above<K: Word>(self, keys: __m512i, pivots: __m512i) -> u32 {
        if narrow::<K>() {
            self.avx512f._mm512_cmpgt_epu32_mask(keys, pivots).into()
        } else {
            self.avx512f._mm512_cmpgt_epu64_mask(keys, pivots).into()
        }
    }

    /// Keys are compressed in a register: straight to memory, it takes AMD's processors over a hundred cycles.
    #[inline(always)]
    unsafe fn deal<K: Word>(self, keys: __m512i, high: u32, left: *mut K, right: *mut K) {
        // SAFETY: `self` proves the instructions, and the caller lends a vector's room at each end.
        unsafe {
            if narrow::<K>() {
                let (high, highs) = (high as u16, high.count_ones());
                left.cast::<__m512i>().write_unaligned(_mm512_mask_compress_epi32(keys, !high, keys));
                let (first_lanes, packed) =
                    (((1u32 << highs) - 1) as u16, _mm512_mask_compress_epi32(keys, high, keys));
                _mm512_mask_storeu_epi32(right.sub(highs as usize).cast(), first_lanes, packed);
            } else {
                let order = _mm512_cvtepu8_epi64(_mm_cvtsi64_si128(cast(WIDE_ORDERS[high as usize % 256])));
                let keys = _mm512_permutexvar_epi64(order, keys);
                left.cast::<__m512i>().write_unaligned(keys);
                right.sub(lanes::<Self, K>()).cast::<__m512i>().write_unaligned(keys);
            }
        }
    }

    #[inline(always)]
    fn pad<K: Word>(self, keys: __m512i, count: i32, padding: __m512i) -> __m512i {
        let kept = self.avx512f._mm512_cmpgt_epi32_mask(cast([count * words::<K>() as i32; 16]), cast(WORD_NUMBERS));
        self.avx512f._mm512_mask_blend_epi32(kept, padding, keys)
    }

    #[inline(always)]
    fn offset_for_min_max<K: Word>(self, _low: K, _high: K) -> Option<K> {
        Some(K::zeroed())
    }

    #[inline(always)]
    fn add<K: Word>(self, a: __m512i, b: __m512i) -> __m512i {
        if narrow::<K>() { self.avx512f._mm512_add_epi32(a, b) } else { self.avx512f._mm512_add_epi64(a, b) }
    }

    #[inline(always)]
    fn min_max<K: Word>(self, a: __m512i, b: __m512i) -> (__m512i, __m512i) {
        if narrow::<K>() {
            (self.avx512f._mm512_min_epu32(a, b), self.avx512f._mm512_max_epu32(a, b))
        } else {
            (self.avx512f._mm512_min_epu64(a, b), self.avx512f._mm512_max_epu64(a, b))
        }
    }

    #[inline(always)]
    fn swap_lanes<K: Word>(self, keys: __m512i, bits: usize) -> __m512i {
        let partners = self.avx512f._mm512_xor_si512(cast(WORD_NUMBERS), cast([(bits * words::<K>()) as i32; 16]));
        self.avx512f._mm512_permutexvar_epi32(partners, keys)
    }

    #[inline(always)]
    fn blend<K: Word>(self, bit: usize, clear: __m512i, set: __m512i) -> __m512i {
        let lanes_with_bit: u16 = [0xAAAA, 0xCCCC, 0xF0F0, 0xFF00][bit.ilog2() as usize];
        if narrow::<K>() {
            self.avx512f._mm512_mask_blend_epi32(lanes_with_bit, clear, set)
        } else {
            self.avx512f._mm512_mask_blend_epi64(lanes_with_bit as u8, clear, set)
        }
    }

    #[inline(always)]
    fn interleave<K: Word>(self, a: __m512i, b: __m512i) -> (__m512i, __m512i) {
        let (first, second) = const { (words_in_turns::<K>(0), words_in_turns::<K>(8)) };
        (
            self.avx512f._mm512_permutex2var_epi32(a, cast(first), b),
            self.avx512f._mm512_permutex2var_epi32(a, cast(second), b),
        )
    }
}

/// The words of two vectors' keys in turns, from word `start` of each. The second vector's are numbered from 16.
const fn words_in_turns<K>(start: usize) -> [u32; 16] {
    let mut sources = [0; 16];
    let mut word = 0;
    while word < 16 {
        let (lane, within) = (word / words::<K>(), word % words::<K>());
        sources[word] = (lane % 2 * 16 + start + lane / 2 * words::<K>() + within) as u32;
        word += 1;
    }
    sources
}
