//! The ranks of a job: who launched them, how they meet, how they agree, and how their work is timed.
//!
//! A [`Group`] is ranks that all stay to the end: over MPI, around shared memory ([`Local`]) or over TCP ([`Met`]).
//! A [`Meeting`] goes on without those that are lost, and a [`Sentry`] uses one to say who stalled a group.

mod agreement;
pub mod cpus;
mod launcher;
mod local;
mod meeting;
mod met;
pub mod pmi;
mod pmix;
mod segment;
mod sentry;
mod slurm;
mod sweep;
mod venue;

pub use agreement::{Agreement, Group, Identity, Layout};
pub use launcher::{Kind, Launcher, Plugin, daemon};
pub use local::{Local, Seat, load_words, store_words};
pub use meeting::{Absence, Absentee, Meeting, Terms};
pub use met::Met;
pub use segment::CARGO_WORDS;
pub use sentry::{Orders, Pulse, Sentry};
pub use sweep::{STRIDE, SizeTiming, Subject, Sweep};
pub use venue::{Address, Rendezvous, Venue, random_key};
