//! Says when each peer is alive, dead and back.
//!
//! libzmq can ping by itself, but it does not tell whose handshake succeeded, why a peer went or when it was
//! last heard. So libzmq carries the connections, on a STREAM socket, and the same commands are sent from here.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::endpoint::Attached;
use super::event::{Value, seconds};
use super::roster::{Roster, Seat};
use super::zmtp::{self, Decoder, Heard};
use super::{Endpoint, Journal, Kind, Side, link};
use crate::error::{Error, Result, bail};
use crate::process::{self, STALL};
use crate::sink::Sink;

/// How many reads may come between two looks at the clock.
const BATCH: usize = 1024;

/// Waking this much later than planned means that this process was held up.
const HELD_UP: Duration = Duration::from_millis(50);

/// The pause between a connection's end and the next try, as in libzmq.
const REDIAL: Duration = Duration::from_millis(100);

pub struct Heartbeat {
    pub endpoint: Endpoint,
    pub side: Side,
    pub kind: Kind,
    pub interval: Duration,
    pub dead_after: Duration,
    pub duration: Option<Duration>,
}

struct Connection {
    decoder: Decoder,
    host: String,
    heard: Instant,
    /// When it is given up, unless something is heard first.
    deadline: Option<Instant>,
    state: State,
}

enum State {
    Greeting,
    Alive {
        seat: Seat,
        named: bool,
    },
    /// Declared dead and kept open: a peer without a routing id is known again only by stirring on it.
    Frozen(Seat),
    Incompatible,
}

/// A connection's routing id on the STREAM socket.
type Id = Vec<u8>;

struct Session<'a> {
    options: &'a Heartbeat,
    journal: &'a Journal<'a>,
    sink: &'a dyn Sink,
    socket: zmq::Socket,
    attached: Attached,
    connections: HashMap<Id, Connection>,
    roster: Roster,
    complaints: HashSet<String>,
    redial: Option<Instant>,
    /// Whether any connection has been made.
    accepted: bool,
    /// Whether the present connection gets only the [`zmtp::OPENING`] at first.
    holds_back: bool,
}

impl Heartbeat {
    pub fn run(&self, journal: &Journal, sink: &dyn Sink) -> Result<()> {
        let socket = link::open(&link::context()?, zmq::STREAM)?;
        // Left alone, TCP would wait ever longer between tries, and notice a return late.
        socket.set_connect_timeout(self.dead_after.clamp(Duration::from_secs(1), STALL).as_millis() as i32)?;
        // This closes the connection of a frozen peer whose host is gone.
        socket.set_tcp_keepalive(1)?;
        let attached = self.endpoint.attach(&socket, self.side)?;
        if self.side == Side::Bind {
            journal.record("listening", Value::Nothing {}, &attached.address, None)?;
        }
        process::phase(format!("waiting for a peer at {}", attached.address));
        let (connections, roster, complaints, redial, accepted, holds_back) = Default::default();
        Session {
            options: self,
            journal,
            sink,
            socket,
            attached,
            connections,
            roster,
            complaints,
            redial,
            accepted,
            holds_back,
        }
        .run()
    }
}

