//! Commands that read text.

pub mod buildlog;
pub mod joblog;
mod log;
pub mod wildcard;
pub mod xid;
