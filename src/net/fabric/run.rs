//! One rank's way through a run.
//!
//! Each rank keeps the readings of what it received, and hands in all of them for every decision.
//! So no rank holds anything that the others need, and any may be lost.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::blame::Standard;
use super::inquiry::{judge, next_rounds};
use super::nccl::Nccl;
use super::network::Network;
use super::outcome::Outcome;
use super::reading::{Failure, Fault, Leg, Reading, Speed};
use super::roster::Roster;
use super::schedule::{Round, pairings, sweep_round};
use super::tcp::Tcp;
use super::transport::{Equipment, Seen, Transport, Turn};
use super::ucx::Ucx;
use crate::data::random::bits;
use crate::error::{Context, Error, Result, Status, bail};
use crate::hostlist;
use crate::net::group::{Absence, Meeting, Terms, Venue};
use crate::net::ucx::WorkerCommand;
use crate::process;
use crate::sink::{Quiet, Sink, Unit};

/// A rank whose process says nothing for this long is lost.
const SILENCE: Duration = Duration::from_secs(6);
/// How long a live rank may take over what is no leg: loading a library, judging, printing.
const CHORES: Duration = Duration::from_secs(60);
/// The rails share a direction's duration, but none gets less than this.
const SHORTEST_LEG: Duration = Duration::from_millis(50);

pub enum Over {
    Tcp { streams: Option<usize> },
    Ucx(WorkerCommand),
    Nccl(WorkerCommand),
}

impl Over {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Tcp { .. } => "tcp",
            Self::Ucx(_) => "ucx",
            Self::Nccl(_) => "nccl",
        }
    }
}

pub struct Job {
    pub over: Over,
    pub networks: Vec<Network>,
    /// Of each direction of a pair.
    pub duration: Duration,
    /// How long to wait for ranks to start.
    pub arrival: Duration,
    pub all: bool,
    pub seed: u64,
    pub standard: Standard,
}

/// How the run ended for this rank.
pub enum Ending {
    /// It speaks for the run, or for itself if it was cut off.
    Speaks(Result<Box<Outcome>>),
    Follows(Status),
}

struct Rank<'a> {
    job: &'a Job,
    meeting: &'a Meeting,
    roster: Roster,
    transport: Box<dyn Transport + 'a>,
    /// The host that it acts for.
    own: Option<usize>,
    /// What only this run's ranks know.
    secret: u64,
    rounds_done: u64,
    readings: Vec<Reading>,
}

impl Job {
    /// No rank leaves before `finish` has returned on all, since a launcher may end the job when one does.
    pub fn run(&self, venue: Venue, sink: &dyn Sink, finish: impl FnOnce(Ending) -> Status) -> Result<Status> {
        let meeting = Meeting::join(venue, Terms { purpose: "fabric", arrival: self.arrival, silence: SILENCE })?;
        let status = finish(match self.take_part(&meeting, sink) {
            Ok(ending) => ending,
            // The others have dropped it, and name it.
            Err(_) if !meeting.members().contains(&meeting.rank()) => return Ok(Status::No),
            Err(error) if meeting.leads() => Ending::Speaks(Err(error)),
            Err(error) => Ending::Follows(error.status),
        });
        let _ = meeting.decide(&(), CHORES, |_| ());
        Ok(status)
    }

    fn open(&self, meeting: &Meeting) -> Result<(Box<dyn Transport + '_>, Equipment)> {
        let mut transport: Box<dyn Transport> = match &self.over {
            Over::Tcp { streams } => Box::new(Tcp::new(&self.networks, meeting.own_address(), *streams)?),
            Over::Ucx(command) => Box::new(Ucx::new(command, &self.networks)),
            Over::Nccl(command) => Box::new(Nccl::new(&command.0, &self.networks, meeting.rank())?),
        };
        let equipment = Equipment { devices: transport.devices()?, cpus: process::threads() };
        Ok((transport, equipment))
    }

    fn take_part(&self, meeting: &Meeting, sink: &dyn Sink) -> Result<Ending> {
        self.require_same_schedule(meeting)?;
        let opened = self.open(meeting);
        let equipment = opened.as_ref().map(|(_, equipment)| equipment.clone()).map_err(Error::clone);
        let (roster, secret) = agree(meeting, &equipment, CHORES, |all| {
            (Roster::new(&meeting.hosts(), &all), RandomState::new().hash_one(()))
        })?;
        if roster.rails.is_empty() {
            return Err(self.no_devices());
        }
        let sink = if meeting.leads() { sink } else { &Quiet };
        if roster.on_one_host {
            sink.warn("all ranks are on one host, so each stands for a host and no cable is tested");
        }
        let own = roster.hosts.iter().position(|host| host.actor == Some(meeting.rank()));
        let (transport, readings) = (opened?.0, Vec::new());
        let mut rank = Rank { job: self, meeting, roster, transport, own, secret, rounds_done: 0, readings };
        rank.sweep(sink)?;
        rank.inquire(sink)
    }

