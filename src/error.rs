//! The one error type, and the exit statuses that errors and answers map to.

use std::fmt::{self, Display};
use std::{io, iter};

use nix::errno::Errno;
use serde::{Deserialize, Serialize};

use crate::spelling::rename_flag;
use crate::ulimit::Ulimit;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a command ended. The discriminant is the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Yes = 0,
    /// A true "no": no match, no route, a wrong result, a failed check.
    No = 1,
    /// Bad usage, bad input or any other error.
    Failed = 2,
    /// This machine lacks what was asked for.
    Unavailable = 3,
    TimedOut = 124,
}

impl From<bool> for Status {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

/// Why something failed, for code that must act on it. Messages are for people, and nothing searches them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// The job needs more host memory than is free.
    HostMemory,
    /// The job needs more of a GPU's memory than is free, by our count or by the driver's.
    GpuMemory,
    /// The GPU gives no context: another process holds it in exclusive mode, or its mode prohibits all use.
    GpuInUse,
    /// The GPU's compute capability is below that of our kernels.
    GpuTooOld,
    /// There is no CUDA driver to load, or only the toolkit's stub.
    NoDriver,
    /// A limit on processes, threads, open files or their size was met. It says nothing against the node.
    ProcessLimit,
    /// A worker or a peer said nothing for longer than it may.
    Hung,
    /// A worker died of its own fault, such as SIGSEGV.
    Crashed,
    /// A worker died of a signal from outside, such as the out-of-memory killer's.
    Killed,
    /// A worker exited without an answer.
    Ended,
    /// UCX says that the other end cannot be reached.
    Unreachable,
    /// etcd would not start because the cluster's members changed meanwhile.
    MembersChanged,
    /// The launcher cannot start this job, as every rank finds for itself.
    WrongLauncher,
    /// Every rank of a group has this error, so one may speak for all.
    Agreed,
    /// An array holds a type that hpcx does not read, such as complex numbers.
    ForeignType,
    /// Nothing acts on it, or it came from another version of hpcx.
    #[default]
    #[serde(other)]
    Other,
}

/// What failed and why, with a hint of what to try.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    pub status: Status,
    pub message: String,
    pub hint: Option<String>,
    #[serde(default)]
    pub cause: Cause,
}

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self::with_status(Status::Failed, message)
    }

    pub fn no(message: impl Display) -> Self {
        Self::with_status(Status::No, message)
    }

    pub fn unavailable(message: impl Display) -> Self {
        Self::with_status(Status::Unavailable, message)
    }

    pub fn with_status(status: Status, message: impl Display) -> Self {
        Self { status, message: message.to_string(), hint: None, cause: Cause::Other }
    }

    pub fn because(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }

    pub fn hint(mut self, hint: impl Display) -> Self {
        self.hint = Some(hint.to_string());
        self
    }

    /// For a caller that knows that what the error calls the flag `said` was set by the flag `typed`.
    pub fn renaming(self, said: &str, typed: &str) -> Self {
        let hint = self.hint.map(|hint| rename_flag(&hint, said, typed));
        Self { message: rename_flag(&self.message, said, typed), hint, ..self }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl<E: std::error::Error + 'static> From<E> for Error {
    fn from(cause: E) -> Self {
        let (limit, typed) = match errno_behind(&cause) {
            Some(Errno::EFBIG) => (Ulimit::FileSize, Cause::ProcessLimit),
            Some(Errno::EMFILE) => (Ulimit::OpenFiles, Cause::ProcessLimit),
            Some(Errno::ENOMEM) => (Ulimit::AddressSpace, Cause::HostMemory),
            _ => return Self::new(cause),
        };
        let limit = limit.in_force().map(|limit| format!("; {limit}")).unwrap_or_default();
        Self::new(format!("{cause}{limit}")).because(typed)
    }
}

/// The system's error, also where a library has wrapped it in one of its own.
fn errno_behind(error: &(dyn std::error::Error + 'static)) -> Option<Errno> {
    iter::successors(Some(error), |&error| error.source()).find_map(|error| {
        let of_io = || error.downcast_ref().and_then(io::Error::raw_os_error).map(Errno::from_raw);
        error.downcast_ref().copied().or_else(of_io)
    })
}

/// Puts what was being done in front of an error's message, keeping its status, hint and cause.
pub trait Context<T> {
    fn with_context<D: Display>(self, what: impl FnOnce() -> D) -> Result<T>;

    fn context(self, what: impl Display) -> Result<T>
    where
        Self: Sized,
    {
        self.with_context(|| what)
    }
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn with_context<D: Display>(self, what: impl FnOnce() -> D) -> Result<T> {
        fn prefixed(mut error: Error, what: &dyn Display) -> Error {
            error.message = format!("{what}: {}", error.message);
            error
        }
        self.map_err(|cause| prefixed(cause.into(), &what()))
    }
}

/// Returns an error with exit status 2. A hint may follow the message: `bail!("…"; "try …")`.
macro_rules! bail {
    ($($message:expr),+; $($hint:expr),+ $(,)?) => {
        return Err($crate::error::Error::new(format!($($message),+)).hint(format!($($hint),+)))
    };
    ($($message:expr),+ $(,)?) => {
        return Err($crate::error::Error::new(format!($($message),+)))
    };
}
pub(crate) use bail;
