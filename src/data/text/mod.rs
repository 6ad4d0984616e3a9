//! Text: one number a line, or a table.

mod body;
mod cell;
mod chunk;
mod doubt;
mod layout;
mod quick;
mod rows;
#[cfg(test)]
mod tests;

pub use rows::is_guarded;

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::select::{Heading, Request, Role};
use super::{DType, Keys, Matrix, Reader};
use crate::error::{Error, Result, bail};
use crate::input::{self, Contents};
use crate::process::require_memory;
use crate::sink::Unit;
use crate::spelling::counted;
use body::{Body, CHUNK};
use cell::{Kind, Misfit};
use chunk::{Plan, Stop};
use layout::{Clues, Layout};
use rows::{Fault, Rows, line_number};

/// What separates a row's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
}

impl Delimiter {
    #[inline(always)]
    fn splits(self, byte: u8) -> bool {
        if let Self::Byte(own) = self { byte == own } else { byte == b' ' || byte == b'\t' }
    }

    /// Whether `byte` means nothing at either end of a cell.
    fn pads(self, byte: u8) -> bool {
        (byte == b' ' || byte == b'\t') && self != Self::Byte(byte)
    }
}

/// What the user said about a text file. The rest is inferred.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    pub delimiter: Option<Delimiter>,
    pub header: Option<bool>,
}

/// One column for each request that has a role.
pub fn columns(contents: &Contents, reader: &Reader, path: &Path, requests: &[Request]) -> Result<Vec<Keys>> {
    let Some(table) = Table::open(contents, reader, path, requests)? else {
        return Ok(requests.iter().filter_map(|request| Some(nothing(Kind::first(request.role?)))).collect());
    };
    let Layout { columns, names, has_index, .. } = &table.layout;
    let chosen = Heading { width: columns.len(), names }.choose(requests);
    let chosen = chosen.map_err(|error| table.explain(error, requests))?;
    if *has_index && requests.iter().filter_map(|request| request.name).any(|name| name.parse::<usize>().is_ok()) {
        table.warn(&format!("the unnamed index column is not counted, so column 1 is {:?}", names[0]));
    }
    let wanted: Vec<(&[usize], Kind)> = chosen.iter().map(|&(n, role)| (&columns[n..=n], Kind::first(role))).collect();
    match wanted[..] {
        // A pass reads a cell in only one way.
        [keys, values] if keys.0 == values.0 => {
            Ok([table.read(&[keys])?, table.read(&[values])?].into_iter().flatten().collect())
        }
        _ => table.read(&wanted),
    }
}

pub fn matrix(contents: &Contents, reader: &Reader, path: &Path) -> Result<Matrix> {
    let kind = reader.dtype.map_or(Kind::Real, Kind::Given);
    let Some(table) = Table::open(contents, reader, path, &[])? else {
        return Ok(Matrix { rows: 0, columns: 0, items: nothing(kind).ids });
    };
    let columns = &table.layout.columns;
    let items = table.read(&[(columns, kind)])?.remove(0).ids;
    Ok(Matrix { rows: items.len() / columns.len().max(1), columns: columns.len(), items })
}

fn nothing(kind: Kind) -> Keys {
    super::with_dtype!(kind.dtype(), T => super::Column::from(Vec::<T>::new())).into()
}

struct Table<'a> {
    contents: &'a Contents,
    text: Cow<'a, [u8]>,
    layout: Layout,
    reader: &'a Reader<'a>,
    name: String,
}

impl<'a> Table<'a> {
    /// None if there are no rows.
    fn open(contents: &'a Contents, reader: &'a Reader, path: &Path, requests: &[Request]) -> Result<Option<Self>> {
        let text = decode(contents)?;
        if text[..text.len().min(4096)].contains(&0) {
            bail!(
                "it holds NUL bytes, so it is not text, or is UTF-16 without a byte order mark";
                "save text as UTF-8, and name a raw array .bin"
            );
        }
        let name = input::name(path);
        let clues = Clues {
            dialect: reader.dialect,
            names: requests.iter().filter_map(|request| request.name).collect(),
            keys: requests.iter().any(|request| request.role == Some(Role::Keys(None))),
            whole: requests.is_empty(),
            csv: [".csv", ".tsv"].iter().any(|end| input::unpacked_name(path).ends_with(end)),
        };
        let Some(layout) = Layout::infer(&text, &clues).map_err(|fault| fault.located(&text))? else {
            reader.sink.warn(&format!("{name}: it holds no rows"));
            return Ok(None);
        };
        let table = Self { contents, text, layout, reader, name };
        table.layout.doubt.iter().for_each(|doubt| table.warn(doubt));
        if table.ends_in_total() {
            table.warn("the last row looks like a total, and is read as data; start it with # to leave it out");
        }
        Ok(Some(table))
    }

