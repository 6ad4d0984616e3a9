//! Sorts arrays that are on a GPU.
//!
//! Pairs take the [`stable`] way. Keys alone take the quicker [`unstable`] one, as equal keys look
//! alike, unless they crowd together or are floats that are equal but differ in their bits.

mod crowded;
pub mod histogram;
mod passes;
mod scale;
mod stable;
mod unstable;

use bytemuck::Pod;

use super::order::Order;
use crate::data::Element;
use crate::device::{Gpu, Pinned, Span};
use crate::error::Result;

const ALIGNMENT: usize = 256;
/// A GPU with less shared memory than this sorts by passes alone.
const BUCKET_SHARED_BYTES: usize = 96 << 10;

/// Keys and their values, as bytes. Keys alone have no bytes of values.
#[derive(Clone, Copy)]
pub struct Arrays<'a> {
    pub keys: Span<'a, u8>,
    pub values: Span<'a, u8>,
}

/// How many items there are, and the bytes in each key and each value.
#[derive(Clone, Copy)]
pub struct Shape {
    pub len: usize,
    pub key_size: usize,
    pub value_size: usize,
}

impl Shape {
    /// Values have 4 or 8 bytes, or are `()`.
    pub fn of<K: Element, V: Pod>(len: usize) -> Self {
        Self { len, key_size: size_of::<K>(), value_size: size_of::<V>() }
    }

    pub fn bytes(self) -> u128 {
        self.len as u128 * (self.key_size + self.value_size) as u128
    }

    /// One more copy of the items, and under 10% and 64 KiB for counters. It is enough for fewer items too.
    pub fn scratch_bytes(self) -> u128 {
        let counters = aligned(passes::room(self)).max(aligned(stable::room(self))).max(aligned(unstable::room(self)));
        self.bytes() + (2 * ALIGNMENT + counters) as u128
    }
}

fn aligned<const N: usize>(sizes: [usize; N]) -> usize {
    sizes.iter().map(|size| size.next_multiple_of(ALIGNMENT)).sum()
}

/// Takes aligned parts of these sizes from the front of `room`.
fn carve<'a, const N: usize>(room: &mut Span<'a, u8>, sizes: [usize; N]) -> [Span<'a, u8>; N] {
    sizes.map(|size| {
        let part = room.slice(..size);
        *room = room.slice(size.next_multiple_of(ALIGNMENT)..);
        part
    })
}

/// Sorts in scratch that the caller owns. Every span must be aligned to 16 bytes.
pub struct Sorter<'a> {
    gpu: &'a Gpu,
    scratch: Span<'a, u8>,
    /// Where kernels' findings arrive, on which the next step depends.
    mailbox: Pinned<u64>,
}

impl<'a> Sorter<'a> {
    /// `scratch` has [`Shape::scratch_bytes`].
    pub fn new(gpu: &'a Gpu, scratch: Span<'a, u8>) -> Result<Self> {
        Ok(Self { gpu, scratch, mailbox: gpu.pinned(passes::DIGITS)? })
    }

    /// Queues a stable sort of keys and values, in rising order, and waits for nothing.
    /// `from` is left as it is, unless it is also `to`.
    pub fn queue_pairs<K: Element, V: Pod>(&self, from: (Span<K>, Span<V>), to: (Span<K>, Span<V>)) -> Result<()> {
        assert!([from.1.len(), to.0.len(), to.1.len()] == [from.0.len(); 3]);
        let [from, to] = [from, to].map(|(keys, values)| Arrays { keys: keys.cast(), values: values.cast() });
        self.job(to, Order::new(K::DTYPE, false)).map_or(Ok(()), |job| self.queue_all_passes(from, job))
    }

    /// Queues the quickest stable sort, waiting on the way for what the GPU finds out about the keys.
    /// Returns where the result will be: in `items`, or else in the scratch.
    pub(super) fn sort(&mut self, items: Arrays<'a>, order: Order) -> Result<Arrays<'a>> {
        match self.job(items, order) {
            None => Ok(items),
            Some(job) if unstable::takes(job.shape) && self.gpu.info.shared_bytes >= BUCKET_SHARED_BYTES => {
                self.sort_unstably(job)
            }
            Some(job) => self.sort_stably(job, true),
        }
    }

    /// None if there are no items.
    fn job(&self, items: Arrays<'a>, order: Order) -> Option<Job<'a>> {
        let len = items.keys.len() / order.dtype.size();
        let shape = Shape { len, key_size: order.dtype.size(), value_size: items.values.len().checked_div(len)? };
        let mut room = self.scratch;
        let [keys, values] = carve(&mut room, [items.keys.len(), items.values.len()]);
        Some(Job { shape, order, items, spare: Arrays { keys, values }, room })
    }

    /// Waits for the queued work, and returns what it left in `from`.
    fn fetch<T: Pod>(&mut self, from: Span<u8>) -> Result<T> {
        let mailbox = &mut bytemuck::cast_slice_mut(&mut self.mailbox)[..size_of::<T>()];
        // SAFETY: the stream is waited for before the mailbox is read.
        unsafe { self.gpu.stream.receive(mailbox, from)? };
        self.gpu.stream.synchronize()?;
        Ok(*bytemuck::from_bytes(mailbox))
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    shape: Shape,
    order: Order,
    items: Arrays<'a>,
    /// As long as the items.
    spare: Arrays<'a>,
    /// For counters.
    room: Span<'a, u8>,
}

impl Job<'_> {
    /// The same job, once the items have moved to the spare arrays.
    fn swapped(self) -> Self {
        Self { items: self.spare, spare: self.items, ..self }
    }
}
