//! A transport on a device, and what it can do.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::abi::{AM_FLAGS, CONNECTS_TO_EP, CONNECTS_TO_IFACE, Caps, GET_FLAGS, IfaceAttr, PUT_FLAGS};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub transport: String,
    pub device: String,
    #[serde(rename = "type")]
    pub kind: Kind,
}

impl Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.transport, self.device)
    }
}

/// An enum whose names on the command line, in tables and in JSON are the same.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub enum $name {
            $(#[serde(rename = $text)] $variant),*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        impl Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $text),* })
            }
        }
    };
}

named! {
    /// In the order of `uct_device_type_t`, with the names that `ucx_info` uses.
    Kind { Network = "network", IntraNode = "intra-node", Accelerator = "accelerator", Loopback = "loopback", Other = "other" }
}

named! {
    /// How a message is handed over: inline, by a callback that copies it, or in place.
    Mode { Short = "short", Bcopy = "bcopy", Zcopy = "zcopy" }
}

named! {
    /// What an endpoint connects to. Where a transport has both, the first is the default.
    Connection { Ep = "ep", Iface = "iface" }
}

/// The most bytes in each mode that an operation has.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Limits {
    pub short: Option<usize>,
    pub bcopy: Option<usize>,
    pub zcopy: Option<usize>,
    pub min_zcopy: usize,
}

/// A short active message begins with a header of this size, which counts toward its limit.
pub const HEADER: usize = 8;
/// The longest message that is sent, whatever the transport allows.
pub const LONGEST: usize = 4 << 20;

impl Limits {
    fn new(caps: &Caps, flags: u64) -> Self {
        let limit = |bit: u32, bytes| (flags >> bit & 1 == 1).then_some(bytes);
        let (short, bcopy, zcopy) = (limit(0, caps.max_short), limit(1, caps.max_bcopy), limit(2, caps.max_zcopy));
        Self { short, bcopy, zcopy, min_zcopy: caps.min_zcopy }
    }

    pub fn of(&self, mode: Mode) -> Option<usize> {
        match mode {
            Mode::Short => self.short,
            Mode::Bcopy => self.bcopy,
            Mode::Zcopy => self.zcopy,
        }
    }

    pub fn modes(&self) -> impl Iterator<Item = Mode> {
        Mode::ALL.iter().copied().filter(|&mode| self.of(mode).is_some())
    }

    /// The lengths of active message that can be sent in `mode`.
    pub(super) fn lengths(&self, mode: Mode) -> Option<RangeInclusive<usize>> {
        let least = match mode {
            Mode::Short => HEADER,
            Mode::Bcopy => 0,
            Mode::Zcopy => self.min_zcopy,
        };
        Some(least..=self.of(mode)?.min(LONGEST))
    }

    /// What both ends can do.
    pub(super) fn shared_with(&self, other: &Self) -> Self {
        let [short, bcopy, zcopy] =
            [Mode::Short, Mode::Bcopy, Mode::Zcopy].map(|mode| Some(self.of(mode)?.min(other.of(mode)?)));
        Self { short, bcopy, zcopy, min_zcopy: self.min_zcopy.max(other.min_zcopy) }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Abilities {
    /// Active messages.
    pub am: Limits,
    pub put: Limits,
    pub get: Limits,
    pub connections: Vec<Connection>,
}

impl Abilities {
    pub(super) fn new(attr: &IfaceAttr) -> Self {
        let offered = [(Connection::Ep, CONNECTS_TO_EP), (Connection::Iface, CONNECTS_TO_IFACE)];
        Self {
            am: Limits::new(&attr.am, attr.flags >> AM_FLAGS),
            put: Limits::new(&attr.put, attr.flags >> PUT_FLAGS),
            get: Limits::new(&attr.get, attr.flags >> GET_FLAGS),
            connections: offered.iter().filter(|(_, flag)| attr.flags & flag != 0).map(|&(way, _)| way).collect(),
        }
    }

    pub(super) fn has_active_messages(&self) -> bool {
        self.am.modes().next().is_some()
    }
}
