//! Commands that read text.

pub mod buildlog;
pub mod wildcard;
pub mod xid;
