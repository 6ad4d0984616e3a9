//! Loading the CUDA driver and calling it. The bindings give only its types and signatures.

use std::ffi::{CStr, c_char, c_uint};
use std::path::Path;
use std::sync::OnceLock;

use cudarc::driver::sys::{CUcontext, CUresult};

use crate::error::{Cause, Error, Result};
use crate::process::Watch;
use crate::process::library::Loaded;

/// The driver's own name. `libcuda.so` is for linking, and may well be the toolkit's stub.
const LIBRARY: &str = "libcuda.so.1";

/// The PTX that NVRTC 12.0 writes needs a driver of CUDA 12.0, release 525.
const OLDEST: i32 = 12_000;

/// What a driver function returns. A newer driver has codes that the bindings' enum lacks, so it stays a number.
type Code = c_uint;

const SUCCESS: Code = CUresult::CUDA_SUCCESS as Code;
const OUT_OF_MEMORY: Code = CUresult::CUDA_ERROR_OUT_OF_MEMORY as Code;
const STUB_LIBRARY: Code = CUresult::CUDA_ERROR_STUB_LIBRARY as Code;
const DEVICE_UNAVAILABLE: Code = CUresult::CUDA_ERROR_DEVICE_UNAVAILABLE as Code;
/// An MPS server that cannot be reached or takes no more clients, as when it is another user's.
const MPS_REFUSALS: std::ops::RangeInclusive<Code> = 805..=809;
const NO_DEVICE: Code = CUresult::CUDA_ERROR_NO_DEVICE as Code;

/// Calls a driver function. A failure, or a driver without that function, is an [`Error`].
/// Evaluates to an unsafe call.
macro_rules! cuda {
    (@inferred $argument:expr) => { _ };
    ($function:ident($($argument:expr),* $(,)?)) => {{
        static FUNCTION: $crate::device::Function = $crate::device::Function::named(stringify!($function));
        let binding: unsafe fn($($crate::device::cuda!(@inferred $argument)),*) -> _ = cudarc::driver::sys::$function;
        match FUNCTION.typed_like(binding) {
            Ok(function) => FUNCTION.outcome(function($($argument),*)),
            Err(error) => Err(error),
        }
    }};
}
pub(crate) use cuda;

/// A function of the bindings.
pub trait Binding {
    /// The driver's function: the same parameters, and a number for a result.
    type Driver: Copy;
}

/// Implements [`Binding`] for functions of these parameters, and of any fewer.
macro_rules! bindings {
    ($($first:ident $($other:ident)*)?) => {
        impl<$($first, $($other),*)?> Binding for unsafe fn($($first, $($other),*)?) -> CUresult {
            type Driver = unsafe extern "C" fn($($first, $($other),*)?) -> Code;
        }
        $(bindings!($($other)*);)?
    };
}
bindings!(A B C D E F G H I J K L);

/// A function of the driver, looked up on its first call.
pub struct Function {
    name: &'static str,
    address: OnceLock<Option<usize>>,
}

impl Function {
    pub const fn named(name: &'static str) -> Self {
        Self { name, address: OnceLock::new() }
    }

    /// # Safety
    /// The binding must be that of the function with this name.
    pub unsafe fn typed_like<B: Binding>(&self, _binding: B) -> Result<B::Driver> {
        // SAFETY: only the address is taken.
        let address = self.address.get_or_init(|| unsafe { library().ok()?.symbol(self.name) }.ok());
        let Some(address) = address else {
            return Err(Error::new(format!("the CUDA driver has no {}", self.name)).hint("reinstall the NVIDIA driver"));
        };
        // SAFETY: `B::Driver` is a function pointer, and by the caller's contract that of this function.
        Ok(unsafe { std::mem::transmute_copy(address) })
    }

    pub fn outcome(&self, code: Code) -> Result<()> {
        if code == SUCCESS { Ok(()) } else { Err(failure(self.name, code)) }
    }
}

fn library() -> Result<&'static Loaded> {
    static DRIVER: OnceLock<Option<Loaded>> = OnceLock::new();
    let driver = DRIVER.get_or_init(|| Loaded::open_apart(Path::new(LIBRARY)).ok()).as_ref();
    driver.ok_or_else(|| {
        Error::unavailable(format!("no NVIDIA driver ({LIBRARY}) is installed")).because(Cause::NoDriver)
    })
}

fn failure(function: &str, code: Code) -> Error {
    let failed = || Error::new(format!("{function} failed: {}", describe(code)));
    match code {
        NO_DEVICE => no_gpu(),
        STUB_LIBRARY => Error::unavailable("libcuda is the toolkit's stub, not a driver")
            .because(Cause::NoDriver)
            .hint("take stubs/ out of LD_LIBRARY_PATH"),
        OUT_OF_MEMORY => failed().because(Cause::GpuMemory).hint("see whether other processes use the GPU"),
        DEVICE_UNAVAILABLE => failed().because(Cause::GpuInUse).hint("see whether other processes use the GPU"),
        _ if MPS_REFUSALS.contains(&code) => failed().because(Cause::GpuInUse).hint("see whose MPS server runs here"),
        _ => failed().hint("`hpcx check` tests the GPU and its driver"),
    }
}

fn no_gpu() -> Error {
    match std::env::var("CUDA_VISIBLE_DEVICES") {
        Ok(visible) => Error::unavailable(format!("no GPU is visible (CUDA_VISIBLE_DEVICES is {visible:?})")),
        Err(_) => Error::unavailable("the CUDA driver sees no GPU"),
    }
}

fn describe(code: Code) -> String {
    type Describe = unsafe extern "C" fn(Code, *mut *const c_char) -> Code;
    let mut text: *const c_char = std::ptr::null();
    // SAFETY: this is the function's signature, and it yields a static string or null.
    let text = unsafe {
        if let Ok(describe) = library().and_then(|library| library.symbol::<Describe>("cuGetErrorString")) {
            describe(code, &mut text);
        }
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    format!("{} (CUDA error {code})", text.to_string_lossy())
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
    library()?;
    let mut count = 0;
    // SAFETY: `count` outlives the call.
    unsafe {
        cuda!(cuInit(0))?;
        cuda!(cuDeviceGetCount(&mut count))?;
    }
    if count == 0 {
        return Err(no_gpu());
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
