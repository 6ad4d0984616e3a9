//! The only process that calls UCX. It does what it is asked, so a crash or a hang has a witness.

use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};

use super::domains::Domains;
use super::flow::Flow;
use super::library::{Identity, Library};
use super::port::{Address, Port};
use super::resource::{Connection, Mode, Resource};
use super::traffic::{Batch, Role, Traffic};
use crate::error::{Context, Result, bail};
use crate::net::group::cpus;
use crate::process::channel::{first_readable, first_ready};
use crate::process::postpone_ending;
use crate::process::worker::join_parent;

/// Between requests UCX gets a turn this often, since the other end may be waiting for an acknowledgement.
const IDLE: Duration = Duration::from_millis(1);

/// Each is answered with a `Result` of what it says.
#[derive(Clone, Serialize, Deserialize)]
pub enum Request {
    /// The abilities of a resource, which takes the place of the one that was open.
    Open(Resource),
    /// The address of this end.
    Offer(Connection),
    Connect(Address, Placement),
    Send(Mode, Vec<u8>),
    /// The messages that have arrived.
    Receive,
    /// The times, in nanoseconds.
    Run(Batch, Role),
    /// Nothing, once a stream has been sent. It is the last use of a connection.
    Pour(Flow),
    /// What arrived of one.
    Drain(Flow),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Placement {
    Anywhere,
    OnCpu(usize),
    /// On the CPU of the other end.
    Crowded,
    /// Anywhere, on a host that may have other work.
    Napping,
}

/// What a worker says first.
#[derive(Clone, Serialize, Deserialize)]
pub struct Listing {
    pub library: Identity,
    pub cuda_module: Option<String>,
    pub resources: Vec<Resource>,
    pub problems: Vec<String>,
}

/// Answers the requests on stdin, which is a socket, until it ends.
pub fn serve(library: Option<&Path>) -> Result<()> {
    let (stdin, mut channel) = (std::io::stdin(), join_parent()?);
    let opened = Library::find(library).and_then(|library| {
        let _held = postpone_ending();
        Domains::open(library).context("cannot start UCX")
    });
    channel.send(&opened.as_ref().map(listing))?;
    let Ok(domains) = opened else { return Ok(()) };

    // Only one request is open at a time, so the socket stirs during it only by ending.
    let abandoned = || !matches!(first_readable(&[stdin.as_fd()], Some(Duration::ZERO)), Ok(None));
    let (mut traffic, mut connected) = (None, false);
    loop {
        while let Some(Traffic { port, .. }) = traffic.as_ref().filter(|_| connected)
            && first_ready(&[&channel], Some(IDLE))?.is_none()
        {
            port.progress.turn();
        }
        let Some(request) = channel.receive()? else { return Ok(()) };
        connected = !matches!(request, Request::Open(_) | Request::Offer(_));
        // As it sets up, UCX makes files in /dev/shm, which it unlinks a moment later.
        let _held = (!connected || matches!(request, Request::Connect(..))).then(postpone_ending);
        channel.send(&answer(request, &domains, &mut traffic, &abandoned))?;
    }
}

fn answer<'a>(
    request: Request,
    domains: &'a Domains,
    traffic: &mut Option<Traffic<'a>>,
    abandoned: &'a dyn Fn() -> bool,
) -> Result<Value> {
    let value = match (request, traffic) {
        (Request::Open(resource), traffic) => {
            *traffic = None;
            to_value(&traffic.insert(Traffic::new(Port::open(domains, &resource)?, abandoned)).port.abilities)
        }
        (_, None) => bail!("no interface is open"),
        (Request::Offer(connection), Some(traffic)) => to_value(traffic.port.offer(connection)?),
        (Request::Connect(peer, placement), Some(traffic)) => {
            traffic.port.connect(peer)?;
            match placement {
                Placement::Anywhere => {}
                Placement::OnCpu(cpu) => cpus::bind(cpu),
                Placement::Crowded => traffic.crowded = true,
                Placement::Napping => traffic.naps = true,
            }
            Ok(Value::Null)
        }
        (Request::Send(mode, bytes), Some(traffic)) => traffic.send(mode, &bytes).map(to_value)?,
        (Request::Receive, Some(traffic)) => to_value(traffic.receive()?),
        (Request::Pour(flow), Some(traffic)) => to_value(flow.pour(traffic)?),
        (Request::Drain(flow), Some(traffic)) => to_value(flow.drain(traffic)?),
        (Request::Run(batch, role), Some(traffic)) => to_value(traffic.run(batch, role)?),
    };
    Ok(value?)
}

fn listing(domains: &Domains) -> Listing {
    let library = domains.library.identity.clone();
    let module = PathBuf::from(&library.path).with_file_name("ucx/libuct_cuda.so.0");
    Listing {
        library,
        cuda_module: module.is_file().then(|| module.display().to_string()),
        resources: domains.resources.iter().map(|(resource, _)| resource.clone()).collect(),
        problems: domains.problems.clone(),
    }
}
