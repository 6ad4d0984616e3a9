//! The back end that needs no library. Every rank's input and output lie in shared memory, so between two barriers
//! each rank reads the others' inputs directly, and no byte is copied twice.

use std::ops::Range;
use std::time::Instant;

use super::memory::{Memory, Side, require_host_memory};
use super::stream::streaming;
use super::{Call, Carrier, Dtype, Job, Operation};
use crate::device::vectorised;
use crate::error::{Result, bail};
use crate::net::group::{Group, Layout, Local, Seat};

const CACHE_LINE: usize = 64;
/// A sum is made in blocks that stay in the first-level cache until every output has them.
const BLOCK: usize = 8 << 10;
/// Up to this length every rank makes the whole sum, which spares it the writes to other CPUs' lines.
const SHORT: usize = 2 << 10;
/// From this size on the buffers outgrow the caches, so each input is read once and streamed to the other ranks.
const LONG: usize = 8 << 20;
/// Cached and streamed stores that take turns this often overlap: 16 MiB took 530 µs, and streamed alone 780.
const TURN: usize = 1 << 10;
/// Outputs start half a page on, so that loads and stores do not compete for the same sets of a cache.
const SKEW: usize = 2 << 10;

pub struct Builtin {
    local: Local,
    layout: Layout,
    /// Where the output starts within a rank's buffer.
    output: usize,
}

impl Builtin {
    /// Becomes rank 0, and starts the others as this program with `arguments` and a [`Seat`] in JSON.
    pub fn start(ranks: usize, job: &Job, arguments: &[&str]) -> Result<Self> {
        if job.dtype == Dtype::Bf16 {
            bail!("only NCCL takes bf16"; "use --dtype f32 or i32");
        }
        let largest = job.largest(ranks)?;
        require_host_memory(&largest, ranks)?;
        let capacity = start_of_output(&largest) + largest.output_bytes();
        Ok(Self::new(Local::start(ranks, capacity, &job.operation.to_string(), job, arguments)?, &largest))
    }

    /// Becomes one of the ranks that [`Builtin::start`] started.
    pub fn take(seat: &Seat<Job>) -> Result<Self> {
        let local = Local::take(seat)?;
        let largest = seat.job.largest(local.hosts().len())?;
        Ok(Self::new(local, &largest))
    }

    fn new(local: Local, largest: &Call) -> Self {
        Self { layout: local.layout(largest.root), local, output: start_of_output(largest) }
    }

    fn locate(&self, rank: usize, side: Side, offset: usize, length: usize) -> *mut u8 {
        let start = offset + if matches!(side, Side::Output) { self.output } else { 0 };
        self.local.segment.locate(rank, &(start..start + length))
    }

    fn input(&self, rank: usize, offset: usize, length: usize) -> &[u8] {
        // SAFETY: the bytes are mapped, and no rank writes an input during a call.
        unsafe { std::slice::from_raw_parts(self.locate(rank, Side::Input, offset, length), length) }
    }

    /// # Safety
    /// No other rank, and no other slice, may have these bytes until the call ends.
    #[allow(clippy::mut_from_ref)]
    unsafe fn output(&self, rank: usize, offset: usize, length: usize) -> &mut [u8] {
        // SAFETY: the bytes are mapped, and the caller vouches for the rest.
        unsafe { std::slice::from_raw_parts_mut(self.locate(rank, Side::Output, offset, length), length) }
    }

    fn do_own_share(&self, call: &Call) {
        let (Call { ranks, root, part, dtype, .. }, rank) = (*call, self.local.rank());
        // Each rank starts with another source, so that they do not all read one.
        let everyone = || (rank..ranks).chain(0..rank);
        // SAFETY: in each arm, every byte of every output belongs to one rank.
        unsafe {
            match call.operation {
                Operation::Allreduce if part <= SHORT => self.sum(dtype, 0, self.output(rank, 0, part)),
                Operation::Allreduce if call.size() >= LONG => streaming(|streamer| {
                    for block in blocks(share(part, rank, ranks)) {
                        let sum = self.output(rank, block.start, block.len());
                        self.sum(dtype, block.start, sum);
                        everyone().skip(1).for_each(|to| streamer.copy(sum, self.output(to, block.start, block.len())));
                    }
                }),
                Operation::Allreduce => {
                    for block in blocks(share(part, rank, ranks)) {
                        let sum = self.output(rank, block.start, block.len());
                        self.sum(dtype, block.start, sum);
                        everyone()
                            .skip(1)
                            .for_each(|to| self.output(to, block.start, block.len()).copy_from_slice(sum));
                    }
                }
                Operation::ReduceScatter => {
                    for block in blocks(0..part) {
                        self.sum(dtype, rank * part + block.start, self.output(rank, block.start, block.len()));
                    }
                }
                Operation::Allgather if call.size() >= LONG => streaming(|streamer| {
                    let mut copies: Vec<_> =
                        everyone().map(|to| self.output(to, rank * part, part).chunks_mut(TURN)).collect();
                    for piece in self.input(rank, 0, part).chunks(TURN) {
                        let mut places = copies.iter_mut().filter_map(Iterator::next);
                        places.next().expect("its own comes first").copy_from_slice(piece);
                        places.for_each(|place| streamer.copy(piece, place));
                    }
                }),
                Operation::Allgather => everyone()
                    .for_each(|from| self.output(rank, from * part, part).copy_from_slice(self.input(from, 0, part))),
                Operation::Alltoall => everyone().for_each(|from| {
                    self.output(rank, from * part, part).copy_from_slice(self.input(from, rank * part, part));
                }),
                // The root, which would only wait, writes the start of every copy.
                Operation::Broadcast if rank == root => {
                    let head = self.input(root, 0, share(part, 0, ranks).end);
                    everyone().skip(1).for_each(|to| self.output(to, 0, head.len()).copy_from_slice(head));
                }
                Operation::Broadcast => {
                    let split = share(part, 0, ranks).end;
                    self.output(rank, split, part - split).copy_from_slice(self.input(root, split, part - split));
                }
                Operation::Sendrecv => {
                    self.output(rank, 0, part).copy_from_slice(self.input((rank + ranks - 1) % ranks, 0, part));
                }
            }
        }
    }

