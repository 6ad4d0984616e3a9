//! The two things that are inferred from a table's first rows: its separator and its header.

use super::cell::{digits, is_missing, is_number, shown, starts_as_number};
use super::rows::{Cell, Fault, Rows, line_end, line_number};
use super::{Delimiter, Dialect};
use crate::data::select::same_name;
use crate::error::{Error, Result};

/// Rows that inference looks at, and the bytes after which it makes do with three.
const SAMPLE: (usize, usize) = (100, 256 << 10);

/// Headers that are taken for such even over a column of text.
const KEY_HEADERS: [&str; 12] =
    ["key", "keys", "query", "queries", "id", "name", "node", "host", "hostname", "user", "job", "jobid"];

/// What is known beforehand.
pub struct Clues<'a> {
    pub dialect: Dialect,
    /// The columns that the user named.
    pub names: Vec<&'a str>,
    /// Whether the first column may hold text.
    pub keys: bool,
    /// Whether every column is read, as for a matrix.
    pub whole: bool,
    /// Whether the file's name ends in .csv or .tsv, as most files with a header do.
    pub csv: bool,
}

pub struct Layout {
    pub delimiter: Delimiter,
    /// The offset of the first row, and of the first that is data.
    pub first: usize,
    pub body: usize,
    /// For each cell of a row, whether it is unnamed and empty throughout the sample.
    pub blank: Vec<bool>,
    /// The positions of the columns that count: those neither blank nor pandas' index.
    pub columns: Vec<usize>,
    /// Their headers, if they have any.
    pub names: Vec<String>,
    pub has_index: bool,
    /// A guess that the user should hear of.
    pub doubt: Option<String>,
}

struct Sample<'a> {
    delimiter: Delimiter,
    rows: Vec<Vec<Cell<'a>>>,
    first: usize,
    second: usize,
    fault: Option<Fault>,
}

impl<'a> Sample<'a> {
    fn take(text: &'a [u8], delimiter: Delimiter) -> Self {
        let mut sample = Self { delimiter, rows: Vec::new(), first: 0, second: text.len(), fault: None };
        let (mut rows, mut cells) = (Rows { text, at: 0, delimiter }, Vec::new());
        while sample.rows.len() < SAMPLE.0 && (sample.rows.len() < 3 || rows.at < SAMPLE.1) {
            match rows.next(text.len(), &mut cells) {
                Ok(Some(start)) if sample.rows.is_empty() => (sample.first, sample.second) = (start, rows.at),
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(fault) => return Self { fault: Some(fault), ..sample },
            }
            sample.rows.push(std::mem::take(&mut cells));
        }
        sample
    }

    /// The separator is the first of tab, semicolon and comma that parts the first row and most others.
    fn infer(text: &'a [u8], clues: &Clues) -> Result<Self, Fault> {
        let parted = |row: &Vec<Cell>| row.len() > 1 && row[1..].iter().any(|cell| !cell.is_empty());
        let mostly = |sample: &Self| 2 * sample.rows.iter().filter(|row| parted(row)).count() > sample.rows.len();
        let mut samples = Vec::from([b'\t', b';', b','].map(|byte| Self::take(text, Delimiter::Byte(byte))));
        // In `a,<tab>b` the tab is only padding.
        samples.retain(|sample| !sample.rows.iter().any(parted) || !sample.all_end_in(b",;"));
        let at_first = |sample: &Self| sample.rows.first().is_some_and(parted);
        let trailing =
            |sample: &Self| sample.delimiter != Delimiter::Byte(b'\t') && sample.rows.iter().all(|row| row.len() > 1);
        let tests: [&dyn Fn(&Self) -> bool; 4] =
            [&|s| at_first(s) && mostly(s), &at_first, &mostly, &|s| !s.rows.is_empty() && trailing(s)];
        if let Some(best) = tests.iter().find_map(|test| samples.iter().position(test)) {
            let sample = samples.swap_remove(best);
            return if sample.delimiter == Delimiter::Byte(b',') { sample.unless_decimal(text) } else { Ok(sample) };
        }
        let spaces = Self::take(text, Delimiter::Spaces);
        if clues.whole && spaces.rows.first().is_some_and(|row| row.iter().all(|cell| is_number(cell))) {
            return Ok(spaces);
        }
        // One column may have a header of several words, and text keys may hold spaces.
        let uneven = spaces.rows.iter().any(|row| row.len() != spaces.rows[0].len());
        let single = spaces.rows.iter().skip(1).all(|row| row.len() == 1) && uneven;
        let words = uneven && !spaces.rows.iter().any(|row| row.len() > 1 && is_number(&row[row.len() - 1]));
        Ok(if single || words { Self::take(text, Delimiter::Byte(b'\t')) } else { spaces })
    }

