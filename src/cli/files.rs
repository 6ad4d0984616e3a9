//! The flags that say how files are read and where the answer goes.
//!
//! A command that works on files flattens these groups, and runs like this:
//!
//! ```text
//! let mut output = args.output.start(ui, 2)?;
//! let reader = args.pairs.reader(&args.input, ui);
//! let (keys, values) = output.read(|| reader.lookup_pairs(pairs, Values::Required))?;
//! let (ids, sums) = output.compute(|| reduce(&keys.ids, values))?;
//! let key = Field::column("key", &ids).spelt_by(keys.dictionary.as_deref());
//! output.write("reduce-by-key", Answer::Columns(&[key, Field::wide("sum", &sums)]), json!({"device": name}))?;
//! ```

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::{Format, Ui, values};
use crate::data::{Answer, DType, Delimiter, Destination, Dialect, Pairs, Reader, TextStyle};
use crate::error::{Error, Result, bail};
use crate::input::require_intact_inputs;
use crate::process;
use crate::spelling::figure;

pub const HEADING: &str = "Files";

#[derive(clap::Args)]
pub struct InputArgs {
    /// The type of the items. A .bin file needs it; other files are converted to it
    #[arg(long, value_name = "TYPE", ignore_case = true, value_parser = values::one_of(&DType::ALL))]
    pub dtype: Option<DType>,

    /// What separates the cells of a text table: one character, `tab` or `space` [default: inferred]
    #[arg(long, value_name = "CHAR", help_heading = HEADING, value_parser = delimiter)]
    delimiter: Option<Delimiter>,

    /// The first row of a text table names its columns [default: inferred]
    #[arg(long, help_heading = HEADING)]
    header: bool,

    /// The first row of a text table is data
    #[arg(long, help_heading = HEADING, conflicts_with = "header")]
    no_header: bool,
}

impl InputArgs {
    pub fn reader<'a>(&self, ui: &'a Ui) -> Reader<'a> {
        let header = (self.header || self.no_header).then_some(self.header);
        let dialect = Dialect { delimiter: self.delimiter, header };
        Reader { dtype: self.dtype, key_dtype: None, value_dtype: None, dialect, sink: ui }
    }
}

fn delimiter(text: &str) -> Result<Delimiter, String> {
    match text.as_bytes() {
        b"space" | b" " => Ok(Delimiter::Spaces),
        b"tab" | b"\\t" | b"\t" => Ok(Delimiter::Byte(b'\t')),
        &[byte] if !byte.is_ascii_alphanumeric() && !b"\"#.+-\r\n".contains(&byte) => Ok(Delimiter::Byte(byte)),
        _ => Err("expected tab, space, or one character that is no part of a number, such as , ; or |".to_owned()),
    }
}

/// For commands that also flatten `BenchArgs`.
#[derive(clap::Args)]
pub struct PairArgs {
    /// The keys: a column of FILE, by header or by number from 1; without FILE, a file
    #[arg(long, value_name = "COLUMN|FILE", help_heading = HEADING, conflicts_with = "n")]
    keys: Option<OsString>,

    /// The values: a column of FILE, by header or by number from 1; without FILE, a file as long as the keys'
    #[arg(long, value_name = "COLUMN|FILE", help_heading = HEADING, conflicts_with = "n")]
    values: Option<OsString>,

    /// The type of the keys alone
    #[arg(long, value_name = "TYPE", help_heading = HEADING, ignore_case = true, value_parser = values::one_of(&DType::ALL))]
    pub key_dtype: Option<DType>,

    /// The type of the values alone
    #[arg(long, value_name = "TYPE", help_heading = HEADING, ignore_case = true, value_parser = values::one_of(&DType::ALL))]
    pub value_dtype: Option<DType>,
}

