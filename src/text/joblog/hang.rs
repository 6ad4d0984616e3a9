//! Finds the rank that the others waited for: the one that is behind, differs, or says nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::{Finding, sole};
use super::prefix::{number, number_after};
use super::roster::{MOST_RANKS, Roster};
use super::symptoms::{MISMATCH, TIMEOUT};
use super::verdict::{Verdict, ranks_in_words};

/// Words of lines that say more of a rank's wait, but that also follow other errors.
pub const WORDS: [&str; 2] = ["last enqueued ", JAX_TASK];

/// JAX lists the processes that it misses below its error, each on a line that starts so.
const JAX_TASK: &str = "/job:jax_worker/replica:0/task:";

/// Where in the sequence of collectives a rank stood, from PyTorch's watchdog.
#[derive(Clone, Debug, Default)]
pub struct Wait {
    /// The process group's name, which is the same on all its ranks. "0" is the whole job.
    group: Option<String>,
    rank_in_group: Option<u32>,
    /// The number of the collective that timed out, and its type and sizes.
    sequence: Option<u32>,
    call: Option<String>,
    /// The numbers of the last ones that it started and finished.
    enqueued: Option<i64>,
    completed: Option<i64>,
    /// It has only heard of another rank's timeout, or is stuck outside any collective.
    hearsay: bool,
    /// The ranks that it says are missing.
    missing: Vec<u32>,
}

impl Wait {
    pub fn of(text: &str) -> Self {
        let word_after = |key: &str| text.split_once(key).and_then(|(_, rest)| rest.split([',', ' ', '(', ')']).next());
        let count_after = |keys: [&str; 2]| keys.into_iter().find_map(word_after)?.split('.').next()?.parse().ok();
        let call = word_after("OpType=").map(|call| match word_after("NumelIn=") {
            // Only these have the same size on every rank.
            Some(size)
                if ["ALLREDUCE", "BROADCAST", "REDUCE"].contains(&call)
                    || call.ends_with("_BASE") && !call.contains("TOALL") =>
            {
                format!("{call} of {size} elements")
            }
            _ => call.to_owned(),
        });
        let missing =
            text.split_once(" failed to pass monitoredBarrier").and_then(|(before, _)| before.rsplit_once("Rank"));
        let missing = missing.map(|(_, list)| list).or(text.trim_start().strip_prefix(JAX_TASK)).unwrap_or_default();
        Self {
            group: word_after("PG GUID ").or_else(|| word_after("[PG ")).map(str::to_owned),
            rank_in_group: number_after(text, "Rank "),
            sequence: number_after(text, "SeqNum="),
            call,
            enqueued: count_after(["enqueued NCCL work: ", "enqueued work: "]),
            completed: count_after(["completed NCCL work: ", "completed work: "]),
            hearsay: text.contains("dump signal") && !text.contains("this local rank")
                || ["watchdog got stuck", "Heartbeat monitor timed out"].iter().any(|words| text.contains(words)),
            missing: missing.split(' ').filter_map(number).map(|(rank, _)| rank).collect(),
        }
    }

    /// Adds what a later line of the same process says, unless that is about another group.
    pub fn add(&mut self, later: Self) {
        let is_other_group = self.group.as_ref().zip(later.group.as_ref()).is_some_and(|(a, b)| a != b);
        if self.hearsay && later.sequence.is_some() {
            *self = later;
        } else if !is_other_group {
            self.group = self.group.take().or(later.group);
            self.call = self.call.take().or(later.call);
            self.sequence = self.sequence.or(later.sequence);
            self.enqueued = self.enqueued.or(later.enqueued);
            self.completed = self.completed.or(later.completed);
            for rank in later.missing.into_iter().filter(|&rank| rank < MOST_RANKS) {
                if let Err(at) = self.missing.binary_search(&rank) {
                    self.missing.insert(at, rank);
                }
            }
        }
    }

    /// The rank to go by in a line without `[rankN]:`, as from PyTorch before 2.2.
    pub fn rank_in_world(&self) -> Option<u32> {
        self.rank_in_group.filter(|_| self.group.as_deref().is_none_or(|group| group == "0"))
    }

    /// The last collective that it is known to have entered.
    fn reached(&self) -> Option<i64> {
        self.enqueued.or(self.sequence.map(i64::from))
    }

