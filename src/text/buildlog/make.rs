//! What one run of make or Ninja did. With `-j`, the lines of its jobs come mixed, and more follow the error.

use std::collections::VecDeque;

use super::symptom::{Kind, Symptom};
use super::system::System;
use super::{groups, regex};
use crate::text::log::Quote;

/// A message that successful builds print too explains a failure only from this many lines before it.
const NEAR: u64 = 40;

/// Errors with no more lines than this between them belong to one failure.
const GAP: u64 = 200;

/// The most messages and failed targets that are kept; the cause is among the first.
const KEPT: usize = 2000;

/// After these the prompt comes back though the build has not ended: keys that stop it, and ssh's last words.
const EARLY_PROMPT: [&str; 5] = ["^C", "^Z", "Connection to ", "client_loop: ", "Timeout, server "];

#[derive(Default)]
pub struct Make {
    pub started: bool,
    /// What wrote its rules, as far as its output shows.
    pub generator: System,
    /// What stopped, if not make.
    name: Option<&'static str>,
    /// Ninja names a failed target before the messages of its command.
    failing: Option<Stop>,
    fatal: Vec<Message>,
    /// The latest of the messages that are not fatal in themselves, up to the first stop.
    doubtful: VecDeque<Symptom>,
    stops: Vec<Stop>,
    previous: String,
    previous_line: u64,
    /// Directories entered and not yet left.
    depth: u64,
    /// The depth from which automake has gone into subdirectories, until it comes back and makes the top one.
    top_pending: Option<u64>,
    /// It makes the top one among the others.
    top_made: bool,
    /// `Making all in DIR` has announced the next directory.
    announced: bool,
    /// An object was compiled, and nothing linked since.
    unlinked: bool,
    ended: bool,
    /// It was typed at a prompt with its output shown, so the next prompt marks its end.
    watched: bool,
    /// A pipe, as through `head` or `grep`, may have dropped its end, or its stderr went elsewhere.
    filtered: bool,
    /// Its last line was a step or a word of its own, and no message.
    calm: bool,
}

struct Message {
    symptom: Symptom,
    /// make has since ignored an error, which may have been this one.
    excused: bool,
}

/// A `make: ***` line, or its like from Ninja or setuptools.
pub struct Stop {
    pub quote: Quote,
    pub message: String,
    /// The line before it.
    pub previous: Option<Quote>,
    level: u32,
    /// The last line that can be a message of the failed command.
    end: u64,
}

impl Stop {
    /// The target that failed, and how: `Error 1`, `Killed`.
    pub fn target(&self) -> Option<(&str, &str)> {
        groups(regex!(r"^\[(?:\S+:\d+: |<builtin>: )?(.*)\] (.*)"), &self.message).map(Into::into)
    }
}

pub struct Failure<'a> {
    pub symptom: Option<&'a Symptom>,
    pub stop: Option<&'a Stop>,
    /// Further targets that failed in their own right.
    pub others: Vec<&'a Stop>,
}

impl Make {
    pub fn typed() -> Self {
        Self { started: true, ..Self::default() }
    }

    /// Notes where the typed `command` sends its output.
    pub fn watch(&mut self, command: &str) {
        let mut filters = command.split("||").flat_map(|pipeline| pipeline.split('|').skip(1));
        self.filtered = filters.any(|filter| !regex!(r"^&? *(?:tee|tail|cat|ts)\b").is_match(filter));
        self.filtered |= command.replace("2>&1", "").contains("2>");
        let in_background = command.trim_end().ends_with('&');
        self.watched = !in_background && !command.replace("2>&1", "").contains('>');
    }

