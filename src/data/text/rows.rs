//! Splitting text into rows and cells. This is the definition; `quick` only takes short cuts through it.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem::find;
use memchr::{memchr, memchr_iter, memchr2};

use super::Delimiter;
use crate::error::Error;

pub type Cell<'a> = Cow<'a, [u8]>;

/// An error, and the offset of the row that holds it.
pub struct Fault(pub usize, pub Error);

/// Lines end in LF, CRLF or CR.
pub fn line_number(text: &[u8], at: usize) -> usize {
    let lone_returns = memchr_iter(b'\r', &text[..at]).filter(|&end| !text[end..].starts_with(b"\r\n"));
    1 + memchr_iter(b'\n', &text[..at]).count() + lone_returns.count()
}

/// The offset of the next CR or LF, or the text's length.
pub fn line_end(text: &[u8], at: usize) -> usize {
    memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length)
}

/// Where the line after the one at `at` starts, or the text's length.
pub fn next_line(text: &[u8], at: usize) -> usize {
    let end = line_end(text, at.min(text.len()));
    text.len().min(end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 })
}

/// Each line from `at` on, without its end, after its offset.
pub fn lines(text: &[u8], at: usize) -> impl Iterator<Item = (usize, &[u8])> {
    let starts = std::iter::successors(Some(at), |&start| Some(next_line(text, start)));
    starts.take_while(|&start| start < text.len()).map(|start| (start, &text[start..line_end(text, start)]))
}

/// What a spreadsheet shows for a failed formula. It starts with `#`, but is no comment.
pub fn is_spreadsheet_error(text: &[u8]) -> bool {
    let word = text.iter().skip(1).take_while(|&&byte| byte.is_ascii_uppercase() || b"/0".contains(&byte)).count();
    let short = [&b"#N/A"[..], b"#NA", b"#NV", b"#N/D"].contains(&&text[..text.len().min(1 + word)]);
    let mut after = text.iter().skip(1 + word).skip_while(|&&byte| byte == b' ');
    match after.next() {
        Some(b'!' | b'?') => text[0] == b'#' && word >= 3,
        next => short && !next.is_some_and(u8::is_ascii_alphanumeric),
    }
}

/// Whether a quoted cell starts with the apostrophe that our own files put before text that a spreadsheet would run.
pub fn is_guarded(cell: &[u8]) -> bool {
    let apostrophes = cell.iter().take_while(|&&byte| byte == b'\'').count();
    apostrophes > 0 && matches!(cell[apostrophes..], [b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r', _, ..])
}

/// How a table's lines are to be cut.
#[derive(Clone, Debug)]
pub struct Syntax {
    pub delimiter: Delimiter,
    /// Whether a line that starts with `#` is a comment.
    pub comments: bool,
    /// Whether this is the output of nccl-tests, into which NCCL writes lines of its own.
    pub nccl: bool,
    /// The cells in a row, once that is known.
    pub width: Option<usize>,
}

/// What a line turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    Row,
    /// Nothing, or only separators.
    Blank,
    Comment,
    /// Dashes, as under a header.
    Rule,
    /// A message of NCCL's.
    Chatter,
}

/// What is wrong with a quoted cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadQuote {
    NeverClosed,
    TextFollows,
}

impl BadQuote {
    pub fn error(self) -> Error {
        let message =
            if self == Self::NeverClosed { "a quote is never closed" } else { "text follows a closing quote" };
        Error::new(message).hint("put a cell that holds quotes in quotes, and double the inner ones")
    }
}

/// Whether a byte may be part of a rule.
#[inline]
pub fn is_of_rule(byte: u8) -> bool {
    matches!(byte, b'-' | b'=' | b'+' | b':' | b'|' | b' ' | b'\t' | b',' | b';')
}

fn is_rule(line: &[u8]) -> bool {
    line.iter().copied().all(is_of_rule) && line.windows(3).any(|three| three == b"---" || three == b"===")
}