    fn all_end_in(&self, marks: &[u8]) -> bool {
        self.delimiter == Delimiter::Byte(b'\t')
            && self.rows.iter().all(|row| row[0].last().is_some_and(|last| marks.contains(last)))
    }

    /// Commas that only ever stand between digits may be decimal.
    fn unless_decimal(self, text: &'a [u8]) -> Result<Self, Fault> {
        let between_digits = |pair: &[Cell]| {
            let (before, after) =
                (pair[0].rsplit(|&byte| byte == b' ').next(), pair[1].split(|&byte| byte == b' ').next());
            before.and_then(digits).is_some()
                && after.is_some_and(|after| digits(after).is_some() || after.contains(&b'E'))
        };
        if !self.rows.iter().all(|row| row.windows(2).all(between_digits)) {
            return Ok(self);
        }
        let spaces = Self::take(text, Delimiter::Spaces);
        let width = self.rows[0].len();
        if spaces.rows.is_empty() || spaces.rows.iter().any(|row| row.len() != spaces.rows[0].len()) {
            Ok(self)
        } else if width == 1 && !is_number(&self.rows[0][0]) && spaces.rows[0].len() > 1 {
            Ok(spaces)
        } else if spaces.rows[0].len() > 1 && self.rows.iter().all(|row| row.iter().any(|cell| cell.contains(&b' '))) {
            let error = Error::new("the commas may part cells, or be decimal commas in cells that spaces part");
            Err(Fault(self.first, error.hint("add --delimiter , or write numbers as 1234.5")))
        } else {
            Ok(self)
        }
    }

    /// The cells under the first row's.
    fn below(&self, column: usize) -> impl Iterator<Item = &[u8]> {
        self.rows[1..].iter().filter_map(move |row| Some(&**row.get(column)?))
    }

    /// Whether the first row starts with the unnamed column of row numbers that pandas and R write.
    fn has_index(&self) -> bool {
        let [corner, others @ ..] = &self.rows[0][..] else { return false };
        let counted = others.iter().zip(0..).all(|(cell, n)| **cell == *n.to_string().as_bytes());
        (corner.is_empty() || **corner == *b"Unnamed: 0")
            && !others.is_empty()
            && (counted || others.iter().any(|cell| is_name(cell)))
            && self.below(0).all(|cell| digits(cell).is_some())
    }

    /// Whether the first row is a header, and whether that is in doubt.
    fn header(&self, clues: &Clues) -> Result<(bool, bool), Fault> {
        let first = &self.rows[0];
        let among =
            |names: &[&str], cell: &Cell| names.iter().any(|name| same_name(name, &String::from_utf8_lossy(cell)));
        if self.has_index() || first.iter().any(|cell| !is_number(cell) && among(&clues.names, cell)) {
            return Ok((true, false));
        }
        let over_numbers = |&column: &usize| {
            let present = || self.below(column).filter(|cell| !is_missing(cell));
            let numbers = present().filter(|cell| starts_as_number(cell)).count();
            // A broken value further down must not hide the header, but keys may be mixed.
            let enough = if clues.keys && column == 0 { present().count() } else { present().count().div_ceil(2) };
            is_name(&first[column]) && numbers >= enough.max(1)
        };
        let evidence: Vec<usize> = (0..first.len()).filter(over_numbers).collect();
        let like_data = (0..first.len()).find(|&column| {
            let letters =
                |cell: &[u8]| -> Vec<u8> { cell.iter().copied().filter(|byte| !byte.is_ascii_digit()).collect() };
            let alike = |cell: &[u8]| letters(cell) == letters(&first[column]) && letters(cell).len() < cell.len();
            is_number(&first[column]) || first[column].iter().any(u8::is_ascii_digit) && self.below(column).any(alike)
        });
        let usual = among(&KEY_HEADERS, &first[0]) && !self.below(0).any(|cell| *cell == *first[0]);
        let names = first.iter().all(|cell| is_name(cell) || cell.is_empty()) && first.iter().any(|cell| is_name(cell));
        match (&evidence[..], like_data) {
            (&[name, ..], Some(data)) => {
                let (name, data) = (shown(&first[name]), shown(&first[data]));
                let error = Error::new(format!(
                    "{name} is not a number, so the row may be a header, but {data} looks like data"
                ));
                Err(Fault(self.first, error.hint("add --header or --no-header")))
            }
            ([0], None) if clues.keys => Ok((true, !usual && !clues.csv)),
            ([_, ..], None) => Ok((true, false)),
            ([], None) if names && self.rows.len() == 1 && !clues.keys => {
                Ok((clues.csv || first.len() > 1, !clues.csv))
            }
            ([], None) if names && usual => Ok((true, !clues.csv)),
            ([], None) if names && clues.keys => {
                let numbered = |cell: &[u8]| cell.iter().any(u8::is_ascii_digit);
                let stands_out = self.rows.len() > 2 && !numbered(&first[0]) && self.below(0).all(numbered);
                Ok((false, (clues.csv || stands_out) && !self.below(0).any(|cell| *cell == *first[0])))
            }
            // With no numbers anywhere, the message should name a cell that is surely data.
            ([], None) if names && clues.csv => Ok((true, false)),
            ([], _) => Ok((false, false)),
        }
    }

