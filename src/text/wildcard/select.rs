//! Picks the selected lines out of a block of whole lines.

use memchr::{memchr, memchr_iter, memrchr};
use pulp::Arch;

use super::bitstream::Simd;
use super::pattern::{Pattern, ones};
use super::sieve::Sieve;

/// How much of a block shows which bytes are rare in it.
const SAMPLE: usize = 8192;

/// A sample stands for this many times its own length of input.
const SAMPLE_LIFE: usize = 2048;

/// With a candidate line in fewer bytes than this, matching all lines at once is quicker.
const DENSE: usize = 1024;

/// So many candidates in a row are no proof of density yet.
const BURST: usize = 8;

/// How much to keep of each selected line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    Count,
    Text,
    NumberedText,
}

pub struct Query {
    pub patterns: Vec<Pattern>,
    /// Select the lines that no pattern matches.
    pub invert: bool,
    pub detail: Detail,
    /// The most lines to select from each input.
    pub limit: u64,
}

/// The selected lines of some stretch of an input.
#[derive(Debug, Default)]
pub struct Batch {
    pub selected: u64,
    /// The lines, each with its newline. Empty for [`Detail::Count`].
    pub text: Vec<u8>,
    /// Their numbers, from 1. Only for [`Detail::NumberedText`], as is `scanned`.
    pub numbers: Vec<u64>,
    /// Lines in the stretch, selected or not.
    pub(super) scanned: u64,
    /// Blocks in the stretch, and whether the last is a single line with a CR inside.
    pub(super) blocks: u64,
    pub(super) has_inner_cr: bool,
}

impl Batch {
    /// One string in the role of a line, whatever it holds.
    pub fn of_string(query: &Query, string: &[u8]) -> Self {
        if query.limit == 0 || query.patterns.iter().any(|pattern| pattern.matches(string)) == query.invert {
            return Self::default();
        }
        Self { selected: 1, text: [string, b"\n"].concat(), numbers: vec![1], ..Self::default() }
    }

    /// The lines without their newlines, and their numbers if those were asked for, else 0.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let inner = memchr_iter(b'\n', &self.text).take((self.selected as usize).saturating_sub(1));
        let mut start = 0;
        inner.chain(self.text.len().checked_sub(1)).enumerate().map(move |(index, end)| {
            let line = &self.text[std::mem::replace(&mut start, end + 1)..end];
            (self.numbers.get(index).copied().unwrap_or(0), line)
        })
    }

    pub(super) fn truncate(&mut self, lines: u64) {
        if lines < self.selected {
            let length = self.lines().take(lines as usize).map(|(_, line)| line.len() + 1).sum();
            self.text.truncate(length);
            self.numbers.truncate(lines as usize);
            self.selected = lines;
        }
    }
}

/// What patterns see of a line that has lost its newline.
pub fn content(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// One thread's working memory. Each bitmap has a bit for every byte, set on the newline that ends a line.
pub struct Selector<'a> {
    query: &'a Query,
    pub(super) simd: Option<Simd>,
    arch: Arch,
    /// One for each pattern, and the bytes to go until they are chosen anew.
    sieves: Vec<Option<Sieve>>,
    sieves_last: usize,
    selected: Vec<u64>,
    newlines: Vec<u64>,
}

impl<'a> Selector<'a> {
    pub fn new(query: &'a Query) -> Self {
        let (simd, arch) = (Simd::detect().pop(), Arch::new());
        Self { query, simd, arch, sieves: Vec::new(), sieves_last: 0, selected: Vec::new(), newlines: Vec::new() }
    }

