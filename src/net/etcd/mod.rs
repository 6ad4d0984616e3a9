//! Starts, grows and shrinks an etcd cluster, by running the real `etcd` and calling its JSON gateway.

mod api;
mod cluster;
mod credentials;
mod data_dir;
mod enrolment;
mod fault;
mod inbound;
mod join;
mod launch;
mod leave;
mod remote;
mod server;
mod spec;
mod tls;

pub use api::Client;
pub use cluster::{Cluster, Standing};
pub use credentials::Credentials;
pub use join::Join;
pub use launch::{Launch, Ready, bootstrap, bootstrap_command};
pub use leave::leave;
pub use remote::Remote;
pub use spec::Spec;
pub use tls::Tls;

use std::time::{Duration, Instant};

use crate::process::STALL;
use crate::sink::Sink;

pub const CLIENT_PORT: u16 = 2379;
pub const PEER_PORT: u16 = 2380;

/// A sink that is also told each change and wait. It is shared with the thread that undoes them after a signal.
pub trait Narrator: Sink + Send {
    fn step(&self, done: &str);
}

/// Paces a loop of retries, and ends it after a time without progress.
struct Patience {
    limit: Duration,
    since: Instant,
    mark: u64,
}

impl Patience {
    fn new(limit: Duration) -> Self {
        Self { limit, since: Instant::now(), mark: 0 }
    }

    fn usual() -> Self {
        Self::new(STALL)
    }

    /// Any change of `mark` is progress.
    fn observe(&mut self, mark: u64) {
        if mark != self.mark {
            (self.mark, self.since) = (mark, Instant::now());
        }
    }

    /// Pauses, or returns false if it is time to give up.
    fn pause(&self) -> bool {
        let waited = self.since.elapsed();
        if waited < self.limit {
            std::thread::sleep((waited / 4).clamp(Duration::from_millis(25), Duration::from_millis(250)));
        }
        waited < self.limit
    }
}

fn warn_of_two_voters(voters: usize, sink: &dyn Sink) {
    if voters == 2 {
        sink.warn("two voters tolerate no failure: if either stops, so does the cluster; join a third");
    }
}
