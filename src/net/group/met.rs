//! A group whose ranks have only TCP between them. They wait for each other for ever, so it needs a [`Sentry`].

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Group, Meeting, Pulse, Sentry};
use crate::error::Result;
use crate::process::{STALL, phase};

pub struct Met {
    meeting: Arc<Meeting>,
    pulse: Pulse,
    hosts: Vec<String>,
    calls: usize,
}

impl Met {
    /// Waits for every rank to come.
    pub fn gather(sentry: &Sentry) -> Result<Self> {
        let (meeting, pulse) = (Arc::clone(&sentry.meeting), sentry.pulse());
        phase("waiting for the other ranks");
        let mut met = Self { meeting, pulse, hosts: Vec::new(), calls: 0 };
        met.hosts = met.reduce(&met.meeting.own_host().to_owned(), |hosts| hosts)?;
        met.meeting.call_roll(STALL)?;
        Ok(met)
    }

    fn reduce<T, U>(&mut self, mine: &T, reduce: impl FnOnce(Vec<T>) -> U) -> Result<U>
    where
        T: Serialize + DeserializeOwned,
        U: Serialize + DeserializeOwned,
    {
        self.pulse.step();
        self.calls += 1;
        self.meeting.reduce_all(&format!("call {}", self.calls), mine, reduce)
    }
}

impl Group for Met {
    fn rank(&self) -> usize {
        self.meeting.rank()
    }

    fn hosts(&self) -> &[String] {
        &self.hosts
    }

    fn barrier(&mut self) -> Result<()> {
        self.reduce(&(), drop)
    }

    fn all_gather(&mut self, mine: &str) -> Result<Vec<String>> {
        self.reduce(&mine.to_owned(), |all| all)
    }

    fn maximum(&mut self, mine: &[f64]) -> Result<Vec<f64>> {
        let larger = |a: Vec<f64>, b: Vec<f64>| a.into_iter().zip(b).map(|(a, b)| a.max(b)).collect();
        self.reduce(&mine.to_vec(), |all| all.into_iter().reduce(larger).unwrap_or_default())
    }

    fn mean(&mut self, mine: f64) -> Result<f64> {
        self.reduce(&mine, |all| all.iter().sum::<f64>() / all.len() as f64)
    }

    fn is_broken(&self) -> bool {
        false
    }
}
