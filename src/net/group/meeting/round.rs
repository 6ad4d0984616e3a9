//! One round of agreement: every rank sends its part to the leader, which sends its decision to all.
//!
//! The leader is the lowest rank that is there. When it is lost, the next one asks for nothing: each rank sees the
//! loss for itself, and sends its part again.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::mailbox::State;
use super::wire::Presence;
use super::{Absence, Meeting, decode};
use crate::error::{Error, Result};

#[derive(Serialize, Deserialize)]
pub struct Decision<T> {
    pub leader: usize,
    /// The ranks that were expected and gave no part.
    pub missing: Vec<(usize, Absence)>,
    pub value: T,
}

enum Event {
    Decided(String),
    NewLeader(usize),
    /// This rank leads, and has waited enough.
    Gathered(BTreeMap<usize, String>, Vec<(usize, Absence)>),
    /// The leader's process lives, but decides nothing.
    LeaderStuck(usize),
    Refused(Error),
}

pub struct Round<'a> {
    pub meeting: &'a Meeting,
    /// No two rounds have the same.
    pub name: String,
    /// In order, and with this rank among them.
    pub expected: Vec<usize>,
    pub patience: Duration,
}

impl Round<'_> {
    pub fn run<T, U>(
        &self,
        mine: &T,
        decide: impl FnOnce(Vec<Option<T>>, &[(usize, Absence)]) -> U,
    ) -> Result<Decision<U>>
    where
        T: Serialize + DeserializeOwned,
        U: Serialize + DeserializeOwned,
    {
        let Self { meeting, name, .. } = self;
        let (parts_topic, decision_topic) = (format!("parts of {name}"), format!("decision of {name}"));
        let mine = serde_json::to_string(mine)?;
        let (mut leader, mut stuck) = (None, Vec::new());
        let (mut spent, mut deadline) = (Duration::ZERO, self.patience);
        let decision = loop {
            let (event, waited) = meeting.mailbox.wait(|state, waited| {
                if let Some(decision) = state.posts(&decision_topic).values().next() {
                    return Some((Event::Decided(decision.clone()), waited));
                }
                let overdue = (spent + waited).checked_sub(deadline);
                Some((self.next_event(state, &parts_topic, leader, &stuck, overdue)?, waited))
            });
            spent += waited;
            match event {
                Event::Decided(decision) => break decision,
                Event::NewLeader(rank) => {
                    if leader.replace(rank).is_some() {
                        // The others may notice the change a little later.
                        deadline = deadline.max(spent + meeting.silence.min(self.patience));
                    }
                    meeting.post(Some(rank), &parts_topic, mine.clone());
                }
                Event::LeaderStuck(rank) => stuck.push(rank),
                Event::Gathered(parts, missing) => {
                    let parts = (0..meeting.ranks()).map(|rank| parts.get(&rank).map(|part| decode(part)).transpose());
                    let value = decide(parts.collect::<Result<_>>()?, &missing);
                    let decision = serde_json::to_string(&Decision { leader: meeting.rank(), missing, value })?;
                    meeting.post(None, &decision_topic, decision.clone());
                    break decision;
                }
                Event::Refused(error) => return Err(error),
            }
        };
        meeting.mailbox.change(|state| [parts_topic, decision_topic].map(|topic| state.finish(&topic)));
        decode(&decision)
    }

    fn next_event(
        &self,
        state: &mut State,
        parts_topic: &str,
        leader: Option<usize>,
        stuck: &[usize],
        overdue: Option<Duration>,
    ) -> Option<Event> {
        let own = self.meeting.rank();
        if let Some(error) = state.refusal() {
            return Some(Event::Refused(error));
        }
        let can_lead = |rank: &usize| *rank == own || state.presence(*rank) == Presence::Here && !stuck.contains(rank);
        let lowest = self.expected.iter().copied().find(can_lead).unwrap_or(own);
        if leader != Some(lowest) {
            return Some(Event::NewLeader(lowest));
        }
        if lowest != own {
            // The leader may have come a whole patience after this rank, and then waited as long itself.
            let allowed = self.patience.saturating_add(self.meeting.silence);
            return overdue.is_some_and(|overdue| overdue > allowed).then_some(Event::LeaderStuck(lowest));
        }
        let parts = state.posts(parts_topic);
        let mut missing = Vec::new();
        for &rank in self.expected.iter().filter(|rank| !parts.contains_key(rank)) {
            let absence = match state.presence(rank) {
                Presence::Gone => Absence::Ended,
                Presence::Silent => Absence::Silent,
                Presence::Here if stuck.contains(&rank) => Absence::Late,
                _ if overdue.is_none() => return None,
                Presence::Here => Absence::Late,
                Presence::Awaited => Absence::NeverCame,
            };
            missing.push((rank, absence));
        }
        let mut parts = state.finish(parts_topic);
        parts.retain(|rank, _| self.expected.binary_search(rank).is_ok());
        Some(Event::Gathered(parts, missing))
    }
}