impl Session<'_> {
    fn run(&mut self) -> Result<()> {
        let Heartbeat { side, interval, duration, .. } = *self.options;
        let start = Instant::now();
        let mut next_ping = start;
        loop {
            let alone = side == Side::Connect && self.roster.is_empty();
            let end = duration.or(alone.then_some(STALL)).map(|limit| start + limit);
            if end.is_some_and(|end| Instant::now() >= end) {
                return if alone { Err(self.never_reached()) } else { Ok(()) };
            }
            let deadlines = self.connections.values().filter_map(|connection| connection.deadline);
            let wake = deadlines.chain(end).chain(self.redial).fold(next_ping, Instant::min);
            link::wait(&[&self.socket], wake)?;
            for _ in 0..BATCH {
                let Some(mut frames) = link::receive(&self.socket)? else { break };
                if let [id, bytes] = &mut frames[..] {
                    self.read(id, bytes)?;
                }
            }

            let now = Instant::now();
            let late = now.saturating_duration_since(wake);
            if late > HELD_UP {
                // Our own silence is not the peers' fault, and their answers may be just about to be read.
                for deadline in self.connections.values_mut().filter_map(|connection| connection.deadline.as_mut()) {
                    *deadline =
                        (*deadline + late).clamp(now + HELD_UP, now + HELD_UP + self.options.dead_after.max(STALL));
                }
            }
            self.expire(now)?;
            if self.redial.take_if(|due| *due <= now).is_some() {
                self.socket.connect(&self.attached.address)?;
            }
            if now >= next_ping {
                self.ping(now)?;
                next_ping = now + interval;
            }
        }
    }

    fn ping(&mut self, now: Instant) -> Result<()> {
        for (id, connection) in &mut self.connections {
            if let State::Alive { .. } = connection.state {
                write(&self.socket, id, &zmtp::ping())?;
                connection.deadline.get_or_insert(now + self.options.dead_after);
            }
        }
        Ok(())
    }

    fn expire(&mut self, now: Instant) -> Result<()> {
        let overdue = |_: &Id, connection: &mut Connection| connection.deadline.is_some_and(|deadline| deadline <= now);
        for (id, connection) in self.connections.extract_if(overdue).collect::<Vec<_>>() {
            if let State::Alive { seat, named } = &connection.state {
                self.declare_dead(seat, "silent", connection.heard, !named)?;
                if !named {
                    let state = State::Frozen(seat.clone());
                    self.connections.insert(id, Connection { state, deadline: None, ..connection });
                    continue;
                }
            }
            self.hang_up(&id)?;
        }
        Ok(())
    }

    /// No bytes at all mark a connection's start, and its end.
    fn read(&mut self, id: &[u8], bytes: &mut zmq::Message) -> Result<()> {
        let now = Instant::now();
        let Some(mut connection) = self.connections.remove(id) else {
            // The end of a connection that we closed looks the same, but cannot be written to.
            if bytes.is_empty() && write(&self.socket, id, &zmtp::greeting()[..self.greeted_at_once()])? {
                self.accepted = true;
                let host = bytes.gets("Peer-Address").filter(|host| !host.is_empty()).unwrap_or("local").to_owned();
                let (decoder, deadline) = (Decoder::default(), Some(now + STALL));
                self.connections
                    .insert(id.into(), Connection { decoder, host, heard: now, deadline, state: State::Greeting });
            }
            return Ok(());
        };
        match &connection.state {
            State::Frozen(seat) => {
                // It counts as back only after a new handshake, which this provokes.
                self.roster.release(seat);
                return self.hang_up(id);
            }
            State::Alive { seat, .. } if bytes.is_empty() => {
                self.declare_dead(seat, "closed", connection.heard, false)?;
                return self.hang_up(id);
            }
            State::Greeting if bytes.is_empty() && self.options.side == Side::Connect => {
                // Holding back draws out a server's mechanism, and greeting at once its socket type.
                self.holds_back = !self.holds_back;
                return self.hang_up(id);
            }
            _ if bytes.is_empty() => return self.hang_up(id),
            State::Incompatible => {}
            State::Greeting | State::Alive { .. } => {
                connection.heard = now;
                if let Some(fault) = self.converse(id, &mut connection, bytes)? {
                    if let State::Alive { seat, .. } = &connection.state {
                        self.declare_dead(seat, "garbled", now, false)?;
                    }
                    self.complain(&connection.host, fault)?;
                    // Closing at once would only bring it back at once.
                    (connection.state, connection.deadline) = (State::Incompatible, Some(now + STALL));
                } else if let State::Alive { .. } = connection.state {
                    connection.deadline = None;
                }
            }
        }
        self.connections.insert(id.into(), connection);
        Ok(())
    }

    /// How much of our greeting goes out before the peer's has come.
    fn greeted_at_once(&self) -> usize {
        if self.holds_back { zmtp::OPENING } else { zmtp::greeting().len() }
    }

    /// Answers what `bytes` complete. Returns what is wrong with the peer, if anything is.
    fn converse(&mut self, id: &[u8], connection: &mut Connection, bytes: &[u8]) -> Result<Option<String>> {
        let heard = match connection.decoder.feed(bytes) {
            Ok(heard) => heard,
            Err(fault) => return Ok(Some(fault)),
        };
        for heard in heard {
            match (heard, &connection.state) {
                (Heard::Greeting, _) => {
                    let identity = format!("{}:{}", process::host_name(), std::process::id());
                    let ready = zmtp::ready(self.options.kind, &identity);
                    write(&self.socket, id, &[&zmtp::greeting()[self.greeted_at_once()..], &ready].concat())?;
                }
                (Heard::Ready { socket_type, identity }, State::Greeting) => {
                    if let Some(fault) = mismatch(self.options.kind, &socket_type) {
                        return Ok(Some(fault));
                    }
                    connection.state = self.welcome(&identity, &connection.host)?;
                }
                (Heard::Ready { .. }, _) => return Ok(Some("it repeated its handshake".to_owned())),
                (Heard::Ping { pong }, _) => drop(write(&self.socket, id, &pong)?),
            }
        }
        Ok(None)
    }

    fn welcome(&mut self, identity: &[u8], host: &str) -> Result<State> {
        let address = &self.attached.address;
        let name = match self.options.side {
            Side::Connect => Some(address.clone()),
            Side::Bind => Some(identity.escape_ascii().to_string()).filter(|name| !name.is_empty()),
        };
        let named = name.is_some();
        let (seat, died) = self.roster.arrive(name.unwrap_or_else(|| host.to_owned()));
        let (event, value) = match died {
            Some(died) => ("back", Value::Return { down_s: seconds(died.elapsed()) }),
            None => ("alive", Value::Nothing {}),
        };
        process::phase(format!("exchanging heartbeats at {address}"));
        self.journal.record(event, value, address, Some(&seat.label()))?;
        Ok(State::Alive { seat, named })
    }

    fn declare_dead(&mut self, seat: &Seat, reason: &'static str, heard: Instant, held: bool) -> Result<()> {
        self.roster.die(seat, held);
        let value = Value::Death { reason, detection_s: seconds(heard.elapsed()) };
        self.journal.record("dead", value, &self.attached.address, Some(&seat.label()))
    }

    fn complain(&mut self, host: &str, fault: String) -> Result<()> {
        if self.options.side == Side::Connect && self.roster.is_empty() {
            bail!("cannot exchange heartbeats with {}: {fault}", self.attached.address);
        }
        let complaint = format!("ignoring a peer at {host}: {fault}");
        if self.complaints.insert(complaint.clone()) {
            self.sink.warn(&complaint);
        }
        Ok(())
    }

    fn hang_up(&mut self, id: &[u8]) -> Result<()> {
        if self.options.side == Side::Bind {
            return write(&self.socket, id, &[]).map(drop);
        }
        // If libzmq reconnected by itself, bytes queued for this connection would be sent on the next.
        if self.redial.replace(Instant::now() + REDIAL).is_none() {
            self.socket.disconnect(&self.attached.address)?;
        }
        Ok(())
    }

    fn never_reached(&self) -> Error {
        let cause = match (self.accepted, self.connections.is_empty()) {
            (false, _) => "no server accepts the connection",
            (true, true) => "the connection was accepted, and closed before a handshake",
            (true, false) => {
                "the connection was accepted, but no handshake succeeded: the peer is frozen or not ZeroMQ"
            }
        };
        Error::new(format!("cannot reach {}: {cause}", self.attached.address))
            .hint("check the endpoint; --duration waits for as long as it says")
    }
}

/// False if the connection is gone. Writing no bytes closes it.
fn write(socket: &zmq::Socket, id: &[u8], bytes: &[u8]) -> Result<bool> {
    link::send(socket, vec![id.into(), bytes.into()])
}

fn mismatch(ours: Kind, theirs: &str) -> Option<String> {
    match Kind::ALL.into_iter().find(|kind| kind.wire_name() == theirs) {
        Some(kind) if kind.partners().contains(&ours.0) => None,
        Some(kind) => Some(format!("it is a {theirs} socket, which needs --type {}", Kind(kind.partners()[0]))),
        None => Some(format!("its socket type, {theirs}, is not supported")),
    }
}
