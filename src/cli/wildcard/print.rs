//! Writes selected lines as they come, so that no format holds more than a batch of them.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use serde::Serialize;

use crate::cli::ui::Format;
use crate::error::Error;
use crate::process::Outlet;
use crate::report::Report;
use crate::spelling::csv_text;
use crate::text::wildcard::{Batch, Detail, Line, Query, Selector, content};

// grep's colours.
const NAME: &[u8] = b"\x1b[35m";
const NUMBER: &[u8] = b"\x1b[32m";
const MATCH: &[u8] = b"\x1b[1;31m";
const RESET: &[u8] = b"\x1b[0m";

#[derive(Clone, Copy, PartialEq)]
pub enum Show {
    Lines,
    Counts,
    /// Of the files with a selected line.
    Names,
    /// Of the files without.
    OtherNames,
    Nothing,
}

/// How lines look to people. JSON and CSV always have names and numbers, and never colour.
pub struct Style {
    pub names: bool,
    pub numbers: bool,
    pub colour: bool,
}

#[derive(Serialize)]
struct JsonLine<'a> {
    file: &'a str,
    line: u64,
    text: Cow<'a, str>,
    /// The exact bytes, where `text` cannot hold them.
    #[serde(skip_serializing_if = "Option::is_none")]
    hex: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    context: bool,
}

#[derive(Serialize)]
struct JsonFile {
    file: String,
    count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub struct Printer<'a> {
    out: BufWriter<Outlet<io::Stdout>>,
    format: Format,
    show: Show,
    style: Style,
    /// Finds the text to colour.
    selector: Selector<'a>,
    has_context: bool,
    has_printed_a_line: bool,
    /// The number of the last line printed from the current file.
    last_number: Option<u64>,
    /// Lines selected in all files, and in the current one.
    pub total: u64,
    count: u64,
    files: Vec<JsonFile>,
}

impl<'a> Printer<'a> {
    pub fn new(format: Format, show: Show, style: Style, query: &'a Query) -> io::Result<Self> {
        let format = if show == Show::Nothing { Format::Table } else { format };
        let mut out = BufWriter::with_capacity(128 << 10, Outlet(io::stdout()));
        let has_context = matches!(query.detail, Detail::InContext(_));
        match (format, show) {
            (Format::Table, _) => {}
            (Format::Json, Show::Lines) => write!(out, "{}{{\"matches\":[", envelope()?.0)?,
            (Format::Json, _) => write!(out, "{}{{", envelope()?.0)?,
            (Format::Csv, Show::Lines) if has_context => writeln!(out, "file,line,text,context")?,
            (Format::Csv, Show::Lines) => writeln!(out, "file,line,text")?,
            (Format::Csv, Show::Counts) => writeln!(out, "file,count")?,
            (Format::Csv, _) => writeln!(out, "file")?,
        }
        Ok(Self {
            out,
            format,
            show,
            style,
            selector: Selector::new(query),
            has_context,
            has_printed_a_line: false,
            last_number: None,
            total: 0,
            count: 0,
            files: Vec::new(),
        })
    }

    pub fn lines(&mut self, name: &[u8], batch: &Batch) -> io::Result<()> {
        if self.show == Show::Lines {
            match self.format {
                Format::Table => self.text_lines(name, batch)?,
                Format::Json => self.json_lines(&String::from_utf8_lossy(name), batch)?,
                Format::Csv => self.csv_lines(&String::from_utf8_lossy(name), batch)?,
            }
        }
        self.count += batch.selected;
        self.total += batch.selected;
        Ok(())
    }

