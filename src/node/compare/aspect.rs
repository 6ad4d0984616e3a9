//! What reports say apart from times: facts, figures that hold still, and the status of each check.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use super::load::Run;
use crate::report::plot::grouped;

/// The checks whose figures are equal on like nodes. Speeds are judged as times, and counts of errors by their status.
pub const STEADY: [&str; 6] = ["gpu-count", "cores", "pcie-width", "nvlink", "infiniband", "power-limit"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Fact,
    Figure,
    Status,
    /// What a measurement ran on.
    Device,
}

/// One thing that many reports speak of.
pub struct Aspect {
    pub kind: Kind,
    pub name: String,
    /// In the order of the reports.
    pub statements: Vec<Statement>,
}

pub struct Statement {
    /// Its report's position.
    pub run: usize,
    pub device_id: Option<Arc<str>>,
    /// As it is shown.
    pub value: Arc<str>,
    /// More is better. A fact has no better or worse, and so has zero.
    pub merit: f64,
    pub reason: Option<Arc<str>>,
}

#[derive(Serialize)]
pub struct Difference<'a> {
    #[serde(flatten)]
    pub run: &'a Run,
    pub kind: Kind,
    pub name: &'a str,
    pub device_id: Option<&'a str>,
    pub value: &'a str,
    /// The majority's; or of two reports, A's.
    pub usual: &'a str,
    /// False if it is better off than the rest, or was merely not examined.
    pub stands_out: bool,
    pub reason: Option<&'a str>,
}

/// The merits of a check's statuses. Failures are dealt with elsewhere.
pub const PASSED: f64 = 2.0;
pub const SKIPPED: f64 = 1.0;
pub const WARNED: f64 = 0.0;

impl Aspect {
    /// Those that differ from most hosts. None if it is a fact on which no majority agrees.
    pub fn dissenters<'a>(&'a self, runs: &'a [Run]) -> Option<Vec<Difference<'a>>> {
        let by_host = grouped(self.statements.iter().map(|said| (runs[said.run].voter, said)));
        let votes: Vec<_> = by_host.map(|(_, own)| self.vote(own)).collect();
        if votes.len() < super::QUORUM {
            return Some(Vec::new());
        }
        let usual = if self.kind == Kind::Fact { majority(&votes)? } else { upper_median(votes) };
        let differs = |said: &&Statement| match self.kind {
            // Where some GPU of most hosts warns, their other GPUs are no news.
            Kind::Status => said.merit < usual.merit || said.merit == WARNED && usual.merit != WARNED,
            _ => said.value != usual.value,
        };
        Some(self.statements.iter().filter(differs).map(|said| self.difference(said, usual, runs)).collect())
    }

    /// How the second of two reports differs from the first, each at its worst.
    pub fn change<'a>(&'a self, runs: &'a [Run]) -> Option<Difference<'a>> {
        let [before, after] = [0, 1].map(|run| worst(self.statements.iter().filter(|said| said.run == run)));
        let (before, after) = (before?, after?);
        let stands_out = self.kind == Kind::Figure && after.merit < before.merit;
        (before.value != after.value).then(|| Difference { stands_out, ..self.difference(after, before, runs) })
    }

    /// One value for a host, however many GPUs and reports it has.
    fn vote<'a>(&self, own: Vec<&'a Statement>) -> &'a Statement {
        match self.kind {
            Kind::Status => worst(own.into_iter()).expect("a host has said something"),
            _ => upper_median(own),
        }
    }

    fn difference<'a>(&'a self, said: &'a Statement, usual: &'a Statement, runs: &'a [Run]) -> Difference<'a> {
        Difference {
            run: &runs[said.run],
            kind: self.kind,
            name: &self.name,
            device_id: said.device_id.as_deref(),
            value: &said.value,
            usual: &usual.value,
            stands_out: match self.kind {
                Kind::Fact | Kind::Device => true,
                Kind::Figure => said.merit < usual.merit,
                Kind::Status => said.merit == WARNED,
            },
            reason: said.reason.as_deref(),
        }
    }
}

fn worst<'a>(all: impl Iterator<Item = &'a Statement>) -> Option<&'a Statement> {
    all.min_by(|a, b| a.merit.total_cmp(&b.merit))
}

/// Where half of a fleet is worse off, that half is named.
fn upper_median(mut all: Vec<&Statement>) -> &Statement {
    let middle = all.len() / 2;
    all.select_nth_unstable_by(middle, |a, b| a.merit.total_cmp(&b.merit)).1
}

fn majority<'a>(votes: &[&'a Statement]) -> Option<&'a Statement> {
    let mut counts = HashMap::<&str, usize>::new();
    votes.iter().for_each(|vote| *counts.entry(&vote.value).or_default() += 1);
    votes.iter().copied().find(|vote| 2 * counts[&*vote.value] > votes.len())
}
