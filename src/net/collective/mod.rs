//! Collectives, verified and timed: over NCCL, over the site's MPI, or over shared memory.

mod builtin;
mod choice;
mod crew;
mod launched;
mod memory;
mod operation;
mod over_mpi;
mod over_nccl;
mod pattern;
mod stream;
mod verify;

pub use builtin::Builtin;
pub use choice::{Alone, Over, Wish};
pub use crew::{GpuSeat, run_crew};
pub use launched::Rank;
pub use operation::{Dtype, Operation};

use serde::{Deserialize, Serialize};

use crate::device::Hardware;
use crate::error::{Error, Result, bail};
use crate::net::group::{Agreement, Group, Layout, SizeTiming, Subject, Sweep};
use crate::process::require_memory;
use crate::report::Measurement;
use crate::sink::Sink;
use crate::spelling::figure;
use memory::{Memory, Side};
use operation::Call;

/// A back end. Every rank makes the same calls in the same order.
pub trait Carrier {
    fn group(&mut self) -> &mut dyn Group;

    fn layout(&self) -> &Layout;

    fn memory(&mut self) -> &mut dyn Memory;

    /// The root of a broadcast may be left with only what it sent.
    fn side_of_result(&self, call: &Call, rank: usize) -> Side {
        if call.operation == Operation::Broadcast && rank == call.root { Side::Input } else { Side::Output }
    }

    /// Makes one call, at the start of the buffers, and waits for it.
    fn run(&mut self, call: &Call) -> Result<()>;

    /// Settles how many calls make an iteration from now on.
    fn set_pace(&mut self, _: &Call) -> Result<usize> {
        Ok(1)
    }

    /// A barrier, then one iteration. Returns this rank's microseconds for a call.
    fn time(&mut self, call: &Call) -> Result<f64>;
}

/// What every rank is to do.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub operation: Operation,
    pub dtype: Dtype,
    pub root: usize,
    pub sweep: Sweep,
}

/// The `result` of the JSON report.
#[derive(Serialize)]
pub struct Outcome {
    pub operation: Operation,
    pub dtype: Dtype,
    #[serde(flatten)]
    pub layout: Layout,
    /// The model of the GPU that held the first rank's buffers.
    pub gpu: Option<String>,
    /// Why not NCCL, where the back end was left to hpcx.
    pub why_not_nccl: Option<String>,
    pub sizes: Vec<Size>,
    pub best_bus_gb_per_s: f64,
}

#[derive(Serialize)]
pub struct Size {
    #[serde(flatten)]
    pub timing: SizeTiming,
    pub bus_gb_per_s: f64,
    pub calls_per_iteration: usize,
}

impl Job {
    /// The call of each size, as it is among `ranks`. Sizes that round down to nothing, or to the same, drop out.
    fn calls(&self, ranks: usize) -> Result<Vec<Call>> {
        let Self { operation, dtype, root, .. } = *self;
        if root >= ranks {
            bail!("there is no rank {root} to be the root"; "the ranks are 0 to {}", ranks - 1);
        }
        let empty = Call { operation, dtype, ranks, root, part: 0 };
        let smallest = Call { part: dtype.bytes(), ..empty }.size();
        let sizes = self.sweep.sizes.iter().filter(|&&size| size == 0 || size >= smallest);
        let mut calls: Vec<_> = sizes.map(|&size| empty.of_size(size)).collect();
        calls.dedup_by_key(|call| call.part);
        if calls.is_empty() {
            bail!("{} of {dtype} among {ranks} ranks needs at least {smallest} bytes", operation.phrase(); "raise the size");
        }
        Ok(calls)
    }

    fn largest(&self, ranks: usize) -> Result<Call> {
        Ok(self.calls(ranks)?.into_iter().max_by_key(|call| call.part).expect("there is a call"))
    }

    /// An error whose cause is [`Cause::Agreed`](crate::error::Cause::Agreed) is the same on every rank.
    pub fn run(&self, carrier: &mut dyn Carrier, sink: &dyn Sink) -> Result<Outcome> {
        let layout = carrier.layout().clone();
        let calls = self.calls(layout.ranks)?;
        let samples = self.sweep.bytes_of_samples() * carrier.group().neighbours() as u128;
        carrier.group().agree(require_memory(samples, "keeping the time of each iteration"))?;

        let sweep = Sweep { sizes: calls.iter().map(Call::size).collect(), ..self.sweep.clone() };
        let mut subject = Calls { carrier, call: calls[0], paces: Vec::new() };
        let timings = sweep.run(&self.operation.to_string(), &mut subject, sink)?;
        let size = |(timing, calls_per_iteration): (SizeTiming, usize)| Size {
            bus_gb_per_s: timing.gb_per_s * self.operation.bus_factor(layout.ranks),
            timing,
            calls_per_iteration,
        };
        let sizes: Vec<_> = timings.into_iter().zip(subject.paces).map(size).collect();
        let best_bus_gb_per_s = sizes.iter().map(|size| size.bus_gb_per_s).fold(0.0, f64::max);
        let Self { operation, dtype, .. } = *self;
        Ok(Outcome { operation, dtype, layout, gpu: None, why_not_nccl: None, sizes, best_bus_gb_per_s })
    }
}

struct Calls<'a> {
    carrier: &'a mut dyn Carrier,
    call: Call,
    /// The calls in an iteration, at each size so far.
    paces: Vec<usize>,
}

impl Subject for Calls<'_> {
    fn group(&mut self) -> &mut dyn Group {
        self.carrier.group()
    }

    fn name(&self) -> &'static str {
        self.call.operation.phrase()
    }

    fn verify(&mut self, size: usize, seed: u64) -> Result<()> {
        verify::verify(self.carrier, &self.call.of_size(size), seed)
    }

    fn before_timing(&mut self, size: usize) -> Result<()> {
        self.paces.push(self.carrier.set_pace(&self.call.of_size(size))?);
        Ok(())
    }

    fn time(&mut self, size: usize) -> Result<f64> {
        self.carrier.time(&self.call.of_size(size))
    }
}

impl Outcome {
    pub fn measurements(&self) -> Vec<Measurement> {
        let medium = self.layout.medium();
        let hardware =
            Hardware::on_host(self.gpu.as_ref().map_or(medium.to_owned(), |gpu| format!("{medium} on {gpu}")));
        let measurement = |Size { timing, .. }: &Size| {
            let measurement =
                Measurement::verified(&self.operation.to_string(), timing.bytes, timing.bytes, &hardware, timing.stats)
                    .param("backend", self.layout.backend)
                    .param("dtype", self.dtype.to_string())
                    .param("ranks", self.layout.ranks);
            if self.operation == Operation::Broadcast {
                measurement.param("root", self.layout.root)
            } else {
                measurement
            }
        };
        self.sizes.iter().map(measurement).collect()
    }

    /// A "no" if the best bus bandwidth is below `gb_per_s`.
    pub fn expect(&self, gb_per_s: f64) -> Result<()> {
        if self.best_bus_gb_per_s >= gb_per_s {
            return Ok(());
        }
        let best = figure(self.best_bus_gb_per_s);
        let error = Error::no(format!("the best bus bandwidth is {best} GB/s, below the expected {gb_per_s}"));
        Err(error.hint(match self.layout.ranks {
            1 => "one rank uses no link",
            _ => "raise --sizes to come closer to a link's limit; `hpcx fabric` finds a slow host",
        }))
    }
}
