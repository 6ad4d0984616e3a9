//! The fast path: rows as programs write them. Any other row is left to `rows` and `cell`.

use super::Delimiter;
use super::cell::{EXACT, Kind, is_rounded};
use super::chunk::{Part, Plan};
use crate::data::DType;

const ONES: u64 = u64::MAX / 255;

/// How a column's cells are read, with every choice made beforehand.
#[derive(Clone, Copy)]
pub enum Step {
    /// At most `largest[0]`, or `largest[1]` after a minus sign. A `key` is spelt as an integer prints.
    Integer {
        largest: [u64; 2],
        key: bool,
    },
    F32,
    F64 {
        exact: bool,
    },
    Text,
    Blank,
    Unread,
    Never,
}

impl From<Kind> for Step {
    fn from(kind: Kind) -> Self {
        let largest = match (kind, kind.dtype()) {
            (Kind::Text, _) => return Self::Text,
            (Kind::Blank, _) => return Self::Blank,
            (Kind::Unread, _) => return Self::Unread,
            (Kind::TooWide, _) => return Self::Never,
            (_, DType::F32) => return Self::F32,
            (_, DType::F64) => return Self::F64 { exact: kind == Kind::Real },
            (_, DType::U32) => [u32::MAX.into(), 0],
            (_, DType::I32) => [(1 << 31) - 1, 1 << 31],
            (_, DType::U64) => [u64::MAX, 0],
            (_, DType::I64) => [(1 << 63) - 1, 1 << 63],
        };
        Self::Integer { largest, key: matches!(kind, Kind::SignedKey | Kind::UnsignedKey) }
    }
}

/// Reads the rows that start from `at` and before `end`, and returns where the first one that it cannot read starts.
pub fn rows(text: &[u8], mut at: usize, end: usize, plan: &Plan, parts: &mut [Part]) -> usize {
    let scanner = Scanner { text, delimiter: plan.delimiter };
    // A list of numbers is the commonest file, and gets loops that choose nothing.
    match (&plan.steps[..], &mut *parts) {
        (&[(Step::Integer { largest, key }, _)], [part]) => {
            return scanner.list(at, end, &mut part.items, |at| scanner.integer(at, largest, key));
        }
        (&[(Step::F64 { exact }, _)], [part]) => {
            return scanner.list(at, end, &mut part.items, |at| scanner.f64(at, exact));
        }
        _ => {}
    }
    while at < end {
        let mut done = 0;
        let Some(next) = scanner.row(at, &plan.steps, parts, &mut done) else {
            for &(step, part) in &plan.steps[..done] {
                if !matches!(step, Step::Blank | Step::Unread) {
                    parts[part].items.pop();
                }
            }
            break;
        };
        at = next;
    }
    at
}

#[derive(Clone, Copy)]
struct Scanner<'a> {
    text: &'a [u8],
    delimiter: Delimiter,
}

/// Each method takes an offset and returns the one after what it read, or None to give up on the row.
impl<'a> Scanner<'a> {
    #[inline(always)]
    fn list(
        self,
        mut at: usize,
        end: usize,
        items: &mut Vec<u64>,
        item: impl Fn(usize) -> Option<(u64, usize)>,
    ) -> usize {
        let mut local = std::mem::take(items);
        while at < end {
            let row = || {
                let (bits, after) = item(self.spaces(at)?)?;
                Some((bits, self.line_end(after)?))
            };
            let Some((bits, next)) = row() else { break };
            local.push(bits);
            at = next;
        }
        *items = local;
        at
    }

    /// `done` counts the cells that have been stored.
    #[inline(always)]
    fn row(self, mut at: usize, steps: &[(Step, usize)], parts: &mut [Part], done: &mut usize) -> Option<usize> {
        for (column, &(step, part)) in steps.iter().enumerate() {
            at = self.spaces(if column == 0 { at } else { self.separator(at)? })?;
            let (bits, after) = match step {
                Step::Integer { largest, key } => self.integer(at, largest, key)?,
                Step::F32 => self.f32(at)?,
                Step::F64 { exact } => self.f64(at, exact)?,
                Step::Text => {
                    let (word, after) = self.word(at).filter(|(word, _)| !word.is_empty())?;
                    (parts[part].words.intern(word).ok()?.into(), after)
                }
                Step::Blank | Step::Unread => {
                    at = self.word(at).filter(|(word, _)| word.is_empty() || matches!(step, Step::Unread))?.1;
                    continue;
                }
                Step::Never => return None,
            };
            parts[part].items.push(bits);
            (at, *done) = (after, column + 1);
        }
        self.line_end(at)
    }

    #[inline(always)]
    fn spaces(self, mut at: usize) -> Option<usize> {
        while *self.text.get(at)? == b' ' {
            at += 1;
        }
        Some(at)
    }

