//! Plain TCP. The receiver times round trips and then a stream, and compares every byte of both.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use socket2::{Domain, Socket, Type};

use super::network::Network;
use super::reading::{Failure, Fault, median};
use super::transport::{Figures, Hunger, PERIOD, QUIET, Seen, Transport, Turn, first_difference};
use crate::data::random::bits;
use crate::error::{Context, Result};
use crate::process::{self, channel::first_readable};

/// The bytes of one read or write.
const CHUNK: usize = 128 << 10;
/// One stream cannot fill a fast link. Each takes a CPU, and another for the kernel's work.
const MOST_STREAMS: usize = 8;
/// Round trips end at either limit.
const TRIPS: usize = 200;
const TRIPS_LIMIT: Duration = Duration::from_millis(30);
/// The share of the duration in which TCP's window opens, and which is not counted.
const WARM_UP: f64 = 0.2;
/// More than a socket holds.
const BACKLOG: usize = 32 << 20;
/// The receiver sends eight bytes at a time. These start the stream, and any others are to be sent back.
const GO: [u8; 8] = *b"hpcx: go";
/// How many connections that have not yet shown the password are kept.
const MOST_STRANGERS: usize = 64;

pub struct Tcp {
    /// Each device's name, with this host's address on it.
    addresses: Vec<(String, IpAddr)>,
    streams: Option<usize>,
    listener: Option<TcpListener>,
}

#[derive(Serialize, Deserialize)]
struct Invitation {
    address: SocketAddr,
    streams: usize,
}

impl Tcp {
    /// With no `networks`, it takes `own_address`.
    pub fn new(networks: &[Network], own_address: IpAddr, streams: Option<usize>) -> Result<Self> {
        let mut addresses = Vec::new();
        for network in networks {
            addresses.extend(network.own_address()?.map(|address| (network.to_string(), address)));
        }
        if networks.is_empty() {
            addresses.push((String::new(), own_address.to_canonical()));
        }
        Ok(Self { addresses, streams, listener: None })
    }

    fn streams(&self, turn: &Turn) -> usize {
        self.streams.unwrap_or((turn.cpus / 2).clamp(1, MOST_STREAMS))
    }

    /// The inner error says that the device has lost its address.
    fn socket(&self, turn: &Turn) -> Result<Result<Socket, Failure>> {
        let (_, ip) = self.addresses.iter().find(|(name, _)| name == turn.device).expect("it is among the devices");
        let address = SocketAddr::new(*ip, 0);
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None).context("cannot make a socket")?;
        match socket.bind(&address.into()) {
            Err(cause) if cause.kind() == ErrorKind::AddrNotAvailable => Ok(Err(Fault::Dead.saying(cause))),
            bound => bound.map(|()| Ok(socket)).with_context(|| format!("cannot take a port on {ip}")),
        }
    }

    fn send(&self, turn: &Turn, invitation: &Invitation) -> Result<Seen> {
        let mut streams = Vec::new();
        for index in 0..invitation.streams {
            let greeting = password(turn, index);
            match self.socket(turn)?.and_then(|socket| call(socket, invitation.address, greeting)) {
                Ok(stream) => streams.push(stream),
                Err(failure) => return Ok(Err(failure)),
            }
        }
        // The receiver ends each stream by closing it, and it alone can tell whether that was early.
        let (data, limit) = (pattern(turn.seed), turn.duration + 2 * QUIET);
        let (_, starved) =
            on_each(&streams, |stream| answer(stream).and_then(|()| pour(stream, &data, limit)).is_ok())?;
        Ok(Ok(Figures { starved, ..Figures::default() }))
    }
}

impl Transport for Tcp {
    fn devices(&mut self) -> Result<Vec<String>> {
        Ok(self.addresses.iter().map(|(name, _)| name.clone()).collect())
    }

    fn patience(&self) -> Duration {
        5 * QUIET
    }

    fn prepare(&mut self, turn: &Turn) -> Result<Result<Value, Failure>> {
        if turn.sends {
            return Ok(Ok(Value::Null));
        }
        let socket = match self.socket(turn)? {
            Ok(socket) => socket,
            Err(failure) => return Ok(Err(failure)),
        };
        socket.listen(128)?;
        socket.set_nonblocking(true)?;
        let address = self.listener.insert(socket.into()).local_addr()?;
        Ok(Ok(serde_json::to_value(Invitation { address, streams: self.streams(turn) })?))
    }

