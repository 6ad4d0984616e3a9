//! Reading one stretch of a table's rows.

use std::ops::Range;

use super::Delimiter;
use super::cell::{self, Kind, Misfit};
use super::quick::{self, Step};
use super::rows::{Cell, Fault, Rows};
use crate::data::Dictionary;
use crate::error::Error;

/// What to do with each cell of a row.
pub struct Plan {
    pub delimiter: Delimiter,
    /// For each column of the file, its kind and the part that it goes to. A matrix's all go to one.
    pub columns: Vec<(Kind, usize)>,
    pub steps: Vec<(Step, usize)>,
}

impl Plan {
    pub fn new(delimiter: Delimiter, columns: Vec<(Kind, usize)>) -> Self {
        Self { delimiter, steps: columns.iter().map(|&(kind, part)| (kind.into(), part)).collect(), columns }
    }
}

/// A stretch of one column of the result.
#[derive(Default)]
pub struct Part {
    /// The items' bits, or for text their numbers in `words`.
    pub items: Vec<u64>,
    pub words: Dictionary,
}

pub enum Stop {
    /// The row at this offset has this many cells, unlike the first.
    Ragged(usize, usize),
    /// The row at this offset has a cell that does not fit, in this column.
    Cell(usize, usize, Misfit),
    Fault(Fault),
}

/// Reads the rows that start in `range`, and returns where the last one ends.
pub fn read(text: &[u8], range: Range<usize>, plan: &Plan, parts: &mut [Part]) -> Result<usize, Stop> {
    let (mut rows, mut cells) = (Rows { text, at: range.start, delimiter: plan.delimiter }, Vec::new());
    loop {
        rows.at = quick::rows(text, rows.at, range.end, plan, parts);
        match rows.next(range.end, &mut cells).map_err(Stop::Fault)? {
            Some(start) => store(start, &cells, plan, parts)?,
            None => return Ok(rows.at),
        }
    }
}

pub fn store(start: usize, cells: &[Cell], plan: &Plan, parts: &mut [Part]) -> Result<(), Stop> {
    let needed = plan.columns.iter().rposition(|&(kind, _)| kind != Kind::Blank).map_or(0, |last| last + 1);
    // Separators at the end of a line part nothing.
    if cells.len() < needed || cells[needed..].iter().any(|cell| !cell.is_empty()) {
        return Err(Stop::Ragged(start, cells.len()));
    }
    for (column, (cell, &(kind, part))) in cells.iter().zip(&plan.columns).enumerate() {
        let bits = match kind {
            Kind::Unread => continue,
            Kind::Blank if cell.is_empty() => continue,
            Kind::Blank => Err(Misfit::Broken(Error::new("the column is empty up to here").hint("give it a header"))),
            _ if cell.is_empty() => Err(Misfit::Broken(cell::empty())),
            Kind::Text | Kind::SignedKey | Kind::UnsignedKey if super::rows::is_spreadsheet_error(cell) => {
                let error = Error::new(format!("{} marks a missing value", cell::shown(cell)));
                Err(Misfit::Broken(error.hint("fill it in, or remove the row")))
            }
            Kind::Text => parts[part].words.intern(cell).map(u64::from).map_err(Misfit::Broken),
            _ => kind.bits(cell),
        };
        let bits = bits.map_err(|misfit| Stop::Cell(start, column, misfit))?;
        parts[part].items.push(bits);
    }
    Ok(())
}
