//! Naming the ranks that are slow, and not those that only wait for them.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::Broadcaster;
use crate::error::Result;
use crate::net::group::{Agreement, Layout};
use crate::process::phase;
use crate::timing::Stats;

/// A slow rank takes this many times as long as the typical one. A tree's deepest leaf takes twice as long.
const SLOW_RATIO: f64 = 3.0;
/// And this many microseconds longer: with a CPU for each rank, and without.
const SLOW_MARGIN_US: [f64; 2] = [10.0, 1000.0];
/// And it does so over at least this many iterations, at this many sizes or all of them.
const SLOW_ITERATIONS: usize = 5;
const SLOW_SIZES: usize = 3;

/// The test of a pair of hosts is this many round trips, of at most this many bytes.
const ROUND_TRIPS: usize = 5;
const LONGEST_TRIP: usize = 1 << 20;
/// With more suspects than this, the search is a job for `fabric`.
const MOST_SUSPECT_HOSTS: usize = 16;

/// The figures are those of the largest size at which the rank was slow.
#[derive(Serialize)]
pub struct SlowRank {
    pub rank: usize,
    pub host: String,
    pub bytes: u64,
    pub median_us: f64,
    pub typical_us: f64,
}

/// One rank's own times at one size.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Own {
    p25_us: f64,
    median_us: f64,
}

/// The sizes at which each rank was slow.
#[derive(Default)]
pub struct Sightings(BTreeMap<usize, Vec<SlowRank>>);

impl Sightings {
    pub fn add(&mut self, ranks: &mut dyn Broadcaster, size: usize, mine: &Stats) -> Result<()> {
        if mine.samples >= SLOW_ITERATIONS as u64 {
            let owns = ranks.group().exchange(&Own { p25_us: mine.p25_us, median_us: mine.median_us })?;
            for slow in slow_ranks(ranks.layout(), size, &owns) {
                self.0.entry(slow.rank).or_default().push(slow);
            }
        }
        Ok(())
    }

    /// The ranks that were slow at enough of `sizes`, and are to blame for it; then how many others were slow.
    ///
    /// A rank waits for every host between it and the root, so its lateness is no evidence against its own.
    pub fn blame(self, ranks: &mut dyn Broadcaster, sizes: usize) -> Result<(Vec<SlowRank>, usize)> {
        let persistent = self.0.into_values().filter(|sightings| sightings.len() >= SLOW_SIZES.min(sizes));
        let suspects: Vec<_> = persistent.filter_map(|mut sightings| sightings.pop()).collect();
        if ranks.layout().host_count() == 1 {
            return Ok((suspects, 0));
        }
        let mut guilty = BTreeMap::new();
        for suspect in &suspects {
            if !guilty.contains_key(&suspect.host) && guilty.len() < MOST_SUSPECT_HOSTS {
                guilty.insert(suspect.host.clone(), is_slow_alone(ranks, suspect, &suspects)?);
            }
        }
        let (blamed, others): (Vec<_>, Vec<_>) =
            suspects.into_iter().partition(|suspect| guilty.get(&suspect.host) == Some(&true));
        let unexplained = if blamed.is_empty() { others.len() } else { 0 };
        Ok((blamed, unexplained))
    }
}

/// Whether the suspect's host is slow with each of two others, which are quick with each other.
fn is_slow_alone(ranks: &mut dyn Broadcaster, suspect: &SlowRank, suspects: &[SlowRank]) -> Result<bool> {
    let Some([first, second]) = witnesses(ranks.layout(), suspect, suspects) else {
        return Ok(false);
    };
    phase("testing pairs of hosts");
    let (length, oversubscribed) = (LONGEST_TRIP.min(suspect.bytes as usize), ranks.layout().oversubscribed);
    let mut time = |pair| -> Result<Stats> {
        // The first trip makes the connection.
        let trips = (0..=ROUND_TRIPS).map(|_| Ok(ranks.time_round_trip(pair, length)?.as_secs_f64() * 1e6));
        let mine = trips.collect::<Result<Vec<_>>>()?;
        Ok(Stats::of(ranks.group().maximum(&mine[1..])?))
    };
    let limit = slow_above(time([first, second])?.median_us, oversubscribed);
    Ok(time([first, suspect.rank])?.p25_us > limit && time([second, suspect.rank])?.p25_us > limit)
}

/// Ranks of two other hosts, and of unsuspected ones if there are any.
fn witnesses(layout: &Layout, suspect: &SlowRank, suspects: &[SlowRank]) -> Option<[usize; 2]> {
    let suspected: HashSet<_> = suspects.iter().map(|suspect| &suspect.host).collect();
    let mut seen = HashSet::from([&suspect.host]);
    let mut others: Vec<_> = (0..layout.ranks).filter(|&rank| seen.insert(&layout.hosts[rank])).collect();
    others.sort_by_key(|&rank| suspected.contains(&layout.hosts[rank]));
    others.first_chunk().copied()
}

fn slow_above(typical_us: f64, oversubscribed: bool) -> f64 {
    (SLOW_RATIO * typical_us).max(typical_us + SLOW_MARGIN_US[usize::from(oversubscribed)])
}

/// The receivers that are far behind the typical one in three iterations out of four. The root is
/// left out: it either waits for nobody or for everybody.
fn slow_ranks(layout: &Layout, size: usize, owns: &[Own]) -> Vec<SlowRank> {
    let receivers = || owns.iter().enumerate().filter(|&(rank, _)| rank != layout.root);
    let mut medians: Vec<f64> = receivers().map(|(_, own)| own.median_us).collect();
    medians.sort_unstable_by(f64::total_cmp);
    let Some(&typical_us) = medians.get(medians.len().saturating_sub(1) / 2) else {
        return Vec::new();
    };
    let limit = slow_above(typical_us, layout.oversubscribed);
    let describe = |(rank, own): (usize, &Own)| {
        let host = layout.hosts[rank].clone();
        SlowRank { rank, host, bytes: size as u64, median_us: own.median_us, typical_us }
    };
    receivers().filter(|(_, own)| own.p25_us > limit).map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_receiver_that_is_nearly_always_far_behind_is_slow() {
        let slow = |oversubscribed, times: &[(f64, f64)]| {
            let hosts = (0..times.len()).map(|rank| format!("node{rank}")).collect();
            let layout = Layout { ranks: times.len(), backend: "mpi", library: None, root: 0, hosts, oversubscribed };
            let own = |&(p25_us, median_us)| Own { p25_us, median_us };
            let owns: Vec<Own> = times.iter().map(own).collect();
            slow_ranks(&layout, 8, &owns).into_iter().map(|slow| slow.host).collect::<Vec<_>>()
        };
        let times = [(900.0, 900.0), (9.0, 10.0), (80.0, 90.0), (10.0, 90.0), (9.0, 10.0), (20.0, 20.0)];
        assert_eq!(slow(false, &times), ["node2"]);
        assert!(slow(true, &times).is_empty());
        assert!(slow(false, &times[..1]).is_empty() && slow(false, &times[1..3]).is_empty());
        assert!(slow(false, &[(0.1, 0.1), (0.2, 0.2), (5.0, 5.0)]).is_empty());
    }
}
