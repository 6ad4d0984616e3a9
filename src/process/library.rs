//! Finding a C library at run time, and its functions.

use std::env;
use std::error::Error as _;
use std::ffi::{CStr, c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY, RTLD_LOCAL};
use nix::libc;

use crate::error::{Error, Result};

/// A struct of C functions, each found by its name.
macro_rules! calls {
    ($($field:ident = $name:literal ($($argument:ty),*) $(-> $answer:ty)?;)*) => {
        pub(super) struct Calls {
            $(pub $field: unsafe extern "C" fn($($argument),*) $(-> $answer)?,)*
        }

        impl Calls {
            fn bind(library: &$crate::process::library::Loaded) -> $crate::error::Result<Self> {
                // SAFETY: the signatures are those of the library's headers.
                unsafe { Ok(Self { $($field: library.symbol($name)?,)* }) }
            }
        }
    };
}
pub(crate) use calls;

/// A library that is never unloaded, since it may have threads and exit handlers.
pub struct Loaded(ManuallyDrop<Library>);

impl Loaded {
    /// Its symbols serve the libraries that are loaded later, as the plug-ins of MPI and UCX need.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_in(RTLD_GLOBAL, path)
    }

    /// Its symbols are kept from other libraries, so that several versions of it can be tried.
    pub fn open_apart(path: &Path) -> Result<Self> {
        Self::open_in(RTLD_LOCAL, path)
    }

    fn open_in(scope: c_int, path: &Path) -> Result<Self> {
        // SAFETY: nothing here can vouch for the library's initialisers, which may do anything. We trust them as
        // any program that links the library does, since the user or the site chose it.
        let library = unsafe { Library::open(Some(path), RTLD_LAZY | scope) }.map_err(loader_error)?;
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
