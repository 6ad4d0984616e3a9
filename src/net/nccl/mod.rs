//! The node's NCCL, loaded at run time.
//!
//! One rank makes an [`Id`] with [`Nccl::unique_id`] and passes it to the others by any means. Each then joins a
//! [`Communicator`] on its own GPU.

mod communicator;
mod library;
mod search;

pub use communicator::{Communicator, Element};
pub use library::{Id, Nccl};
