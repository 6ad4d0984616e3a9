//! Follows Python's tracebacks, whose lines come mixed with those of other ranks.

use std::collections::HashMap;

use super::prefix::{Line, Who};
use super::tone;

const HEADER: &str = "Traceback (most recent call last)";

/// The words that keep a traceback's lines in view.
pub const WORDS: [&str; 2] = [HEADER, "  File \""];

/// A traceback with no line for this long is over.
const PATIENCE: u64 = 2000;

/// Python goes on after the tracebacks that these lines announce.
const SURVIVED: [&str; 4] = ["Exception ignored", "Exception in thread", "--- Logging error ---", "Error in atexit"];

/// So does torchrun, which waits here only once its workers have succeeded.
const EXIT_BARRIER: &str = "Error waiting on exit barrier";

/// An exception that nothing caught has come up through one of these frames.
const OUTERMOST_FRAMES: [&str; 3] = [", in <module>", ", in _run_module_as_main", ", in _bootstrap"];

/// torchrun's report repeats a worker's traceback after this, indented by two.
const IN_REPORT: &str = "  traceback : ";

/// multiprocessing prints what its cleanup raises and goes on, as when NFS keeps a temporary folder busy.
const CLEANUP_FRAME: &str = ", in _run_finalizers";

pub enum Part<'t> {
    /// The header, a frame, or the source code of one.
    Stack,
    Exception(Exception<'t>),
    Other,
}

pub struct Exception<'t> {
    pub text: &'t str,
    pub survived: bool,
    /// It seems to belong to a logger's warning.
    pub is_logged: bool,
    /// A launcher repeats it.
    pub in_report: bool,
}

#[derive(Default)]
pub struct Tracebacks {
    open: HashMap<Who, Traceback>,
    /// The last line that announced one that does no harm.
    excuse: Option<u64>,
    /// The last line of a logger's warning, which may go on with a traceback.
    warning: Option<u64>,
}

struct Traceback {
    /// The width of what a logger puts before each line.
    margin: usize,
    last_line: u64,
    /// How many are unfinished. Ranks whose lines have no prefix count as one.
    unfinished: u32,
    survived: bool,
    /// It follows a warning, and has shown no outermost frame.
    is_logged: bool,
    in_report: bool,
}

impl Tracebacks {
    pub fn take<'t>(&mut self, number: u64, line: &Line<'t>) -> Part<'t> {
        let body = line.body;
        if SURVIVED.iter().any(|start| body.starts_with(start)) || body.contains(EXIT_BARRIER) {
            self.excuse = Some(number);
        } else if body.contains("WARNING") {
            self.warning = Some(number);
        }
        if let Some(margin) = body.find(HEADER) {
            let unfinished = self.open.get(&line.who).map_or(0, |earlier| earlier.unfinished) + 1;
            let survived = self.excuse.is_some_and(|excuse| excuse + 2 >= number);
            let is_logged =
                margin == 0 && !line.of_torch && self.warning == Some(number - 1) || tone::is_warning(&body[..margin]);
            let in_report = body.starts_with(IN_REPORT);
            let margin = if in_report { 2 } else { margin };
            let traceback = Traceback { margin, last_line: number, unfinished, survived, is_logged, in_report };
            self.open.insert(line.who.clone(), traceback);
            return Part::Stack;
        }
        let is_open = |traceback: &&mut Traceback| traceback.unfinished > 0 && traceback.last_line + PATIENCE > number;
        let Some(traceback) = self.open.get_mut(&line.who).filter(is_open) else {
            // An excerpt may start below the header.
            let is_uncaught = line.of_torch && is_exception(body, false);
            let exception = Exception { text: body, survived: false, is_logged: false, in_report: false };
            return if is_uncaught { Part::Exception(exception) } else { Part::Other };
        };
        let inside = body.get(traceback.margin..).unwrap_or(body);
        let follows_frame = traceback.last_line + 1 == number;
        if let Some(text) = [inside, body].into_iter().find(|text| is_exception(text, follows_frame)) {
            traceback.unfinished -= 1;
            let Traceback { margin, survived, is_logged, in_report, .. } = *traceback;
            // With the warning's level on each of its lines, there is no doubt.
            let survived = survived || is_logged && margin > 0;
            return Part::Exception(Exception { text, survived, is_logged, in_report });
        }
        // The package rich draws a box around the frames.
        let is_framed = body.starts_with(['│', '╰']);
        if is_framed || [inside, body].iter().any(|text| text.starts_with("  ") || text.starts_with(" File ")) {
            traceback.last_line = number;
            traceback.survived |= body.ends_with(CLEANUP_FRAME);
            traceback.is_logged &= !is_framed && !OUTERMOST_FRAMES.iter().any(|frame| body.contains(frame));
            return Part::Stack;
        }
        Part::Other
    }
}

/// Whether the exception is about the program's own names and values, whatever those quote.
pub fn is_mistake(exception: &str) -> bool {
    ["KeyError", "AssertionError", "AttributeError", "NameError", "TypeError"]
        .iter()
        .any(|name| exception.starts_with(name))
}

/// Whether it comes from a library of collectives. A connection that another loses, as to a store, was not to a rank.
pub fn is_of_peers(exception: &str) -> bool {
    ["RuntimeError", "torch.", "ray.", "Dist", "jax", "horovod."].iter().any(|start| exception.starts_with(start))
}

/// Whether `text` is like `module.SomeError: message`. Directly below a frame, any class's name will do.
fn is_exception(text: &str, follows_frame: bool) -> bool {
    const ENDINGS: [&str; 7] = ["Error", "Exception", "Interrupt", "StopIteration", "Timeout", "Expired", ".error"];
    let name = text.split(':').next().unwrap_or(text).trim_end();
    let name = name.split_once('(').filter(|_| name.ends_with(')')).map_or(name, |(name, _)| name);
    let class = name.rsplit('.').next().unwrap_or(name);
    let is_class =
        class.starts_with(char::is_uppercase) && class.contains(char::is_lowercase) && !class.ends_with("Warning");
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(&byte))
        && (ENDINGS.iter().any(|ending| name.ends_with(ending)) || follows_frame && is_class)
}
