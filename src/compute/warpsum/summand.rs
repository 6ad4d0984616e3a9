//! What each type of item is summed in.

use std::fmt::{self, Debug, Display};
use std::ops::Add;

use bytemuck::Pod;
use serde::{Serialize, Serializer};

use crate::data::Element;
use crate::spelling::Float;

pub trait Summand: Element {
    /// Holds the sum of up to 2^31 items exactly, or to rounding for floats.
    type Sum: Sum;

    /// Leaves any sum as it is, which for floats only -0.0 does.
    const PADDING: Self;

    fn widen(self) -> Self::Sum;
}

pub trait Sum: Pod + Add<Output = Self> + Debug + Send + Sync {
    /// The whole of consecutive partial sums. Floats are added as a tree.
    fn total(parts: Vec<Self>) -> Total;

    fn is_finite(self) -> bool {
        true
    }

    /// The same value, with any NaN made the canonical one.
    #[inline(always)]
    fn canonical(self) -> Self {
        self
    }
}

macro_rules! summands {
    ($($item:ty => $sum:ty, $padding:expr;)*) => {$(
        impl Summand for $item {
            type Sum = $sum;
            const PADDING: Self = $padding;

            #[inline(always)]
            fn widen(self) -> $sum {
                self.into()
            }
        }
    )*};
}

summands! {
    u32 => i64, 0;
    i32 => i64, 0;
    u64 => i128, 0;
    i64 => i128, 0;
    f32 => f64, -0.0;
    f64 => f64, -0.0;
}

impl Sum for i64 {
    fn total(parts: Vec<Self>) -> Total {
        Total::Integer(parts.into_iter().map(i128::from).sum())
    }
}

impl Sum for i128 {
    fn total(parts: Vec<Self>) -> Total {
        Total::Integer(parts.into_iter().sum())
    }
}

impl Sum for f64 {
    fn total(mut parts: Vec<Self>) -> Total {
        while parts.len() > 1 {
            parts = parts.chunks(2).map(|pair| if let [a, b] = *pair { a + b } else { pair[0] }).collect();
        }
        Total::Float(parts.first().map_or(0.0, |sum| sum.canonical()))
    }

    fn is_finite(self) -> bool {
        f64::is_finite(self)
    }

    #[inline(always)]
    fn canonical(self) -> Self {
        if self.is_nan() { Self::from_bits(0x7FF8 << 48) } else { self }
    }
}

/// The sum of a whole array. Floats are equal when their bits are.
#[derive(Clone, Copy, Debug)]
pub enum Total {
    Integer(i128),
    Float(f64),
}

impl Total {
    /// For two of one kind.
    pub(super) fn is_below(self, other: Self) -> bool {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a < b,
            (Self::Float(a), Self::Float(b)) => a < b,
            _ => false,
        }
    }
}

impl PartialEq for Total {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            _ => false,
        }
    }
}

impl Display for Total {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(sum) => Display::fmt(sum, f),
            Self::Float(sum) => Display::fmt(&Float(*sum), f),
        }
    }
}

impl Serialize for Total {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Integer(sum) => sum.serialize(serializer),
            Self::Float(sum) => Float(*sum).serialize(serializer),
        }
    }
}
