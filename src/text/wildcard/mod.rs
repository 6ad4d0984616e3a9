//! Selects the lines that match shell patterns.
//!
//! Input is read in blocks of whole lines. In each block the pattern's rarest bytes ([`sieve`]) point to
//! candidate lines, which [`pattern`] checks one at a time; where candidates are many, [`bitstream`] matches
//! all lines at once ([`select`] chooses). Many patterns share one pass ([`dictionary`]). [`search`] spreads files
//! and parts of files over threads.

mod batch;
mod bitstream;
mod character;
mod context;
mod dictionary;
mod lookalike;
mod ordered;
mod parse;
mod pattern;
mod search;
mod select;
mod sieve;
mod simd;
#[cfg(test)]
mod tests;
mod walk;

pub use batch::{Batch, Line};
pub use context::Context;
pub use lookalike::Lookalike;
pub use parse::{Remark, Syntax};
pub use pattern::Pattern;
pub use search::{Event, Search};
pub use select::{Detail, Query, Selector, content};
pub use walk::{Rule, Walk};
