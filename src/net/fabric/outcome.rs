//! What a run found, with hosts by name.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::blame::{Case, Judgement, Link, Side, Standard, Suspect};
use super::reading::{Fault, median};
use super::roster::{Host, Roster};
use crate::device::Hardware;
use crate::hostlist;
use crate::net::group::{Absence, Absentee};
use crate::report::Measurement;
use crate::report::plot::HeatMap;
use crate::spelling::{counted, figure};
use crate::timing::Stats;

/// A host's measurement is the time that this many bytes take.
const UNIT_BYTES: u64 = 1 << 20;

#[derive(Serialize)]
pub struct Outcome {
    pub over: &'static str,
    pub hosts: Vec<String>,
    pub rails: Vec<Rail>,
    pub expected_gb_per_s: Option<f64>,
    pub bad_hosts: Vec<String>,
    /// Why each of them is bad. A host may have several.
    pub findings: Vec<Finding>,
    /// Those that no bad host explains.
    pub bad_pairs: Vec<Pair>,
    pub pairs: Vec<Pair>,
    /// The bad hosts that a scheduler knows by name, in Slurm's form.
    pub host_list: String,
}

#[derive(Serialize)]
pub struct Rail {
    /// None for the network over which the ranks met.
    pub name: Option<String>,
    pub typical_gb_per_s: f64,
    pub typical_latency_us: f64,
    /// What is wrong with the whole rail.
    pub fault: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Charge {
    NoDevice,
    #[serde(untagged)]
    Links(Side),
    #[serde(untagged)]
    Absent(Absence),
}

#[derive(Serialize)]
pub struct Finding {
    pub host: String,
    pub rail: Option<String>,
    pub fault: Charge,
    pub gb_per_s: Option<f64>,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Good,
    Bad,
    /// It read low, but measuring it alone proved nothing, or there were too many like it to try.
    Doubtful,
}

/// One direction, at its best reading.
#[derive(Clone, Serialize)]
pub struct Pair {
    pub from: String,
    pub to: String,
    pub rail: Option<String>,
    pub gb_per_s: Option<f64>,
    pub latency_us: Option<f64>,
    pub times_measured: usize,
    pub verdict: Verdict,
    pub fault: Option<Fault>,
    pub reason: Option<String>,
}

impl Outcome {
    pub(super) fn new(
        over: &'static str,
        roster: &Roster,
        judgements: &[Judgement],
        absentees: &[Absentee],
        standard: Standard,
    ) -> Self {
        let mut outcome = Self {
            over,
            hosts: roster.hosts.iter().map(|host| host.name.clone()).collect(),
            rails: Vec::new(),
            expected_gb_per_s: standard.expected,
            bad_hosts: Vec::new(),
            findings: absences(roster, absentees),
            bad_pairs: Vec::new(),
            pairs: Vec::new(),
            host_list: String::new(),
        };
        for (rail, judgement) in judgements.iter().enumerate() {
            let name = Some(roster.rails[rail].clone()).filter(|name| !name.is_empty());
            for host in roster.hosts.iter().filter(|host| host.actor.is_some() && host.devices[rail].is_none()) {
                let (host, rail, reason) = (host.name.clone(), name.clone(), "the device is missing or down".into());
                outcome.findings.push(Finding { host, rail, fault: Charge::NoDevice, gb_per_s: None, reason });
            }
            outcome.add_rail(name, judgement);
        }
        outcome.findings.sort_by_key(|finding| finding.fault == Charge::Links(Side::Receiving));
        outcome.findings.sort_by(|a, b| hostlist::order(&a.host).cmp(&hostlist::order(&b.host)));
        outcome.bad_hosts = outcome.findings.iter().map(|finding| finding.host.clone()).collect();
        outcome.bad_hosts.dedup();
        let named = roster.hosts.iter().filter(|host| host.is_named).map(|host| &host.name);
        outcome.host_list = hostlist::compress(named.filter(|name| outcome.bad_hosts.contains(name)));
        outcome
    }

