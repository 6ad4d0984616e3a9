//! The lines of JSON between a rank and a hub.

use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::socket::{setsockopt, sockopt};
use serde::{Deserialize, Serialize};

/// It changes when the messages do.
pub const PROTOCOL: &str = "hpcx meeting 1";
/// Each end says something at least this often.
pub const BEAT: Duration = Duration::from_millis(500);
/// A connection that has not greeted by now is not ours.
pub const GREETING_LIMIT: Duration = Duration::from_secs(5);
pub const LONGEST_GREETING: usize = 1024;
pub const LONGEST_LINE: usize = 256 << 20;
/// Packets this small get through a path that drops large ones, so a host behind one can still be told so.
const SEGMENT_BYTES: u32 = 536;

pub type Line = Arc<[u8]>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Greeting {
    pub protocol: String,
    pub purpose: String,
    pub key: u64,
    pub rank: usize,
    pub ranks: usize,
}

#[derive(Serialize, Deserialize)]
pub enum ToHub {
    Beat,
    /// To one rank, or to all. The body is JSON that the hub need not read.
    Post {
        to: Option<usize>,
        topic: String,
        body: String,
    },
}

#[derive(Serialize, Deserialize)]
pub enum FromHub {
    Welcome,
    Refusal(String),
    /// How the hub sees the ranks, as runs of like ones.
    Beat(Vec<(Presence, usize)>),
    Post {
        from: usize,
        topic: String,
        body: String,
    },
}

/// Where hubs differ about a rank, the greatest holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Presence {
    Awaited,
    Silent,
    Gone,
    Here,
}

pub fn line(message: &impl Serialize) -> Line {
    let mut line = serde_json::to_vec(message).expect("these messages are plain data");
    line.push(b'\n');
    line.into()
}

/// A listener's connections inherit this and announce it, so it holds in both directions.
pub fn keep_packets_small(listener: &impl AsFd) {
    let _ = setsockopt(listener, sockopt::TcpMaxSeg, &SEGMENT_BYTES);
}

/// Time in which this process ran. A job that was suspended and resumed has kept nobody waiting.
pub struct Stopwatch {
    last: Instant,
    total: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { last: Instant::now(), total: Duration::ZERO }
    }

    /// Read it at least once a [`BEAT`].
    pub fn read(&mut self) -> Duration {
        let now = Instant::now();
        self.total += (now - std::mem::replace(&mut self.last, now)).min(2 * BEAT);
        self.total
    }
}
