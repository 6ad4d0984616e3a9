//! Loading an MPI library and telling which of the three ABIs it has.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;

use super::search::candidates;
use crate::error::{Error, Result};
use crate::net::group::{Identity, Launcher};
use crate::process::library::{Loaded, calls, file_of, first_that_loads};

/// A pointer or, for MPICH, an `int`. On 64-bit little-endian Linux both fill one argument slot
/// from its low end, so one signature serves every ABI.
pub(super) type Handle = usize;

/// Room for the `MPI_Status` of any ABI.
pub(super) type CallStatus = [u64; 8];

const _: () = assert!(cfg!(all(target_endian = "little", target_pointer_width = "64")));

/// The largest `MPI_MAX_LIBRARY_VERSION_STRING` and `MPI_MAX_ERROR_STRING` of any ABI.
const LONGEST_TEXT: usize = 8192;

pub(super) struct Handles {
    pub world: Handle,
    pub byte: Handle,
    pub double: Handle,
    pub float: Handle,
    pub int32: Handle,
    pub max: Handle,
    pub sum: Handle,
    pub errors_return: Handle,
}

const STANDARD: Handles = Handles {
    world: 0x101,
    byte: 0x247,
    double: 0x214,
    float: 0x210,
    int32: 0x250,
    max: 0x23,
    sum: 0x21,
    errors_return: 0x143,
};

const MPICH: Handles = Handles {
    world: 0x4400_0000,
    byte: 0x4c00_010d,
    double: 0x4c00_080b,
    float: 0x4c00_040a,
    int32: 0x4c00_0439,
    max: 0x5800_0001,
    sum: 0x5800_0003,
    errors_return: 0x5400_0001,
};

calls! {
    init = "MPI_Init"(*mut c_int, *mut c_void) -> c_int;
    finalize = "MPI_Finalize"() -> c_int;
    library_version = "MPI_Get_library_version"(*mut c_char, *mut c_int) -> c_int;
    error_string = "MPI_Error_string"(c_int, *mut c_char, *mut c_int) -> c_int;
    set_errhandler = "MPI_Comm_set_errhandler"(Handle, Handle) -> c_int;
    rank = "MPI_Comm_rank"(Handle, *mut c_int) -> c_int;
    size = "MPI_Comm_size"(Handle, *mut c_int) -> c_int;
    barrier = "MPI_Barrier"(Handle) -> c_int;
    ibarrier = "MPI_Ibarrier"(Handle, *mut Handle) -> c_int;
    bcast = "MPI_Bcast"(*mut u8, c_int, Handle, c_int, Handle) -> c_int;
    ibcast = "MPI_Ibcast"(*mut u8, c_int, Handle, c_int, Handle, *mut Handle) -> c_int;
    iallgather = "MPI_Iallgather"(*const u8, c_int, Handle, *mut u8, c_int, Handle, Handle, *mut Handle) -> c_int;
    allgather = "MPI_Allgather"(*const u8, c_int, Handle, *mut u8, c_int, Handle, Handle) -> c_int;
    allreduce = "MPI_Allreduce"(*const u8, *mut u8, c_int, Handle, Handle, Handle) -> c_int;
    iallreduce = "MPI_Iallreduce"(*const u8, *mut u8, c_int, Handle, Handle, Handle, *mut Handle) -> c_int;
    reduce_scatter = "MPI_Reduce_scatter_block"(*const u8, *mut u8, c_int, Handle, Handle, Handle) -> c_int;
    ireduce_scatter =
        "MPI_Ireduce_scatter_block"(*const u8, *mut u8, c_int, Handle, Handle, Handle, *mut Handle) -> c_int;
    alltoall = "MPI_Alltoall"(*const u8, c_int, Handle, *mut u8, c_int, Handle, Handle) -> c_int;
    ialltoall = "MPI_Ialltoall"(*const u8, c_int, Handle, *mut u8, c_int, Handle, Handle, *mut Handle) -> c_int;
    sendrecv = "MPI_Sendrecv"(
        *const u8, c_int, Handle, c_int, c_int, *mut u8, c_int, Handle, c_int, c_int, Handle, *mut CallStatus
    ) -> c_int;
    isend = "MPI_Isend"(*const u8, c_int, Handle, c_int, c_int, Handle, *mut Handle) -> c_int;
    irecv = "MPI_Irecv"(*mut u8, c_int, Handle, c_int, c_int, Handle, *mut Handle) -> c_int;
    test = "MPI_Test"(*mut Handle, *mut c_int, *mut CallStatus) -> c_int;
}

