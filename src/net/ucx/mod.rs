//! The site's UCX, loaded at run time.

mod abi;
mod library;

pub use library::Identity;

use std::path::Path;

use crate::error::Result;

/// Loads `path`, or else the site's UCX, into this process, and opens no device.
/// The error has status 3 if none loads.
pub fn probe(path: Option<&Path>) -> Result<Identity> {
    Ok(library::Library::find(path)?.identity)
}
