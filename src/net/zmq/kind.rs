//! Socket types, and which of them may talk to each other.

use std::fmt::{self, Display};

use super::Side;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(pub(super) zmq::SocketType);

impl Kind {
    pub const ALL: [Self; 11] = [
        Self(zmq::DEALER),
        Self(zmq::ROUTER),
        Self(zmq::REQ),
        Self(zmq::REP),
        Self(zmq::PUB),
        Self(zmq::SUB),
        Self(zmq::XPUB),
        Self(zmq::XSUB),
        Self(zmq::PUSH),
        Self(zmq::PULL),
        Self(zmq::PAIR),
    ];

    /// The type that suits request-and-reply peers.
    pub fn usual(side: Side) -> Self {
        Self(if side == Side::Bind { zmq::ROUTER } else { zmq::DEALER })
    }

    /// The types that accept this one, the most usual first.
    pub(super) fn partners(self) -> &'static [zmq::SocketType] {
        use zmq::SocketType::*;
        match self.0 {
            DEALER => &[ROUTER, DEALER, REP],
            ROUTER => &[DEALER, ROUTER, REQ],
            REQ => &[ROUTER, REP],
            REP => &[DEALER, REQ],
            PUB | XPUB => &[SUB, XSUB],
            SUB | XSUB => &[PUB, XPUB],
            PUSH => &[PULL],
            PULL => &[PUSH],
            PAIR => &[PAIR],
            STREAM => &[],
        }
    }

    /// As a handshake spells it.
    pub(super) fn wire_name(self) -> String {
        format!("{:?}", self.0)
    }
}

impl Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.wire_name().to_lowercase())
    }
}
