//! The back end that calls the site's MPI.

use std::ffi::c_int;
use std::time::Instant;

use super::memory::{Memory, OnGpu, OnHost, Side};
use super::{Call, Carrier, Dtype, Job, Operation};
use crate::device::Gpu;
use crate::error::{Error, Result, bail};
use crate::net::group::{Agreement, Group, Layout};
use crate::net::mpi::{Buffers, Element, World};

pub struct OverMpi<'a> {
    world: &'a mut World,
    layout: Layout,
    memory: Box<dyn Memory + 'a>,
    /// The whole of each, which holds the largest call.
    buffers: Buffers,
}

impl<'a> OverMpi<'a> {
    /// With a `gpu`, the buffers lie there. An error is the same on every rank.
    pub fn new(world: &'a mut World, job: &Job, gpu: Option<&'a Gpu>) -> Result<Self> {
        let largest = job.largest(world.size())?;
        let element = match job.dtype {
            Dtype::F32 => Element::F32,
            Dtype::I32 => Element::I32,
            Dtype::Bf16 => bail!("only NCCL takes bf16"; "use --dtype f32 or i32"),
        };
        let Ok(count) = c_int::try_from(largest.part / job.dtype.bytes()) else {
            bail!("MPI counts elements in 31 bits, and {} bytes have more", largest.part; "keep --sizes below 8G");
        };
        let memory: Result<Box<dyn Memory>> = match gpu {
            Some(gpu) => require_cuda(world).and_then(|()| Ok(Box::new(OnGpu::new(gpu, &largest)?) as _)),
            None => OnHost::new(&largest, world.neighbours()).map(|memory| Box::new(memory) as _),
        };
        let mut memory = world.agree(memory)?;
        let [from, to] = [Side::Input, Side::Output].map(|side| memory.address(side));
        let buffers = Buffers { from, to, count, element, on_gpu: gpu.is_some() };
        Ok(Self { layout: world.layout(job.root), world, memory, buffers })
    }

    fn buffers_of(&self, call: &Call) -> Buffers {
        let count = call.part / call.dtype.bytes();
        assert!(count <= self.buffers.count as usize);
        Buffers { count: count as c_int, ..self.buffers }
    }

    #[inline(always)]
    fn call(&self, call: &Call, buffers: Buffers) -> Result<()> {
        // SAFETY: the buffers were made for a call of this kind with at least as many elements.
        unsafe {
            match call.operation {
                Operation::Allreduce => self.world.all_reduce(buffers),
                Operation::Allgather => self.world.gather_to_all(buffers),
                Operation::ReduceScatter => self.world.reduce_scatter(buffers),
                Operation::Alltoall => self.world.all_to_all(buffers),
                Operation::Broadcast => self.world.broadcast_from(call.root, buffers),
                Operation::Sendrecv => self.world.shift(buffers),
            }
        }
    }
}

/// Any other library would crash on the first address.
fn require_cuda(world: &World) -> Result<()> {
    let reason = match world.takes_gpu_memory() {
        Some(true) => return Ok(()),
        Some(false) => "is not CUDA-aware, or has that turned off",
        None => "has no MPIX_Query_cuda_support, so it cannot say whether it is CUDA-aware",
    };
    let library = world.identity();
    let error = Error::unavailable(format!("cannot use GPU buffers: {} ({}) {reason}", library.version, library.path));
    Err(error.hint("load a CUDA-aware MPI (MPICH also needs MPIR_CVAR_ENABLE_GPU=1), or use --over nccl"))
}

impl Carrier for OverMpi<'_> {
    fn group(&mut self) -> &mut dyn Group {
        self.world
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn memory(&mut self) -> &mut dyn Memory {
        &mut *self.memory
    }

    fn run(&mut self, call: &Call) -> Result<()> {
        self.call(call, self.buffers_of(call))
    }

    fn time(&mut self, call: &Call) -> Result<f64> {
        let buffers = self.buffers_of(call);
        self.world.barrier()?;
        let start = Instant::now();
        self.call(call, buffers)?;
        Ok(start.elapsed().as_nanos() as f64 / 1e3)
    }
}
