//! Whom a stall is to be blamed on.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Status};
use crate::hostlist;
use crate::net::group::agreement::first_complaint;
use crate::net::group::{Absence, Absentee, Meeting};

/// A message lists this many runs of ranks, and counts the rest.
const MOST_LISTED: usize = 16;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Alarm {
    /// A rank has an error of its own.
    Failure,
    /// A rank has ended.
    Loss,
    Stall(Duration),
    /// A stall, and `--timeout` is about to run out.
    Timeout,
}

#[derive(Serialize, Deserialize)]
pub struct Testimony {
    pub host: String,
    pub steps: u64,
    /// Whether it sleeps where a waiting rank would spin.
    pub sleeps: bool,
    pub doing: String,
    pub failure: Option<Error>,
}

pub fn reach(
    alarm: Alarm,
    meeting: &Meeting,
    testimonies: Vec<Option<Testimony>>,
    absent: &[(usize, Absence)],
) -> Error {
    meeting.learn_hosts(testimonies.iter().map(|testimony| Some(testimony.as_ref()?.host.clone())).collect());
    let hosts = meeting.hosts();
    // A rank that is lost makes the others fail too.
    if absent.iter().all(|&(_, absence)| absence == Absence::NeverCame) {
        let failures = testimonies.iter().map(|testimony| testimony.as_ref()?.failure.clone()).collect();
        if let Some(error) = first_complaint(failures, |rank| hosts[rank].as_deref().unwrap_or_default()) {
            return error;
        }
    }
    let furthest = testimonies.iter().flatten().max_by_key(|testimony| testimony.steps);
    let doing = furthest.map_or("starting", |testimony| &testimony.doing);
    let (status, what) = match alarm {
        Alarm::Stall(limit) => (Status::Failed, format!("no progress for {}", seconds(limit))),
        Alarm::Timeout => (Status::TimedOut, "timed out".to_owned()),
        Alarm::Failure | Alarm::Loss => (Status::Failed, "the run broke off".to_owned()),
    };
    let culprits = if absent.is_empty() { laggards(&testimonies) } else { absent.to_vec() };
    let culprits: Vec<_> =
        culprits.into_iter().map(|(rank, absence)| Absentee { rank, host: hosts[rank].clone(), absence }).collect();
    let (finding, hint) = match meeting.trouble() {
        Some(trouble) => (
            format!("rank {} cannot reach the meeting at {trouble}", meeting.rank()),
            "see that rank 0 has started, that its host's name resolves, and that no firewall or program has the port",
        ),
        None if culprits.is_empty() => {
            ("every rank arrived, and none came through".to_owned(), "`hpcx fabric` tests the links between the hosts")
        }
        None => (name(&culprits), "`hpcx check` tests a host, and `hpcx fabric` the links to it"),
    };
    Error::with_status(status, format!("{what} while {doing}: {finding}")).hint(hint)
}

fn seconds(limit: Duration) -> String {
    format!("{} s", limit.as_secs_f64())
}

/// The ranks that are furthest behind: those between may only be waiting for them.
fn laggards(testimonies: &[Option<Testimony>]) -> Vec<(usize, Absence)> {
    let progress = |testimony: &Testimony| (testimony.steps, !testimony.sleeps);
    let each = || testimonies.iter().enumerate().filter_map(|(rank, said)| Some((rank, progress(said.as_ref()?))));
    let least = each().map(|(_, progress)| progress).min();
    if least == each().map(|(_, progress)| progress).max() {
        return Vec::new();
    }
    each().filter(|&(_, progress)| Some(progress) == least).map(|(rank, _)| (rank, Absence::Late)).collect()
}

/// Such as `rank 2 on n3 did not arrive (ended)`.
fn name(culprits: &[Absentee]) -> String {
    let mut by_absence = BTreeMap::<Absence, Vec<&Absentee>>::new();
    culprits.iter().for_each(|culprit| by_absence.entry(culprit.absence).or_default().push(culprit));
    let spell = |(absence, culprits): (Absence, Vec<&Absentee>)| {
        let hosts = hostlist::compress(culprits.iter().filter_map(|culprit| culprit.host.as_ref()));
        let place = if hosts.is_empty() { hosts } else { format!(" on {hosts}") };
        let ranks: Vec<_> = culprits.iter().map(|culprit| culprit.rank).collect();
        format!("{}{place} did not arrive ({absence})", list(&ranks))
    };
    by_absence.into_iter().map(spell).collect::<Vec<_>>().join("; ")
}

/// Such as `ranks 1, 2, 8-15`.
fn list(ranks: &[usize]) -> String {
    let runs: Vec<_> = ranks.chunk_by(|a, b| a + 1 == *b).collect();
    let spell = |run: &&[usize]| match run {
        [first, _, _, .., last] => format!("{first}-{last}"),
        few => few.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
    };
    let listed = runs.iter().take(MOST_LISTED).map(spell).collect::<Vec<_>>().join(", ");
    match runs.iter().skip(MOST_LISTED).map(|run| run.len()).sum::<usize>() {
        _ if ranks.len() == 1 => format!("rank {listed}"),
        0 => format!("ranks {listed}"),
        more => format!("ranks {listed} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn behind(ranks: &[(u64, bool)]) -> Vec<usize> {
        let said =
            |&(steps, sleeps)| Some(Testimony { host: "".into(), steps, sleeps, doing: "".into(), failure: None });
        laggards(&ranks.iter().map(said).collect::<Vec<_>>()).into_iter().map(|(rank, _)| rank).collect()
    }

    #[test]
    fn only_those_furthest_behind_are_named() {
        assert_eq!(behind(&[(9, false), (7, false), (8, true), (7, false)]), [1, 3]);
        assert_eq!(behind(&[(7, false), (7, true), (7, false)]), [1]);
        assert!(behind(&[(7, true), (7, true)]).is_empty() && behind(&[(7, false), (7, false)]).is_empty());
    }

    #[test]
    fn many_culprits_make_a_short_message() {
        let culprit = |rank: usize| {
            let absence = if rank == 1 { Absence::Silent } else { Absence::NeverCame };
            Absentee { rank, host: Some(format!("n{}", rank / 4)), absence }
        };
        assert_eq!(
            name(&[1, 4, 5, 8, 9, 10, 11].map(culprit)),
            "ranks 4, 5, 8-11 on n[1-2] did not arrive (never joined); rank 1 on n0 did not arrive (frozen or cut off)"
        );
        assert!(list(&(0..100).map(|rank| 2 * rank).collect::<Vec<_>>()).ends_with("30 and 84 more"));
    }
}
