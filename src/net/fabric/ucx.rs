//! UCX, with each network device a rail.

use std::time::Duration;

use serde_json::Value;

use super::network::Network;
use super::reading::{Failure, Fault, median};
use super::transport::{Figures, Hunger, QUIET, Seen, Transport, Turn, lost_worker};
use crate::error::{Error, Result};
use crate::net::ucx::{Arrival, Offer, Terminal, WorkerCommand};
use crate::process::STALL;

/// How long opening a device may take.
const OPENING: Duration = Duration::from_secs(10);

pub struct Ucx<'a> {
    command: &'a WorkerCommand,
    networks: &'a [Network],
    /// None until it is needed, and again after a failure.
    terminal: Option<Terminal>,
    offer: Option<Offer>,
}

impl<'a> Ucx<'a> {
    pub fn new(command: &'a WorkerCommand, networks: &'a [Network]) -> Self {
        Self { command, networks, terminal: None, offer: None }
    }

    fn terminal(&mut self) -> Result<&mut Terminal> {
        let terminal = self.terminal.take().map_or_else(|| Terminal::start(self.command), Ok)?;
        Ok(self.terminal.insert(terminal))
    }
}

impl Transport for Ucx<'_> {
    /// Unless told, it leaves out what only TCP reaches if there is better, and the loopback device if there is any.
    fn devices(&mut self) -> Result<Vec<String>> {
        let mut wanted = Vec::new();
        for network in self.networks {
            wanted.extend(network.device_names()?);
        }
        let mut resources = self.terminal()?.resources.clone();
        if self.networks.is_empty() {
            let class = |transport: &str, device: &str| (transport == "tcp", device == "lo");
            let best = resources.iter().map(|one| class(&one.transport, &one.device)).min();
            resources.retain(|one| Some(class(&one.transport, &one.device)) == best);
        } else {
            // An adapter's name stands for all its ports.
            let is_named = |device: &str, name: &str| device == name || device.split(':').next() == Some(name);
            resources.retain(|one| wanted.iter().any(|name| is_named(&one.device, name)));
        }
        Ok(resources.into_iter().map(|resource| resource.device).collect())
    }

    fn patience(&self) -> Duration {
        STALL + 2 * OPENING + 6 * QUIET
    }

    fn prepare(&mut self, turn: &Turn) -> Result<Result<Value, Failure>> {
        let terminal = self.terminal()?;
        let Some(resource) = terminal.resources.iter().find(|resource| resource.device == turn.device).cloned() else {
            return Ok(Err(Fault::Dead.saying(format!("UCX no longer lists {}", turn.device))));
        };
        let offer = terminal.offer(&resource, OPENING)?;
        Ok(Ok(serde_json::to_value(self.offer.insert(offer))?))
    }

    fn measure(&mut self, turn: &Turn, theirs: Value) -> Result<Seen> {
        let (ours, theirs) = (self.offer.take().expect("it was prepared"), serde_json::from_value(theirs)?);
        let terminal = self.terminal()?;
        let trips_us = match terminal.greet([&ours, &theirs], turn.sends, 2 * QUIET) {
            Ok(trips_us) => trips_us,
            Err(error) => return failed(Fault::Dead, error),
        };
        let latency_us = turn.sends.then(|| median(trips_us) / 2.0);
        let hunger = Hunger::of(terminal.process_id());
        let gb_per_s = match terminal.stream([&ours, &theirs], turn.sends, turn.seed, turn.duration, QUIET) {
            Ok(None) => None,
            Ok(Some(Arrival::GbPerS(rate))) => Some(rate),
            Ok(Some(Arrival::Nothing)) => return Ok(Err(Fault::DropsLargePackets.into())),
            Ok(Some(Arrival::Stopped)) => return Ok(Err(Fault::Broke.into())),
            Ok(Some(Arrival::WrongByte(at))) => {
                return Ok(Err(Fault::WrongBytes.saying(format!("at offset {at} of a message"))));
            }
            Err(error) => return failed(Fault::Broke, error),
        };
        Ok(Ok(Figures { gb_per_s, latency_us, starved: hunger.share() }))
    }

    fn recover(&mut self, _: &Turn) {
        self.terminal = None;
    }
}

fn failed(fault: Fault, error: Error) -> Result<Seen> {
    lost_worker("UCX", fault, error).map(Err)
}
