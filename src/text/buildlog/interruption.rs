//! What ends a build from outside, so that the build system has no last word: a shell's or the scheduler's report.

use std::sync::LazyLock;

use super::advice::{self, Advice};
use super::system::System;
use crate::text::log::{Quote, Rules, regex};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    TimeLimit,
    JobMemory,
    Cancelled,
    Killed,
    Signal,
    NoCommand,
    /// Only that the command ended badly.
    Status,
}

/// How a shell or srun words a signal.
const SIGNAL: &str = concat!(
    r"(?:^|: line \d+: +\d+ |^srun: .*: |^zsh: (?:\d+ )?)(?i)(Segmentation fault|Bus error|Abort(?:ed)?|Terminated|Hangup",
    r"|Illegal (?:hardware )?instruction|Floating point exception|(?:CPU time|File size) limit exceeded)(?:$| +\(core|  )"
);

/// How srun, docker and CI systems give the status of what they ran.
const STATUS: &str = r"(?:^srun: .*Exited with|complete successfully:|Process completed with|Job failed:|a non-zero) (?:exit )?code:? ([1-9]\d*)";

/// A shell's status for a command that was killed.
const KILLED: &str = "137";

#[rustfmt::skip]
const LINES: &[(Kind, &str, &str)] = &[
    (Kind::TimeLimit, "DUE TO TIME LIMIT", ""),
    (Kind::TimeLimit, "job killed: walltime", ""),
    (Kind::JobMemory, "kill event", "oom.kill event"),
    (Kind::JobMemory, ": Out Of Memory", "^srun: "),
    (Kind::Cancelled, " CANCELLED AT ", ""),
    (Kind::Cancelled, "srun: error: Node failure", ""),
    (Kind::Killed, "Killed", r"(?:^|: line \d+: +\d+ |^srun: .*: |^\[\d+\]\+? +)Killed(?:$|  )"),
    (Kind::Killed, "zsh: ", r"^zsh: (?:\d+ )?killed"),
    (Kind::Signal, "zsh: ", SIGNAL),
    (Kind::Signal, "Segmentation fault", SIGNAL),
    (Kind::Signal, "Bus error", SIGNAL),
    (Kind::Signal, "Aborted", SIGNAL),
    (Kind::Signal, "Terminated", SIGNAL),
    (Kind::Signal, "Hangup", SIGNAL),
    (Kind::Signal, "Illegal instruction", SIGNAL),
    (Kind::Signal, "Floating point exception", SIGNAL),
    (Kind::Signal, " limit exceeded", SIGNAL),
    (Kind::NoCommand, "command not found: ", r"^zsh: command not found: (\S+)"),
    (Kind::NoCommand, "not found", r"^(?:\S+: )(?:(?:line )?\d+: )?(\S+): (?:command )?not found"),
    (Kind::NoCommand, "' not found", r"^Command '(\S+)' not found"),
    (Kind::NoCommand, "sh: ", r"^-?(?:ba)?sh: (\S+): No such file or directory"),
    (Kind::Status, " code", STATUS),
];

static TABLE: LazyLock<Rules<Kind>> = LazyLock::new(|| Rules::new(LINES.iter().copied()));

pub struct Interruption {
    kind: Kind,
    name: String,
    pub quote: Quote,
}

impl Interruption {
    pub fn of(number: u64, text: &str) -> Option<Self> {
        let found = TABLE.find(text)?;
        Some(Self { kind: found.meaning, name: found.group(1).to_owned(), quote: Quote::new(number, text) })
    }

    /// Whether it says more than `earlier`, or is about a later command.
    pub fn replaces(&self, earlier: &Self) -> bool {
        !earlier.is_the_schedulers() && self.kind != Kind::Status
    }

    /// The build system that the shell's report is about, if it names one.
    pub fn builder(&self) -> Option<&'static str> {
        let named = regex!(r"[ /']g?(make|ninja|cmake|meson|pip)3?(?:[:' ]|$)").captures(&self.quote.text)?;
        ["make", "ninja", "cmake", "meson", "pip"].into_iter().find(|name| *name == &named[1])
    }

    /// The scheduler ends the whole job. What a shell reports may be one command of many.
    pub fn is_the_schedulers(&self) -> bool {
        matches!(self.kind, Kind::TimeLimit | Kind::JobMemory | Kind::Cancelled)
    }

    pub fn explains(&self) -> bool {
        self.kind != Kind::Status
    }

    pub fn advice(&self, system: System) -> Advice {
        let (cause, fix) = match self.kind {
            Kind::JobMemory | Kind::Killed => return advice::killed(system),
            Kind::Status if self.name == KILLED => return advice::killed(system),
            Kind::Status => (
                format!("The build ended with status {}, and with no message that hpcx knows.", self.name),
                "Keep its stderr too (2>&1), and read its last lines.",
            ),
            Kind::NoCommand => return advice::missing_program(&self.name),
            Kind::TimeLimit => (
                "The job reached its time limit before the build ended.".into(),
                "Ask for more time or more cores, and run the build again.",
            ),
            Kind::Cancelled => ("The job was cancelled before the build ended.".into(), "Run the build again."),
            Kind::Signal => (
                format!("The build was ended by a signal: {}.", self.name),
                "Run it again. If it stops at the same place, run the last command alone.",
            ),
        };
        (cause, fix.into())
    }
}
