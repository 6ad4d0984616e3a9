//! A copy of this program that calls a driver or a library, so that a hang or a crash has a witness.
//!
//! The worker's stdin is a socket, which carries a line of JSON for each request and for each message back.
//! [`Worker`] is the parent's side. [`serve`] and [`enter`] are the worker's.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{SigHandler, Signal, signal};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::channel::{Channel, first_ready};
use super::{Child, deadline, environment, myself, phase};
use crate::error::{Cause, Context, Error, Result, Status};

/// How long after closing its socket a worker may take to be reported dead.
const DYING: Duration = Duration::from_secs(2);

/// How much of the end of a worker's stderr is searched for its last words.
const TAIL: usize = 1024;

/// The signals by which a program dies of its own fault.
const CRASHES: [Signal; 5] = [Signal::SIGSEGV, Signal::SIGBUS, Signal::SIGABRT, Signal::SIGILL, Signal::SIGFPE];

/// What a worker sends. In JSON, an answer is spelt as a `Result` is, so one can be sent in its place.
#[derive(Serialize, Deserialize)]
enum Message {
    Phase(String),
    Ok(Value),
    Err(Error),
}

/// What becomes of all that a worker prints. None of it reaches our stdout, though libraries log to theirs.
#[derive(Clone, Copy)]
pub enum Output {
    /// It goes to our stderr.
    Shown,
    /// It is dropped, but for the last line of stderr, which explains a death.
    Hidden,
}

/// The worker is killed when this is dropped.
pub struct Worker {
    pub channel: Channel,
    child: Child,
    hidden_stderr: Option<File>,
    patience: Option<Duration>,
}

impl Worker {
    /// Runs this program with `arguments`. `patience` is how long one phase of a request may take.
    /// The calling thread must outlive the worker.
    pub fn start(arguments: &[impl AsRef<OsStr>], output: Output, patience: Option<Duration>) -> Result<Self> {
        Self::start_with(arguments, &[], output, patience)
    }

    /// The same, with these variables set for the worker.
    pub fn start_with(
        arguments: &[impl AsRef<OsStr>],
        variables: &[(&str, String)],
        output: Output,
        patience: Option<Duration>,
    ) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair().context("cannot make a socket for a worker")?;
        ours.set_read_timeout(patience)?;
        let mut command = myself()?;
        command.args(arguments).envs(environment::of_workers()).stdin(OwnedFd::from(theirs));
        command.envs(variables.iter().cloned());
        let hidden_stderr = match output {
            Output::Shown => {
                command.stdout(io::stderr());
                None
            }
            Output::Hidden => {
                // Not a pipe, which would need draining, nor a file in /tmp, which may be full.
                let file = File::from(memfd_create("stderr", MFdFlags::MFD_CLOEXEC)?);
                command.stdout(Stdio::null()).stderr(file.try_clone()?).env("NO_COLOR", "1");
                Some(file)
            }
        };
        Ok(Self { channel: Channel::new(ours), child: Child::spawn(&mut command)?, hidden_stderr, patience })
    }

    /// The worker's answer, or its error. If it hung, crashed or ended, the cause says so and it is of no more use.
    pub fn ask<T: DeserializeOwned>(&mut self, request: &impl Serialize, doing: &str) -> Result<T> {
        self.channel.send(request)?;
        let mut doing = doing.to_owned();
        loop {
            phase(&doing);
            match self.channel.receive() {
                Ok(Some(Message::Phase(next))) => doing = next,
                Ok(Some(Message::Ok(answer))) => return Ok(serde_json::from_value(answer)?),
                Ok(Some(Message::Err(error))) => return Err(error),
                Ok(None) => return Err(self.post_mortem(Some(&doing))),
                Err(error) if error.cause == Cause::Hung => return Err(self.hung(&doing)),
                Err(error) => return Err(error),
            }
        }
    }

    /// Like [`Worker::ask`], with a limit for this request alone. The worker must name no phases.
    pub fn ask_within<T: DeserializeOwned>(&mut self, request: &impl Serialize, limit: Duration) -> Result<T> {
        self.channel.send(request)?;
        self.answer_within(limit)
    }

    pub fn answer_within<T: DeserializeOwned>(&mut self, limit: Duration) -> Result<T> {
        if first_ready(&[&self.channel], Some(limit))?.is_none() {
            return Err(Error::new(format!("no answer in {:.1} s", limit.as_secs_f64())).because(Cause::Hung));
        }
        self.channel.receive()?.unwrap_or_else(|| Err(self.post_mortem(None)))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Why the channel has ended, such as "crashed with SIGSEGV while …".
    pub fn post_mortem(&self, doing: Option<&str>) -> Error {
        let status = self.child.wait_for(DYING).ok().flatten();
        let (cause, mut message) = match status.map(|status| (status, status.signal().map(Signal::try_from))) {
            Some((_, Some(Ok(signal)))) if CRASHES.contains(&signal) => {
                (Cause::Crashed, format!("crashed with {signal}"))
            }
            Some((_, Some(Ok(signal)))) => (Cause::Killed, format!("was killed by {signal}")),
            Some((status, _)) => (Cause::Ended, format!("ended ({status})")),
            None => (Cause::Hung, "stopped answering".to_owned()),
        };
        message.extend(doing.map(|doing| format!(" while {doing}")));
        message.extend(self.last_words().map(|words| format!(": {words}")));
        Error::new(message).because(cause)
    }

    /// Tells the worker that no more requests will come, and gives it `limit` to tidy up.
    pub fn dismiss(&self, limit: Duration) {
        self.channel.close();
        let _ = self.child.wait_for(limit);
    }

    fn hung(&self, doing: &str) -> Error {
        let limit = humantime::format_duration(self.patience.unwrap_or_default());
        Error::with_status(Status::TimedOut, format!("hung for {limit} while {doing}")).because(Cause::Hung)
    }

    fn last_words(&self) -> Option<String> {
        let (file, mut tail) = (self.hidden_stderr.as_ref()?, [0; TAIL]);
        let start = file.metadata().ok()?.len().saturating_sub(TAIL as u64);
        let length = file.read_at(&mut tail, start).ok()?;
        let text = String::from_utf8_lossy(&tail[..length]);
        text.lines().rfind(|line| !line.trim().is_empty() && !line.starts_with("hint:")).map(str::to_owned)
    }
}

