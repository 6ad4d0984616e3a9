//! An item as a binary file holds it, and its widening to one of the six types.

use std::fmt::{self, Display};
use std::num::NonZeroU32;

use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use half::{bf16, f16};

use super::DType;

/// A type that a file may hold. The narrow ones widen to 32 bits, exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stored {
    Plain(DType),
    Bool,
    U8,
    I8,
    U16,
    I16,
    F16,
    Bf16,
    /// The 8-bit floats of checkpoints, by their bits of exponent and fraction. Only the second has infinities.
    F8E4M3,
    F8E5M2,
    /// So many bytes, padded with zeros, in characters of 1 byte or of 4.
    Text {
        size: usize,
        letter: usize,
    },
}

impl Stored {
    /// What `--dtype` may say.
    pub const NAMED: [Self; 8] = {
        let [a, b, c, d, e, f] = DType::ALL;
        [
            Self::Plain(a),
            Self::Plain(b),
            Self::Plain(c),
            Self::Plain(d),
            Self::Plain(e),
            Self::Plain(f),
            Self::F16,
            Self::Bf16,
        ]
    };

    /// From NumPy's code for it, without the byte order.
    pub(super) fn of_numpy(code: &str) -> Option<Self> {
        if let Some(letters) = code.strip_prefix(['U', 'S']) {
            let letter = if code.starts_with('U') { 4 } else { 1 };
            return Some(Self::Text { size: letter * letters.parse::<NonZeroU32>().ok()?.get() as usize, letter });
        }
        Some(match code {
            "b1" => Self::Bool,
            "u1" => Self::U8,
            "i1" => Self::I8,
            "u2" => Self::U16,
            "i2" => Self::I16,
            "f2" => Self::F16,
            _ => Self::Plain(DType::ALL.into_iter().find(|&dtype| super::npy::code(dtype) == code)?),
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::Plain(dtype) => dtype.size(),
            Self::Bool | Self::U8 | Self::I8 | Self::F8E4M3 | Self::F8E5M2 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::Text { size, .. } => size,
        }
    }

    /// The type that it widens to. Text becomes the numbers of its words.
    pub fn dtype(self) -> DType {
        match self {
            Self::Plain(dtype) => dtype,
            Self::Bool | Self::U8 | Self::U16 | Self::Text { .. } => DType::U32,
            Self::I8 | Self::I16 => DType::I32,
            Self::F16 | Self::Bf16 | Self::F8E4M3 | Self::F8E5M2 => DType::F32,
        }
    }

    /// Widens little-endian numbers that lie end to end. `to` must be aligned for its items.
    pub(super) fn widen(self, from: &[u8], to: &mut [u8]) {
        match self {
            Self::Plain(_) => to.copy_from_slice(from),
            Self::Bool | Self::U8 => each(from, to, |[byte]| u32::from(byte)),
            Self::I8 => each(from, to, |byte| i32::from(i8::from_le_bytes(byte))),
            Self::U16 => each(from, to, |bytes| u32::from(u16::from_le_bytes(bytes))),
            Self::I16 => each(from, to, |bytes| i32::from(i16::from_le_bytes(bytes))),
            Self::F16 => match bytemuck::try_cast_slice::<u8, u16>(from) {
                Ok(bits) => bits.reinterpret_cast::<f16>().convert_to_f32_slice(bytemuck::cast_slice_mut(to)),
                Err(_) => each(from, to, |bytes| f16::from_le_bytes(bytes).to_f32_const()),
            },
            Self::Bf16 => each(from, to, |bytes| bf16::from_le_bytes(bytes).to_f32()),
            Self::F8E4M3 => by_table(from, to, e4m3),
            // It is the upper byte of an f16.
            Self::F8E5M2 => by_table(from, to, |byte| f16::from_le_bytes([0, byte]).to_f32_const()),
            Self::Text { .. } => unreachable!("text is refused where numbers are needed"),
        }
    }
}

fn each<const SIZE: usize, T: bytemuck::Pod>(from: &[u8], to: &mut [u8], widen: impl Fn([u8; SIZE]) -> T) {
    let (from, to) = (from.as_chunks().0, bytemuck::cast_slice_mut::<u8, T>(to));
    crate::device::vectorised(
        #[inline(always)]
        || from.iter().zip(to).for_each(|(&bytes, item)| *item = widen(bytes)),
    );
}

fn by_table(from: &[u8], to: &mut [u8], value: fn(u8) -> f32) {
    let table: [f32; 256] = std::array::from_fn(|byte| value(byte as u8));
    each(from, to, |[byte]| table[usize::from(byte)]);
}

/// Its bits, moved to an f16's places, give a 256th of its value. All ones is its only NaN.
fn e4m3(byte: u8) -> f32 {
    let (sign, magnitude) = (u16::from(byte & 0x80), u16::from(byte & 0x7f));
    if magnitude == 0x7f { f32::NAN } else { f16::from_bits(sign << 8 | magnitude << 7).to_f32_const() * 256.0 }
}

impl Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plain(dtype) => dtype.name(),
            Self::Bool => "bool",
            Self::U8 => "u8",
            Self::I8 => "i8",
            Self::U16 => "u16",
            Self::I16 => "i16",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::F8E4M3 => "f8_e4m3",
            Self::F8E5M2 => "f8_e5m2",
            Self::Text { .. } => "text",
        })
    }
}