pub(super) struct Library {
    pub identity: Identity,
    pub calls: Calls,
    pub handles: Handles,
    loaded: Loaded,
}

impl Library {
    /// Loads `path`, or else the best library for `launcher`.
    pub fn find(path: Option<&Path>, launcher: Option<&Launcher>) -> Result<Self> {
        let paths = path.map_or_else(|| candidates(launcher), |path| vec![path.to_owned()]);
        first_that_loads("an MPI library", &paths, Self::load)
            .map_err(|error| error.hint("load your site's MPI module, or name its libmpi.so with --mpi-lib"))
    }

    fn load(path: &Path) -> Result<Self> {
        let loaded = Loaded::open(path)?;
        let calls = Calls::bind(&loaded)?;
        // SAFETY: this call is allowed before MPI_Init, and the buffer has room for any ABI.
        let banner = text(|buffer, length| unsafe { (calls.library_version)(buffer, length) });
        let version = short_version(&banner);
        let Some((abi, handles)) = abi(&loaded, &banner)? else {
            return Err(Error::new(format!("{} ({version}) has an ABI that hpcx does not know", path.display())));
        };
        let path = file_of(calls.init as *const c_void).unwrap_or_else(|| path.display().to_string());
        Ok(Self { identity: Identity { path, abi, version }, calls, handles, loaded })
    }

    /// Whether it takes GPU memory, if it has a way to say. MPI must have been started.
    pub fn takes_gpu_memory(&self) -> Option<bool> {
        // SAFETY: every library that has this function gives it this signature.
        unsafe { Some(self.loaded.symbol::<unsafe extern "C" fn() -> c_int>("MPIX_Query_cuda_support").ok()?() == 1) }
    }

    pub fn error_text(&self, code: c_int) -> String {
        // SAFETY: the buffer has room for any ABI.
        text(|buffer, length| unsafe { (self.calls.error_string)(code, buffer, length) })
    }
}

fn abi(library: &Loaded, banner: &str) -> Result<Option<(&'static str, Handles)>> {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the signature is the standard's, and the call is allowed before MPI_Init.
    unsafe {
        type AbiVersion = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
        if let Ok(abi_version) = library.symbol::<AbiVersion>("MPI_Abi_get_version") {
            abi_version(&mut major, &mut minor);
        }
    }
    // SAFETY: only the address is taken.
    let address = |name| unsafe { library.symbol::<Handle>(name) };
    Ok(if major == 1 {
        Some(("standard", STANDARD))
    } else if let Ok(world) = address("ompi_mpi_comm_world") {
        let handles = Handles {
            world,
            byte: address("ompi_mpi_byte")?,
            double: address("ompi_mpi_double")?,
            float: address("ompi_mpi_float")?,
            int32: address("ompi_mpi_int32_t")?,
            max: address("ompi_mpi_op_max")?,
            sum: address("ompi_mpi_op_sum")?,
            errors_return: address("ompi_mpi_errors_return")?,
        };
        Some(("openmpi", handles))
    } else if ["MPICH", "MVAPICH", "Intel"].iter().any(|name| banner.contains(name)) {
        Some(("mpich", MPICH))
    } else {
        None
    })
}

fn text(fill: impl FnOnce(*mut c_char, *mut c_int) -> c_int) -> String {
    let mut buffer = vec![0u8; LONGEST_TEXT + 1];
    fill(buffer.as_mut_ptr().cast(), &mut 0);
    CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy().into_owned()
}

fn short_version(banner: &str) -> String {
    let first = banner.split(['\n', ',']).next().unwrap_or_default();
    first.split_whitespace().filter(|&word| word != "Version:").collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_one_short_line() {
        assert_eq!(short_version("Open MPI v4.1.4, package: Debian OpenMPI, ident: 4.1.4"), "Open MPI v4.1.4");
        assert_eq!(short_version("MPICH Version:\t4.0.2\nMPICH Release date:\tThu"), "MPICH 4.0.2");
    }

    #[test]
    fn another_library_is_refused_by_name() {
        let error = Library::load(Path::new("libm.so.6")).err().unwrap();
        assert!(error.message.contains("libm.so.6: undefined symbol: MPI_Init"), "{error}");
    }
}
