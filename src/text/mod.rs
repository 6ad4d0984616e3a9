//! Commands that read text.

pub mod buildlog;
mod source;
pub mod wildcard;
pub mod xid;

pub use source::Input;
