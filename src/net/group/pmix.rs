//! Talking to an MPI launcher without MPI: PMIx's library, which Open MPI's launchers serve.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::time::Duration;
use std::{env, fs};

use super::daemon;
use super::pmi::Introduction;
use super::venue::digest;
use crate::error::{Result, bail};
use crate::process::library::{Loaded, calls, first_that_loads};
use crate::process::{Watch, spawn};

const LIBRARY: &str = "libpmix.so.2";
/// The rank under which facts of the whole job are kept.
const WHOLE_JOB: u32 = u32::MAX - 1;
const STRING: u16 = 3;
const UINT32: u16 = 14;

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Process {
    namespace: [u8; 256],
    rank: u32,
}

/// The start of a `pmix_value_t`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Value {
    kind: u16,
    /// A number in its low bytes, or an address.
    data: usize,
}

calls! {
    init = "PMIx_Init"(*mut Process, *const c_void, usize) -> c_int;
    get = "PMIx_Get"(*const Process, *const c_char, *const c_void, usize, *mut *const Value) -> c_int;
    finalize = "PMIx_Finalize"(*const c_void, usize) -> c_int;
}

fn load(path: &Path) -> Result<Calls> {
    Calls::bind(&Loaded::open(path)?)
}

/// The file of the PMIx library that `process`, a folder under /proc, has loaded.
fn library_of(process: &Path) -> Option<std::path::PathBuf> {
    let maps = fs::read_to_string(process.join("maps")).ok()?;
    maps.lines().filter_map(|line| Some(&line[line.find('/')?..])).find(|file| file.contains(LIBRARY)).map(Into::into)
}

/// Waits for nobody: the launcher knows where it has put each rank.
pub(super) fn introduce() -> Result<Introduction> {
    const HINT: &str = "name a port of the first rank's host with --rendezvous HOST:PORT";
    let _watch = Watch::new("asking the launcher where the other ranks are");
    let paths: Vec<_> = daemon().and_then(|daemon| library_of(&daemon)).into_iter().chain([LIBRARY.into()]).collect();
    let calls = first_that_loads("the launcher's PMIx library", &paths, load).map_err(|error| error.hint(HINT))?;
    let mut own = Process { namespace: [0; 256], rank: 0 };
    // SAFETY: the calls are made as PMIx's standard says, and a value is read only as the type that it declares.
    unsafe {
        let code = (calls.init)(&mut own, null_mut(), 0);
        if code != 0 {
            bail!("PMIx_Init failed with code {code}"; "{HINT}");
        }
        let get = |rank, key: &CStr, kind| {
            let mut value: *const Value = null();
            let code = (calls.get)(&Process { rank, ..own }, key.as_ptr(), null(), 0, &mut value);
            value.as_ref().filter(|value| code == 0 && value.kind == kind && value.data != 0).map(|value| value.data)
        };
        let ranks = get(WHOLE_JOB, c"pmix.job.size", UINT32).map(|ranks| ranks as u32 as usize);
        let first_host = get(0, c"pmix.hname", STRING).map(|name| CStr::from_ptr(name as _).to_string_lossy().into());
        (calls.finalize)(null(), 0);
        let (Some(ranks), Some(first_host)) = (ranks, first_host) else {
            bail!("the launcher does not say where the other ranks are"; "{HINT}");
        };
        let key = digest(&env::var("PMIX_NAMESPACE").unwrap_or_default());
        Ok(Introduction { rank: own.rank as usize, ranks, first_host, key })
    }
}

/// Ends the session that an MPI library has opened, if it has.
pub(super) fn sign_off() {
    let Some(calls) = library_of(Path::new("/proc/self")).and_then(|path| load(&path).ok()) else { return };
    let (done, finished) = std::sync::mpsc::channel();
    // SAFETY: the call needs no arguments. It has a thread of its own, since it may hang as MPI did.
    let _ = spawn(move || done.send(unsafe { (calls.finalize)(null(), 0) }));
    let _ = finished.recv_timeout(Duration::from_secs(2));
}
