//! What waiting costs: for a GPU, for other threads and for other ranks.

mod gpu;
mod ranks;
mod threads;

pub use gpu::Wait;
pub use ranks::Job;

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::inventory::Coverage;
use crate::device::{Choice, Hardware, cpu};
use crate::error::{Context, Result, Status};
use crate::net::group::Launcher;
use crate::net::mpi::World;
use crate::process::{self, Watch};
use crate::report::Measurement;
use crate::sink::Sink;
use crate::timing::{Series, Stats};

/// A 99th percentile needs far more samples than a median does.
const TAIL: Series = Series { trials: None, fewest: 10, most: 10_000, budget: Duration::from_millis(500) };

#[derive(Default, Serialize)]
pub struct Outcome {
    pub mpi: Option<Job>,
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(skip)]
    pub measurements: Vec<Measurement>,
}

impl Outcome {
    /// The measurements, and one more for each rank.
    pub fn with_ranks(&self) -> Vec<Measurement> {
        let ranks = self.mpi.as_ref().map_or(&[][..], |job| &job.ranks);
        let cpu = cpu();
        let of_ranks = ranks.iter().map(|rank| {
            let hardware = Hardware { name: rank.host.clone(), ..cpu.clone() };
            Measurement::verified("mpi-barrier", ranks.len() as u64, 0, &hardware, rank.stats).param("rank", rank.rank)
        });
        self.measurements.iter().cloned().chain(of_ranks).collect()
    }
}

/// Under a launcher only rank 0 has an outcome to `report`. It measures its own host after the other ranks have
/// left, since they would spin while they waited for it.
pub fn run(
    choice: Choice,
    mpi_library: Option<&Path>,
    trials: Option<usize>,
    sink: &dyn Sink,
    report: impl Fn(Outcome) -> Result<Status> + Sync,
) -> Result<Status> {
    if mpi_library.is_none() && Launcher::detect().is_none() {
        return report(measure_host(choice, trials, None)?);
    }
    let world = World::join(mpi_library)?;
    let (rank, over_mpi) = (world.rank(), ranks::measure(&world, trials)?);
    world.finish(sink, || match rank {
        0 => report(measure_host(choice, trials, Some(over_mpi.clone()))?),
        _ => Ok(Status::Yes),
    })
}

fn measure_host(choice: Choice, trials: Option<usize>, over_mpi: Option<(Job, Measurement)>) -> Result<Outcome> {
    let (mpi, over_mpi) = over_mpi.unzip();
    let mut outcome = Outcome { mpi, ..Outcome::default() };
    if outcome.mpi.is_none() {
        outcome.coverage.skipped.push("the MPI barrier: no mpirun, mpiexec or srun started this process".to_owned());
    }
    for gpu in outcome.coverage.open(choice)? {
        let name = format!("gpu:{}", gpu.info.ordinal);
        for wait in Wait::ALL {
            outcome.measurements.push(wait.measure(&gpu, trials).context(&name)?);
        }
    }
    if !matches!(choice, Choice::Gpu(_)) {
        outcome.measurements.extend(threads::measure(process::threads().max(2), trials)?);
    }
    outcome.measurements.extend(over_mpi);
    Ok(outcome)
}

/// Samples `once`, which returns microseconds.
fn sample(what: &str, trials: Option<usize>, mut once: impl FnMut() -> Result<f64>) -> Result<Stats> {
    let watch = Watch::new(format!("timing {what}"));
    Series { trials, ..TAIL }.sample_each(|| once().inspect(|_| watch.progress()))
}
