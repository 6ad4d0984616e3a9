//! One end's part in sending, receiving and timing messages.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::port::{Handler, Message, Port};
use super::resource::{LONGEST, Mode};
use crate::error::{Error, Result, bail};

/// The most round trips that are timed at once, and the most messages in one stream.
pub const MOST_TRIPS: usize = 1 << 16;
pub const MOST_STREAMED: usize = 1 << 24;
/// Untimed round trips before each batch, in which both ends wake up.
const GREETINGS: usize = 8;
/// How often a waiting end that has a CPU to itself polls before it looks up.
const PATIENCE: u32 = 1 << 16;
/// An end that may nap looks at the clock every so many polls, and naps once nothing has come for so long.
const POLLS_PER_GLANCE: u32 = 16;
const LULL: Duration = Duration::from_micros(100);
/// A sender that is never held up lets UCX finish earlier sends this often.
pub const SENDS_PER_PROGRESS: usize = 16;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Role {
    Lead,
    Follow,
    /// Both ends at once, on the transport `self`.
    Only,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Pattern {
    /// The follower answers each message.
    RoundTrips,
    /// The follower answers the last message.
    Stream,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Batch {
    pub pattern: Pattern,
    pub mode: Mode,
    pub bytes: usize,
    pub count: usize,
}

pub struct Traffic<'a> {
    pub port: Port<'a>,
    /// Whether both ends share a CPU, so that waiting must give way.
    pub crowded: bool,
    /// Whether a long wait may sleep. Yielding would lose a whole time slice on a host that is busy with other work.
    pub naps: bool,
    /// Whether nobody waits for the answer any more.
    abandoned: &'a dyn Fn() -> bool,
    /// What the inbox stands at once the batches so far are over. Messages may arrive before their batch.
    messages: u64,
    bytes: u64,
}

impl<'a> Traffic<'a> {
    pub fn new(port: Port<'a>, abandoned: &'a dyn Fn() -> bool) -> Self {
        Self { port, crowded: false, naps: false, abandoned, messages: 0, bytes: 0 }
    }

    /// Sends a message for the other end's [`Traffic::receive`].
    pub fn send(&self, mode: Mode, bytes: &[u8]) -> Result<()> {
        let message = self.port.load(mode, bytes)?;
        self.until(|| self.port.try_send(&message, Handler::Keep))?;
        self.until(|| self.port.is_flushed())
    }

    /// Everything that has arrived, once something has.
    pub fn receive(&self) -> Result<Vec<Vec<u8>>> {
        self.until(|| Ok(!self.port.inbox.kept.borrow().is_empty()))?;
        Ok(self.port.inbox.kept.take())
    }

    /// The nanoseconds of each round trip, or of the whole stream. The follower times nothing.
    pub fn run(&mut self, Batch { pattern, mode, bytes, count }: Batch, role: Role) -> Result<Vec<u64>> {
        if bytes > LONGEST || count > if let Pattern::Stream = pattern { MOST_STREAMED } else { MOST_TRIPS } {
            bail!("a batch of {count} messages of {bytes} bytes is too large");
        }
        let message = self.port.load(mode, &vec![0xa5; bytes])?;
        let before = self.messages;
        let times = match (pattern, role) {
            (Pattern::RoundTrips, Role::Follow) => self.answer(&message, GREETINGS + count, 1)?,
            (Pattern::RoundTrips, _) => self.time_round_trips(&message, count)?,
            (Pattern::Stream, Role::Follow) => {
                self.answer(&message, GREETINGS + 1, 1)?;
                self.answer(&message, 1, count)?
            }
            (Pattern::Stream, _) => self.time_stream(&message, count, if role == Role::Only { count } else { 1 })?,
        };
        self.until(|| self.port.is_flushed())?;
        self.bytes += (self.messages - before) * bytes as u64;
        let (messages, bytes) = (self.port.inbox.messages.get(), self.port.inbox.bytes.get());
        if (messages, bytes) != (self.messages, self.bytes) {
            let sent = format!("{} messages of {} bytes in all were sent", self.messages, self.bytes);
            return Err(Error::no(format!("{sent}, but {messages} of {bytes} bytes arrived")));
        }
        Ok(times)
    }

    fn answer(&mut self, message: &Message, answers: usize, after_each: usize) -> Result<Vec<u64>> {
        for _ in 0..answers {
            self.expect(after_each)?;
            self.post(message)?;
        }
        Ok(Vec::new())
    }

    fn time_round_trips(&mut self, message: &Message, count: usize) -> Result<Vec<u64>> {
        let mut sent = vec![Instant::now(); GREETINGS + count];
        for time in &mut sent {
            self.post(message)?;
            // The clock is read while the message travels, where it holds nothing up.
            *time = Instant::now();
            self.expect(1)?;
        }
        Ok(sent[GREETINGS - 1..].windows(2).map(|pair| (pair[1] - pair[0]).as_nanos() as u64).collect())
    }

    fn time_stream(&mut self, message: &Message, count: usize, answers: usize) -> Result<Vec<u64>> {
        self.time_round_trips(message, 1)?;
        let start = Instant::now();
        for sent in 1..=count {
            self.post(message)?;
            if sent.is_multiple_of(SENDS_PER_PROGRESS) {
                self.port.progress.turn();
            }
        }
        self.expect(answers)?;
        Ok(vec![start.elapsed().as_nanos() as u64])
    }

    #[inline]
    fn post(&self, message: &Message) -> Result<()> {
        self.until(|| self.port.try_send(message, Handler::Count))
    }

    #[inline]
    fn expect(&mut self, more: usize) -> Result<()> {
        self.messages += more as u64;
        self.until(|| Ok(self.port.inbox.messages.get() >= self.messages))
    }

    /// There is no deadline here: the process that asked keeps it.
    #[inline]
    pub(super) fn until(&self, mut done: impl FnMut() -> Result<bool>) -> Result<()> {
        let (mut polls, mut lull) = (0_u32, None);
        while !done()? {
            if self.crowded && polls > 0 {
                std::thread::yield_now();
            }
            polls = polls.wrapping_add(1);
            if self.naps && polls.is_multiple_of(POLLS_PER_GLANCE) {
                self.nap_in(&mut lull);
            }
            if polls.is_multiple_of(PATIENCE) {
                self.look_up()?;
            }
            self.port.progress.turn();
        }
        Ok(())
    }

    /// `lull` is how many messages had come, and since when that has been so.
    #[cold]
    fn nap_in(&self, lull: &mut Option<(u64, Instant)>) {
        let messages = self.port.inbox.messages.get();
        match *lull {
            Some((before, since)) if before == messages && since.elapsed() > LULL => std::thread::sleep(LULL),
            Some((before, _)) if before == messages => {}
            _ => *lull = Some((messages, Instant::now())),
        }
    }

    #[cold]
    fn look_up(&self) -> Result<()> {
        if (self.abandoned)() {
            bail!("the run was abandoned");
        }
        std::thread::yield_now();
        self.port.check_connection()
    }
}
