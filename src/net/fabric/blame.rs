//! Which hosts and links the readings of one rail speak against.
//!
//! Other traffic and busy CPUs only ever slow a link, so each link counts at its best reading.

use std::collections::BTreeMap;

use serde::Serialize;

use super::reading::{Fault, Leg, Purpose, Reading, median, quantile};

/// A host is a suspect if at least this many of its links are low, and at least this share of them.
const FEWEST_LINKS: usize = 2;
const SHARE_OF_LINKS: f64 = 0.75;
/// How often a suspect must read low alone. Fewer will do where chance is no explanation: see [`Case::tries_due`].
const TRIES: usize = 4;
const TRIES_IF_PLAIN: usize = 2;
const PLAINLY_LOW: f64 = 0.1;
const PLAINLY_MANY: usize = 12;
/// Waiting for a CPU is no excuse for getting less than this share of what the controls get.
const BEYOND_EXCUSE: f64 = 1.0 / 3.0;

#[derive(Clone, Copy)]
pub struct Standard {
    /// The share by which a link may fall short of the typical one.
    pub tolerance: f64,
    /// GB/s.
    pub expected: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Sending,
    Receiving,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Sending, Self::Receiving];

    /// The host on this side of `leg`, and then its partner.
    pub fn ends(self, leg: &Leg) -> (usize, usize) {
        match self {
            Self::Sending => (leg.from, leg.to),
            Self::Receiving => (leg.to, leg.from),
        }
    }
}

/// All that is known of one direction between two hosts.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    /// The best reading, unless one had wrong bytes, which no later success excuses.
    pub reading: &'a Reading,
    /// GB/s in the sweep.
    pub at_first: f64,
    pub times: usize,
    pub times_alone: usize,
    /// The lowest GB/s that it read alone, allowing for ends that had to wait for a CPU.
    pub at_most: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Suspect {
    Host(usize, Side),
    Pair(usize, usize),
}

pub struct Case<'a> {
    pub suspect: Suspect,
    /// The low links that speak against it.
    pub links: Vec<Link<'a>>,
    /// How many more times it must be measured alone.
    pub tries_due: usize,
    /// It read low each time, not for want of a CPU, and a healthy link measured in between did not.
    pub proven: bool,
}

/// The GB/s that a suspect is held against, which follow from the controls.
struct BarsAlone {
    low: f64,
    low_unstarved: f64,
    beyond_excuse: f64,
}

pub struct Judgement<'a> {
    pub links: BTreeMap<(usize, usize), Link<'a>>,
    /// GB/s of a healthy link in the sweep. Zero if no link works.
    pub typical: f64,
    /// A link below this many GB/s is low.
    pub bar: f64,
    /// Hosts, then the pairs that no host explains, each with the worst first.
    pub cases: Vec<Case<'a>>,
}

