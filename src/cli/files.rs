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
use std::fs::Metadata;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use serde::Serialize;
use serde_json::Value;

use super::{Format, Ui, values};
use crate::data::{Answer, DType, Delimiter, Destination, Dialect, Pairs, Reader, Stored, TextStyle};
use crate::error::{Error, Result, bail};
use crate::input::{Input, require_intact_inputs};
use crate::process;
use crate::spelling::figure;

pub const HEADING: &str = "Files";

#[derive(clap::Args)]
pub struct InputArgs {
    /// The type of the items. A .bin file needs it; other files are converted to it. f16 and bf16 are only for .bin
    #[arg(long, value_name = "TYPE", ignore_case = true, value_parser = values::one_of(&Stored::NAMED))]
    dtype: Option<Stored>,

    /// What separates the cells of a text table: one or more characters, `tab` or `space` [default: inferred]
    #[arg(long, value_name = "TEXT", help_heading = HEADING, value_parser = delimiter)]
    delimiter: Option<Delimiter>,

    /// The first row of a text table names its columns [default: inferred]
    #[arg(long, help_heading = HEADING)]
    header: bool,

    /// The first row of a text table is data
    #[arg(long, help_heading = HEADING, conflicts_with = "header")]
    no_header: bool,

    /// Read the lines of a text table that start with # as rows
    #[arg(long, help_heading = HEADING)]
    no_comments: bool,

    /// Leave out, and count on stderr, the rows whose key or value is empty or a marker such as N/A
    #[arg(long, help_heading = HEADING)]
    pub skip_missing: bool,
}

impl InputArgs {
    pub fn reader<'a>(&'a self, ui: &'a Ui) -> Reader<'a> {
        let dialect = Dialect {
            delimiter: self.delimiter.as_ref(),
            header: (self.header || self.no_header).then_some(self.header),
            no_comments: self.no_comments,
            skip_missing: self.skip_missing,
        };
        let (dtype, narrow) = (self.dtype.map(Stored::dtype), self.narrow());
        Reader { dtype, narrow, key_dtype: None, value_dtype: None, keys_flag: "--keys", dialect, sink: ui }
    }

    fn narrow(&self) -> Option<Stored> {
        self.dtype.filter(|stored| !matches!(stored, Stored::Plain(_)))
    }

    /// The type of items that come from no file.
    pub fn dtype(&self) -> Result<Option<DType>> {
        if let Some(narrow) = self.narrow() {
            bail!("--dtype {narrow} is only for the items of a .bin file"; "give such a file, or use --dtype f32");
        }
        Ok(self.dtype.map(Stored::dtype))
    }
}

fn delimiter(text: &str) -> Result<Delimiter, String> {
    let is_mark = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"#.+- ".contains(byte);
    match text.as_bytes() {
        b"space" | b" " => Ok(Delimiter::Spaces),
        b"tab" | b"\\t" | b"\t" => Ok(Delimiter::Byte(b'\t')),
        bytes if bytes.iter().any(|byte| b"\"\r\n".contains(byte)) => {
            Err("it cannot hold a quote or a line end".to_owned())
        }
        &[byte] if is_mark(&byte) => Ok(Delimiter::Byte(byte)),
        bytes if bytes.iter().any(is_mark) || bytes.len() > 1 && bytes.iter().all(u8::is_ascii_punctuation) => {
            Ok(Delimiter::Several(bytes.to_vec()))
        }
        _ => Err("expected tab, space, or characters that are no part of a number, such as , | or ::".to_owned()),
    }
}

/// Call it after a benchmark. Numbers that wait in a pipe were surely meant to be read.
pub fn note_unread_pipe(ui: &Ui) {
    let stdin = io::stdin();
    let mut polled = [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)];
    let is_redirected = |file: Metadata| file.file_type().is_fifo() || file.is_file() && file.len() > 0;
    if Input::Stdin.metadata().is_ok_and(is_redirected)
        && poll(&mut polled, PollTimeout::ZERO).is_ok()
        && polled[0].revents().is_some_and(|events| events.contains(PollFlags::POLLIN))
    {
        ui.note("this is a benchmark, and stdin was not read; `-` as FILE reads the pipe");
    }
}

/// For commands that also flatten `BenchArgs`.
#[derive(clap::Args)]
pub struct PairArgs {
    /// The keys: a column of the table, by header or by number from 1; without a table, a file
    #[arg(long, value_name = "COLUMN|FILE", help_heading = HEADING, conflicts_with_all = ["n", "plot"])]
    keys: Option<OsString>,

