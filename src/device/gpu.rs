//! One open GPU.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use cudarc::driver::sys::CUcontext;

use super::driver::Context;
use super::module::Loaded;
use super::transfer::Slot;
use super::{Info, Stream, cuda};
use crate::error::{Cause, Context as _, Error, Result};
use crate::process::Watch;
use crate::spelling::Bytes;

const OLDEST_CAPABILITY: u32 = 70;

pub struct Gpu {
    pub info: Info,
    /// Kernels and transfers are queued here, in order.
    pub stream: Stream,
    pub(super) context: Context,
    pub(super) modules: Mutex<HashMap<&'static str, Loaded>>,
    pub(super) staging: Mutex<Vec<Slot>>,
    /// How long the host has spent on transfers.
    pub(super) copy_nanoseconds: AtomicU64,
}

impl Gpu {
    pub fn open(ordinal: usize) -> Result<Self> {
        let info = Info::query(ordinal)?;
        if info.compute_capability < OLDEST_CAPABILITY {
            let message = format!("the {} is too old: hpcx needs compute capability 7.0 or higher", info.name);
            return Err(Error::unavailable(message).because(Cause::GpuTooOld).hint("use --device cpu"));
        }
        let _watch = Watch::new(format!("opening gpu:{ordinal}"));
        let mut context = Context(std::ptr::null_mut());
        // SAFETY: the handle came from the driver, and `context` outlives the call.
        let retained = unsafe { cuda!(cuDevicePrimaryCtxRetain(&mut context.0, info.handle)) };
        retained.with_context(|| format!("cannot open gpu:{ordinal}"))?;
        Ok(Self {
            info,
            stream: Stream::new(context)?,
            context,
            modules: Mutex::default(),
            staging: Mutex::default(),
            copy_nanoseconds: AtomicU64::new(0),
        })
    }

    /// Makes this GPU current on this thread, for direct calls of the driver or of cuBLAS.
    pub fn bind(&self) -> Result<CUcontext> {
        self.context.bind().map(|()| self.context.0)
    }

    pub fn free_memory(&self) -> Result<usize> {
        let (mut free, mut total) = (0, 0);
        self.bind()?;
        // SAFETY: both outputs outlive the call.
        unsafe { cuda!(cuMemGetInfo_v2(&mut free, &mut total))? };
        Ok(free)
    }

    /// Refuses `job` ("sorting 5 keys") at once if it needs more device memory than is free.
    pub fn require_memory(&self, bytes: u128, job: impl std::fmt::Display) -> Result<()> {
        let (free, ordinal) = (self.free_memory()? as u128, self.info.ordinal);
        if bytes > free {
            let (needed, left) = (Bytes(bytes), Bytes(free));
            let message =
                format!("{job} needs {bytes} bytes ({needed}) on gpu:{ordinal}, and {free} ({left}) are free");
            return Err(Error::new(message).because(Cause::GpuMemory).hint("use less data, or --device cpu"));
        }
        Ok(())
    }
}