impl PairArgs {
    pub fn reader<'a>(&self, input: &InputArgs, ui: &'a Ui) -> Reader<'a> {
        Reader { key_dtype: self.key_dtype, value_dtype: self.value_dtype, ..input.reader(ui) }
    }

    /// Where the keys and values are, given the command's FILE. None if there is no input, which means a benchmark.
    pub fn source<'a>(&'a self, file: Option<&'a Path>) -> Result<Option<Pairs<'a>>> {
        let column = |name: &'a Option<OsString>| {
            name.as_ref()
                .map(|name| name.to_str().ok_or_else(|| Error::new("a column's name must be UTF-8")))
                .transpose()
        };
        Ok(match (file, &self.keys, &self.values) {
            (Some(path), keys, values) => Some(Pairs::Table { path, keys: column(keys)?, values: column(values)? }),
            (None, Some(keys), values) => {
                Some(Pairs::Files { keys: keys.as_ref(), values: values.as_ref().map(Path::new) })
            }
            (None, None, Some(_)) => {
                bail!("there are values but no keys"; "add --keys FILE, or give one table as FILE")
            }
            (None, None, None) => None,
        })
    }
}

#[derive(clap::Args)]
pub struct OutputArgs {
    /// Write the answer to this file, in the format of its extension: .npy, .bin, .npz, .csv, .tsv or .txt
    #[arg(short, long, value_name = "FILE", help_heading = HEADING)]
    output: Option<PathBuf>,

    /// Print the read, copy, compute and write times on stderr
    #[arg(long, help_heading = HEADING)]
    time: bool,
}

impl OutputArgs {
    /// Call it before any work: it checks that `-o` can take an answer of so many `columns`. A matrix counts as one.
    pub fn start<'a>(&self, ui: &'a Ui, columns: usize) -> Result<Output<'a>> {
        let destination = self.output.as_deref().filter(|path| *path != "-").map(Destination::new).transpose()?;
        destination.iter().try_for_each(|destination| destination.check_format(columns))?;
        let [read, copy, compute] = [Duration::ZERO; 3];
        Ok(Output { ui, destination, time: self.time, read, copy, compute })
    }

    /// Call it before a benchmark, which has no answer to write.
    pub fn refuse_in_benchmark(&self) -> Result<()> {
        if self.output.is_some() || self.time {
            bail!("--output and --time need an input file"; "to keep a benchmark's report, use --json > FILE");
        }
        Ok(())
    }
}

/// Times the stages of a job on files, and delivers its answer.
pub struct Output<'a> {
    ui: &'a Ui,
    destination: Option<Destination>,
    time: bool,
    read: Duration,
    copy: Duration,
    compute: Duration,
}

#[derive(Serialize)]
struct Both<A, B> {
    #[serde(flatten)]
    first: A,
    #[serde(flatten)]
    second: B,
}

impl Output<'_> {
    pub fn read<T>(&mut self, work: impl FnOnce() -> T) -> T {
        timed(&mut self.read, work)
    }

    pub fn compute<T>(&mut self, work: impl FnOnce() -> T) -> T {
        process::phase("computing");
        timed(&mut self.compute, work)
    }

    /// Says how much of the time inside [`Output::compute`] went on copies to and from a GPU.
    pub fn copied(&mut self, time: Duration) {
        self.copy += time;
    }

    /// Writes the answer to `-o`, or prints it. `facts`, a struct or a `json!` object, joins it in JSON's `result`.
    pub fn write(self, command: &str, answer: Answer, facts: impl Serialize) -> Result<()> {
        self.deliver(command, answer, serde_json::to_value(facts)?)
    }

    fn deliver(self, command: &str, answer: Answer, facts: serde_json::Value) -> Result<()> {
        require_intact_inputs()?;
        let (ui, start) = (self.ui, Instant::now());
        let style = if ui.format == Format::Csv { TextStyle::Csv } else { TextStyle::Plain };
        process::phase("writing to stdout");
        match &self.destination {
            Some(destination) => {
                destination.write_answer(&answer, style, ui)?;
                if ui.format == Format::Json {
                    let file =
                        serde_json::json!({"output": destination.path().to_string_lossy(), "rows": answer.rows()});
                    ui.json(command, Both { first: facts, second: file }, &[])?;
                }
            }
            None if ui.format == Format::Json => ui.json(command, Both { first: facts, second: answer }, &[])?,
            None => ui.print_data(|out| answer.write_text(style, out, &()))?,
        }
        if self.time {
            let times = [self.read, self.copy, self.compute.saturating_sub(self.copy), start.elapsed()];
            let [read, copy, compute, write] = times.map(|time| figure(time.as_secs_f64() * 1e3));
            process::tell(
                format!("read {read} ms, copy {copy} ms, compute {compute} ms, write {write} ms\n").as_bytes(),
            );
        }
        Ok(())
    }
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
