//! Typed columns: their types, readers, writers and generators. Commands reach the files through `cli::files`.

mod column;
mod convert;
mod dictionary;
mod dtype;
mod keys;
mod npy;
mod npz;
pub mod random;
mod read;
mod select;
#[cfg(test)]
mod tests;
mod text;
mod write;

pub(crate) use column::with_column;
pub use column::{Array, Column, Matrix};
pub use dictionary::Dictionary;
pub(crate) use dtype::with_dtype;
pub use dtype::{DType, Element, Width};
pub use keys::Keys;
pub use read::{Pairs, Reader, Values};
pub use text::{Delimiter, Dialect, with_text};
pub use write::{Answer, Destination, Field, TextStyle};
