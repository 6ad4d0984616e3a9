//! Keys as unsigned numbers that rise in the order asked for. order.cuh is the GPU's twin.

use std::ops::{BitAnd, BitXor, Shr};

use bytemuck::Pod;

use crate::data::{DType, Width};

/// The bits of a key of any type.
pub trait Word:
    Pod + Ord + Send + Sync + Into<u64> + BitAnd<Output = Self> + BitXor<Output = Self> + Shr<u32, Output = Self>
{
    const SIGN: Self;
    const MAX: Self;
    /// Infinity, as a float of this width.
    const INFINITE: Self;

    fn truncate(bits: u64) -> Self;

    fn minus(self, other: Self) -> Self;

    /// As a float of this width.
    #[inline(always)]
    fn is_nan(self) -> bool {
        self & (Self::MAX >> 1) > Self::INFINITE
    }
}

macro_rules! word {
    ($type:ty, $float:ty) => {
        impl Word for $type {
            const SIGN: Self = 1 << (Self::BITS - 1);
            const MAX: Self = Self::MAX;
            const INFINITE: Self = <$float>::INFINITY.to_bits();

            #[inline(always)]
            fn truncate(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    };
}
word!(u32, f32);
word!(u64, f64);

#[derive(Clone, Copy)]
pub struct Order {
    pub dtype: DType,
    /// The bits to invert: the sign of a signed type, and all of them again for a descending order.
    pub flip: u64,
}

impl Order {
    pub fn new(dtype: DType, descending: bool) -> Self {
        let all = all_bits(dtype);
        let sign = if matches!(dtype, DType::U32 | DType::U64) { 0 } else { all / 2 + 1 };
        Self { dtype, flip: if descending { sign ^ all } else { sign } }
    }

    /// Equal for -0.0 and 0.0, and the greatest for every NaN.
    #[inline(always)]
    pub fn ordinal<K: Word, const FLOAT: bool>(self, key: K) -> K {
        if !FLOAT {
            return key ^ K::truncate(self.flip);
        }
        let ordinal = fold(key) ^ K::truncate(self.flip);
        if key.is_nan() { K::MAX } else { ordinal }
    }

    /// The inverse of [`ordinal`](Self::ordinal), for every key but -0.0 and NaN.
    #[inline(always)]
    pub fn key_of<K: Word, const FLOAT: bool>(self, ordinal: K) -> K {
        let key = ordinal ^ K::truncate(self.flip);
        if FLOAT { fold(key) } else { key }
    }

    pub fn greatest_ordinal(self) -> u64 {
        all_bits(self.dtype)
    }

    /// The float that has this ordinal.
    pub fn float_of(self, ordinal: u64) -> f64 {
        match self.dtype.width() {
            Width::Four => f32::from_bits(self.key_of::<_, true>(ordinal as u32)).into(),
            Width::Eight => f64::from_bits(self.key_of::<_, true>(ordinal)),
        }
    }
}

fn all_bits(dtype: DType) -> u64 {
    u64::MAX >> (64 - 8 * dtype.size())
}

/// Turns sign and magnitude into two's complement, and back. Both zeros become 0.
#[inline(always)]
fn fold<K: Word>(key: K) -> K {
    std::hint::select_unpredictable(key >= K::SIGN, K::SIGN.minus(key), key)
}

/// How many bits it takes to write `number`.
pub fn width(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}
