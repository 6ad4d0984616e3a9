//! Typed columns: their types, readers, writers and generators.

mod column;
mod dtype;
pub mod random;

pub(crate) use column::with_column;
pub use column::{Array, Column};
pub(crate) use dtype::with_dtype;
pub use dtype::{DType, Element};