    /// Ranks that were started by hand with other flags would miss each other, and blame the links.
    fn require_same_schedule(&self, meeting: &Meeting) -> Result<()> {
        let own = (self.over.name().to_owned(), self.all, self.seed, self.duration);
        let all_alike = |all: Vec<Option<_>>| all.iter().flatten().all(|other| *other == own);
        if !agree(meeting, &Ok(own.clone()), CHORES, all_alike)? {
            bail!("the ranks differ in --over, --all, --seed or --duration"; "start each with the same flags");
        }
        Ok(())
    }

    fn no_devices(&self) -> Error {
        let names: Vec<_> = self.networks.iter().map(Network::to_string).collect();
        let names = if names.is_empty() { "any".to_owned() } else { names.join(" or ") };
        match self.over {
            Over::Tcp { .. } => Error::unavailable(format!("no host has an address on {names}"))
                .hint("`ip -brief address` lists a host's devices"),
            Over::Ucx(_) => Error::unavailable(format!("UCX finds no such network device on any host: {names}"))
                .hint("`hpcx ucx info` lists a host's devices"),
            Over::Nccl(_) => {
                Error::unavailable("no host shows this job a GPU").hint("ask for them, as with --gpus-per-node")
            }
        }
    }
}

/// A decision that fails on every rank alike: if any has met trouble of its own, or for want of a quorum.
fn agree<T, U>(
    meeting: &Meeting,
    mine: &Result<T>,
    patience: Duration,
    decide: impl FnOnce(Vec<Option<T>>) -> U,
) -> Result<U>
where
    T: Serialize + DeserializeOwned,
    U: Serialize + DeserializeOwned,
{
    let decision = meeting.decide(mine, patience, |all| {
        let on_host = |(part, host): (Option<Result<T>>, Option<String>)| {
            part.transpose().with_context(|| format!("on {}", host.unwrap_or_default()))
        };
        all.into_iter().zip(meeting.hosts()).map(on_host).collect::<Result<_>>().map(decide)
    })?;
    require_quorum(meeting)?;
    decision
}

/// A host that is cut off sees all the others as lost, and must not blame them. A process that ended is no such case.
fn require_quorum(meeting: &Meeting) -> Result<()> {
    let absentees = meeting.absentees();
    if meeting.has_quorum() || absentees.iter().all(|absentee| absentee.absence == Absence::Ended) {
        return Ok(());
    }
    let hosts = meeting.hosts();
    let list = |ranks: &mut dyn Iterator<Item = usize>| {
        hostlist::compress(ranks.map(|rank| hosts[rank].clone().unwrap_or_else(|| format!("rank{rank}"))))
    };
    let here = list(&mut meeting.members().into_iter());
    let lost = list(&mut absentees.iter().map(|absentee| absentee.rank));
    let why = meeting.trouble().map(|trouble| format!(" ({trouble})")).unwrap_or_default();
    Err(Error::no(format!("{here} lost or never met {lost}{why}, and cannot tell which side is at fault"))
        .hint("if most ranks are on the other side, they print the report"))
}

