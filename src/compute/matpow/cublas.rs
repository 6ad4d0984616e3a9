//! The few calls of cuBLAS that a matrix power needs, loaded at run time.

use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cudarc::driver::sys::CUstream;

use super::Real;
use crate::data::DType;
use crate::device::{Gpu, Span};
use crate::error::{Error, Result, bail};
use crate::process::library::Loaded;

const NAMES: [&str; 4] = ["libcublas.so.13", "libcublas.so.12", "libcublas.so.11", "libcublas.so"];
const NOT_TRANSPOSED: c_int = 0;

type Handle = *mut c_void;
/// Handle, two transpositions, m, n, k, alpha, A and its pitch, B and its pitch, beta, C and its pitch.
#[rustfmt::skip]
type Gemm = unsafe extern "C" fn(
    Handle, c_int, c_int, c_int, c_int, c_int, *const c_void, u64, c_int, u64, c_int, *const c_void, u64, c_int,
) -> c_int;

struct Api {
    create: unsafe extern "C" fn(*mut Handle) -> c_int,
    destroy: unsafe extern "C" fn(Handle) -> c_int,
    set_stream: unsafe extern "C" fn(Handle, CUstream) -> c_int,
    sgemm: Gemm,
    dgemm: Gemm,
}

impl Api {
    fn load(path: &Path) -> Option<Self> {
        // SAFETY: these are the signatures of cublas_api.h.
        unsafe {
            let library = Loaded::open_apart(path).ok()?;
            Some(Self {
                create: library.symbol("cublasCreate_v2").ok()?,
                destroy: library.symbol("cublasDestroy_v2").ok()?,
                set_stream: library.symbol("cublasSetStream_v2").ok()?,
                sgemm: library.symbol("cublasSgemm_v2").ok()?,
                dgemm: library.symbol("cublasDgemm_v2").ok()?,
            })
        }
    }
}

/// The loader's own path comes first, then the usual homes of a toolkit.
fn candidates() -> &'static [(PathBuf, OnceLock<Option<Api>>)] {
    static CANDIDATES: OnceLock<Vec<(PathBuf, OnceLock<Option<Api>>)>> = OnceLock::new();
    CANDIDATES.get_or_init(|| {
        let toolkits = std::env::var_os("CUDA_HOME").map(PathBuf::from).into_iter().chain(["/usr/local/cuda".into()]);
        let folders = toolkits.filter(|home| home.is_absolute()).map(|home| home.join("lib64"));
        let paths = std::iter::once(PathBuf::new()).chain(folders).flat_map(|at| NAMES.map(|name| at.join(name)));
        paths.map(|path| (path, OnceLock::new())).collect()
    })
}

pub struct Cublas<'a> {
    gpu: &'a Gpu,
    api: &'static Api,
    handle: Handle,
}

impl<'a> Cublas<'a> {
    /// The first library that starts: one that is newer than the driver loads, but does not.
    pub fn open(gpu: &'a Gpu) -> Result<Self> {
        gpu.bind()?;
        let mut failure = "libcublas.so is not on the library path".to_owned();
        for (path, api) in candidates() {
            let Some(api) = api.get_or_init(|| Api::load(path)) else { continue };
            let mut handle = std::ptr::null_mut();
            // SAFETY: the context is current, and `handle` outlives the call.
            match unsafe { (api.create)(&mut handle) } {
                0 => {
                    let cublas = Self { gpu, api, handle };
                    // SAFETY: the handle is new, and the stream outlives it.
                    check("cublasSetStream", unsafe { (api.set_stream)(handle, gpu.stream.raw) })?;
                    return Ok(cublas);
                }
                status => failure = format!("{} does not start (status {status})", path.display()),
            }
        }
        Err(Error::unavailable(failure))
    }

    /// Queues `product = left · right`, all of side `n` and row after row.
    pub fn multiply<T: Real>(&self, product: Span<T>, left: Span<T>, right: Span<T>, n: usize) -> Result<()> {
        assert!([product.len(), left.len(), right.len()] == [n * n; 3]);
        let gemm = if T::DTYPE == DType::F32 { self.api.sgemm } else { self.api.dgemm };
        let (n, one, zero) = (c_int::try_from(n)?, T::nearest(1.0), T::nearest(0.0));
        self.gpu.bind()?;
        // cuBLAS reads column after column, so it sees the transposes, whose product is in the other order.
        // SAFETY: the spans hold n × n cells of the call's type, and the scalars are read before it returns.
        #[rustfmt::skip]
        let status = unsafe {
            gemm(
                self.handle, NOT_TRANSPOSED, NOT_TRANSPOSED, n, n, n,
                (&raw const one).cast(), right.address(), n, left.address(), n,
                (&raw const zero).cast(), product.address(), n,
            )
        };
        check("the matrix product of cuBLAS", status)
    }
}

impl Drop for Cublas<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing uses the handle after this.
        let _ = self.gpu.bind().map(|_| unsafe { (self.api.destroy)(self.handle) });
    }
}

fn check(call: &str, status: c_int) -> Result<()> {
    if status != 0 {
        bail!("{call} failed with status {status}"; "check the GPU with `hpcx check`, or use --device cpu");
    }
    Ok(())
}
