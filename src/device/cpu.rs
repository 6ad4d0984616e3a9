//! The CPU as a device.

use std::fs::File;
use std::io::{BufRead, BufReader};

use rayon::prelude::*;

use super::Hardware;

pub fn cpu() -> Hardware {
    let model = File::open("/proc/cpuinfo").ok().and_then(|file| {
        let line = BufReader::new(file).lines().map_while(Result::ok).find(|line| line.starts_with("model name"))?;
        Some(line.split_once(':')?.1.trim().to_owned())
    });
    let name = format!("CPU ({})", model.as_deref().unwrap_or(std::env::consts::ARCH));
    Hardware::on_host(name)
}

/// `to.copy_from_slice(from)` on every thread: one cannot fill the bus to memory.
pub fn copy_in_parallel<T: Copy + Send + Sync>(to: &mut [T], from: &[T]) {
    const PIECE_BYTES: usize = 512 << 10;
    if size_of_val(from) <= 2 * PIECE_BYTES {
        return to.copy_from_slice(from);
    }
    assert_eq!(to.len(), from.len());
    let piece = PIECE_BYTES.div_ceil(size_of::<T>());
    to.par_chunks_mut(piece).zip(from.par_chunks(piece)).for_each(|(to, from)| to.copy_from_slice(from));
}

/// Runs `work` compiled for the widest vectors that this CPU has. Only what is inlined into it
/// gains, so mark the closure and its callees `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Asks for the line that lies `bytes` after `place` to be brought into the L2 cache.
#[inline(always)]
pub fn prefetch_after<T>(place: *const T, bytes: usize) {
    let _line = place.cast::<i8>().wrapping_add(bytes);
    // SAFETY: a prefetch is only a hint, and harmless at any address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_line);
    }
    // SAFETY: the same. Rust has no stable intrinsic for it.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) _line, options(nostack, readonly, preserves_flags));
    }
}
