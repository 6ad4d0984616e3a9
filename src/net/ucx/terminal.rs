//! One end of a link, for a caller that passes the addresses itself and must outlive a link that hangs.

use std::time::Duration;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::choice::mode_for;
use super::flow::{Arrival, Flow};
use super::link::check_versions;
use super::port::Address;
use super::resource::{Abilities, HEADER, Kind, Limits, Resource};
use super::side::WorkerCommand;
use super::traffic::{Batch, Pattern, Role};
use super::worker::{Listing, Placement, Request};
use crate::error::{Context, Error, Result, bail};
use crate::process::STALL;
use crate::process::worker::{Output, Worker};
use crate::sink::Quiet;

/// The transports that cross hosts, from the best. Others come after these.
const FAVOURED: [&str; 7] = ["rc_mlx5", "rc_verbs", "dc_mlx5", "srd", "ud_mlx5", "ud_verbs", "tcp"];
const TRIPS: usize = 32;

/// After an error it is of no more use.
pub struct Terminal {
    worker: Worker,
    /// The best transport of each network device.
    pub resources: Vec<Resource>,
}

/// What the other end must know.
#[derive(Clone, Serialize, Deserialize)]
pub struct Offer {
    resource: Resource,
    limits: Limits,
    address: Address,
}

impl Terminal {
    pub fn start(command: &WorkerCommand) -> Result<Self> {
        let mut worker = Worker::start(&command.0, Output::Shown, None)?;
        let listing: Listing = worker.answer_within(STALL)?;
        check_versions(vec![&listing.library.version], &Quiet)?;
        let mut resources = listing.resources;
        resources.retain(|resource| resource.kind == Kind::Network);
        let merit = |resource: &Resource| FAVOURED.iter().take_while(|&&name| name != resource.transport).count();
        resources.sort_by_key(|resource| (resource.device.clone(), merit(resource)));
        resources.dedup_by(|a, b| a.device == b.device);
        Ok(Self { worker, resources })
    }

    pub fn process_id(&self) -> u32 {
        self.worker.id()
    }

    /// Closes the connection that there was.
    pub fn offer(&mut self, resource: &Resource, limit: Duration) -> Result<Offer> {
        let opened = self.worker.ask_within(&Request::Open(resource.clone()), limit);
        let abilities: Abilities = opened.with_context(|| format!("cannot open {resource}"))?;
        let Some(&connection) = abilities.connections.first() else { bail!("{resource} takes no connections") };
        let address = self.worker.ask_within(&Request::Offer(connection), limit)?;
        Ok(Offer { resource: resource.clone(), limits: abilities.am, address })
    }

    /// Connects, and times round trips in microseconds if it `leads`.
    pub fn greet(&mut self, [ours, theirs]: [&Offer; 2], leads: bool, limit: Duration) -> Result<Vec<f64>> {
        if ours.resource.transport != theirs.resource.transport {
            return Err(Error::no(format!("one end has {} and the other {}", ours.resource, theirs.resource)));
        }
        let connect = Request::Connect(theirs.address.clone(), Placement::Napping);
        self.worker.ask_within::<IgnoredAny>(&connect, limit)?;
        let mode = mode_for(&ours.resource, &ours.limits.shared_with(&theirs.limits), None, HEADER)?;
        let batch = Batch { pattern: Pattern::RoundTrips, mode, bytes: HEADER, count: TRIPS };
        let request = Request::Run(batch, if leads { Role::Lead } else { Role::Follow });
        Ok(self.worker.ask_within::<Vec<u64>>(&request, limit)?.into_iter().map(|ns| ns as f64 / 1e3).collect())
    }

    /// Streams the longest messages that both ends take. Only the end that does not send has an answer.
    pub fn stream(
        &mut self,
        [ours, theirs]: [&Offer; 2],
        sends: bool,
        seed: u64,
        duration: Duration,
        quiet: Duration,
    ) -> Result<Option<Arrival>> {
        let limits = ours.limits.shared_with(&theirs.limits);
        let longest = limits.modes().filter_map(|mode| Some((mode, *limits.lengths(mode)?.end())));
        let Some((mode, bytes)) = longest.max_by_key(|&(_, bytes)| bytes) else {
            bail!("{} has no active messages", ours.resource);
        };
        let small_mode = mode_for(&ours.resource, &limits, None, HEADER)?;
        let flow = Flow { mode, bytes, small_mode, seed, duration, quiet };
        let request = if sends { Request::Pour(flow) } else { Request::Drain(flow) };
        self.worker.ask_within(&request, duration + 2 * quiet)
    }
}
