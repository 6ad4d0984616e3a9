//! A worker as seen from the process that directs it: a child, or one behind a listener on another host.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::resource::{Abilities, Resource};
use super::worker::{Listing, Request};
use crate::error::{Cause, Context, Error, Result};
use crate::process::channel::{Channel, first_ready, garbled};
use crate::process::worker::{Output, Worker};
use crate::process::{Watch, host_name};

/// How long a worker may take to close its interface, or to be reported dead.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// The arguments that make this program a worker.
pub struct WorkerCommand(pub Vec<OsString>);

impl WorkerCommand {
    /// `words`, and then `flag` if there is a `library` for it to name.
    pub fn new(words: [&str; 2], flag: &str, library: Option<&Path>) -> Self {
        let library = library.map(|path| [OsString::from(format!("{flag}=")), path.into()].into_iter().collect());
        Self(words.into_iter().map(OsString::from).chain(library).collect())
    }
}

/// Who is at one end.
#[derive(Clone, Serialize, Deserialize)]
pub struct Introduction {
    pub host: String,
    pub listing: Listing,
}

pub struct Side {
    pub who: Introduction,
    place: Place,
}

enum Place {
    Here(Worker),
    AnotherHost(Channel),
}

impl Side {
    pub fn start(command: &WorkerCommand) -> Result<Self> {
        let _watch = Watch::new("starting UCX");
        let mut worker = Worker::start(&command.0, Output::Shown, None)?;
        let listing = match worker.channel.receive::<Result<Listing>>()? {
            Some(listing) => listing?,
            None => return Err(death(&worker, "UCX")).context("while starting UCX"),
        };
        Ok(Self { who: Introduction { host: host_name(), listing }, place: Place::Here(worker) })
    }

    pub fn remote(channel: Channel, who: Introduction) -> Self {
        Self { who, place: Place::AnotherHost(channel) }
    }

    pub fn channel(&self) -> &Channel {
        match &self.place {
            Place::Here(worker) => &worker.channel,
            Place::AnotherHost(channel) => channel,
        }
    }

    /// The outer error says that the worker is lost; the inner one is its own answer.
    pub fn answer(&mut self) -> Result<Result<Value>> {
        let version = &self.who.listing.library.version;
        match &mut self.place {
            Place::Here(worker) => worker.channel.receive()?.ok_or_else(|| death(worker, &format!("UCX {version}"))),
            Place::AnotherHost(channel) => {
                channel.receive()?.ok_or_else(|| Error::new("the listener closed the connection"))
            }
        }
    }

    /// The inner error says why `resource` does not open.
    pub fn open(&mut self, resource: &Resource) -> Result<Result<Abilities>> {
        let doing = format!("opening {resource} on {}", self.who.host);
        let _watch = Watch::new(&doing);
        self.channel().send(&Request::Open(resource.clone()))?;
        Ok(self.answer().with_context(|| format!("while {doing}"))?.and_then(decode))
    }
}

impl Drop for Side {
    fn drop(&mut self) {
        match &self.place {
            Place::Here(worker) => worker.dismiss(LAST_WORDS),
            Place::AnotherHost(channel) => channel.close(),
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
        side.channel().send(request)?;
    }
    let mut answers = vec![Value::Null; requests.len()];
    let mut waiting: Vec<usize> = (0..requests.len()).collect();
    let mut failure = None;
    while !waiting.is_empty() {
        let channels: Vec<_> = waiting.iter().map(|&index| sides[index].channel()).collect();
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

fn death(worker: &Worker, ucx: &str) -> Error {
    let error = worker.post_mortem(None);
    if error.cause == Cause::Crashed {
        Error { message: format!("{ucx} {error}"), ..error }
            .hint("UCX_HANDLE_ERRORS=bt prints a backtrace; --ucx-lib tries another UCX")
    } else {
        Error { message: format!("the process that runs {ucx} {error}"), ..error }
    }
}
