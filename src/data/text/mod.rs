//! Text: one number a line, or a table.

use std::path::Path;

use super::select::{Heading, Request, Role};
use super::{Column, DType, Keys, Matrix, Reader};
use crate::error::Result;

/// What separates a row's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
}

/// What the user said about a text file. The rest is inferred.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    pub delimiter: Option<Delimiter>,
    pub header: Option<bool>,
}

fn table(bytes: &[u8], dialect: Dialect) -> Result<(Vec<String>, Vec<Vec<String>>)> {
    let split = |c: char| match dialect.delimiter {
        Some(Delimiter::Byte(byte)) => c == char::from(byte),
        _ => ",;\t ".contains(c),
    };
    let cells = |line: &str| line.split(split).filter(|cell| !cell.is_empty()).map(str::to_owned).collect();
    let lines = str::from_utf8(bytes)?.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let mut rows: Vec<Vec<String>> = lines.map(cells).collect();
    if rows.iter().any(|row| row.len() != rows[0].len()) {
        crate::error::bail!("its rows differ in length");
    }
    let numbers = |row: &Vec<String>| row.iter().filter(|cell| cell.parse::<f64>().is_ok()).count();
    let header = dialect.header.unwrap_or(rows.len() > 1 && numbers(&rows[0]) < numbers(&rows[1]));
    Ok((if header && !rows.is_empty() { rows.remove(0) } else { Vec::new() }, rows))
}

fn numbers(cells: &[String], dtype: Option<DType>) -> Result<Column> {
    let column: Column = match Keys::from_words(cells)? {
        Keys { ids, dictionary: None } => ids,
        _ => cells.iter().map(|cell| cell.parse()).collect::<Result<Vec<f64>, _>>()?.into(),
    };
    let dtype = dtype.unwrap_or(column.dtype());
    column.cast(dtype)
}

pub fn columns(bytes: &[u8], reader: &Reader, _: &Path, requests: &[Request]) -> Result<Vec<Keys>> {
    let (names, rows) = table(bytes, reader.dialect)?;
    let chosen = Heading { width: rows.first().map_or(requests.len(), Vec::len), names: &names }.choose(requests)?;
    let column = |(index, role): (usize, Role)| {
        let cells: Vec<String> = rows.iter().map(|row| row[index].clone()).collect();
        match role {
            Role::Keys(None) => Keys::from_words(&cells),
            Role::Keys(dtype) | Role::Numbers(dtype) => Ok(numbers(&cells, dtype)?.into()),
        }
    };
    chosen.into_iter().map(column).collect()
}

pub fn matrix(bytes: &[u8], reader: &Reader, _: &Path) -> Result<Matrix> {
    let rows = table(bytes, reader.dialect)?.1;
    let items = numbers(&rows.concat(), reader.dtype.or(Some(DType::F64)))?;
    Ok(Matrix { rows: rows.len(), columns: rows.first().map_or(0, Vec::len), items })
}
