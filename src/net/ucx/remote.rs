//! Two hosts. The one that connects directs the run; the listener passes its requests on to a worker.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read};
use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::choice::Wish;
use super::job::{Job, Outcome};
use super::link::Link;
use super::side::{Introduction, Side, WorkerCommand};
use super::worker::Request;
use crate::error::{Context, Error, Result, bail};
use crate::net::srcaddr::Destination;
use crate::process::channel::{Channel, first_readable, first_ready};
use crate::process::{STALL, Watch, phase};
use crate::sink::Sink;

/// The first line of the end that connects. The number changes when the messages do.
const GREETING: &str = "hpcx ucx 1";
/// So many connections may be yet to greet. One more takes the place of the oldest.
const MOST_CALLERS: usize = 128;
/// A launcher starts both ends at once, so the listener may be this much later.
const LISTENER_DELAY: Duration = Duration::from_secs(3);
/// The transport that any two hosts have.
const DEFAULT_TRANSPORT: &str = "tcp";

/// The listener's answer to the greeting.
#[derive(Serialize, Deserialize)]
struct Welcome {
    who: Introduction,
    wish: Wish,
    /// The network device on which it was reached.
    device: String,
}

/// What the listener receives after the greeting.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Instruction {
    Pass(Request),
    End(Result<Outcome>),
}

impl Job {
    /// Leads a run with the listener at `address`.
    pub fn run_with(&self, address: &Destination, command: &WorkerCommand, sink: &dyn Sink) -> Result<Outcome> {
        let own = Side::start(command)?;
        let stream = connect(address)?;
        let device = device_of(&stream)?;
        let mut channel = Channel::new(stream);
        let watch = Watch::new(format!("waiting for an answer from {address}"));
        channel.send(&GREETING)?;
        let welcome = channel.receive::<Welcome>().and_then(|welcome| {
            welcome.ok_or_else(|| Error::new("it closed the connection").hint("run the same hpcx on both ends"))
        });
        let welcome = welcome.with_context(|| format!("cannot join {address}"))?;
        drop(watch);

        let mut sides = [own, Side::remote(channel, welcome.who.clone())];
        let outcome = self.lead(&mut sides, &device, &welcome, sink);
        sides[1].channel().send(&outcome)?;
        outcome
    }

    fn lead(&self, sides: &mut [Side; 2], device: &str, welcome: &Welcome, sink: &dyn Sink) -> Result<Outcome> {
        let transport = match (&self.wish.transport, &welcome.wish.transport) {
            (Some(ours), Some(theirs)) if ours != theirs => bail!(
                "the listener was given the transport {theirs}, and the other end {ours}";
                "give both the same --transport, or only one of them"
            ),
            (ours, theirs) => ours.clone().or(theirs.clone()),
        };
        // A device that was named settles the transport as well.
        let transport = transport.or_else(|| self.wish.device.is_none().then(|| DEFAULT_TRANSPORT.to_owned()));
        let [our_device, their_device] = [&self.wish, &welcome.wish].map(|wish| wish.device.as_deref().unwrap_or(""));
        let ours = Wish { transport, ..self.wish.clone() }.open(&mut sides[0], &[their_device, device])?;
        let wish = Wish { transport: Some(ours.0.transport.clone()), ..welcome.wish.clone() };
        let theirs = wish.open(&mut sides[1], &[our_device, &welcome.device])?;
        self.run(Link::connect(sides, &[ours, theirs], self.connection, false, sink)?, sink)
    }
}

fn connect(address: &Destination) -> Result<TcpStream> {
    let Some(port) = address.port else {
        bail!("{address} has no port"; "write HOST:PORT, with the listener's port");
    };
    let found = address.resolve()?;
    phase(format!("connecting to {address}"));
    let began = Instant::now();
    loop {
        let mut last = std::io::Error::other("the name has no address");
        for mut candidate in found.iter().copied() {
            candidate.set_port(port);
            match TcpStream::connect_timeout(&candidate, STALL / found.len() as u32) {
                Ok(stream) => return Ok(stream),
                Err(cause) => last = cause,
            }
        }
        if last.kind() != std::io::ErrorKind::ConnectionRefused || began.elapsed() > LISTENER_DELAY {
            let error = Error::new(format!("cannot connect to {address}: {last}"));
            return Err(error.hint("start the other end first, with --listen, and let its port through any firewall"));
        }
        std::thread::sleep(LISTENER_DELAY / 30);
    }
}