impl<'a> Judgement<'a> {
    /// `readings` are of one rail, among `hosts` hosts.
    pub fn of(readings: &[&'a Reading], hosts: usize, standard: Standard) -> Self {
        let links = best_of_each(readings);
        let typical = typical(&links, hosts);
        // A fabric that misses the expected speed everywhere is no host's fault.
        let expected = standard.expected.filter(|&expected| expected <= typical).unwrap_or(0.0);
        let bar_for = |healthy: f64| expected.max(healthy * (1.0 - standard.tolerance));
        let mut judgement = Self { links, typical, bar: bar_for(typical), cases: Vec::new() };
        if typical == 0.0 {
            return judgement;
        }
        let controls = || readings.iter().filter(|reading| reading.leg.purpose == Purpose::Control);
        let control = median(controls().map(|reading| reading.gb_per_s()));
        let alone = BarsAlone {
            low: bar_for(control),
            low_unstarved: bar_for(median(controls().map(|reading| reading.gb_per_s_unstarved()))),
            beyond_excuse: BEYOND_EXCUSE * control,
        };
        let mut suspects = Side::BOTH.map(|side| judgement.suspect_hosts(side, hosts)).concat();
        suspects.extend(judgement.unexplained(&suspects, hosts));
        judgement.cases = suspects.into_iter().map(|(who, links)| Case::new(who, links, typical, &alone)).collect();
        let is_pair = |case: &Case| matches!(case.suspect, Suspect::Pair(..));
        judgement.cases.sort_by(|a, b| is_pair(a).cmp(&is_pair(b)).then(a.gb_per_s().total_cmp(&b.gb_per_s())));
        judgement
    }

    pub fn is_low(&self, link: &Link) -> bool {
        link.reading.found.is_err() || link.reading.gb_per_s() < self.bar
    }

    /// A link is evidence on a host only if the partner has shown, with some host, that it can do its part.
    fn suspect_hosts(&self, side: Side, hosts: usize) -> Vec<(Suspect, Vec<Link<'a>>)> {
        let (mut able, mut cleared) = (vec![false; hosts], vec![false; hosts]);
        for link in self.links.values().filter(|link| !self.is_low(link)) {
            let (host, partner) = side.ends(&link.reading.leg);
            able[partner] = true;
            cleared[host] |= link.reading.leg.purpose == Purpose::Alone;
        }
        let mut evidence = vec![Vec::new(); hosts];
        for link in self.links.values() {
            let (host, partner) = side.ends(&link.reading.leg);
            if able[partner] && !cleared[host] {
                evidence[host].push(link);
            }
        }
        let suspect = |(host, all): (usize, Vec<&Link<'a>>)| {
            let low: Vec<_> = all.iter().filter(|link| self.is_low(link)).map(|&&link| link).collect();
            let enough = low.len() >= FEWEST_LINKS && low.len() as f64 >= SHARE_OF_LINKS * all.len() as f64;
            enough.then_some((Suspect::Host(host, side), low))
        };
        evidence.into_iter().enumerate().filter_map(suspect).collect()
    }

    fn unexplained(&self, suspects: &[(Suspect, Vec<Link>)], hosts: usize) -> Vec<(Suspect, Vec<Link<'a>>)> {
        let (mut sends_badly, mut receives_badly) = (vec![false; hosts], vec![false; hosts]);
        for (suspect, _) in suspects {
            match *suspect {
                Suspect::Host(host, Side::Sending) => sends_badly[host] = true,
                Suspect::Host(host, Side::Receiving) => receives_badly[host] = true,
                Suspect::Pair(..) => {}
            }
        }
        let low = self.links.iter().filter(|(_, link)| self.is_low(link));
        low.filter(|((from, to), _)| !sends_badly[*from] && !receives_badly[*to])
            .map(|(&(from, to), &link)| (Suspect::Pair(from, to), vec![link]))
            .collect()
    }
}

impl<'a> Case<'a> {
    fn new(suspect: Suspect, links: Vec<Link<'a>>, typical: f64, alone: &BarsAlone) -> Self {
        let mut case = Self { suspect, links, tries_due: 0, proven: false };
        let gb_per_s = case.gb_per_s();
        let is_plain = gb_per_s < PLAINLY_LOW * typical || case.links.len() >= PLAINLY_MANY;
        let tries: usize = case.links.iter().map(|link| link.times_alone).sum();
        case.tries_due = if is_plain { TRIES_IF_PLAIN } else { TRIES }.saturating_sub(tries);
        let is_unexcused =
            gb_per_s < alone.beyond_excuse || case.links.iter().any(|link| link.at_most < alone.low_unstarved);
        let is_slow = gb_per_s < alone.low && is_unexcused;
        case.proven = case.tries_due == 0 && (gb_per_s == 0.0 || is_slow);
        case
    }

    pub fn gb_per_s(&self) -> f64 {
        median(self.links.iter().map(|link| link.reading.gb_per_s()))
    }
}

fn best_of_each<'a>(readings: &[&'a Reading]) -> BTreeMap<(usize, usize), Link<'a>> {
    let is_corrupt = |reading: &Reading| reading.fault() == Some(Fault::WrongBytes);
    let weight = |reading: &Reading| (is_corrupt(reading), reading.gb_per_s(), reading.fault());
    let mut links = BTreeMap::new();
    for &reading in readings.iter().filter(|reading| reading.leg.purpose != Purpose::Control || is_corrupt(reading)) {
        let Leg { from, to, purpose, .. } = reading.leg;
        let link = links.entry((from, to)).or_insert(Link {
            reading,
            at_first: 0.0,
            times: 0,
            times_alone: 0,
            at_most: f64::INFINITY,
        });
        if weight(reading) > weight(link.reading) {
            link.reading = reading;
        }
        if purpose == Purpose::Sweep {
            link.at_first = reading.gb_per_s();
        }
        link.times += 1;
        if purpose == Purpose::Alone {
            link.times_alone += 1;
            link.at_most = link.at_most.min(reading.gb_per_s_unstarved());
        }
    }
    links
}

/// What the middle host gets on its better links. The median link would not do: one bad host of three spoils most.
fn typical(links: &BTreeMap<(usize, usize), Link>, hosts: usize) -> f64 {
    let mut rates = vec![Vec::new(); hosts];
    for (&(from, to), link) in links.iter().filter(|(_, link)| link.at_first > 0.0) {
        rates[from].push(link.at_first);
        rates[to].push(link.at_first);
    }
    median(rates.into_iter().filter(|rates| !rates.is_empty()).map(|rates| quantile(rates, 0.75)))
}
