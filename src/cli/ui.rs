//! The two streams: answers go to stdout; warnings and progress go to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::error::{Context, Error, Result};
use crate::process::{self, Outlet};
use crate::report::{Measurement, Metrics, Report, Table, measurement_table};
use crate::sink::{Progress, Sink, Unit};
use crate::spelling::{Printable, printable};

/// Quartiles further apart than this share of the median get a warning.
const NOISY: f64 = 0.25;

/// What `--format` takes.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FormatFlag {
    Table,
    Json,
    Csv,
    Prometheus,
}

/// What a command renders. Prometheus's metrics are made from the report that it gives as JSON.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
    Csv,
}

#[derive(Clone)]
pub struct Ui {
    pub format: Format,
    pub prometheus: bool,
}

pub fn no_metrics() -> Error {
    Error::new("--format prometheus serves check and the benchmarks, and nothing is measured here").hint("use --json")
}

impl Ui {
    pub fn new(flag: FormatFlag) -> Self {
        let format = match flag {
            FormatFlag::Table => Format::Table,
            FormatFlag::Json | FormatFlag::Prometheus => Format::Json,
            FormatFlag::Csv => Format::Csv,
        };
        Self { format, prometheus: flag == FormatFlag::Prometheus }
    }

    /// Gives `write` a buffered stdout, and flushes it.
    pub fn print(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut out = BufWriter::with_capacity(64 << 10, Outlet(io::stdout()));
        write(&mut out).and_then(|()| out.flush()).context("cannot write to stdout")
    }

    /// Like [`Ui::print`], for text from users' files. A terminal gets its control characters escaped.
    pub fn print_data(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.print(|out| match self.format {
            _ if !io::stdout().is_terminal() => write(out),
            Format::Json => write(&mut Printable::for_json(out)),
            Format::Table | Format::Csv => write(&mut Printable::new(out)),
        })
    }

    pub fn line(&self, text: impl Display) -> Result<()> {
        self.print_data(|out| writeln!(out, "{text}"))
    }

    /// Prints the one JSON object of a command.
    pub fn json(&self, command: &str, result: impl Serialize, measurements: &[Measurement]) -> Result<()> {
        if self.prometheus && !measurements.is_empty() {
            return self.print(|out| write!(out, "{}", Metrics::of(command, measurements)));
        }
        self.json_line(Report::new(command, result, measurements.to_vec()))
    }

    /// Prints one line of a stream of JSON Lines.
    pub fn json_line(&self, value: impl Serialize) -> Result<()> {
        if self.prometheus {
            return Err(no_metrics());
        }
        self.print_data(|out| {
            serde_json::to_writer(&mut *out, &value)?;
            writeln!(out)
        })
    }

    /// Prints a table for people, or as CSV.
    pub fn table(&self, table: &Table) -> Result<()> {
        self.print_data(|out| if self.format == Format::Csv { table.write_csv(out) } else { table.write_text(out) })
    }

    /// Prints a benchmark's report in the chosen format. Only JSON shows `result`.
    pub fn benchmark(&self, command: &str, result: impl Serialize, measurements: &[Measurement]) -> Result<()> {
        let noisiest = measurements.iter().max_by(|a, b| a.stats.spread().total_cmp(&b.stats.spread()));
        if let Some(m) = noisiest.filter(|m| m.stats.spread() > NOISY && m.stats.median_us > 1.0) {
            let (label, percent) = (m.label(), 100.0 * m.stats.spread());
            self.warn(&format!("noisy timings: the quartiles of {label} at {} items are {percent:.0}% apart", m.items));
        }
        match self.format {
            Format::Json => self.json(command, result, measurements),
            format => self.table(&measurement_table(measurements, format == Format::Csv)),
        }
    }

    /// Whether stdout takes colour: a terminal, unless `NO_COLOR` is set.
    pub fn colour(&self) -> bool {
        AutoStream::choice(&io::stdout()) != ColorChoice::Never
    }

    /// A remark on stderr that is no warning.
    pub fn note(&self, message: impl Display) {
        remark("\x1b[1mnote:\x1b[0m", &message.to_string());
    }
}

fn remark(label: &str, message: &str) {
    let plain = AutoStream::choice(&io::stderr()) == ColorChoice::Never;
    let label = if plain { anstream::adapter::strip_str(label).to_string() } else { label.to_owned() };
    process::tell(format!("{label} {}\n", printable(message)).as_bytes());
}

impl Sink for Ui {
    fn note(&self, message: &str) {
        Ui::note(self, message);
    }

    fn warn(&self, message: &str) {
        remark("\x1b[1;33mwarning:\x1b[0m", message);
    }

    fn progress(&self, task: &str, total: u64, unit: Unit) -> Box<dyn Progress> {
        if !io::stderr().is_terminal() {
            return Box::new(());
        }
        let template = match unit {
            Unit::Bytes => "{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec}",
            Unit::Steps => "{msg} {wide_bar} {percent}%",
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let bar = ProgressBar::new(total).with_style(style).with_finish(ProgressFinish::AndClear);
        bar.set_message(printable(task).into_owned());
        Box::new(bar)
    }
}

impl Progress for ProgressBar {
    fn advance(&self, units: u64) {
        self.inc(units);
    }
}