    fn add_rail(&mut self, rail: Option<String>, judgement: &Judgement) {
        let typical = judgement.typical;
        let proven: HashMap<_, _> =
            judgement.cases.iter().filter(|case| case.proven).map(|case| (case.suspect, case)).collect();
        for (&(from, to), link) in &judgement.links {
            // Where no link works, none can be told from the rest, and each has had the same answer.
            let on_its_own = typical == 0.0 || proven.contains_key(&Suspect::Pair(from, to));
            let by_hosts = [Suspect::Host(from, Side::Sending), Suspect::Host(to, Side::Receiving)];
            let verdict = match judgement.is_low(link) {
                false => Verdict::Good,
                true if on_its_own || by_hosts.iter().any(|host| proven.contains_key(host)) => Verdict::Bad,
                true => Verdict::Doubtful,
            };
            let speed = link.reading.found.as_ref().ok();
            let pair = Pair {
                from: self.hosts[from].clone(),
                to: self.hosts[to].clone(),
                rail: rail.clone(),
                gb_per_s: speed.map(|speed| speed.gb_per_s),
                latency_us: speed.map(|speed| speed.latency_us),
                times_measured: link.times,
                verdict,
                fault: link.reading.fault(),
                reason: (verdict != Verdict::Good).then(|| complaint(link, judgement)),
            };
            self.bad_pairs.extend(on_its_own.then(|| pair.clone()));
            self.pairs.push(pair);
        }
        for case in judgement.cases.iter().filter(|case| case.proven) {
            if let Suspect::Host(host, side) = case.suspect {
                let (host, rail, reason) = (self.hosts[host].clone(), rail.clone(), charge(case, side, judgement));
                let gb_per_s = Some(case.gb_per_s()).filter(|&rate| rate > 0.0);
                self.findings.push(Finding { host, rail, fault: Charge::Links(side), gb_per_s, reason });
            }
        }
        let fault = match self.expected_gb_per_s {
            _ if judgement.links.is_empty() => None,
            _ if typical == 0.0 => Some("no link works; look for a firewall, or try another --interface".to_owned()),
            Some(expected) if typical < expected => Some(format!(
                "slow everywhere: a typical link gives {} GB/s, and {expected} is expected",
                figure(typical)
            )),
            _ => None,
        };
        let speeds = judgement.links.values().filter_map(|link| link.reading.found.as_ref().ok());
        let typical_latency_us = median(speeds.map(|speed| speed.latency_us));
        self.rails.push(Rail { name: rail, typical_gb_per_s: typical, typical_latency_us, fault });
    }

    pub fn is_good(&self) -> bool {
        self.bad_hosts.is_empty() && self.bad_pairs.is_empty() && self.rails.iter().all(|rail| rail.fault.is_none())
    }

    pub fn doubtful_links(&self) -> usize {
        self.pairs.iter().filter(|pair| pair.verdict == Verdict::Doubtful).count()
    }

    /// For each host, side and rail, the times over its partners.
    pub fn measurements(&self) -> Vec<Measurement> {
        let mut times = BTreeMap::<_, Vec<f64>>::new();
        for (pair, rate) in self.pairs.iter().filter_map(|pair| Some((pair, pair.gb_per_s?))) {
            for (name, host) in [("fabric-send", &pair.from), ("fabric-receive", &pair.to)] {
                times.entry((name, host, &pair.rail)).or_default().push(UNIT_BYTES as f64 / rate / 1e3);
            }
        }
        let measurement = |((name, host, rail), times): ((_, &String, &Option<String>), _)| {
            let device = rail.as_ref().map_or(self.over.to_owned(), |rail| format!("{}/{rail}", self.over));
            Measurement::verified(name, UNIT_BYTES, UNIT_BYTES, &Hardware::on_host(&device), Stats::of(times))
                .param("host", host.as_str())
                .param("over", device)
        };
        times.into_iter().map(measurement).collect()
    }

    /// One for each rail: GB/s from the row's host to the column's, and zero for a link that failed.
    pub fn heat_maps(&self) -> Vec<HeatMap> {
        let places: HashMap<_, _> = self.hosts.iter().zip(0..).collect();
        let map = |rail: &Rail| {
            let pairs = self.pairs.iter().filter(|pair| pair.rail == rail.name);
            let cell = |pair: &Pair| (places[&pair.from], places[&pair.to], pair.gb_per_s.unwrap_or(0.0));
            let on_rail = rail.name.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
            HeatMap {
                caption: format!("GB/s{on_rail}, from the row's host to the column's"),
                labels: self.hosts.clone(),
                full: rail.typical_gb_per_s,
                cells: pairs.map(cell).collect(),
            }
        };
        self.rails.iter().map(map).collect()
    }
}

fn absences(roster: &Roster, absentees: &[Absentee]) -> Vec<Finding> {
    let absences: HashMap<_, _> = absentees.iter().map(|absentee| (absentee.rank, absentee.absence)).collect();
    let finding = |host: &Host| {
        let (rank, &absence) = host.ranks.iter().find_map(|rank| absences.get_key_value(rank))?;
        let reason = format!("rank {rank}: {absence}");
        Some(Finding { host: host.name.clone(), rail: None, fault: Charge::Absent(absence), gb_per_s: None, reason })
    };
    roster.hosts.iter().filter_map(finding).collect()
}

fn complaint(link: &Link, judgement: &Judgement) -> String {
    match &link.reading.found {
        Ok(speed) => {
            let (own, typical) = (figure(speed.gb_per_s), figure(judgement.typical));
            format!("slow, {own} GB/s where {typical} is typical")
        }
        Err(failure) => match &failure.detail {
            Some(detail) => format!("{}: {detail}", failure.fault),
            None => failure.fault.to_string(),
        },
    }
}

/// A host's middle link speaks for the rest.
fn charge(case: &Case, side: Side, judgement: &Judgement) -> String {
    let mut links = case.links.clone();
    links.sort_by(|a, b| a.reading.gb_per_s().total_cmp(&b.reading.gb_per_s()));
    let doing = match side {
        Side::Sending => "sending to",
        Side::Receiving => "receiving from",
    };
    format!("in {doing} {}: {}", counted(links.len(), "host"), complaint(&links[links.len() / 2], judgement))
}
