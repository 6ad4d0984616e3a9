//! Moving ordinary host memory to and from a GPU through pinned chunks: while threads fill or
//! empty one chunk, the link carries the other.

use std::sync::MutexGuard;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::{Buffer, Event, Gpu, Pinned, Span, Stream, copy_in_parallel};
use crate::error::Result;

/// Large enough to hide the cost of a copy's launch, small enough to pin quickly.
const CHUNK: usize = 16 << 20;
/// Up to this size the driver's own staging is quicker than pinning ours.
const DIRECT: usize = 4 << 20;

/// A pinned chunk, and the last copy that used it.
pub(super) struct Slot {
    bytes: Pinned<u8>,
    copied: Event,
}

impl Slot {
    fn send(&mut self, stream: &Stream, to: Span<u8>, from: &[u8]) -> Result<()> {
        self.copied.synchronize()?;
        let staged = &mut self.bytes[..from.len()];
        copy_in_parallel(staged, from);
        // SAFETY: the slot is not touched again before `copied` has happened.
        unsafe { stream.send(to, staged)? };
        stream.record(&self.copied)
    }
}

/// Adds its lifetime to a GPU's [`copy_time`](Gpu::copy_time).
struct Copying<'a>(&'a Gpu, Instant);

impl Drop for Copying<'_> {
    fn drop(&mut self) {
        self.0.copy_nanoseconds.fetch_add(self.1.elapsed().as_nanos() as u64, Ordering::Relaxed);
    }
}

impl Gpu {
    /// How long the host has spent on transfers so far.
    pub fn copy_time(&self) -> Duration {
        Duration::from_nanos(self.copy_nanoseconds.load(Ordering::Relaxed))
    }

    pub fn upload<T: Pod>(&self, items: &[T]) -> Result<Buffer<T>> {
        let buffer = self.alloc(items.len())?;
        self.write(buffer.span(), items)?;
        Ok(buffer)
    }

    /// Waits for the queued work, and returns the items.
    pub fn download<T: Pod>(&self, from: Span<T>) -> Result<Vec<T>> {
        let mut items = bytemuck::zeroed_vec(from.len());
        self.read(&mut items, from)?;
        Ok(items)
    }

    /// Copies after the queued work, and waits.
    pub fn write<T: Pod>(&self, to: Span<T>, from: &[T]) -> Result<()> {
        assert_eq!(to.len(), from.len());
        self.stream.synchronize()?;
        let _copying = Copying(self, Instant::now());
        if to.bytes() <= DIRECT {
            // SAFETY: the stream is waited for before `from` is given back.
            unsafe { self.stream.send(to, from)? };
        } else {
            self.send_staged(&self.stream, to.cast(), cast_slice(from))?;
        }
        self.stream.synchronize()
    }

    /// Copies after the queued work, and waits.
    pub fn read<T: Pod>(&self, to: &mut [T], from: Span<T>) -> Result<()> {
        assert_eq!(to.len(), from.len());
        self.stream.synchronize()?;
        let _copying = Copying(self, Instant::now());
        if from.bytes() <= DIRECT {
            // SAFETY: the stream is waited for before `to` is given back.
            unsafe { self.stream.receive(to, from)? };
            return self.stream.synchronize();
        }
        let mut slots = self.slots()?;
        let mut requests = from.cast::<u8>().chunks(CHUNK);
        let mut request = |slot: &mut Slot| {
            let Some(chunk) = requests.next() else { return Ok(()) };
            self.stream.wait(&slot.copied)?;
            // SAFETY: the slot is not touched again before `copied` has happened.
            unsafe { self.stream.receive(&mut slot.bytes[..chunk.len()], chunk)? };
            self.stream.record(&slot.copied)
        };
        slots.iter_mut().try_for_each(&mut request)?;
        for (index, chunk) in cast_slice_mut::<T, u8>(to).chunks_mut(CHUNK).enumerate() {
            let slot = &mut slots[index % 2];
            slot.copied.synchronize()?;
            copy_in_parallel(chunk, &slot.bytes[..chunk.len()]);
            request(slot)?;
        }
        Ok(())
    }

