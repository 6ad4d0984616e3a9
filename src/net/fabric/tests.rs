//! The schedule and the blame on simulated fleets, with planted faults and noise.

use super::blame::{Side, Standard};
use super::inquiry::{judge, next_rounds};
use super::outcome::{Charge, Outcome, Verdict};
use super::reading::{Fault, Leg, Purpose, Reading, Speed};
use super::roster::Roster;
use super::schedule::{pairings, sweep_round};
use super::transport::Equipment;
use crate::data::random::bits;

const STANDARD: Standard = Standard { tolerance: 0.3, expected: None };

/// The share of the full 25 GB/s that a leg gets before noise.
type Truth<'a> = &'a dyn Fn(&Leg) -> Result<f64, Fault>;

struct Fleet {
    hosts: usize,
    rails: usize,
    seed: u64,
    standard: Standard,
    /// A host that mostly waits for a CPU as it sends.
    starved: Option<usize>,
}

impl Fleet {
    fn of(hosts: usize) -> Self {
        Self { hosts, rails: 1, seed: 0, standard: STANDARD, starved: None }
    }

    /// Every reading is up to a tenth low, and one in 30 meets other traffic that takes up to 80% more.
    fn read(&self, leg: Leg, serial: usize, truth: Truth) -> Reading {
        let draw = |nth: u64| (bits(self.seed, 3 * serial as u64 + nth) >> 11) as f64 / (1u64 << 53) as f64;
        let noise = (1.0 - 0.1 * draw(0)) * if draw(1) < 1.0 / 30.0 { 1.0 - 0.8 * draw(2) } else { 1.0 };
        let starved = if Some(leg.from) == self.starved { 0.6 } else { 0.0 };
        let speed = |share: f64| Speed { gb_per_s: 25.0 * share * noise, latency_us: 2.0, starved };
        Reading { leg, found: truth(&leg).map(speed).map_err(Into::into) }
    }

    /// The outcome, and how many legs came one after another.
    fn run(&self, truth: Truth) -> (Outcome, usize) {
        let Self { hosts, rails, seed, standard, .. } = *self;
        let sweep = pairings(&Vec::from_iter(0..hosts), false, seed);
        let mut legs_in_turn = 2 * rails * sweep.len();
        let mut rounds: Vec<_> = sweep.map(|pairs| sweep_round(&pairs, rails, |_, _| true)).collect();
        let mut readings = Vec::new();
        for pass in 0.. {
            rounds.concat().into_iter().for_each(|leg| readings.push(self.read(leg, readings.len(), truth)));
            rounds = next_rounds(&judge(&readings, hosts, rails, standard), pass);
            legs_in_turn += rounds.len();
            if rounds.is_empty() {
                break;
            }
            assert!(
                rounds.iter().all(|round| round.len() == 1 || round.iter().all(|leg| leg.purpose == Purpose::Again))
            );
        }
        let names: Vec<_> = (0..hosts).map(|host| Some(format!("n{host}"))).collect();
        let equipment = Equipment { devices: (0..rails).map(|rail| format!("ib{rail}")).collect(), cpus: 1 };
        let roster = Roster::new(&names, &vec![Some(equipment); hosts]);
        (Outcome::new("tcp", &roster, &judge(&readings, hosts, rails, standard), &[], standard), legs_in_turn)
    }

    /// Such as `n1> >n2 n3>n4`: a sender, a receiver and a pair.
    fn blames(&self, truth: Truth) -> String {
        blamed(&self.run(truth).0)
    }
}

fn blamed(outcome: &Outcome) -> String {
    let hosts = outcome.findings.iter().map(|finding| match finding.fault {
        Charge::Links(Side::Sending) => format!("{}>", finding.host),
        _ => format!(">{}", finding.host),
    });
    let pairs = outcome.bad_pairs.iter().map(|pair| format!("{}>{}", pair.from, pair.to));
    hosts.chain(pairs).collect::<Vec<_>>().join(" ")
}

fn halved_if(is_slow: bool) -> Result<f64, Fault> {
    Ok(if is_slow { 0.5 } else { 1.0 })
}

#[test]
fn among_1024_hosts_the_planted_faults_are_named_and_no_others() {
    let pairs = pairings(&Vec::from_iter(0..1024), false, 0).nth(9).unwrap();
    let (slow, dead) = (pairs[100], pairs[200]);
    let (outcome, legs_in_turn) = Fleet::of(1024).run(&|&Leg { from, to, .. }| match (from, to) {
        (1000, _) | (_, 1000) => Err(Fault::DropsLargePackets),
        link if link == dead => Err(Fault::Dead),
        link => halved_if(from == 0 || to == 0 || from == 17 || to == 512 || link == slow),
    });
    let mut pairs = [slow, dead];
    pairs.sort();
    let pairs = pairs.map(|(from, to)| format!("n{from}>n{to}")).join(" ");
    assert_eq!(blamed(&outcome), format!("n0> >n0 n17> >n512 n1000> >n1000 {pairs}"));
    assert_eq!(outcome.host_list, "n[0,17,512,1000]");
    assert!(outcome.pairs.iter().all(|pair| pair.verdict != Verdict::Doubtful));
    // At half a second each, that is two minutes.
    assert!(legs_in_turn <= 240, "{legs_in_turn}");
}

