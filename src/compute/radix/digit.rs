//! The digits of a key's bits.

use crate::data::DType;
use crate::error::{Result, bail};

#[derive(Clone, Copy, Debug)]
pub struct Digit {
    /// Counted from 0 at the least significant.
    pub k: u32,
    /// From 1 to 16.
    pub bits: u32,
}

impl Digit {
    /// Refuses a digit that starts past the type's width.
    pub fn new(k: u32, bits: u32, dtype: DType) -> Result<Self> {
        let count = Self::all(bits, dtype).len();
        if k as usize >= count {
            let wider = if dtype.size() == 4 { ", or a type of 64 bits with --dtype" } else { "" };
            bail!(
                "there is no digit {k}: {dtype} has {count} digits of {bits} bits";
                "give -k from 0 to {}{wider}", count - 1
            );
        }
        Ok(Self { k, bits })
    }

    /// From the least significant up. The last may have fewer bits.
    pub fn all(bits: u32, dtype: DType) -> Vec<Self> {
        (0..(8 * dtype.size() as u32).div_ceil(bits)).map(|k| Self { k, bits }).collect()
    }

    pub fn shift(self) -> u32 {
        self.k * self.bits
    }

    pub fn values(self) -> usize {
        1 << self.bits
    }

    #[inline(always)]
    pub fn of(self, key: u64) -> usize {
        (key >> self.shift()) as usize & (self.values() - 1)
    }
}
