//! The system allocator, with huge pages for large arrays and an error in place of an abort.

use std::alloc::{GlobalAlloc, Layout, System};

use nix::libc;

use super::exit::out_of_memory;
use super::page_size;
use crate::ulimit::Ulimit;

/// From this size on, faulting in 4 KiB pages costs more than most passes over the data.
const LARGE: usize = 4 << 20;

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

/// glibc gives each thread an arena, which takes address space whether or not it is used: 16 take all of 1 GiB.
pub(super) fn fit_address_space() {
    const ARENA: u64 = 64 << 20;
    /// The arenas may have one part in so many.
    const SHARE: u64 = 16;
    if let Some(limit) = Ulimit::AddressSpace.in_force() {
        let arenas = (limit.most / SHARE / ARENA).clamp(1, 1024);
        // SAFETY: it only sets a number that malloc reads.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, arenas as libc::c_int) };
    }
}

#[inline]
fn prepare(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        out_of_memory(size);
    }
    if size >= LARGE {
        // Advice on only part of the block's mapping would split it, and make realloc copy.
        let before = block.addr() % page_size();
        // SAFETY: the advice changes no contents, and an unsupported one only fails.
        unsafe { libc::madvise(block.wrapping_sub(before).cast(), size + before, libc::MADV_HUGEPAGE) };
    }
    block
}