    /// The comment just above the first row, as NumPy's `savetxt` writes a header, if it has a name for each column.
    fn commented_header(&self, text: &'a [u8]) -> Option<Vec<Cell<'a>>> {
        let above = text[..self.first].trim_ascii_end();
        let start = memchr::memrchr2(b'\n', b'\r', above).map_or(0, |end| end + 1);
        let line = text[start..line_end(text, start)].strip_prefix(b"#")?;
        let mut cells = Vec::new();
        Rows { text: line, at: 0, delimiter: self.delimiter }.line(&mut cells).ok()?;
        (cells.len() == self.rows[0].len()).then_some(cells)
    }
}

fn is_name(cell: &[u8]) -> bool {
    !is_missing(cell) && !starts_as_number(cell)
}

impl Layout {
    /// None if there are no rows.
    pub fn infer(text: &[u8], clues: &Clues) -> Result<Option<Self>, Fault> {
        let mut sample = match clues.dialect.delimiter {
            Some(delimiter) => Sample::take(text, delimiter),
            None => Sample::infer(text, clues)?,
        };
        if let Some(fault) = sample.fault.take() {
            return Err(fault);
        }
        let Some(first) = sample.rows.first() else { return Ok(None) };
        let filled = |row: &Vec<Cell>| row.iter().filter(|cell| !cell.is_empty()).count();
        if filled(first) == 1
            && !first[0].is_empty()
            && sample.rows.len() > 1
            && sample.rows[1..].iter().all(|row| filled(row) > 1)
        {
            let numbers =
                sample.rows[1..].iter().all(|row| row.len() == 2 && row.iter().all(|cell| digits(cell).is_some()));
            let error = if numbers && sample.delimiter == Delimiter::Byte(b',') {
                Error::new("it has one cell, and the rows below have two, or else decimal commas")
                    .hint("write numbers as 1234.5; if the row is a title, start it with #")
            } else {
                Error::new(format!("{} is alone in its row, above rows of several cells", shown(&first[0])))
                    .hint("if it is a title, remove it or start it with #; otherwise fill in the row")
            };
            // Under a title that was saved with its empty cells, nothing else would fail for sure.
            if first.len() == 1 || is_name(&first[0]) {
                return Err(Fault(sample.first, error));
            }
        }
        let (header, in_doubt) =
            clues.dialect.header.map_or_else(|| sample.header(clues), |header| Ok((header, false)))?;
        let doubt = in_doubt.then(|| {
            let (taken, other) = if header { ("a header", "--no-header") } else { ("data", "--header") };
            let line = line_number(text, sample.first);
            format!("line {line}, {}, is taken as {taken}; add {other} if it is not", shown(&first[0]))
        });
        let is_blank = |column: usize| first[column].is_empty() && sample.below(column).all(<[u8]>::is_empty);
        let blank: Vec<bool> = (0..first.len()).map(|column| first.len() > 1 && is_blank(column)).collect();
        let has_index = header && sample.has_index() && !blank[0];
        let columns: Vec<usize> = (usize::from(has_index)..first.len()).filter(|&column| !blank[column]).collect();
        let names = if header { Some(first.clone()) } else { sample.commented_header(text) };
        let name = |cells: &[Cell], column: usize| String::from_utf8_lossy(cells[column].trim_ascii()).into_owned();
        let names = names.map_or_else(Vec::new, |cells| columns.iter().map(|&column| name(&cells, column)).collect());
        let body = if header { sample.second } else { sample.first };
        Ok(Some(Self {
            delimiter: sample.delimiter,
            first: sample.first,
            body,
            blank,
            columns,
            names,
            has_index,
            doubt,
        }))
    }
}
