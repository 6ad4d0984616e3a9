//! Loading the CUDA driver, and calling it without the panics of the bindings.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUcontext, CUresult};

use crate::error::{Error, Result};
use crate::process::Watch;

/// The PTX that NVRTC 12.0 writes needs a driver of CUDA 12.0, release 525.
const OLDEST: i32 = 12_000;

/// Calls a driver function. A failure, or a driver without that function, is an [`Error`].
/// Evaluates to an unsafe call.
macro_rules! cuda {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        static PRESENT: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
        let name = stringify!($function);
        let present = *PRESENT.get_or_init(|| cudarc::driver::sys::culib().get::<*const ()>(name).is_ok());
        let code = if present { Some(cudarc::driver::sys::$function($($argument),*)) } else { None };
        $crate::device::outcome(name, code)
    }};
}
pub(crate) use cuda;

pub fn outcome(function: &str, code: Option<CUresult>) -> Result<()> {
    let Some(code) = code else {
        return Err(Error::new(format!("the CUDA driver has no {function}")).hint("reinstall the NVIDIA driver"));
    };
    if code == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let message = format!("{function} failed: {}", describe(code));
    Err(match code {
        CUresult::CUDA_ERROR_NO_DEVICE => match std::env::var("CUDA_VISIBLE_DEVICES") {
            Ok(visible) => Error::unavailable(format!("no GPU is visible (CUDA_VISIBLE_DEVICES is {visible:?})")),
            Err(_) => Error::unavailable("the CUDA driver sees no GPU"),
        },
        CUresult::CUDA_ERROR_STUB_LIBRARY => {
            Error::unavailable("libcuda is the toolkit's stub, not a driver").hint("take stubs/ out of LD_LIBRARY_PATH")
        }
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::new(message).hint("see whether other processes use the GPU"),
        _ => Error::new(message).hint("`hpcx check` tests the GPU and its driver"),
    })
}

fn describe(code: CUresult) -> String {
    type Describe = unsafe extern "C" fn(CUresult, *mut *const c_char) -> CUresult;
    let mut text: *const c_char = std::ptr::null();
    // SAFETY: the library is loaded, this is the function's signature, and it yields a static string or null.
    let text = unsafe {
        if let Ok(describe) = sys::culib().get::<Describe>("cuGetErrorString") {
            describe(code, &mut text);
        }
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    format!("{} (CUDA error {})", text.to_string_lossy(), code as u32)
}

/// How many GPUs this process can see; never 0. Every other call of the driver comes after this one.
///
/// Having no driver or no GPU is an error of status `Unavailable`; a broken driver is `Failed`.
pub fn gpu_count() -> Result<usize> {
    static COUNT: OnceLock<Result<usize>> = OnceLock::new();
    COUNT.get_or_init(initialise).clone()
}

fn initialise() -> Result<usize> {
    let _watch = Watch::new("starting the CUDA driver");
    // SAFETY: loading the driver runs its initialisers, which is what we ask for.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::unavailable("no NVIDIA driver (libcuda.so.1) is installed"));
    }
    let mut count = 0;
    // SAFETY: the library is present, and `count` outlives the call.
    unsafe {
        cuda!(cuInit(0))?;
        cuda!(cuDeviceGetCount(&mut count))?;
    }
    if count == 0 {
        outcome("cuDeviceGetCount", Some(CUresult::CUDA_ERROR_NO_DEVICE))?;
    }
    if version_number()? < OLDEST {
        let message = format!("the NVIDIA driver supports CUDA {}, and hpcx needs 12.0", cuda_version()?);
        return Err(Error::new(message).hint("install driver 525 or newer"));
    }
    Ok(count as usize)
}

fn version_number() -> Result<i32> {
    let mut version = 0;
    // SAFETY: `version` outlives the call.
    unsafe { cuda!(cuDriverGetVersion(&mut version))? };
    Ok(version)
}

/// The newest CUDA that the driver supports, such as `13.0`. Ask [`gpu_count`] first.
pub fn cuda_version() -> Result<String> {
    version_number().map(|version| format!("{}.{}", version / 1000, version % 1000 / 10))
}

/// A GPU's primary context. It is kept until the process ends, which frees it faster than we could.
#[derive(Clone, Copy)]
pub struct Context(pub CUcontext);

// SAFETY: the driver lets any number of threads use a context at once.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    /// Makes the context current on this thread.
    pub fn bind(self) -> Result<()> {
        // SAFETY: the context is never released.
        unsafe { cuda!(cuCtxSetCurrent(self.0)) }
    }
}
