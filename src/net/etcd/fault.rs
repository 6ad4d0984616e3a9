//! Why a call to a member failed.

use std::fmt::{self, Display};

use crate::error::Error;

/// gRPC's status codes.
const INVALID_ARGUMENT: u32 = 3;
const PERMISSION_DENIED: u32 = 7;
const FAILED_PRECONDITION: u32 = 9;
const UNAUTHENTICATED: u32 = 16;

/// etcd gives these under several codes, which differ between its calls and its versions.
const WANTS_LOGIN: [&str; 3] = ["user name is empty", "invalid auth token", "revision of auth store is old"];
const BARS_USER: [&str; 2] = ["permission denied", "authentication failed"];

#[derive(Debug)]
pub(super) enum Fault {
    Refused {
        code: u32,
        message: String,
    },
    /// The HTTP server turned the call away before etcd proper saw it.
    Rejected {
        status: u16,
        message: String,
    },
    Silent(String),
    /// It is not etcd, or TLS failed.
    Unfit(String),
}

impl Fault {
    /// Whether etcd's own message has these words. Its codes are too few to tell its refusals apart.
    pub fn says(&self, words: &str) -> bool {
        matches!(self, Self::Refused { message, .. } if message.contains(words))
    }

    pub fn wants_login(&self) -> bool {
        matches!(self, Self::Refused { code: UNAUTHENTICATED, .. }) || WANTS_LOGIN.iter().any(|words| self.says(words))
    }

    /// Whether the member is there but will not answer us, which says nothing of its health.
    pub fn bars_us(&self) -> bool {
        matches!(self, Self::Rejected { .. } | Self::Refused { code: PERMISSION_DENIED, .. })
            || self.wants_login()
            || BARS_USER.iter().any(|words| self.says(words))
    }

    /// Whether asking again cannot help.
    pub fn is_final(&self) -> bool {
        self.bars_us() || matches!(self, Self::Unfit(_) | Self::Refused { code: INVALID_ARGUMENT, .. })
    }

    /// Whether the change that was asked for may have been made nonetheless, or may yet be.
    pub fn leaves_doubt(&self) -> bool {
        let refused = matches!(self, Self::Refused { code: FAILED_PRECONDITION | INVALID_ARGUMENT, .. });
        !refused && !self.bars_us() && !self.says("unhealthy cluster")
    }

    fn hint(&self) -> &'static str {
        match self {
            _ if self.says("not supported for learner") => "that member is a learner; name a voter",
            Self::Refused { .. } if self.bars_us() => {
                "etcd's user accounts are on: give a user with the root role in ETCDCTL_USER and ETCDCTL_PASSWORD, or \
                 with --credentials FILE"
            }
            Self::Refused { .. } => "`hpcx etcd members` shows whether every voter is up",
            Self::Rejected { status: 404, .. } => {
                "check the client port (not the peer port); etcd 3.4 or later must have its JSON gateway on, which under \
                 --config-file needs `enable-grpc-gateway: true`"
            }
            Self::Rejected { message, .. } if message.contains("CommonName") => {
                "with user accounts on, etcd's JSON gateway takes only a --cert that has no CN, and a password"
            }
            Self::Rejected { .. } | Self::Silent(_) | Self::Unfit(_) => {
                "check the client port (not the peer port); with TLS, check --cacert, --cert and --key: a member's \
                 certificate must name its address, and allow both serverAuth and clientAuth"
            }
        }
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected { status, message } => write!(f, "HTTP {status}: {message}"),
            Self::Refused { message, .. } | Self::Silent(message) | Self::Unfit(message) => f.write_str(message),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Error::new(&fault).hint(fault.hint())
    }
}
