//! Seeded data in which each item depends on its position alone, so threads can fill it in any order.

use bytemuck::{Zeroable, zeroed_vec};

use super::Element;
use crate::error::Result;
use crate::process::{parallel, require_memory};

/// SplitMix64: a bijection whose output passes for random. The peers in tests/peers use the same.
#[inline]
pub fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let x = (x ^ (x >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ (x >> 31)
}

/// The random bits at `position`. With seed 0 they are `mix(position)`, which is the peers' data.
#[inline]
pub fn bits(seed: u64, position: u64) -> u64 {
    mix(position.wrapping_add(seed.wrapping_mul(0xD1B5_4A32_D192_ED03)))
}

/// The first `length` bytes of the random bits from position 0 on.
pub fn bytes(seed: u64, length: usize) -> Vec<u8> {
    (0..).flat_map(|word| bits(seed, word).to_le_bytes()).take(length).collect()
}

/// `item(0)` to `item(n - 1)`, or a quick refusal if they do not fit in memory.
pub fn generate<T: Zeroable + Send>(n: usize, item: impl Fn(u64) -> T + Sync) -> Result<Vec<T>> {
    require_memory(n as u128 * size_of::<T>() as u128, format_args!("generating {n} items"))?;
    let mut items = zeroed_vec(n);
    parallel::fill(&mut items, |position| item(position as u64));
    Ok(items)
}

pub fn uniform<T: Element>(n: usize, seed: u64) -> Result<Vec<T>> {
    generate(n, |position| T::uniform(bits(seed, position)))
}
