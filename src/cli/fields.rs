//! An answer that is a list of named values, as the commands that explain a log give.

use std::io::{self, Write};

use super::{Format, Ui};
use crate::error::Result;
use crate::report::Table;
use crate::spelling::printable;

/// A field, the line of the log that it comes from, and its value.
pub type Row = (&'static str, Option<u64>, String);

/// Prints `rows` for people, or as CSV.
pub fn show(rows: Vec<Row>, ui: &Ui) -> Result<()> {
    if ui.format == Format::Table {
        return ui.print(|out| write(out, &rows));
    }
    let mut table = Table::new(["field", "line", "value"]);
    for (field, line, value) in rows {
        table.row([field.to_owned(), line.map(|line| line.to_string()).unwrap_or_default(), value]);
    }
    ui.table(&table)
}

fn write(out: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
    let width = rows.iter().map(|(field, ..)| field.len()).max().unwrap_or(0);
    let mut previous = "";
    for (field, line, value) in rows {
        let label = if std::mem::replace(&mut previous, field) == *field { "" } else { field };
        let line = line.map(|line| format!("line {line}: ")).unwrap_or_default();
        writeln!(out, "{label:width$}  {line}{}", printable(value))?;
    }
    Ok(())
}
