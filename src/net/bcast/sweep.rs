//! Timing and verifying broadcasts of each size.

use serde::Serialize;

use super::slow::{Sightings, SlowRank};
use super::{Broadcaster, pattern};
use crate::device::Hardware;
use crate::error::Result;
use crate::net::group::{Group, Layout, SizeTiming, Subject, Sweep};
use crate::report::Measurement;
use crate::sink::Sink;
use crate::timing::Stats;

#[derive(Serialize)]
pub struct Timings {
    pub sizes: Vec<SizeTiming>,
    pub slow_ranks: Vec<SlowRank>,
    /// How many ranks were slow, where nothing shows whose fault that is.
    pub unexplained_slow_ranks: usize,
}

struct Broadcasts<'a> {
    ranks: &'a mut dyn Broadcaster,
    sightings: Sightings,
}

impl Subject for Broadcasts<'_> {
    fn group(&mut self) -> &mut dyn Group {
        self.ranks.group()
    }

    fn name(&self) -> &'static str {
        "a broadcast"
    }

    fn verify(&mut self, size: usize, seed: u64) -> Result<()> {
        pattern::verify(self.ranks, size, seed)
    }

    fn time(&mut self, size: usize) -> Result<f64> {
        Ok(self.ranks.time_broadcast(size)?.as_nanos() as f64 / 1e3)
    }

    fn after_timing(&mut self, size: usize, mine: &Stats) -> Result<()> {
        self.sightings.add(self.ranks, size, mine)
    }
}

pub(super) fn run(sweep: &Sweep, ranks: &mut dyn Broadcaster, sink: &dyn Sink) -> Result<Timings> {
    let mut broadcasts = Broadcasts { ranks, sightings: Sightings::default() };
    let sizes = sweep.run("bcast", &mut broadcasts, sink)?;
    let (slow_ranks, unexplained_slow_ranks) = broadcasts.sightings.blame(broadcasts.ranks, sizes.len())?;
    Ok(Timings { sizes, slow_ranks, unexplained_slow_ranks })
}

impl Timings {
    pub fn measurements(&self, layout: &Layout) -> Vec<Measurement> {
        let hardware = Hardware::on_host(layout.medium());
        let measurement = |size: &SizeTiming| {
            Measurement::verified("bcast", size.bytes, size.bytes, &hardware, size.stats)
                .param("backend", layout.backend)
                .param("ranks", layout.ranks)
                .param("root", layout.root)
        };
        self.sizes.iter().map(measurement).collect()
    }
}