    pub fn name(&self) -> &'static str {
        self.name.unwrap_or("make")
    }

    /// A prompt is evidence of success only straight after a step that can be a build's last.
    pub fn prompt_returned(&mut self, interrupted: bool) {
        self.finish();
        self.ended |= std::mem::take(&mut self.watched) && self.calm && !self.unlinked && !interrupted;
    }

    /// No more messages of a command under Ninja follow.
    pub fn finish(&mut self) {
        if let Some(stop) = self.failing.take().filter(|_| self.stops.len() < KEPT) {
            self.stops.push(Stop { end: self.previous_line, ..stop });
        }
    }

    /// Errors between the lines of configure's output were its probes', and harmless.
    pub fn configure_spoke(&mut self) {
        if self.stops.is_empty() && (self.ended || !self.started) {
            self.fatal.clear();
            self.doubtful.clear();
            // A make that is over has only prepared this run of configure.
            self.started = false;
        }
    }

    /// Whether only a real build prints this line, and none of configure's probes.
    pub fn is_progress(text: &str) -> bool {
        let step =
            text.split_once(' ').is_some_and(|(tool, made)| is_step(tool) && !made.trim().contains([' ', ':', '=']));
        step || text.starts_with("libtool: ") || text.starts_with("Making ")
    }

    /// Says whether the line is a step of the build.
    pub fn take(&mut self, number: u64, text: &str) -> bool {
        let mut is_step = false;
        if let Some((level, message)) = speech(text) {
            (self.started, self.calm) = (true, true);
            self.said(number, text, level, message);
        } else if self.take_of_ninja(number, text) {
            is_step = text.starts_with('[');
        } else if let Some(symptom) = Symptom::of(number, text) {
            self.calm = false;
            self.message(symptom);
        } else {
            is_step = self.step(text);
            self.calm &= is_step || !self.watched || !sounds_bad(text);
        }
        if text.starts_with("error: ")
            && self.stops.len() < KEPT
            && regex!(r"^error: [Cc]ommand '.*(?:failed|returned non-zero)").is_match(text)
        {
            self.name = self.name.or(Some("setuptools"));
            self.stops.push(self.stop(number, text, "[the extension] Error 1", 0));
        }
        self.generator = self.generator.max(generator(text));
        self.previous_line = number;
        self.previous.clear();
        self.previous.push_str(text);
        is_step
    }

    fn take_of_ninja(&mut self, number: u64, text: &str) -> bool {
        if let Some((done, all)) = ninja_count(text) {
            self.finish();
            // Ninja counts a step when it has ended, and its own regeneration apart.
            (self.ended, self.unlinked) = (done == all && !text.contains("] Re"), done < all);
        } else if let Some(failed) = text.strip_prefix("FAILED: ") {
            self.finish();
            let [status, target] = groups(regex!(r"^(?:\[code=(\d+)\] )?(\S*)"), failed).unwrap_or_default();
            let message = format!("[{target}] Error {}", if status.is_empty() { "1" } else { status });
            self.failing = Some(Stop { previous: None, ..self.stop(number, text, &message, 0) });
        } else if let Some(message) = text.strip_prefix("ninja: ") {
            self.finish();
            self.ended = message.starts_with("no work to do");
            if let Some(error) = message.strip_prefix("error: ").or_else(|| message.strip_prefix("build stopped: ")) {
                let stop = self.stop(number, text, error, 0);
                self.stops.extend(self.stops.is_empty().then_some(stop));
            }
        } else {
            return false;
        }
        (self.started, self.name) = (true, Some("ninja"));
        true
    }

    fn stop(&self, number: u64, text: &str, message: &str, level: u32) -> Stop {
        let previous = (!self.previous.is_empty()).then(|| Quote::new(self.previous_line, &self.previous));
        Stop { quote: Quote::new(number, text), message: message.into(), previous, level, end: number }
    }

    fn step(&mut self, text: &str) -> bool {
        self.watched &= !EARLY_PROMPT.iter().any(|sign| text.contains(sign));
        let of_cmake = cmake_step(text);
        let tool = of_cmake.unwrap_or(text).split(' ').next().unwrap_or_default();
        let verbose = text.contains(" -o ") && (text.starts_with("libtool: ") || !text.contains(": "));
        let is_worded = ["Compiling", "Linking"].contains(&tool) && self.started;
        if !(verbose || is_worded || of_cmake.is_some() || Self::is_progress(text)) {
            return false;
        }
        let compiles = ["CC", "CXX", "FC", "F77", "CPPAS", "NVCC", "Compiling", "Building"].contains(&tool);
        (self.started, self.calm) = (true, true);
        self.ended = text.starts_with("[100%] Built target");
        self.unlinked = compiles || text.contains(" -c ") && verbose;
        if text.starts_with("Making ") {
            let top = *self.top_pending.get_or_insert(self.depth);
            self.top_made |= top == self.depth && text.ends_with(" in .");
            self.announced = true;
        }
        true
    }

    fn said(&mut self, number: u64, text: &str, level: u32, message: &str) {
        if message.ends_with("(ignored)") {
            self.stops.retain(|stop| stop.level <= level);
            self.fatal.iter_mut().rev().take_while(|message| !message.excused).for_each(|m| m.excused = true);
            self.doubtful.clear();
        } else if let Some(message) = message.strip_prefix("*** ") {
            if self.stops.len() < KEPT {
                self.stops.push(self.stop(number, text, message, level));
            }
        } else if message.starts_with("Entering directory ") {
            if !std::mem::take(&mut self.announced) && self.top_pending == Some(self.depth) {
                self.top_pending = None;
            }
            (self.depth, self.ended) = (self.depth + 1, false);
        } else if message.starts_with("Leaving directory ") {
            // An excerpt may lack the start, so the level must agree with the depth.
            self.depth = self.depth.saturating_sub(1);
            self.ended =
                self.depth == 0 && level <= 1 && (self.top_pending.is_none() || self.top_made) && !self.unlinked;
        } else if message.starts_with("Nothing to be done") || message.ends_with("is up to date.") {
            self.ended |= level == 0;
        } else if let Some(symptom) = Symptom::of(number, text) {
            self.message(symptom);
        }
    }

    fn message(&mut self, symptom: Symptom) {
        if symptom.kind.is_fatal() {
            if self.fatal.len() == KEPT && self.fatal[0].excused {
                self.fatal.retain(|message| !message.excused);
            }
            self.fatal.extend((self.fatal.len() < KEPT).then_some(Message { symptom, excused: false }));
        } else if self.stops.is_empty() {
            if self.doubtful.len() == KEPT {
                self.doubtful.pop_front();
            }
            self.doubtful.push_back(symptom);
        }
    }

    /// Why a run that did not fail cannot be called a success.
    pub fn doubt(&self) -> Option<&'static str> {
        if self.filtered {
            return Some("A pipe or a redirection may have dropped the output's end or its errors.");
        }
        (!self.ended)
            .then_some("The log shows no error, and no end of the build either: it may be cut off or lack stderr.")
    }

    pub fn failure(&self) -> Option<Failure<'_>> {
        let Some(stop) = self.stops.first() else {
            // An excerpt may end before make's own line. A build that went on to its end has survived the error.
            let first = self.fatal.iter().find(|message| !message.excused).filter(|_| !self.ended)?;
            return Some(Failure { symptom: Some(self.behind(&first.symptom)), stop: None, others: Vec::new() });
        };
        let is_own =
            |other: &&Stop| other.level >= stop.level && other.target().is_some_and(|(target, _)| target.contains('.'));
        let others = self.stops[1..].iter().filter(is_own).collect();
        Some(Failure { symptom: self.reason_for(stop), stop: Some(stop), others })
    }

    fn reason_for(&self, stop: &Stop) -> Option<&Symptom> {
        let (target, how) = stop.target()?;
        let (line, object) = (stop.end, stem(target));
        let earlier = || self.fatal.iter().filter(|message| message.symptom.quote.line <= line);
        let near = |symptom: &&Symptom| symptom.quote.line + NEAR >= line;
        // automake names the object of a.c `a.o` or `libx_la-a.lo`, and CMake `a.c.o`.
        let in_its_source = |symptom: &&Symptom| {
            let source = symptom.place().map(|(file, _)| stem(file));
            source.is_some_and(|source| {
                stem(object)
                    .strip_suffix(source)
                    .or(object.strip_suffix(source))
                    .is_some_and(|rest| rest.is_empty() || rest.ends_with('-'))
            })
        };
        let live = || earlier().filter(|message| !message.excused).map(|message| &message.symptom);
        let doubtful = || {
            let fits = |symptom: &&Symptom| match symptom.kind {
                Kind::MissingProgram | Kind::MissingAutotool => how.ends_with(" 127") || symptom.quote.line + 3 >= line,
                Kind::WrongArchitecture | Kind::MissingDependency => false,
                Kind::FailedTest => target.contains("test") || target.contains("check"),
                _ => true,
            };
            let recent = self.doubtful.iter().rev().filter(|symptom| symptom.kind == Kind::FailedTest || near(symptom));
            recent.filter(fits).min_by_key(|symptom| symptom.kind)
        };
        // The messages that lead up to the stop. A command that failed long before did not stop make.
        let (mut latest, mut next) = (Vec::new(), line);
        for symptom in live().rev() {
            if std::mem::replace(&mut next, symptom.quote.line) > symptom.quote.line + GAP {
                break;
            }
            latest.push(symptom);
        }
        let is_object = target.ends_with(".o") || target.ends_with(".lo");
        let of_its_tool = |symptom: &&Symptom| symptom.kind.is_the_linkers() != is_object;
        // 127 is the shell's status for a missing program, and no compiler's.
        let found = doubtful()
            .filter(|_| how.ends_with(" 127"))
            .or_else(|| live().find(in_its_source))
            .or_else(|| latest.iter().copied().rfind(of_its_tool).or(latest.last().copied()))
            .or_else(|| earlier().map(|message| &message.symptom).find(in_its_source))
            .or_else(doubtful)
            .or_else(|| live().rfind(of_its_tool))?;
        Some(self.behind(found))
    }

    /// The linker warns of the true cause before it fails on the effect.
    fn behind<'a>(&'a self, symptom: &'a Symptom) -> &'a Symptom {
        let explains = |warning: &&Symptom| {
            let just_before = (warning.quote.line..=warning.quote.line + NEAR).contains(&symptom.quote.line);
            just_before
                && match (warning.kind, symptom.kind) {
                    (Kind::WrongArchitecture, Kind::MissingLibrary) => warning.detail == format!("-l{}", symptom.name),
                    (Kind::MissingDependency, Kind::UndefinedSymbol) => {
                        symptom.library().is_some_and(|library| warning.detail.ends_with(library))
                    }
                    _ => false,
                }
        };
        self.doubtful.iter().find(explains).unwrap_or(symptom)
    }
}

