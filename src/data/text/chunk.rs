//! Reading one stretch of a table's rows.

use std::ops::Range;

use super::Delimiter;
use super::cell::{self, Kind, Misfit};
use super::layout::Layout;
use super::quick::ShortCuts;
use super::rows::{BadQuote, Cell, Fault, Line, Rows, is_spreadsheet_error, lines};
use super::sample::is_name;
use super::tally::{Sign, Tally};
use super::unit::Unit;
use crate::data::dictionary::Batch;
use crate::error::Error;

/// How the cells of one column of the file are read.
#[derive(Clone)]
pub struct Reading {
    pub kind: Kind,
    pub unit: Option<Unit>,
    /// The part that they go to. A matrix's all go to one.
    pub part: usize,
    /// Knows the cells whose rows are to be left out.
    pub skips: Option<fn(&[u8]) -> bool>,
    /// Whether to tell of a job step that a float would spell otherwise.
    pub watches_steps: bool,
}

impl Reading {
    pub fn new(kind: Kind, part: usize) -> Self {
        Self { kind, unit: None, part, skips: None, watches_steps: false }
    }

    /// The bits of a numeric kind's item.
    pub fn bits(&self, cell: &[u8]) -> Result<u64, Misfit> {
        match &self.unit {
            None => self.kind.bits(cell),
            Some(unit) => self.kind.bits(&unit.plain(cell.trim_ascii()).ok_or(Misfit::NoNumber)?),
        }
    }
}

/// What to do with each cell of a row.
pub struct Plan<'a> {
    pub layout: &'a Layout,
    pub columns: Vec<Reading>,
    /// The part that takes each row's offset.
    pub offsets: Option<usize>,
    takes_short_cuts: bool,
}

/// A stretch of one column of the result.
#[derive(Default)]
pub struct Part {
    /// The items' bits, or for text their places in `words`.
    pub items: Vec<u64>,
    pub words: Batch,
}

/// Why reading stopped at the row whose offset comes first.
pub enum Stop {
    /// It has this many cells, unlike the first.
    Ragged(usize, usize),
    /// Its cell in this column does not fit.
    Cell(usize, usize, Misfit),
    Quote(usize, BadQuote),
    Fault(Fault),
}

impl<'a> Plan<'a> {
    pub fn new(layout: &'a Layout, columns: Vec<Reading>, offsets: Option<usize>) -> Self {
        Self { layout, columns, offsets, takes_short_cuts: true }
    }

    #[cfg(test)]
    pub fn without_short_cuts(self) -> Self {
        Self { takes_short_cuts: false, ..self }
    }

    /// Reads the rows that start in `range`, and returns where the last one ends.
    pub fn read(&self, text: &[u8], range: Range<usize>, parts: &mut [Part], tally: &mut Tally) -> Result<usize, Stop> {
        let (mut rows, mut cells) = (Rows::new(text, range.start, &self.layout.syntax), Vec::new());
        let mut short_cuts = ShortCuts::new(self).filter(|_| self.takes_short_cuts);
        loop {
            if let Some(short_cuts) = &mut short_cuts {
                rows.at = short_cuts.rows(text, rows.at..range.end, self, parts);
            }
            let start = rows.at;
            if start >= range.end {
                return Ok(start);
            }
            let line = rows.line(&mut cells).map_err(|quote| Stop::Quote(start, quote))?;
            let spelt = text[start..rows.at].trim_ascii_end();
            match line {
                Line::Row if self.is_header(&cells) => tally.count(Sign::Header, start),
                Line::Row => {
                    if let Some(sign) = self.doubt(spelt, &cells, rows.had_remark) {
                        tally.count(sign, start);
                    }
                    self.store(start, &cells, parts, tally)?;
                }
                Line::Comment if self.layout.is_like_row(spelt) => tally.count(Sign::Comment, start),
                Line::Rule => tally.count(Sign::Rule, start),
                Line::Comment | Line::Blank | Line::Chatter => {}
            }
        }
    }

