//! The diagnosis of a failed run: its cause, the lines that show it, and a fix.

use serde::Serialize;

use super::advice::{self, Advice};
use super::blame::{Blame, blame};
use super::configure::Fatal;
use super::interruption::Interruption;
use super::log::Log;
use super::make::{Failure, Stop};
use super::setting::Setting;
use super::symptom::{Kind, Symptom};
use super::system::System;
use super::tools::Complaint;
use super::{complaint, groups, known, regex};
use crate::text::log::Quote;

#[derive(Debug, Default, Serialize)]
pub struct Diagnosis {
    pub cause: Option<String>,
    /// False where only its place in the log ties the cause to the failure.
    pub certain: Option<bool>,
    pub evidence: Vec<Quote>,
    pub fix: Option<String>,
}

impl Diagnosis {
    fn new<'a>((cause, fix): Advice, certain: bool, evidence: impl IntoIterator<Item = &'a Quote>) -> Self {
        let mut evidence: Vec<Quote> = evidence.into_iter().cloned().collect();
        evidence.sort_by_key(|quote| quote.line);
        evidence.dedup();
        Self { cause: Some(cause), certain: Some(certain), evidence, fix: Some(fix) }
    }
}

pub fn of_configure(log: &Log, notes: &mut Vec<String>) -> Diagnosis {
    let configure = &log.configure;
    let Some(error) = &configure.error else {
        let cause = "configure ended with an error status and logged no message, as after a shell error.";
        let fix = "Give what configure printed, with its stderr: the message is there.";
        return Diagnosis::new((cause.into(), fix.into()), true, configure.exit.iter().map(|(quote, _)| quote));
    };
    let blame = blame(&configure.checks, error);
    if let Some(advice) =
        self_explaining(error).filter(|_| blame.as_ref().is_none_or(|blame| blame.check.symptom().is_none()))
    {
        return Diagnosis::new(advice, true, [&error.quote]);
    }
    // pkg-config's own words are part of the message.
    let mut quoted = error.after.iter().filter_map(|quote| Symptom::of(quote.line, &quote.text));
    if let Some(symptom) = quoted.find(|symptom| matches!(symptom.kind, Kind::MissingPackage | Kind::PackageVersion)) {
        let advice = advice::for_symptom(&symptom, &Setting { log, blame: None });
        return Diagnosis::new(advice, true, [&error.quote, &symptom.quote]);
    }
    let Some(blame @ Blame { check, certain, .. }) = &blame else {
        if let Some(check) = configure.checks.last().filter(|check| check.failed()) {
            let line = check.quote.line;
            notes.push(format!("The last check, at line {line}, failed too, but nothing ties it to the error."));
        }
        let cause = format!("configure stopped: {}", error.message);
        let fix = "No failed check is behind it. Follow the message; configure --help lists the options.";
        let before = error.before.iter().filter(|quote| regex!(r"(?i)warning|fail|error|not ").is_match(&quote.text));
        return Diagnosis::new(
            (cause, fix.into()),
            true,
            before.take(6).chain([&error.quote]).chain(error.after.first()),
        );
    };
    let setting = Setting { log, blame: Some(blame) };
    let advice =
        check.symptom().map_or_else(|| advice::for_check(blame, &setting), |s| advice::for_symptom(s, &setting));
    if !configure.detailed && check.symptoms.is_empty() {
        notes.push("config.log has the reason for each failed check: give that file for more.".into());
    }
    let shown = check.symptom().map(|symptom| &symptom.quote);
    Diagnosis::new(advice, *certain, [&check.quote, &error.quote].into_iter().chain(shown))
}

