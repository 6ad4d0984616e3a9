//! Text: one number a line, or a table.
//!
//! `layout` infers a table's separator and header from a `sample` of its first rows. A `pass` then reads each `window`
//! of the text: `body` hands out chunks, and `chunk` reads their rows, by the short cuts of `quick` where it can.

mod block;
mod body;
mod by_columns;
mod cell;
mod chunk;
mod doubt;
mod grid;
mod growing;
mod header;
mod layout;
mod pass;
mod quick;
mod rows;
mod sample;
mod scanner;
mod separator;
mod step;
mod table;
mod tally;
#[cfg(test)]
mod tests;
mod unit;
mod whole_rows;
mod window;

pub use rows::is_guarded;
pub use whole_rows::WholeRows;
pub use window::{Stream, Text};

use std::path::Path;

use super::select::{Heading, Request, Role};
use super::{Dictionary, Keys, Matrix, Reader};
use crate::error::{Result, bail};
use crate::input::{self, Contents};
use crate::sink::Unit;
use cell::Kind;
use layout::Layout;
use pass::{Pass, Wanted};
use rows::Fault;
use sample::Clues;
use table::Table;

/// What separates a row's cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delimiter {
    Byte(u8),
    Several(Vec<u8>),
    /// Any run of spaces and tabs.
    Spaces,
    /// A space at each of these offsets in a line. A line that lacks one is parted by runs of spaces.
    Aligned(Vec<usize>),
}

impl Delimiter {
    /// Whether `text` starts with it.
    fn starts(&self, text: &[u8]) -> bool {
        match self {
            Self::Byte(byte) => text.first() == Some(byte),
            Self::Several(bytes) => text.starts_with(bytes),
            Self::Spaces | Self::Aligned(_) => matches!(text, [b' ' | b'\t', ..]),
        }
    }

    /// Its bytes, not counting spaces that would pad a cell anyway.
    fn length(&self) -> usize {
        match self {
            Self::Byte(_) => 1,
            Self::Several(bytes) => bytes.len(),
            Self::Spaces | Self::Aligned(_) => 0,
        }
    }

    fn is_spaces(&self) -> bool {
        self.length() == 0
    }

    /// Whether it is such as sacct writes, which quotes no cell.
    fn is_slurms(&self) -> bool {
        matches!(self, Self::Byte(b'|') | Self::Several(_))
    }
}

/// What the user said about a text file. The rest is inferred.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect<'a> {
    pub delimiter: Option<&'a Delimiter>,
    pub header: Option<bool>,
    pub no_comments: bool,
    pub skip_missing: bool,
}

/// A table's text with its layout.
struct Opened<'a> {
    text: Text,
    layout: Layout,
    reader: &'a Reader<'a>,
    name: String,
}

/// One column for each request that has a role. The first numbers its text by `words`, which may know some already.
pub fn columns(text: Text, reader: &Reader, path: &Path, requests: &[Request], words: Dictionary) -> Result<Vec<Keys>> {
    let Some(mut opened) = Opened::new(text, reader, path, requests)? else {
        let empty = |request: &Request| Some(Wanted::matrix(Vec::new(), Kind::first(request.role?)));
        let mut wanted: Vec<Wanted> = requests.iter().filter_map(empty).collect();
        wanted[0].words = words;
        return Ok(Pass::new(wanted).finish_quietly());
    };
    let chosen = opened.choose(requests)?;
    let column = |(&(position, role), request)| Wanted::column(position, role, request, &opened.layout);
    let mut wanted: Vec<Wanted> = chosen.iter().zip(requests).map(column).collect();
    wanted[0].words = words;
    // A pass reads a cell in only one way, and both must leave out the same rows.
    if matches!(chosen[..], [(keys, _), (values, _)] if keys == values) {
        wanted[0].is_missing = wanted[1].is_missing;
        let mut passes: Vec<Pass> = wanted.into_iter().map(|wanted| Pass::new(vec![wanted])).collect();
        opened.read(&mut passes)?;
        let values = passes.remove(1).finish(&opened.table());
        return Ok(passes.remove(0).finish_quietly().into_iter().chain(values).collect());
    }
    opened.read_all(Pass::new(wanted))
}

pub fn matrix(text: Text, reader: &Reader, path: &Path) -> Result<Matrix> {
    let kind = reader.dtype.map_or(Kind::Real, Kind::Given);
    let Some(mut opened) = Opened::new(text, reader, path, &[])? else {
        let items = Pass::new(vec![Wanted::matrix(Vec::new(), kind)]).finish_quietly().remove(0).ids;
        return Ok(Matrix { rows: 0, columns: 0, items });
    };
    let positions = opened.layout.columns.clone();
    let columns = positions.len();
    let items = opened.read_all(Pass::new(vec![Wanted::matrix(positions, kind)]))?.remove(0).ids;
    Ok(Matrix { rows: items.len() / columns.max(1), columns, items })
}