    /// Adds to `batch` from `block`, which ends with a newline.
    pub fn select(&mut self, block: &[u8], batch: &mut Batch) {
        let Query { patterns, invert, detail, .. } = self.query;
        let line = &block[..block.len() - 1];
        batch.has_inner_cr = memchr(b'\n', line).is_none() && memchr(b'\r', content(line)).is_some();
        batch.blocks += 1;
        clear(&mut self.selected, block);
        if self.sieves_last < block.len() {
            let sample = &block[..block.len().min(SAMPLE)];
            self.sieves = patterns.iter().map(|pattern| Sieve::choose(&pattern.probes, sample)).collect();
            self.sieves_last = sample.len() * SAMPLE_LIFE;
        }
        self.sieves_last = self.sieves_last.saturating_sub(block.len());
        for (index, pattern) in patterns.iter().enumerate() {
            self.mark(pattern, self.sieves[index], block);
        }
        if *invert {
            self.find_newlines(block);
            self.selected.iter_mut().zip(&self.newlines).for_each(|(bits, newlines)| *bits ^= newlines);
        }
        let selected: u64 = self.arch.dispatch(
            #[inline(always)]
            || self.selected.iter().map(|bits| u64::from(bits.count_ones())).sum(),
        );
        batch.selected += selected;
        if *detail == Detail::NumberedText || (*detail == Detail::Text && selected > 0) {
            if !*invert {
                self.find_newlines(block);
            }
            self.copy_text(block, batch);
        }
        if *detail == Detail::NumberedText {
            for (&selected, &newlines) in self.selected.iter().zip(&self.newlines) {
                let number = |bit: usize| batch.scanned + u64::from((newlines << (63 - bit)).count_ones());
                batch.numbers.extend(ones(selected).map(number));
                batch.scanned += u64::from(newlines.count_ones());
            }
        }
    }

    fn mark(&mut self, pattern: &Pattern, sieve: Option<Sieve>, block: &[u8]) {
        let (mut at, mut candidates) = (0, 0);
        while at < block.len() {
            if let Some(simd) = self.simd.filter(|_| sieve.is_none() || candidates > BURST + at / DENSE) {
                // Starting over keeps bits and bytes aligned, and at worst doubles the cheap part of the work.
                let mut undecided = |end| pattern.matches(content(&block[line_start(block, end)..end]));
                return simd.run(&pattern.program, block, &mut self.selected, &mut undecided);
            }
            let Some(hit) = sieve.map_or(Some(0), |sieve| sieve.find(&block[at..], self.arch)) else { return };
            let Some(length) = memchr(b'\n', &block[at + hit..]) else { return };
            let end = at + hit + length;
            if pattern.matches(content(&block[line_start(block, at + hit)..end])) {
                self.selected[end / 64] |= 1 << (end % 64);
            }
            // Further hits in the same line are of no interest.
            (at, candidates) = (end + 1, candidates + 1);
        }
    }

    fn find_newlines(&mut self, block: &[u8]) {
        clear(&mut self.newlines, block);
        match self.simd {
            Some(simd) => simd.newlines(block, &mut self.newlines),
            None => memchr_iter(b'\n', block).for_each(|at| self.newlines[at / 64] |= 1 << (at % 64)),
        }
    }

    /// Copies each stretch of adjacent selected lines in one piece.
    fn copy_text(&self, block: &[u8], batch: &mut Batch) {
        let (mut stretch, mut line_start) = (0..0, 0);
        for (word, (&selected, &newlines)) in self.selected.iter().zip(&self.newlines).enumerate() {
            let after_last = |bits: u64| 64 * word + 64 - bits.leading_zeros() as usize;
            for bit in ones(selected) {
                let earlier = newlines & ((1 << bit) - 1);
                let start = if earlier == 0 { line_start } else { after_last(earlier) };
                if start != stretch.end {
                    batch.text.extend_from_slice(&block[std::mem::replace(&mut stretch, start..start)]);
                }
                stretch.end = 64 * word + bit + 1;
            }
            line_start = if newlines == 0 { line_start } else { after_last(newlines) };
        }
        batch.text.extend_from_slice(&block[stretch]);
    }
}

fn clear(bitmap: &mut Vec<u64>, block: &[u8]) {
    bitmap.clear();
    bitmap.resize(block.len().div_ceil(64), 0);
}

fn line_start(block: &[u8], inside: usize) -> usize {
    memrchr(b'\n', &block[..inside]).map_or(0, |newline| newline + 1)
}
