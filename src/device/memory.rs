//! Device memory, views of it, and pinned host memory.

use std::marker::PhantomData;
use std::ops::{Bound, Deref, DerefMut, RangeBounds};

use bytemuck::Pod;

use super::driver::Context;
use super::{Gpu, cuda};
use crate::error::{Context as _, Result};

/// Items on a GPU, aligned to 256 bytes.
pub struct Buffer<T> {
    pub(super) address: u64,
    len: usize,
    context: Context,
    items: PhantomData<T>,
}

/// Part of a [`Buffer`]. The host cannot reach the items, so a shared view may be written through.
#[derive(Clone, Copy)]
pub struct Span<'a, T> {
    pub(super) address: u64,
    len: usize,
    buffer: PhantomData<&'a T>,
}

/// Host memory that a GPU copies to and from at the full speed of its link.
pub struct Pinned<T> {
    items: *mut T,
    len: usize,
    context: Context,
}

// SAFETY: it owns its items, as a Vec does.
unsafe impl<T: Send> Send for Pinned<T> {}

impl Gpu {
    /// `len` items of unspecified content.
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut address = 0;
        self.bind()?;
        // SAFETY: `address` outlives the call.
        if let Err(error) = unsafe { cuda!(cuMemAlloc_v2(&mut address, len.saturating_mul(size_of::<T>()).max(1))) } {
            self.require_memory(len as u128 * size_of::<T>() as u128, "one array")?;
            return Err(error);
        }
        Ok(Buffer { address, len, context: self.context, items: PhantomData })
    }

    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.alloc(len)?;
        self.stream.fill(buffer.span(), 0)?;
        Ok(buffer)
    }

    /// `len` zeroed items.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        let (mut block, bytes) = (std::ptr::null_mut(), len.saturating_mul(size_of::<T>()));
        self.bind()?;
        // SAFETY: `block` outlives the call, and then holds `bytes` bytes, aligned for any type.
        unsafe {
            cuda!(cuMemHostAlloc(&mut block, bytes.max(1), 0)).with_context(|| format!("cannot pin {bytes} bytes"))?;
            block.cast::<u8>().write_bytes(0, bytes);
        }
        Ok(Pinned { items: block.cast(), len, context: self.context })
    }
}

impl<T: Pod> Buffer<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn span(&self) -> Span<'_, T> {
        Span { address: self.address, len: self.len, buffer: PhantomData }
    }

    pub fn slice(&self, range: impl RangeBounds<usize>) -> Span<'_, T> {
        self.span().slice(range)
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: no span outlives the buffer, and the driver waits for queued work before it frees.
        let _ = self.context.bind().and_then(|()| unsafe { cuda!(cuMemFree_v2(self.address)) });
    }
}

impl<'a, T: Pod> Span<'a, T> {
    pub fn address(self) -> u64 {
        self.address
    }

    pub fn len(self) -> usize {
        self.len
    }

    pub fn bytes(self) -> usize {
        self.len * size_of::<T>()
    }

    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last + 1,
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        assert!(start <= end && end <= self.len, "{start}..{end} is outside {} items", self.len);
        Self { address: self.address + (start * size_of::<T>()) as u64, len: end - start, buffer: PhantomData }
    }

    /// Consecutive parts of `len` items; the last may be shorter.
    pub fn chunks(self, len: usize) -> impl Iterator<Item = Self> {
        (0..self.len).step_by(len).map(move |start| self.slice(start..self.len.min(start + len)))
    }

    /// The same bytes as items of another type.
    pub fn cast<U: Pod>(self) -> Span<'a, U> {
        assert!(self.bytes().is_multiple_of(size_of::<U>()) && self.address.is_multiple_of(align_of::<U>() as u64));
        Span { address: self.address, len: self.bytes() / size_of::<U>(), buffer: PhantomData }
    }
}

impl<T> Pinned<T> {
    /// Where kernels find it: the host and its GPUs share one address space.
    pub fn address(&self) -> u64 {
        self.items as u64
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the block holds `len` initialised items.
        unsafe { std::slice::from_raw_parts(self.items, self.len) }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the block holds `len` initialised items, and is ours alone.
        unsafe { std::slice::from_raw_parts_mut(self.items, self.len) }
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        // SAFETY: the driver waits for queued copies before it frees.
        let _ = self.context.bind().and_then(|()| unsafe { cuda!(cuMemFreeHost(self.items.cast())) });
    }
}
