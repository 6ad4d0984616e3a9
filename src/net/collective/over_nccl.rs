//! The back end that calls NCCL. It is timed as nccl-tests does it: calls are queued back to back, each on the next
//! stretch of the buffers, and are waited for once.

use std::time::Instant;

use super::choice::Equipped;
use super::memory::{Memory, OnGpu, Side};
use super::{Call, Carrier, Dtype, Job, Operation};
use crate::device::{Buffer, Gpu};
use crate::error::{Error, Result};
use crate::net::group::{Agreement, Group, Layout, Pulse};
use crate::net::nccl::{Communicator, Element};
use crate::process::phase;

/// An iteration is this many calls, or as many as take this long.
const MOST_CALLS: usize = 20;
const ITERATION_US: f64 = 20_000.0;
/// Each stretch starts as well aligned as a buffer does.
const ALIGNMENT: usize = 256;

pub struct OverNccl<'a> {
    /// Dropped first: freeing memory waits for the GPU, which may be waiting for a peer.
    communicator: Communicator<'a>,
    memory: OnGpu<'a>,
    /// What a barrier sums.
    token: Buffer<u8>,
    group: &'a mut dyn Group,
    pulse: Pulse,
    layout: Layout,
    largest: Call,
    calls_an_iteration: usize,
    calls_made: usize,
}

impl<'a> OverNccl<'a> {
    /// `group` carries all but the collective itself.
    pub fn new(group: &'a mut dyn Group, job: &Job, equipped: &Equipped, gpu: &'a Gpu, pulse: Pulse) -> Result<Self> {
        let Equipped { ref nccl, shares_gpus, .. } = *equipped;
        let (rank, hosts) = (group.rank(), group.hosts().to_vec());
        let largest = job.largest(hosts.len())?;
        let has_type = match job.dtype == Dtype::Bf16 && !nccl.has_bf16() {
            true => Err(Error::unavailable(format!("{} has no bf16, which came in 2.10", nccl.identity.version))),
            false => Ok(()),
        };
        let (memory, token) = group.agree(has_type.and_then(|()| Ok((OnGpu::new(gpu, &largest)?, gpu.zeros(4)?))))?;

        phase(format!("starting {}", nccl.identity.version));
        let id = group.agree((rank == 0).then(|| nccl.unique_id()).transpose())?;
        let id = group.share(id)?;
        pulse.step();
        let communicator = Communicator::join(nccl, gpu, id, rank, hosts.len())?;
        let library = Some(nccl.identity.clone());
        let layout =
            Layout { ranks: hosts.len(), backend: "nccl", library, root: job.root, hosts, oversubscribed: shares_gpus };
        Ok(Self { communicator, memory, token, group, pulse, layout, largest, calls_an_iteration: 1, calls_made: 0 })
    }

    pub fn close(self) {
        self.communicator.close();
    }

    fn queue(&self, call: &Call, stretch: usize) -> Result<()> {
        let span = |side, length: usize| {
            let start = stretch * length.next_multiple_of(ALIGNMENT);
            self.memory.span(side).slice(start..start + length)
        };
        let (from, to) = (span(Side::Input, call.input_bytes()), span(Side::Output, call.output_bytes()));
        let (Call { ranks, part, .. }, rank) = (*call, self.group.rank());
        let element = match call.dtype {
            Dtype::F32 => Element::F32,
            Dtype::I32 => Element::I32,
            Dtype::Bf16 => Element::Bf16,
        };
        let nccl = &self.communicator;
        self.pulse.step();
        match call.operation {
            Operation::Allreduce => nccl.all_reduce(from, to, element),
            Operation::Allgather => nccl.all_gather(from, to, element),
            Operation::ReduceScatter => nccl.reduce_scatter(from, to, element),
            Operation::Broadcast => nccl.broadcast(from, to, element, call.root),
            Operation::Alltoall => {
                let [sends, receipts] = [from, to].map(|whole| {
                    (0..ranks).map(|peer| (peer, whole.slice(peer * part..(peer + 1) * part))).collect::<Vec<_>>()
                });
                nccl.transfer(&sends, &receipts, element)
            }
            Operation::Sendrecv => {
                nccl.transfer(&[((rank + 1) % ranks, from)], &[((rank + ranks - 1) % ranks, to)], element)
            }
        }
    }

    fn wait(&self) -> Result<()> {
        self.pulse.step();
        self.communicator.wait()
    }

    /// How many calls of this size the buffers hold side by side.
    fn stretches(&self, call: &Call) -> usize {
        let fitting = |bytes: fn(&Call) -> usize| bytes(&self.largest) / bytes(call).max(1).next_multiple_of(ALIGNMENT);
        fitting(Call::input_bytes).min(fitting(Call::output_bytes)).max(1)
    }
}

impl Carrier for OverNccl<'_> {
    fn group(&mut self) -> &mut dyn Group {
        self.group
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn memory(&mut self) -> &mut dyn Memory {
        &mut self.memory
    }

    fn side_of_result(&self, _: &Call, _: usize) -> Side {
        Side::Output
    }

    fn run(&mut self, call: &Call) -> Result<()> {
        self.queue(call, 0)?;
        self.wait()
    }

    fn set_pace(&mut self, call: &Call) -> Result<usize> {
        self.calls_an_iteration = 1;
        // The first may have to make connections for the barrier.
        let mine = self.time(call)?.min(self.time(call)?);
        let pace_us = self.group.maximum(&[mine])?[0];
        self.calls_an_iteration = ((ITERATION_US / pace_us) as usize).clamp(1, MOST_CALLS);
        Ok(self.calls_an_iteration)
    }

    fn time(&mut self, call: &Call) -> Result<f64> {
        // Ranks leave a barrier of NCCL's much closer together than one over TCP.
        self.pulse.step();
        self.communicator.all_reduce(self.token.span(), self.token.span(), Element::I32)?;
        self.wait()?;

        let (stretches, start) = (self.stretches(call), Instant::now());
        for _ in 0..self.calls_an_iteration {
            self.calls_made += 1;
            self.queue(call, self.calls_made % stretches)?;
        }
        self.wait()?;
        Ok(start.elapsed().as_nanos() as f64 / 1e3 / self.calls_an_iteration as f64)
    }
}
