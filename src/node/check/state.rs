//! What `--state` keeps from one run to the next: error counters, whose rise says more than their size.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::sysfs;
use crate::data::Destination;
use crate::error::{Context, Result, bail};
use crate::process::host_name;

/// A node's counters take a few kilobytes.
const LONGEST: u64 = 4 << 20;

/// Counts by their names, such as `mlx5_0/1 link_downed`.
pub type Counters = BTreeMap<String, u64>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    host: String,
    counters: BTreeMap<String, Seen>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Seen {
    count: u64,
    unix_seconds: u64,
}

/// How much a counter has grown, and in how long.
pub struct Rise {
    pub by: u64,
    pub hours: f64,
}

impl State {
    /// A file that is missing or empty is a first run. Any other must be ours, since it is about to be replaced.
    pub fn read(path: &Path) -> Result<Self> {
        let (name, mut text) = (path.display(), Vec::new());
        match sysfs::open(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            file => {
                let file = file.context(&name)?;
                if !file.metadata()?.is_file() {
                    bail!("--state {name} is not a regular file");
                }
                file.take(LONGEST).read_to_end(&mut text).context(&name)?;
            }
        }
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        if text.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        match serde_json::from_slice::<Self>(text) {
            Err(cause) => bail!("{name}: it is not a state of hpcx check: {cause}"; "remove it, or name another file"),
            Ok(state) if state.host != host_name() => {
                bail!("{name}: it is the state of {}", state.host; "give each node a file of its own")
            }
            Ok(state) => Ok(state),
        }
    }

    /// None if the counter is new, has stayed, or has been reset.
    pub fn rise(&self, name: &str, count: u64) -> Option<Rise> {
        let seen = self.counters.get(name).filter(|seen| count > seen.count)?;
        Some(Rise { by: count - seen.count, hours: now().saturating_sub(seen.unix_seconds) as f64 / 3600.0 })
    }

    /// Counters that this run did not read are kept.
    pub fn save(mut self, counters: &Counters, file: &Destination) -> Result<()> {
        self.host = host_name();
        let unix_seconds = now();
        self.counters.extend(counters.iter().map(|(name, &count)| (name.clone(), Seen { count, unix_seconds })));
        file.write(&mut |out| Ok(writeln!(out, "{}", serde_json::to_string(&self)?)?))
    }
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