/// The name of the network device that has this end's address. Also keeps short lines from being held back.
fn device_of(stream: &TcpStream) -> Result<String> {
    stream.set_nodelay(true)?;
    let own = stream.local_addr()?.ip().to_canonical();
    let has_own = |entry: &nix::ifaddrs::InterfaceAddress| {
        let v4 = entry.address.and_then(|address| Some(IpAddr::from(address.as_sockaddr_in()?.ip())));
        v4.or_else(|| Some(entry.address?.as_sockaddr_in6()?.ip().into())) == Some(own)
    };
    let found = nix::ifaddrs::getifaddrs()?.find(has_own).map(|entry| entry.interface_name);
    // Of 127.0.0.0/8, only the first address is listed.
    Ok(found.unwrap_or_else(|| "lo".to_owned()))
}

pub struct Listener {
    socket: TcpListener,
    worker: Side,
    wish: Wish,
}

impl Listener {
    /// What this host cannot do of `job` is refused at once, and not when the other end turns up.
    pub fn bind(address: &str, job: &Job, command: &WorkerCommand) -> Result<Self> {
        let mut worker = Side::start(command)?;
        if job.wish.transport.is_some() || job.wish.device.is_some() {
            let (resource, abilities) = job.wish.open(&mut worker, &["lo"])?;
            if job.wish.transport.is_some() {
                job.plan(&resource, &abilities.am)?;
            }
        }
        let socket = TcpListener::bind(address).map_err(|cause| {
            Error::new(format!("cannot listen on {address}: {cause}"))
                .hint("write ADDR:PORT with an address of this host and a free port, such as 0.0.0.0:13337")
        })?;
        Ok(Self { socket, worker, wish: job.wish.clone() })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.socket.local_addr()?)
    }

    /// Takes part in one run, and returns what the other end made of it.
    pub fn serve(self, sink: &dyn Sink) -> Result<Outcome> {
        phase(format!("waiting for a connection on {}", self.address()?));
        let Self { socket, mut worker, wish } = self;
        let (mut channel, device, peer) = accept(socket, sink)?;
        channel.send(&Welcome { who: worker.who.clone(), wish, device })?;
        let watch = Watch::new(format!("taking part in the run of {peer}"));
        loop {
            if first_ready(&[worker.channel(), &channel], None)? == Some(0) {
                let answer = worker.answer().inspect_err(|lost| drop(channel.send(&Err::<Value, _>(lost))))?;
                channel.send(&answer)?;
            } else {
                match channel.receive()? {
                    Some(Instruction::Pass(request)) => worker.channel().send(&request)?,
                    Some(Instruction::End(outcome)) => return outcome,
                    None => bail!("{peer} went away before the run was over"),
                }
            }
            watch.progress();
        }
    }
}

/// A connection that has yet to greet.
struct Caller {
    stream: TcpStream,
    peer: SocketAddr,
    said: Vec<u8>,
}

impl Caller {
    /// Reads what has come. None while the caller may still go on to say `expected`.
    fn has_said(&mut self, expected: &[u8]) -> Option<bool> {
        let missing = expected.len() - self.said.len();
        let read = (&self.stream).take(missing as u64).read_to_end(&mut self.said);
        let may_go_on = read.is_err_and(|cause| cause.kind() == ErrorKind::WouldBlock);
        (!may_go_on || !expected.starts_with(&self.said)).then(|| self.said == expected)
    }
}

/// Waits for a connection that greets, and then listens no longer. Those that say nothing hold nobody up.
fn accept(socket: TcpListener, sink: &dyn Sink) -> Result<(Channel, String, SocketAddr)> {
    let greeting = serde_json::to_string(GREETING)? + "\n";
    let mut callers: VecDeque<Caller> = VecDeque::new();
    loop {
        // The listener comes last, so that a flood of new connections cannot push out one that has spoken.
        let sockets: Vec<_> = callers.iter().map(|caller| caller.stream.as_fd()).chain([socket.as_fd()]).collect();
        let Some(index) = first_readable(&sockets, None)?.filter(|&index| index < callers.len()) else {
            let (stream, peer) = socket.accept().context("cannot accept a connection")?;
            stream.set_nonblocking(true)?;
            if callers.len() == MOST_CALLERS {
                callers.pop_front();
            }
            callers.push_back(Caller { stream, peer, said: Vec::new() });
            continue;
        };
        let Some(is_ours) = callers[index].has_said(greeting.as_bytes()) else { continue };
        let Caller { stream, peer, .. } = callers.remove(index).expect("it was just read");
        if is_ours {
            stream.set_nonblocking(false)?;
            let device = device_of(&stream)?;
            return Ok((Channel::new(stream), device, peer));
        }
        sink.warn(&format!("ignored a connection from {peer}, which is not this version of `hpcx ucx`"));
    }
}
