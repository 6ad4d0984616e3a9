//! Selects the lines that match shell patterns.
//!
//! Input is read in blocks of whole lines. In each block the pattern's rarest bytes ([`sieve`]) point to
//! candidate lines, which [`pattern`] checks one at a time; where candidates are many, [`bitstream`] matches
//! all lines at once ([`select`] chooses). [`search`] spreads files and parts of files over threads.

mod bitstream;
mod character;
mod ordered;
mod parse;
mod pattern;
mod search;
mod select;
mod sieve;
#[cfg(test)]
mod tests;

pub use parse::{Remark, Syntax};
pub use pattern::Pattern;
pub use search::{Event, Search};
pub use select::{Batch, Detail, Query, content};
