//! What one run of configure did, from config.log or from its output.

use std::collections::BTreeMap;

use super::check::{self, Check};
use super::symptom::Symptom;
use super::{groups, regex};
use crate::text::log::Quote;

/// How many messages are kept of a check, and how many lines around an error.
const KEPT: usize = 16;

#[derive(Default)]
pub struct Configure {
    pub started: bool,
    pub package: Option<String>,
    pub version: Option<String>,
    pub command: Option<String>,
    pub compiler: Option<String>,
    pub checks: Vec<Check>,
    pub error: Option<Fatal>,
    /// Notices and warnings, without their `configure:`. The summary of a run is among them.
    pub notices: Vec<Quote>,
    /// Output variables, `#define`s and facts about the platform, each with its line and value.
    pub variables: BTreeMap<String, Quote>,
    pub defines: BTreeMap<String, Quote>,
    pub platform: BTreeMap<String, Quote>,
    /// The status that config.log ends with.
    pub exit: Option<(Quote, bool)>,
    /// The lines carry the script's line numbers, as only config.log's do.
    pub detailed: bool,
    /// config.status has run, and no check has since.
    wrote_files: bool,
    place: Place,
    /// What was said since the last check, other than by a compiler.
    recent: Vec<Quote>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Output,
    Header,
    Tests,
    Variables,
}

/// The error that stopped configure.
pub struct Fatal {
    pub message: String,
    pub quote: Quote,
    pub script_line: Option<u64>,
    /// Warnings and other text between the last check and the error.
    pub before: Vec<Quote>,
    /// The message's further lines.
    pub after: Vec<Quote>,
    /// How many checks came before it.
    pub checks: usize,
    /// The shell, and not the script, said it.
    pub from_shell: bool,
}

impl Configure {
    pub fn typed(command: &str) -> Self {
        Self { started: true, command: Some(command.trim().to_owned()), ..Self::default() }
    }

    pub fn in_config_log(&self) -> bool {
        self.place != Place::Output
    }

    /// Something else follows a piece of config.log.
    pub fn leave(&mut self) {
        self.place = Place::Output;
    }

    pub fn failed(&self) -> bool {
        self.error.is_some() || self.exit.as_ref().is_some_and(|&(_, success)| !success)
    }

    pub fn finished(&self) -> bool {
        !self.failed() && (self.exit.is_some() || (self.wrote_files && !self.detailed))
    }

