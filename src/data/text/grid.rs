//! Where the cells of a stretch of plain rows lie, found without looking at one cell after another.
//!
//! Rows are plain if each has all its cells, and nothing in them could hide a separator or a line's end.

use std::ops::Range;

use super::block::{BLOCK, Block, before_first, marks};
use crate::device::vectorised;

/// The most bytes that a grid covers. They and their cells' ends stay in the first-level cache.
pub const STRETCH: usize = 8 << 10;

/// The ends that are written down for a block without asking how many it has.
const ENDS_AT_ONCE: usize = 6;

pub struct Grid {
    /// A space stands for any run of spaces and tabs, but only a single space is plain.
    separator: u8,
    width: usize,
    start: usize,
    /// Whether a cell may have spaces around it, or a CR after it.
    pub has_spaces: bool,
    /// From `start`, where each cell starts, and last where the next row does.
    edges: [u16; STRETCH + BLOCK + ENDS_AT_ONCE],
}

impl Grid {
    pub fn new(separator: u8, width: usize) -> Self {
        Self { separator, width, start: 0, has_spaces: false, edges: [0; _] }
    }

    /// Covers rows from the start of `range` that end within it, and returns their count. It may cover none.
    pub fn cover(&mut self, text: &[u8], range: Range<usize>) -> usize {
        self.start = range.start;
        let length = range.len().min(STRETCH);
        let text = &text[range.start..];
        let rows = vectorised(
            #[inline(always)]
            || self.find_edges(text, length),
        );
        let edges = &self.edges[1..][..rows * self.width];
        // As many rows end at a line's end as there are lines, so none has another inside it.
        let ends_line = |row: &[u16]| text[usize::from(row[self.width - 1]) - 1] == b'\n';
        if edges.chunks_exact(self.width).all(ends_line) { rows } else { 0 }
    }

    /// Stops at the first byte that is not plain. Returns the count of lines that end before it, or 0 if they lack cells.
    #[inline(always)]
    fn find_edges(&mut self, text: &[u8], length: usize) -> usize {
        let (mut lines, mut found, mut spaces) = (0, 1, 0);
        for at in (0..length / BLOCK * BLOCK).step_by(BLOCK) {
            let (Some(block), Some(next)) = (text[at..].first_chunk(), text[at + 1..].first_chunk()) else { break };
            let (separators, line_ends) =
                (marks(block, |byte| byte == self.separator), marks(block, |byte| byte == b'\n'));
            let odd = self.odd_bytes(block, next, separators, line_ends);
            let before_odd = before_first(odd);
            let mut ends = (separators | line_ends) & before_odd;
            let count = ends.count_ones() as usize;
            for edges in self.edges[found..][..BLOCK + ENDS_AT_ONCE - 1].as_chunks_mut::<ENDS_AT_ONCE>().0 {
                for edge in edges {
                    *edge = (at + 1) as u16 + ends.trailing_zeros() as u16;
                    ends &= ends.wrapping_sub(1);
                }
                if ends == 0 {
                    break;
                }
            }
            found += count;
            spaces |= marks(block, |byte| byte <= b' ') & !(separators | line_ends);
            lines += (line_ends & before_odd).count_ones() as usize;
            if odd != 0 {
                break;
            }
        }
        self.has_spaces = spaces != 0;
        if lines * self.width < found { lines } else { 0 }
    }

    /// `next` is the block that starts a byte later.
    #[inline(always)]
    fn odd_bytes(&self, block: &Block, next: &Block, separators: u32, line_ends: u32) -> u32 {
        // A host list may have commas between its brackets.
        let bracket = if self.separator == b',' { b'[' } else { b'"' };
        let special = marks(block, |byte| (byte < b' ') | (byte == b'"') | (byte == b'#') | (byte == bracket));
        let special = special & !(separators | line_ends);
        let crlf = || marks(block, |byte| byte == b'\r') & marks(next, |byte| byte == b'\n');
        let special = if special == 0 { 0 } else { special & !crlf() };
        if self.separator == b' ' { special | separators & marks(next, |byte| byte <= b' ') } else { special }
    }

    /// Without the separator or LF after it.
    #[inline(always)]
    pub fn cell(&self, row: usize, column: usize) -> Range<usize> {
        let edges = &self.edges[row * self.width + column..][..2];
        self.start + usize::from(edges[0])..self.start + usize::from(edges[1]) - 1
    }

    pub fn start_of(&self, row: usize) -> usize {
        self.start + usize::from(self.edges[row * self.width])
    }
}
