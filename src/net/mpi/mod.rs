//! The site's MPI, loaded at run time: Open MPI, MPICH and its relatives, or the standard ABI.
//!
//! [`Launcher::detect`] says whether this process is a rank, [`World::join`] starts MPI, and
//! [`probe`] only loads the library.

pub mod cpus;
mod launcher;
mod library;
mod world;

pub use launcher::Launcher;
pub use library::Identity;
pub use world::World;

use std::path::Path;

use crate::error::Result;

/// Loads `path`, or else the library that a job would use, without starting MPI.
/// The error has status 3 if none loads.
pub fn probe(path: Option<&Path>) -> Result<Identity> {
    Ok(library::Library::find(path, Launcher::detect().as_ref())?.identity)
}
