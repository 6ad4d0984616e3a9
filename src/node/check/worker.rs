//! Probes run in a child, so that a library that hangs or crashes costs one row and not the verdict.
//!
//! The child's stdin is a socket, which carries a line of JSON for each request and each message back.
//! Its stdout is discarded, since libraries log there.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::Signal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Request;
use crate::error::{Context, Error, Result, Status};
use crate::process::{self, Child};

/// The hidden flag of `check` that makes it a worker.
pub const FLAG: &str = "worker";

#[derive(Serialize, Deserialize)]
enum Message {
    Phase(String),
    Done(Result<Value>),
}

pub struct Worker {
    child: Child,
    socket: BufReader<UnixStream>,
    stderr: File,
    patience: Duration,
}

impl Worker {
    /// `patience` is how long one phase may take. The calling thread must outlive the worker.
    pub fn start(threads: usize, patience: Duration) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(patience))?;
        // Not a pipe, which would need draining, nor a file in /tmp, which may be full.
        let stderr = File::from(memfd_create("stderr", MFdFlags::MFD_CLOEXEC)?);
        let mut command = process::myself()?;
        command.args(["check", &format!("--{FLAG}"), "--threads", &threads.to_string()]);
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(stderr.try_clone()?).env("NO_COLOR", "1");
        Ok(Self { child: Child::spawn(&mut command)?, socket: BufReader::new(ours), stderr, patience })
    }

    /// After an error the worker is of no more use. One that hung gives the status `TimedOut`.
    pub fn ask<T: DeserializeOwned>(&mut self, request: &Request, doing: &str) -> Result<T> {
        // A child that has died shows when its answer is read.
        let _ = send(self.socket.get_ref(), request);
        let mut doing = doing.to_owned();
        loop {
            process::phase(&doing);
            let mut line = String::new();
            match self.socket.read_line(&mut line) {
                Ok(_) if line.ends_with('\n') => match serde_json::from_str(&line)? {
                    Message::Phase(phase) => doing = phase,
                    Message::Done(answer) => return Ok(serde_json::from_value(answer?)?),
                },
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                    let limit = humantime::format_duration(self.patience);
                    return Err(Error::with_status(Status::TimedOut, format!("hung for {limit} while {doing}")));
                }
                _ => return Err(self.post_mortem(&doing)),
            }
        }
    }

    fn post_mortem(&self, doing: &str) -> Error {
        let ended = self.child.wait_for(Duration::from_secs(1)).ok().flatten();
        let how = match ended.and_then(|status| Signal::try_from(status.signal()?).ok()) {
            Some(signal) => format!("crashed with {signal}"),
            None => "ended".to_owned(),
        };
        let mut tail = [0; 1024];
        let start = self.stderr.metadata().map_or(0, |file| file.len()).saturating_sub(tail.len() as u64);
        let length = self.stderr.read_at(&mut tail, start).unwrap_or(0);
        let text = String::from_utf8_lossy(&tail[..length]);
        let last_words = text.lines().rfind(|line| !line.trim().is_empty() && !line.starts_with("hint:"));
        Error::new(format!("{how} while {doing}{}", last_words.map(|words| format!(": {words}")).unwrap_or_default()))
    }
}

/// The child's side: answers requests until the parent goes.
pub fn serve(mut answer: impl FnMut(Request) -> Result<Value>) -> Result<()> {
    // A crash is an expected outcome, and a core of a process with a GPU's mappings is huge.
    let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    for line in io::stdin().lines() {
        let request = serde_json::from_str(&line?).with_context(|| format!("--{FLAG} is for hpcx's own use"))?;
        tell(&Message::Done(answer(request)))?;
    }
    Ok(())
}

/// In the child: names what it does from now on, and starts the deadline afresh.
pub fn enter(doing: impl Into<String>) -> Result<()> {
    tell(&Message::Phase(doing.into()))
}

fn tell(message: &Message) -> Result<()> {
    send(&UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?), message)
}

fn send(mut socket: &UnixStream, value: &impl Serialize) -> Result<()> {
    Ok(socket.write_all((serde_json::to_string(value)? + "\n").as_bytes())?)
}