/// Answers each request in turn, until the parent goes. Only the parent's patience limits a hang.
pub fn serve<R: DeserializeOwned>(mut answer: impl FnMut(R) -> Result<Value>) -> Result<()> {
    // A crash is an expected outcome, and a core of a process with a GPU's mappings is huge.
    let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    deadline::leave_stalls_to_parent();
    let mut channel = join_parent()?;
    while let Some(request) = channel.receive().context("a worker is for hpcx's own use")? {
        channel.send(&answer(request))?;
    }
    Ok(())
}

/// In place of [`serve`], for a worker that has work to do between requests. It sends a `Result` for each.
pub fn join_parent() -> Result<Channel> {
    for fault in [Signal::SIGSEGV, Signal::SIGBUS] {
        // SAFETY: the default action is no handler at all. Rust's would swallow a signal that a library raises.
        unsafe { signal(fault, SigHandler::SigDfl) }?;
    }
    channel_on_stdin()
}

/// Names what the worker does from now on, and starts the parent's patience afresh.
pub fn enter(doing: impl Into<String>) -> Result<()> {
    channel_on_stdin()?.send(&Message::Phase(doing.into()))
}

fn channel_on_stdin() -> Result<Channel> {
    Ok(Channel::new(io::stdin().as_fd().try_clone_to_owned()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_crosses_to_the_parent_with_its_cause() {
        let failed: Result<Value> = Err(Error::new("any words").because(Cause::GpuMemory)).context("while testing");
        let Ok(Message::Err(error)) = serde_json::from_str(&serde_json::to_string(&failed).unwrap()) else { panic!() };
        assert_eq!((error.cause, error.message.as_str()), (Cause::GpuMemory, "while testing: any words"));
    }

    #[test]
    fn another_version_may_give_no_cause_or_an_unknown_one() {
        for field in ["", r#","cause":"Gremlins""#] {
            let line = format!(r#"{{"status":"No","message":"wrong","hint":null{field}}}"#);
            assert_eq!(serde_json::from_str::<Error>(&line).unwrap().cause, Cause::Other);
        }
    }
}
