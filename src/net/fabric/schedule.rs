//! Who measures with whom, and when.

use std::collections::HashSet;

use super::reading::{Leg, Purpose};
use crate::data::random::bits;

/// Up to this many hosts, every pair is tested. More hosts get as many rounds as these would.
pub const ALL_PAIRS_UP_TO: usize = 64;

/// Each host takes its legs of a round in order, and has one partner throughout.
pub type Round = Vec<Leg>;

/// The pairs of each round of a round-robin tournament. The seed decides who sits where.
pub fn pairings(hosts: &[usize], all: bool, seed: u64) -> impl ExactSizeIterator<Item = Vec<(usize, usize)>> + use<> {
    let mut seats: Vec<_> = hosts.iter().copied().map(Some).collect();
    seats.sort_by_key(|host| host.map(|host| bits(seed, host as u64)));
    // Among an odd number, whoever faces the empty seat rests.
    seats.resize(hosts.len().next_multiple_of(2), None);
    let circle = seats.len().saturating_sub(1);
    let rounds = if all { circle } else { circle.min(ALL_PAIRS_UP_TO - 1) };
    (0..rounds).map(move |round| {
        let facing = (1..seats.len() / 2).map(|step| ((round + step) % circle, (round + circle - step) % circle));
        facing.chain([(round, circle)]).filter_map(|(a, b)| seats[a].zip(seats[b])).collect()
    })
}

/// Both directions of each pair, on each rail that `has(host, rail)` at both ends.
pub fn sweep_round(pairs: &[(usize, usize)], rails: usize, has: impl Fn(usize, usize) -> bool) -> Round {
    let mut legs = Vec::new();
    for &(a, b) in pairs {
        for rail in (0..rails).filter(|&rail| has(a, rail) && has(b, rail)) {
            legs.extend([(a, b), (b, a)].map(|(from, to)| Leg { from, to, rail, purpose: Purpose::Sweep }));
        }
    }
    legs
}

/// Fits `legs` into at most `most` rounds, with no host twice in one. Earlier legs get the first choice.
pub fn side_by_side(legs: impl IntoIterator<Item = Leg>, most: usize) -> Vec<Round> {
    let mut rounds = vec![(Round::new(), HashSet::new()); most];
    for leg in legs {
        if let Some((round, busy)) =
            rounds.iter_mut().find(|(_, busy)| !busy.contains(&leg.from) && !busy.contains(&leg.to))
        {
            busy.extend([leg.from, leg.to]);
            round.push(leg);
        }
    }
    rounds.into_iter().map(|(round, _)| round).filter(|round| !round.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rounds and the distinct pairs, having checked that nobody is in two pairs at once and no pair comes twice.
    fn counts(hosts: usize, all: bool) -> (usize, usize) {
        let rounds: Vec<_> = pairings(&Vec::from_iter(0..hosts), all, 7).collect();
        let mut met = HashSet::new();
        for round in &rounds {
            let busy: HashSet<_> = round.iter().flat_map(|&(a, b)| [a, b]).collect();
            assert_eq!((busy.len(), round.len()), (hosts / 2 * 2, hosts / 2));
            assert!(round.iter().all(|&(a, b)| met.insert((a.min(b), a.max(b)))));
        }
        (rounds.len(), met.len())
    }

    #[test]
    fn up_to_64_hosts_every_pair_meets_once() {
        for hosts in 2..=64 {
            assert_eq!(counts(hosts, false), (hosts.next_multiple_of(2) - 1, hosts * (hosts - 1) / 2));
        }
    }

    #[test]
    fn more_hosts_take_no_more_rounds_unless_all_are_asked_for() {
        assert_eq!(counts(1024, false), (63, 63 * 512));
        assert_eq!(counts(65, false), (63, 63 * 32));
        assert_eq!(counts(101, true), (101, 101 * 50));
    }

    #[test]
    fn the_seed_alone_decides_the_pairs() {
        let first = |seed| pairings(&Vec::from_iter(0..200), false, seed).next();
        assert_eq!(first(1), first(1));
        assert_ne!(first(1), first(2));
    }
}
