//! The CPU as a device.

use std::fs::File;
use std::io::{BufRead, BufReader};

use super::Hardware;

pub fn cpu() -> Hardware {
    let model = File::open("/proc/cpuinfo").ok().and_then(|file| {
        let line = BufReader::new(file).lines().map_while(Result::ok).find(|line| line.starts_with("model name"))?;
        Some(line.split_once(':')?.1.trim().to_owned())
    });
    let name = format!("CPU ({})", model.as_deref().unwrap_or(std::env::consts::ARCH));
    Hardware::on_host(name)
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
}
