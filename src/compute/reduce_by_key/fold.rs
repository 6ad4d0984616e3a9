//! How the values of a run become one total.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::runs::Kind;
use super::tuning::{CANONICAL_NAN, Order};
use crate::data::{DType, Width};

/// Up to this many items of 32 bits, no sum can leave an i64.
const NARROW_SUM_ITEMS: usize = 1 << 31;

/// Evaluates an expression with a pass's [`Fold`] bound.
macro_rules! with_fold {
    ($pass:expr, $fold:ident => $body:expr) => {{
        use $crate::compute::reduce_by_key::fold::{Count, Extreme, FloatSum, Pass, Sum};
        use $crate::compute::reduce_by_key::tuning::Order;
        use $crate::data::{DType, Width};
        macro_rules! bound {
            ($value:expr) => {{
                let $fold = $value;
                $body
            }};
        }
        match $pass {
            Pass::Count => bound!(Count),
            Pass::Sum(DType::U32) => bound!(Sum::<u32, i64>::NEW),
            Pass::Sum(DType::I32) => bound!(Sum::<i32, i64>::NEW),
            Pass::Sum(DType::F32) => bound!(FloatSum::<f32>::NEW),
            Pass::Sum(DType::F64) => bound!(FloatSum::<f64>::NEW),
            Pass::WideSum(DType::U32) => bound!(Sum::<u32, i128>::NEW),
            Pass::WideSum(DType::I32) => bound!(Sum::<i32, i128>::NEW),
            Pass::WideSum(DType::U64) => bound!(Sum::<u64, i128>::NEW),
            Pass::WideSum(DType::I64) => bound!(Sum::<i64, i128>::NEW),
            pass @ (Pass::Sum(_) | Pass::WideSum(_)) => unreachable!("Pass::sum never gives {pass:?}"),
            pass @ (Pass::Min(dtype) | Pass::Max(dtype)) => match dtype.width() {
                Width::Four => bound!(Extreme::<u32>::new(Order::of(pass))),
                Width::Eight => bound!(Extreme::<u64>::new(Order::of(pass))),
            },
        }
    }};
}
pub(super) use with_fold;

/// One pass over the values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pass {
    Count,
    /// Floats add up as f64, and integers as i64.
    Sum(DType),
    /// Integers add up as i128.
    WideSum(DType),
    Min(DType),
    Max(DType),
}

impl Pass {
    /// The cheapest sum that `items` values cannot wrap.
    pub fn sum(dtype: DType, items: usize) -> Self {
        let narrow = dtype.is_float() || dtype.size() == 4 && items <= NARROW_SUM_ITEMS;
        if narrow { Self::Sum(dtype) } else { Self::WideSum(dtype) }
    }

    pub fn total(self) -> Kind {
        match self {
            Self::Sum(dtype) if dtype.is_float() => Kind::Plain(DType::F64),
            Self::Count | Self::Sum(_) => Kind::Plain(DType::I64),
            Self::WideSum(_) => Kind::Wide,
            Self::Min(dtype) | Self::Max(dtype) => Kind::Plain(dtype),
        }
    }
}

/// An associative operation. Its twin for the GPU is in folds.cuh.
pub trait Fold: Copy + Sync {
    type Value: Pod + Sync;
    type Total: Pod + Send + Sync;
    /// Whether the order in which totals are combined can change the result.
    const ROUNDS: bool = false;

    fn identity(self) -> Self::Total;

    fn lift(self, value: Self::Value) -> Self::Total;

    fn combine(self, earlier: Self::Total, later: Self::Total) -> Self::Total;

    /// Turns a total into what is reported.
    fn finish(self, total: Self::Total) -> Self::Total {
        total
    }

    /// Undoes [`finish`](Self::finish).
    fn resume(self, finished: Self::Total) -> Self::Total {
        finished
    }
}

#[derive(Clone, Copy)]
pub struct Count;

impl Fold for Count {
    type Value = ();
    type Total = i64;

    fn identity(self) -> i64 {
        0
    }

    fn lift(self, (): ()) -> i64 {
        1
    }

    fn combine(self, earlier: i64, later: i64) -> i64 {
        earlier + later
    }
}

