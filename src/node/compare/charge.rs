//! Which hosts a fleet's findings lie with.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::attendance::short;
use super::load::Run;
use super::{Fleet, Verdict};
use crate::hostlist;

impl<'a> Fleet<'a> {
    /// Fills `odd_hosts` and `odd_groups`. A host goes by its name in `expected`, if it has one there.
    pub(super) fn charge(&mut self, runs: &'a [Run], expected: &'a [String]) {
        let slower = self.outliers.iter().filter(|odd| odd.verdict == Verdict::Slower).map(|odd| odd.run);
        let differing = self.differences.iter().filter(|odd| odd.stands_out).map(|odd| odd.run);
        let odd_runs = slower.chain(differing).chain(self.missing.iter().map(|gap| gap.run));
        let (own, shared): (Vec<_>, Vec<_>) = odd_runs.partition(|run| run.company.is_empty());

        let mut hosts: BTreeSet<&str> = own.iter().map(|run| &*run.host).chain(self.absent.iter().copied()).collect();
        let mut groups: BTreeSet<&[String]> = shared.iter().map(|run| &*run.company).collect();
        hosts.extend(common_ends(&groups, runs));
        for failure in &self.failed_checks {
            match failure.hosts {
                [host] => hosts.insert(host),
                [] => groups.insert(&failure.run.company),
                link => groups.insert(link),
            };
        }
        groups.retain(|group| !matches!(group, [a, b] if hosts.contains(&**a) || hosts.contains(&**b)));

        let expected: HashSet<&str> = expected.iter().map(String::as_str).collect();
        let as_expected = |name: &'a str| if expected.contains(short(name)) { short(name) } else { name };
        self.odd_hosts = hosts.into_iter().map(as_expected).collect();
        self.odd_hosts.sort_by(|a, b| hostlist::order(a).cmp(&hostlist::order(b)));
        self.odd_hosts.dedup();
        self.odd_groups = groups.into_iter().collect();
    }
}

/// The hosts that are in no sound pair, and in odd ones with two or more partners that are.
fn common_ends<'a>(odd: &BTreeSet<&'a [String]>, runs: &'a [Run]) -> Vec<&'a str> {
    let sound_pairs = runs.iter().filter(|run| run.company.len() == 2 && !odd.contains(&*run.company));
    let sound: HashSet<_> = sound_pairs.flat_map(|run| &run.company).collect();
    let mut witnesses = HashMap::<&str, usize>::new();
    for group in odd {
        if let [a, b] = group
            && sound.contains(a) != sound.contains(b)
        {
            *witnesses.entry(if sound.contains(a) { b } else { a }).or_default() += 1;
        }
    }
    witnesses.into_iter().filter(|&(_, count)| count >= 2).map(|(host, _)| host).collect()
}