    /// Files that were joined with `cat` each bring their header, and perhaps a byte order mark.
    fn is_header(&self, cells: &[Cell]) -> bool {
        let ([first, others @ ..], [name, names @ ..]) = (cells, &self.layout.header[..]) else { return false };
        let unquoted = |marked: &'_ [u8]| marked.iter().filter(|&&byte| byte != b'"').eq(name);
        (**first == **name || first.strip_prefix(b"\xef\xbb\xbf").is_some_and(unquoted)) && others == names
    }

    /// Why a row that can be read may not mean what it is read as.
    fn doubt(&self, spelt: &[u8], cells: &[Cell], had_remark: bool) -> Option<Sign> {
        let Layout { header, usual_cells, syntax, looks, .. } = self.layout;
        let last_is_word = || {
            let kind = self.columns.get(cells.len() - 1).map(|column| column.kind);
            matches!(kind, Some(Kind::Text | Kind::SignedKey | Kind::UnsignedKey))
        };
        let starts_as_header = header.len() > 1 && cells.first().is_some_and(|first| **first == *header[0]);
        if self.swallows_rows(spelt) {
            Some(Sign::Swallowed)
        } else if had_remark && !syntax.delimiter.is_spaces() && last_is_word() {
            Some(Sign::Remark)
        } else if cells.len() > *usual_cells && looks.iter().any(|look| !look.blank && !look.numeric) {
            Some(Sign::SpareCells)
        } else if starts_as_header && cells.iter().all(|cell| cell.is_empty() || is_name(cell)) {
            Some(Sign::OtherHeader)
        } else {
            None
        }
    }

    /// Whether a row of several lines would be as many good rows, were its quotes stray.
    fn swallows_rows(&self, row: &[u8]) -> bool {
        let is_whole = |(_, line)| Rows::literal_cells(line, &self.layout.syntax).len() == self.columns.len();
        self.columns.len() > 1 && lines(row, 0).nth(1).is_some() && lines(row, 0).all(is_whole)
    }

    fn store(&self, start: usize, cells: &[Cell], parts: &mut [Part], tally: &mut Tally) -> Result<(), Stop> {
        let needed = self.columns.iter().rposition(|column| column.kind != Kind::Blank).map_or(0, |last| last + 1);
        // Separators at the end of a line part nothing.
        if !(needed..=self.layout.most_cells).contains(&cells.len())
            || cells[needed..].iter().any(|cell| !cell.is_empty())
        {
            return Err(Stop::Ragged(start, cells.len()));
        }
        if cells.iter().zip(&self.columns).any(|(cell, column)| column.skips.is_some_and(|skips| skips(cell))) {
            tally.count(Sign::Missing, start);
            return Ok(());
        }
        let is_aligned = matches!(self.layout.syntax.delimiter, Delimiter::Aligned(_));
        for (position, (cell, column)) in cells.iter().zip(&self.columns).enumerate() {
            let bits = match column.kind {
                Kind::Unread => continue,
                Kind::Blank if cell.is_empty() => continue,
                Kind::Blank => {
                    Err(Misfit::Broken(Error::new("the column is empty up to here").hint("give it a header")))
                }
                _ if cell.is_empty() || is_spreadsheet_error(cell) => Err(Misfit::Missing),
                Kind::Text => parts[column.part].words.add(cell, cell.len()).map(u64::from).map_err(Misfit::Broken),
                _ => column.bits(cell),
            };
            let bits = bits.map_err(|misfit| Stop::Cell(start, position, misfit))?;
            parts[column.part].items.push(bits);
            if column.watches_steps && cell::job_step(cell).is_some_and(|(_, step)| matches!(step, [_, .., b'0'])) {
                tally.count(Sign::Step, start);
            } else if is_aligned && cell.ends_with(b"+") {
                tally.count(Sign::Cut, start);
            }
        }
        if let Some(part) = self.offsets {
            parts[part].items.push(start as u64);
        }
        Ok(())
    }
}