    fn measure(&mut self, turn: &Turn, theirs: Value) -> Result<Seen> {
        let Some(listener) = self.listener.take() else {
            return self.send(turn, &serde_json::from_value(theirs)?);
        };
        let Some(streams) = admit(&listener, turn, self.streams(turn))? else { return Ok(Err(Fault::Dead.into())) };
        let latency_us = match time_round_trips(&streams[0], turn.seed) {
            Ok(latency_us) => latency_us,
            Err(failure) => return Ok(Err(failure)),
        };
        let (data, start) = (pattern(turn.seed), Instant::now());
        let (rates, starved) = on_each(&streams, |stream| drain(stream, &data, start, turn.duration))?;
        let worst = rates.iter().filter_map(|rate| rate.as_ref().err()).max_by_key(|failure| failure.fault);
        let gb_per_s = Some(rates.iter().flatten().sum());
        Ok(worst.cloned().map_or(Ok(Figures { gb_per_s, latency_us: Some(latency_us), starved }), Err))
    }

    fn recover(&mut self, _: &Turn) {
        self.listener = None;
    }
}

fn password(turn: &Turn, stream: usize) -> [u8; 8] {
    bits(!turn.seed, stream as u64).to_le_bytes()
}

/// The stream's byte at offset `n` is this one's at `n % PERIOD`, and a whole chunk follows it.
fn pattern(seed: u64) -> Vec<u8> {
    super::transport::pattern(seed, PERIOD + CHUNK)
}

/// Runs `work` on a thread for each stream, and also says how starved those were.
fn on_each<T: Send>(streams: &[TcpStream], work: impl Fn(&TcpStream) -> T + Sync) -> Result<(Vec<T>, f64)> {
    let watched = |index: usize| {
        let hunger = Hunger::of("thread-self");
        (work(&streams[index]), hunger.share())
    };
    let (results, shares): (_, Vec<_>) = process::together(streams.len(), watched, || Ok(()))?.0.into_iter().unzip();
    Ok((results, median(shares)))
}

fn set_up(stream: &TcpStream) -> io::Result<()> {
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    // Data that is still queued when a leg ends must not run on into the next.
    socket2::SockRef::from(stream).set_linger(Some(Duration::ZERO))?;
    stream.set_read_timeout(Some(QUIET))?;
    stream.set_write_timeout(Some(QUIET))
}

fn call(socket: Socket, address: SocketAddr, password: [u8; 8]) -> Result<TcpStream, Failure> {
    let connect = || {
        socket.connect_timeout(&address.into(), QUIET)?;
        let mut stream = TcpStream::from(socket);
        set_up(&stream)?;
        stream.write_all(&password).map(|()| stream)
    };
    connect().map_err(|cause| Fault::Dead.saying(format!("connecting to {}: {cause}", address.ip())))
}

/// The sender's connections, or None if they do not all come in time. Anybody else's hold nothing up.
fn admit(listener: &TcpListener, turn: &Turn, count: usize) -> Result<Option<Vec<TcpStream>>> {
    let (mut admitted, mut unknown, deadline) = (Vec::new(), Vec::<TcpStream>::new(), Instant::now() + QUIET);
    while admitted.len() < count {
        let sockets: Vec<_> = unknown.iter().map(AsFd::as_fd).chain([listener.as_fd()]).collect();
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { return Ok(None) };
        match first_readable(&sockets, Some(left))? {
            None => return Ok(None),
            Some(index) if index < unknown.len() => {
                let (mut stream, mut said) = (unknown.remove(index), [0; 8]);
                let is_ours = |said| (0..count).any(|index| said == password(turn, index));
                if stream.read(&mut said).is_ok_and(|length| length == said.len()) && is_ours(said) {
                    set_up(&stream)?;
                    admitted.push(stream);
                }
            }
            Some(_) => match listener.accept() {
                Ok((stream, _)) => {
                    unknown.drain(..unknown.len().saturating_sub(MOST_STRANGERS));
                    unknown.push(stream);
                }
                Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::ConnectionAborted) => {}
                Err(cause) => return Err(cause).context("cannot accept a connection"),
            },
        }
    }
    Ok(Some(admitted))
}

/// Sends back what comes, until that is [`GO`].
fn answer(mut stream: &TcpStream) -> io::Result<()> {
    let mut word = [0; 8];
    loop {
        stream.read_exact(&mut word)?;
        if word == GO {
            return stream.set_nodelay(false);
        }
        stream.write_all(&word)?;
    }
}

