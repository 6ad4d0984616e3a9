//! Integers as people type them, for taking digits of.

use crate::data::{Column, DType, Keys};
use crate::error::{Error, Result, bail};

/// The numbers' bits in `dtype`; without one, in 32 bits if they all fit, and else in 64.
pub fn from_words(words: &[String], dtype: Option<DType>) -> Result<Column> {
    let numbers: Vec<i128> = words.iter().map(|word| parse(word)).collect::<Result<_>>()?;
    let narrow = |dtype| numbers.iter().all(|&number| bits(number, dtype).is_ok());
    let signed = usize::from(numbers.iter().any(|&number| number < 0));
    let fitting = if narrow(DType::U32) { [DType::U32, DType::I32] } else { [DType::U64, DType::I64] };
    column(numbers.into_iter(), dtype.unwrap_or(fitting[signed]))
}

/// The same for a file, whose text has 64 bits unless `dtype` says otherwise.
pub fn from_file(Keys { ids, dictionary }: Keys, dtype: Option<DType>) -> Result<Column> {
    let dtype = dtype.unwrap_or(if dictionary.is_some() { DType::I64 } else { ids.dtype() });
    match (ids, dictionary) {
        (Column::U32(ids), Some(dictionary)) => {
            let numbers: Vec<i128> = dictionary.words().map(parse).collect::<Result<_>>()?;
            column(ids.iter().map(|&id| numbers[id as usize]), dtype)
        }
        (ids, _) if ids.dtype() == dtype => Ok(ids),
        (Column::U64(numbers), _) => column(numbers.iter().map(|&number| number.into()), dtype),
        (ids, _) => column(ids.into_array::<i64>()?.iter().map(|&number| number.into()), dtype),
    }
}

fn column(numbers: impl Iterator<Item = i128>, dtype: DType) -> Result<Column> {
    let bits = numbers.map(|number| bits(number, dtype));
    Ok(match dtype {
        DType::U32 => bits.map(|bits| Ok(bits? as u32)).collect::<Result<Vec<_>>>()?.into(),
        DType::I32 => bits.map(|bits| Ok(bits? as i32)).collect::<Result<Vec<_>>>()?.into(),
        DType::U64 => bits.collect::<Result<Vec<_>>>()?.into(),
        DType::I64 => bits.map(|bits| Ok(bits? as i64)).collect::<Result<Vec<_>>>()?.into(),
        DType::F32 | DType::F64 => bail!("digits are taken of integers, not of {dtype}"; "use u32, i32, u64 or i64"),
    })
}

/// Only the width matters: -1 and 0xFFFFFFFF are the same 32 bits.
fn bits(number: i128, dtype: DType) -> Result<u64> {
    let width = 8 * dtype.size();
    if !(-1 << (width - 1)..1 << width).contains(&number) {
        let hint = if width == 32 { "use --dtype u64 or i64" } else { "no type is wider" };
        bail!("{number} does not fit the {width} bits of {dtype}"; "{hint}");
    }
    Ok(number as u64)
}

fn parse(word: &str) -> Result<i128> {
    let text = word.trim().to_ascii_lowercase();
    let (sign, unsigned) =
        text.strip_prefix('-').map_or((1, text.strip_prefix('+').unwrap_or(&text)), |rest| (-1, rest));
    let prefixed = |prefix, radix| unsigned.strip_prefix(prefix).map(|digits| (digits, radix));
    let (digits, radix) = prefixed("0x", 16).or(prefixed("0b", 2)).unwrap_or((unsigned, 10));
    let digits = digits.replace('_', "");
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        bail!("{:?} is not an integer", word.trim(); "write it as 255, -1, 0xFF or 0b1010");
    }
    let magnitude = u64::from_str_radix(&digits, radix);
    Ok(sign * i128::from(magnitude.map_err(|_| Error::new(format!("{} does not fit 64 bits", word.trim())))?))
}
