//! The ranks of a job: who launched them, how they meet, and how they agree.

pub mod cpus;
mod launcher;
mod meeting;
mod slurm;
mod venue;

pub use launcher::{Kind, Launcher, Plugin, ancestors};
pub use meeting::{Absence, Absentee, Meeting, Terms};
pub use venue::{Address, Rendezvous, Venue};
