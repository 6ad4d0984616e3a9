//! Finding bytes in a few dozen at a time, with the vector instructions that every CPU of an architecture has.

pub const BLOCK: usize = 32;

pub type Block = [u8; BLOCK];

/// Bit `n` says whether byte `n` passes the test, which must not branch.
#[inline(always)]
pub fn marks(block: &Block, test: impl Fn(u8) -> bool) -> u32 {
    let mut flags = [0; BLOCK];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = if test(byte) { 0xff } else { 0 };
    }
    high_bits(flags)
}

/// The bits below the lowest of `marks`; all of them if there is none.
#[inline(always)]
pub fn before_first(marks: u32) -> u32 {
    marks.wrapping_sub(1) & !marks
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn high_bits(flags: Block) -> u32 {
    use std::arch::x86_64::{__m128i, _mm_movemask_epi8};
    let [low, high]: [__m128i; 2] = bytemuck::cast(flags);
    // SAFETY: every x86-64 has SSE2.
    unsafe { _mm_movemask_epi8(low) as u32 | (_mm_movemask_epi8(high) as u32) << 16 }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn high_bits(flags: Block) -> u32 {
    // Each of eight bytes keeps the bit of its place, and the product adds them up in the top byte.
    const PLACES: u64 = 0x8040_2010_0804_0201;
    const SUM: u64 = u64::MAX / 255;
    let gather = |eight: &[u8; 8]| ((u64::from_le_bytes(*eight) & PLACES).wrapping_mul(SUM) >> 56) as u32;
    flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gather(eight))
}
