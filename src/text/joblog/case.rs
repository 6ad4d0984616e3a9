//! Sorts the findings into those that the job survived and those that it did not, and its ranks into victims and others.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::faults::Role;
use super::finding::{Finding, Place, Weight, sole};
use super::kernel::Events;
use super::prefix::Who;
use super::reader::{CONTEXT, Logs};
use super::symptoms::EXITED;

/// The most of a process's own messages that are shown.
const LAST_WORDS: usize = 3;

pub struct Case<'a> {
    pub logs: &'a Logs,
    /// What the job did not survive, in the order of the log. Empty if it did not fail.
    pub failures: Vec<&'a Finding>,
    /// The ranks that waited for another, or lost one.
    pub victims: BTreeSet<u32>,
    /// The first error with which each process did so.
    losses: HashMap<Process<'a>, &'a Finding>,
    pub events: Events<'a>,
}

#[derive(PartialEq, Eq, Hash)]
pub enum Process<'a> {
    Rank(u32),
    Pid(Option<&'a str>, u32),
}

pub fn process(who: &Who) -> Option<Process<'_>> {
    who.rank.map(Process::Rank).or(who.pid.map(|pid| Process::Pid(who.host.as_deref(), pid)))
}

impl<'a> Case<'a> {
    pub fn new(logs: &'a Logs) -> Self {
        let failures = failures(logs);
        let (mut victims, mut losses) = (BTreeSet::new(), HashMap::new());
        for &loss in failures.iter().filter(|failure| failure.is_loss()) {
            victims.extend(loss.who.rank);
            if let Some(process) = process(&loss.who).filter(|_| loss.weight > Weight::Warning) {
                losses.entry(process).or_insert(loss);
            }
        }
        let end = failures.iter().filter_map(|failure| failure.time).max().or_else(|| logs.last_time());
        let events = Events::new(logs, &failures, end);
        Self { logs, failures, victims, losses, events }
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &'a Finding> {
        self.failures.iter().copied().filter(move |failure| failure.role() == role)
    }

    /// How the process had lost a peer, or waited for one in vain, unless that was only after `finding`.
    pub fn loss_before(&self, finding: &'a Finding) -> Option<&'a Finding> {
        self.losses.get(&process(&finding.who)?).copied().filter(|loss| !finding.is_before(loss))
    }

    /// Whether more than the words of an error show that the job has failed.
    pub fn is_plainly_over(&self) -> bool {
        self.failures
            .iter()
            .any(|failure| failure.weight > Weight::Error || failure.role() > Role::Reason || failure.who.pid.is_some())
    }

    pub fn is_victim(&self, finding: &Finding) -> bool {
        finding.who.rank.is_some_and(|rank| self.victims.contains(&rank))
    }

    /// The first loss of a peer in a line that does not say whose it is. Any exit after it may be that victim's.
    pub fn nameless_loss(&self) -> Option<&'a Finding> {
        let is_nameless = |loss: &&Finding| loss.is_loss() && loss.who.rank.is_none() && loss.weight > Weight::Warning;
        self.failures.iter().copied().find(is_nameless)
    }

    /// The one rank of several that ended with an error status without being a victim.
    pub fn lone_exit(&self) -> Option<&'a Finding> {
        let exits = || self.with_role(Role::Exit).filter(|exit| exit.who.rank.is_some() && !self.is_victim(exit));
        sole(exits().map(|exit| exit.who.rank)).filter(|_| self.logs.roster.ranks() > 1)?;
        exits().next().filter(|exit| !self.nameless_loss().is_some_and(|loss| loss.is_before(exit)))
    }

    /// What a process may have said, in words that no rule knows, before it ended.
    pub fn last_words(&self, end: &Finding, rank: Option<u32>) -> Vec<&'a Place> {
        let is_its = |(who, _): &&(Who, Place)| rank.is_some() && who.rank == rank;
        let is_near = |(who, place): &&(Who, Place)| {
            (who.rank.is_none() || rank.is_none()) && place.is_within(CONTEXT as u64, &end.place)
        };
        let mut said: Vec<_> = self.logs.complaints.iter().filter(is_its).map(|(_, place)| place).collect();
        if said.is_empty() {
            said = self.logs.complaints.iter().filter(is_near).map(|(_, place)| place).collect();
        }
        // The nearest before it, and then the nearest after.
        said.sort_by_key(|place| (end.place.precedes(place), place.quote.line.abs_diff(end.place.quote.line)));
        said.truncate(LAST_WORDS);
        said
    }
}

fn failures(logs: &Logs) -> Vec<&Finding> {
    let own = || logs.findings.iter().filter(|finding| !finding.of_system);
    // Only a launcher that starts its workers again gets a job past a death, and then it leaves that death out of its
    // report. Any other progress after a death is another rank's, or that of a file that was joined to this one.
    let reported: HashSet<u32> =
        own().filter(|end| end.weight == Weight::Final).filter_map(|end| end.who.pid).collect();
    let is_forgiven = |death: &Finding| {
        death.outlived && death.who.local.is_some() && death.who.pid.is_some_and(|pid| !reported.contains(&pid))
    };
    let restarted = own().any(is_forgiven);
    // Others' output can reach the log late. A rank that exits with no later complaint has died of its exception.
    let mut exited: HashSet<u32> = own().filter(|end| *end.fault == EXITED).filter_map(|end| end.who.rank).collect();
    let later = own().filter(|other| !other.outlived && other.weight > Weight::Warning && other.role() < Role::Exit);
    later.filter_map(|other| other.who.rank).for_each(|rank| _ = exited.remove(&rank));
    let was_fatal = |finding: &Finding| match finding.weight {
        Weight::Raised => finding.who.rank.is_some_and(|rank| exited.contains(&rank)),
        weight => weight == Weight::Death,
    };
    let is_live = |finding: &&Finding| !finding.outlived || !restarted && was_fatal(finding);
    let mut failures: Vec<&Finding> = own().filter(is_live).collect();
    // Losing a peer is no more than a warning when the job ends well.
    let has_failed = failures.iter().any(|failure| failure.weight > Weight::Warning && !failure.inconclusive);
    failures.retain(|failure| has_failed && (failure.weight > Weight::Warning || failure.role() == Role::Victim));
    failures.sort_by_key(|failure| failure.place.order());
    failures
}