    /// Sums every rank's input from `offset` on. The order is the same on each, as for floats it must be.
    fn sum(&self, dtype: Dtype, offset: usize, sum: &mut [u8]) {
        let length = sum.len();
        let inputs = (0..self.layout.ranks).map(|rank| self.input(rank, offset, length));
        match dtype {
            Dtype::F32 => add_up(sum, inputs, |a: f32, b| a + b),
            Dtype::I32 => add_up(sum, inputs, i32::wrapping_add),
            Dtype::Bf16 => unreachable!("it is refused at the start"),
        }
    }
}

fn add_up<'a, T: bytemuck::Pod>(sum: &mut [u8], inputs: impl Iterator<Item = &'a [u8]>, add: impl Fn(T, T) -> T) {
    let (sum, mut inputs) = (bytemuck::cast_slice_mut::<_, T>(sum), inputs.map(bytemuck::cast_slice::<_, T>));
    vectorised(
        #[inline(always)]
        || {
            match (inputs.next(), inputs.next()) {
                (Some(a), Some(b)) => sum.iter_mut().zip(a.iter().zip(b)).for_each(|(sum, (&a, &b))| *sum = add(a, b)),
                (only, _) => sum.copy_from_slice(only.unwrap_or_default()),
            }
            for input in inputs {
                sum.iter_mut().zip(input).for_each(|(sum, &item)| *sum = add(*sum, item));
            }
        },
    );
}

fn start_of_output(largest: &Call) -> usize {
    largest.input_bytes().next_multiple_of(2 * SKEW) + SKEW
}

/// One rank's part of `length` bytes, in whole cache lines but for the last.
fn share(length: usize, rank: usize, ranks: usize) -> Range<usize> {
    let edge = |rank| length.min(length.div_ceil(CACHE_LINE) * rank / ranks * CACHE_LINE);
    edge(rank)..edge(rank + 1)
}

fn blocks(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(BLOCK).map(move |start| start..range.end.min(start + BLOCK))
}

impl Memory for Builtin {
    fn write(&mut self, side: Side, offset: usize, bytes: &[u8]) -> Result<()> {
        let to = self.locate(self.local.rank(), side, offset, bytes.len());
        // SAFETY: the bytes are mapped, and between calls they are this rank's alone.
        unsafe { to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    fn read(&mut self, side: Side, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let from = self.locate(self.local.rank(), side, offset, bytes.len());
        // SAFETY: as in `write`.
        unsafe { from.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    fn address(&mut self, side: Side) -> *mut u8 {
        self.locate(self.local.rank(), side, 0, 0)
    }
}

impl Carrier for Builtin {
    fn group(&mut self) -> &mut dyn Group {
        &mut self.local
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn memory(&mut self) -> &mut dyn Memory {
        self
    }

    fn run(&mut self, call: &Call) -> Result<()> {
        // Until then another rank's input may not be ready, nor its output free.
        self.local.barrier()?;
        self.do_own_share(call);
        self.local.barrier()
    }

    fn time(&mut self, call: &Call) -> Result<f64> {
        self.local.barrier()?;
        let start = Instant::now();
        self.run(call)?;
        Ok(start.elapsed().as_nanos() as f64 / 1e3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::random::bits;
    use crate::net::collective::verify::verify;

    #[test]
    fn every_collective_is_right_at_awkward_sizes() {
        for (case, &operation) in (0..).zip(Operation::ALL.iter().cycle().take(60)) {
            let (ranks, dtype) = (1 + case as usize / 6 % 5, Dtype::ALL[case as usize / 30]);
            let largest = Call { operation, dtype, ranks, root: ranks / 2, part: 0 }.of_size(6 * BLOCK);
            let sizes = [0, 4 * ranks, SHORT, SHORT + 4, bits(1, case) as usize % (6 * BLOCK), 6 * BLOCK];
            Local::on_threads(ranks, start_of_output(&largest) + largest.output_bytes(), |local| {
                let mut builtin = Builtin::new(local, &largest);
                sizes.iter().for_each(|&size| verify(&mut builtin, &largest.of_size(size), size as u64).unwrap());
            });
        }
    }

    #[test]
    fn streamed_collectives_are_right() {
        for operation in [Operation::Allreduce, Operation::Allgather] {
            let call = Call { operation, dtype: Dtype::F32, ranks: 3, root: 0, part: 0 }.of_size(LONG + 100);
            Local::on_threads(3, start_of_output(&call) + call.output_bytes(), |local| {
                verify(&mut Builtin::new(local, &call), &call, 1).unwrap();
            });
        }
    }
}
