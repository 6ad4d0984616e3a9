//! A worker as seen from the process that directs it: a child, or one behind a listener on another host.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::channel::{Channel, first_ready, garbled};
use super::resource::{Abilities, Resource};
use super::worker::{Listing, Request};
use crate::error::{Context, Error, Result};
use crate::process::{Child, Watch, host_name, myself};

/// How long a worker may take to close its interface, or to be reported dead.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// The arguments that make this program a worker.
pub struct WorkerCommand(pub Vec<OsString>);

/// Who is at one end.
#[derive(Clone, Serialize, Deserialize)]
pub struct Introduction {
    pub host: String,
    pub listing: Listing,
}

pub struct Side {
    pub channel: Channel,
    pub who: Introduction,
    /// None if it is on another host.
    child: Option<Child>,
}

impl Side {
    pub fn start(command: &WorkerCommand) -> Result<Self> {
        let _watch = Watch::new("starting UCX");
        let (ours, theirs) = UnixStream::pair().context("cannot make a socket for a worker")?;
        // Whatever UCX prints, and wherever it is told to log, stays off our stdout.
        let child = Child::spawn(myself()?.args(&command.0).stdin(OwnedFd::from(theirs)).stdout(std::io::stderr()))?;
        let mut channel = Channel::new(ours);
        let listing = match channel.receive::<Result<Listing>>()? {
            Some(listing) => listing?,
            None => return Err(death(&child, "UCX")).context("while starting UCX"),
        };
        Ok(Self { channel, who: Introduction { host: host_name(), listing }, child: Some(child) })
    }

    pub fn remote(channel: Channel, who: Introduction) -> Self {
        Self { channel, who, child: None }
    }

    /// The outer error says that the worker is lost; the inner one is its own answer.
    pub fn answer(&mut self) -> Result<Result<Value>> {
        self.channel.receive()?.ok_or_else(|| match &self.child {
            Some(child) => death(child, &format!("UCX {}", self.who.listing.library.version)),
            None => Error::new("the listener closed the connection"),
        })
    }

    /// The inner error says why `resource` does not open.
    pub fn open(&mut self, resource: &Resource) -> Result<Result<Abilities>> {
        let doing = format!("opening {resource} on {}", self.who.host);
        let _watch = Watch::new(&doing);
        self.channel.send(&Request::Open(resource.clone()))?;
        Ok(self.answer().with_context(|| format!("while {doing}"))?.and_then(decode))
    }
}

impl Drop for Side {
    fn drop(&mut self) {
        self.channel.close();
        if let Some(child) = &self.child {
            let _ = child.wait_for(LAST_WORDS);
        }
    }
}

pub fn decode<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(garbled)
}

/// Gives each side its request, and waits for all the answers or the first error.
pub fn ask(sides: &mut [Side], requests: Vec<Request>, doing: &str) -> Result<Vec<Value>> {
    let _watch = Watch::new(doing);
    for (side, request) in sides.iter().zip(&requests) {
        side.channel.send(request)?;
    }
    let mut answers = vec![Value::Null; requests.len()];
    let mut waiting: Vec<usize> = (0..requests.len()).collect();
    let mut failure = None;
    while !waiting.is_empty() {
        let channels: Vec<_> = waiting.iter().map(|&index| &sides[index].channel).collect();
        // One end's complaint may only be the echo of the other's crash.
        let Some(ready) = first_ready(&channels, failure.as_ref().map(|_| LAST_WORDS))? else { break };
        let index = waiting.remove(ready);
        let place = format!("while {doing}, on {}", sides[index].who.host);
        match sides[index].answer().context(&place)?.context(&place) {
            Ok(answer) => answers[index] = answer,
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    failure.map_or(Ok(answers), Err)
}

fn death(child: &Child, ucx: &str) -> Error {
    let Ok(Some(status)) = child.wait_for(10 * LAST_WORDS) else {
        return Error::new(format!("the process that runs {ucx} stopped answering"));
    };
    match status.signal().and_then(|number| Signal::try_from(number).ok()) {
        Some(signal @ (Signal::SIGSEGV | Signal::SIGBUS | Signal::SIGABRT | Signal::SIGILL | Signal::SIGFPE)) => {
            Error::new(format!("{ucx} crashed with {signal}"))
                .hint("UCX_HANDLE_ERRORS=bt prints a backtrace; --ucx-lib tries another UCX")
        }
        _ => Error::new(format!("the process that runs {ucx} ended ({status})")),
    }
}
