//! A thread that passes posts between ranks and tells them who is there. It never blocks on a connection.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::socket::{Backlog, listen};

use super::wire::{self, BEAT, FromHub, Greeting, Line, Presence, Stopwatch, ToHub, line};
use crate::error::Result;
use crate::net::group::Address;
use crate::process::spawn;

const TICK_MS: u8 = 100;
/// Connections that have yet to greet, beyond one for each rank. Past it the oldest is dropped.
const MOST_STRANGERS: usize = 256;
/// How long a closing hub serves the ranks that have not left.
const LINGER: Duration = Duration::from_secs(3);

pub struct Hub {
    pub port: u16,
    shared: Arc<Shared>,
    thread: JoinHandle<()>,
}

#[derive(Default)]
struct Shared {
    closing: AtomicBool,
    reached_at: OnceLock<IpAddr>,
}

impl Hub {
    /// Admits those who greet as `own` does, but for the rank. Port 0 is any free one.
    pub fn open(address: &Address, own: &Greeting, silence: Duration) -> Result<Self> {
        let listener = if address.is_loopback() {
            TcpListener::bind(&address.resolve()?[..])?
        } else if address.resolve().is_ok_and(|found| found.iter().any(|address| address.is_ipv6())) {
            TcpListener::bind((Ipv6Addr::UNSPECIFIED, address.port))?
        } else {
            TcpListener::bind((Ipv4Addr::UNSPECIFIED, address.port))?
        };
        listener.set_nonblocking(true)?;
        wire::keep_packets_small(&listener);
        listen(&listener, Backlog::MAXCONN)?;
        let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE)?;
        let _ = setrlimit(Resource::RLIMIT_NOFILE, most_files, most_files);

        let (port, shared) = (listener.local_addr()?.port(), Arc::<Shared>::default());
        let server = Server {
            listener,
            own: own.clone(),
            silence,
            seats: (0..own.ranks).map(|_| Seat::default()).collect(),
            strangers: VecDeque::new(),
            shared: Arc::clone(&shared),
            now: Duration::ZERO,
        };
        Ok(Self { port, shared, thread: spawn(move || server.run())? })
    }

    /// The address at which another host has reached this one.
    pub fn reached_at(&self) -> Option<IpAddr> {
        self.shared.reached_at.get().copied()
    }

    /// Waits a little for the other ranks to leave, since they may still need what is passing through.
    pub fn close(self) {
        self.shared.closing.store(true, Relaxed);
        let _ = self.thread.join();
    }
}

struct Connection {
    stream: TcpStream,
    unread: Vec<u8>,
    heard: Duration,
}

impl Connection {
    /// The whole lines that have come, or None if the connection has ended or overstepped `longest`.
    fn read(&mut self, longest: usize) -> Option<Vec<u8>> {
        let mut block = [0; 16 << 10];
        let length = match self.stream.read(&mut block) {
            Err(error) if is_passing(&error) => 0,
            Ok(0) | Err(_) => return None,
            Ok(length) => length,
        };
        let had = self.unread.len();
        self.unread.extend(&block[..length]);
        let whole = memchr::memrchr(b'\n', &block[..length]).map_or(0, |end| had + end + 1);
        (self.unread.len() <= longest).then(|| self.unread.drain(..whole).collect())
    }
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// A rank's place, which gathers its posts even before it comes.
#[derive(Default)]
struct Seat {
    connection: Option<Connection>,
    has_left: bool,
    unsent: VecDeque<Line>,
    /// How much of the first unsent line has gone.
    sent: usize,
}

impl Seat {
    fn queue(&mut self, line: &Line) {
        if !self.has_left {
            self.unsent.push_back(Arc::clone(line));
        }
    }

    fn flush(&mut self) {
        let Some(connection) = &mut self.connection else { return };
        while let Some(first) = self.unsent.front() {
            let later = self.unsent.iter().skip(1).take(63).map(|line| &line[..]);
            let slices: Vec<_> = [&first[self.sent..]].into_iter().chain(later).map(IoSlice::new).collect();
            // A broken connection shows when it is read, after its last words.
            let Ok(length) = connection.stream.write_vectored(&slices) else { return };
            self.sent += length;
            while let Some(length) = self.unsent.front().map(|line| line.len()).filter(|&length| length <= self.sent) {
                self.sent -= length;
                self.unsent.pop_front();
            }
        }
    }
}

struct Server {
    listener: TcpListener,
    own: Greeting,
    silence: Duration,
    seats: Vec<Seat>,
    strangers: VecDeque<Connection>,
    shared: Arc<Shared>,
    now: Duration,
}

impl Server {
    fn run(mut self) {
        let mut clock = Stopwatch::start();
        let (mut told, mut told_at, mut closing_since) = (Vec::new(), Duration::ZERO, None);
        // Among thousands of ranks, telling all of each arrival would swamp them.
        let shortest_gap = Duration::from_micros(20) * self.seats.len() as u32;
        loop {
            let speaking = self.wait();
            self.now = clock.read();
            speaking.into_iter().for_each(|rank| self.hear(rank));
            self.accept();
            self.admit();

            let (presence, gap) = (self.presence(), self.now - told_at);
            if gap >= BEAT || presence != told && gap >= shortest_gap {
                let beat = line(&FromHub::Beat(presence.clone()));
                self.seats.iter_mut().filter(|seat| seat.connection.is_some()).for_each(|seat| seat.queue(&beat));
                (told, told_at) = (presence, self.now);
            }
            self.seats.iter_mut().for_each(Seat::flush);

            if self.shared.closing.load(Relaxed) {
                let deserted = self.seats.iter().all(|seat| self.presence_of(seat) != Presence::Here);
                if deserted || self.now - *closing_since.get_or_insert(self.now) > LINGER {
                    return;
                }
            }
        }
    }

