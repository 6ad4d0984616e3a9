//! The keys that benchmarks sort. tests/peers/sorts.cu gives CUB the same unsigned ones of the first eight kinds.

use std::f64::consts::TAU;
use std::fmt::{self, Display};

use bytemuck::cast;

use crate::data::random::{self, mix};
use crate::data::{DType, Element, Width};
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
    /// Whole numbers below half the length, so that most recur.
    Ids,
    /// Whole numbers below five times the length, and in one place the type's greatest integer, or a NaN.
    Outlier,
    /// A uniform fraction to the fourth power, as the vertices of a graph turn up.
    PowerLaw,
    /// A bell around 0, as a model's weights are.
    Weights,
    /// e to the power of a bell with a deviation of 2, as latencies are.
    Lognormal,
    /// A bell whose lower half has become 0.
    Relu,
    /// Times in 300 bursts, each of which dies away within an hour of a day.
    Bursts,
    /// Two vertices of a graph, one in each half of the key.
    Edges,
}

impl Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Uniform => "uniform",
            Self::Sorted => "sorted",
            Self::Reversed => "reversed",
            Self::Equal => "equal",
            Self::Few => "few",
            Self::Zipf => "zipf",
            Self::LowEntropy => "low-entropy",
            Self::Normal => "normal",
            Self::Ids => "ids",
            Self::Outlier => "outlier",
            Self::PowerLaw => "power-law",
            Self::Weights => "weights",
            Self::Lognormal => "lognormal",
            Self::Relu => "relu",
            Self::Bursts => "bursts",
            Self::Edges => "edges",
        })
    }
}

impl Distribution {
    pub const ALL: [Self; 16] = [
        Self::Uniform,
        Self::Sorted,
        Self::Reversed,
        Self::Equal,
        Self::Few,
        Self::Zipf,
        Self::LowEntropy,
        Self::Normal,
        Self::Ids,
        Self::Outlier,
        Self::PowerLaw,
        Self::Weights,
        Self::Lognormal,
        Self::Relu,
        Self::Bursts,
        Self::Edges,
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
                Self::Ids => nearest((fraction(bits) * n as f64 / 2.0).floor()),
                Self::Outlier if position == n as u64 / 3 => outlier(),
                Self::Outlier => nearest((fraction(bits) * n as f64 * 5.0).floor()),
                Self::PowerLaw => nearest(fraction(bits).powi(4) * 2e9),
                Self::Weights => measured(0.02 * bell(bits)),
                Self::Lognormal => measured((2.0 * bell(bits)).exp()),
                Self::Relu => measured(bell(bits).max(0.0)),
                Self::Bursts => timestamp(bits),
                Self::Edges => edge(bits),
            }
        })
    }
}

/// From 0 up to 1.
fn fraction(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// A standard normal number, by Box and Muller's method.
fn bell(bits: u64) -> f64 {
    (-2.0 * (1.0 - fraction(bits)).ln()).sqrt() * (TAU * fraction(mix(bits))).cos()
}

/// The key for a value, within what the type holds.
fn nearest<T: Element>(value: f64) -> T {
    match T::DTYPE {
        DType::U32 => cast(value as u32),
        DType::I32 => cast(value as i32),
        DType::U64 => cast(value as u64),
        DType::I64 => cast(value as i64),
        DType::F32 => cast(value as f32),
        DType::F64 => cast(value),
    }
}

/// A float as it is, and an integer in millionths.
fn measured<T: Element>(value: f64) -> T {
    nearest(if T::DTYPE.is_float() { value } else { value * 1e6 })
}

fn outlier<T: Element>() -> T {
    nearest(if T::DTYPE.is_float() { f64::NAN } else { f64::INFINITY })
}

/// Since 1970: in seconds where the key has 32 bits, and else in nanoseconds.
fn timestamp<T: Element>(bits: u64) -> T {
    let seconds = 1.7e9 + (bits % 300) as f64 * 86_400.0 + fraction(mix(bits)).powi(3) * 3600.0;
    match T::DTYPE.width() {
        Width::Four => nearest(seconds),
        Width::Eight => nearest(seconds * 1e9),
    }
}

fn edge<T: Element>(bits: u64) -> T {
    let (vertices, half_bits) = match T::DTYPE.width() {
        Width::Four => (3e4, 16),
        Width::Eight => (4e7, 32),
    };
    let vertex = |bits: u64| (fraction(bits).powi(3) * vertices) as u64;
    let packed = vertex(bits) << half_bits | vertex(mix(bits));
    if T::DTYPE.is_float() { nearest(packed as f64) } else { T::uniform(packed) }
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