/// The errors of autoconf itself that are about no check.
fn self_explaining(error: &Fatal) -> Option<Advice> {
    let message = &*error.message;
    let regenerate = "Install autoconf, automake, libtool and pkg-config, and run ./autogen.sh or autoreconf -fi again";
    let option = regex!(r"^(?:unrecognized options?|invalid variable name): '?([^',]+)");
    Some(if let Some([option]) = groups(option, message) {
        let fix = match known::option_meant(option) {
            Some(meant) => format!("Did you mean {meant}? configure --help lists the options."),
            None => "Correct or remove it; configure --help lists the options.".into(),
        };
        (format!("The option {option} is misspelt, or unknown to this configure."), fix)
    } else if error.from_shell {
        let call = error.after.iter().find_map(|quote| groups(regex!(r"\b([A-Z]+_[A-Z_0-9]+)\("), &quote.text));
        let cause = match call {
            Some([name]) => format!("The macro {name} was not installed when configure was generated."),
            None => "The configure script has a syntax error, as when a macro was missing at its generation.".into(),
        };
        (cause, format!("{regenerate}; AX_ macros come with autoconf-archive."))
    } else if regex!(r"^cannot find (?:input file|install-sh|required auxiliary)").is_match(message) {
        (
            format!("The source tree lacks generated files: {message}"),
            format!("{regenerate}, or use a release tarball."),
        )
    } else if let Some([directory]) = groups(regex!(r"^\S*configure\S* failed for (.+)"), message) {
        let fix = format!("Give {directory}/config.log, which has the cause.");
        (format!("The configure script of the subdirectory {directory} failed."), fix)
    } else if message.starts_with("The pkg-config script could not be found") {
        ("pkg-config is missing or too old.".into(), "Install pkg-config, or set PKG_CONFIG to its path.".into())
    } else if message.starts_with("cannot run C") {
        let fix = "Add the directories of the libraries in LDFLAGS to LD_LIBRARY_PATH; config.log \
                   names the one that is missed.";
        ("The compiler works, but its programs do not start here.".into(), fix.into())
    } else if message.starts_with("no acceptable C compiler") {
        ("There is no C compiler on PATH.".into(), "Install gcc or load a compiler's module, or set CC.".into())
    } else if message.contains("changes in the environment") || message.contains("already configured") {
        (format!("An earlier run is in the way: {message}"), "Run make distclean, and remove config.cache.".into())
    } else if message.starts_with("it was interrupted") {
        (format!("configure did not finish: {message}."), "Run it again, and check the job's time limit.".into())
    } else {
        return None;
    })
}

pub fn of_make(log: &Log, failure: &Failure, notes: &mut Vec<String>) -> Diagnosis {
    if let [first, rest @ ..] = &failure.others[..] {
        let (target, line) = (first.target().unwrap_or_default().0, first.quote.line);
        let more = if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
        notes.push(format!("Other targets failed too: {target} at line {line}{more}."));
    }
    let stop = failure.stop.map(|stop| &stop.quote);
    match (failure.symptom, failure.stop) {
        (Some(symptom), _) => {
            let advice = advice::for_symptom(symptom, &Setting { log, blame: None });
            Diagnosis::new(advice, symptom.kind != Kind::Other, stop.into_iter().chain([&symptom.quote]))
        }
        (None, Some(stop)) => of_stop(stop, log),
        (None, None) => Diagnosis::default(),
    }
}

/// make's own complaints, and commands that failed without a known message.
fn of_stop(stop: &Stop, log: &Log) -> Diagnosis {
    let system = log.system();
    let message = stop.message.trim_end_matches("Stop.").trim_end();
    let (cause, fix) = match stop.target() {
        // 137 is a shell's status for a command that was killed.
        Some((_, "Killed" | "Error 137")) => return Diagnosis::new(advice::killed(system), true, [&stop.quote]),
        Some((target, how)) if how.starts_with("Error") || !how.is_ascii() || how.ends_with(char::is_numeric) => {
            let cause = format!("The command that makes {target} failed ({how}), with no message that hpcx knows.");
            let fix = format!("{}, keep stderr too (2>&1), and read the lines before the error.", system.verbosely());
            return Diagnosis::new((cause, fix), false, stop.previous.iter().chain([&stop.quote]));
        }
        Some((target, signal)) => (
            format!("The command that makes {target} was ended by a signal: {signal}."),
            "Build again. If nobody stopped it, check the job's time and memory limits, and lower -j.",
        ),
        None if message.contains("no makefile found") => (
            "There is no Makefile here.".into(),
            "Check the directory. If the project has configure or CMakeLists.txt, run that step first.",
        ),
        None if message.starts_with("No rule") || message.contains("no known rule") => (
            format!("A file or target does not exist: {message}"),
            match system {
                System::Autotools => {
                    "Check the name. If the sources have changed, run make distclean and configure again."
                }
                _ => "Check the name. If the sources or a dependency have changed, build in a clean directory.",
            },
        ),
        None => (
            format!("{} stopped: {message}", log.make.name()),
            "Read the lines before this one, or give more of the log.",
        ),
    };
    Diagnosis::new((cause, fix.into()), true, [&stop.quote])
}

pub fn of_complaint(log: &Log, error: &Complaint) -> Diagnosis {
    match error.symptom() {
        Some(symptom) => {
            let advice = advice::for_symptom(&symptom, &Setting { log, blame: None });
            Diagnosis::new(advice, true, [&error.lines[0], &symptom.quote])
        }
        None => Diagnosis::new(complaint::advice(error), true, complaint::evidence(error)),
    }
}

pub fn of_interruption(log: &Log, interruption: &Interruption) -> Diagnosis {
    Diagnosis::new(interruption.advice(log.system()), interruption.explains(), [&interruption.quote])
}

/// A build system has said only that it failed.
pub fn of_silence(system: System, quote: &Quote) -> Diagnosis {
    let cause = format!("{} failed, with no message that hpcx knows.", system.name());
    Diagnosis::new((cause, format!("{}, and keep stderr too (2>&1).", system.verbosely())), false, [quote])
}
