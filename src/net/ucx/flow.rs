//! A stream that lasts for a set time, however slow the link, and is timed where it arrives.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::port::Handler;
use super::resource::{HEADER, Mode};
use super::traffic::{SENDS_PER_PROGRESS, Traffic};
use crate::data::random;
use crate::error::Result;

/// One message in so many is compared. A single core could not read them all at the speed of a fast link.
const VERIFY_ONE_IN: u64 = 8;
/// The share of the duration that is not counted.
const WARM_UP: f64 = 0.2;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Flow {
    pub mode: Mode,
    pub bytes: usize,
    /// For the words that start and end it.
    pub small_mode: Mode,
    pub seed: u64,
    pub duration: Duration,
    /// The receiver gives up after this long without a message.
    pub quiet: Duration,
}

#[derive(Serialize, Deserialize)]
pub enum Arrival {
    GbPerS(f64),
    Nothing,
    Stopped,
    /// At this offset of a message.
    WrongByte(usize),
}

impl Flow {
    /// Starts at the receiver's word, and ends by saying how many messages there were.
    pub fn pour(&self, traffic: &Traffic) -> Result<()> {
        traffic.receive()?;
        let message = traffic.port.load(self.mode, &random::bytes(self.seed, self.bytes))?;
        let (start, mut sent) = (Instant::now(), 0_u64);
        while sent == 0 || start.elapsed() < self.duration {
            for _ in 0..SENDS_PER_PROGRESS {
                let handler = if sent.is_multiple_of(VERIFY_ONE_IN) { Handler::Verify } else { Handler::Count };
                traffic.until(|| traffic.port.try_send(&message, handler))?;
                sent += 1;
            }
            traffic.port.progress.turn();
        }
        traffic.until(|| traffic.port.is_flushed())?;
        traffic.send(self.small_mode, &sent.to_le_bytes())
    }

    pub fn drain(&self, traffic: &Traffic) -> Result<Arrival> {
        let inbox = &traffic.port.inbox;
        inbox.expected.replace(random::bytes(self.seed, self.bytes));
        let before = inbox.messages.get();
        traffic.send(self.small_mode, &[0; HEADER])?;
        let announced = || Some(u64::from_le_bytes(inbox.kept.borrow().first()?[..].try_into().ok()?));
        let start = Instant::now();
        // When so many messages had come: at the end of the warm-up, and of late.
        let (mut warm, mut last) = ((Duration::ZERO, 0), (Duration::ZERO, 0));
        traffic.until(|| {
            let (now, arrived) = (start.elapsed(), inbox.messages.get() - before);
            if arrived > last.1 {
                last = (now, arrived);
                warm = if now <= self.duration.mul_f64(WARM_UP) { last } else { warm };
            }
            Ok(announced() == Some(arrived) || inbox.wrong.get().is_some() || now > last.0 + self.quiet)
        })?;
        Ok(match (inbox.wrong.get(), last.1) {
            (Some(offset), _) => Arrival::WrongByte(offset),
            (None, 0) => Arrival::Nothing,
            (None, arrived) if announced() != Some(arrived) => Arrival::Stopped,
            (None, arrived) => {
                let warm = if warm.1 < arrived { warm } else { (Duration::ZERO, 0) };
                Arrival::GbPerS((arrived - warm.1) as f64 * self.bytes as f64 / (last.0 - warm.0).as_secs_f64() / 1e9)
            }
        })
    }
}
