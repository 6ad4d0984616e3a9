//! The flags by which ranks meet.

use super::values;
use crate::net::group::{Address, Rendezvous};

const HEADING: &str = "Meeting without a launcher";

#[derive(clap::Args)]
pub struct RendezvousArgs {
    /// Meet here, where rank 0 listens; with a list of several hosts, any one of them will do
    #[arg(long, value_name = "HOST:PORT", help_heading = HEADING, value_delimiter = ',')]
    rendezvous: Vec<Address>,

    /// This process's rank, from 0 [default: the launcher's]
    #[arg(long, value_name = "R", help_heading = HEADING, requires = "rendezvous")]
    rank: Option<usize>,

    /// How many ranks meet [default: the launcher's]
    #[arg(long, value_name = "N", help_heading = HEADING, requires = "rendezvous")]
    #[arg(value_parser = values::count_in(1..=Rendezvous::MOST_RANKS))]
    ranks: Option<usize>,
}

impl RendezvousArgs {
    pub fn rendezvous(&self) -> Rendezvous {
        Rendezvous { addresses: self.rendezvous.clone(), rank: self.rank, ranks: self.ranks }
    }
}
