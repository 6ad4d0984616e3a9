//! A fault, whose it is, and the lines that show it.

use super::faults::{Fault, Role};
use super::finding::{Finding, Place, sole};
use super::roster::Roster;
use crate::hostlist;

pub struct Verdict<'a> {
    pub fault: &'static Fault,
    pub cause: String,
    pub fix: String,
    pub certain: bool,
    pub rank: Option<u32>,
    pub host: Option<String>,
    pub drain: bool,
    /// The ranks that had the fault themselves, if they are several.
    pub ranks: Vec<u32>,
    pub evidence: Vec<&'a Place>,
}

impl<'a> Verdict<'a> {
    /// A verdict that blames nobody.
    pub fn new(fault: &'static Fault, what: &str, shown_by: impl IntoIterator<Item = &'a Finding>) -> Self {
        Self {
            fault,
            cause: fault.cause.replace("{}", what),
            fix: fault.fix.to_owned(),
            certain: true,
            rank: None,
            host: None,
            drain: false,
            ranks: Vec::new(),
            evidence: shown_by.into_iter().flat_map(Finding::places).collect(),
        }
    }

    /// Names the rank and the host of `culprits`, if they have only one.
    pub fn blaming(mut self, culprits: &[&Finding]) -> Self {
        self.ranks = culprits.iter().filter_map(|finding| finding.who.rank).collect();
        self.ranks.sort_unstable();
        self.ranks.dedup();
        let hosts = || culprits.iter().filter_map(|finding| finding.who.host.clone());
        let all_placed = culprits.iter().all(|finding| finding.who.host.is_some() || finding.who.rank.is_none());
        self.host = sole(hosts()).filter(|_| all_placed);
        let on_several_hosts = self.host.is_none() && hosts().next().is_some();
        self.rank = sole(self.ranks.iter().copied()).filter(|_| !on_several_hosts);
        // The same fault on several hosts at once is the job's or the site's.
        let is_broken = self.fault.role == Role::Hardware && !on_several_hosts;
        self.drain = self.fault.drains && (self.host.is_some() || is_broken);
        self
    }

    pub fn blaming_ranks(self, ranks: &[u32], roster: &Roster) -> Self {
        let host = sole(ranks.iter().map(|&rank| roster.host_of(rank))).flatten();
        Self { rank: sole(ranks.iter().copied()), host, ranks: ranks.to_vec(), ..self }
    }
}

/// `rank 3`, or `ranks 0-2,5`.
pub fn ranks_in_words(ranks: &[u32]) -> String {
    let list = hostlist::compress(ranks.iter().map(u32::to_string));
    format!("rank{} {}", if ranks.len() == 1 { "" } else { "s" }, list.trim_matches(['[', ']']))
}
