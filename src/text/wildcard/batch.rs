//! The lines that a search hands on.

use memchr::memchr_iter;

use super::select::Query;

/// The selected lines of some stretch of an input, and any context.
#[derive(Debug, Default)]
pub struct Batch {
    pub selected: u64,
    /// The lines, each with its newline. Empty where only a count was asked for.
    pub text: Vec<u8>,
    /// Their numbers, from 1. Kept only if they were asked for, as is `scanned`.
    pub(super) numbers: Vec<u64>,
    /// For each line, whether it is only context. Empty unless that was asked for.
    pub(super) is_context: Vec<bool>,
    /// Lines in the stretch, selected or not.
    pub(super) scanned: u64,
    /// Blocks in the stretch, and whether the last is a single line with a CR inside.
    pub(super) blocks: u64,
    pub(super) has_inner_cr: bool,
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// 0 if numbers were not asked for.
    pub number: u64,
    /// Without its newline.
    pub text: &'a [u8],
    pub is_context: bool,
}

impl Batch {
    /// One string in the role of a line, whatever it holds.
    pub fn of_string(query: &Query, string: &[u8]) -> Self {
        if query.limit == 0 || query.patterns.iter().any(|pattern| pattern.matches(string)) == query.invert {
            return Self::default();
        }
        Self { selected: 1, text: [string, b"\n"].concat(), numbers: vec![1], ..Self::default() }
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let count = self.numbers.len().max(self.selected as usize);
        let inner = memchr_iter(b'\n', &self.text).take(count.saturating_sub(1));
        let mut start = 0;
        inner.chain(self.text.len().checked_sub(1)).enumerate().map(move |(index, end)| Line {
            number: self.numbers.get(index).copied().unwrap_or(0),
            text: &self.text[std::mem::replace(&mut start, end + 1)..end],
            is_context: self.is_context.get(index) == Some(&true),
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.selected == 0 && self.text.is_empty()
    }

    /// The memory that it holds.
    pub(super) fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.numbers[..]) + self.is_context.len()
    }

    /// Leaves `selected` to the caller.
    pub(super) fn push(&mut self, Line { number, text, is_context }: Line) {
        self.text.extend_from_slice(text);
        self.text.push(b'\n');
        self.numbers.push(number);
        self.is_context.push(is_context);
    }

    /// For a batch without context.
    pub(super) fn truncate(&mut self, lines: u64) {
        if lines < self.selected {
            let length = self.lines().take(lines as usize).map(|line| line.text.len() + 1).sum();
            self.text.truncate(length);
            self.numbers.truncate(lines as usize);
            self.selected = lines;
        }
    }
}
