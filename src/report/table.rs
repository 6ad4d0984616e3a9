//! Rows of text, rendered for a terminal or as CSV.

use std::io::{self, Write};

use comfy_table::{CellAlignment, ContentLineStyle, LineStyle, TableStyle};
use serde_json::Value;

use crate::spelling::{csv_text, figure, printable};

const STYLE: TableStyle = TableStyle::new()
    .header_lines(ContentLineStyle::none())
    .header_separator(LineStyle::none().fill('─'))
    .content_lines(ContentLineStyle::none());

const BAR_WIDTH: f64 = 20.0;

#[derive(Debug, Default)]
pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    bars: Vec<f64>,
}

impl Table {
    pub fn new(header: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { header: strings(header), ..Self::default() }
    }

    /// One row from the fields of a JSON object. Unless it is to be `exact`, floats are rounded and `_us` reads as µs.
    pub fn of_fields(object: &Value, exact: bool) -> Self {
        let fields = || object.as_object().into_iter().flatten();
        let mut table =
            Self::new(fields().map(|(name, _)| if exact { name.clone() } else { name.replace("_us", " µs") }));
        table.row_of_fields(object, exact);
        table
    }

    /// A further row like that of [`Table::of_fields`].
    pub fn row_of_fields(&mut self, object: &Value, exact: bool) {
        self.row(object.as_object().into_iter().flatten().map(|(_, value)| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            number if number.is_f64() && !exact => figure(number.as_f64().unwrap_or_default()),
            number => number.to_string(),
        }));
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl ToString>) {
        self.rows.push(strings(cells));
    }

    /// Ends each row with a bar in proportion to its value, except in CSV.
    pub fn bars(&mut self, values: impl IntoIterator<Item = f64>) {
        self.bars = values.into_iter().collect();
    }

    /// Leaves out the columns that no row fills, and aligns numbers to the right.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let filled = |&column: &usize| self.rows.is_empty() || self.cells(column).any(|cell| !cell.is_empty());
        let columns: Vec<usize> = (0..self.header.len()).filter(filled).collect();
        let shown = |row: &[String]| -> Vec<String> {
            columns.iter().filter_map(|&column| row.get(column)).map(|cell| printable(cell).into_owned()).collect()
        };
        let longest = self.bars.iter().copied().fold(0.0, f64::max);
        let mut table = comfy_table::Table::new();
        table.load_style(STYLE).set_header(shown(&self.header));
        for (index, row) in self.rows.iter().enumerate() {
            let mut cells = shown(row);
            cells.extend(self.bars.get(index).map(|value| bar(value / longest)));
            table.add_row(cells);
        }
        for (shown, &column) in table.column_iter_mut().zip(&columns) {
            let number = |cell: &str| cell.is_empty() || cell.trim_end_matches(['%', '×']).parse::<f64>().is_ok();
            if self.cells(column).all(number) {
                shown.set_cell_alignment(CellAlignment::Right);
            }
        }
        writeln!(out, "{}", table.trim_fmt())
    }

    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        for row in std::iter::once(&self.header).chain(&self.rows) {
            writer.write_record(row.iter().map(|cell| csv_text(cell).into_owned()))?;
        }
        writer.flush()
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().filter_map(move |row| Some(row.get(column)?.as_str()))
    }
}

fn strings(cells: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    cells.into_iter().map(|cell| cell.to_string()).collect()
}

fn bar(share: f64) -> String {
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = ((share * BAR_WIDTH * 8.0).round() as usize).max(1);
    "█".repeat(eighths / 8) + PARTS[eighths % 8]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Table {
        let mut table = Table::new(["name", "unused", "n"]);
        table.row(["=a,b", "", "5"]);
        table.row(["c", "", "100"]);
        table.bars([1.0, 10.0]);
        table
    }

    #[test]
    fn text_aligns_numbers_and_draws_bars() {
        let mut out = Vec::new();
        sample().write_text(&mut out).unwrap();
        let text = String::from_utf8(out).unwrap();
        let lines: Vec<_> = text.lines().collect();
        assert_eq!((lines[0], lines[2]), (" name    n", " =a,b    5  ██"));
    }

    #[test]
    fn csv_keeps_every_column_and_quotes_text() {
        let mut out = Vec::new();
        sample().write_csv(&mut out).unwrap();
        assert_eq!(out, b"name,unused,n\n\"'=a,b\",,5\nc,,100\n");
    }
}
