//! An array whose item type is known only at run time.

use std::ops::{Deref, Range};
use std::sync::Arc;

use rayon::prelude::*;

use super::{DType, Element};
use crate::error::Result;
use crate::input::{Contents, PIECE};
use crate::process::require_memory;

/// Items in memory, or in a mapped file.
#[derive(Debug)]
pub struct Array<T>(Storage<T>);

#[derive(Debug)]
enum Storage<T> {
    Owned(Vec<T>),
    Shared(Arc<Contents>, Range<usize>),
}

impl<T: Element> Array<T> {
    /// The items at `bytes` of `contents`, unless they are misaligned.
    pub(super) fn shared(contents: &Arc<Contents>, bytes: Range<usize>) -> Option<Self> {
        bytemuck::try_cast_slice::<u8, T>(&contents[bytes.clone()]).ok()?;
        Some(Self(Storage::Shared(contents.clone(), bytes)))
    }

    /// The items as a vector. A mapped file's pages are given back as they are copied, so the two are never both held.
    pub fn into_vec(self) -> Result<Vec<T>> {
        match self.0 {
            Storage::Owned(items) => Ok(items),
            Storage::Shared(contents, bytes) => {
                let count = bytes.len() / size_of::<T>();
                require_memory(bytes.len() as u128, format_args!("holding {count} items"))?;
                let mut items = bytemuck::zeroed_vec(count);
                copy_out(&contents, bytes.start, bytemuck::cast_slice_mut(&mut items));
                Ok(items)
            }
        }
    }
}

fn copy_out(contents: &Contents, start: usize, copy: &mut [u8]) {
    copy.par_chunks_mut(PIECE).enumerate().for_each(|(index, piece)| {
        let bytes = start + index * PIECE..start + index * PIECE + piece.len();
        piece.copy_from_slice(&contents[bytes.clone()]);
        contents.release(bytes);
    });
}

impl<T: Element> Deref for Array<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.0 {
            Storage::Owned(items) => items,
            Storage::Shared(contents, bytes) => bytemuck::cast_slice(&contents[bytes.clone()]),
        }
    }
}

impl<T: Element> From<Vec<T>> for Array<T> {
    fn from(items: Vec<T>) -> Self {
        Self(Storage::Owned(items))
    }
}

#[derive(Debug)]
pub enum Column {
    U32(Array<u32>),
    I32(Array<i32>),
    U64(Array<u64>),
    I64(Array<i64>),
    F32(Array<f32>),
    F64(Array<f64>),
}

/// Evaluates an expression with a column's typed array bound: `with_column!(&column, items => items.len())`.
macro_rules! with_column {
    ($column:expr, $items:ident => $body:expr) => {
        match $column {
            $crate::data::Column::U32($items) => $body,
            $crate::data::Column::I32($items) => $body,
            $crate::data::Column::U64($items) => $body,
            $crate::data::Column::I64($items) => $body,
            $crate::data::Column::F32($items) => $body,
            $crate::data::Column::F64($items) => $body,
        }
    };
}
pub(crate) use with_column;

impl Column {
    pub fn dtype(&self) -> DType {
        fn of<T: Element>(_: &Array<T>) -> DType {
            T::DTYPE
        }
        with_column!(self, items => of(items))
    }

    pub fn len(&self) -> usize {
        with_column!(self, items => items.len())
    }

    pub fn bytes(&self) -> &[u8] {
        with_column!(self, items => bytemuck::cast_slice(items))
    }
}

impl<T: Element> From<Vec<T>> for Column {
    fn from(items: Vec<T>) -> Self {
        T::column(items.into())
    }
}

/// A table of floats.
#[derive(Debug)]
pub struct Matrix {
    pub rows: usize,
    pub columns: usize,
    /// Row after row, as f32 or f64.
    pub items: Column,
}
