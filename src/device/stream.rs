//! Queues of work on a GPU, and events that mark places in them.

use bytemuck::Pod;
use cudarc::driver::sys::{CUevent, CUstream, CUstream_flags};

use super::driver::Context;
use super::{Gpu, Span, cuda};
use crate::error::Result;

pub struct Stream {
    pub(super) context: Context,
    pub raw: CUstream,
}

pub struct Event {
    context: Context,
    raw: CUevent,
}

// SAFETY: the driver's handles may be used from any thread that has bound their context.
unsafe impl Send for Stream {}
// SAFETY: as above.
unsafe impl Sync for Stream {}
// SAFETY: as above.
unsafe impl Send for Event {}

impl Gpu {
    /// Another stream, whose work may overlap with that of [`Gpu::stream`].
    pub fn new_stream(&self) -> Result<Stream> {
        Stream::new(self.context)
    }

    pub fn event(&self) -> Result<Event> {
        let mut raw: CUevent = std::ptr::null_mut();
        self.bind()?;
        // SAFETY: `raw` outlives the call.
        unsafe { cuda!(cuEventCreate(&mut raw, 0))? };
        Ok(Event { context: self.context, raw })
    }
}

impl Stream {
    pub(super) fn new(context: Context) -> Result<Self> {
        let mut raw: CUstream = std::ptr::null_mut();
        context.bind()?;
        // SAFETY: `raw` outlives the call.
        unsafe { cuda!(cuStreamCreate(&mut raw, CUstream_flags::CU_STREAM_NON_BLOCKING as u32))? };
        Ok(Self { context, raw })
    }

    /// Waits for all that is queued. A kernel's fault shows here.
    pub fn synchronize(&self) -> Result<()> {
        self.context.bind()?;
        // SAFETY: the stream is alive.
        unsafe { cuda!(cuStreamSynchronize(self.raw)) }
    }

    pub fn record(&self, event: &Event) -> Result<()> {
        self.context.bind()?;
        // SAFETY: the stream and the event are alive.
        unsafe { cuda!(cuEventRecord(event.raw, self.raw)) }
    }

    /// Holds back later work until `event`, as last recorded, has happened.
    pub fn wait(&self, event: &Event) -> Result<()> {
        self.context.bind()?;
        // SAFETY: the stream and the event are alive.
        unsafe { cuda!(cuStreamWaitEvent(self.raw, event.raw, 0)) }
    }

    /// Sets every byte.
    pub fn fill<T: Pod>(&self, to: Span<T>, byte: u8) -> Result<()> {
        self.context.bind()?;
        // SAFETY: the span is within a live allocation.
        unsafe { cuda!(cuMemsetD8Async(to.address(), byte, to.bytes(), self.raw)) }
    }

    pub fn copy<T: Pod>(&self, to: Span<T>, from: Span<T>) -> Result<()> {
        assert_eq!(to.len(), from.len());
        self.context.bind()?;
        // SAFETY: both spans are within live allocations, and equally long.
        unsafe { cuda!(cuMemcpyDtoDAsync_v2(to.address(), from.address(), to.bytes(), self.raw)) }
    }

    /// Queues a copy from the host. [`Gpu::write`] is the safe way.
    ///
    /// # Safety
    /// `from` must stay alive and unchanged until the stream has passed the copy.
    pub unsafe fn send<T: Pod>(&self, to: Span<T>, from: &[T]) -> Result<()> {
        assert_eq!(to.len(), from.len());
        self.context.bind()?;
        // SAFETY: the lengths are equal, and the caller keeps `from`.
        unsafe { cuda!(cuMemcpyHtoDAsync_v2(to.address(), from.as_ptr().cast(), to.bytes(), self.raw)) }
    }

    /// Queues a copy to the host. [`Gpu::read`] is the safe way.
    ///
    /// # Safety
    /// `to` must stay alive and untouched until the stream has passed the copy.
    pub unsafe fn receive<T: Pod>(&self, to: &mut [T], from: Span<T>) -> Result<()> {
        assert_eq!(to.len(), from.len());
        self.context.bind()?;
        // SAFETY: the lengths are equal, and the caller keeps `to`.
        unsafe { cuda!(cuMemcpyDtoHAsync_v2(to.as_mut_ptr().cast(), from.address(), from.bytes(), self.raw)) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: nothing uses the handle after this; queued work still completes.
        let _ = self.context.bind().and_then(|()| unsafe { cuda!(cuStreamDestroy_v2(self.raw)) });
    }
}

impl Event {
    /// Waits until the event has happened. One that was never recorded has.
    pub fn synchronize(&self) -> Result<()> {
        self.context.bind()?;
        // SAFETY: the event is alive.
        unsafe { cuda!(cuEventSynchronize(self.raw)) }
    }

    /// Waits for the event first.
    pub fn microseconds_since(&self, start: &Self) -> Result<f64> {
        let mut ms = 0.0;
        self.synchronize()?;
        // SAFETY: both events are alive, and `ms` outlives the call.
        unsafe { cuda!(cuEventElapsedTime(&mut ms, start.raw, self.raw))? };
        Ok((f64::from(ms) * 1e6).round() / 1e3)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: nothing uses the handle after this.
        let _ = self.context.bind().and_then(|()| unsafe { cuda!(cuEventDestroy_v2(self.raw)) });
    }
}
