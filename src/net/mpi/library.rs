//! Loading an MPI library and telling which of the three ABIs it has.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;

use serde::Serialize;

use super::search::candidates;
use crate::error::{Error, Result};
use crate::net::group::Launcher;
use crate::process::library::{Loaded, calls, file_of, first_that_loads};

/// A pointer or, for MPICH, an `int`. On 64-bit little-endian Linux both fill one argument slot
/// from its low end, so one signature serves every ABI.
pub(super) type Handle = usize;

const _: () = assert!(cfg!(all(target_endian = "little", target_pointer_width = "64")));

/// The largest `MPI_MAX_LIBRARY_VERSION_STRING` and `MPI_MAX_ERROR_STRING` of any ABI.
const LONGEST_TEXT: usize = 8192;

/// Which library was loaded.
#[derive(Clone, Debug, Serialize)]
pub struct Identity {
    pub path: String,
    /// `openmpi`, `mpich` (Intel MPI too) or `standard`.
    pub abi: &'static str,
    /// Such as `Open MPI v4.1.4`.
    pub version: String,
}

pub(super) struct Handles {
    pub world: Handle,
    pub byte: Handle,
    pub double: Handle,
    pub max: Handle,
    pub errors_return: Handle,
}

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
    iallreduce = "MPI_Iallreduce"(*const f64, *mut f64, c_int, Handle, Handle, Handle, *mut Handle) -> c_int;
    test = "MPI_Test"(*mut Handle, *mut c_int, *mut [u64; 8]) -> c_int;
}

pub(super) struct Library {
    pub identity: Identity,
    pub calls: Calls,
    pub handles: Handles,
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
        Ok(Self { identity: Identity { path, abi, version }, calls, handles })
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
        Some(("standard", Handles { world: 0x101, byte: 0x247, double: 0x214, max: 0x23, errors_return: 0x143 }))
    } else if let Ok(world) = address("ompi_mpi_comm_world") {
        let (byte, double) = (address("ompi_mpi_byte")?, address("ompi_mpi_double")?);
        let (max, errors_return) = (address("ompi_mpi_op_max")?, address("ompi_mpi_errors_return")?);
        Some(("openmpi", Handles { world, byte, double, max, errors_return }))
    } else if ["MPICH", "MVAPICH", "Intel"].iter().any(|name| banner.contains(name)) {
        let (world, byte, double) = (0x4400_0000, 0x4c00_010d, 0x4c00_080b);
        Some(("mpich", Handles { world, byte, double, max: 0x5800_0001, errors_return: 0x5400_0001 }))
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
