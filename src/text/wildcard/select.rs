//! Picks the selected lines out of a block of whole lines.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use memchr::{memchr, memchr_iter, memrchr};
use pulp::Arch;

use super::batch::Batch;
use super::bitstream;
use super::context::Context;
use super::dictionary::{Dictionary, Tried};
use super::pattern::{Pattern, ones};
use super::sieve::Sieve;
use super::simd::Simd;
use crate::process::lock;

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
    /// Its text and number, and those of the lines around it.
    InContext(Context),
}

pub struct Query {
    pub patterns: Vec<Pattern>,
    /// Select the lines that no pattern matches.
    pub invert: bool,
    pub detail: Detail,
    /// The most lines to select from each input.
    pub limit: u64,
    /// Made by the first thread to see some input, for all of them.
    dictionary: Mutex<Option<Arc<Dictionary>>>,
}

impl Query {
    pub fn new(patterns: Vec<Pattern>, invert: bool, detail: Detail, limit: u64) -> Self {
        Self { patterns, invert, detail, limit, dictionary: Mutex::default() }
    }

    fn dictionary_for(&self, block: &[u8], simd: Option<Simd>) -> Arc<Dictionary> {
        let mut shared = lock(&self.dictionary);
        shared.take_if(|dictionary| dictionary.is_outgrown_by(block));
        shared.get_or_insert_with(|| Dictionary::new(&self.patterns, block, simd).into()).clone()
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
    dictionary: Option<Arc<Dictionary>>,
    tried: Tried,
    /// One for each pattern that the dictionary leaves out, and the bytes to go until they are chosen anew.
    sieves: Vec<Option<Sieve>>,
    sieves_last: usize,
    selected: Vec<u64>,
    newlines: Vec<u64>,
}

impl<'a> Selector<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self {
            query,
            simd: Simd::detect().pop(),
            arch: Arch::new(),
            dictionary: None,
            tried: Tried::default(),
            sieves: Vec::new(),
            sieves_last: 0,
            selected: Vec::new(),
            newlines: Vec::new(),
        }
    }

    /// Adds to `batch` from `block`, which ends with a newline.
    pub fn select(&mut self, block: &[u8], batch: &mut Batch) {
        let Query { invert, detail, .. } = self.query;
        let line = &block[..block.len() - 1];
        batch.has_inner_cr = memchr(b'\n', line).is_none() && memchr(b'\r', content(line)).is_some();
        batch.blocks += 1;
        self.mark_matches(block);
        if *invert {
            self.find_newlines(block);
            self.selected.iter_mut().zip(&self.newlines).for_each(|(bits, newlines)| *bits ^= newlines);
        }
        let selected: u64 = self.arch.dispatch(
            #[inline(always)]
            || self.selected.iter().map(|bits| u64::from(bits.count_ones())).sum(),
        );
        batch.selected += selected;
        if *detail == Detail::Count || (*detail == Detail::Text && selected == 0) {
            return;
        }
        if !*invert {
            self.find_newlines(block);
        }
        if let Detail::InContext(context) = detail {
            return context.copy_lines(block, &self.selected, &self.newlines, batch);
        }
        self.copy_text(block, batch);
        if *detail == Detail::NumberedText {
            self.number_lines(batch);
        }
    }

    /// The parts of `line` that no star stands for, in some pattern that matches it.
    pub fn spans(&mut self, line: &[u8]) -> Vec<Range<usize>> {
        let (patterns, block) = (&self.query.patterns, [line, b"\n"].concat());
        let (dictionary, mut filed) = (self.dictionary_for(&block), None);
        dictionary.find(patterns, &block, &mut self.tried, &mut |_, pattern| filed = Some(pattern));
        let spans_of = |&pattern: &usize| patterns[pattern].spans(content(line));
        filed.iter().chain(&dictionary.alone).find_map(spans_of).unwrap_or_default()
    }

    fn dictionary_for(&mut self, block: &[u8]) -> Arc<Dictionary> {
        if self.dictionary.take_if(|dictionary| dictionary.is_outgrown_by(block)).is_some() {
            self.sieves_last = 0;
        }
        self.dictionary.get_or_insert_with(|| self.query.dictionary_for(block, self.simd)).clone()
    }

    fn mark_matches(&mut self, block: &[u8]) {
        let (patterns, dictionary) = (&self.query.patterns, self.dictionary_for(block));
        clear(&mut self.selected, block);
        dictionary.find(patterns, block, &mut self.tried, &mut |end, _| self.selected[end / 64] |= 1 << (end % 64));
        let alone = dictionary.alone.iter().map(|&pattern| &patterns[pattern]);
        if self.sieves_last < block.len() {
            let sample = &block[..block.len().min(SAMPLE)];
            self.sieves = alone.clone().map(|pattern| Sieve::choose(pattern.probes(), sample)).collect();
            self.sieves_last = sample.len() * SAMPLE_LIFE;
        }
        self.sieves_last = self.sieves_last.saturating_sub(block.len());
        for (index, pattern) in alone.enumerate() {
            self.mark(pattern, self.sieves[index], block);
        }
    }

    fn mark(&mut self, pattern: &Pattern, sieve: Option<Sieve>, block: &[u8]) {
        let (mut at, mut candidates) = (0, 0);
        while at < block.len() {
            if let Some(simd) = self.simd.filter(|_| sieve.is_none() || candidates > BURST + at / DENSE) {
                // Starting over keeps bits and bytes aligned, and at worst doubles the cheap part of the work.
                let mut undecided = |end| pattern.matches(content(&block[line_start(block, end)..end]));
                return pattern.program().run(simd, block, &mut self.selected, &mut undecided);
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
            Some(simd) => bitstream::newlines(simd, block, &mut self.newlines),
            None => memchr_iter(b'\n', block).for_each(|at| self.newlines[at / 64] |= 1 << (at % 64)),
        }
    }

    fn number_lines(&self, batch: &mut Batch) {
        for (&selected, &newlines) in self.selected.iter().zip(&self.newlines) {
            let number = |bit: usize| batch.scanned + u64::from((newlines << (63 - bit)).count_ones());
            batch.numbers.extend(ones(selected).map(number));
            batch.scanned += u64::from(newlines.count_ones());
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

pub(super) fn line_start(block: &[u8], inside: usize) -> usize {
    memrchr(b'\n', &block[..inside]).map_or(0, |newline| newline + 1)
}
