//! Which peer a connection belongs to, so that one which returns is known again.

use std::collections::HashMap;
use std::time::Instant;

/// Peers by what they are called: a routing id, or else an address, which several may share.
#[derive(Default)]
pub(super) struct Roster(HashMap<String, Vec<Peer>>);

struct Peer {
    died: Option<Instant>,
    /// Its old connection is still open, so it is still frozen, and a newcomer is someone else.
    held: bool,
}

/// A place in the roster.
#[derive(Clone, Debug)]
pub(super) struct Seat {
    name: String,
    number: usize,
}

impl Seat {
    pub fn label(&self) -> String {
        if self.number == 0 { self.name.clone() } else { format!("{}#{}", self.name, self.number + 1) }
    }
}

impl Roster {
    /// Seats a peer whose handshake has succeeded. If it is back, also says when it was declared dead.
    pub fn arrive(&mut self, name: String) -> (Seat, Option<Instant>) {
        let peers = self.0.entry(name.clone()).or_default();
        let vacant = peers.iter().enumerate().filter(|(_, peer)| peer.died.is_some() && !peer.held);
        let number = vacant.max_by_key(|(_, peer)| peer.died).map_or(peers.len(), |(number, _)| number);
        if number == peers.len() {
            peers.push(Peer { died: None, held: false });
        }
        (Seat { name, number }, peers[number].died.take())
    }

    pub fn die(&mut self, seat: &Seat, held: bool) {
        *self.peer(seat) = Peer { died: Some(Instant::now()), held };
    }

    pub fn release(&mut self, seat: &Seat) {
        self.peer(seat).held = false;
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn peer(&mut self, seat: &Seat) -> &mut Peer {
        &mut self.0.get_mut(&seat.name).expect("seats are never removed")[seat.number]
    }
}
