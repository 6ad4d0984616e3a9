//! Every transport and device, with its limits.

use serde::Serialize;

use super::choice::Wish;
use super::resource::{Abilities, Resource};
use super::side::{Side, WorkerCommand};
use crate::error::Result;

#[derive(Serialize)]
pub struct Info {
    pub version: String,
    pub library: String,
    /// Whether UCX lists a CUDA transport, which takes its CUDA module, a driver and a GPU.
    pub cuda: bool,
    pub cuda_module: Option<String>,
    pub transports: Vec<Transport>,
    /// Why some memory domains would not open.
    pub problems: Vec<String>,
}

#[derive(Serialize)]
pub struct Transport {
    #[serde(flatten)]
    pub resource: Resource,
    /// Empty if it would not open.
    #[serde(flatten)]
    pub abilities: Abilities,
    pub error: Option<String>,
}

pub fn info(command: &WorkerCommand, wish: &Wish) -> Result<Info> {
    let mut side = Side::start(command)?;
    let listing = side.who.listing.clone();
    let mut transports = Vec::new();
    for resource in listing.resources.iter().filter(|resource| wish.allows(resource)) {
        let opened = side.open(resource)?;
        let error = opened.as_ref().err().map(ToString::to_string);
        transports.push(Transport { resource: resource.clone(), abilities: opened.unwrap_or_default(), error });
    }
    if transports.is_empty() {
        return Err(wish.unmet(&side.who.host, &listing.resources));
    }
    Ok(Info {
        version: listing.library.version,
        library: listing.library.path,
        cuda: listing.resources.iter().any(|resource| resource.transport.starts_with("cuda")),
        cuda_module: listing.cuda_module,
        transports,
        problems: listing.problems,
    })
}