    fn is_point_to_point(&self) -> bool {
        self.call.as_deref().is_some_and(|call| ["SEND", "RECV", "COALESCED"].contains(&call))
    }
}

/// `waits` are the findings of timeouts, of which there is one at least. `victims` are the ranks that lost a peer.
pub fn explain<'a>(waits: &[&'a Finding], victims: &BTreeSet<u32>, roster: &Roster) -> Verdict<'a> {
    let first = waits.iter().find(|finding| !finding.wait.hearsay).unwrap_or(&waits[0]);
    let by_group = groups(waits);
    let named = waits.iter().find(|finding| !finding.wait.missing.is_empty());
    let named = named.map(|finding| late(&finding.wait.missing, "did not answer", finding, roster));
    let verdict = named
        .or_else(|| by_group.iter().find_map(|group| different(group, roster)))
        .or_else(|| silent(waits, victims, first, roster).filter(|verdict| verdict.certain))
        .or_else(|| by_group.iter().find_map(|group| behind(group, waits, roster)))
        .or_else(|| by_group.iter().find_map(|group| ahead(group, roster)))
        .or_else(|| silent(waits, victims, first, roster));
    verdict.unwrap_or_else(|| {
        let mut verdict = Verdict::new(&TIMEOUT, ", and the log does not single out a rank", [*first]);
        verdict.fix = "Give every rank's output and the hosts' kernel logs. If all ranks had entered the collective, \
                       test the network with hpcx fabric, and the hosts with hpcx check."
            .into();
        Verdict { certain: false, ..verdict }
    })
}

/// The waits whose numbers can be compared, a rank each.
fn groups<'a>(waits: &[&'a Finding]) -> Vec<BTreeMap<u32, &'a Finding>> {
    let mut groups: BTreeMap<&str, BTreeMap<u32, &Finding>> = BTreeMap::new();
    for &finding in waits {
        let (Some(rank), wait) = (finding.who.rank, &finding.wait) else { continue };
        let group = wait.group.as_deref().or((wait.rank_in_group == Some(rank)).then_some("0"));
        if let Some(group) = group.filter(|_| wait.reached().is_some() && !wait.is_point_to_point()) {
            groups.entry(group).or_default().entry(rank).or_insert(finding);
        }
    }
    groups.into_values().collect()
}

fn late<'a>(ranks: &[u32], how: &str, shown_by: &'a Finding, roster: &Roster) -> Verdict<'a> {
    Verdict::new(&TIMEOUT, &format!(": {} {how}", ranks_in_words(ranks)), [shown_by]).blaming_ranks(ranks, roster)
}

/// Ranks that wait in the same collective by its number, but not by its type or size.
fn different<'a>(group: &BTreeMap<u32, &'a Finding>, roster: &Roster) -> Option<Verdict<'a>> {
    let sequence = group.values().filter_map(|finding| finding.wait.sequence).min()?;
    let mut by_call: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
    for (&rank, finding) in group.iter().filter(|(_, finding)| finding.wait.sequence == Some(sequence)) {
        by_call.entry(finding.wait.call.as_deref()?).or_default().push(rank);
    }
    let mut by_call: Vec<_> = by_call.into_iter().collect();
    by_call.sort_by_key(|(_, ranks)| ranks.len());
    let [(odd_call, odd), .., (usual_call, usual)] = &by_call[..] else { return None };
    let what = format!(": {} called {odd_call}, and {} {usual_call}", ranks_in_words(odd), ranks_in_words(usual));
    let verdict = Verdict::new(&MISMATCH, &what, [group[&odd[0]], group[&usual[0]]]);
    Some(if by_call.len() == 2 && odd.len() < usual.len() { verdict.blaming_ranks(odd, roster) } else { verdict })
}

