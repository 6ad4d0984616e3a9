//! What a rank has heard from all its hubs together.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::IpAddr;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::hub::Hub;
use super::wire::{FromHub, Presence, Stopwatch};
use crate::error::Error;
use crate::net::group::Address;
use crate::process::lock;

const TICK: Duration = Duration::from_millis(50);

#[derive(PartialEq)]
pub enum Contact {
    /// With why the last try failed.
    Trying(String),
    Refused(String),
    Live,
    Silent,
    Ended,
}

pub struct LinkState {
    pub address: Address,
    pub contact: Contact,
    pub own_address: Option<IpAddr>,
    /// Of each rank, when the hub last spoke.
    presence: Vec<Presence>,
}

#[derive(Default)]
pub struct State {
    pub links: Vec<LinkState>,
    /// Those that this rank runs.
    pub hubs: Vec<Hub>,
    pub leaving: bool,
    /// By topic and sender.
    posts: HashMap<String, BTreeMap<usize, String>>,
    /// Every hub brings a copy of each post, and those of a finished topic are dropped.
    finished: HashSet<String>,
}

impl State {
    pub fn presence(&self, rank: usize) -> Presence {
        let seen = |link: &LinkState| match link.presence.get(rank) {
            Some(Presence::Here) if link.contact != Contact::Live => Presence::Silent,
            seen => seen.copied().unwrap_or(Presence::Awaited),
        };
        self.links.iter().map(seen).max().unwrap_or(Presence::Awaited)
    }

    /// If every hub has turned this rank away.
    pub fn refusal(&self) -> Option<Error> {
        let refusals = self.links.iter().map(|link| match &link.contact {
            Contact::Refused(reason) => Some(format!("cannot join the meeting at {}: {reason}", link.address)),
            _ => None,
        });
        let first = refusals.collect::<Option<Vec<_>>>()?.into_iter().next()?;
        Some(Error::new(first).hint("give each job a port of its own, and each of its ranks a number of its own"))
    }

    /// How many hubs are in touch with this rank and with all of `ranks`.
    pub fn hubs_joining(&self, ranks: &[usize]) -> usize {
        let joins = |link: &&LinkState| ranks.iter().all(|&rank| link.presence.get(rank) == Some(&Presence::Here));
        self.links.iter().filter(|link| link.contact == Contact::Live).filter(joins).count()
    }

    pub fn put(&mut self, topic: String, from: usize, body: String) {
        if !self.finished.contains(&topic) {
            self.posts.entry(topic).or_default().entry(from).or_insert(body);
        }
    }

    pub fn posts(&self, topic: &str) -> &BTreeMap<usize, String> {
        static NONE: BTreeMap<usize, String> = BTreeMap::new();
        self.posts.get(topic).unwrap_or(&NONE)
    }

    /// Takes the posts of `topic`, and accepts no more.
    pub fn finish(&mut self, topic: &str) -> BTreeMap<usize, String> {
        self.finished.insert(topic.to_owned());
        self.posts.remove(topic).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Mailbox {
    state: Mutex<State>,
    changed: Condvar,
}

impl Mailbox {
    pub fn look(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.look());
        self.changed.notify_all();
        result
    }

    /// Calls `ready`, with the time waited so far, after each change and now and then, until it has an answer.
    pub fn wait<T>(&self, mut ready: impl FnMut(&mut State, Duration) -> Option<T>) -> T {
        let (mut state, mut clock) = (self.look(), Stopwatch::start());
        loop {
            if let Some(answer) = ready(&mut state, clock.read()) {
                return answer;
            }
            state = self.changed.wait_timeout(state, TICK).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    pub fn add_link(&self, address: &Address) -> usize {
        let contact = Contact::Trying("no answer".to_owned());
        let mut state = self.look();
        state.links.push(LinkState { address: address.clone(), contact, own_address: None, presence: Vec::new() });
        state.links.len() - 1
    }

    pub fn deliver(&self, link: usize, message: FromHub) {
        self.change(|state| {
            state.links[link].contact = Contact::Live;
            match message {
                FromHub::Post { from, topic, body } => state.put(topic, from, body),
                FromHub::Beat(runs) => {
                    let each = runs.into_iter().flat_map(|(presence, count)| std::iter::repeat_n(presence, count));
                    state.links[link].presence = each.take(crate::net::group::venue::MOST_RANKS).collect();
                }
                FromHub::Welcome | FromHub::Refusal(_) => {}
            }
        });
    }
}