    /// A file that could not be read to its end gets no count, which would pass for the true one.
    pub fn end_of_file(&mut self, name: &[u8], error: Option<&Error>) -> io::Result<()> {
        let (count, file) = (std::mem::take(&mut self.count), String::from_utf8_lossy(name));
        self.last_number = None;
        let listed = match self.show {
            Show::Names => count > 0,
            Show::OtherNames => count == 0,
            Show::Lines | Show::Counts | Show::Nothing => true,
        };
        match (self.format, self.show) {
            (Format::Json, _) if listed || error.is_some() => {
                self.files.push(JsonFile { file: file.into(), count, error: error.map(Error::to_string) });
                return Ok(());
            }
            (Format::Json, _) | (_, Show::Lines | Show::Nothing) => return Ok(()),
            _ if !listed || error.is_some() => return Ok(()),
            (Format::Csv, show) => {
                let count = (show == Show::Counts).then(|| count.to_string());
                let mut writer = csv::Writer::from_writer(&mut self.out);
                writer.write_record([csv_text(&file).into_owned()].into_iter().chain(count))?;
                writer.flush()?;
            }
            (Format::Table, Show::Counts) => {
                self.field(self.style.names, NAME, name, b":")?;
                writeln!(self.out, "{count}")?;
            }
            (Format::Table, Show::Names | Show::OtherNames) => {
                self.paint(NAME, name)?;
                writeln!(self.out)?;
            }
        }
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    pub fn finish(&mut self) -> io::Result<()> {
        if self.format == Format::Json {
            write!(self.out, "{}\"files\":", if self.show == Show::Lines { "]," } else { "" })?;
            serde_json::to_writer(&mut self.out, &self.files)?;
            writeln!(self.out, ",\"count\":{}}}{}", self.total, envelope()?.1)?;
        }
        self.out.flush()
    }

    fn text_lines(&mut self, name: &[u8], batch: &Batch) -> io::Result<()> {
        let Style { names, numbers, colour } = self.style;
        if !(names || numbers || colour || self.has_context) {
            return self.out.write_all(&batch.text);
        }
        for Line { number, text: line, is_context } in batch.lines() {
            if self.has_context && self.has_printed_a_line && self.last_number != Some(number - 1) {
                self.out.write_all(b"--\n")?;
            }
            (self.has_printed_a_line, self.last_number) = (true, Some(number));
            let separator = if is_context { b"-" } else { b":" };
            self.field(names, NAME, name, separator)?;
            self.field(numbers, NUMBER, itoa::Buffer::new().format(number).as_bytes(), separator)?;
            let mut at = 0;
            if colour && !is_context {
                for span in self.selector.spans(line) {
                    self.out.write_all(&line[at..span.start])?;
                    at = span.end;
                    self.paint(MATCH, &line[span])?;
                }
            }
            self.out.write_all(&line[at..])?;
            self.out.write_all(b"\n")?;
        }
        Ok(())
    }

    fn json_lines(&mut self, file: &str, batch: &Batch) -> io::Result<()> {
        for Line { number: line, text: bytes, is_context: context } in batch.lines() {
            let text = String::from_utf8_lossy(content(bytes));
            let hex =
                matches!(text, Cow::Owned(_)).then(|| content(bytes).iter().map(|b| format!("{b:02x}")).collect());
            self.out.write_all(if std::mem::replace(&mut self.has_printed_a_line, true) { b"," } else { b"" })?;
            serde_json::to_writer(&mut self.out, &JsonLine { file, line, text, hex, context })?;
        }
        Ok(())
    }

    fn csv_lines(&mut self, file: &str, batch: &Batch) -> io::Result<()> {
        let (mut writer, file) = (csv::Writer::from_writer(&mut self.out), csv_text(file));
        for Line { number, text, is_context } in batch.lines() {
            let (text, mut digits) = (String::from_utf8_lossy(content(text)), itoa::Buffer::new());
            let context = self.has_context.then_some(if is_context { "true" } else { "false" });
            writer.write_record([&*file, digits.format(number), &*csv_text(&text)].into_iter().chain(context))?;
        }
        writer.flush()
    }

    fn field(&mut self, wanted: bool, colour: &[u8], text: &[u8], separator: &[u8]) -> io::Result<()> {
        if wanted {
            self.paint(colour, text)?;
            self.out.write_all(separator)?;
        }
        Ok(())
    }

    fn paint(&mut self, colour: &[u8], text: &[u8]) -> io::Result<()> {
        if self.style.colour {
            [colour, text, RESET].iter().try_for_each(|piece| self.out.write_all(piece))
        } else {
            self.out.write_all(text)
        }
    }
}

/// The JSON of a report before its `result`, and after it.
fn envelope() -> io::Result<(String, String)> {
    let mut before = serde_json::to_string(&Report::new("wildcard", (), Vec::new()))?;
    let result = before.rfind("null").expect("the result is null, and only an empty list follows it");
    let after = before.split_off(result).split_off("null".len());
    Ok((before, after))
}