fn is_chatter(line: &[u8]) -> bool {
    line.starts_with(b"NCCL version ")
        || [" NCCL INFO ", " NCCL WARN "].iter().any(|mark| find(line, mark.as_bytes()).is_some())
}

/// The cells of a line whose columns end at `gaps`. None if something runs across a gap.
pub fn aligned_cells<'a>(line: &'a [u8], gaps: &[usize]) -> Option<Vec<Cell<'a>>> {
    if gaps.iter().any(|&gap| line.get(gap).is_some_and(|&byte| byte != b' ')) {
        return None;
    }
    let edges = || gaps.iter().map(|&gap| gap.min(line.len()));
    let spans = std::iter::once(0).chain(edges()).zip(edges().chain([line.len()]));
    Some(spans.map(|(start, end)| line[start..end].trim_ascii().into()).collect())
}

#[derive(Clone, Copy)]
pub struct Rows<'a, 's> {
    text: &'a [u8],
    pub at: usize,
    /// Whether the last row ended in a remark.
    pub had_remark: bool,
    syntax: &'s Syntax,
    width: Option<usize>,
}

impl<'a, 's> Rows<'a, 's> {
    pub fn new(text: &'a [u8], at: usize, syntax: &'s Syntax) -> Self {
        Self { text, at, had_remark: false, syntax, width: syntax.width }
    }

    /// Reads the next row and returns its offset. Lines that are no rows are passed over.
    pub fn next(&mut self, cells: &mut Vec<Cell<'a>>) -> Result<Option<usize>, Fault> {
        while self.at < self.text.len() {
            let start = self.at;
            if self.line(cells).map_err(|quote| Fault(start, quote.error()))? == Line::Row {
                return Ok(Some(start));
            }
        }
        Ok(None)
    }

    /// Reads up to and past the end of a line, or of a row of several lines. Only a row fills `cells`.
    pub fn line(&mut self, cells: &mut Vec<Cell<'a>>) -> Result<Line, BadQuote> {
        cells.clear();
        let (start, end) = (self.at, line_end(self.text, self.at));
        self.pass_spaces();
        let text = &self.text[self.at..end];
        let line = match text {
            [] => Line::Blank,
            [b'#', ..] if self.syntax.comments && !is_spreadsheet_error(text) => Line::Comment,
            _ if is_rule(text) => Line::Rule,
            _ if self.syntax.nccl && is_chatter(text) => Line::Chatter,
            _ => Line::Row,
        };
        if line == Line::Row {
            self.row(start..end, cells)?;
        } else {
            self.at = end;
        }
        self.at = next_line(self.text, self.at);
        // pandas writes a missing value that is alone on its line as "".
        if line == Line::Row && cells.len() > 1 && cells.iter().all(|cell| cell.is_empty()) {
            return Ok(Line::Blank);
        } else if line == Line::Row {
            self.width.get_or_insert(cells.len());
        }
        Ok(line)
    }

