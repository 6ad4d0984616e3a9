//! Commands that read text.

pub mod buildlog;
pub mod joblog;
pub mod log;
pub mod wildcard;
pub mod xid;