#[derive(Clone, Copy)]
pub struct Sum<Value, Total>(PhantomData<(Value, Total)>);

impl<Value, Total> Sum<Value, Total> {
    pub const NEW: Self = Self(PhantomData);
}

impl<Value, Total> Fold for Sum<Value, Total>
where
    Value: Pod + Sync,
    Total: Pod + Send + Sync + From<Value> + std::ops::Add<Output = Total>,
{
    type Value = Value;
    type Total = Total;

    #[inline(always)]
    fn identity(self) -> Total {
        Total::zeroed()
    }

    #[inline(always)]
    fn lift(self, value: Value) -> Total {
        value.into()
    }

    #[inline(always)]
    fn combine(self, earlier: Total, later: Total) -> Total {
        earlier + later
    }
}

#[derive(Clone, Copy)]
pub struct FloatSum<Value>(PhantomData<Value>);

impl<Value> FloatSum<Value> {
    pub const NEW: Self = Self(PhantomData);
}

impl<Value: Pod + Sync + Into<f64>> Fold for FloatSum<Value> {
    type Value = Value;
    type Total = f64;
    const ROUNDS: bool = true;

    /// Of the two zeros, only the negative one changes nothing that it is added to.
    #[inline(always)]
    fn identity(self) -> f64 {
        -0.0
    }

    #[inline(always)]
    fn lift(self, value: Value) -> f64 {
        value.into()
    }

    #[inline(always)]
    fn combine(self, earlier: f64, later: f64) -> f64 {
        earlier + later
    }

    /// Processors differ in the bits of the NaNs that they make.
    #[inline(always)]
    fn finish(self, total: f64) -> f64 {
        if total.is_nan() { f64::from_bits(CANONICAL_NAN) } else { total }
    }
}

impl Order {
    /// A wide sum on the GPU takes the order of a maximum, to learn the sign bit. Other passes need none.
    pub fn of(pass: Pass) -> Self {
        let (Pass::Min(dtype) | Pass::Max(dtype) | Pass::WideSum(dtype)) = pass else { return Self::default() };
        let sign = 1 << (8 * dtype.size() - 1);
        let rising = if matches!(dtype, DType::U32 | DType::U64) { 0 } else { sign };
        Self {
            flip: if matches!(pass, Pass::Min(_)) { !rising } else { rising },
            magnitude: if dtype.is_float() { sign - 1 } else { 0 },
            infinity: match dtype.width() {
                Width::Four => f32::INFINITY.to_bits().into(),
                Width::Eight => f64::INFINITY.to_bits(),
            },
        }
    }
}

#[derive(Clone, Copy)]
pub struct Extreme<Bits>(Order, PhantomData<Bits>);

impl<Bits> Extreme<Bits> {
    pub fn new(order: Order) -> Self {
        Self(order, PhantomData)
    }
}

macro_rules! extreme {
    ($bits:ty) => {
        impl Extreme<$bits> {
            /// Negative floats fall as their magnitudes rise. This is its own inverse.
            #[inline(always)]
            fn mirror(self, bits: $bits) -> $bits {
                if bits.cast_signed() < 0 { bits ^ self.0.magnitude as $bits } else { bits }
            }
        }

        impl Fold for Extreme<$bits> {
            type Value = $bits;
            type Total = $bits;

            #[inline(always)]
            fn identity(self) -> $bits {
                0
            }

            #[inline(always)]
            fn lift(self, bits: $bits) -> $bits {
                let nan = bits & self.0.magnitude as $bits > self.0.infinity as $bits;
                if nan { <$bits>::MAX } else { self.mirror(bits) ^ self.0.flip as $bits }
            }

            #[inline(always)]
            fn combine(self, earlier: $bits, later: $bits) -> $bits {
                earlier.max(later)
            }

            #[inline(always)]
            fn finish(self, rank: $bits) -> $bits {
                self.mirror(rank ^ self.0.flip as $bits)
            }

            fn resume(self, bits: $bits) -> $bits {
                self.lift(bits)
            }
        }
    };
}
extreme!(u32);
extreme!(u64);