    /// The cells of one line, taking `#` and quotes as any other characters.
    pub fn literal_cells(line: &'a [u8], syntax: &'s Syntax) -> Vec<Cell<'a>> {
        let (mut rows, mut cells) = (Self::new(line, 0, syntax), Vec::new());
        rows.pass_spaces();
        rows.cells(Quotes::Literal, &mut cells).expect("only quotes can be at fault");
        cells
    }

    fn row(&mut self, line: Range<usize>, cells: &mut Vec<Cell<'a>>) -> Result<(), BadQuote> {
        if let Delimiter::Aligned(gaps) = &self.syntax.delimiter
            && let Some(aligned) = aligned_cells(&self.text[line.clone()], gaps)
        {
            (*cells, self.at) = (aligned, line.end);
            return Ok(());
        }
        if !self.syntax.delimiter.is_slurms() || !self.text[line.clone()].contains(&b'"') {
            return self.cells(Quotes::Enclose, cells);
        }
        // Slurm does not quote, but other writers of such tables do. The reading that gives a whole row is right.
        let (this_line, all) = (&self.text[..line.end], self.text);
        for (text, quotes) in [(this_line, Quotes::Enclose), (this_line, Quotes::Literal), (all, Quotes::Enclose)] {
            let mut attempt = Self { text, ..*self };
            if attempt.cells(quotes, cells).is_ok() && self.width.is_none_or(|width| width == cells.len()) {
                (self.at, self.had_remark) = (attempt.at, attempt.had_remark);
                return Ok(());
            }
        }
        self.cells(Quotes::Literal, cells)
    }

    fn cells(&mut self, quotes: Quotes, cells: &mut Vec<Cell<'a>>) -> Result<(), BadQuote> {
        cells.clear();
        loop {
            cells.push(if quotes == Quotes::Enclose && self.peek() == b'"' { self.quoted()? } else { self.bare() });
            self.pass_spaces();
            self.had_remark = self.at_remark();
            if self.had_remark {
                self.at = line_end(self.text, self.at);
            }
            if self.at_line_end() {
                return Ok(());
            }
            self.at += self.syntax.delimiter.length();
            self.pass_spaces();
        }
    }

    fn bare(&mut self) -> Cell<'a> {
        let (start, mut may_be_number) = (self.at, true);
        while !self.at_cell_end() {
            self.at += self.host_ranges().unwrap_or(1);
            // Only after a number is a remark surely no part of the cell.
            if may_be_number && self.at_remark() {
                if super::cell::is_number(&self.text[start..self.at]) {
                    break;
                }
                may_be_number = false;
            }
        }
        self.text[start..self.at].trim_ascii_end().into()
    }

    /// The length of the `[01,03-05]` of a host list, whose commas part no cells.
    fn host_ranges(&self) -> Option<usize> {
        if self.peek() != b'[' || self.at == 0 || !is_of_host_name(self.text[self.at - 1]) {
            return None;
        }
        let inside = self.text[self.at + 1..].iter().position(|byte| !matches!(byte, b'0'..=b'9' | b',' | b'-'))?;
        (self.text[self.at + 1 + inside] == b']').then_some(inside + 2)
    }

    fn quoted(&mut self) -> Result<Cell<'a>, BadQuote> {
        let (mut cell, mut start) = (Cell::default(), self.at + 1);
        loop {
            let length = memchr(b'"', &self.text[start..]).ok_or(BadQuote::NeverClosed)?;
            self.at = start + length + 1;
            let doubled = self.peek() == b'"';
            let part = &self.text[start..start + length + usize::from(doubled)];
            if cell.is_empty() {
                cell = part.into()
            } else {
                cell.to_mut().extend(part)
            }
            if !doubled {
                break;
            }
            start = self.at + 1;
        }
        if !self.syntax.delimiter.is_spaces() {
            self.pass_spaces();
        }
        if !self.at_cell_end() {
            return Err(BadQuote::TextFollows);
        }
        if is_guarded(&cell) {
            cell.to_mut().remove(0);
        }
        Ok(cell)
    }

    fn peek(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(b'\n')
    }

    fn at_line_end(&self) -> bool {
        matches!(self.peek(), b'\n' | b'\r')
    }

    fn at_cell_end(&self) -> bool {
        self.at_line_end() || self.syntax.delimiter.starts(&self.text[self.at..])
    }

    /// A `#` between spaces starts a comment at the end of a row.
    fn at_remark(&self) -> bool {
        self.syntax.comments && self.peek() == b'#' && self.text[self.at.saturating_sub(1)..].starts_with(b" # ")
    }

    fn pass_spaces(&mut self) {
        while matches!(self.peek(), b' ' | b'\t') && (self.syntax.delimiter.is_spaces() || !self.at_cell_end()) {
            self.at += 1;
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quotes {
    Enclose,
    Literal,
}

fn is_of_host_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b']')
}
