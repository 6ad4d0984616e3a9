//! What ends a build from outside, so that the build system has no last word: a shell's or the scheduler's report.

use std::sync::LazyLock;

use super::advice::{self, Advice};
use super::system::System;
use crate::text::log::{Quote, Rules};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    TimeLimit,
    JobMemory,
    Cancelled,
    Killed,
    Signal,
    NoCommand,
}

const SIGNAL: &str =
    r"(?:^|: line \d+: +\d+ |^srun: .*: )(Segmentation fault|Bus error|Aborted|Terminated)(?:$| +\(core|  )";

#[rustfmt::skip]
const LINES: &[(Kind, &str, &str)] = &[
    (Kind::TimeLimit, "DUE TO TIME LIMIT", ""),
    (Kind::TimeLimit, "job killed: walltime", ""),
    (Kind::JobMemory, "kill event", "oom.kill event"),
    (Kind::JobMemory, ": Out Of Memory", "^srun: "),
    (Kind::Cancelled, " CANCELLED AT ", ""),
    (Kind::Killed, "Killed", r"(?:^|: line \d+: +\d+ |^srun: .*: |^\[\d+\]\+? +)Killed(?:$|  )"),
    (Kind::Signal, "Segmentation fault", SIGNAL),
    (Kind::Signal, "Bus error", SIGNAL),
    (Kind::Signal, "Aborted", SIGNAL),
    (Kind::Signal, "Terminated", SIGNAL),
    (Kind::NoCommand, "command not found: ", r"^zsh: command not found: (\S+)"),
    (Kind::NoCommand, "not found", r"^(?:\S+: )(?:(?:line )?\d+: )?(\S+): (?:command )?not found"),
    (Kind::NoCommand, "' not found", r"^Command '(\S+)' not found"),
    (Kind::NoCommand, "sh: ", r"^-?(?:ba)?sh: (\S+): No such file or directory"),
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

    /// The scheduler ends the whole job. What a shell reports may be one command of many.
    pub fn is_the_schedulers(&self) -> bool {
        matches!(self.kind, Kind::TimeLimit | Kind::JobMemory | Kind::Cancelled)
    }

    pub fn advice(&self, system: System) -> Advice {
        let (cause, fix) = match self.kind {
            Kind::JobMemory | Kind::Killed => return advice::killed(system),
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
