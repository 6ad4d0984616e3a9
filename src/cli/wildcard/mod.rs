mod print;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::ColorChoice;

use super::ui::Format;
use super::{Ui, values};
use crate::error::{Context, Result, Status, bail};
use crate::input::Input;
use crate::process;
use crate::sink::Sink;
use crate::text::wildcard::{Batch, Detail, Event, Pattern, Query, Remark, Search, Syntax};
use print::{Printer, Show, Style};

/// Print the lines that match a shell pattern as a whole
///
/// `*` is any text, `?` is one character, `[a-z]`, `[!0-9]` and `[[:digit:]]` are one character of a set, and
/// a backslash makes the next character ordinary. Quote the pattern, or the shell expands it.
///
/// Exit status: 0 if a line was selected, 1 if none was, 2 after an error.
#[derive(clap::Args)]
#[command(args_override_self = true, after_long_help = EXAMPLES)]
pub struct Args {
    /// The pattern; with -e, this is the first FILE
    #[arg(required_unless_present = "patterns")]
    pattern: Option<OsString>,

    /// Files to search, plain or compressed; - is stdin [default: stdin, or with -r the current directory]
    #[arg(value_name = "FILE", conflicts_with = "string")]
    files: Vec<PathBuf>,

    /// A pattern; give several to select the lines that match any
    #[arg(short = 'e', long = "pattern", value_name = "PATTERN", allow_hyphen_values = true)]
    patterns: Vec<OsString>,

    /// Test this one string, and print it if it matches
    #[arg(long, allow_hyphen_values = true, conflicts_with = "recursive")]
    string: Option<OsString>,

    /// Match anywhere in the line, as if the pattern had a * at each end
    #[arg(long)]
    contains: bool,

    /// Leave only * and ? special, so that [rank0] means itself
    #[arg(long)]
    literal_brackets: bool,

    /// Take upper and lower case as the same
    #[arg(short, long)]
    ignore_case: bool,

    /// Select the lines that do not match
    #[arg(short = 'v', long)]
    invert_match: bool,

    /// Search the files under each directory
    #[arg(short, long)]
    recursive: bool,

    /// Stop reading a file after this many selected lines
    #[arg(short, long, value_name = "N", value_parser = values::count)]
    max_count: Option<usize>,

    /// Print only how many lines each file has selected
    #[arg(short, long, help_heading = OUTPUT)]
    count: bool,

    /// Print only the names of the files with a selected line
    #[arg(short = 'l', long, help_heading = OUTPUT)]
    files_with_matches: bool,

    /// Print nothing, and stop at the first selected line
    #[arg(short, long, help_heading = OUTPUT)]
    quiet: bool,

    /// Put its number before each line
    #[arg(short = 'n', long, help_heading = OUTPUT)]
    line_number: bool,

    /// Put its file's name before each line [default: with several files]
    #[arg(short = 'H', long, help_heading = OUTPUT, overrides_with = "no_filename")]
    with_filename: bool,

    /// Never put a file's name before a line
    #[arg(long, help_heading = OUTPUT)]
    no_filename: bool,

    /// When to colour names, numbers and the matched text
    #[arg(long, alias = "colour", help_heading = OUTPUT, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

const OUTPUT: &str = "Output";

const EXAMPLES: &str = "\
Examples:
  hpcx wildcard '*ERROR*timeout*' train.log
  hpcx wildcard -rn --contains --literal-brackets '[rank?] WARN' logs/
  hpcx wildcard -q 'node0[0-3]?' --string \"$(hostname -s)\"";

pub fn run(mut args: Args, ui: &Ui) -> Result<Status> {
    match args.pattern.take() {
        Some(pattern) if args.patterns.is_empty() => args.patterns.push(pattern),
        Some(_) if args.string.is_some() => bail!("--string takes the place of files"; "put -e before each pattern"),
        Some(file) => args.files.insert(0, file.into()),
        None => {}
    }
    let (show, inputs) = (args.show(), args.inputs());
    let query = args.query(show, ui);
    let is_tree = |input: &Input| args.recursive && matches!(input, Input::Path(path) if path.is_dir());
    let style = Style {
        names: args.with_filename || (!args.no_filename && (inputs.len() > 1 || inputs.iter().any(is_tree))),
        numbers: args.line_number,
        colour: args.color == ColorChoice::Always || (args.color == ColorChoice::Auto && ui.colour()),
    };
    let mut printer = Printer::new(ui.format, show, style, &query).context(UNWRITABLE)?;
    let failed = match &args.string {
        Some(string) => {
            let batch = Batch::of_string(&query, string.as_bytes());
            printer.lines(STRING, &batch).and_then(|()| printer.end_of_file(STRING, None)).context(UNWRITABLE)?;
            false
        }
        None => args.search(&query, &inputs, &mut printer, ui)?,
    };
    printer.finish().context(UNWRITABLE)?;
    let found = printer.total > 0;
    if !found && !failed && show == Show::Lines && args.looks_like_grep() && io::stderr().is_terminal() {
        ui.note("a pattern must match the whole line; --contains looks inside lines");
    }
    // As with grep, -q asks only whether there is a match.
    Ok(if failed && !(found && args.quiet) { Status::Failed } else { found.into() })
}

const UNWRITABLE: &str = "cannot write to stdout";

/// The name of the input that `--string` gives.
const STRING: &[u8] = b"(string)";

impl Args {
    fn show(&self) -> Show {
        match self {
            Self { quiet: true, .. } => Show::Nothing,
            Self { files_with_matches: true, .. } => Show::Names,
            Self { count: true, .. } => Show::Counts,
            _ => Show::Lines,
        }
    }

