//! What the bindings of MPI and UCX share: finding a C library at run time, and its functions.

use std::env;
use std::error::Error as _;
use std::ffi::{CStr, c_void};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
use nix::libc;

use crate::error::{Error, Result};

/// A struct of C functions, each found by its name.
macro_rules! calls {
    ($($field:ident = $name:literal ($($argument:ty),*) $(-> $answer:ty)?;)*) => {
        pub(super) struct Calls {
            $(pub $field: unsafe extern "C" fn($($argument),*) $(-> $answer)?,)*
        }

        impl Calls {
            fn bind(library: &$crate::net::dynamic::Loaded) -> $crate::error::Result<Self> {
                // SAFETY: the signatures are those of the library's headers.
                unsafe { Ok(Self { $($field: library.symbol($name)?,)* }) }
            }
        }
    };
}
pub(super) use calls;

/// A library that is never unloaded, since it may have threads and exit handlers.
pub struct Loaded(ManuallyDrop<Library>);

impl Loaded {
    pub fn open(path: &Path) -> Result<Self> {
        // UCX, which many MPI libraries load too, would log to stdout and take over SIGHUP.
        for (name, value) in [("UCX_LOG_FILE", "stderr"), ("UCX_DEBUG_SIGNO", "0")] {
            default_variable(name, value);
        }
        // SAFETY: the user or the site chose this library. Its plug-ins need its symbols global.
        let library = unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_GLOBAL) }.map_err(loader_error)?;
        Ok(Self(ManuallyDrop::new(library)))
    }

    /// # Safety
    /// `T` must be the symbol's type: a function pointer, or the address of data.
    pub unsafe fn symbol<T: Copy>(&self, name: &str) -> Result<T> {
        // SAFETY: the caller's contract is the same.
        Ok(*unsafe { self.0.get::<T>(name) }.map_err(loader_error)?)
    }
}

/// The loader's own words, which name the file, are in the error's source.
fn loader_error(error: libloading::Error) -> Error {
    Error::new(error.source().map_or_else(|| error.to_string(), ToString::to_string))
}

/// Sets a variable for a library that is about to be loaded, unless the user has.
pub fn default_variable(name: &str, value: &str) {
    if env::var_os(name).is_none() {
        // SAFETY: our other threads never read the environment through libc, and the library has none yet.
        unsafe { env::set_var(name, value) };
    }
}

/// The first of `paths` that `load` takes; or else status 3, with the cause for each.
pub fn first_that_loads<T>(what: &str, paths: &[PathBuf], load: fn(&Path) -> Result<T>) -> Result<T> {
    let mut causes = Vec::new();
    for path in paths {
        match load(path) {
            Ok(library) => return Ok(library),
            Err(cause) => causes.push(cause.message),
        }
    }
    Err(Error::unavailable(format!("cannot load {what}: {}", causes.join("; "))))
}

/// The file that the loader took `address` from.
pub fn file_of(address: *const c_void) -> Option<String> {
    // SAFETY: zeroes are a valid `Dl_info`, and on success its name is a C string.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address, &mut info) != 0).then(|| CStr::from_ptr(info.dli_fname).to_string_lossy().into_owned())
    }
}

/// The real file of a program on `PATH`.
pub fn program_on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).find_map(|folder| folder.join(name).canonicalize().ok())
}

/// Where the installation that holds `program` may keep its libraries.
pub fn folders_beside(program: Option<PathBuf>) -> Vec<PathBuf> {
    let prefix = program.as_deref().and_then(|program| program.parent()?.parent());
    prefix.iter().flat_map(|prefix| ["lib", "lib64", "lib/release"].map(|folder| prefix.join(folder))).collect()
}

/// The folders that loaded modules have named.
pub fn library_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("LD_LIBRARY_PATH").unwrap_or_default()).filter(|f| f.is_absolute()).collect()
}

/// The files in `folders` that have one of `names`, then the bare names, which are left to the loader.
pub fn candidates(folders: &[Vec<PathBuf>], names: &[&str]) -> Vec<PathBuf> {
    let files = folders.iter().flatten().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    files.filter(|file| file.is_file()).chain(names.iter().map(PathBuf::from)).collect()
}