    fn warn(&self, message: &str) {
        self.reader.sink.warn(&format!("{}: {message}", self.name));
    }

    /// For each of `wanted`, the cells at its positions in every row.
    fn read(&self, wanted: &[(&[usize], Kind)]) -> Result<Vec<Keys>> {
        let (text, layout) = (&*self.text, &self.layout);
        let mut kinds: Vec<Kind> = wanted.iter().map(|&(_, kind)| kind).collect();
        let mut too_wide = vec![(0, 0); kinds.len()];
        // Starting again when a kind widens keeps the inner loops simple. It happens at most three times a column.
        loop {
            let mut columns: Vec<_> =
                layout.blank.iter().map(|&blank| (if blank { Kind::Blank } else { Kind::Unread }, 0)).collect();
            for (part, (positions, _)) in wanted.iter().enumerate() {
                positions.iter().for_each(|&position| columns[position] = (kinds[part], part));
            }
            let plan = Plan::new(layout.delimiter, columns);
            let progress = self.reader.sink.progress(&format!("reading {}", self.name), text.len() as u64, Unit::Bytes);
            let done = |bytes: Range<usize>| {
                progress.advance(bytes.len() as u64);
                if let Cow::Borrowed(_) = self.text {
                    self.contents.release(bytes);
                }
            };
            let error = match (Body { text, start: layout.body, chunk: CHUNK, done: &done }).read(&plan, &kinds) {
                Ok(columns) => {
                    let Some(part) = kinds.iter().position(|&kind| kind == Kind::TooWide) else { return Ok(columns) };
                    let error = Error::new("with this integer, the column fits neither i64 nor u64");
                    self.in_cell(too_wide[part], error.hint(format!("add --dtype {} to round it", DType::F64)))
                }
                Err(Stop::Cell(row, column, Misfit::Widen(kind))) => {
                    if kind == Kind::Real {
                        self.check_point(row, column)?;
                    }
                    let part = plan.columns[column].1;
                    (kinds[part], too_wide[part]) = (kind, (row, column));
                    continue;
                }
                Err(Stop::Cell(row, column, Misfit::Broken(error))) => self.in_cell((row, column), error),
                Err(Stop::Ragged(row, cells)) => Fault(row, self.ragged(cells)).located(text),
                Err(Stop::Fault(fault)) => fault.located(text),
            };
            return Err(error);
        }
    }

    fn in_cell(&self, (row, position): (usize, usize), error: Error) -> Error {
        let Layout { columns, names, .. } = &self.layout;
        let index = columns.iter().position(|&column| column == position);
        let column = match index.and_then(|index| names.get(index)) {
            _ if self.layout.blank.len() == 1 => String::new(),
            Some(name) => format!(", column {name:?}"),
            None => format!(", column {}", index.unwrap_or(position) + 1),
        };
        Error { message: format!("line {}{column}: {}", line_number(&self.text, row), error.message), ..error }
    }

    fn ragged(&self, cells: usize) -> Error {
        let Layout { first, body, delimiter, blank, .. } = &self.layout;
        let (mut rows, mut scratch) = (Rows { text: &self.text, at: *body, delimiter: *delimiter }, Vec::new());
        let count = std::iter::from_fn(|| rows.next(self.text.len(), &mut scratch).ok()?).count();
        let (line, width) = (line_number(&self.text, *first), blank.len());
        let comma = if *delimiter == Delimiter::Byte(b',') { "a decimal comma, " } else { "" };
        Error::new(format!(
            "the table is ragged: this row has {}, but line {line} has {width}, for a shape of {count} x {width}",
            counted(cells, "cell")
        ))
        .hint(format!(
            "look for {comma}a missing or extra cell, or a title or note without a #; --delimiter sets the separator"
        ))
    }
}

/// Lends `read` a whole text file, unpacked and decoded; `-` is stdin. Errors do not name the file.
pub fn with_text<T>(path: &Path, read: &dyn Fn(&[u8]) -> Result<T>) -> Result<T> {
    read(&decode(&Contents::read(input::open(path)?)?.unpacked()?)?)
}

/// UTF-8, with no byte order mark.
fn decode(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    match Encoding::for_bom(bytes) {
        None => Ok(bytes.into()),
        Some((encoding, mark)) if encoding == UTF_8 => Ok(bytes[mark..].into()),
        Some((encoding, mark)) => {
            require_memory(bytes.len() as u128 * 3 / 2, format_args!("decoding {} text", encoding.name()))?;
            match encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]) {
                Some(text) => Ok(text.into_owned().into_bytes().into()),
                None => bail!("its {} text is damaged or cut off", encoding.name(); "save it again, as UTF-8"),
            }
        }
    }
}