    /// Waits for anything to do, and returns the ranks whose connections are ready.
    fn wait(&self) -> Vec<usize> {
        let (mut ranks, mut polled) = (Vec::new(), Vec::new());
        for (rank, seat) in self.seats.iter().enumerate() {
            if let Some(connection) = &seat.connection {
                let writing = if seat.unsent.is_empty() { PollFlags::empty() } else { PollFlags::POLLOUT };
                polled.push(PollFd::new(connection.stream.as_fd(), PollFlags::POLLIN | writing));
                ranks.push(rank);
            }
        }
        let others = self.strangers.iter().map(|stranger| stranger.stream.as_fd()).chain([self.listener.as_fd()]);
        polled.extend(others.map(|socket| PollFd::new(socket, PollFlags::POLLIN)));
        let _ = poll(&mut polled, if self.shared.closing.load(Relaxed) { 1 } else { TICK_MS });
        ranks.into_iter().zip(polled).filter(|(_, socket)| socket.any() != Some(false)).map(|(rank, _)| rank).collect()
    }

    fn accept(&mut self) {
        for _ in 0..MOST_STRANGERS / 2 {
            match self.listener.accept() {
                Ok((stream, _)) if stream.set_nonblocking(true).and(stream.set_nodelay(true)).is_ok() => {
                    self.strangers.push_back(Connection { stream, unread: Vec::new(), heard: self.now });
                }
                Err(error) if is_passing(&error) => break,
                // Out of descriptors, most likely.
                _ => drop(self.strangers.pop_front()),
            }
        }
    }

    fn admit(&mut self) {
        for mut stranger in std::mem::take(&mut self.strangers) {
            let Some(said) = stranger.read(wire::LONGEST_GREETING) else { continue };
            if said.is_empty() && self.now - stranger.heard < wire::GREETING_LIMIT {
                self.strangers.push_back(stranger);
            } else if let Ok(greeting) = serde_json::from_slice::<Greeting>(&said) {
                match self.objection(&greeting) {
                    Some(reason) => drop(stranger.stream.write(&line(&FromHub::Refusal(reason)))),
                    None => self.seat(greeting.rank, stranger),
                }
            }
        }
        let excess = self.strangers.len().saturating_sub(self.seats.len() + MOST_STRANGERS);
        self.strangers.drain(..excess);
    }

    fn objection(&self, greeting: &Greeting) -> Option<String> {
        let own = &self.own;
        Some(if greeting.protocol != own.protocol {
            "another version of hpcx meets there".to_owned()
        } else if greeting.key != own.key || greeting.purpose != own.purpose {
            "another job meets there".to_owned()
        } else if greeting.ranks != own.ranks || greeting.rank >= own.ranks {
            format!("the job that meets there has {} ranks, not {}", own.ranks, greeting.ranks)
        } else if self.presence_of(&self.seats[greeting.rank]) != Presence::Awaited {
            format!("the job that meets there already has a rank {}", greeting.rank)
        } else {
            return None;
        })
    }

    fn seat(&mut self, rank: usize, connection: Connection) {
        let own_address = connection.stream.local_addr().map(|address| address.ip().to_canonical());
        if let Some(address) = own_address.ok().filter(|address| !address.is_loopback()) {
            let _ = self.shared.reached_at.set(address);
        }
        self.seats[rank].connection = Some(Connection { heard: self.now, ..connection });
        self.seats[rank].unsent.push_front(line(&FromHub::Welcome));
    }

    fn hear(&mut self, from: usize) {
        let Some(connection) = &mut self.seats[from].connection else { return };
        let had = connection.unread.len();
        let Some(lines) = connection.read(wire::LONGEST_LINE) else {
            self.seats[from] = Seat { has_left: true, ..Seat::default() };
            return;
        };
        if !lines.is_empty() || connection.unread.len() > had {
            connection.heard = self.now;
        }
        for message in serde_json::Deserializer::from_slice(&lines).into_iter().map_while(Result::ok) {
            if let ToHub::Post { to, topic, body } = message {
                let post = line(&FromHub::Post { from, topic, body });
                match to {
                    Some(rank) => self.seats.get_mut(rank).into_iter().for_each(|seat| seat.queue(&post)),
                    None => self.seats.iter_mut().for_each(|seat| seat.queue(&post)),
                }
            }
        }
    }

    fn presence_of(&self, seat: &Seat) -> Presence {
        match &seat.connection {
            Some(connection) if self.now - connection.heard < self.silence => Presence::Here,
            Some(_) => Presence::Silent,
            None if seat.has_left => Presence::Gone,
            None => Presence::Awaited,
        }
    }

    fn presence(&self) -> Vec<(Presence, usize)> {
        let each: Vec<_> = self.seats.iter().map(|seat| self.presence_of(seat)).collect();
        each.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
    }
}
