//! A table's first rows, from which its layout is inferred.

use super::cell::{digits, is_missing_number, is_number, starts_as_number};
use super::rows::{Cell, Fault, Rows, Syntax};
use super::{Delimiter, Dialect};
use crate::data::select::is_name_of;

/// Rows that inference looks at.
const ROWS: usize = 100;
/// After this many bytes it makes do with three rows.
const BYTES: usize = 256 << 10;

/// What is known beforehand.
#[derive(Default)]
pub struct Clues<'a> {
    pub dialect: Dialect<'a>,
    /// The columns that the user named.
    pub names: Vec<&'a str>,
    /// Whether the first column may hold text.
    pub keys: bool,
    /// Whether keys are all that is read, and no flag says where they are.
    pub only_keys: bool,
    /// Whether the table is to have one column.
    pub one_column: bool,
    /// Whether every column is read, as for a matrix.
    pub whole: bool,
    /// Whether the file's name ends in .csv or .tsv, as most files with a header do.
    pub csv: bool,
}

impl Clues<'_> {
    /// Whether the user named a column by this header.
    pub fn asks_for(&self, header: &[u8]) -> bool {
        self.names.iter().any(|name| is_name_of(name, &String::from_utf8_lossy(header)))
    }
}

pub struct Sample<'a> {
    pub text: &'a [u8],
    pub syntax: Syntax,
    pub rows: Vec<Vec<Cell<'a>>>,
    /// Whether each row repeats the first, and that may be a header.
    repeats: Vec<bool>,
    /// Where the first row starts, and where it ends.
    pub first: usize,
    pub second: usize,
    pub fault: Option<Fault>,
    /// A guess about the separator that the user should hear of.
    pub doubt: Option<String>,
}

impl<'a> Sample<'a> {
    pub fn take(text: &'a [u8], delimiter: Delimiter, clues: &Clues) -> Self {
        let head = &text[..text.len().min(BYTES)];
        let nccl = memchr::memmem::find(head, b"# nThread ").is_some();
        let syntax = Syntax { delimiter, comments: !clues.dialect.no_comments, nccl, width: None };
        let (mut reader, mut cells) = (Rows::new(text, 0, &syntax), Vec::new());
        let (mut rows, mut first, mut second, mut fault) = (Vec::new(), 0, text.len(), None);
        while rows.len() < ROWS && (rows.len() < 3 || reader.at < BYTES) {
            match reader.next(&mut cells) {
                Ok(Some(start)) if rows.is_empty() => (first, second) = (start, reader.at),
                Ok(Some(_)) => {}
                ended => {
                    fault = ended.err();
                    break;
                }
            }
            rows.push(std::mem::take(&mut cells));
        }
        let syntax = Syntax { width: rows.first().map(Vec::len), ..syntax };
        let has_names =
            rows.first().is_some_and(|row| row.len() > 1 && row.iter().all(|cell| cell.is_empty() || is_name(cell)));
        let repeats = rows.iter().map(|row| has_names && *row == rows[0]).collect();
        Self { text, syntax, rows, repeats, first, second, fault, doubt: None }
    }

    pub fn width(&self) -> usize {
        self.rows.first().map_or(0, Vec::len)
    }

    pub fn is_even(&self) -> bool {
        self.rows.iter().all(|row| row.len() == self.width())
    }

    /// The rows under the first, but for its repeats if it may be a header.
    pub fn others(&self) -> impl Iterator<Item = &Vec<Cell<'a>>> {
        self.rows.iter().zip(&self.repeats).skip(1).filter(|&(_, &repeats)| !repeats).map(|(row, _)| row)
    }

    /// The cells under the first row's.
    pub fn below(&self, column: usize) -> impl Iterator<Item = &[u8]> {
        self.others().filter_map(move |row| Some(&**row.get(column)?))
    }

    /// Those that are not missing.
    pub fn present_below(&self, column: usize) -> impl Iterator<Item = &[u8]> {
        self.below(column).filter(|cell| !is_missing_number(cell))
    }

    pub fn count_numbers(&self) -> usize {
        self.rows.iter().flatten().filter(|cell| is_number(cell)).count()
    }

    /// Whether the first row starts with the unnamed column of row numbers that pandas and R write.
    pub fn has_index(&self) -> bool {
        let [corner, others @ ..] = &self.rows[0][..] else { return false };
        (corner.is_empty() || **corner == *b"Unnamed: 0")
            && !others.is_empty()
            && (counts_from_zero(others) || others.iter().any(|cell| is_name(cell)))
            && self.below(0).all(|cell| digits(cell).is_some())
    }
}

pub fn is_name(cell: &[u8]) -> bool {
    !super::cell::is_missing(cell) && !starts_as_number(cell)
}

/// Whether the cells are 0, 1, 2 and so on, as pandas names the columns of an array.
pub fn counts_from_zero(cells: &[Cell]) -> bool {
    cells.iter().zip(0..).all(|(cell, n)| **cell == *n.to_string().as_bytes())
}