    fn inputs(&self) -> Vec<Input> {
        match &self.files[..] {
            [] if self.recursive => vec![Input::Path(".".into())],
            [] => vec![Input::Stdin],
            files => files.iter().map(|path| Input::new(path)).collect(),
        }
    }

    fn query(&self, show: Show, ui: &Ui) -> Query {
        let limit = self.max_count.map_or(u64::MAX, |count| count as u64);
        Query {
            patterns: self.patterns.iter().map(|pattern| self.compile(pattern, ui)).collect(),
            invert: self.invert_match,
            detail: match show {
                Show::Lines if self.line_number || ui.format != Format::Table => Detail::NumberedText,
                Show::Lines => Detail::Text,
                _ => Detail::Count,
            },
            limit: if matches!(show, Show::Names | Show::Nothing) { limit.min(1) } else { limit },
        }
    }

    fn compile(&self, text: &OsString, ui: &Ui) -> Pattern {
        let Self { ignore_case, contains, literal_brackets, .. } = *self;
        let (pattern, remarks) = Pattern::new(text.as_bytes(), Syntax { ignore_case, contains, literal_brackets });
        for remark in remarks {
            match remark {
                Remark::Word(bracket) => ui.note(format_args!(
                    "{bracket} matches one character of that set; for the text itself add --literal-brackets"
                )),
                Remark::Malformed(fault) => ui.warn(&format!("'{}' matches nothing: {fault}", text.display())),
            }
        }
        if self.string.is_none() && text.as_bytes().contains(&b'\n') {
            ui.warn("a pattern holds a newline, which no line does; give several patterns with -e each");
        }
        pattern
    }

    fn looks_like_grep(&self) -> bool {
        let floats = |pattern: &OsString| pattern.as_bytes().starts_with(b"*") || pattern.as_bytes().ends_with(b"*");
        !self.contains && !self.invert_match && self.string.is_none() && !self.patterns.iter().any(floats)
    }

    /// Says whether an input could not be searched. That is announced at once, and the others still are.
    fn search(&self, query: &Query, inputs: &[Input], printer: &mut Printer, ui: &Ui) -> Result<bool> {
        let mut search = Search::new(query);
        search.recursive = self.recursive;
        if query.detail != Detail::Count {
            search.output = io::stdout().as_fd().try_clone_to_owned().and_then(|fd| File::from(fd).metadata()).ok();
        }
        let (mut failed, mut written) = (false, Ok(()));
        search.run(inputs, &mut |input, event| {
            let name = input.name();
            let name = name.strip_prefix(b"./").filter(|_| self.files.is_empty()).unwrap_or(name);
            let shown = String::from_utf8_lossy(name);
            match event {
                Event::Lines(batch) => written = printer.lines(name, &batch),
                Event::Shrank => ui.warn(&format!("{shown} was truncated while it was read; lines may be missing")),
                Event::OnlyCrs => {
                    ui.warn(&format!("{shown} is one line: a CR alone ends none; tr '\\r' '\\n' converts it"))
                }
                Event::Done(result) => {
                    written = printer.end_of_file(name, result.as_ref().err());
                    if let Err(error) = result.context(shown) {
                        process::announce(&error);
                        failed = true;
                    }
                }
            }
            written.is_ok() && !(self.quiet && printer.total > 0)
        })?;
        written.context(UNWRITABLE).map(|()| failed)
    }
}
