//! NumPy's `.npy` format, and raw arrays, which are the same without the header.

use std::num::NonZeroU32;
use std::sync::Arc;

use rayon::prelude::*;
use regex_lite::Regex;

use super::{Array, Column, DType, Dictionary, Element, Keys, with_dtype};
use crate::error::{Error, Result, bail};
use crate::input::{Contents, PIECE};
use crate::process::require_memory;

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// An array of up to two dimensions inside a file's bytes.
pub struct Npy {
    contents: Arc<Contents>,
    start: usize,
    item: Item,
    fortran_order: bool,
    pub shape: Vec<usize>,
}

/// An item as the file holds it.
#[derive(Clone, Copy)]
struct Item {
    /// The type that it widens to.
    dtype: DType,
    size: usize,
    big_endian: bool,
    /// For text, the bytes in a character: 4 for UTF-32, or 1.
    letter: Option<usize>,
}

impl Item {
    fn parse(descr: &str) -> Option<Self> {
        let (big_endian, name) = (descr.starts_with('>'), descr.trim_start_matches(['<', '>', '|', '=']));
        if let Some(letters) = name.strip_prefix(['U', 'S']) {
            let letter = if name.starts_with('U') { 4 } else { 1 };
            let size = letter * letters.parse::<NonZeroU32>().ok()?.get() as usize;
            return Some(Self { dtype: DType::U32, size, big_endian, letter: Some(letter) });
        }
        let (dtype, size) = match name {
            "b1" | "u1" => (DType::U32, 1),
            "u2" => (DType::U32, 2),
            "i1" => (DType::I32, 1),
            "i2" => (DType::I32, 2),
            "f2" => (DType::F32, 2),
            name => DType::ALL.into_iter().find(|&dtype| code(dtype) == name).map(|dtype| (dtype, dtype.size()))?,
        };
        Some(Self { dtype, size, big_endian, letter: None })
    }

    /// The bits of the widened item.
    #[inline(always)]
    fn bits<const SIZE: usize>(self, bytes: &[u8]) -> u64 {
        let mut padded = [0; 8];
        padded[..SIZE].copy_from_slice(&bytes[..SIZE]);
        let unused = 64 - 8 * SIZE;
        let bits = if self.big_endian { u64::from_be_bytes(padded) >> unused } else { u64::from_le_bytes(padded) };
        match self.dtype {
            DType::I32 => ((bits << unused) as i64 >> unused) as u64,
            DType::F32 if SIZE == 2 => half::f16::from_bits(bits as u16).to_f32_const().to_bits().into(),
            _ => bits,
        }
    }
}

pub fn code(dtype: DType) -> &'static str {
    ["u4", "i4", "u8", "i8", "f4", "f8"][dtype as usize]
}

/// The start of a version 1 file, padded so that the items are aligned.
pub fn header(descr: &str, shape: &[usize]) -> Vec<u8> {
    let shape: String = shape.iter().map(|side| format!("{side},")).collect();
    let text = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
    let width = (text.len() + 11).next_multiple_of(64) - 11;
    [MAGIC, &[1, 0], &(width as u16 + 1).to_le_bytes(), format!("{text:width$}\n").as_bytes()].concat()
}

impl Npy {
    pub fn raw(contents: Contents, dtype: DType) -> Result<Self> {
        let (bytes, size) = (contents.len(), dtype.size());
        if bytes % size != 0 {
            bail!("its {bytes} bytes are not a whole number of {dtype} items"; "check --dtype, and that the file is complete");
        }
        let item = Item { dtype, size, big_endian: false, letter: None };
        Ok(Self { contents: Arc::new(contents), start: 0, item, fortran_order: false, shape: vec![bytes / size] })
    }