/// Whether a line that nothing here knows may be about a bad end.
fn sounds_bad(text: &str) -> bool {
    let word =
        regex!(r"(?i)(?:^| )(?:error|fail|fatal|abort|kill|signal|denied|cannot|could not|exceeded|timed out|stopped)");
    !text.contains("warning") && !text.contains(": note: ") && word.is_match(text)
}

/// The words that automake's silent rules print for a step.
fn is_step(tool: &str) -> bool {
    ["CC", "CXX", "FC", "F77", "CPPAS", "NVCC", "CCLD", "CXXLD", "FCLD", "F77LD", "AR", "GEN"].contains(&tool)
}

fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The level and the message of `make[2]: message`. Another job's unfinished line may precede an error.
fn speech(text: &str) -> Option<(u32, &str)> {
    if let Some(stars) = text.find(": *** ") {
        let speaker = groups(regex!(r"(?:make(?:\[(\d+)\])?|(?:akefile\S*|\.mk):\d+)$"), &text[..stars]);
        return speaker.map(|[level]| (level.parse().unwrap_or(0), &text[stars + 2..]));
    }
    if text.starts_with("*** Error code") {
        return Some((0, text));
    }
    let rest = text.strip_prefix("/usr/bin/").unwrap_or(text);
    let (level, message) = rest.strip_prefix('g').unwrap_or(rest).strip_prefix("make")?.split_once(": ")?;
    let level = if level.is_empty() { 0 } else { level.strip_prefix('[')?.strip_suffix(']')?.parse().ok()? };
    Some((level, message))
}

/// The numbers of Ninja's `[3/40] Building …`.
fn ninja_count(text: &str) -> Option<(u32, u32)> {
    let (done, all) = text.strip_prefix('[')?.split_once("] ")?.0.split_once('/')?;
    done.parse().ok().zip(all.parse().ok())
}

/// The words after CMake's `[ 50%] `.
fn cmake_step(text: &str) -> Option<&str> {
    let (percent, step) = text.strip_prefix('[')?.split_once("%] ")?;
    percent.trim_start().parse::<u8>().is_ok().then_some(step)
}

/// What wrote the rules that printed this line, if it shows.
fn generator(text: &str) -> System {
    if text.contains("CMakeFiles/") {
        System::CMake
    } else if ninja_count(text).is_some() && text.contains(".p/") {
        System::Meson
    } else if Make::is_progress(text)
        || ["-recursive", "-DHAVE_CONFIG_H", ".lo]"].iter().any(|sign| text.contains(sign))
    {
        System::Autotools
    } else {
        System::Make
    }
}
