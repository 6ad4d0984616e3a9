//! Reading one cell as programs write it, for the fast path of `quick`.

use std::ops::Range;

use super::block::{BLOCK, Block, before_first, marks};
use super::cell::{EXACT, is_rounded};

const ONES: u64 = u64::MAX / 255;

#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub text: &'a [u8],
    pub separator: u8,
}

/// Each method takes an offset and returns the one after what it read, or None to give up on the row.
impl<'a> Scanner<'a> {
    #[inline(always)]
    pub fn list(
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
    pub fn spaces(self, mut at: usize) -> Option<usize> {
        while *self.text.get(at)? == b' ' {
            at += 1;
        }
        Some(at)
    }

    #[inline(always)]
    pub fn separator(self, at: usize) -> Option<usize> {
        if *self.text.get(at)? == self.separator {
            return Some(at + 1);
        }
        let at = self.spaces(at)?;
        self.splits(*self.text.get(at)?).then_some(at + 1)
    }

    #[inline(always)]
    pub fn line_end(self, at: usize) -> Option<usize> {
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
    pub fn integer(self, at: usize, largest: [u64; 2], key: bool) -> Option<(u64, usize)> {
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
    pub fn f64(self, at: usize, exact: bool) -> Option<(u64, usize)> {
        let (float, length) = fast_float2::parse_partial::<f64, _>(&self.text[at..]).ok()?;
        let doubtful =
            float.abs() >= EXACT && (float.is_infinite() || exact && is_rounded(&self.text[at..][..length], float));
        (!doubtful).then_some((float.to_bits(), at + length))
    }

    /// An exact f64, unless it ends as the job step 1001.10 does.
    #[inline(always)]
    pub fn unpadded(self, at: usize) -> Option<(u64, usize)> {
        let is_padded = |number: &[u8]| matches!(number, [.., b'0'..=b'9', b'0']) && number.contains(&b'.');
        self.f64(at, true).filter(|&(_, end)| !is_padded(&self.text[at..end]))
    }

    #[inline(always)]
    pub fn f32(self, at: usize) -> Option<(u64, usize)> {
        let (float, length) = fast_float2::parse_partial::<f32, _>(&self.text[at..]).ok()?;
        (!float.is_infinite()).then_some((float.to_bits().into(), at + length))
    }

    #[inline(always)]
    fn block(self, at: usize) -> Option<&'a Block> {
        self.text.get(at..)?.first_chunk()
    }

    /// A cell with no `#`, control character or inner quote in it.
    #[inline(always)]
    pub fn word(self, at: usize) -> Option<(Range<usize>, usize)> {
        if self.text[at] == b'"' {
            let end = self.stop(at + 1, b'"', b'"')?;
            let whole = self.text[end] == b'"' && *self.text.get(end + 1)? != b'"' && self.text[at + 1] != b'\'';
            return whole.then_some((at + 1..end, end + 1));
        }
        let mut end = self.stop(at, self.separator, b'[')?;
        if self.text[end] == b'[' && self.separator != b'[' {
            end = self.stop(end, self.separator, self.separator)?;
            // The separator may stand inside the brackets of a host list.
            if self.text[end] == b',' && self.text[end - 1] != b']' {
                return None;
            }
        }
        let whole = self.splits(self.text[end]) || matches!(self.text[end], b'\n' | b'\r');
        // Spaces part no empty cells.
        (whole && !(end == at && self.separator == b' '))
            .then(|| (at..at + self.text[at..end].trim_ascii_end().len(), end))
    }

    /// The next control character, `#`, or one of these two.
    #[inline(always)]
    fn stop(self, mut at: usize, one: u8, other: u8) -> Option<usize> {
        loop {
            let stops = marks(self.block(at)?, |byte| (byte < b' ') | (byte == b'#') | (byte == one) | (byte == other));
            if stops != 0 {
                return Some(at + stops.trailing_zeros() as usize);
            }
            at += BLOCK;
        }
    }

    /// Passes up to `most` cells, as long as each ends in the separator and holds nothing that could hide one.
    /// Returns their count, and where the last ends.
    #[inline(always)]
    pub fn plain_cells(self, mut at: usize, most: usize) -> (usize, usize) {
        let (mut count, mut end) = (0, at);
        while let Some(block) = self.block(at) {
            let separators = marks(block, |byte| byte == self.separator);
            let odd =
                marks(block, |byte| (byte < b' ') | (byte == b'#') | (byte == b'"') | (byte == b'[')) & !separators;
            let mut separators = separators & before_first(odd);
            let here = separators.count_ones() as usize;
            if count + here >= most {
                (count + 1..most).for_each(|_| separators &= separators - 1);
                return (most, at + separators.trailing_zeros() as usize);
            }
            if let Some(last) = separators.checked_ilog2() {
                (count, end) = (count + here, at + last as usize);
            }
            if odd != 0 {
                break;
            }
            at += BLOCK;
        }
        (count, end)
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
