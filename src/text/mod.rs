//! Commands that read text.

pub mod buildlog;
pub mod wildcard;