    /// Why a run that did not fail cannot be called a success.
    pub fn doubt(&self) -> Option<&'static str> {
        (!self.finished()).then_some(if self.detailed {
            "config.log has no exit status: it is cut off, or configure is still running or was killed."
        } else {
            "The output stops before configure ends: it is cut off, or lacks stderr (add 2>&1, or give config.log)."
        })
    }

    pub fn arguments(&self) -> Vec<String> {
        let command = self.command.as_deref().unwrap_or_default();
        let words = shlex::split(command).unwrap_or_else(|| command.split_whitespace().map(str::to_owned).collect());
        words.into_iter().filter(|word| word.starts_with('-') || word.contains('=')).collect()
    }

    /// Takes the line if it is recognisably configure's own.
    pub fn take(&mut self, number: u64, text: &str) -> bool {
        if let Some(identity) = text.strip_prefix("It was created by ")
            && let Some([package, version]) = groups(regex!(r"^(.*?) ?configure\S*(?: (.*))?, which was"), identity)
        {
            let known = |text: &str| (!text.is_empty()).then(|| text.to_owned());
            *self = Self { package: known(package), version: known(version), ..Self::default() };
            (self.place, self.detailed) = (Place::Header, true);
        } else if let Some(command) = text.strip_prefix("$ ").filter(|_| self.in_config_log()) {
            if self.place == Place::Header {
                self.command = Some(command.to_owned());
            } else if !command.contains("config.status") {
                return false;
            }
        } else if ["## Cache variables. ##", "## Output variables. ##", "## confdefs.h. ##"].contains(&text) {
            (self.place, self.detailed) = (Place::Variables, true);
        } else if let Some((script_line, message)) = speech(text) {
            if script_line.is_some() {
                (self.place, self.detailed) = (Place::Tests, true);
            }
            self.wrote_files |= text.starts_with("config.status");
            self.said(Quote::new(number, text), script_line, message);
        } else if let Some(rest) = text.strip_prefix("checking ").filter(|_| !self.in_config_log())
            && (self.started || rest.contains("...") || rest.contains('…'))
        {
            let (subject, result) = check::printed(rest);
            self.check(subject, Quote::new(number, text));
            // A message from stderr may stand where the result was going to.
            match result.map(|result| (result, speech(result))) {
                Some((_, Some((_, message)))) => self.said(Quote::new(number, text), None, message),
                Some((result, None)) if Symptom::of(number, result).is_some() => self.take_other(number, result),
                Some((result, None)) => self.result(result, None),
                None => {}
            }
        } else {
            return false;
        }
        self.started = true;
        true
    }

    /// Takes a line that a compiler, the shell or the script printed with no mark of its origin.
    pub fn take_other(&mut self, number: u64, text: &str) {
        let entry =
            |(name, value): (&str, &str)| (name.trim().to_owned(), Quote::new(number, value.trim_matches('\'')));
        match self.place {
            Place::Header => return self.platform.extend(text.split_once(" = ").map(entry)),
            Place::Variables => {
                return match text.strip_prefix("#define ") {
                    Some(define) => self.defines.extend(define.split_once(' ').map(entry)),
                    None => self.variables.extend(text.split_once('=').map(entry)),
                };
            }
            Place::Output | Place::Tests => {}
        }
        let quote = Quote::new(number, text);
        if let Some(error) = self.error.as_mut().filter(|error| error.checks == self.checks.len()) {
            return error.after.extend((error.after.len() < KEPT && !text.starts_with("## ")).then_some(quote));
        }
        if text.contains("syntax error") && text.split(':').next().is_some_and(|name| name.ends_with("configure")) {
            self.started = true;
            return self.stop(quote, None, text, true);
        }
        let symptom = Symptom::of(number, text);
        match (self.checks.last_mut().filter(|check| check.result.is_none()), symptom) {
            (Some(check), Some(symptom)) => check.symptoms.extend((check.symptoms.len() < KEPT).then_some(symptom)),
            (Some(check), None) if check.subject == "for C compiler version" && self.compiler.is_none() => {
                self.compiler = Some(quote.text);
            }
            (Some(_), None) if ["yes", "no"].contains(&text) => self.result(text, None),
            _ if self.place == Place::Output && self.started => self.notice(quote),
            _ => {}
        }
    }

    fn said(&mut self, quote: Quote, script_line: Option<u64>, message: &str) {
        if let Some(subject) = message.strip_prefix("checking ") {
            self.check(subject, quote);
        } else if let Some(result) = message.strip_prefix("result:") {
            self.result(result.trim(), script_line);
        } else if let Some(error) = message.strip_prefix("error: ") {
            // The first error is the cause: a parent only repeats that its subdirectory failed.
            if self.error.is_none() && !error.starts_with("in '") {
                self.stop(quote, script_line, error, false);
            }
        } else if let Some(status) = message.strip_prefix("exit ").filter(|status| status.parse::<u8>().is_ok()) {
            self.exit = Some((quote, status == "0"));
            self.leave();
        } else if message.starts_with("caught signal") {
            self.stop(quote, None, &format!("it was interrupted ({message})"), false);
        } else if message.contains(">&5") {
            if let Some(check) = self.checks.last_mut().filter(|check| check.result.is_none()) {
                check.ran_a_test_program |= message.contains("conftest");
                check.command = message.to_owned();
            }
        } else if !["$? =", "failed program", "found ", "creating "].iter().any(|start| message.starts_with(start)) {
            self.notice(Quote::new(quote.line, message));
        }
    }

    fn check(&mut self, subject: &str, quote: Quote) {
        // A run goes on after an error only if that was an optional part's, or if this is another run.
        // An excerpt of config.log is neither: people paste one below the error.
        if !self.in_config_log() {
            (self.error, self.exit, self.wrote_files) = (None, None, false);
        }
        self.recent.clear();
        self.checks.push(Check::new(subject, quote));
    }

    fn result(&mut self, result: &str, script_line: Option<u64>) {
        if let Some(check) = self.checks.last_mut().filter(|check| check.result.is_none()) {
            check.result = Some(result.trim_start_matches("(cached)").trim().to_owned());
            check.script_line = script_line;
        }
    }

    fn notice(&mut self, quote: Quote) {
        self.recent.extend((self.recent.len() < KEPT).then(|| quote.clone()));
        self.notices.push(quote);
    }

    fn stop(&mut self, quote: Quote, script_line: Option<u64>, message: &str, from_shell: bool) {
        let (message, before) = (message.to_owned(), std::mem::take(&mut self.recent));
        self.error = Some(Fatal {
            message,
            quote,
            script_line,
            before,
            after: Vec::new(),
            checks: self.checks.len(),
            from_shell,
        });
    }
}

/// The script's line number and the message, of `configure:12: message` or `config.status: message`.
fn speech(text: &str) -> Option<(Option<u64>, &str)> {
    let (speaker, rest) = text.split_once(':')?;
    if !["configure", "config.status", "configure.sh", "configure.gnu", "configure.lineno"].contains(&speaker) {
        return None;
    }
    Some(match rest.split_once(':').and_then(|(number, message)| Some((number.parse().ok()?, message))) {
        Some((number, message)) => (Some(number), message.trim_start()),
        None => (None, rest.trim_start()),
    })
}
