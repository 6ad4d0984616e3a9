//! Lines of JSON over a socket: how one hpcx process talks to another.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{Shutdown, shutdown};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Cause, Error, Result, bail};

/// Room for 4 MiB of payload, each byte of which takes up to four in JSON, twice over.
const LONGEST_LINE: u64 = 32 << 20;

pub struct Channel(BufReader<File>);

impl Channel {
    pub fn new(socket: impl Into<OwnedFd>) -> Self {
        Self(BufReader::new(socket.into().into()))
    }

    /// A failure to write shows at the next [`Channel::receive`], after any last words of the other end.
    pub fn send(&self, value: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        let _ = self.0.get_ref().write_all(&line);
        Ok(())
    }

    /// None if the other end has gone. If the socket's read timeout runs out, the cause is [`Cause::Hung`].
    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let mut line = Vec::new();
        match (&mut self.0).take(LONGEST_LINE).read_until(b'\n', &mut line) {
            Ok(_) if line.ends_with(b"\n") => serde_json::from_slice(&line).map(Some).map_err(garbled),
            Ok(length) if length as u64 == LONGEST_LINE => bail!("the other end sent too long a line"),
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                Err(Error::new("the other end says nothing").because(Cause::Hung))
            }
            _ => Ok(None),
        }
    }

    /// Tells the other end that nothing more will come.
    pub fn close(&self) {
        let _ = shutdown(self.0.get_ref().as_raw_fd(), Shutdown::Write);
    }
}

pub fn garbled(_: serde_json::Error) -> Error {
    Error::new("the other end does not speak the protocol of this hpcx").hint("run the same hpcx on both ends")
}

/// The first of `channels` that has something to read or has ended, waiting up to `limit` or else for ever.
pub fn first_ready(channels: &[&Channel], limit: Option<Duration>) -> Result<Option<usize>> {
    if let Some(index) = channels.iter().position(|channel| !channel.0.buffer().is_empty()) {
        return Ok(Some(index));
    }
    let sockets: Vec<_> = channels.iter().map(|channel| channel.0.get_ref().as_fd()).collect();
    first_readable(&sockets, limit)
}

pub fn first_readable(sockets: &[BorrowedFd], limit: Option<Duration>) -> Result<Option<usize>> {
    let limit = limit.map_or(Ok(PollTimeout::NONE), PollTimeout::try_from)?;
    let mut polled: Vec<_> = sockets.iter().map(|&socket| PollFd::new(socket, PollFlags::POLLIN)).collect();
    loop {
        match poll(&mut polled, limit) {
            Err(Errno::EINTR) => {}
            outcome => return Ok(outcome.map(|_| polled.iter().position(|socket| socket.any() != Some(false)))?),
        }
    }
}