/// Ranks that never entered the collective in which others wait, or that still wait in an earlier one.
fn behind<'a>(group: &BTreeMap<u32, &'a Finding>, all: &[&Finding], roster: &Roster) -> Option<Verdict<'a>> {
    let ahead =
        group.values().filter(|finding| finding.wait.sequence.is_some()).max_by_key(|finding| finding.wait.sequence)?;
    let sequence = ahead.wait.sequence?;
    // A rank that waits in another group is held up itself.
    let waits_elsewhere = |rank: u32| {
        let is_other = |other: &&Finding| !other.wait.hearsay && other.wait.group != group[&rank].wait.group;
        all.iter().filter(|other| other.who.rank == Some(rank)).any(is_other)
    };
    let is_behind =
        |wait: &Wait| wait.reached() < Some(sequence.into()) || wait.sequence.is_some_and(|own| own < sequence);
    let ranks: Vec<u32> = group.iter().filter(|(_, finding)| is_behind(&finding.wait)).map(|(&rank, _)| rank).collect();
    // Of two halves that both wait, either may have left the common order.
    let is_idle = |rank: &u32| group[rank].wait.sequence.is_none();
    let is_minority = 2 * ranks.len() < group.len() + usize::from(ranks.iter().all(is_idle));
    if ranks.is_empty() || !is_minority || ranks.iter().take(64).any(|&rank| waits_elsewhere(rank)) {
        return None;
    }
    let mut verdict = late(&ranks, &format!("had not got as far as collective {sequence}"), ahead, roster);
    verdict.evidence.push(&group[&ranks[0]].place);
    Some(verdict)
}

/// The one rank that waits in a later collective than all the others. A broadcast that they did not call may return.
fn ahead<'a>(group: &BTreeMap<u32, &'a Finding>, roster: &Roster) -> Option<Verdict<'a>> {
    let (&rank, &leader) = group.iter().max_by_key(|(_, finding)| finding.wait.sequence)?;
    let others = || group.values().filter(|other| other.who.rank != Some(rank));
    let common = sole(others().map(|other| other.wait.sequence))??;
    let own = leader
        .wait
        .sequence
        .filter(|&own| own > common && group.len() == roster.ranks() as usize && group.len() > 2)?;
    let what = format!(": rank {rank} waited in collective {own}, and the others in {common}");
    let verdict = Verdict::new(&MISMATCH, &what, [leader, others().next()?]).blaming_ranks(&[rank], roster);
    Some(Verdict { certain: false, ..verdict })
}

/// Ranks that report no timeout. A launcher ends a host's other ranks before they can, so several may be silent.
fn silent<'a>(waits: &[&Finding], victims: &BTreeSet<u32>, first: &'a Finding, roster: &Roster) -> Option<Verdict<'a>> {
    let waiting =
        waits.iter().filter(|finding| !finding.wait.hearsay || finding.wait.enqueued > finding.wait.completed);
    let mut heard: BTreeSet<u32> = waiting.filter_map(|finding| finding.who.rank).collect();
    // A late rank finds its peers gone when it comes at last.
    if roster.ranks() as usize > heard.len() + 1 {
        heard.extend(victims);
    }
    let silent: Vec<u32> = (0..roster.ranks()).filter(|rank| !heard.contains(rank)).collect();
    if heard.is_empty() || silent.is_empty() {
        return None;
    }
    let how = "did not wait in it with the others";
    if silent.len() == 1 {
        return Some(late(&silent, how, first, roster));
    }
    let hosts_heard: BTreeSet<String> = heard.iter().filter_map(|&rank| roster.host_of(rank)).collect();
    let on_silent_host = |rank: &u32| roster.host_of(*rank).is_some_and(|host| !hosts_heard.contains(&host));
    let of_silent_hosts: Vec<u32> = silent.iter().copied().filter(on_silent_host).collect();
    let is_one_host = |ranks: &[u32]| sole(ranks.iter().map(|&rank| roster.host_of(rank))).is_some();
    let suspects =
        [of_silent_hosts, silent].into_iter().find(|ranks| is_one_host(ranks) && ranks.len() <= heard.len())?;
    Some(Verdict { certain: false, ..late(&suspects, how, first, roster) })
}

/// Where every rank says with which other it disagrees, the one that most of them name.
pub fn blame_odd_rank<'a>(verdict: Verdict<'a>, complaints: &[&Finding], roster: &Roster) -> Verdict<'a> {
    let mut times_named: BTreeMap<u32, usize> = BTreeMap::new();
    for rank in complaints.iter().filter_map(|complaint| complaint.peer.as_ref()?.parse().ok()) {
        *times_named.entry(rank).or_default() += 1;
    }
    match times_named.into_iter().find(|&(_, times)| times > 1 && 2 * times > complaints.len()) {
        Some((rank, _)) => verdict.blaming_ranks(&[rank], roster),
        // The rank that notices a mismatch need not be the one that differs.
        None => verdict.blaming_ranks(&[], roster),
    }
}