    #[inline(always)]
    fn separator(self, at: usize) -> Option<usize> {
        let at = match self.delimiter {
            Delimiter::Byte(byte) if *self.text.get(at)? == byte => return Some(at + 1),
            Delimiter::Byte(_) => self.spaces(at)?,
            Delimiter::Spaces => at,
        };
        self.delimiter.splits(*self.text.get(at)?).then_some(at + 1)
    }

    #[inline(always)]
    fn line_end(self, at: usize) -> Option<usize> {
        if *self.text.get(at)? == b'\n' {
            return Some(at + 1);
        }
        let at = self.spaces(at)?;
        match self.text[at..] {
            [b'\r', b'\n', ..] => Some(at + 2),
            [b'\n' | b'\r', ..] => Some(at + 1),
            _ => None,
        }
    }

    #[inline(always)]
    fn integer(self, at: usize, largest: [u64; 2], key: bool) -> Option<(u64, usize)> {
        let window: &[u8; 25] = self.text.get(at..)?.first_chunk()?;
        let sign = usize::from(window[0] == b'-');
        let eight =
            |index: usize| leading_digits(u64::from_le_bytes(window[sign + 8 * index..][..8].try_into().unwrap()));
        let (mut magnitude, mut length) = eight(0);
        if length == 8 {
            let (low, more) = eight(1);
            (magnitude, length) = (magnitude * POWERS[more] + low, 8 + more);
            if more == 8 {
                let (low, more) = eight(2);
                (magnitude, length) = (magnitude.checked_mul(POWERS[more])?.checked_add(low)?, 16 + more);
            }
        }
        let padded = key && window[sign] == b'0' && sign + length > 1;
        if length == 0 || padded || magnitude > largest[sign] {
            return None;
        }
        // Signs are as good as random, so they must not cost a branch.
        let negate = (sign as u64).wrapping_neg();
        Some(((magnitude ^ negate).wrapping_sub(negate), at + sign + length))
    }

    #[inline(always)]
    fn f64(self, at: usize, exact: bool) -> Option<(u64, usize)> {
        let (float, length) = fast_float2::parse_partial::<f64, _>(&self.text[at..]).ok()?;
        let doubtful =
            float.abs() >= EXACT && (float.is_infinite() || exact && is_rounded(&self.text[at..][..length], float));
        (!doubtful).then_some((float.to_bits(), at + length))
    }

    #[inline(always)]
    fn f32(self, at: usize) -> Option<(u64, usize)> {
        let (float, length) = fast_float2::parse_partial::<f32, _>(&self.text[at..]).ok()?;
        (!float.is_infinite()).then_some((float.to_bits().into(), at + length))
    }

    /// A cell with no `#`, control character or inner quote in it.
    #[inline(always)]
    fn word(self, at: usize) -> Option<(&'a [u8], usize)> {
        let quoted = self.text[at] == b'"';
        let stop = match self.delimiter {
            _ if quoted => b'"',
            Delimiter::Byte(byte) => byte,
            Delimiter::Spaces => b' ',
        };
        let start = at + usize::from(quoted);
        let mut end = start;
        loop {
            let bytes = u64::from_le_bytes(*self.text.get(end..)?.first_chunk()?);
            let below = |bytes: u64, limit: u8| bytes.wrapping_sub(ONES * u64::from(limit)) & !bytes & (ONES << 7);
            let equal = |byte: u8| below(bytes ^ (ONES * u64::from(byte)), 1);
            let stops = below(bytes, b' ') | equal(stop) | equal(b'#');
            end += stops.trailing_zeros() as usize / 8;
            if stops != 0 {
                break;
            }
        }
        let (word, next) = (&self.text[start..end], self.text[end]);
        if quoted {
            let whole = next == b'"' && *self.text.get(end + 1)? != b'"' && !word.starts_with(b"'");
            whole.then_some((word, end + 1))
        } else {
            let whole = self.delimiter.splits(next) || matches!(next, b'\n' | b'\r');
            // Spaces part no empty cells.
            (whole && !(word.is_empty() && self.delimiter == Delimiter::Spaces)).then_some((word.trim_ascii_end(), end))
        }
    }
}

const POWERS: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// The value and count of the digits that eight bytes start with.
#[inline(always)]
fn leading_digits(bytes: u64) -> (u64, usize) {
    let values = bytes ^ (ONES * u64::from(b'0'));
    let others = (values.wrapping_add(ONES * (128 - 10)) | values) & (ONES << 7);
    let count = others.trailing_zeros() / 8;
    // Shifting the rest out leaves leading zeros. Then neighbours are joined: pairs, fours, and all eight.
    let values = values.unbounded_shl(64 - 8 * count);
    let pairs = (values.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(1 + (10_000 << 32)) >> 32, count as usize)
}
