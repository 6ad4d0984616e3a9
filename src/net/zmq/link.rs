//! Sockets, and the events that libzmq reports about them.

use std::io;
use std::time::Instant;

use nix::errno::Errno;
use zmq::SocketEvent::{self, *};

use super::MAX_MESSAGE;
use super::event::Value;
use crate::error::{Context, Error, Result, bail};
use crate::process;

/// libzmq aborts if it cannot have its threads or descriptors, so both are tried first.
pub(super) fn context() -> Result<zmq::Context> {
    /// One for input and output, and one that closes sockets.
    const THREADS: usize = 2;
    /// Theirs, the context's, and those of its first few sockets and connections.
    const DESCRIPTORS: usize = 20;
    // This starts the thread for signals, which could otherwise take the room that was found.
    let _held = process::postpone_ending();
    let pipes: io::Result<Vec<_>> = (0..DESCRIPTORS / 2).map(|_| io::pipe()).collect();
    pipes.map_err(Error::from).and_then(|_| process::require_threads(THREADS)).context("cannot start ZeroMQ")?;
    Ok(zmq::Context::new())
}

/// A socket that accepts no outsize frame, and whose closing never waits.
pub(super) fn open(context: &zmq::Context, kind: zmq::SocketType) -> Result<zmq::Socket> {
    let socket =
        context.socket(kind).map_err(|cause| Errno::from_raw(cause.to_raw())).context("cannot open a ZeroMQ socket")?;
    socket.set_linger(0)?;
    socket.set_maxmsgsize(MAX_MESSAGE as i64)?;
    Ok(socket)
}

/// Waits until a socket has a message, a signal comes or `deadline` passes.
pub(super) fn wait(sockets: &[&zmq::Socket], deadline: Instant) -> Result<()> {
    let mut items: Vec<_> = sockets.iter().map(|socket| socket.as_poll_item(zmq::POLLIN)).collect();
    let milliseconds = deadline.saturating_duration_since(Instant::now()).as_micros().div_ceil(1000);
    match zmq::poll(&mut items, milliseconds.min(i32::MAX as u128) as i64) {
        Ok(_) | Err(zmq::Error::EINTR) => Ok(()),
        Err(cause) => Err(cause).context("cannot poll"),
    }
}

/// The frames of a message, if one is waiting and the socket's type lets it be read.
pub(super) fn receive(socket: &zmq::Socket) -> Result<Option<Vec<zmq::Message>>> {
    let mut frames: Vec<zmq::Message> = Vec::new();
    while frames.last().is_none_or(zmq::Message::get_more) {
        match socket.recv_msg(zmq::DONTWAIT) {
            Ok(frame) => frames.push(frame),
            Err(zmq::Error::EINTR) => {}
            Err(zmq::Error::EAGAIN | zmq::Error::ENOTSUP | zmq::Error::EFSM) => return Ok(None),
            Err(cause) => return Err(cause).context("cannot receive"),
        }
    }
    Ok(Some(frames))
}

/// Queues a message. False if its peer is gone, or too far behind to take it.
pub(super) fn send(socket: &zmq::Socket, frames: Vec<zmq::Message>) -> Result<bool> {
    let mut left = frames.len();
    for frame in frames {
        left -= 1;
        match socket.send(frame, zmq::DONTWAIT | if left > 0 { zmq::SNDMORE } else { 0 }) {
            Ok(()) => {}
            Err(zmq::Error::EAGAIN | zmq::Error::EHOSTUNREACH | zmq::Error::EINTR) => return Ok(false),
            Err(cause) => return Err(cause).context("cannot send"),
        }
    }
    Ok(true)
}

pub(super) struct Report {
    /// None for an event newer than this program.
    pub kind: Option<SocketEvent>,
    pub value: Value,
    pub address: String,
}

impl Report {
    pub fn name(&self) -> String {
        self.kind.map_or_else(|| "unknown".to_owned(), |kind| format!("{kind:?}").to_lowercase())
    }
}

