//! A rank's connection to one hub: a thread that makes it and reads it, and one that writes it.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use super::hub::Hub;
use super::mailbox::{Contact, Mailbox};
use super::wire::{self, BEAT, FromHub, Greeting, Line, Stopwatch, ToHub, line};
use crate::error::Result;
use crate::net::group::Address;
use crate::net::group::venue::Duty;
use crate::process::{STALL, spawn};

/// How long a hub may stay unopened before another rank of its host opens it.
const STAND_IN_AFTER: Duration = Duration::from_secs(3);
const CONNECT_LIMIT: Duration = Duration::from_secs(3);

pub struct Link {
    pub address: Address,
    pub duty: Duty,
    pub greeting: Greeting,
    pub silence: Duration,
    pub mailbox: Arc<Mailbox>,
}

impl Link {
    /// Lines wait in the channel until the hub answers. Dropping the sender ends the link.
    pub fn start(self) -> Result<Sender<Line>> {
        let (sender, lines) = channel();
        let index = self.mailbox.add_link(&self.address);
        spawn(move || {
            if let Some(reader) = self.connect(index) {
                let _ = self.converse(index, reader, lines);
                self.mailbox.change(|state| state.links[index].contact = Contact::Ended);
            }
        })?;
        Ok(sender)
    }

    /// Tries until the hub answers or this rank leaves.
    fn connect(&self, index: usize) -> Option<BufReader<TcpStream>> {
        let began = Instant::now();
        let mut opened = false;
        while !self.mailbox.look().leaving {
            let stands_in = || began.elapsed() > STAND_IN_AFTER && self.mailbox.look().hubs.is_empty();
            let mut cannot_listen = None;
            if !opened && (self.duty == Duty::Opens || self.duty == Duty::StandsIn && stands_in()) {
                match Hub::open(&self.address, &self.greeting, self.silence) {
                    Ok(hub) => {
                        self.mailbox.change(|state| state.hubs.push(hub));
                        opened = true;
                    }
                    Err(cause) => cannot_listen = Some(format!("cannot listen there: {cause}")),
                }
            }
            let contact = match self.greet() {
                Ok((reader, FromHub::Welcome)) => return Some(reader),
                Ok((_, FromHub::Refusal(reason))) => Contact::Refused(reason),
                Ok(_) => Contact::Trying("what answers there is not hpcx".to_owned()),
                Err(cause) => Contact::Trying(cannot_listen.unwrap_or_else(|| cause.to_string())),
            };
            self.mailbox.change(|state| state.links[index].contact = contact);
            thread::sleep((began.elapsed() / 4).clamp(Duration::from_millis(2), BEAT));
        }
        None
    }

    fn greet(&self) -> io::Result<(BufReader<TcpStream>, FromHub)> {
        let mut connected = Err(io::Error::other("the name has no address"));
        for address in self.address.resolve()? {
            connected = connected.or_else(|_| TcpStream::connect_timeout(&address, CONNECT_LIMIT));
        }
        let mut stream = connected?;
        stream.set_nodelay(true)?;
        // Giving up on a hub that is only slow would leave this rank's seat marked as left.
        stream.set_read_timeout(Some(STALL))?;
        stream.write_all(&line(&self.greeting))?;
        let (mut reader, mut answer) = (BufReader::new(stream), Vec::new());
        let read = (&mut reader).take(wire::LONGEST_GREETING as u64).read_until(b'\n', &mut answer);
        let answer = read.ok().and_then(|_| serde_json::from_slice(&answer).ok());
        Ok((reader, answer.ok_or_else(|| io::Error::other("what listens there does not answer as hpcx does"))?))
    }

    fn converse(&self, index: usize, mut reader: BufReader<TcpStream>, lines: Receiver<Line>) -> Result<()> {
        let stream = reader.get_ref().try_clone()?;
        stream.set_read_timeout(Some(BEAT))?;
        let own_address = stream.local_addr()?.ip().to_canonical();
        self.mailbox.change(|state| state.links[index].own_address = Some(own_address));
        spawn(move || write_all(stream, &lines))?;

        let (mut message, mut quiet) = (Vec::new(), Stopwatch::start());
        loop {
            let had = message.len();
            match (&mut reader).take((wire::LONGEST_LINE - had) as u64).read_until(b'\n', &mut message) {
                Ok(_) if message.ends_with(b"\n") => {
                    self.mailbox.deliver(index, serde_json::from_slice(&message)?);
                    message.clear();
                    quiet = Stopwatch::start();
                }
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                    if message.len() > had {
                        quiet = Stopwatch::start();
                    } else if quiet.read() >= self.silence {
                        self.mailbox.change(|state| state.links[index].contact = Contact::Silent);
                    }
                }
                ended => return Ok(ended.map(drop)?),
            }
        }
    }
}

fn write_all(mut stream: TcpStream, lines: &Receiver<Line>) -> io::Result<()> {
    loop {
        match lines.recv_timeout(BEAT) {
            Ok(line) => stream.write_all(&line)?,
            Err(RecvTimeoutError::Timeout) => stream.write_all(&line(&ToHub::Beat))?,
            Err(RecvTimeoutError::Disconnected) => return stream.shutdown(Shutdown::Write),
        }
    }
}
