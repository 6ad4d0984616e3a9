//! Seeded operands in each type of the tensor cores, laid out as tile.cuh says, and their exact products.

use super::tuning::{self, ANSWER_WORDS, OPERAND_WORDS, ROW_WORDS, SIDE};
use crate::data::random;

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    /// What the kernels call it.
    pub code: u32,
    pub name: &'static str,
    bits: u32,
    /// None for integers.
    exponent_bits: Option<u32>,
}

pub const F16: Type = Type { code: tuning::F16, name: "f16", bits: 16, exponent_bits: Some(5) };
pub const BF16: Type = Type { code: tuning::BF16, name: "bf16", bits: 16, exponent_bits: Some(8) };
pub const TF32: Type = Type { code: tuning::TF32, name: "tf32", bits: 32, exponent_bits: Some(8) };
pub const I8: Type = Type { code: tuning::I8, name: "i8", bits: 8, exponent_bits: None };
pub const F64: Type = Type { code: tuning::F64, name: "f64", bits: 64, exponent_bits: Some(11) };
pub const E4M3: Type = Type { code: tuning::E4M3, name: "e4m3", bits: 8, exponent_bits: Some(4) };
pub const E5M2: Type = Type { code: tuning::E5M2, name: "e5m2", bits: 8, exponent_bits: Some(5) };

/// Whole numbers up to this size are exact in every type, and so are their sums in the 13 bits that 8-bit floats get.
const LARGEST_WHOLE: i32 = 7;

impl Type {
    fn cells_in_a_row(self) -> usize {
        ROW_WORDS * 32 / self.bits as usize
    }

    /// The bits of the float `1.mantissa × 2^exponent`. The mantissa's first bit is the top one of the `u64`.
    fn float(self, exponent_bits: u32, negative: bool, exponent: i32, mantissa: u64) -> u64 {
        let mantissa_bits = self.bits - 1 - exponent_bits;
        let biased = (exponent + (1 << (exponent_bits - 1)) - 1) as u64;
        u64::from(negative) << (self.bits - 1) | biased << mantissa_bits | mantissa >> (64 - mantissa_bits)
    }

    fn whole(self, value: i32) -> u64 {
        match self.exponent_bits {
            Some(exponent_bits) if value != 0 => {
                let (size, exponent) = (u64::from(value.unsigned_abs()), value.unsigned_abs().ilog2());
                self.float(exponent_bits, value < 0, exponent as i32, size << (63 - exponent) << 1)
            }
            _ => u64::from(value as u8),
        }
    }

    /// Any sign and mantissa, with a size from 1/8 to 2.
    fn any(self, bits: u64) -> u64 {
        match self.exponent_bits {
            Some(exponent_bits) => self.float(exponent_bits, bits & 1 == 1, -((bits >> 1 & 3) as i32), bits),
            None => bits,
        }
    }

    fn pack(self, cells: impl Iterator<Item = u64>) -> Vec<u32> {
        let bytes: Vec<u8> =
            cells.flat_map(|cell| cell.to_le_bytes().into_iter().take(self.bits as usize / 8)).collect();
        bytemuck::pod_collect_to_vec(&bytes)
    }
}

/// Which numbers operands hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Numbers {
    /// Small whole ones, whose products no hardware rounds.
    Whole,
    /// Ones that use every bit of the multipliers, and draw the most power.
    Any,
}

pub struct Operands {
    kind: Type,
    pub words: Vec<u32>,
    /// The value of each cell, if they are whole numbers.
    values: Option<Vec<i32>>,
}

impl Operands {
    pub fn new(kind: Type, numbers: Numbers, count: usize, seed: u32) -> Self {
        let cells = (count * OPERAND_WORDS * 32) as u64 / u64::from(kind.bits);
        let bits = (0..cells).map(|cell| random::bits(seed.into(), cell));
        if numbers == Numbers::Any {
            return Self { kind, words: kind.pack(bits.map(|bits| kind.any(bits))), values: None };
        }
        let values: Vec<i32> =
            bits.map(|bits| (bits % (2 * LARGEST_WHOLE as u64 + 1)) as i32 - LARGEST_WHOLE).collect();
        Self { kind, words: kind.pack(values.iter().map(|&value| kind.whole(value))), values: Some(values) }
    }

    /// The sum of the products of some pairs of operands, each given by its number. None if it is not exact.
    pub fn sum_of_products(&self, pairs: impl Iterator<Item = (usize, usize)>) -> Option<Vec<i32>> {
        let (values, length) = (self.values.as_ref()?, self.kind.cells_in_a_row());
        let row = |operand: usize, row: usize| &values[(operand * SIDE + row) * length..][..length];
        let mut sums = vec![0; ANSWER_WORDS];
        for (left, right) in pairs {
            for (cell, sum) in sums.iter_mut().enumerate() {
                *sum += row(left, cell / SIDE).iter().zip(row(right, cell % SIDE)).map(|(a, b)| a * b).sum::<i32>();
            }
        }
        Some(sums)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_have_the_bits_of_their_type() {
        for value in -LARGEST_WHOLE..=LARGEST_WHOLE {
            assert_eq!(F64.whole(value), f64::from(value).to_bits());
            assert_eq!(TF32.whole(value), u64::from((value as f32).to_bits()));
            assert_eq!(BF16.whole(value), u64::from((value as f32).to_bits() >> 16));
        }
        assert_eq!([F16, E4M3, E5M2, I8].map(|kind| kind.whole(-7)), [0xC700, 0xCE, 0xC7, 0xF9]);
    }
}
