//! The site's MPI, loaded at run time: Open MPI, MPICH and its relatives, or the standard ABI.
//!
//! [`World::join`] starts MPI, and [`probe`] only loads the library.

mod collectives;
mod library;
mod life;
mod pages;
mod search;
mod world;

pub use collectives::{Buffers, Element};
pub use pages::Pages;
pub use world::World;

use std::path::Path;

use crate::error::Result;
use crate::net::group::{Identity, Launcher};

/// Loads `path`, or else the library that a job would use, without starting MPI.
/// The error has status 3 if none loads.
pub fn probe(path: Option<&Path>) -> Result<Identity> {
    Ok(library::Library::find(path, Launcher::detect().as_ref())?.identity)
}
