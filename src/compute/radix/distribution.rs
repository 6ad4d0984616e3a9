//! The keys that benchmarks sort. tests/peers/sorts.cu gives CUB the same unsigned ones.

use std::fmt::{self, Display};

use crate::data::random::{self, mix};
use crate::data::{DType, Element};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    Uniform,
    Sorted,
    Reversed,
    Equal,
    /// 16 different keys.
    Few,
    /// Rank r, from 1 to 2^24 - 1, turns up in proportion to 1/r.
    Zipf,
    /// Each bit is set one time in 16.
    LowEntropy,
    /// The mean of 8 uniform keys.
    Normal,
}

impl Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = ["uniform", "sorted", "reversed", "equal", "few", "zipf", "low-entropy", "normal"];
        f.write_str(names[*self as usize])
    }
}

impl Distribution {
    pub const ALL: [Self; 8] = [
        Self::Uniform,
        Self::Sorted,
        Self::Reversed,
        Self::Equal,
        Self::Few,
        Self::Zipf,
        Self::LowEntropy,
        Self::Normal,
    ];

    pub fn generate<T: Element>(self, n: usize, seed: u64) -> Result<Vec<T>> {
        let step = u64::MAX / n.max(1) as u64;
        random::generate(n, |position| {
            let bits = random::bits(seed, position);
            let draws = || std::iter::successors(Some(bits), |&bits| Some(mix(bits)));
            let in_step = |index: u64| at_fraction(index * step + ((u128::from(bits) * u128::from(step)) >> 64) as u64);
            match self {
                Self::Uniform => T::uniform(bits),
                Self::Sorted => in_step(position),
                Self::Reversed => in_step(n as u64 - 1 - position),
                Self::Equal => T::uniform(random::bits(seed, 0)),
                Self::Few => T::uniform(random::bits(seed, bits % 16)),
                Self::Zipf => T::uniform(draws().find_map(zipf_rank).expect("the draws never end")),
                Self::LowEntropy => T::uniform(draws().take(4).fold(u64::MAX, |all, bits| all & bits)),
                Self::Normal => at_fraction(draws().take(8).map(|bits| bits >> 3).sum()),
            }
        })
    }
}

/// The key that lies `fraction` / 2^64 of the way through the uniform ones.
fn at_fraction<T: Element>(fraction: u64) -> T {
    let sign = if matches!(T::DTYPE, DType::U32 | DType::U64) { 0 } else { 1 << 63 };
    T::uniform((fraction ^ sign) >> (64 - 8 * size_of::<T>()))
}

/// Picks an octave and a rank in it evenly, and keeps the rank with a chance that falls as 1/rank.
fn zipf_rank(bits: u64) -> Option<u64> {
    let octave = 1 << (((bits >> 48) * 24) >> 16);
    let rank = octave | (bits & (octave - 1));
    ((bits >> 24 & 0xFF_FFFF) * rank < octave << 24).then_some(rank)
}
