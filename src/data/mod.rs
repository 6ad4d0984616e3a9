//! Typed columns: their types, readers, writers and generators. Commands reach the files through `cli::files`.

mod collate;
mod column;
mod convert;
mod dictionary;
mod dtype;
mod item;
mod keys;
mod npy;
mod npz;
mod numbers;
pub mod random;
mod read;
mod safetensors;
mod select;
mod source;
mod tensor;
#[cfg(test)]
mod tests;
mod text;
mod write;

pub(crate) use column::with_column;
pub use column::{Array, Column, Matrix};
pub use dictionary::Dictionary;
pub(crate) use dtype::with_dtype;
pub use dtype::{DType, Element, Width};
pub use item::Stored;
pub use keys::Keys;
pub use numbers::Numbers;
pub use read::{Pairs, Reader, Values};
pub use tensor::Tensor;
pub use text::{Delimiter, Dialect, with_text};
pub use write::{Answer, Destination, Field, TextStyle};
