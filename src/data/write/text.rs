//! An answer as lines of text, formatted in parallel.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

use super::{Answer, Cell};
use crate::data::dictionary::{AHEAD, Dictionary};
use crate::data::text::is_guarded;
use crate::process::threads;
use crate::sink::Progress;
use crate::spelling::csv_text;

/// Cells that a thread formats at a time.
const BLOCK: usize = 1 << 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextStyle {
    /// Tabs and no header.
    Plain,
    Tsv,
    Csv,
}

impl TextStyle {
    fn separator(self) -> u8 {
        if self == Self::Csv { b',' } else { b'\t' }
    }

    #[inline(always)]
    fn push_text(self, words: &Dictionary, id: u32, out: &mut Vec<u8>) {
        let is_safe = |&byte: &u8| (byte > b'"') & (byte != b',') & (byte != b';') & (byte != 0x7f);
        let starts_safe = |word: &[u8]| word.first().is_some_and(u8::is_ascii_alphanumeric);
        let count_safe = |padded: &[u8]| usize::from(padded.iter().map(|byte| u8::from(is_safe(byte))).sum::<u8>());
        let is_plain = |word: &[u8]| starts_safe(word) && word.iter().fold(true, |all, byte| all & is_safe(byte));
        match words.padded(id) {
            // With a length that is fixed, neither the test nor the copy is a loop.
            Some((padded, length)) if starts_safe(padded) && count_safe(padded) == length => {
                out.extend_from_slice(padded);
                out.truncate(out.len() - (padded.len() - length));
            }
            None if is_plain(words.bytes(id)) => out.extend_from_slice(words.bytes(id)),
            _ => self.push_word(words.word(id), out),
        }
    }

    /// Quotes a word where it would not read back as it is.
    fn push_word(self, word: &str, out: &mut Vec<u8>) {
        let guarded = if self == Self::Plain { word.into() } else { csv_text(word) };
        let splits = |byte: u8| match byte {
            b',' | b';' | b' ' => self != Self::Plain,
            _ => byte == b'"' || byte.is_ascii_control(),
        };
        let edges = word.is_empty() || word.starts_with([' ', '#']) || word.ends_with(' ');
        if edges || matches!(guarded, Cow::Owned(_)) || word.bytes().any(splits) {
            // Reading takes one apostrophe off a word that looks guarded.
            let open: &[u8] = if is_guarded(word.as_bytes()) { b"\"'" } else { b"\"" };
            out.extend([open, guarded.replace('"', "\"\"").as_bytes(), b"\""].into_iter().flatten());
        } else {
            out.extend_from_slice(word.as_bytes());
        }
    }
}

impl Answer<'_> {
    /// `progress` counts rows.
    pub fn write_text(&self, style: TextStyle, out: &mut dyn Write, progress: &dyn Progress) -> io::Result<()> {
        let width = if let Self::Matrix { columns, .. } = self { *columns } else { self.fields().len() };
        if style != TextStyle::Plain && !matches!(self, Self::Matrix { .. }) {
            let names: Vec<&[u8]> = self.fields().iter().map(|field| field.name.as_bytes()).collect();
            out.write_all(&[names.join(&style.separator()), vec![b'\n']].concat())?;
        }
        let (rows, step) = (self.rows(), BLOCK.div_ceil(width.max(1)));
        if rows <= step {
            let mut text = Vec::new();
            self.format(0..rows, style, &mut text);
            return out.write_all(&text);
        }
        // This thread writes one round of blocks while the pool formats the next.
        let blocks = 2 * threads();
        let (mut ready, mut next) = (vec![Vec::new(); blocks], vec![Vec::new(); blocks]);
        for first in (0..rows).step_by(step * blocks) {
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| {
                    next.par_iter_mut().enumerate().for_each(|(block, text)| {
                        let start = first + block * step;
                        // Neighbouring vectors share a cache line, so each is filled as a local.
                        let mut local = std::mem::take(text);
                        self.format(start..rows.min(start + step), style, &mut local);
                        *text = local;
                    });
                });
                ready.iter().try_for_each(|text| out.write_all(text))
            })?;
            std::mem::swap(&mut ready, &mut next);
            progress.advance((step * blocks).min(rows - first) as u64);
        }
        ready.iter().try_for_each(|text| out.write_all(text))
    }

    fn format(&self, rows: Range<usize>, style: TextStyle, out: &mut Vec<u8>) {
        out.clear();
        let repeats = if let Self::Matrix { columns, .. } = self { *columns } else { 1 };
        let (fields, mut integer, mut float) = (self.fields(), itoa::Buffer::new(), ryu::Buffer::new());
        for row in rows.clone() {
            if (row - rows.start).is_multiple_of(AHEAD) {
                fields.iter().for_each(|field| field.fetch(rows.end.min(row + AHEAD)..rows.end.min(row + 2 * AHEAD)));
            }
            for index in row * repeats..(row + 1) * repeats {
                for field in fields {
                    match field.cell(index) {
                        Cell::Missing => {}
                        Cell::Unsigned(item) => out.extend_from_slice(integer.format(item).as_bytes()),
                        Cell::Signed(item) => out.extend_from_slice(integer.format(item).as_bytes()),
                        Cell::Wide(item) => out.extend_from_slice(integer.format(item).as_bytes()),
                        Cell::F32(item) => out.extend_from_slice(float.format(item).as_bytes()),
                        Cell::F64(item) => out.extend_from_slice(float.format(item).as_bytes()),
                        Cell::Text(words, id) => style.push_text(words, id, out),
                    }
                    out.push(style.separator());
                }
            }
            out.pop();
            out.push(b'\n');
        }
    }
}