    /// The values: a column of the table, by header or by number from 1; without a table, a file as long as the keys'
    #[arg(long, value_name = "COLUMN|FILE", help_heading = HEADING, conflicts_with_all = ["n", "plot"])]
    values: Option<OsString>,

    /// The type of the keys alone
    #[arg(long, value_name = "TYPE", help_heading = HEADING, ignore_case = true, value_parser = values::one_of(&DType::ALL))]
    pub key_dtype: Option<DType>,

    /// The type of the values alone
    #[arg(long, value_name = "TYPE", help_heading = HEADING, ignore_case = true, value_parser = values::one_of(&DType::ALL))]
    pub value_dtype: Option<DType>,
}

impl PairArgs {
    pub fn reader<'a>(&self, input: &'a InputArgs, ui: &'a Ui) -> Reader<'a> {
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
                bail!("there are values but no keys"; "add --keys FILE, or give one table of both")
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
        if ui.prometheus {
            return Err(super::ui::no_metrics());
        }
        let destination = self.output.as_deref().filter(|path| *path != "-").map(Destination::new).transpose()?;
        destination.iter().try_for_each(|destination| destination.check_format(columns))?;
        let [read, copy, compute] = [Duration::ZERO; 3];
        Ok(Output { ui, destination, time: self.time, read, copy, compute })
    }

    /// Call it before a benchmark, which has no answer to write.
    pub fn refuse_in_benchmark(&self) -> Result<()> {
        if self.output.is_some() {
            bail!("--output needs an input"; "to keep a benchmark's report, use --json > FILE");
        } else if self.time {
            bail!("--time needs an input"; "a benchmark prints its times without it");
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

type Spell<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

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

    /// Call it before the work, if `flag` makes the answer lines of text.
    pub fn require_text(&self, flag: &str) -> Result<()> {
        if self.destination.as_ref().is_some_and(|destination| !destination.is_text()) {
            bail!("{flag} gives text, which a binary file does not hold"; "write it to a .csv, .tsv or .txt file");
        }
        Ok(())
    }

    /// As [`Output::write`], for so many `rows` that `spell` writes in any format but JSON.
    pub fn write_lines(
        self,
        command: &str,
        rows: usize,
        spell: Spell,
        as_json: &dyn Fn() -> Value,
        facts: Value,
    ) -> Result<()> {
        let start = self.start_writing()?;
        match &self.destination {
            Some(destination) => {
                destination.write(&mut |out| {
                    let mut out = BufWriter::with_capacity(64 << 10, out);
                    Ok(spell(&mut out).and_then(|()| out.flush())?)
                })?;
                self.report_file(command, destination, rows, facts)?;
            }
            None if self.ui.format == Format::Json => {
                self.ui.json(command, Both { first: facts, second: as_json() }, &[])?
            }
            None => self.ui.print_data(spell)?,
        }
        self.tell_times(start);
        Ok(())
    }

    fn deliver(self, command: &str, answer: Answer, facts: Value) -> Result<()> {
        let (ui, start) = (self.ui, self.start_writing()?);
        let style = if ui.format == Format::Csv { TextStyle::Csv } else { TextStyle::Plain };
        match &self.destination {
            Some(destination) => {
                destination.write_answer(&answer, style, ui)?;
                self.report_file(command, destination, answer.rows(), facts)?;
            }
            None if ui.format == Format::Json => ui.json(command, Both { first: facts, second: answer }, &[])?,
            None => ui.print_data(|out| answer.write_text(style, out, &()))?,
        }
        self.tell_times(start);
        Ok(())
    }

    fn start_writing(&self) -> Result<Instant> {
        require_intact_inputs()?;
        process::phase("writing to stdout");
        Ok(Instant::now())
    }

    fn report_file(&self, command: &str, destination: &Destination, rows: usize, facts: Value) -> Result<()> {
        if self.ui.format != Format::Json {
            return Ok(());
        }
        let file = serde_json::json!({"output": destination.path().to_string_lossy(), "rows": rows});
        self.ui.json(command, Both { first: facts, second: file }, &[])
    }

    /// `start` is when writing began.
    fn tell_times(&self, start: Instant) {
        if self.time {
            let times = [self.read, self.copy, self.compute.saturating_sub(self.copy), start.elapsed()];
            let [read, copy, compute, write] = times.map(|time| figure(time.as_secs_f64() * 1e3));
            process::tell(
                format!("read {read} ms, copy {copy} ms, compute {compute} ms, write {write} ms\n").as_bytes(),
            );
        }
    }
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
