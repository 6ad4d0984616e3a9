//! Matches many patterns in a time that does not grow with their number.
//!
//! Each pattern is filed under a gram of its fixed text ([`literal`], [`plan`]). One pass finds the places where any
//! gram stands ([`filter`]), and only the patterns under that gram are tried on that line.

mod filter;
mod literal;
mod plan;
#[cfg(test)]
mod tests;

use std::ops::Range;

use hashbrown::HashMap;
use memchr::memchr;

use super::pattern::Pattern;
use super::select::{content, line_start};
use super::simd::Simd;
use filter::Filter;
use literal::gram;
use plan::Entry;

/// Fewer patterns are quicker one by one.
const FEWEST_PATTERNS: usize = 3;

/// How much of the input shows which grams are rare in it.
const SAMPLE: usize = 32 << 10;

/// A dictionary is made anew for a sample that is this many times as long.
const BETTER_SAMPLE: usize = 8;

pub struct Dictionary {
    tables: Vec<Table>,
    /// The patterns that it leaves out, for lack of rare fixed text.
    pub alone: Vec<usize>,
    sampled: usize,
}

/// The patterns whose grams have one width.
struct Table {
    width: usize,
    filter: Filter,
    /// In the order of their grams.
    entries: Vec<Entry>,
    by_gram: HashMap<u64, Range<usize>>,
}

impl Dictionary {
    /// For input like `block`.
    pub fn new(patterns: &[Pattern], block: &[u8], simd: Option<Simd>) -> Self {
        if patterns.len() < FEWEST_PATTERNS {
            return Self { tables: Vec::new(), alone: (0..patterns.len()).collect(), sampled: SAMPLE };
        }
        let sample = &block[..block.len().min(SAMPLE)];
        let (shelves, alone) = plan::file(patterns, sample);
        let tables = shelves.into_iter().map(|shelf| Table::new(shelf.width, shelf.entries, sample, simd)).collect();
        Self { tables, alone, sampled: sample.len() }
    }

    /// Whether `block` would make a much better sample, as it does after the first line of a pipe.
    pub fn is_outgrown_by(&self, block: &[u8]) -> bool {
        BETTER_SAMPLE * self.sampled <= block.len().min(SAMPLE)
    }

    /// Gives `found` the newline of each line of `block` that matches, and a pattern that does. A line may come twice.
    pub fn find(&self, patterns: &[Pattern], block: &[u8], tried: &mut Tried, found: &mut dyn FnMut(usize, usize)) {
        for table in &self.tables {
            tried.on_line.resize(patterns.len(), 0);
            let mut pass = Pass { patterns, block, tried, line: 0..0 };
            table.filter.scan(block, &mut |place| match pass.match_at(table, place) {
                Some((end, pattern)) => {
                    found(end, pattern);
                    end + 1
                }
                None => place + 1,
            });
        }
    }
}

impl Table {
    fn new(width: usize, mut entries: Vec<Entry>, sample: &[u8], simd: Option<Simd>) -> Self {
        entries.sort_unstable_by_key(|entry| (entry.gram, entry.pattern));
        let (mut grams, mut by_gram, mut start) = (Vec::new(), HashMap::new(), 0);
        for alike in entries.chunk_by(|a, b| a.gram == b.gram) {
            grams.push(alike[0].gram);
            by_gram.insert(alike[0].gram, start..start + alike.len());
            start += alike.len();
        }
        Self { width, filter: Filter::new(&grams, width, sample, simd), entries, by_gram }
    }
}

/// One thread's memory of what it has tried, so that a long line is not matched again at each occurrence of a gram.
#[derive(Default)]
pub struct Tried {
    /// Counts the lines on which any pattern was tried.
    line: u64,
    /// For each pattern, the last of those on which it was.
    on_line: Vec<u64>,
}

/// One table's pass over a block.
struct Pass<'a> {
    patterns: &'a [Pattern],
    block: &'a [u8],
    tried: &'a mut Tried,
    /// The last line on which a pattern was tried.
    line: Range<usize>,
}

impl Pass<'_> {
    /// The end of the line and the pattern, if one under the gram at `place` matches.
    #[inline]
    fn match_at(&mut self, table: &Table, place: usize) -> Option<(usize, usize)> {
        let entries = table.by_gram.get(&gram(&self.block[place..], table.width))?;
        table.entries[entries.clone()].iter().find_map(|entry| Some((self.try_entry(entry, place)?, entry.pattern)))
    }

    fn try_entry(&mut self, entry: &Entry, place: usize) -> Option<usize> {
        let block = self.block;
        if !entry.literal.starts(&block[place.checked_sub(entry.offset)?..]) {
            return None;
        }
        let end_of_line = || Some(place + memchr(b'\n', &block[place..])?);
        if entry.literal.is_decisive {
            return end_of_line();
        }
        if place >= self.line.end {
            self.line = line_start(block, place)..end_of_line()?;
            self.tried.line += 1;
        }
        let is_new = std::mem::replace(&mut self.tried.on_line[entry.pattern], self.tried.line) != self.tried.line;
        (is_new && self.patterns[entry.pattern].matches(content(&block[self.line.clone()]))).then_some(self.line.end)
    }
}
