//! The system allocator, with huge pages for large arrays and an error in place of an abort.

use std::alloc::{GlobalAlloc, Layout, System};

use nix::libc;

use super::abort;
use crate::error::Error;

/// From this size on, faulting in 4 KiB pages costs more than most passes over the data.
const LARGE: usize = 4 << 20;
const PAGE: usize = 4096;

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: every call is passed on to `System` unchanged.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        prepare(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        prepare(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        prepare(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn prepare(block: *mut u8, size: usize) -> *mut u8 {
    // When a small block fails, there is no room to build a message either.
    if block.is_null() && size > PAGE {
        abort(&Error::new(format!("out of memory: cannot allocate {size} bytes")));
    }
    if size >= LARGE {
        // Advice on only part of the block's mapping would split it, and make realloc copy.
        let before = block as usize % PAGE;
        // SAFETY: the advice changes no contents, and an unsupported one only fails.
        unsafe { libc::madvise(block.wrapping_sub(before).cast(), size + before, libc::MADV_HUGEPAGE) };
    }
    block
}
