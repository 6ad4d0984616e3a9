//! Changing a column's type without changing a value in silence.

use std::fmt::{self, Display};

use super::{Array, Column, DType, Element, with_column, with_dtype};
use crate::error::{Result, bail};
use crate::process::{parallel, require_memory};
use crate::spelling::Float;

/// Items converted at a time, so that each type needs one loop in and one out, not one for each pair.
const BLOCK: usize = 4096;

/// An item of any type.
#[derive(Clone, Copy)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Float(float) => Float(float).fmt(f),
        }
    }
}

pub trait Convert: Element {
    fn number(self) -> Number;

    /// The nearest float, or the equal integer. None if out of range, or a fraction.
    fn from_number(number: Number) -> Option<Self>;
}

macro_rules! integers {
    ($($type:ty),+) => {$(
        impl Convert for $type {
            fn number(self) -> Number {
                Number::Integer(self.into())
            }

            fn from_number(number: Number) -> Option<Self> {
                match number {
                    Number::Integer(integer) => integer.try_into().ok(),
                    Number::Float(float) => (float as i128).try_into().ok().filter(|_| float.fract() == 0.0),
                }
            }
        }
    )+};
}
integers!(u32, i32, u64, i64);

macro_rules! floats {
    ($($type:ty),+) => {$(
        impl Convert for $type {
            fn number(self) -> Number {
                Number::Float(self.into())
            }

            fn from_number(number: Number) -> Option<Self> {
                match number {
                    Number::Integer(integer) => Some(integer as Self),
                    Number::Float(float) => Some(float as Self).filter(|near| near.is_finite() == float.is_finite()),
                }
            }
        }
    )+};
}
floats!(f32, f64);

impl Column {
    /// The items as `T`. Floats take the nearest value; an item out of range, or a fraction for an integer, is refused.
    pub fn into_array<T: Element>(self) -> Result<Array<T>> {
        Ok(T::array(self.cast(T::DTYPE)?).expect("the column was cast to this type"))
    }

    /// [`Column::into_array`] for a type known only at run time.
    pub fn cast(self, dtype: DType) -> Result<Self> {
        if self.dtype() == dtype { Ok(self) } else { self.converted(dtype) }
    }

    pub(super) fn converted(&self, dtype: DType) -> Result<Self> {
        let job = format_args!("converting {} items to {dtype}", self.len());
        require_memory(self.len() as u128 * dtype.size() as u128, job)?;
        with_dtype!(dtype, T => self.converted_to::<T>().map(Self::from))
    }

    fn converted_to<T: Convert>(&self) -> Result<Vec<T>> {
        let mut items = bytemuck::zeroed_vec(self.len());
        let misfits = parallel::map(items.chunks_mut(BLOCK).enumerate(), |(block, items)| {
            let start = block * BLOCK;
            for (offset, number) in self.numbers(start, items.len()).into_iter().enumerate() {
                match T::from_number(number) {
                    Some(item) => items[offset] = item,
                    None => return Some((start + offset + 1, number)),
                }
            }
            None
        });
        if let Some((position, number)) = misfits.into_iter().flatten().next() {
            bail!("item {position} is {number}, which {} cannot hold", T::DTYPE; "choose another --dtype, or leave it out");
        }
        Ok(items)
    }

    fn numbers(&self, start: usize, count: usize) -> Vec<Number> {
        with_column!(self, items => items[start..][..count].iter().map(|item| item.number()).collect())
    }

    pub(super) fn each_number(&self) -> impl Iterator<Item = Number> {
        (0..self.len()).step_by(BLOCK).flat_map(|start| self.numbers(start, BLOCK.min(self.len() - start)))
    }
}
