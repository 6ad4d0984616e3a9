//! Finds the host that others could not reach. The one that complains is seldom at fault.

use std::collections::{BTreeMap, BTreeSet};

use super::faults::Fault;
use super::finding::{Finding, sole};
use super::roster::{Interface, Roster};
use super::symptoms::{PORT_DOWN, RETRIES, UNREACHABLE};
use super::verdict::Verdict;

/// Interfaces that lead to no other host.
const PRIVATE_INTERFACES: [&str; 7] = ["lo", "docker", "virbr", "veth", "br-", "cni", "usb"];
const DOCKERS_BRIDGE: &str = "172.17.0.1";

/// `failures` are the job's findings of the network, of which there is one at least.
pub fn explain<'a>(failures: &[&'a Finding], roster: &Roster) -> Verdict<'a> {
    let first_of = |fault: &Fault| failures.iter().find(|finding| finding.fault == fault);
    let first = first_of(&PORT_DOWN).or_else(|| first_of(&RETRIES)).unwrap_or(&failures[0]);
    let alike: Vec<&Finding> = failures.iter().copied().filter(|finding| finding.fault == first.fault).collect();
    if *first.fault == PORT_DOWN {
        return Verdict::new(&PORT_DOWN, "", [*first].into_iter().chain(first_of(&RETRIES).copied())).blaming(&alike);
    }
    if let Some(verdict) = wrong_interface(&alike, roster).filter(|_| *first.fault == UNREACHABLE) {
        return verdict;
    }
    let mut verdict = Verdict::new(first.fault, "", [*first]);
    if let Some((host, others)) = common_end(&alike, roster) {
        verdict.cause += &format!(" {host} is at one end of the connections that failed, with {others} other hosts.");
        verdict
            .evidence
            .extend(alike.iter().filter(|finding| finding.who.host != first.who.host).take(2).map(|f| &f.place));
        (verdict.host, verdict.drain) = (Some(host), *first.fault == RETRIES);
    } else if alike.iter().any(|finding| finding.peer.is_some()) {
        verdict.cause += " No host stands out.";
    }
    verdict
}

/// The host that is in most of the pairs that failed, and with how many others.
fn common_end(failures: &[&Finding], roster: &Roster) -> Option<(String, usize)> {
    let mut others: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for finding in failures {
        let peer = finding.peer.as_deref().map(|peer| roster.name_of(peer));
        if let Some((host, peer)) = finding.who.host.clone().zip(peer).filter(|(host, peer)| host != peer) {
            others.entry(host.clone()).or_default().insert(peer.clone());
            others.entry(peer).or_default().insert(host);
        }
    }
    let pairs = others.values().map(BTreeSet::len).sum::<usize>() / 2;
    // Only peers that are known as hosts of the job count: two addresses may be one host's, or a complainer's.
    let count = |(host, ends): (&String, &BTreeSet<String>)| {
        let named = ends.iter().filter(|end| roster.has_host(end)).count();
        (host.clone(), if named > 0 { named } else { ends.len().min(1) })
    };
    let mut counts: Vec<(String, usize)> = others.iter().map(count).collect();
    counts.sort_by_key(|&(_, count)| count);
    let (host, count) = counts.pop()?;
    let runner_up = counts.last().map_or(0, |&(_, count)| count);
    (count >= 2 && count > runner_up && 2 * count >= pairs).then_some((host, count))
}

/// A peer's address is on an interface such as docker's bridge.
fn wrong_interface<'a>(failures: &[&'a Finding], roster: &Roster) -> Option<Verdict<'a>> {
    let is_private = |interface: &&Interface| PRIVATE_INTERFACES.iter().any(|start| interface.name.starts_with(start));
    let is_one_host = sole(roster.interfaces.iter().map(|interface| &interface.host)).is_some();
    let private: Vec<&Interface> = roster.interfaces.iter().filter(is_private).collect();
    if let Some(Interface { name, address, .. }) = private.first().filter(|_| !is_one_host) {
        let what = format!(": NCCL chose the interface {name} ({address}), which leads to no other host");
        let host = sole(private.iter().map(|interface| interface.host.clone()));
        return Some(Verdict { host, ..Verdict::new(&UNREACHABLE, &what, [failures[0]]) });
    }
    let is_local = |peer: &str| peer.starts_with("127.") || peer.starts_with("169.254.") || peer == DOCKERS_BRIDGE;
    let finding = failures.iter().find(|finding| finding.peer.as_deref().is_some_and(is_local))?;
    let what = format!(": a rank gave out {}, an address that leads to no other host", finding.peer.as_ref()?);
    Some(Verdict::new(&UNREACHABLE, &what, [*finding]))
}