    /// Streams `items` through the GPU in parts of `part_len`, in device memory for two parts.
    pub fn feed<'a, T: Pod>(&'a self, items: &'a [T], part_len: usize) -> Result<Feed<'a, T>> {
        let room = |skipped: usize| self.alloc(items.len().saturating_sub(skipped).min(part_len));
        let mut feed = Feed {
            gpu: self,
            parts: items.chunks(part_len),
            link: self.new_stream()?,
            buffers: [room(0)?, room(part_len)?],
            event: self.event()?,
            sent: None,
        };
        feed.send_next()?;
        Ok(feed)
    }

    fn send_staged(&self, stream: &Stream, to: Span<u8>, from: &[u8]) -> Result<()> {
        let mut slots = self.slots()?;
        for (to, from) in to.chunks(CHUNK).zip(from.chunks(CHUNK)) {
            slots[0].send(stream, to, from)?;
            slots.swap(0, 1);
        }
        Ok(())
    }

    fn slots(&self) -> Result<MutexGuard<'_, Vec<Slot>>> {
        let mut slots = self.staging.lock().expect("a panic ends the process");
        while slots.len() < 2 {
            slots.push(Slot { bytes: self.pinned(CHUNK)?, copied: self.event()? });
        }
        Ok(slots)
    }
}

/// An array on its way through a GPU. The next part travels while this one is worked on.
pub struct Feed<'a, T> {
    gpu: &'a Gpu,
    parts: std::slice::Chunks<'a, T>,
    link: Stream,
    /// For the part that is on its way, and the one that was last handed out.
    buffers: [Buffer<T>; 2],
    event: Event,
    /// The length of the part that is on its way.
    sent: Option<usize>,
}

impl<T: Pod> Feed<'_, T> {
    /// The next part, for work that is queued on [`Gpu::stream`] before this is called again.
    pub fn next_part(&mut self) -> Result<Option<Span<'_, T>>> {
        let Some(len) = self.sent else { return Ok(None) };
        // The work waits for its part, and the next copy for the work on the part that it replaces.
        self.link.record(&self.event)?;
        self.gpu.stream.wait(&self.event)?;
        self.gpu.stream.record(&self.event)?;
        self.link.wait(&self.event)?;
        self.buffers.swap(0, 1);
        self.send_next()?;
        Ok(Some(self.buffers[1].slice(..len)))
    }

    fn send_next(&mut self) -> Result<()> {
        let part = self.parts.next();
        self.sent = part.map(<[T]>::len);
        let Some(part) = part else { return Ok(()) };
        let _copying = Copying(self.gpu, Instant::now());
        let to = self.buffers[0].slice(..part.len());
        if to.bytes() > DIRECT {
            return self.gpu.send_staged(&self.link, to.cast(), cast_slice(part));
        }
        // SAFETY: the stream is waited for before `part` is given back.
        unsafe { self.link.send(to, part)? };
        self.link.synchronize()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs a GPU"]
    fn gpu_transfers_keep_every_item_at_awkward_lengths() {
        let gpu = Gpu::open(0).unwrap();
        for len in [0, 1, DIRECT / 8 + 1, CHUNK / 8, 2 * CHUNK / 8 + 3] {
            let items: Vec<u64> = (0..len as u64).collect();
            assert!(gpu.download(gpu.upload(&items).unwrap().span()).unwrap() == items, "{len} items");

            let gathered = gpu.alloc::<u64>(len).unwrap();
            let part_len = len / 3 + 1;
            let mut feed = gpu.feed(&items, part_len).unwrap();
            for place in gathered.span().chunks(part_len) {
                gpu.stream.copy(place, feed.next_part().unwrap().unwrap()).unwrap();
            }
            assert!(feed.next_part().unwrap().is_none());
            assert!(gpu.download(gathered.span()).unwrap() == items, "{len} items, fed");
        }
    }
}
