//! Splitting text into rows and cells. This is the definition; `quick` only takes short cuts through it.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr2_iter};

use super::Delimiter;
use crate::error::Error;

pub type Cell<'a> = Cow<'a, [u8]>;

/// An error, and the offset of the row that holds it.
pub struct Fault(pub usize, pub Error);

impl Fault {
    pub fn located(self, text: &[u8]) -> Error {
        let Self(at, error) = self;
        Error { message: format!("line {}: {}", line_number(text, at), error.message), ..error }
    }
}

/// Lines end in LF, CRLF or CR.
pub fn line_number(text: &[u8], at: usize) -> usize {
    1 + memchr2_iter(b'\n', b'\r', &text[..at]).filter(|&end| !text[end..].starts_with(b"\r\n")).count()
}

/// The offset of the next CR or LF, or the text's length.
pub fn line_end(text: &[u8], at: usize) -> usize {
    memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length)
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

pub struct Rows<'a> {
    pub text: &'a [u8],
    pub at: usize,
    pub delimiter: Delimiter,
}

impl<'a> Rows<'a> {
    /// Reads the next row that starts before `end` and returns its offset. Comments and empty rows are passed over.
    pub fn next(&mut self, end: usize, cells: &mut Vec<Cell<'a>>) -> Result<Option<usize>, Fault> {
        while self.at < end {
            let start = self.at;
            self.line(cells).map_err(|error| Fault(start, error))?;
            // pandas writes a missing value that is alone on its line as "".
            if cells.len() == 1 || cells.iter().any(|cell| !cell.is_empty()) {
                return Ok(Some(start));
            }
        }
        Ok(None)
    }

    /// Reads up to and past the end of a line. A blank line or a comment has no cells.
    pub fn line(&mut self, cells: &mut Vec<Cell<'a>>) -> Result<(), Error> {
        cells.clear();
        self.pass_spaces();
        if self.peek() == b'#' && !is_spreadsheet_error(&self.text[self.at..]) {
            self.at = line_end(self.text, self.at);
        }
        let mut more = !self.at_line_end();
        while more {
            cells.push(if self.peek() == b'"' { self.quoted()? } else { self.bare() });
            self.pass_spaces();
            if self.at_remark() {
                self.at = line_end(self.text, self.at);
            }
            more = !self.at_line_end();
            if more && self.delimiter != Delimiter::Spaces {
                self.at += 1;
                self.pass_spaces();
            }
        }
        self.at = self.text.len().min(self.at + if self.text[self.at..].starts_with(b"\r\n") { 2 } else { 1 });
        Ok(())
    }

    fn bare(&mut self) -> Cell<'a> {
        let start = self.at;
        while !self.at_cell_end() {
            self.at += 1;
            // Only after a number is a remark surely no part of the cell.
            if self.at_remark() && super::cell::is_number(self.text[start..self.at].trim_ascii()) {
                break;
            }
        }
        self.text[start..self.at].trim_ascii_end().into()
    }

    fn quoted(&mut self) -> Result<Cell<'a>, Error> {
        const HINT: &str = "put a cell that holds quotes in quotes, and double the inner ones";
        let (mut cell, mut start) = (Cell::default(), self.at + 1);
        loop {
            let Some(length) = memchr(b'"', &self.text[start..]) else {
                return Err(Error::new("a quote is never closed").hint(HINT));
            };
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
        if self.delimiter != Delimiter::Spaces {
            self.pass_spaces();
        }
        if !self.at_cell_end() {
            return Err(Error::new("text follows a closing quote").hint(HINT));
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
        self.at_line_end() || self.delimiter.splits(self.peek())
    }

    /// A `#` between spaces starts a comment at the end of a row.
    fn at_remark(&self) -> bool {
        self.peek() == b'#' && self.text[self.at - 1..].starts_with(b" # ")
    }

    fn pass_spaces(&mut self) {
        while self.delimiter.pads(self.peek()) {
            self.at += 1;
        }
    }
}
