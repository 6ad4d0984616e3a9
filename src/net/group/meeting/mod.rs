//! Ranks that talk over TCP, without MPI, and go on when some of them are lost.
//!
//! A few ranks each run a hub. Every rank connects to every hub and sends each post through all of them, so no one
//! host or link is needed. Only short messages about the run pass here, never the data under test.

mod emergency;
mod hub;
mod link;
mod mailbox;
mod round;
#[cfg(test)]
mod tests;
mod wire;

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv4Addr};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::agreement::decode;
use super::venue::{Duty, HUBS};
use super::{Address, Venue};
use crate::error::{Error, Result};
use crate::process::{lock, phase};
use hub::Hub;
use link::Link;
use mailbox::{Contact, Mailbox};
use round::Round;
pub(super) use wire::Stopwatch;
use wire::{Greeting, Line, Presence, ToHub};

/// How long the work is put off for a second hub to reach everyone.
const SETTLING: Duration = Duration::from_secs(2);
/// How long a rank that leaves waits for its last posts to go out.
const FAREWELL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Terms {
    /// The command. Ranks of another are not let in.
    pub purpose: &'static str,
    /// How long to wait for ranks that have not yet started.
    pub arrival: Duration,
    /// A rank whose process says nothing for this long is lost. It should be some seconds.
    pub silence: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Absence {
    NeverCame,
    /// Its process ended.
    Ended,
    /// It is frozen, or cut off.
    Silent,
    /// Its process answers, but it did not get as far as the others.
    Late,
}

impl Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NeverCame => "never joined",
            Self::Ended => "ended",
            Self::Silent => "frozen or cut off",
            Self::Late => "alive, but stuck",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Absentee {
    pub rank: usize,
    /// None if it never came and the launcher does not tell.
    pub host: Option<String>,
    pub absence: Absence,
}

/// One rank's place in a meeting. Every rank makes the same calls of [`Meeting::decide`] and [`Meeting::exchange`]
/// in the same order. A rank that misses one is out for good. Dropping it leaves.
pub struct Meeting {
    venue: Venue,
    greeting: Greeting,
    silence: Duration,
    mailbox: Arc<Mailbox>,
    links: Mutex<Vec<Sender<Line>>>,
    roll: Mutex<Roll>,
}

/// What the rounds so far have settled.
struct Roll {
    rounds: usize,
    leader: usize,
    hosts: Vec<Option<String>>,
    absent: BTreeMap<usize, Absence>,
}

impl Meeting {
    /// Waits for the other ranks, and goes on with those that come: see [`Meeting::absentees`].
    pub fn join(venue: Venue, terms: Terms) -> Result<Self> {
        let meeting = Self::open(venue, terms)?;
        meeting.call_roll(terms.arrival)?;
        Ok(meeting)
    }

    /// Starts to connect, and waits for nobody.
    pub(super) fn open(venue: Venue, terms: Terms) -> Result<Self> {
        let Venue { rank, ranks, key, .. } = venue;
        let greeting = Greeting { protocol: wire::PROTOCOL.into(), purpose: terms.purpose.into(), key, rank, ranks };
        let roll = Mutex::new(Roll { rounds: 0, leader: 0, hosts: vec![None; ranks], absent: BTreeMap::new() });
        let (mailbox, links) = Default::default();
        let meeting = Self { venue, greeting, silence: terms.silence, mailbox, links, roll };
        meeting.venue.hubs.iter().try_for_each(|(address, duty)| meeting.link_to(address, *duty))?;
        Ok(meeting)
    }

    pub(super) fn call_roll(&self, patience: Duration) -> Result<()> {
        phase("waiting for the other ranks");
        let has_hub = !self.mailbox.look().hubs.is_empty() || self.venue.hubs.iter().any(|hub| hub.1 == Duty::Opens);
        let came = self.exchange(&(self.venue.host.clone(), has_hub), patience)?;
        self.learn_hosts(came.iter().map(|part| part.as_ref().map(|(host, _)| host.clone())).collect());
        self.add_hubs(&came, patience)?;
        let members = self.members();
        let wanted = members.len().min(2);
        self.mailbox.wait(|state, waited| (waited >= SETTLING || state.hubs_joining(&members) >= wanted).then_some(()));
        Ok(())
    }

    /// The launcher's word fills the gaps, if it is right about all the rest.
    pub(super) fn learn_hosts(&self, news: Vec<Option<String>>) {
        let known: Vec<_> = news.into_iter().zip(self.hosts()).map(|(new, old)| new.or(old)).collect();
        let fits = |guess: &&Vec<String>| {
            let agrees = |(guess, known): (&String, &Option<String>)| known.as_ref().is_none_or(|known| known == guess);
            guess.len() == known.len() && guess.iter().zip(&known).all(agrees)
        };
        let guess = self.venue.placements.iter().find(fits);
        lock(&self.roll).hosts = guess.map_or_else(|| known.clone(), |hosts| hosts.iter().cloned().map(Some).collect());
    }

    /// Where the launcher named too few hosts, others open hubs now that their addresses can be told.
    fn add_hubs(&self, came: &[Option<(String, bool)>], patience: Duration) -> Result<()> {
        let deputies = deputies(came);
        if deputies.is_empty() {
            return Ok(());
        }
        let mut address = None;
        if deputies.contains(&self.rank()) {
            let any_port = Address { host: self.own_address().to_string(), port: 0 };
            if let Ok(hub) = Hub::open(&any_port, &self.greeting, self.silence) {
                address = Some(Address { port: hub.port, ..any_port });
                self.mailbox.change(|state| state.hubs.push(hub));
            }
        }
        let addresses =
            self.decide(&address, patience, |all| all.into_iter().flatten().flatten().collect::<Vec<_>>())?;
        addresses.iter().try_for_each(|address| self.link_to(address, Duty::None))
    }

    fn link_to(&self, address: &Address, duty: Duty) -> Result<()> {
        let (greeting, mailbox) = (self.greeting.clone(), Arc::clone(&self.mailbox));
        let link = Link { address: address.clone(), duty, greeting, silence: self.silence, mailbox };
        lock(&self.links).push(link.start()?);
        Ok(())
    }

    pub fn rank(&self) -> usize {
        self.venue.rank
    }

    /// How many were launched, whether or not they came.
    pub fn ranks(&self) -> usize {
        self.venue.ranks
    }

    pub fn own_host(&self) -> &str {
        &self.venue.host
    }

    /// Each rank's host, where it is known.
    pub fn hosts(&self) -> Vec<Option<String>> {
        lock(&self.roll).hosts.clone()
    }

    /// The ranks that are still in, in order.
    pub fn members(&self) -> Vec<usize> {
        let roll = lock(&self.roll);
        (0..self.ranks()).filter(|rank| !roll.absent.contains_key(rank)).collect()
    }

    /// The ranks that are out, as of the last round. Every member has the same list.
    pub fn absentees(&self) -> Vec<Absentee> {
        let roll = lock(&self.roll);
        roll.absent.iter().map(|(&rank, &absence)| Absentee { rank, host: roll.hosts[rank].clone(), absence }).collect()
    }

    /// Whether this rank led the last round, and so is the one to print.
    pub fn leads(&self) -> bool {
        lock(&self.roll).leader == self.rank()
    }

    /// A rank that is cut off sees all the others as lost, and leads a meeting of its own.
    /// Of the parts into which a meeting falls, at most one has a quorum.
    pub fn has_quorum(&self) -> bool {
        let members = self.members();
        2 * members.len() > self.ranks() || 2 * members.len() == self.ranks() && members[0] == 0
    }

    /// Why this rank has reached no hub, if it has not.
    pub fn trouble(&self) -> Option<String> {
        let state = self.mailbox.look();
        let troubles = state.links.iter().map(|link| match &link.contact {
            Contact::Trying(why) | Contact::Refused(why) => Some(format!("{}: {why}", link.address)),
            Contact::Live | Contact::Silent | Contact::Ended => None,
        });
        troubles.collect::<Option<Vec<_>>>().map(|troubles| troubles.join("; "))
    }

    /// This host's address on the network over which the ranks met.
    pub fn own_address(&self) -> IpAddr {
        let state = self.mailbox.look();
        let known = state.links.iter().map(|link| link.own_address).chain(state.hubs.iter().map(Hub::reached_at));
        known.flatten().min_by_key(IpAddr::is_loopback).unwrap_or(Ipv4Addr::LOCALHOST.into())
    }

    /// Every rank's `mine`; None for those that are out. See [`Meeting::decide`].
    pub fn exchange<T: Serialize + DeserializeOwned>(&self, mine: &T, patience: Duration) -> Result<Vec<Option<T>>> {
        self.decide(mine, patience, |all| all)
    }

    /// One rank calls `decide` with every rank's `mine`, and all get its answer. Ranks that have ended or fallen silent
    /// are not waited for, and those that merely lag are for `patience`. An error means that this rank is out.
    pub fn decide<T, U>(&self, mine: &T, patience: Duration, decide: impl FnOnce(Vec<Option<T>>) -> U) -> Result<U>
    where
        T: Serialize + DeserializeOwned,
        U: Serialize + DeserializeOwned,
    {
        let name = format!("round {}", lock(&self.roll).rounds);
        let decision =
            Round { meeting: self, name, expected: self.members(), patience }.run(mine, |parts, _| decide(parts))?;
        let mut roll = lock(&self.roll);
        roll.rounds += 1;
        roll.leader = decision.leader;
        roll.absent.extend(decision.missing.into_iter().filter(|(rank, _)| *rank < self.ranks()));
        if roll.absent.contains_key(&self.rank()) {
            return Err(Error::new(format!(
                "the other ranks went on without rank {} on {}",
                self.rank(),
                self.venue.host
            )));
        }
        Ok(decision.value)
    }

    /// Leaves `value` for one rank, and does not wait. A rank receives each topic once.
    pub fn send(&self, to: usize, topic: &str, value: &impl Serialize) -> Result<()> {
        self.post(Some(to), &format!("{topic} from {}", self.rank()), serde_json::to_string(value)?);
        Ok(())
    }

    /// What `from` sent under `topic`; None after `patience`, or as soon as that rank is lost.
    pub fn receive<T: DeserializeOwned>(&self, from: usize, topic: &str, patience: Duration) -> Result<Option<T>> {
        let topic = format!("{topic} from {from}");
        let body = self.mailbox.wait(|state, waited| {
            let lost = matches!(state.presence(from), Presence::Gone | Presence::Silent);
            (!state.posts(&topic).is_empty() || lost || waited >= patience).then(|| state.finish(&topic).remove(&from))
        });
        body.map(|body| decode(&body)).transpose()
    }

    fn post(&self, to: Option<usize>, topic: &str, body: String) {
        if to == Some(self.rank()) {
            return self.mailbox.change(|state| state.put(topic.to_owned(), self.rank(), body));
        }
        let line = wire::line(&ToHub::Post { to, topic: topic.to_owned(), body });
        lock(&self.links).iter().for_each(|link| drop(link.send(Arc::clone(&line))));
    }

    pub(super) fn leave(&self) {
        self.mailbox.change(|state| state.leaving = true);
        lock(&self.links).clear();
        // A hub hangs up once it has read all that this rank sent.
        self.mailbox.wait(|state, waited| {
            (waited >= FAREWELL || state.links.iter().all(|link| link.contact != Contact::Live)).then_some(())
        });
        self.mailbox.change(|state| std::mem::take(&mut state.hubs)).into_iter().for_each(Hub::close);
    }
}

impl Drop for Meeting {
    fn drop(&mut self) {
        self.leave();
    }
}

/// The ranks that should open a hub, given each one's host and whether it has one: first those of hosts without any.
fn deputies(came: &[Option<(String, bool)>]) -> Vec<usize> {
    let present = || came.iter().enumerate().filter_map(|(rank, part)| Some((rank, part.as_ref()?)));
    let mut served: HashSet<_> = present().filter(|(_, (_, has_hub))| *has_hub).map(|(_, (host, _))| host).collect();
    let new_hosts = HUBS.saturating_sub(served.len());
    let mut deputies: Vec<_> =
        present().filter(|(_, (host, _))| served.insert(host)).map(|(rank, _)| rank).take(new_hosts).collect();
    let (with_hub, without): (Vec<_>, Vec<_>) = present().partition(|(rank, part)| part.1 || deputies.contains(rank));
    deputies.extend(without.into_iter().map(|(rank, _)| rank).take(HUBS.saturating_sub(with_hub.len())));
    deputies
}
