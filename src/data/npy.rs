//! NumPy's `.npy` format.

use std::sync::Arc;

use regex_lite::Regex;

use super::tensor::{Order, Tensor};
use super::{DType, Stored};
use crate::error::{Cause, Error, Result, bail};
use crate::input::Contents;

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit.
const MOST_DIMENSIONS: usize = 64;

/// The refusal of an array that holds `what`.
pub fn foreign(what: &str) -> Error {
    let error = Error::new(format!("the array holds {what}")).because(Cause::ForeignType);
    error.hint("save numbers of up to 64 bits, or keys as text: array.astype('f8') or .astype(str)")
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

pub fn parse(contents: Contents) -> Result<Tensor> {
    let (text, start) = header_text(&contents)?;
    let entry = |name: &str, value: &str| {
        let pattern = Regex::new(&format!(r#"['"]{name}['"]\s*:\s*{value}"#)).expect("the patterns are valid");
        let found = pattern.captures(&text).map(|found| found[1].to_owned());
        found.ok_or_else(|| Error::new(format!("the .npy header is damaged: it gives no {name}")))
    };
    let descr = entry("descr", r#"['"]?(\[|[^'"]*)"#)?;
    let Some(stored) = Stored::of_numpy(descr.trim_start_matches(['<', '>', '|', '='])) else {
        return Err(foreign(&if descr == "[" { "records".to_owned() } else { format!("items of type {descr}") }));
    };
    let fortran = entry("fortran_order", "(True|False)")? == "True";
    let sides = entry("shape", r"\(([^)]*)\)")?;
    // Python 2 wrote its long integers as `3L`.
    let shape = sides.split([',', ' ', 'L']).filter(|side| !side.is_empty()).map(str::parse);
    let Ok(shape) = shape.collect::<Result<Vec<usize>, _>>() else {
        bail!("the .npy header is damaged: its shape is ({sides})");
    };
    if shape.len() > MOST_DIMENSIONS {
        bail!("the .npy header is damaged: its shape has {} dimensions", shape.len());
    }
    let needed = shape.iter().fold(stored.size() as u128, |bytes, &side| bytes.saturating_mul(side as u128));
    let held = (contents.len() - start) as u128;
    if held < needed {
        bail!("the file is cut off: shape ({sides}) needs {needed} bytes, and it holds {held}"; "copy or save it again");
    } else if held > needed {
        bail!("{} more bytes follow the array of shape ({sides})", held - needed; "save one array to a file");
    }
    let order = Order { big_endian: descr.starts_with('>'), fortran };
    Ok(Tensor::new(Arc::new(contents), start, stored, shape, order))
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
