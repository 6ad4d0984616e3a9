//! The fast path: rows as programs write them. Any other row is left to `rows` and `cell`.

use std::ops::Range;

use super::Delimiter;
use super::cell::{EXACT, Kind, is_rounded};
use super::chunk::{Part, Plan, Reading};
use super::rows::is_of_rule;
use crate::data::DType;

const ONES: u64 = u64::MAX / 255;

/// How a column's cells are read, with every choice made beforehand.
#[derive(Clone, Copy)]
enum Step {
    /// At most `largest[0]`, or `largest[1]` after a minus sign. A `key` is spelt as an integer prints.
    Integer {
        largest: [u64; 2],
        key: bool,
    },
    F32,
    F64 {
        exact: bool,
    },
    /// An f64, unless it ends as the job step 1001.10 does.
    Unpadded,
    WithUnit,
    Text,
    Blank,
    Unread,
    Never,
}

impl From<&Reading> for Step {
    fn from(column: &Reading) -> Self {
        match column.kind {
            _ if column.unit.is_some() => Self::WithUnit,
            Kind::Real if column.watches_steps => Self::Unpadded,
            kind => kind.into(),
        }
    }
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

pub struct ShortCuts {
    /// A space stands for any run of spaces and tabs.
    separator: u8,
    steps: Vec<(Step, usize)>,
}

impl ShortCuts {
    /// None for the tables that only the plain path reads.
    pub fn new(plan: &Plan) -> Option<Self> {
        let separator = match plan.layout.syntax.delimiter {
            _ if plan.layout.syntax.nccl => return None,
            Delimiter::Byte(byte) => byte,
            Delimiter::Spaces => b' ',
            Delimiter::Several(_) | Delimiter::Aligned(_) => return None,
        };
        let steps = plan.columns.iter().map(|column| (column.into(), column.part)).collect();
        Some(Self { separator, steps })
    }

    /// Reads the rows that start in `range`, and returns where the first one that it cannot read starts.
    pub fn rows(&self, text: &[u8], range: Range<usize>, plan: &Plan, parts: &mut [Part]) -> usize {
        let (scanner, Range { start: mut at, end }) = (Scanner { text, separator: self.separator }, range);
        // A list of numbers is the commonest file, and gets loops that choose nothing.
        match (&self.steps[..], &mut *parts) {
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
            let Some(next) = self.row(scanner, at, plan, parts, &mut done) else {
                for &(step, part) in &self.steps[..done] {
                    if !matches!(step, Step::Blank | Step::Unread) {
                        parts[part].items.pop();
                    }
                }
                break;
            };
            if let Some(part) = plan.offsets {
                parts[part].items.push(at as u64);
            }
            at = next;
        }
        at
    }

    /// `done` counts the cells that have been stored.
    #[inline(always)]
    fn row(&self, scanner: Scanner, mut at: usize, plan: &Plan, parts: &mut [Part], done: &mut usize) -> Option<usize> {
        for (column, &(step, part)) in self.steps.iter().enumerate() {
            at = scanner.spaces(if column == 0 { at } else { scanner.separator(at)? })?;
            let (bits, after) = match step {
                Step::Integer { largest, key } => scanner.integer(at, largest, key)?,
                Step::F32 => scanner.f32(at)?,
                Step::F64 { exact } => scanner.f64(at, exact)?,
                Step::Unpadded => scanner.f64(at, true).filter(|&(_, end)| !is_padded(&scanner.text[at..end]))?,
                Step::WithUnit => {
                    let (word, after) = scanner.cell(at, column, plan)?;
                    (plan.columns[column].bits(word).ok()?, after)
                }
                Step::Text => {
                    let (word, after) = scanner.cell(at, column, plan)?;
                    if word.is_empty() || plan.columns[column].skips.is_some_and(|skips| skips(word)) {
                        return None;
                    }
                    (parts[part].words.add(word).ok()?.into(), after)
                }
                Step::Blank | Step::Unread => {
                    at = scanner
                        .cell(at, column, plan)
                        .filter(|(word, _)| word.is_empty() || matches!(step, Step::Unread))?
                        .1;
                    continue;
                }
                Step::Never => return None,
            };
            parts[part].items.push(bits);
            (at, *done) = (after, column + 1);
        }
        scanner.line_end(at)
    }
}

/// Whether a row with this first cell is surely neither blank, a rule, nor the header again after a byte order mark
/// or none.
#[inline(always)]
fn starts_data(word: &[u8], plan: &Plan) -> bool {
    let is_header = plan.layout.header.first().is_some_and(|name| name == word);
    word.last().is_some_and(|&last| !is_of_rule(last)) && word[0] != 0xef && !is_header
}

#[inline(always)]
fn is_padded(number: &[u8]) -> bool {
    matches!(number, [.., b'0'..=b'9', b'0']) && number.contains(&b'.')
}

#[derive(Clone, Copy)]
struct Scanner<'a> {
    text: &'a [u8],
    separator: u8,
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

    #[inline(always)]
    fn splits(self, byte: u8) -> bool {
        byte == self.separator || self.separator == b' ' && byte == b'\t'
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
        if *self.text.get(at)? == self.separator {
            return Some(at + 1);
        }
        let at = self.spaces(at)?;
        self.splits(*self.text.get(at)?).then_some(at + 1)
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

    /// A word, unless as the first of its row it may mean that this is no row of data.
    #[inline(always)]
    fn cell(self, at: usize, column: usize, plan: &Plan) -> Option<(&'a [u8], usize)> {
        let (word, after) = self.word(at)?;
        (column > 0 || starts_data(word, plan)).then_some((word, after))
    }

    /// A cell with no `#`, control character or inner quote in it.
    #[inline(always)]
    fn word(self, at: usize) -> Option<(&'a [u8], usize)> {
        let quoted = self.text[at] == b'"';
        let stop = if quoted { b'"' } else { self.separator };
        let start = at + usize::from(quoted);
        let (mut end, mut has_brackets) = (start, false);
        loop {
            let bytes = u64::from_le_bytes(*self.text.get(end..)?.first_chunk()?);
            let below = |bytes: u64, limit: u8| bytes.wrapping_sub(ONES * u64::from(limit)) & !bytes & (ONES << 7);
            let equal = |byte: u8| below(bytes ^ (ONES * u64::from(byte)), 1);
            let stops = below(bytes, b' ') | equal(stop) | equal(b'#');
            has_brackets |= equal(b'[') != 0;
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
            let whole = self.splits(next) || matches!(next, b'\n' | b'\r');
            // The separator may stand inside the brackets of a host list.
            let opens_ranges = has_brackets && next == b',' && word.last() != Some(&b']');
            // Spaces part no empty cells.
            (whole && !(word.is_empty() && self.separator == b' ') && !opens_ranges)
                .then_some((word.trim_ascii_end(), end))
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