impl Rank<'_> {
    fn sweep(&mut self, sink: &dyn Sink) -> Result<()> {
        if self.roster.hosts.len() < 2 {
            bail!("there is only one rank, and a link has two ends"; "start one on each of two or more hosts");
        }
        let hosts: Vec<_> =
            (0..self.roster.hosts.len()).filter(|&host| self.roster.hosts[host].actor.is_some()).collect();
        let pairings = pairings(&hosts, self.job.all, self.job.seed);
        let bar = sink.progress("measuring the links", pairings.len() as u64, Unit::Steps);
        for pairs in pairings {
            let present = self.roster.present(&self.meeting.members());
            let has = |host: usize, rail: usize| present[host] && self.roster.hosts[host].devices[rail].is_some();
            self.play(&sweep_round(&pairs, self.roster.rails.len(), has))?;
            bar.advance(1);
        }
        Ok(())
    }

    fn inquire(&mut self, sink: &dyn Sink) -> Result<Ending> {
        let mut pass = 0;
        loop {
            process::phase("judging the links");
            let (Self { job, meeting, roster, .. }, mut known) = (&*self, Vec::new());
            let (hosts, rails) = (roster.hosts.len(), roster.rails.len());
            let next = agree(meeting, &Ok(self.readings.clone()), CHORES, |all| {
                known = between_the_present(roster, all);
                next_rounds(&judge(&known, hosts, rails, job.standard), pass)
            })?;
            if next.is_empty() {
                return self.conclude(&known);
            }
            let bar = sink.progress("measuring the suspects again", next.len() as u64, Unit::Steps);
            for round in &next {
                self.play(round)?;
                bar.advance(1);
            }
            pass += 1;
        }
    }

    /// The leader has the readings, and tells the others only the status.
    fn conclude(&self, readings: &[Reading]) -> Result<Ending> {
        let Self { job, meeting, roster, .. } = self;
        let outcome = meeting.leads().then(|| {
            let judgements = judge(readings, roster.hosts.len(), roster.rails.len(), job.standard);
            Outcome::new(job.over.name(), roster, &judgements, &meeting.absentees(), job.standard)
        });
        let status = outcome.as_ref().map(|outcome| Status::from(outcome.is_good()));
        let status = meeting.decide(&status, CHORES, |all| all.into_iter().flatten().flatten().next())?;
        match (outcome, status) {
            (Some(outcome), _) => Ok(Ending::Speaks(Ok(Box::new(outcome)))),
            (None, Some(status)) => Ok(Ending::Follows(status)),
            (None, None) => bail!("the rank that was to print the report was lost at the last moment"; "run it again"),
        }
    }

    fn leg_duration(&self) -> Duration {
        (self.job.duration / self.roster.rails.len() as u32).max(SHORTEST_LEG.min(self.job.duration))
    }

    /// Takes this host's legs of `round`, and waits for all others to have taken theirs.
    fn play(&mut self, round: &Round) -> Result<()> {
        let patience = self.leg_duration() + self.transport.patience() + SILENCE;
        let own = round.iter().filter(|leg| [Some(leg.from), Some(leg.to)].contains(&self.own));
        let mut trouble = None;
        for leg in own.copied().collect::<Vec<_>>() {
            match self.take(leg, patience) {
                Ok(reading) => self.readings.extend(reading),
                Err(error) => trouble = trouble.or(Some(error)),
            }
        }
        self.rounds_done += 1;
        process::phase(format!("waiting for the other hosts to end round {}", self.rounds_done));
        let most_legs = 2 * self.roster.rails.len() as u32;
        agree(self.meeting, &trouble.map_or(Ok(()), Err), patience * most_legs, |_| ())
    }

    /// The reading, if this host is the receiver.
    fn take(&mut self, leg: Leg, patience: Duration) -> Result<Option<Reading>> {
        let sends = self.own == Some(leg.from);
        let (own, place) = if sends { (leg.from, leg.to) } else { (leg.to, leg.from) };
        let (own, other) = (&self.roster.hosts[own], &self.roster.hosts[place]);
        let (Some(device), Some(partner)) = (&own.devices[leg.rail], other.actor) else { return Ok(None) };
        process::phase(format!("measuring the link with {}", other.name));
        let seed = [self.rounds_done, leg.from as u64, leg.rail as u64].into_iter().fold(self.secret, bits);
        let turn = Turn { device, sends, partner: place, duration: self.leg_duration(), cpus: self.roster.cpus, seed };
        let topic = format!("leg {} {} {}", self.rounds_done, leg.from, leg.rail);
        let talk = Talk { meeting: self.meeting, partner, topic, patience };

        let prepared = self.transport.prepare(&turn);
        let theirs: Result<Value, Failure> = talk.swap("ready", &prepared)?;
        let seen = prepared.and_then(|ours| match ours.and(theirs) {
            Ok(theirs) => self.transport.measure(&turn, theirs),
            Err(failure) => Ok(Err(failure)),
        });
        let theirs = talk.swap("done", &seen)?;
        let found = merged(seen?, theirs);
        if found.is_err() {
            self.transport.recover(&turn);
        }
        Ok((!sends).then_some(Reading { leg, found }))
    }
}

/// The words between the two ends of a leg.
struct Talk<'a> {
    meeting: &'a Meeting,
    partner: usize,
    topic: String,
    patience: Duration,
}

impl Talk<'_> {
    /// Trouble of one end's own is, to the other, as if it had said nothing.
    fn swap<T>(&self, step: &str, mine: &Result<Result<T, Failure>>) -> Result<Result<T, Failure>>
    where
        T: Serialize + DeserializeOwned,
    {
        let topic = format!("{} {step}", self.topic);
        self.meeting.send(self.partner, &topic, &mine.as_ref().ok())?;
        let theirs: Option<Option<_>> = self.meeting.receive(self.partner, &topic, self.patience)?;
        Ok(theirs.flatten().unwrap_or_else(|| Err(Fault::Dead.saying("the other end did not answer"))))
    }
}

/// The more telling failure, or else the speed.
fn merged(ours: Seen, theirs: Seen) -> Result<Speed, Failure> {
    match (ours, theirs) {
        (Ok(ours), Ok(theirs)) => Ok(Speed {
            gb_per_s: ours.gb_per_s.or(theirs.gb_per_s).ok_or(Fault::Broke)?,
            latency_us: ours.latency_us.or(theirs.latency_us).ok_or(Fault::Broke)?,
            starved: ours.starved.max(theirs.starved),
        }),
        (Err(ours), Err(theirs)) => Err(std::cmp::max_by_key(ours, theirs, |one| (one.fault, one.detail.is_some()))),
        (Err(failure), _) | (_, Err(failure)) => Err(failure),
    }
}

/// A lost host explains its own links, and they can no longer be measured again.
fn between_the_present(roster: &Roster, by_rank: Vec<Option<Vec<Reading>>>) -> Vec<Reading> {
    let present = roster.present(&Vec::from_iter((0..by_rank.len()).filter(|&rank| by_rank[rank].is_some())));
    by_rank.into_iter().flatten().flatten().filter(|reading| present[reading.leg.from]).collect()
}
