//! The limits that a shell's `ulimit` sets, for the messages of what runs into them.

use std::fmt::{self, Display};

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

#[derive(Clone, Copy)]
pub enum Ulimit {
    Processes,
    OpenFiles,
    FileSize,
    AddressSpace,
    Data,
}

impl Ulimit {
    pub const OF_MEMORY: [Self; 2] = [Self::AddressSpace, Self::Data];

    /// None if it is unlimited.
    pub fn in_force(self) -> Option<InForce> {
        let (resource, flag, unit) = match self {
            Self::Processes => (Resource::RLIMIT_NPROC, 'u', "processes and threads"),
            Self::OpenFiles => (Resource::RLIMIT_NOFILE, 'n', "open files"),
            Self::FileSize => (Resource::RLIMIT_FSIZE, 'f', "bytes a file"),
            Self::AddressSpace => (Resource::RLIMIT_AS, 'v', "bytes of address space"),
            Self::Data => (Resource::RLIMIT_DATA, 'd', "bytes of data"),
        };
        let (most, _) = getrlimit(resource).ok()?;
        (most != RLIM_INFINITY).then_some(InForce { most, flag, unit })
    }
}

/// Spelt without allocating, as "`ulimit -n` allows 1024 open files".
pub struct InForce {
    pub most: u64,
    flag: char,
    unit: &'static str,
}

impl Display for InForce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`ulimit -{}` allows {} {}", self.flag, self.most, self.unit)
    }
}
