//! Commands that read text.

pub mod buildlog;
mod source;
pub mod wildcard;

pub use source::Input;
