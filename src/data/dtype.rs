//! The six item types, as a value and as a trait.

use std::fmt::{self, Debug, Display};

use bytemuck::Pod;
use serde::Serialize;

use super::{Array, Column};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DType {
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

/// The size of an item. Code that moves bits matches on this, so that a new size fails to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Four = 4,
    Eight = 8,
}

impl DType {
    pub const ALL: [Self; 6] = [Self::U32, Self::I32, Self::U64, Self::I64, Self::F32, Self::F64];

    pub const fn name(self) -> &'static str {
        ["u32", "i32", "u64", "i64", "f32", "f64"][self as usize]
    }

    /// Bytes in an item.
    pub const fn size(self) -> usize {
        self.width() as usize
    }

    pub const fn width(self) -> Width {
        match self {
            Self::U32 | Self::I32 | Self::F32 => Width::Four,
            Self::U64 | Self::I64 | Self::F64 => Width::Eight,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }
}

impl Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

pub trait Element: Pod + Default + PartialOrd + Debug + Send + Sync {
    const DTYPE: DType;

    /// An item from 64 random bits: any integer, or a float from -1 to 1.
    fn uniform(bits: u64) -> Self;

    fn column(items: Array<Self>) -> Column;

    /// The column's items, if they are of this type.
    fn array(column: Column) -> Option<Array<Self>>;
}

macro_rules! element {
    ($type:ty, $variant:ident, $uniform:expr) => {
        impl Element for $type {
            const DTYPE: DType = DType::$variant;

            #[inline]
            fn uniform(bits: u64) -> Self {
                $uniform(bits)
            }

            fn column(items: Array<Self>) -> Column {
                Column::$variant(items)
            }

            fn array(column: Column) -> Option<Array<Self>> {
                if let Column::$variant(items) = column { Some(items) } else { None }
            }
        }
    };
}

element!(u32, U32, |bits| bits as u32);
element!(i32, I32, |bits| bits as i32);
element!(u64, U64, std::convert::identity);
element!(i64, I64, |bits| bits as i64);
element!(f32, F32, |bits| bits as i32 as f32 / (1u64 << 31) as f32);
element!(f64, F64, |bits| bits as i64 as f64 / (1u64 << 63) as f64);

/// Evaluates an expression with a type name bound: `with_dtype!(dtype, T => run::<T>())`.
#[rustfmt::skip]
macro_rules! with_dtype {
    ($dtype:expr, $T:ident => $body:expr) => {
        match $dtype {
            $crate::data::DType::U32 => { type $T = u32; $body }
            $crate::data::DType::I32 => { type $T = i32; $body }
            $crate::data::DType::U64 => { type $T = u64; $body }
            $crate::data::DType::I64 => { type $T = i64; $body }
            $crate::data::DType::F32 => { type $T = f32; $body }
            $crate::data::DType::F64 => { type $T = f64; $body }
        }
    };
}
pub(crate) use with_dtype;