#[test]
fn healthy_fleets_name_nobody() {
    for (hosts, runs) in [(2, 200), (3, 200), (4, 100), (8, 50), (64, 2)] {
        for seed in 0..runs {
            assert_eq!(Fleet { seed, ..Fleet::of(hosts) }.blames(&|_| Ok(1.0)), "", "{hosts} hosts, seed {seed}");
        }
    }
}

#[test]
fn half_speed_is_charged_to_the_right_side_or_pair() {
    for (hosts, seed) in [3, 4, 5, 8, 13].into_iter().flat_map(|hosts| (0..20).map(move |seed| (hosts, seed))) {
        let fleet = Fleet { seed, ..Fleet::of(hosts) };
        let found = [
            fleet.blames(&|leg| halved_if(leg.from == 0)),
            fleet.blames(&|leg| halved_if(leg.to == 2)),
            fleet.blames(&|leg| halved_if(leg.from == 1 || leg.to == 1)),
            fleet.blames(&|leg| halved_if((leg.from, leg.to) == (2, 0))),
        ];
        assert_eq!(found, ["n0>", ">n2", "n1> >n1", "n2>n0"], "{hosts} hosts, seed {seed}");
    }
}

#[test]
fn a_host_is_not_named_where_the_evidence_fits_another_as_well() {
    assert_eq!(Fleet::of(2).blames(&|leg| halved_if(leg.from == 0)), "n0>n1");
    assert_eq!(Fleet::of(4).blames(&|leg| halved_if(leg.from == 0 && leg.to != 3)), "n0>n1 n0>n2");
    let (split, _) = Fleet::of(8).run(&|leg| halved_if(leg.from / 4 != leg.to / 4));
    assert_eq!((split.bad_hosts.len(), split.bad_pairs.len()), (0, 32));
    let (dead, _) = Fleet::of(4).run(&|_| Err(Fault::Dead));
    assert!(dead.bad_hosts.is_empty() && dead.rails[0].fault.is_some());
}

#[test]
fn half_of_the_hosts_may_be_bad() {
    let (outcome, _) = Fleet::of(8).run(&|leg| halved_if(leg.from < 4 || leg.to < 4));
    assert_eq!((&*outcome.host_list, outcome.bad_pairs.len()), ("n[0-3]", 0));
}

#[test]
fn what_is_slow_only_in_company_or_when_all_are_is_not_blamed() {
    let is_n3 = |leg: &Leg| leg.from == 3 && leg.purpose != Purpose::Alone;
    assert_eq!(Fleet::of(8).blames(&|leg| halved_if(is_n3(leg))), "");
    let (outcome, _) = Fleet::of(8).run(&|leg| halved_if(leg.from == 3 || leg.purpose != Purpose::Sweep));
    assert!(outcome.is_good() && outcome.pairs.iter().any(|pair| pair.verdict == Verdict::Doubtful));
}

#[test]
fn what_a_want_of_cpus_explains_is_not_blamed() {
    let starved = Fleet { starved: Some(3), ..Fleet::of(4) };
    assert_eq!(starved.blames(&|leg| Ok(if leg.from == 3 { 0.55 } else { 1.0 })), "");
    assert_eq!(starved.blames(&|leg| Ok(if leg.from == 3 { 0.1 } else { 1.0 })), "n3>");
}

#[test]
fn wrong_bytes_are_not_excused_by_a_later_success() {
    let once = |leg: &Leg| (leg.from, leg.to, leg.purpose) == (1, 2, Purpose::Sweep);
    assert_eq!(Fleet::of(4).blames(&|leg| if once(leg) { Err(Fault::WrongBytes) } else { Ok(1.0) }), "n1>n2");
}

#[test]
fn rails_are_judged_apart() {
    let truth = |leg: &Leg| Ok(if leg.rail == 0 { 0.1 } else { 1.0 } * halved_if(leg.rail == 2 && leg.to == 5)?);
    let (outcome, _) = Fleet { rails: 3, ..Fleet::of(8) }.run(&truth);
    assert_eq!((&*blamed(&outcome), outcome.findings[0].rail.as_deref()), (">n5", Some("ib2")));
}

#[test]
fn an_expected_speed_fails_the_fabric_or_the_few_that_miss_it() {
    let expecting = |gb_per_s| Fleet { standard: Standard { expected: Some(gb_per_s), ..STANDARD }, ..Fleet::of(8) };
    let (slow, _) = expecting(40.0).run(&|_| Ok(1.0));
    assert!(!slow.is_good() && blamed(&slow).is_empty());
    assert_eq!(expecting(21.0).blames(&|leg| Ok(if leg.from == 6 { 0.82 } else { 1.0 })), "n6>");
}
