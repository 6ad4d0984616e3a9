//! Two connected ends, and a verified message between them.

use serde::{Deserialize, Serialize};

use super::choice::{Wish, listed};
use super::library::Identity;
use super::resource::{Abilities, Connection, Kind, Limits, Mode, Resource};
use super::side::{Side, WorkerCommand, ask, decode};
use super::traffic::{Batch, Role};
use super::worker::{Placement, Request};
use crate::data::random;
use crate::error::{Cause, Context, Error, Result, bail};
use crate::net::group::cpus;
use crate::sink::Sink;

/// The versions whose table of sending calls is known.
const OLDEST: (u32, u32) = (1, 12);
const NEWEST: (u32, u32) = (1, 22);

/// What the messages went over.
#[derive(Clone, Serialize, Deserialize)]
pub struct Route {
    pub transport: String,
    pub connection: Connection,
    /// The end that leads comes first.
    pub ends: Vec<End>,
    /// Whether the ends had to share a CPU.
    pub oversubscribed: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct End {
    pub host: String,
    pub device: String,
    pub library: Identity,
}

impl Route {
    fn explain(&self, error: Error) -> Error {
        let on_one_loopback = self.ends.iter().all(|end| end.device == "lo" && end.host == self.ends[0].host);
        let has_bug = self.ends.iter().any(|end| end.library.version.starts_with("1.20."));
        if error.cause == Cause::Unreachable && self.transport == "tcp" && on_one_loopback && has_bug {
            return error.hint(
                "UCX 1.20 takes tcp over loopback for unreachable, a bug that 1.21 mends; \
                 choose another device with --net-device, or another UCX with --ucx-lib",
            );
        }
        error
    }
}

pub struct Link<'a> {
    /// The leader, then the follower unless the transport is `self`.
    sides: &'a mut [Side],
    pub route: Route,
    pub resource: Resource,
    pub limits: Limits,
    seed: u64,
}

/// A resource that a side has opened.
pub type Opened = (Resource, Abilities);

/// Starts both ends on this host.
pub fn local_ends(command: &WorkerCommand, wish: &Wish) -> Result<(Vec<Side>, Vec<Opened>)> {
    let mut sides = vec![Side::start(command)?];
    let mut opened = vec![wish.open(&mut sides[0], &["lo"])?];
    let resource = opened[0].0.clone();
    if resource.kind != Kind::Loopback {
        sides.push(Side::start(command)?);
        let abilities = sides[1].open(&resource)?.with_context(|| format!("cannot open {resource} a second time"))?;
        opened.push((resource, abilities));
    }
    Ok((sides, opened))
}

impl<'a> Link<'a> {
    /// Ends on this host are `local`, and each gets a CPU.
    pub fn connect(
        sides: &'a mut [Side],
        opened: &[Opened],
        wanted: Option<Connection>,
        local: bool,
        sink: &dyn Sink,
    ) -> Result<Self> {
        check_versions(sides.iter().map(|side| side.who.listing.library.version.as_str()).collect(), sink)?;
        let ((resource, first), (_, last)) = (opened[0].clone(), &opened[opened.len() - 1]);
        let offered = first.connections;
        let Some(&connection) = offered.iter().find(|&&way| wanted.is_none_or(|wanted| wanted == way)) else {
            bail!("{resource} has no such --connection"; "it connects to: {}", listed(&offered));
        };
        let doing = format!("connecting over {resource}");
        let addresses = ask(sides, vec![Request::Offer(connection); sides.len()], &doing)?;
        let cpus = cpus::one_each(sides.len());
        let connect = |(index, address): (usize, _)| {
            let placement = match &cpus {
                _ if !local => Placement::Anywhere,
                Some(cpus) => Placement::OnCpu(cpus[index]),
                None => Placement::Crowded,
            };
            Ok(Request::Connect(decode(address)?, placement))
        };
        let connected =
            ask(sides, addresses.into_iter().rev().enumerate().map(connect).collect::<Result<_>>()?, &doing);

        let end = |(side, (resource, _)): (&Side, &Opened)| End {
            host: side.who.host.clone(),
            device: resource.device.clone(),
            library: side.who.listing.library.clone(),
        };
        let ends = sides.iter().zip(opened).map(end).collect();
        let route =
            Route { transport: resource.transport.clone(), connection, ends, oversubscribed: local && cpus.is_none() };
        connected.map_err(|error| route.explain(error))?;
        Ok(Self { sides, route, resource, limits: first.am.shared_with(&last.am), seed: 0 })
    }

    /// Different bytes at each call.
    pub fn pattern(&mut self, length: usize) -> Vec<u8> {
        self.seed += 1;
        random::bytes(self.seed, length)
    }

    /// Sends `message` to the follower, or `back` from it, and checks every byte that arrives.
    pub fn deliver(&mut self, mode: Mode, message: &[u8], back: bool) -> Result<()> {
        let what = format!("{} bytes as {mode} over {}", message.len(), self.resource);
        let doing = format!("sending {what}");
        let mut requests = vec![Request::Send(mode, message.to_vec()), Request::Receive];
        let arrived = if self.sides.len() == 1 {
            ask(self.sides, requests.drain(..1).collect(), &doing)?;
            ask(self.sides, requests, &doing)?.remove(0)
        } else {
            requests.rotate_left(back.into());
            ask(self.sides, requests, &doing)?.remove((!back).into())
        };
        let fault = match &decode::<Vec<Vec<u8>>>(arrived)?[..] {
            [bytes] if bytes.len() != message.len() => format!("as {} bytes", bytes.len()),
            [bytes] => match bytes.iter().zip(message).position(|(a, b)| a != b) {
                Some(offset) => format!("with a wrong byte at offset {offset}"),
                None => return Ok(()),
            },
            all => format!("{} times", all.len()),
        };
        Err(Error::no(format!("a message of {what} arrived {fault}")))
    }

    /// The leader's times, in microseconds.
    pub fn run(&mut self, batch: Batch) -> Result<Vec<f64>> {
        let roles: &[Role] = if self.sides.len() == 1 { &[Role::Only] } else { &[Role::Lead, Role::Follow] };
        let doing = format!("timing {} bytes as {} over {}", batch.bytes, batch.mode, self.resource);
        let times = ask(self.sides, roles.iter().map(|&role| Request::Run(batch, role)).collect(), &doing)?.remove(0);
        Ok(decode::<Vec<u64>>(times)?.into_iter().map(|ns| ns as f64 / 1e3).collect())
    }
}

pub(super) fn check_versions(mut versions: Vec<&str>, sink: &dyn Sink) -> Result<()> {
    versions.dedup();
    for version in &versions {
        let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
        let release = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
        if release < OLDEST {
            let error = format!("UCX {version} is too old: sending needs {}.{} or newer", OLDEST.0, OLDEST.1);
            return Err(Error::unavailable(error).hint("name a newer one with --ucx-lib"));
        } else if release > NEWEST {
            sink.warn(&format!("UCX {version} is newer than any that hpcx was tried with ({}.{})", NEWEST.0, NEWEST.1));
        }
    }
    if versions.len() > 1 {
        sink.warn(&format!(
            "the ends run UCX {}: its transports need not work across versions",
            versions.join(" and ")
        ));
    }
    Ok(())
}