    pub fn parse(contents: Contents) -> Result<Self> {
        let (text, start) = header_text(&contents)?;
        let entry = |name: &str, value: &str| {
            let pattern = Regex::new(&format!(r#"['"]{name}['"]\s*:\s*{value}"#)).expect("the patterns are valid");
            let found = pattern.captures(&text).map(|found| found[1].to_owned());
            found.ok_or_else(|| Error::new(format!("the .npy header is damaged: it gives no {name}")))
        };
        let descr = entry("descr", r#"['"]?(\[|[^'"]*)"#)?;
        let Some(item) = Item::parse(&descr) else {
            let kind = if descr == "[" { "records".to_owned() } else { format!("items of type {descr}") };
            bail!("the array holds {kind}"; "save numbers of up to 64 bits, or keys as text: array.astype('f8') or .astype(str)");
        };
        let fortran_order = entry("fortran_order", "(True|False)")? == "True";
        let sides = entry("shape", r"\(([^)]*)\)")?;
        // Python 2 wrote its long integers as `3L`.
        let shape = sides.split([',', ' ', 'L']).filter(|side| !side.is_empty()).map(str::parse);
        let Ok(shape) = shape.collect::<Result<Vec<usize>, _>>() else {
            bail!("the .npy header is damaged: its shape is ({sides})");
        };
        if shape.len() > 2 {
            bail!("the array has {} dimensions, shape ({sides})", shape.len(); "save one or two, as with array.ravel()");
        }
        let needed = shape.iter().fold(item.size as u128, |bytes, &side| bytes.saturating_mul(side as u128));
        let held = (contents.len() - start) as u128;
        if held < needed {
            bail!("the file is cut off: shape ({sides}) needs {needed} bytes, and it holds {held}"; "copy or save it again");
        } else if held > needed {
            bail!("{} more bytes follow the array of shape ({sides})", held - needed; "save one array to a file");
        }
        Ok(Self { contents: Arc::new(contents), start, item, fortran_order, shape })
    }

    /// Rows and columns. One dimension is one column.
    pub fn sides(&self) -> (usize, usize) {
        let side = |index| self.shape.get(index).copied().unwrap_or(1);
        (side(0), side(1))
    }

    /// The position of a column's first item, and the step to its next.
    fn run(&self, index: usize) -> (usize, usize) {
        let (rows, columns) = self.sides();
        if self.fortran_order { (index * rows, 1) } else { (index, columns) }
    }

    pub fn column(&self, index: usize) -> Result<Column> {
        let (first, step) = self.run(index);
        self.items(first, (step, 0), (self.sides().0, 1))
    }

    /// A column as text keys, if the array holds text.
    pub fn words(&self, index: usize) -> Result<Option<Keys>> {
        let Some(letter) = self.item.letter else { return Ok(None) };
        let ((first, step), rows, size) = (self.run(index), self.sides().0, self.item.size);
        require_memory(4 * rows as u128, format_args!("reading {rows} keys"))?;
        let (mut ids, mut dictionary, mut word) = (Vec::with_capacity(rows), Dictionary::default(), String::new());
        for row in 0..rows {
            let mut bytes = &self.contents[self.start + (first + row * step) * size..][..size];
            // NumPy pads text with zeros.
            bytes = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| (last / letter + 1) * letter)];
            if letter == 4 {
                word.clear();
                for code in bytes.chunks_exact(4).map(|code| self.item.bits::<4>(code) as u32) {
                    let broken = || Error::new(format!("item {} holds {code:#x}, which is no character", row + 1));
                    word.push(char::from_u32(code).ok_or_else(broken)?);
                }
                bytes = word.as_bytes();
            }
            ids.push(dictionary.intern(bytes)?);
        }
        Ok(Some(Keys::text(ids, Arc::new(dictionary))))
    }

    /// Every item, row after row.
    pub fn all(&self) -> Result<Column> {
        let (rows, columns) = self.sides();
        if self.fortran_order {
            self.items(0, (1, rows), (rows, columns))
        } else {
            self.items(0, (1, 0), (rows * columns, 1))
        }
    }

    /// A block of `sides` whose first item is at `first`, with `steps` items from row to row and column to column.
    fn items(&self, first: usize, steps: (usize, usize), sides: (usize, usize)) -> Result<Column> {
        let (Item { dtype, size, big_endian, letter }, count) = (self.item, sides.0 * sides.1);
        if letter.is_some() {
            bail!("the array holds text, where numbers are needed"; "save numbers, as with array.astype('f8')");
        } else if count == 0 {
            return Ok(with_dtype!(dtype, T => Vec::<T>::new().into()));
        }
        let start = self.start + first * size;
        if (steps.0, sides.1, size, big_endian) == (1, 1, dtype.size(), false) {
            let bytes = start..start + count * size;
            if let Some(column) = with_dtype!(dtype, T => Array::shared(&self.contents, bytes).map(T::column)) {
                return Ok(column);
            }
        }
        require_memory(count as u128 * dtype.size() as u128, format_args!("converting {count} items"))?;
        let gather = match (size, dtype.size()) {
            (1, _) => Self::gather::<1, 4>,
            (2, _) => Self::gather::<2, 4>,
            (4, _) => Self::gather::<4, 4>,
            _ => Self::gather::<8, 8>,
        };
        Ok(with_dtype!(dtype, T => {
            let mut items: Vec<T> = bytemuck::zeroed_vec(count);
            gather(self, start, steps, sides.1, bytemuck::cast_slice_mut(&mut items));
            items.into()
        }))
    }

    fn gather<const FROM: usize, const TO: usize>(
        &self,
        start: usize,
        steps: (usize, usize),
        columns: usize,
        out: &mut [u8],
    ) {
        let (bytes, item) = (&self.contents[start..], self.item);
        out.par_chunks_mut(PIECE).enumerate().for_each(|(piece, out)| {
            let (first, out) = (piece * (PIECE / TO), out.as_chunks_mut::<TO>().0);
            let (mut row, mut column) = (first / columns, first % columns);
            for out in out {
                let bits = item.bits::<FROM>(&bytes[(row * steps.0 + column * steps.1) * FROM..]);
                out.copy_from_slice(&bits.to_le_bytes()[..TO]);
                (row, column) = if column + 1 == columns { (row + 1, 0) } else { (row, column + 1) };
            }
            if columns == 1 {
                let offset = |row: usize| (start + row * steps.0 * FROM).min(self.contents.len());
                self.contents.release(offset(first)..offset(row));
            }
        });
    }
}

/// The header's text, and where the items start.
fn header_text(bytes: &[u8]) -> Result<(String, usize)> {
    let cut_off = || Error::new("the file is cut off inside its .npy header").hint("copy or save it again");
    if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
        bail!("it does not start as a .npy file does"; "if it is text or a raw array, name it .txt or .bin");
    }
    let start = match *bytes.get(6).ok_or_else(cut_off)? {
        1 => 10,
        2 | 3 => 12,
        version => bail!("it is of .npy version {version}, and versions 1 to 3 can be read"),
    };
    let length = bytes.get(8..start).ok_or_else(cut_off)?.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let text = bytes.get(start..start + length).ok_or_else(cut_off)?;
    Ok((String::from_utf8_lossy(text).into_owned(), start + length))
}
