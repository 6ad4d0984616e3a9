//! A line that shows a fault.

use super::clock::Time;
use super::faults::{Fault, Role};
use super::hang::Wait;
use super::prefix::Who;
use crate::text::log::Quote;
use crate::text::xid;

/// A line, and the index of its file.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub file: usize,
    pub quote: Quote,
}

impl Place {
    pub fn order(&self) -> (usize, u64) {
        (self.file, self.quote.line)
    }

    /// Lines of different files are in no order.
    pub fn precedes(&self, other: &Self) -> bool {
        self.file == other.file && self.quote.line < other.quote.line
    }

    pub fn is_within(&self, lines: u64, other: &Self) -> bool {
        self.file == other.file && self.quote.line.abs_diff(other.quote.line) <= lines
    }
}

/// How firmly a line says that its process failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Healthy jobs print it too.
    Warning,
    /// The program may have caught it and gone on.
    Error,
    /// The same, but it ends a traceback, so it is no quotation.
    Raised,
    /// The process has ended. Only a launcher that starts it again saves the job.
    Death,
    /// The launcher or the scheduler has given up.
    Final,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub fault: &'static Fault,
    pub who: Who,
    pub place: Place,
    /// The same process's last word on it, such as the end of a chain of exceptions.
    pub last_word: Option<Place>,
    /// What the cause's `{}` stands for.
    pub what: String,
    pub peer: Option<String>,
    pub time: Option<Time>,
    /// The seconds since its host started, if a kernel logged those.
    pub uptime: Option<i64>,
    pub weight: Weight,
    /// How many lines of progress its file had shown before it.
    pub progress: u64,
    /// The very same line came again, so if it has no prefix, several ranks printed it.
    pub repeated: bool,
    /// The job made progress after it.
    pub outlived: bool,
    /// Healthy jobs end after such a line too, so it is a failure only beside another.
    pub inconclusive: bool,
    /// It is from a log of the host, and may have nothing to do with the job.
    pub of_system: bool,
    pub xid: Option<xid::Event>,
    pub wait: Wait,
}

impl Finding {
    pub fn role(&self) -> Role {
        self.fault.role
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        [&self.place].into_iter().chain(&self.last_word)
    }

    /// Whether it is what a process says when another has failed.
    pub fn is_loss(&self) -> bool {
        matches!(self.role(), Role::Network | Role::Wait | Role::Victim)
    }

    /// Whether it is known to have come first: by its line, or in another file by its time.
    pub fn is_before(&self, other: &Self) -> bool {
        match self.place.file == other.place.file {
            true => self.place.precedes(&other.place),
            false => self.time.zip(other.time).is_some_and(|(own, others)| others.since(own) > 0),
        }
    }

    /// What else makes it worth keeping beside an earlier one of its process and fault.
    pub fn detail(&self) -> String {
        match &self.xid {
            Some(event) => format!("{} {:?} {:?}", event.code, event.address, self.time.map(Time::hour)),
            None if self.of_system => format!("{:?}", self.time.map(Time::hour)),
            None if self.wait.rank_in_world().is_some() && self.who.rank.is_none() => {
                format!("{:?}", self.wait.rank_in_world())
            }
            None => self.peer.clone().unwrap_or_default(),
        }
    }

    pub fn may_share_host(&self, other: &Self) -> bool {
        self.who.host.as_ref().zip(other.who.host.as_ref()).is_none_or(|(a, b)| a == b)
    }
}

/// The one value that all of `values` are, if there is any.
pub fn sole<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut values = values.into_iter();
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}
