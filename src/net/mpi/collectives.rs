//! The collectives that are timed, on host or GPU memory, and messages between two ranks.

use std::ffi::c_int;

use super::World;
use super::library::{Handle, Library};
use crate::error::{Context, Result};

const TAG: c_int = 0;

#[derive(Clone, Copy)]
pub enum Element {
    F32,
    I32,
}

/// The arguments of a collective.
#[derive(Clone, Copy)]
pub struct Buffers {
    pub from: *mut u8,
    pub to: *mut u8,
    /// Elements in each rank's part.
    pub count: c_int,
    pub element: Element,
    pub on_gpu: bool,
}

/// Makes the blocking form of a call, or polls its non-blocking form where ranks share CPUs.
/// Few libraries take GPU memory in the latter.
macro_rules! either {
    ($world:ident, $buffers:ident, $name:literal $blocking:ident, $polled_name:literal $polled:ident, $($argument:expr),*) => {
        if $world.oversubscribed && !$buffers.on_gpu {
            // SAFETY: the caller vouches for the buffers, which are not used once the request is complete.
            $world.poll($polled_name, |request| unsafe { ($world.library.calls.$polled)($($argument),*, request) })
        } else {
            $world.watch.progress();
            // SAFETY: the caller vouches for the buffers.
            $world.check($name, unsafe { ($world.library.calls.$blocking)($($argument),*) })
        }
    };
}

/// # Safety
/// For each of the unsafe methods, `from` and `to` must be distinct, and as long as MPI's call of that name needs.
impl World {
    #[inline(always)]
    pub unsafe fn all_reduce(&self, buffers: Buffers) -> Result<()> {
        let (Buffers { from, to, count, .. }, [kind, sum, all]) = (buffers, self.handles(buffers));
        either!(self, buffers, "MPI_Allreduce" allreduce, "MPI_Iallreduce" iallreduce, from, to, count, kind, sum, all)
    }

    #[inline(always)]
    pub unsafe fn reduce_scatter(&self, buffers: Buffers) -> Result<()> {
        let (Buffers { from, to, count, .. }, [kind, sum, all]) = (buffers, self.handles(buffers));
        either!(
            self, buffers, "MPI_Reduce_scatter_block" reduce_scatter, "MPI_Ireduce_scatter_block" ireduce_scatter,
            from, to, count, kind, sum, all
        )
    }

    #[inline(always)]
    pub unsafe fn gather_to_all(&self, buffers: Buffers) -> Result<()> {
        let (Buffers { from, to, count, .. }, [kind, _, all]) = (buffers, self.handles(buffers));
        either!(
            self, buffers, "MPI_Allgather" allgather, "MPI_Iallgather" iallgather,
            from, count, kind, to, count, kind, all
        )
    }

    #[inline(always)]
    pub unsafe fn all_to_all(&self, buffers: Buffers) -> Result<()> {
        let (Buffers { from, to, count, .. }, [kind, _, all]) = (buffers, self.handles(buffers));
        either!(self, buffers, "MPI_Alltoall" alltoall, "MPI_Ialltoall" ialltoall, from, count, kind, to, count, kind, all)
    }

    /// The root sends its `from`, and leaves its `to` alone.
    #[inline(always)]
    pub unsafe fn broadcast_from(&self, root: usize, buffers: Buffers) -> Result<()> {
        let (Buffers { from, to, count, .. }, [kind, _, all]) = (buffers, self.handles(buffers));
        let message = if self.rank == root { from } else { to };
        either!(self, buffers, "MPI_Bcast" bcast, "MPI_Ibcast" ibcast, message, count, kind, root as c_int, all)
    }

    /// Sends to the next rank, and receives from the one before.
    #[inline(always)]
    pub unsafe fn shift(&self, buffers: Buffers) -> Result<()> {
        let (Buffers { from, to, count, .. }, [kind, _, all]) = (buffers, self.handles(buffers));
        let [next, previous] = [1, self.size - 1].map(|step| ((self.rank + step) % self.size) as c_int);
        let (calls, mut receipt) = (&self.library.calls, 0);
        // SAFETY: the caller vouches for the buffers, which are not used once both requests are complete.
        unsafe {
            if !self.oversubscribed {
                self.watch.progress();
                let code =
                    (calls.sendrecv)(from, count, kind, next, TAG, to, count, kind, previous, TAG, all, &mut [0; 8]);
                return self.check("MPI_Sendrecv", code);
            }
            self.check("MPI_Irecv", (calls.irecv)(to, count, kind, previous, TAG, all, &mut receipt))?;
            self.poll("MPI_Isend", |request| (calls.isend)(from, count, kind, next, TAG, all, request))?;
        }
        self.complete("MPI_Irecv", receipt)
    }

    pub fn send(&self, message: &[u8], to: usize) -> Result<()> {
        let Library { calls, handles, .. } = &self.library;
        let count = c_int::try_from(message.len()).context("too much to send over MPI")?;
        // SAFETY: `message` holds `count` bytes, and stays borrowed until the request completes.
        self.poll("MPI_Isend", |request| unsafe {
            (calls.isend)(message.as_ptr(), count, handles.byte, to as c_int, TAG, handles.world, request)
        })
    }

    pub fn receive(&self, message: &mut [u8], from: usize) -> Result<()> {
        let Library { calls, handles, .. } = &self.library;
        let count = c_int::try_from(message.len()).context("too much to receive over MPI")?;
        // SAFETY: `message` holds `count` bytes, and stays borrowed until the request completes.
        self.poll("MPI_Irecv", |request| unsafe {
            (calls.irecv)(message.as_mut_ptr(), count, handles.byte, from as c_int, TAG, handles.world, request)
        })
    }

    /// The type of the elements, the sum and the world.
    #[inline(always)]
    fn handles(&self, buffers: Buffers) -> [Handle; 3] {
        let handles = &self.library.handles;
        let kind = match buffers.element {
            Element::F32 => handles.float,
            Element::I32 => handles.int32,
        };
        [kind, handles.sum, handles.world]
    }
}
