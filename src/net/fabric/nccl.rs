//! NCCL, with each GPU a rail. A worker for each GPU makes the calls, since they can hang beyond recall.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::nccl_worker::{Request, Stream};
use super::network::Network;
use super::reading::{Failure, Fault};
use super::transport::{Figures, QUIET, Seen, Transport, Turn, lost_worker};
use crate::error::Result;
use crate::net::nccl::Id;
use crate::process::STALL;
use crate::process::worker::{Output, Worker};

/// How long NCCL may take to connect two ranks. The first time, it also loads its kernels and plug-ins.
const CONNECTING: Duration = Duration::from_secs(20);

pub struct Nccl<'a> {
    arguments: &'a [OsString],
    variables: Vec<(&'static str, String)>,
    /// By device. One that failed is gone until it is needed again.
    workers: HashMap<String, Station>,
    /// What this end offered for the leg under way.
    id: Option<Id>,
}

struct Station {
    worker: Worker,
    /// The host with which it has a communicator.
    partner: Option<usize>,
}

impl<'a> Nccl<'a> {
    /// `arguments` make this program a worker.
    pub fn new(arguments: &'a [OsString], networks: &[Network], rank: usize) -> Result<Self> {
        let mut names = Vec::new();
        for network in networks {
            names.extend(network.device_names()?);
        }
        let is_adapter =
            |name: &String| Path::new("/sys/class/infiniband").join(name.split(':').next().unwrap_or(name)).exists();
        let (adapters, sockets): (Vec<_>, Vec<_>) = names.into_iter().partition(is_adapter);
        // Ranks that pass for different hosts use the network, and may even share a GPU.
        let mut variables = vec![("NCCL_HOSTID", format!("hpcx-fabric-{rank}"))];
        for (variable, names) in [("NCCL_IB_HCA", adapters), ("NCCL_SOCKET_IFNAME", sockets)] {
            variables.extend((!names.is_empty()).then(|| (variable, format!("={}", names.join(",")))));
        }
        Ok(Self { arguments, variables, workers: HashMap::new(), id: None })
    }

    fn start(arguments: &[OsString], variables: &[(&str, String)]) -> Result<Worker> {
        Worker::start_with(arguments, variables, Output::Shown, None)
    }

    fn station(&mut self, device: &str) -> Result<&mut Station> {
        Ok(match self.workers.entry(device.to_owned()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let mut worker = Self::start(self.arguments, &self.variables)?;
                worker.ask_within::<()>(&Request::Open(device.trim_start_matches("gpu").parse()?), STALL)?;
                entry.insert(Station { worker, partner: None })
            }
        })
    }
}

impl Transport for Nccl<'_> {
    fn devices(&mut self) -> Result<Vec<String>> {
        let gpus: usize = Self::start(self.arguments, &self.variables)?.ask_within(&Request::Count, STALL)?;
        Ok((0..gpus).map(|ordinal| format!("gpu{ordinal}")).collect())
    }

    fn patience(&self) -> Duration {
        STALL + 3 * CONNECTING + 3 * QUIET
    }

    /// An end that has no communicator with the partner offers the id of a new one.
    fn prepare(&mut self, turn: &Turn) -> Result<Result<Value, Failure>> {
        let Station { worker, partner } = self.station(turn.device)?;
        self.id = (*partner != Some(turn.partner)).then(|| worker.ask_within(&Request::Id, CONNECTING)).transpose()?;
        Ok(Ok(serde_json::to_value(self.id)?))
    }

    fn measure(&mut self, turn: &Turn, theirs: Value) -> Result<Seen> {
        let (ours, theirs) = (self.id, serde_json::from_value::<Option<Id>>(theirs)?);
        let id = if turn.sends { ours.or(theirs) } else { theirs.or(ours) };
        let Station { worker, partner } = self.station(turn.device)?;
        *partner = Some(turn.partner);
        let Turn { sends, seed, duration, .. } = *turn;
        let latency_us = match worker.ask_within(&Request::Greet { id, sends }, CONNECTING) {
            Ok(latency_us) => Some(latency_us),
            Err(error) => return lost_worker("NCCL", Fault::Dead, error).map(Err),
        };
        let mut ask = |request, fault| match worker.ask_within::<Result<f64, Failure>>(&request, duration + 2 * QUIET) {
            Ok(answer) => Ok(answer),
            Err(error) => lost_worker("NCCL", fault, error).map(Err),
        };
        // One stream of the least size tells a path that drops large packets from one that fails later.
        if let Err(failure) =
            ask(Request::Stream(Stream { sends, seed, duration: Duration::ZERO }), Fault::DropsLargePackets)?
        {
            return Ok(Err(failure));
        }
        let rate = ask(Request::Stream(Stream { sends, seed, duration }), Fault::Broke)?;
        Ok(rate.map(|rate| Figures { gb_per_s: (!sends).then_some(rate), latency_us, starved: 0.0 }))
    }

    fn recover(&mut self, turn: &Turn) {
        self.workers.remove(turn.device);
    }
}