fn time_round_trips(mut stream: &TcpStream, seed: u64) -> Result<f64, Failure> {
    let (mut times_us, start) = (Vec::new(), Instant::now());
    while times_us.len() < 3 || times_us.len() < TRIPS && start.elapsed() < TRIPS_LIMIT {
        let (word, mut echo, sent) = (bits(seed, times_us.len() as u64).to_le_bytes(), [0; 8], Instant::now());
        stream.write_all(&word).and_then(|()| stream.read_exact(&mut echo)).map_err(broke)?;
        times_us.push(sent.elapsed().as_secs_f64() * 1e6 / 2.0);
        if echo != word {
            return Err(Fault::WrongBytes.saying("in a round trip"));
        }
    }
    Ok(median(times_us))
}

fn pour(mut stream: &TcpStream, data: &[u8], limit: Duration) -> io::Result<()> {
    let (mut offset, start) = (0, Instant::now());
    while start.elapsed() < limit {
        offset = (offset + stream.write(&data[offset..][..CHUNK])?) % PERIOD;
    }
    Ok(())
}

/// GB/s after the warm-up.
///
/// What piled up while this thread had no CPU would read as speed, so the clock starts once that has been read.
fn drain(mut stream: &TcpStream, data: &[u8], start: Instant, duration: Duration) -> Result<f64, Failure> {
    stream.write_all(&GO).map_err(broke)?;
    let (mut buffer, mut received, mut warm) = (vec![0; CHUNK], 0, None);
    let mut full_reads = 0;
    loop {
        let length = match stream.read(&mut buffer) {
            Ok(0) => return Err(broke(ErrorKind::UnexpectedEof.into())),
            Ok(length) => length,
            Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
            // The short end of a packet that was cut in two may still have come.
            Err(cause) if cause.kind() == ErrorKind::WouldBlock && received < PERIOD => {
                return Err(Fault::DropsLargePackets.into());
            }
            Err(cause) => return Err(broke(cause)),
        };
        if let Some(offset) = first_difference(&buffer[..length], &data[received % PERIOD..][..length]) {
            return Err(Fault::WrongBytes.saying(format!("at offset {}", received + offset)));
        }
        received += length;
        let now = start.elapsed();
        let mark_due = warm.map_or(duration.mul_f64(WARM_UP), |(then, _)| then + duration.mul_f64(1.0 - WARM_UP));
        if now < mark_due {
            continue;
        }
        if length == CHUNK && full_reads < BACKLOG / CHUNK {
            full_reads += 1;
            continue;
        }
        match warm {
            None => (warm, full_reads) = (Some((now, received)), 0),
            Some((then, before)) => return Ok((received - before) as f64 / (now - then).as_secs_f64() / 1e9),
        }
    }
}

fn broke(cause: io::Error) -> Failure {
    match cause.kind() {
        ErrorKind::WouldBlock => Fault::Broke.saying(format!("nothing came for {} s", QUIET.as_secs())),
        ErrorKind::UnexpectedEof => Fault::Broke.saying("the other end closed the connection"),
        _ => Fault::Broke.saying(cause),
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    fn turn(sends: bool) -> Turn<'static> {
        Turn { device: "", sends, partner: 0, duration: Duration::from_millis(20), cpus: 6, seed: 5 }
    }

    fn on_loopback() -> Tcp {
        Tcp::new(&[], Ipv4Addr::LOCALHOST.into(), None).unwrap()
    }

    #[test]
    fn strangers_neither_stall_nor_join_a_leg() {
        let mut receiver = on_loopback();
        let invitation = receiver.prepare(&turn(false)).unwrap().unwrap();
        let address = invitation["address"].as_str().unwrap();
        let strangers = [(); 2].map(|()| TcpStream::connect(address).unwrap());
        (&strangers[1]).write_all(b"GET / HTTP/1.0\r\n\r\n").unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| on_loopback().measure(&turn(true), invitation).unwrap().unwrap());
            let speed = receiver.measure(&turn(false), Value::Null).unwrap().unwrap();
            assert!(speed.gb_per_s > Some(0.0) && speed.latency_us > Some(0.0));
        });
    }

    #[test]
    fn one_wrong_bit_is_found_with_its_offset() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut sender = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let mut bytes = pattern(5)[..PERIOD].repeat(3);
        bytes[40_000] ^= 1;
        sender.write_all(&bytes).unwrap();
        let found = drain(&listener.accept().unwrap().0, &pattern(5), Instant::now(), Duration::from_secs(60));
        assert_eq!(found, Err(Fault::WrongBytes.saying("at offset 40000")));
    }
}
