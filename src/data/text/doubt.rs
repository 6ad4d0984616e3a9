//! Signs that a table which can be read does not mean what it seems to.

use super::Delimiter;
use super::cell::{digits, is_total, shown};
use super::rows::{Cell, Rows};
use super::table::Table;
use crate::data::select::{Request, is_name_of};
use crate::error::{Error, Result};

/// Rows that are searched for a sign.
const NEARBY: usize = 100;

impl Table<'_> {
    pub(super) fn rows_from(&self, at: usize) -> impl Iterator<Item = (usize, Vec<Cell<'_>>)> {
        let mut rows = Rows::new(self.window.text, at, &self.layout.syntax);
        let next = move || {
            let mut cells = Vec::new();
            Some((rows.next(&mut cells).ok()??, cells))
        };
        std::iter::from_fn(next).take(NEARBY)
    }

    pub(super) fn ends_in_total(&self) -> bool {
        let body = self.window.text[self.start()..].trim_ascii_end();
        let last = memchr::memrchr2(b'\n', b'\r', body).map(|end| &body[end + 1..]);
        let word = last.and_then(|last| last.split(|byte| b",;|\t\" :".contains(byte)).find(|word| !word.is_empty()));
        word.is_some_and(is_total)
    }

    /// Adds to an error in choosing columns what may lie behind it.
    pub(super) fn explain(&self, error: Error, requests: &[Request]) -> Error {
        let names = requests.iter().filter_map(|request| request.name).filter(|name| name.parse::<usize>().is_err());
        let is_named = |cell: &Cell| names.clone().any(|name| is_name_of(name, &String::from_utf8_lossy(cell)));
        let mut rows = self.rows_from(self.layout.first);
        if let Some((row, _)) = rows.find(|(_, cells)| cells.iter().any(is_named))
            && row != self.layout.first
        {
            let line = self.window.line_number(row);
            return error.hint(format!("if line {line} is the header, remove the lines above it or start them with #"));
        }
        let layout = &self.layout;
        let decimal =
            layout.names.is_empty() && layout.columns.len() > 1 && layout.syntax.delimiter == Delimiter::Byte(b',');
        let remark = if decimal { "; if the commas are decimal, write numbers as 1234.5" } else { "" };
        Error { hint: error.hint.map(|hint| hint + remark), ..error }
    }

    /// Where commas are decimal, `1.500` is fifteen hundred. The cell at `row` is its column's first fraction.
    pub(super) fn check_point(&self, row: usize, position: usize) -> Result<()> {
        let column = |from: usize| self.rows_from(from).filter_map(|(_, cells)| cells.into_iter().nth(position));
        let points: Vec<Cell> = column(row).filter(|cell| cell.contains(&b'.')).collect();
        let grouped =
            |cell: &Cell| parted(cell, b'.').is_some_and(|(a, b)| a.len() <= 3 && a[0] != b'0' && b.len() == 3);
        if self.layout.syntax.delimiter == Delimiter::Byte(b',') || points.is_empty() || !points.iter().all(grouped) {
            return Ok(());
        }
        let doubt = Error::new(format!("the point in {} may be a thousands separator", shown(&points[0])));
        let mut cells = self.rows_from(self.start()).flat_map(|row| row.1);
        if let Some(cell) = cells.find(|cell| parted(cell, b',').is_some()) {
            let error = Error::new(format!("{doubt}, as {} seems to have a decimal comma", shown(&cell)));
            let hint = "write numbers as 1234.5; if the point is decimal, add --dtype f64";
            return Err(self.in_cell((row, position), error.hint(hint)));
        }
        // No way of printing fractions gives both 7 and 1.500.
        let padded = points.iter().any(|cell| cell.ends_with(b"0"));
        let whole = column(self.start()).any(|cell| digits(&cell).is_some_and(|digits| digits.len() <= 3));
        if self.layout.syntax.delimiter == Delimiter::Byte(b';') || padded && whole {
            self.warn(&format!("{}, but is read as decimal", self.in_cell((row, position), doubt)));
        }
        Ok(())
    }
}

/// The digits on either side of `mark`, if that is all there is to the cell.
fn parted(cell: &[u8], mark: u8) -> Option<(&[u8], &[u8])> {
    let at = memchr::memchr(mark, cell)?;
    digits(&cell[..at]).zip(digits(&cell[at + 1..]))
}
