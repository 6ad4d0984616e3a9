//! Loading NCCL, and what its results mean.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::sync::Arc;

use cudarc::driver::sys::CUstream;
use serde::{Deserialize, Serialize};

use super::search;
use crate::error::{Context, Error, Result};
use crate::net::group::Identity;
use crate::process::library::{Loaded, calls, file_of, first_that_loads};

pub(super) type Handle = usize;

/// The result that means a misuse, such as two ranks on one GPU.
const INVALID_USAGE: c_int = 5;

/// What the ranks of one communicator must share. It holds an address at which its maker listens.
#[repr(C)]
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Id([u64; 16]);

calls! {
    version = "ncclGetVersion"(*mut c_int) -> c_int;
    error_string = "ncclGetErrorString"(c_int) -> *const c_char;
    unique_id = "ncclGetUniqueId"(*mut Id) -> c_int;
    init_rank = "ncclCommInitRank"(*mut Handle, c_int, Id, c_int) -> c_int;
    async_error = "ncclCommGetAsyncError"(Handle, *mut c_int) -> c_int;
    abort = "ncclCommAbort"(Handle) -> c_int;
    destroy = "ncclCommDestroy"(Handle) -> c_int;
    group_start = "ncclGroupStart"() -> c_int;
    group_end = "ncclGroupEnd"() -> c_int;
    all_reduce = "ncclAllReduce"(u64, u64, usize, c_int, c_int, Handle, CUstream) -> c_int;
    reduce_scatter = "ncclReduceScatter"(u64, u64, usize, c_int, c_int, Handle, CUstream) -> c_int;
    all_gather = "ncclAllGather"(u64, u64, usize, c_int, Handle, CUstream) -> c_int;
    broadcast = "ncclBroadcast"(u64, u64, usize, c_int, c_int, Handle, CUstream) -> c_int;
    send = "ncclSend"(u64, usize, c_int, c_int, Handle, CUstream) -> c_int;
    receive = "ncclRecv"(u64, usize, c_int, c_int, Handle, CUstream) -> c_int;
}

type LastError = unsafe extern "C" fn(Handle) -> *const c_char;

#[derive(Clone)]
pub struct Nccl {
    pub identity: Identity,
    pub(super) calls: Arc<Calls>,
    /// Since 2.13.
    last_error: Option<LastError>,
    release: [c_int; 2],
}

impl Nccl {
    /// Loads `path`, or else the system's, or else that of the active Python. The error has status 3.
    pub fn find(path: Option<&Path>) -> Result<Self> {
        let load = |paths: &[_]| first_that_loads("NCCL", paths, Self::load);
        let found = match path {
            Some(path) => load(&[path.to_owned()]),
            None => load(&[search::NAME.into()])
                .or_else(|_| load(&[search::in_python(), vec![search::NAME.into()]].concat())),
        };
        found.map_err(|error| {
            error.hint("load your site's NCCL module, activate a Python that has PyTorch, or name it with --nccl-lib")
        })
    }

    fn load(path: &Path) -> Result<Self> {
        let loaded = Loaded::open_apart(path)?;
        let (calls, mut code) = (Calls::bind(&loaded)?, 0);
        // SAFETY: `code` outlives the call, and the signature is that of NCCL's header.
        let last_error = unsafe {
            (calls.version)(&mut code);
            loaded.symbol("ncclGetLastError").ok()
        };
        let [major, minor, patch] = release(code);
        let path = file_of(calls.version as *const c_void).unwrap_or_else(|| path.display().to_string());
        let identity = Identity { path, abi: "nccl", version: format!("NCCL {major}.{minor}.{patch}") };
        Ok(Self { identity, calls: Arc::new(calls), last_error, release: [major, minor] })
    }

    pub fn has_bf16(&self) -> bool {
        self.release >= [2, 10]
    }

    pub fn unique_id(&self) -> Result<Id> {
        let mut id = Id([0; 16]);
        // SAFETY: `id` has the 128 bytes that are written.
        self.check("ncclGetUniqueId", unsafe { (self.calls.unique_id)(&mut id) }).context("cannot start NCCL")?;
        Ok(id)
    }

    #[inline]
    pub(super) fn check(&self, name: &str, code: c_int) -> Result<()> {
        if code == 0 { Ok(()) } else { Err(self.failure(name, code)) }
    }

    #[cold]
    fn failure(&self, name: &str, code: c_int) -> Error {
        // SAFETY: both return null or a string that NCCL keeps, and the last error belongs to no communicator.
        let [meaning, detail] = unsafe {
            let texts = [(self.calls.error_string)(code), self.last_error.map_or(std::ptr::null(), |last| last(0))];
            texts.map(|text| if text.is_null() { "".into() } else { CStr::from_ptr(text).to_string_lossy() })
        };
        // NCCL adds its own advice in brackets.
        let meaning = meaning.split(" (").next().unwrap_or_default();
        let detail = if detail.trim().is_empty() { String::new() } else { format!(": {}", detail.trim()) };
        Error::new(format!("{name} failed: {meaning}{detail}")).hint(match code {
            INVALID_USAGE => "give each rank a GPU of its own; NCCL_DEBUG=WARN shows more",
            _ => "NCCL_DEBUG=WARN shows more, and NCCL_SOCKET_IFNAME chooses the network",
        })
    }
}

/// Until 2.8 the minor number had one digit.
fn release(code: c_int) -> [c_int; 3] {
    let major = if code < 10_000 { 1000 } else { 10_000 };
    [code / major, code % major / 100, code % 100]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_of_a_version_are_read() {
        assert_eq!([2708, 20906, 22809].map(release), [[2, 7, 8], [2, 9, 6], [2, 28, 9]]);
    }
}
