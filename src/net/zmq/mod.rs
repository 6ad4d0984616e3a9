//! The life of a ZeroMQ link: echoes, round trips, socket events and heartbeats, on the libzmq compiled in.

mod endpoint;
mod event;
mod heartbeat;
mod kind;
mod link;
mod monitor;
mod ping;
mod roster;
mod zmtp;

pub use endpoint::{Endpoint, Side};
pub use event::{Event, Journal};
pub use heartbeat::Heartbeat;
pub use kind::Kind;
pub use monitor::Monitor;
pub use ping::{Ping, Tally, serve};

/// The largest frame that is sent or accepted.
pub const MAX_MESSAGE: usize = 64 << 20;