impl<'a> Opened<'a> {
    /// None if there are no rows.
    fn new(mut text: Text, reader: &'a Reader, path: &Path, requests: &[Request]) -> Result<Option<Self>> {
        if text.window().text.iter().take(4096).any(|&byte| byte == 0) {
            bail!(
                "it holds NUL bytes, so it is not text, or is UTF-16 without a byte order mark";
                "save text as UTF-8, and name a raw array .bin"
            );
        }
        let names: Vec<&str> = requests.iter().filter_map(|request| request.name).collect();
        let keys = requests.first().and_then(|request| request.role).is_some_and(Role::may_be_text);
        let clues = Clues {
            dialect: reader.dialect,
            keys,
            only_keys: keys && names.is_empty() && requests[1..].iter().all(|request| request.role.is_none()),
            one_column: requests.len() == 1 && names.is_empty(),
            whole: requests.is_empty(),
            csv: [".csv", ".tsv"].iter().any(|end| input::unpacked_name(path).ends_with(end)),
            names,
        };
        let name = input::name(path);
        loop {
            let window = text.window();
            match Layout::infer(window.text, &clues).map_err(|Fault(at, error)| window.locate(at, error))? {
                Some(layout) if window.is_last || layout.body < window.text.len() => {
                    let opened = Self { text, layout, reader, name };
                    opened.layout.doubts.iter().for_each(|doubt| opened.table().warn(doubt));
                    return Ok(Some(opened));
                }
                None if window.is_last => {
                    reader.sink.warn(&format!("{name}: it holds no rows"));
                    return Ok(None);
                }
                _ => text.advance(0)?,
            }
        }
    }

    fn table(&self) -> Table<'_> {
        Table { window: self.text.window(), layout: &self.layout, reader: self.reader, name: &self.name }
    }

    /// The position in a row, and the role, of each request that has a role.
    fn choose(&self, requests: &[Request]) -> Result<Vec<(usize, Role)>> {
        let (table, Layout { columns, names, has_index, .. }) = (self.table(), &self.layout);
        let chosen = Heading { width: columns.len(), names, noun: "column" }.choose(requests);
        let chosen = chosen.map_err(|error| table.explain(error, requests))?;
        let numbers = requests.iter().filter_map(|request| request.name?.parse::<usize>().ok());
        match numbers.filter(|&number| (1..=columns.len()).contains(&number) && columns[number - 1] >= number).min() {
            Some(_) if *has_index => {
                table.warn(&format!("the unnamed index column is not counted, so column 1 is {:?}", names[0]));
            }
            // An empty column before all others is only a margin.
            Some(number) if columns[number - 1] - columns[0] >= number => {
                let cell = columns[number - 1] + 1;
                table.warn(&format!("empty columns are not counted, so column {number} is cell {cell} of each row"));
            }
            _ => {}
        }
        Ok(chosen.into_iter().map(|(index, role)| (columns[index], role)).collect())
    }

    fn read_all(&mut self, pass: Pass) -> Result<Vec<Keys>> {
        let mut passes = [pass];
        self.read(&mut passes)?;
        let [pass] = passes;
        Ok(pass.finish(&self.table()))
    }

    fn read(&mut self, passes: &mut [Pass]) -> Result<()> {
        let (window, task) = (self.text.window(), format!("reading {}", self.name));
        // A stream's length is unknown.
        let total = (window.text.len() * passes.len()) as u64;
        let progress = if window.is_last { self.reader.sink.progress(&task, total, Unit::Bytes) } else { Box::new(()) };
        loop {
            let (table, mut done) = (self.table(), 0);
            if table.window.is_last && table.ends_in_total() {
                table.warn("the last row looks like a total, and is read as data; start it with # to leave it out");
            }
            for pass in &mut *passes {
                done = pass.read(&table, &*progress)?;
            }
            if table.window.is_last {
                return Ok(());
            }
            self.text.advance(done)?;
        }
    }
}

/// Lends `read` a whole text file, unpacked and decoded; `-` is stdin. Errors do not name the file.
pub fn with_text<T>(path: &Path, read: &dyn Fn(&[u8]) -> Result<T>) -> Result<T> {
    read(&window::decode(&Contents::read(input::open(path)?)?.unpacked()?)?)
}