/// The events of one socket.
pub(super) struct Reports(pub zmq::Socket);

impl Reports {
    /// `socket` must be the only monitored one of its context.
    pub fn of(context: &zmq::Context, socket: &zmq::Socket) -> Result<Self> {
        const CHANNEL: &str = "inproc://monitor";
        socket.monitor(CHANNEL, ALL as i32)?;
        let reader = open(context, zmq::PAIR)?;
        // A full queue would block libzmq's I/O thread.
        reader.set_rcvhwm(0)?;
        reader.connect(CHANNEL)?;
        Ok(Self(reader))
    }

    pub fn next(&self) -> Result<Option<Report>> {
        let Some(frames) = receive(&self.0)? else { return Ok(None) };
        let (Some(&[a, b, c, d, e, f]), Some(address)) = (frames.first().map(|frame| &**frame), frames.get(1)) else {
            bail!("libzmq sent a malformed event");
        };
        let (kind, value) = decode(u16::from_ne_bytes([a, b]), i32::from_ne_bytes([c, d, e, f]));
        Ok(Some(Report { kind, value, address: String::from_utf8_lossy(address).into_owned() }))
    }
}

fn decode(event: u16, code: i32) -> (Option<SocketEvent>, Value) {
    // `from_raw` panics on anything else.
    let kind = (event.is_power_of_two() && event <= HANDSHAKE_FAILED_AUTH as u16).then(|| SocketEvent::from_raw(event));
    let value = match kind {
        Some(CONNECTED | LISTENING | ACCEPTED | CLOSED | DISCONNECTED) => Value::Descriptor { fd: code },
        Some(CONNECT_RETRIED) => Value::Retry { retry_ms: code },
        Some(CONNECT_DELAYED | BIND_FAILED | ACCEPT_FAILED | CLOSE_FAILED | HANDSHAKE_FAILED_NO_DETAIL) => {
            Value::Failure { code, error: Errno::from_raw(code).desc() }
        }
        Some(HANDSHAKE_FAILED_PROTOCOL) => Value::Failure { code, error: protocol_error(code) },
        Some(HANDSHAKE_FAILED_AUTH) => Value::Failure { code, error: "authentication failed" },
        Some(HANDSHAKE_SUCCEEDED | MONITOR_STOPPED | ALL) | None => Value::Nothing {},
    };
    (kind, value)
}

/// The `ZMQ_PROTOCOL_ERROR_*` codes of zmq.h.
fn protocol_error(code: i32) -> &'static str {
    match code {
        0x1000_0001 => "unexpected command",
        0x1000_0011..=0x1000_0017 => "malformed command",
        0x1000_0018 => "invalid metadata",
        0x1100_0002 => "the security mechanisms differ",
        _ => "protocol error",
    }
}

/// Follows a connecting socket's events, to say why it has no peer.
#[derive(Default)]
pub(super) struct Diagnosis {
    last: Option<SocketEvent>,
    accepted: bool,
    /// The peer speaks something else. libzmq does not try again after that.
    pub hopeless: bool,
}

impl Diagnosis {
    pub fn see(&mut self, report: &Report) {
        let retries = matches!(self.last, Some(HANDSHAKE_FAILED_NO_DETAIL | HANDSHAKE_SUCCEEDED));
        self.hopeless |= report.kind == Some(DISCONNECTED) && !retries;
        self.accepted |= report.kind == Some(CONNECTED);
        self.last = report.kind;
    }

    pub fn cause(&self) -> &'static str {
        match (self.hopeless, self.accepted) {
            (true, _) => "the handshake failed: the peer has another socket type or security mechanism",
            (_, true) => "the connection was accepted, but no handshake succeeded: the peer is frozen or incompatible",
            _ => "no server accepts the connection",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_event_number_decodes() {
        assert_eq!((0..=u16::MAX).filter(|&event| decode(event, -1).0.is_some()).count(), 15);
        assert_eq!(decode(BIND_FAILED as u16, Errno::EADDRINUSE as i32).1.to_string(), "Address already in use");
    }
}
